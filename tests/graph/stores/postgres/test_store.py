"""What only the PostgreSQL store has to get right. tests/graph/stores/test_contract.py has the rest."""

import logging
import os
import random
import signal
import subprocess
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import timedelta
from importlib.util import find_spec

import pytest

from hitherto import Memory
from hitherto.errors import ConfigurationError, InvalidInput, Unavailable
from hitherto.graph.records import KINDS, Claim, Episode, Fact, Note
from hitherto.graph.stores.base import Between
from support.fakes import TableExtractor, WordEmbedder
from support.needs import need
from support.postgres import PASSWORD, USER, pgbouncer, round_trips, sql
from support.ray_cluster import eventually
from support.relay import Relay
from support.stored import NOON, blank, filled
from support.stores import open_at

full = pytest.mark.full
PART = "hitherto.graph.stores.postgres"
SESSIONS = "FROM pg_stat_activity WHERE application_name = 'hitherto'"


@pytest.fixture
def store(postgres_url):
    with closing(open_at(postgres_url)) as store:
        yield store


@pytest.fixture
def graph(store):
    return store.create_graph("p", "g", "embedder").id


def told(raised):
    return "".join(traceback.format_exception(raised.value.with_traceback(None)))


def put_note(writer):
    writer.put([Note(id=str(writer.graph.revision), value={})])


def notes(store, graph):
    with store.read(graph) as reader:
        return reader.count(Note)


def setting(reader, name):
    return reader._connection.rows("SELECT current_setting(%s)", [name])[0][0]


def test_a_missing_driver_names_the_extra(monkeypatch):
    for name in [name for name in sys.modules if name.startswith(f"{PART}.")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(ConfigurationError, match=r"hitherto\[postgres\]"):
        open_at("postgresql://[")


@full
@pytest.mark.parametrize(
    "rest",
    [
        "u:hush",
        "u:1/hush@127.0.0.1",
        "u:a@hush@127.0.0.1",
        "u:hush%zz@127.0.0.1",
        "u:hush@[",
        "127.0.0.1?hush=1",
        "u:hush@127.0.0.1?schema=a%22b",
        "u:hush@127.0.0.1?pool_size=0",
    ],
)
def test_a_bad_url_is_refused_without_being_repeated(rest, monkeypatch):
    need(find_spec("psycopg"), "needs the postgres extra")
    monkeypatch.setattr("psycopg.connect", lambda *given, **named: pytest.fail("it connected"))
    with pytest.raises(ConfigurationError, match=r"the store's \w+ must") as raised:
        open_at(f"postgres://{rest}")
    assert "hush" not in told(raised)


@full
def test_credentials_may_come_apart_from_the_url_and_stay_out_of_errors_and_logs(
    postgres, caplog, monkeypatch
):
    caplog.set_level(logging.DEBUG, "psycopg")
    wrong = postgres.url.replace(PASSWORD, "hush-hush")
    with pytest.raises(ConfigurationError, match="password authentication failed") as raised:
        open_at(wrong)
    with pytest.raises(ConfigurationError, match='"absent" does not exist'):
        open_at(postgres.url.removesuffix("postgres") + "absent")
    monkeypatch.setenv("HITHERTO_STORE_PASSWORD", PASSWORD)
    with closing(open_at(wrong)) as store:
        shown = told(raised) + caplog.text + store.describe() + repr(vars(store))
    assert "hush" not in shown and PASSWORD not in shown


@full
def test_the_doctor_names_the_server(postgres_url, hitherto, monkeypatch):
    monkeypatch.setenv("HITHERTO_STORE", postgres_url.replace("postgresql:", "postgres:"))
    shown = " ".join(hitherto("doctor").out.split())
    assert (
        "PostgreSQL" in shown and "in the schema hitherto, with 0 graphs" in shown and PASSWORD not in shown
    )


@full
def test_a_command_that_only_reads_creates_no_tables(postgres, hitherto, monkeypatch, tmp_path):
    monkeypatch.setenv("HITHERTO_STORE", url := postgres.new_store())
    for command in (["status"], ["backup", tmp_path / "copy"]):
        assert "there is no store in the schema" in hitherto(*command).err
    assert not postgres.sql(f"SELECT 1 FROM pg_namespace WHERE nspname = '{url.partition('=')[2]}'")


@full
def test_a_database_that_is_not_utf8_is_refused(postgres):
    postgres.sql("CREATE DATABASE ascii TEMPLATE template0 ENCODING SQL_ASCII LOCALE_PROVIDER libc")
    with pytest.raises(ConfigurationError, match="has the encoding SQL_ASCII"):
        open_at(postgres.url.removesuffix("postgres") + "ascii")


@full
def test_a_role_needs_one_schema_and_replicas_may_fill_it_at_once(postgres):
    postgres.sql("CREATE ROLE lodger LOGIN PASSWORD 'p'; CREATE SCHEMA lodging AUTHORIZATION lodger")
    # What a careful or a careless administrator might have set.
    for name, value in [("default_transaction_isolation", "serializable"), ("synchronous_commit", "off")]:
        postgres.sql(f"ALTER ROLE lodger SET {name} = {value}")
    url, start = postgres.url.replace(f"{USER}:{PASSWORD}", "lodger:p"), threading.Barrier(4)
    with pytest.raises(ConfigurationError, match=r"permission denied.*\?schema="):
        open_at(f"{url}?schema=another")

    def join(_):
        start.wait()
        with closing(open_at(f"{url}?schema=lodging")) as store:
            graph = store.create_graph("p", "g", "embedder").id
            return graph, store.write(graph, lambda writer: setting(writer, "synchronous_commit"))

    with ThreadPoolExecutor(4) as pool:
        [(_, synchronous)] = set(pool.map(join, range(4)))
    assert synchronous == "on"


@full
def test_another_programs_tables_are_left_alone(postgres):
    postgres.sql("CREATE SCHEMA shop; CREATE TABLE shop.episode AS SELECT 'theirs' AS title")
    with pytest.raises(ConfigurationError, match='"episode" already exists'):
        open_at(f"{postgres.url}?schema=shop")
    assert postgres.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'shop'") == [("episode",)]


@full
@pytest.mark.parametrize("text", ["hush\0", "hush\ud83d"], ids=["nul", "surrogate"])
def test_what_is_not_text_is_refused_rather_than_cut_short(store, graph, text):
    def find(**where):
        with store.read(graph) as reader:
            reader.find(Episode, **where)

    def put(*contents):
        store.write(
            graph,
            lambda writer: writer.put(blank(Episode, str(len(each)), content=each) for each in contents),
        )

    calls = [
        lambda: put(text),
        lambda: put("fine too", text),
        lambda: find(id=text),
        lambda: find(thread=["a", text]),
        lambda: store.find_graph("p", text),
        lambda: notes(store, graph + text),
    ]
    for call in calls:
        with pytest.raises(InvalidInput, match="NUL or half") as raised:
            call()
        assert "hush" not in told(raised)
    assert store.write(graph, lambda writer: (writer.graph.revision, writer.count(Episode))) == (1, 0)


@full
def test_a_relation_of_any_length_is_indexed_and_an_endless_id_is_refused(store, graph):
    long = "".join(map(chr, random.Random(0).choices(range(0x20000, 0x2A000), k=3000)))
    relations = [long[:199], long[:200], long, long + "a"]
    records = [
        blank(kind, str(n), relation=each) for kind in (Claim, Fact) for n, each in enumerate(relations)
    ]
    store.write(graph, lambda writer: writer.put(records))
    with store.read(graph) as reader:
        for number, relation in enumerate(relations):
            assert reader.rows(Claim, ["id"], subject_id="", relation=relation) == [(str(number),)]
            assert reader.count(Fact, relation=[relation, "other"]) == 1
            assert reader.count(Fact, relation=Between(high=relation)) == number + 1
            assert reader.count(Fact, relation=Between(relation)) == len(relations) - number
    with pytest.raises(InvalidInput, match="too long"):
        store.write(graph, lambda writer: writer.put([Note(id=long, value={})]))


@full
def test_an_error_that_is_swallowed_does_not_pass_for_a_commit(store, graph):
    def work(writer):
        with suppress(InvalidInput):
            writer.put([Note(id=random.Random(0).randbytes(9000).hex(), value={})])

    with pytest.raises(Unavailable, match="gave up"):
        store.write(graph, work)


@full
def test_a_read_is_a_snapshot_even_of_a_deleted_graph(store, graph):
    store.write(graph, put_note)
    with store.read(graph) as reader:
        store.write(graph, put_note)
        store.delete_graph(graph)
        assert reader.count(Note) == 1


@full
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_leaves_its_parents_connections_alone(store, graph):
    def session():
        with store.read(graph) as reader:
            return reader._connection.rows("SELECT pg_backend_pid()")

    parents = session()
    with store._lock(graph):  # as when another thread is writing
        if (child := os.fork()) == 0:
            try:
                signal.alarm(60)
                if session() != parents:
                    store.write(graph, put_note)
                store.close()
            finally:
                os._exit(0)
    os.waitpid(child, 0)
    assert (notes(store, graph), session()) == (1, parents)


@full
def test_an_outage_is_unavailable_and_passes(postgres_url, graph):
    with closing(Relay(postgres_url)) as relay, closing(open_at(relay.url)) as store:
        with pytest.raises(Unavailable, match="lost the store"):
            store.write(graph, lambda writer: (put_note(writer), relay.cut(), put_note(writer)))
        for call in (store.graphs, lambda: store.write(graph, put_note), lambda: open_at(relay.url)):
            with pytest.raises(Unavailable, match="cannot reach") as raised:
                call()
            assert PASSWORD not in told(raised)
        relay.up = True
        assert store.write(graph, lambda writer: (writer.graph.revision, writer.count(Note))) == (1, 0)


@full
def test_a_crash_between_two_calls_goes_unnoticed(postgres, store, graph):
    def fill_the_pool():
        with ExitStack() as stack:
            for _ in range(3):
                stack.enter_context(store.read(graph))

    store.write(graph, put_note)
    fill_the_pool()
    postgres.stop()
    postgres.start()
    for call in (lambda: store.write(graph, put_note), store.graphs, lambda: notes(store, graph)):
        call()
        fill_the_pool()
        postgres.sql(f"SELECT pg_terminate_backend(pid, 60000) {SESSIONS}")
    assert notes(store, graph) == 2


@full
def test_a_commit_whose_answer_is_lost_is_neither_acknowledged_nor_repeated(postgres_url, store, graph):
    with closing(Relay(postgres_url)) as relay, closing(open_at(relay.url)) as distant:
        relay.lose = b"COMMIT"
        with pytest.raises(Unavailable, match="may or may not have been kept"):
            distant.write(graph, put_note)
    assert notes(store, graph) == 1


@full
def test_a_server_that_falls_silent_is_given_up(store, graph, monkeypatch):
    with store.read(graph) as reader:
        [(process,)] = reader._connection.rows("SELECT pg_backend_pid()")
        monkeypatch.setattr(f"{PART}.wire._SILENCE_SECONDS", 0.2)
        os.kill(process, signal.SIGSTOP)
        try:
            with pytest.raises(Unavailable, match="no answer"):
                reader.count(Note)
        finally:
            os.kill(process, signal.SIGCONT)
            monkeypatch.undo()
    assert notes(store, graph) == 0


@full
def test_a_stalled_writer_holds_up_only_its_graph_and_only_for_a_time(
    postgres_url, store, graph, monkeypatch
):
    def stall(writer):
        put_note(writer)
        monkeypatch.setattr(f"{PART}.store._IDLE_SECONDS", 60)
        other.write(other.create_graph("p", "other", "embedder").id, put_note)
        other.write(graph, put_note)

    def refuse(writer):
        monkeypatch.setattr(f"{PART}.store._BUSY_SECONDS", 0.05)
        with pytest.raises(Unavailable, match="busy with other writers"):
            other.write(graph, put_note)

    with closing(open_at(postgres_url)) as other:
        monkeypatch.setattr(f"{PART}.store._IDLE_SECONDS", 1)
        with pytest.raises(Unavailable):
            store.write(graph, stall)
        store.write(graph, refuse)
    assert notes(store, graph) == 1


@full
def test_threads_share_the_pool_and_one_that_needs_more_gets_them(postgres, graph, store, monkeypatch):
    def sessions():
        return postgres.sql("SELECT count(*) FROM pg_stat_activity WHERE application_name = 'few'")[0][0]

    monkeypatch.setattr(f"{PART}.pool._QUEUE_SECONDS", 600)
    with (
        closing(open_at(f"{postgres.url}?pool_size=2&application_name=few")) as few,
        ThreadPoolExecutor(8) as pool,
    ):
        assert list(pool.map(lambda _: notes(few, graph), range(100))) == [0] * 100
        assert sessions() <= 2
        with ExitStack() as stack:
            for _ in range(5):
                stack.enter_context(few.read(graph))
            monkeypatch.setattr(f"{PART}.pool._QUEUE_SECONDS", 0.01)
            pool.submit(few.write, graph, put_note).result()
            assert sessions() == 6
        monkeypatch.setattr(f"{PART}.pool._SPARE_SECONDS", 0)
        assert notes(few, graph) == 1
        eventually(lambda: sessions() == 2)
    eventually(lambda: sessions() == 0)


@full
def test_through_pgbouncer_nothing_is_left_in_a_shared_session(postgres, graph):
    records = [filled(kind, id, "text") for kind in KINDS for id in "ab"]
    with pgbouncer(postgres) as url, closing(open_at(url)) as first, closing(open_at(url)) as second:
        for store in (first, second) * 2:
            store.write(graph, lambda writer: writer.put(records))
            with store.read(store.find_graph("p", "g").id) as reader:
                assert reader.get(Fact, "a") == filled(Fact, "a", "text")
                assert setting(reader, "enable_seqscan") == "off"
        left = "SELECT current_setting('enable_seqscan'), (SELECT count(*) FROM pg_prepared_statements)"
        assert sql(url, left) == [("on", 0)]


@contextmanager
def rows_read(reader):
    """Yields a list, and puts in it how many entries the server's scans gave during the block."""
    total = "SELECT sum(pg_stat_get_xact_tuples_returned(oid))::bigint FROM pg_class WHERE oid >= 16384"
    [(before,)], read = reader._connection.rows(total), []
    yield read
    read.append(reader._connection.rows(total)[0][0] - before)


@full
@pytest.mark.parametrize("statistics", ["none", "from before the graph"])
def test_a_lookup_reads_few_rows_whatever_the_planner_knows(postgres, statistics):
    def claims(count):
        for n in range(count):
            at = NOON + timedelta(n)
            yield blank(
                Claim, f"c{n}", episode=f"e{n}", subject_id="s", object_id=f"o{n}", valid_from=at, said_at=at
            )

    def look(reader):
        slot = {"subject_id": "s", "relation": ""}
        for _ in range(10):  # enough for the server to settle on one plan
            reader.by_id(Claim, ["c1", "c2"])
        reader.find(Claim, episode=["e1", "e2"])
        reader.find(Claim, object_id="o1", **slot)
        reader.find(Claim, "-valid_from", 1, **slot)
        reader.find(Claim, "said_at", 1)
        reader.page(Claim, "c5", 2)

    url = postgres.new_store()
    with closing(open_at(url)) as store:
        old, new = (store.create_graph("p", name, "embedder").id for name in ("old", "new"))
        store.write(old, lambda writer: writer.put(claims(3)))
        sql(url, "ALTER TABLE claim SET (autovacuum_enabled = off)")
        if statistics != "none":
            sql(url, "ANALYZE claim")
        with store.read(old) as reader:
            look(reader)
        store.write(new, lambda writer: writer.put(claims(3000)))
        with store.read(new) as reader, rows_read(reader) as read:
            look(reader)
    assert 20 < read[0] < 50


@full
def test_a_search_takes_four_round_trips(postgres_url):
    with Memory(store=postgres_url, embedder=WordEmbedder(), extractor=TableExtractor()) as writing:
        writing.graph("g").add_episodes({"content": f"Mia | likes | thing {n}"} for n in range(20))
    with Memory(store=postgres_url, embedder=WordEmbedder(), workers=0) as memory:
        memory.graph("g").search("What do I own?")
        with round_trips() as trips:
            assert len(memory.graph("g").search("What do I like?").hits) == 10
    assert len(trips) == 4, trips


@full
def test_deleted_text_leaves_dumps_at_once_and_the_files_after_a_full_vacuum(postgres, postgres_url):
    def in_files(word):
        postgres.sql("CHECKPOINT")
        return subprocess.run(["grep", "-rqi", word, postgres.data / "base"]).returncode == 0

    with Memory(store=postgres_url, embedder=WordEmbedder()) as memory:
        graph = memory.graph("g")
        graph.add("Hesper's gate word is quillmarrow.", id="secret", thread="one")
        graph.add("Hesper teaches chess.", thread="two")
        postgres.sql("ANALYZE")
        assert b"quillmarrow" in postgres.dump()
        graph.delete_episode("secret")
    assert b"quillmarrow" not in postgres.dump().lower() and b"chess" in postgres.dump()
    assert "quillmarrow" not in str(
        postgres.sql("SELECT s::text FROM pg_stats s WHERE schemaname = 'hitherto'")
    )
    tables = postgres.sql("SELECT string_agg(tablename, ',') FROM pg_tables WHERE schemaname = 'hitherto'")
    postgres.sql(f"VACUUM (FULL, ANALYZE) {tables[0][0]}")
    assert not in_files("quillmarrow") and in_files("teaches chess")
