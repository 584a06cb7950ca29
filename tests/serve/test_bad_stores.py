"""What commands and health say of a store that is missing, damaged, read-only or on a full disk."""

import ctypes
import gzip
import os
import shutil
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from hitherto import Memory, Tools, Unavailable
from hitherto.admin import backup
from hitherto.graph.records import KINDS
from hitherto.graph.stores.sqlite import health
from hitherto.graph.stores.sqlite.store import SqliteStore
from support.fakes import TableExtractor, WordEmbedder
from support.first_format import FOLDER as FIRST_FORMAT
from support.server import client_of

SECRET = "plumtide"
READING = [
    ["status"],
    ["search", "Mia"],
    ["context", "Mia"],
    ["history", "Mia"],
    ["check", "Mia likes figs."],
    ["export"],
    ["keys", "list"],
    ["audit"],
    ["retention"],
    ["mappings", "list"],
    ["backup", "copy"],
]
CHANGING = [["delete", "-g", "default", "--all"], ["retry"], ["reextract"], ["reembed"], ["consolidate"]]


def open_memory(folder, **options):
    return Memory(folder, embedder=WordEmbedder(), extractor=TableExtractor(), **options)


@pytest.fixture(autouse=True)
def quick_models(monkeypatch, tmp_path):
    monkeypatch.setattr("hitherto.components.make_embedder", lambda settings: WordEmbedder())
    monkeypatch.setattr(health, "_PAUSE_FACTOR", 0)
    monkeypatch.setattr(health, "_PAUSE_FACTOR_IF_DAMAGED", 0)
    monkeypatch.setattr(health, "_CHECK_WAIT_SECONDS", 30)
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    with open_memory(folder) as memory:
        memory.graph("default").add(f"Mia | likes | {SECRET}", id="one")
        memory.graph("default").wait()
    return folder


@pytest.fixture
def data(original, tmp_path):
    return shutil.copytree(original, tmp_path / "a store?")


def tree(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def sql(data, statement, *values):
    with closing(sqlite3.connect(data / "hitherto.db")) as connection, connection:
        return connection.execute(statement, values).fetchall()


def overwrite_page(data, table, content=bytes(4096)):
    """Returns what the table's first page held."""
    ((page,),) = sql(data, "SELECT rootpage FROM sqlite_master WHERE name = ?", table)
    with (data / "hitherto.db").open("r+b") as file:
        file.seek((page - 1) * 4096)
        before = file.read(4096)
        file.seek((page - 1) * 4096)
        file.write(content)
    return before


def another_database(data):
    (data / "hitherto.db").unlink()
    sql(data, "CREATE TABLE recipes (name)")


NO_STORES = {
    "no store": shutil.rmtree,
    "no store in": lambda data: (data / "hitherto.db").unlink(),
    "empty file": lambda data: os.truncate(data / "hitherto.db", 0),
    "damaged": lambda data: os.truncate(data / "hitherto.db", 40960),
    "unfinished backup": lambda data: (data / "hitherto.db").rename(data / "hitherto.db.partial"),
    "not a Hitherto store": another_database,
}


@pytest.mark.parametrize("cause", NO_STORES)
def test_what_is_no_whole_store_is_refused_and_nothing_is_made(hitherto, data, tmp_path, cause):
    NO_STORES[cause](data)
    before = tree(tmp_path)
    commands = [*READING, *CHANGING, ["answer", "Who?"]] if cause == "no store" else [READING[0], READING[-1]]
    for command in [
        *([*each, "--data", data] for each in commands),
        ["migrate", "--from", data, "--to", "to"],
    ]:
        run = hitherto(*command)
        assert (run.code, run.out) == (1, "") and cause in run.err and str(data) in run.err, command
    assert tree(tmp_path) == before


def test_what_needs_no_store_makes_none(hitherto, tmp_path):
    assert "stripe" in hitherto("mappings", "list").out
    assert not (tmp_path / "data").exists()


def test_an_interrupted_backup_is_absent_or_refused_and_can_be_made_again(hitherto, data, monkeypatch):
    def killed(*_):
        shutil.copytree("copy", "as-if-killed")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(backup, "_put", killed)
        assert hitherto("backup", "copy", "--data", data).code == 130
    assert not tree(Path("copy"))
    for command in (["status"], ["keys", "create"]):
        assert "unfinished backup" in hitherto(*command, "--data", "as-if-killed").err
    assert hitherto("backup", "as-if-killed", "--data", data).code == 0
    assert hitherto("status", "--json", "--data", "as-if-killed").json["default"]["facts"] == 1


def test_a_backup_is_refused_where_another_store_left_its_log(hitherto, data):
    """SQLite would lay that log's pages over the backup."""
    Path("copy").mkdir()
    with open_memory(data) as memory:
        memory.graph("default").add("Mia | likes | quince")
        shutil.copy(data / "hitherto.db-wal", "copy")
    before = tree(Path("copy"))
    run = hitherto("backup", "copy", "--data", data)
    assert run.code == 1 and "hitherto.db-wal" in run.err and tree(Path("copy")) == before


DAMAGE = {
    "page": lambda data: overwrite_page(data, "claim"),
    "json": lambda data: sql(data, "UPDATE fact SET claims = ?", f'["{SECRET}'),
    "json of another shape": lambda data: sql(data, "UPDATE fact SET claims = '7'"),
    "text": lambda data: sql(data, "UPDATE claim SET text = CAST(? AS TEXT)", SECRET.encode() + b"\xff"),
    "time": lambda data: sql(data, "UPDATE fact SET recorded_at = ?", SECRET),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_is_blamed_on_its_store_without_quoting_it(hitherto, data, damage):
    DAMAGE[damage](data)
    for command in (["backup", "copy"], ["export"], ["search", "Mia"]):
        run = hitherto(*command, "--data", data)
        assert run.code == 1 and f"{data}/hitherto.db failed: it is damaged" in run.err, command
        assert SECRET not in run.err and "copy" not in run.err
    assert not tree(Path("copy"))


def test_health_finds_a_damaged_page_that_nothing_reads_and_recovers(data):
    with open_memory(data, workers=0) as memory:
        assert memory.health().status == "ok"
        page = overwrite_page(data, "episode")
        (problem,) = memory.health().problems
        assert "damaged" in problem and '"episode"' in problem
        with pytest.raises(Unavailable, match="damaged"):
            memory.graph("default").episode("one")
        overwrite_page(data, "episode", page)
        assert memory.health().status == "ok"
        assert SECRET in memory.graph("default").episode("one").content


def test_a_server_reports_a_damaged_record_until_it_is_mended(data):
    sql(data, "UPDATE episode SET metadata = ?", SECRET)
    with client_of(open_memory(data, workers=0)) as api:
        for path in ("episodes/one", "export"):
            reply = api.get(f"/v1/graphs/default/{path}")
            assert reply.status_code == 503 and "damaged" in reply.text and SECRET not in reply.text
        (problem,) = api.get("/healthz").json()["problems"]
        assert 'table "episode"' in problem
        sql(data, "UPDATE episode SET metadata = '{}'")
        assert api.get("/healthz").json()["status"] == "ok"


def test_a_value_that_no_release_writes_is_damage(hitherto, data):
    sql(data, "UPDATE claim SET precision = ?", SECRET)
    run = hitherto("history", "Mia", "--data", data)
    assert "it is damaged" in run.err and SECRET not in run.err


@pytest.mark.parametrize("folder", ["format_1", "format_2"])
def test_an_error_that_no_damage_explains_is_left_as_it_is(data, folder):
    packed = FIRST_FORMAT.with_name(folder) / "hitherto.db.gz"
    (data / "hitherto.db").write_bytes(gzip.decompress(packed.read_bytes()))
    with closing(SqliteStore(data / "hitherto.db")) as store:
        with pytest.raises(KeyError), store.read(store.find_graph("default", "mia").id) as reader:
            raise KeyError([reader.find(kind) for kind in KINDS])
        assert store.problems() == []


def test_health_sees_a_full_disk_before_a_write_fails(data, monkeypatch):
    with open_memory(data, workers=0) as memory:
        full = shutil.disk_usage(data)._replace(free=0)
        with monkeypatch.context() as patch:
            patch.setattr(shutil, "disk_usage", lambda folder: full)
            assert memory.health().problems == [f"the store at {data}/hitherto.db failed: its disk is full"]
        assert memory.health().status == "ok"


def drop_privileges():
    """Root ignores permissions by its capabilities, which Linux keeps for each thread."""
    if os.geteuid() == 0:
        header, none = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
        assert ctypes.CDLL(None).capset(header, none) == 0


@contextmanager
def read_only(folder):
    """Yields a function that makes a call in a thread that cannot write to the folder."""
    if sys.platform != "linux":
        pytest.skip("needs Linux's permissions")
    for path in (*folder.iterdir(), folder):
        path.chmod(0o555)
    try:
        with ThreadPoolExecutor(1, initializer=drop_privileges) as pool:
            assert isinstance(pool.submit((folder / "new").touch).exception(), PermissionError)
            yield lambda *call: pool.submit(*call).result()
    finally:
        for path in (folder, *folder.iterdir()):
            path.chmod(0o755)


def test_reading_commands_work_on_a_read_only_folder_and_others_say_why_not(hitherto, data):
    before = tree(data)
    with read_only(data) as call:
        runs = {command[0]: call(hitherto, *command, "--data", data) for command in READING}
        assert {name: run.err for name, run in runs.items() if run.code or run.err} == {}
        assert all(SECRET in runs[name].out for name in ("search", "context", "history", "export"))
        for command in (["keys", "create"], CHANGING[0]):
            assert "may not write" in call(hitherto, *command, "--data", data).err
    assert tree(data) == before
    assert hitherto("export", "--data", "copy").out == runs["export"].out


@pytest.mark.parametrize("left", [["-wal", "-shm"], ["-wal"]])
def test_a_read_only_folder_is_read_with_what_its_log_holds(hitherto, data, tmp_path, left):
    (snapshot := tmp_path / "snapshot").mkdir()
    with open_memory(data) as memory:
        memory.graph("default").add("Mia | likes | quince")
        for suffix in ("", *left):
            shutil.copy(data / f"hitherto.db{suffix}", snapshot)
    with read_only(snapshot) as call:
        assert "quince" in call(hitherto, "search", "Mia", "--data", snapshot).out


def test_a_read_only_store_of_the_first_format_is_read_and_left_as_it_is(hitherto, data):
    (data / "hitherto.db").write_bytes(gzip.decompress((FIRST_FORMAT / "hitherto.db.gz").read_bytes()))
    with read_only(data) as call:
        assert "York" in call(hitherto, "search", "live", "-g", "mia", "--data", data).out
    assert sql(data, "PRAGMA user_version") == [(1,)]


def test_a_read_without_locks_fails_rather_than_trust_a_file_that_changed(data):
    with read_only(data) as call:
        store = call(SqliteStore, data / "hitherto.db", False)
    with closing(store):
        assert store.graphs()
        sql(data, "DELETE FROM graph")
        with pytest.raises(Unavailable, match="written to while it was being read"):
            store.graphs()


def test_an_answer_says_when_it_lacks_a_model_or_an_episode(hitherto, data, monkeypatch):
    def away(self, text):
        raise Unavailable("no model")

    assert hitherto("search", "quince", "--data", data).err == ""
    with open_memory(data, workers=0) as memory:
        memory.graph("default").add("Ivo | likes | quince", wait=False)
    monkeypatch.setattr(WordEmbedder, "embed_query", away)
    for command in (["search", "quince"], ["search", "quince", "--json"], ["context", "quince"]):
        run = hitherto(*command, "--data", data)
        assert run.code == 0 and "degraded: the embedder is unavailable" in run.err
        assert "degraded: facts are missing from 1 pending episode" in run.err
    for command in (["history", "Ivo"], ["check", "Ivo likes quince."]):
        assert "1 pending episode" in hitherto(*command, "--data", data).err
    with open_memory(data, workers=0) as memory:
        memory.graph("blank").set_ontology({})
        assert "degraded" in Tools(memory.graph("blank")).call("search_memory", {"query": "quince"})
