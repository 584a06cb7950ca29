"""What every store must do. Over Bolt, every statement sent is also checked against Memgraph's dialect."""

import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone
from typing import get_args

import pytest

from hitherto.errors import ConfigurationError, NotFound, Unavailable
from hitherto.graph.records import (
    KINDS,
    Claim,
    Episode,
    Fact,
    FeedEntry,
    Job,
    Lease,
    Note,
    SummaryTask,
    SummaryTaskKind,
    Vector,
)
from hitherto.graph.stores import base as store_module
from hitherto.graph.stores.base import Between
from hitherto.graph.stores.memgraph.store import MemgraphStore
from hitherto.graph.stores.sqlite.store import SqliteStore
from support.bolt import fresh, tidy
from support.dialect import memgraph_dialect
from support.postgres import sql
from support.stored import AWKWARD, NOON, blank, filled
from support.stores import STORES, open_at

DAY = timedelta(days=1)


@pytest.fixture(params=STORES)
def location(request, tmp_path):
    if request.param == "sqlite":
        yield tmp_path
    elif request.param == "postgres":
        yield request.getfixturevalue("postgres_url")
    else:
        url = request.getfixturevalue("bolt_url")
        with tidy(url), memgraph_dialect():
            yield url


@pytest.fixture
def connect(location):
    """Opens the same store anew, as another process would."""
    opened = []

    def connect():
        opened.append(open_at(location))
        return opened[-1]

    yield connect
    for store in opened:
        store.close()


@pytest.fixture
def store(connect):
    return connect()


@pytest.fixture
def graph(store):
    return store.create_graph(fresh(), "g", "embedder").id


def put(store, graph, *records):
    store.write(graph, lambda writer: writer.put(records))


def find(store, graph, kind, **options):
    with store.read(graph) as reader:
        return reader.find(kind, **options)


def version(store, graph):
    with store.read(graph) as reader:
        return reader.graph


def ids(records):
    return [record.id for record in records]


def increment(writer):
    note = writer.get(Note, "count")
    writer.put([Note(id="count", value={"n": note.value["n"] + 1 if note else 1})])


def test_a_graph_is_made_once_and_listed_in_order(store):
    project, other = fresh(), fresh()
    b, a = store.create_graph(project, "b", "one"), store.create_graph(project, "a", "one")
    elsewhere = store.create_graph(other, "a", "one")
    assert store.create_graph(project, "b", "two") == b == store.find_graph(project, "b")
    assert (b.embedder, b.revision) == ("one", 0)
    assert store.find_graph(project, "B") is None
    assert store.graphs(project) == [a, b]
    assert {a, b, elsewhere} <= set(store.graphs())


def test_a_graph_may_have_any_name(store):
    project = fresh() + "'}) //"
    made = [store.create_graph(project, name, name) for name in AWKWARD]
    assert [store.find_graph(project, name) for name in AWKWARD] == made
    assert set(store.graphs(project)) == set(made)


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.stored_as)
def test_every_kind_comes_back_as_it_was_put_and_replaced(store, graph, kind):
    full = [filled(kind, f"r{number:02}", text) for number, text in enumerate(AWKWARD)]
    empty = [blank(kind, record.id) for record in full]
    for records in (full, empty, full):
        put(store, graph, *records)
        assert find(store, graph, kind, id=ids(records), order="id") == records
    store.write(graph, lambda writer: writer.remove(kind, id=ids(full[1:])))
    assert find(store, graph, kind, id=ids(full)) == full[:1]


def test_awkward_text_can_be_an_id_and_a_condition(store, graph):
    claims = [blank(Claim, text or "empty", episode=text, speaker=text) for text in AWKWARD]
    put(store, graph, *claims)
    with store.read(graph) as reader:
        for claim, text in zip(claims, AWKWARD, strict=True):
            assert reader.get(Claim, claim.id) == claim
            assert reader.find(Claim, episode=text) == reader.find(Claim, speaker=text) == [claim]
        assert reader.count(Claim, episode=AWKWARD) == reader.count(Claim, speaker=AWKWARD) == len(AWKWARD)
        assert sorted(ids(reader.every(Claim))) == sorted(ids(claims))


def test_a_time_comes_back_as_the_same_instant(store, graph):
    times = [
        datetime.min.replace(tzinfo=UTC),
        datetime(1969, 12, 31, 23, 59, 59, 999999, UTC),
        NOON.astimezone(timezone(timedelta(hours=5, minutes=45))),
        datetime.max.replace(tzinfo=UTC),
    ]
    put(store, graph, *(blank(Episode, f"e{9 - number}", at=at) for number, at in enumerate(times)))
    assert [episode.at for episode in find(store, graph, Episode, order="at")] == times
    assert ids(find(store, graph, Episode, at=NOON)) == ["e7"]


def test_long_text_is_kept_whole(store, graph):
    # More than the stand-in takes in one message.
    episodes = [blank(Episode, str(number), content="né🙂\n" * 250_000) for number in range(9)]
    put(store, graph, *episodes)
    assert find(store, graph, Episode, order="id") == episodes


def test_every_kind_of_condition(store, graph):
    put(
        store,
        graph,
        blank(Claim, "a", subject_id="s", relation="r", position=2, said_at=NOON, ends=True),
        blank(Claim, "b", subject_id="s", relation="q", position=9, said_at=NOON + DAY, valid_to=NOON),
        blank(Claim, "c", subject_id="t", relation="r", position=10, said_at=NOON - DAY, valid_to=NOON + DAY),
    )
    many = [str(number) for number in range(100)]
    cases = [
        ({}, "abc"),
        ({"id": "b"}, "b"),
        ({"id": ["a", "a", "c", "z"]}, "ac"),
        ({"id": set()}, ""),
        ({"id": {"a", "b"}, "relation": "r"}, "a"),
        ({"subject_id": "s"}, "ab"),
        ({"subject_id": "S"}, ""),
        ({"subject_id": ("s", "t"), "relation": ["r"]}, "ac"),
        ({"subject_id": ["s", *many], "relation": ["r", *many]}, "a"),
        ({"relation": ["q", "z"]}, "b"),
        ({"position": [2, 10]}, "ac"),
        ({"ends": True}, "a"),
        ({"ends": False, "subject_id": "s"}, "b"),
        ({"valid_to": None}, "a"),
        ({"valid_to": Between()}, "bc"),
        ({"valid_to": Between(high=NOON)}, "b"),
        ({"said_at": Between(NOON)}, "ab"),
        ({"said_at": [NOON, NOON - DAY]}, "ac"),
        ({"position": Between(9, 10)}, "bc"),
        ({"position": Between(0, 0)}, ""),
        ({"position": Between(10, 9)}, ""),
        ({"id": Between("b"), "subject_id": "s"}, "b"),
    ]
    with store.read(graph) as reader:
        for where, expected in cases:
            assert "".join(ids(reader.find(Claim, order="id", **where))) == expected, where
            assert reader.count(Claim, **where) == len(expected), where
        together = reader.find_each(Claim, [where for where, _ in cases])
        assert sorted(ids(together)) == sorted("".join(expected for _, expected in cases))
        slots = [{"subject_id": {"s"}, "relation": {r}, "position": {p}} for r, p in [("r", 2), ("q", 2)]]
        assert ids(reader.find_each(Claim, slots)) == ["a"]
        lookups = [(Claim, ["position"], ["a", "a", "z"]), (Fact, ["id"], []), (Claim, ["relation"], {"b"})]
        assert reader.look_up(*lookups) == [[(2,)], [], [("q",)]]
        with pytest.raises(ValueError, match="no field"):
            reader.look_up((Claim, ['id" FROM note --'], ["a"]))
        assert reader.rows(Claim, ["position", "valid_to", "id"], id="a") == [(2, None, "a")]
        with pytest.raises(ValueError, match="no field"):
            reader.find(Claim, order="id` DESC //")


def test_bytes_come_back_from_rows(store, graph):
    put(store, graph, blank(Vector, "v", embedder="e", scope="chunk", data=bytes(range(256))))
    with store.read(graph) as reader:
        assert reader.rows(Vector, ["data"], embedder="e", scope="chunk") == [(bytes(range(256)),)]


def test_order_and_limit(store, graph):
    ends = {"a": NOON + DAY, "b": None, "c": NOON}
    put(store, graph, *(blank(Fact, id, valid_to=end, subject_id=id) for id, end in ends.items()))
    assert ids(find(store, graph, Fact, order="valid_to")) == ["b", "c", "a"]
    assert ids(find(store, graph, Fact, order="-valid_to")) == ["a", "c", "b"]
    assert ids(find(store, graph, Fact, order="-id", limit=2, subject_id=["a", "c", "b"])) == ["c", "b"]
    assert len(find(store, graph, Fact, limit=2)) == 2
    assert find(store, graph, Fact, limit=0) == []


def test_text_is_ordered_by_its_bytes(store, graph):
    texts = [" z", "-1", "A", "B", "Z", "_", "a", "a b", "a-b", "a/2", "ab", "a~", "b", "~", "é", "日本"]
    put(store, graph, *(blank(Claim, text, relation=text) for text in reversed(texts)))
    assert ids(find(store, graph, Claim, order="id")) == texts
    for field in ("id", "relation"):
        assert ids(find(store, graph, Claim, order=field, **{field: Between("a", "a~")})) == texts[6:12]
    project = fresh()
    for name in ("a", "B"):
        store.create_graph(project, name, "embedder")
    assert [graph.name for graph in store.graphs(project)] == ["B", "a"]


def test_paging_meets_every_record_once(store, graph):
    jobs = [Job(id=f"j{number:04}", sequence=number, state="done") for number in range(2100)]
    put(store, graph, *reversed(jobs))
    with store.read(graph) as reader:
        assert list(reader.every(Job)) == jobs
        assert reader.page(Job, after="j0007", size=2) == jobs[8:10]
        assert reader.page(Job, after="j0007+", size=2) == jobs[8:10]
        assert reader.find(Job, order="-sequence", limit=1) == jobs[-1:]
        assert len(reader.by_id(Job, ids(jobs))) == len(jobs)


def test_scans_give_every_row_once_in_batches(store, graph):
    jobs = [
        Job(id=str(number), sequence=number, state="done") for number in range(store_module.SCAN_ROWS + 1)
    ]
    put(store, graph, *jobs)
    with store.read(graph) as reader:
        whole = reader.scan(Job, ["sequence"])
        batches = [next(whole)]
        assert list(reader.scan(Job, ["sequence"], sequence=7)) == [[(7,)]]
        assert list(reader.scan(Job, ["sequence"], id=["7", "none"])) == [[(7,)]]
        assert list(reader.scan(Job, ["sequence"], state="new")) == []
        batches += whole
    assert list(map(len, batches)) == [store_module.SCAN_ROWS, 1]
    assert sorted(batches[0] + batches[1]) == [(job.sequence,) for job in jobs]


def test_graphs_do_not_see_each_other(store, graph):
    other = store.create_graph(fresh(), "g", "embedder").id
    ours, theirs = (blank(Claim, "same", episode="e", text=text) for text in ("ours", "theirs"))
    put(store, graph, ours)
    put(store, other, theirs)
    assert find(store, graph, Claim, episode="e") == find(store, graph, Claim) == [ours]
    store.write(graph, lambda writer: writer.remove(Claim))
    store.delete_graph(graph)
    assert find(store, other, Claim) == [theirs]


def test_a_deleted_graph_is_gone_and_its_name_is_free(store, graph):
    put(store, graph, *(blank(kind, "x") for kind in KINDS if kind is not Job), Job(id="x", sequence=1))
    old = version(store, graph)
    store.delete_graph(graph)
    store.delete_graph(graph)
    assert graph not in store.waiting_graphs() + store.graphs_with_summary_tasks()
    with pytest.raises(NotFound):
        version(store, graph)
    with pytest.raises(NotFound):
        put(store, graph)
    new = store.create_graph(old.project, old.name, old.embedder)
    with store.read(new.id) as reader:
        assert not any(reader.count(kind) for kind in KINDS)
        assert reader.changes_since(old) is None


def test_graphs_wait_while_they_have_unread_jobs(store, graph):
    for state, waiting in [("new", 1), ("embedded", 1), ("failed", 0), ("done", 0)]:
        put(store, graph, Job(id="a", sequence=1, state=state), Job(id="b", sequence=2, state=state))
        assert store.waiting_graphs().count(graph) == waiting


def test_graphs_are_listed_while_they_have_summary_tasks(store, graph):
    for kind in get_args(SummaryTaskKind):
        put(store, graph, blank(SummaryTask, "a", kind=kind), blank(SummaryTask, "b", kind=kind))
        assert store.graphs_with_summary_tasks().count(graph) == 1
    store.write(graph, lambda writer: writer.remove(SummaryTask))
    assert graph not in store.graphs_with_summary_tasks()


def test_a_writer_reads_its_own_writes_and_nobody_else_does(store, graph):
    def work(writer):
        writer.put([Note(id="a", value={"n": 1}), Note(id="b", value={})])
        writer.put([Note(id="a", value={"n": 2})])
        writer.remove(Note, id="b")
        assert find(store, graph, Note) == []
        assert version(store, graph).revision == 0
        return writer.graph.revision, writer.find(Note)

    assert store.write(graph, work) == (1, [Note(id="a", value={"n": 2})])


def test_a_failed_write_keeps_nothing(store, graph):
    put(store, graph, Note(id="kept", value={}))
    before = version(store, graph)

    def work(writer):
        writer.put([Note(id="lost", value={})])
        writer.remove(Note, id="kept")
        writer.switch_embedder("other")
        raise OSError("the caller's own error")

    with pytest.raises(OSError, match="own error"):
        store.write(graph, work)
    assert ids(find(store, graph, Note)) == ["kept"]
    assert version(store, graph) == before


def test_the_feed_names_what_was_put_and_removed(store, graph):
    put(store, graph, blank(Fact, "old"), blank(Fact, "untouched"))
    seen = version(store, graph)
    put(store, graph, blank(Fact, "new"), blank(Claim, "c"))
    put(store, graph, Job(id="j", sequence=1), blank(Lease, "l"))
    store.write(graph, lambda writer: writer.remove(Fact, id=["old", "never there"]))
    with store.read(graph) as reader:
        assert reader.graph.revision == seen.revision + 3
        assert reader.changes_since(seen) == {"Fact": {"old", "new"}, "Claim": {"c"}}
        assert reader.changes_since(reader.graph) == {}
        assert reader.changes_since(replace(seen, revision=99)) is None


def test_a_new_embedder_starts_a_new_epoch(store, graph):
    seen = version(store, graph)
    store.write(graph, lambda writer: writer.switch_embedder("other"))
    with store.read(graph) as reader:
        assert reader.graph.embedder == "other"
        assert reader.changes_since(seen) is None


def test_the_feed_is_bounded(store, graph, monkeypatch):
    monkeypatch.setattr(store_module, "FEED_LENGTH", 3)
    first = version(store, graph)
    for number in range(1, 7):
        put(store, graph, blank(Fact, str(number)))
    with store.read(graph) as reader:
        assert reader.count(FeedEntry) == 3
        assert reader.changes_since(replace(first, revision=3)) is None
        assert reader.changes_since(replace(first, revision=4)) == {"Fact": {"5", "6"}}


def test_a_write_during_a_read_is_in_the_next_changes(store, connect, graph):
    with store.read(graph) as reader:
        put(connect(), graph, blank(Fact, "late"))
        seen = reader.graph
        assert reader.changes_since(seen) == {}
    with store.read(graph) as reader:
        assert reader.changes_since(seen) == {"Fact": {"late"}}


def test_a_follower_of_the_feed_converges(store, connect, graph):
    def churn(writing):
        for step in range(40):

            def work(writer, step=step):
                writer.put([Note(id=f"n{step}", value={}), Note(id=f"n{step // 2}", value={"step": step})])
                writer.remove(Note, id=f"n{step // 3}")

            writing.write(graph, work)

    seen, held, done = version(store, graph), {}, False
    with ThreadPoolExecutor(1) as pool:
        churning = pool.submit(churn, connect())
        while not done:
            done = churning.done()
            with store.read(graph) as reader:
                touched = reader.changes_since(seen).get("Note", set())
                held = {id: note for id, note in held.items() if id not in touched}
                held |= reader.by_id(Note, touched)
                seen = reader.graph
        churning.result()
    assert held == {note.id: note for note in find(store, graph, Note)}


def test_concurrent_writers_lose_no_update(store, connect, graph):
    stores = [store, store, connect(), connect()]
    with ThreadPoolExecutor(len(stores)) as pool:
        list(pool.map(lambda each: [each.write(graph, increment) for _ in range(15)], stores))
    assert find(store, graph, Note) == [Note(id="count", value={"n": 60})]
    assert version(store, graph).revision == 60


def test_racing_creators_get_one_graph(store, connect):
    project, start = fresh(), threading.Barrier(4)

    def create(each):
        start.wait()
        return [each.create_graph(project, str(number), "embedder") for number in range(5)]

    with ThreadPoolExecutor(4) as pool:
        made = list(pool.map(create, [connect() for _ in range(4)]))
    assert made == [store.graphs(project)] * 4


WORKER = """
import sys
from hitherto.components import open_store
from hitherto.graph.records import Job
from hitherto.settings import read_settings

location, project = sys.stdin.read().splitlines()
store = open_store(read_settings(**{"store" if "://" in location else "data": location}))
graph = store.create_graph(project, "g", "embedder").id
for _ in range(25):
    store.write(graph, lambda writer: writer.put([Job(id=str(writer.count(Job)), sequence=0, state="done")]))
store.close()
"""


def test_two_processes_share_a_store(location, connect):
    project = fresh()
    workers = [subprocess.Popen([sys.executable, "-c", WORKER], stdin=subprocess.PIPE) for _ in range(2)]
    for worker in workers:
        worker.stdin.write(f"{location}\n{project}".encode())
        worker.stdin.close()
    assert [worker.wait(120) for worker in workers] == [0, 0]
    store = connect()
    [graph] = store.graphs(project)
    assert len(find(store, graph.id, Job)) == 50


def test_data_outlives_a_closed_store(store, connect, graph):
    put(store, graph, Note(id="a", value={}))
    store.close()
    with pytest.raises(Unavailable):
        version(store, graph)
    assert ids(find(connect(), graph, Note)) == ["a"]


def test_a_newer_format_is_refused(store, connect, location, monkeypatch, request):
    if isinstance(store, MemgraphStore):
        # The server is shared, so the release is made older rather than the store newer.
        monkeypatch.setattr("hitherto.graph.stores.memgraph.schema.FORMAT", 0)
    elif isinstance(store, SqliteStore):
        connection = sqlite3.connect(location / "hitherto.db")
        connection.execute("PRAGMA user_version = 999")
        connection.close()
    else:
        sql(location, "UPDATE hitherto_format SET number = number + 999")
        request.addfinalizer(lambda: sql(location, "UPDATE hitherto_format SET number = number - 999"))
    with pytest.raises(ConfigurationError, match="upgrade Hitherto"):
        connect()


def test_a_note_for_another_graph_is_committed_with_the_write_or_not_at_all(store, graph):
    log = store.create_graph(fresh(), "log", "")

    def work(writer, id):
        writer.append_to(log, Note(id=id, value={}))
        writer.put([Note(id=f"own {id}", value={})])
        if id == "dropped":
            raise KeyError

    store.write(graph, lambda writer: work(writer, "kept"))
    with pytest.raises(KeyError):
        store.write(graph, lambda writer: work(writer, "dropped"))
    for id, expected in ((log.id, "kept"), (graph, "own kept")):
        with store.read(id) as reader:
            assert [note.id for note in reader.find(Note)] == [expected]
