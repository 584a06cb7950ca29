"""Deleted text leaves every byte of the files, at a cost that does not grow with the store."""

import gzip
import json
import random
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from hitherto.graph.records import Episode
from hitherto.graph.stores.sqlite import pages, secure_delete
from hitherto.graph.stores.sqlite.store import STORE_FILE, SqliteStore
from support.churn import Churn, id_of, marks, stored
from support.first_format import FOLDER as FIRST_FORMAT

TESTS = Path(__file__).parents[3]
COUNTERS = Path("/proc/thread-self/io")


@pytest.fixture
def store(tmp_path):
    with closing(SqliteStore(tmp_path / STORE_FILE)) as store:
        yield store


@pytest.fixture
def sweeps(monkeypatch):
    """The first page of each slice that is swept."""
    sweep, firsts = pages.Pages.sweep, []
    monkeypatch.setattr(pages.Pages, "sweep", lambda *given: firsts.append(given[1]) or sweep(*given))
    return firsts


def sql(folder, *statements):
    with closing(sqlite3.connect(folder / STORE_FILE, isolation_level=None)) as connection:
        return [connection.execute(statement).fetchall() for statement in statements][-1]


def check(folder, store, *churns):
    store.purge()
    assert not marks(folder) & {mark for churn in churns for mark in churn.dead}
    assert stored(store) == {mark for churn in churns for mark in churn.live}
    assert sql(folder, "PRAGMA integrity_check") == [("ok",)]


@pytest.mark.full
def test_sqlite_alone_would_leave_copies(tmp_path, store, monkeypatch):
    """Otherwise the tests below would prove nothing."""
    monkeypatch.setattr(pages.Pages, "_scrub", lambda *_: None)
    churn = Churn(store, seed=1)
    churn.run(30)
    store.purge()
    assert marks(tmp_path) & churn.dead


@pytest.mark.parametrize("seed", [1, *(pytest.param(seed, marks=pytest.mark.full) for seed in (2, 3, 4))])
def test_interleaved_changes_by_two_stores_leave_no_deleted_text(tmp_path, store, sweeps, seed):
    with closing(SqliteStore(tmp_path / STORE_FILE)) as other:
        churns = [Churn(store, seed), Churn(other, seed + 100)]
        chance = random.Random(seed)
        for commits in (40, 1, 1, 1, 10):
            for _ in range(commits):
                chance.choice(churns).run(1)
            check(tmp_path, chance.choice(churns).store, *churns)
        for graph in churns[1].graphs:
            other.delete_graph(graph)
        other.purge()
        assert marks(tmp_path) == stored(store) == churns[0].live
    assert not sweeps


@pytest.mark.skipif(not COUNTERS.exists(), reason="only Linux counts a thread's bytes")
def test_an_erasure_reads_and_writes_as_little_in_a_large_store_as_in_a_small_one(tmp_path):
    def counted():
        return [int(line.split()[1]) for line in COUNTERS.read_text().splitlines()[:2]]

    def cost(folder, commits):
        with closing(SqliteStore(folder / STORE_FILE)) as store:
            churn = Churn(store, seed=1)
            churn.run(commits, changes=1000)
            store.purge()
        before = counted()
        with closing(SqliteStore(folder / STORE_FILE)) as store:
            with store.read(graph := churn.graphs[0]) as reader:
                (episode,) = reader.find(Episode, "id", 1)
            store.write(graph, lambda writer: writer.remove(Episode, id=episode.id))
            store.purge()
        spent = [after - start for after, start in zip(counted(), before, strict=True)]
        assert episode.thread not in marks(folder)
        return spent

    small, large = cost(tmp_path / "small", 2), cost(tmp_path / "large", 20)
    assert (tmp_path / "large" / STORE_FILE).stat().st_size > 3_000_000
    assert all(big < min(2 * little, 1_000_000) for little, big in zip(small, large, strict=True))


def test_a_store_of_the_first_format_is_swept_once_in_slices(tmp_path, sweeps, monkeypatch):
    monkeypatch.setattr(secure_delete, "_SLICE_SECONDS", 0.0005)
    (tmp_path / STORE_FILE).write_bytes(gzip.decompress((FIRST_FORMAT / "hitherto.db.gz").read_bytes()))
    # That release wrote with these statements and settings, and its checkpoints were SQLite's own.
    chance, rows = random.Random(1), [f"mark{n:012x}" for n in range(4000)]
    chance.shuffle(rows)
    with closing(sqlite3.connect(tmp_path / STORE_FILE)) as old, old:
        old.execute("PRAGMA secure_delete = ON")
        old.execute("INSERT INTO graph VALUES ('g', 'old', 'g', 'e', 'epoch', 1)")
        for mark in rows + rows[::3]:
            content = mark + "." * chance.randint(10, 600)
            old.execute(
                "INSERT OR REPLACE INTO episode (graph, id, content) VALUES ('g', ?, ?)",
                [id_of(mark), content],
            )

    with closing(SqliteStore(tmp_path / STORE_FILE)) as store:
        for gone in (rows[::7], rows[1::7]):
            sweeps.clear()
            store.write("g", lambda writer, gone=gone: writer.remove(Episode, id=[*map(id_of, gone)]))
            store.purge()
            assert not marks(tmp_path) & set(gone)
            assert len(sweeps) > 1 if gone[0] == rows[0] else not sweeps
        with store.read("g") as reader:
            assert reader.count(Episode) == len(rows) - len(rows[::7]) - len(rows[1::7])
    assert sql(tmp_path, "PRAGMA integrity_check") == [("ok",)]


def test_a_store_that_another_program_vacuumed_is_swept_once(tmp_path, sweeps):
    with closing(SqliteStore(tmp_path / STORE_FILE)) as store:
        churn = Churn(store, seed=1)
        churn.run(4, changes=400)
    # Most builds of SQLite have this default, and then the first rows of a table stay in its root page.
    sql(tmp_path, "PRAGMA secure_delete = OFF", "VACUUM")
    for is_first in (True, False):
        sweeps.clear()
        with closing(SqliteStore(tmp_path / STORE_FILE)) as churn.store:
            churn.run(3)
            check(tmp_path, churn.store, churn)
        assert bool(sweeps) == is_first


def test_a_sweep_ends_though_another_store_makes_a_checkpoint_whenever_the_log_is_empty(
    tmp_path, store, monkeypatch
):
    churn = Churn(store, seed=1)
    churn.run(2)
    sql(tmp_path, "UPDATE scrub SET sweep_from = 1")
    empty_log = secure_delete._Checkpoint._empty_log

    def overtaken(checkpoint):
        emptied = empty_log(checkpoint)
        other._scrubber._try(0.05)
        return emptied

    with closing(SqliteStore(tmp_path / STORE_FILE)) as other, monkeypatch.context() as patch:
        patch.setattr(secure_delete, "_SLICE_SECONDS", 0)
        patch.setattr(secure_delete._Checkpoint, "_empty_log", overtaken)
        store.purge()
    assert sql(tmp_path, "SELECT * FROM erasure") == [] and not marks(tmp_path) & churn.dead


@pytest.mark.parametrize("opened_by_another_program", [False, True])
@pytest.mark.full
def test_a_crash_needs_a_sweep_only_if_the_log_is_lost(tmp_path, sweeps, opened_by_another_program):
    with closing(SqliteStore(tmp_path / "running" / STORE_FILE)) as store:
        churn = Churn(store, seed=1)
        churn.run(30)
        crashed = shutil.copytree(tmp_path / "running", tmp_path / "crashed")
    if opened_by_another_program:
        sql(crashed, "SELECT * FROM graph")
    with closing(SqliteStore(crashed / STORE_FILE)) as store:
        check(crashed, store, churn)
    assert bool(sweeps) == opened_by_another_program


def test_a_store_that_is_never_closed_needs_no_sweep(tmp_path, sweeps):
    churn = Churn(SqliteStore(tmp_path / STORE_FILE), seed=1)
    churn.run(3)
    churn.store = None
    with closing(SqliteStore(tmp_path / STORE_FILE)) as churn.store:
        churn.run(1)
        check(tmp_path, churn.store, churn)
    assert not sweeps


@pytest.mark.full
def test_a_long_read_keeps_its_view_and_only_puts_the_erasure_off(tmp_path, store, sweeps, monkeypatch):
    monkeypatch.setattr(secure_delete, "_READER_WAITS", (0.01,))
    churn = Churn(store, seed=1)
    churn.run(6)
    with store.read(churn.graphs[0]) as reader:
        before = reader.count(Episode)
        churn.run(6)
        store.purge()
        assert len(reader.find(Episode)) == before and marks(tmp_path) & churn.dead
    check(tmp_path, store, churn)
    assert not sweeps


@pytest.mark.full
def test_a_file_in_another_layout_is_rewritten_instead(tmp_path):
    SqliteStore(tmp_path / STORE_FILE).close()
    sql(tmp_path, "PRAGMA auto_vacuum = FULL", "VACUUM")
    with closing(SqliteStore(tmp_path / STORE_FILE)) as store:
        churn = Churn(store, seed=1)
        churn.run(10)
        check(tmp_path, store, churn)


def test_closing_one_store_leaves_the_locks_of_other_connections(tmp_path, store):
    """Without them, another process would think itself the last to close, and delete the log."""
    with closing(sqlite3.connect(tmp_path / STORE_FILE)) as own:
        own.execute("SELECT * FROM graph").fetchall()
        Churn(store, seed=1).run(1)
        store.close()
        program = (
            "import sqlite3, sys; c = sqlite3.connect(sys.argv[1]); c.execute('ANALYZE graph'); c.close()"
        )
        subprocess.run([sys.executable, "-S", "-c", program, tmp_path / STORE_FILE], check=True)
        assert (tmp_path / f"{STORE_FILE}-wal").exists()


@pytest.mark.full
def test_processes_that_write_purge_and_are_killed_lose_nothing_and_leave_nothing(tmp_path):
    folder, chance, added, removed = tmp_path / "data", random.Random(1), set(), set()
    for round in range(2):
        logs = [tmp_path / f"{round}{n}" for n in range(3)]
        processes = []
        for log in logs:
            with log.open("w") as file:
                command = [sys.executable, "-m", "support.churn", folder, log.name]
                processes.append(subprocess.Popen(command, cwd=TESTS, stdout=file))
        try:
            for process, log in zip(processes, logs, strict=True):
                commits = chance.randint(20, 40)
                while log.read_text().count("\n") < commits:
                    assert process.poll() is None
                    time.sleep(0.02)
                process.kill()
        finally:
            for process in processes:
                process.kill()
                process.wait()
        for new, gone in (json.loads(line) for log in logs for line in log.read_text().split("\n")[:-1]):
            added.update(new)
            removed.update(gone)

    with closing(SqliteStore(folder / STORE_FILE)) as store:
        store.purge()
        left = stored(store)
        assert marks(folder) <= left and not left & removed
        # Each process may have made one commit that it did not live to report.
        assert len(added - removed - left) <= 6 * 40 and len(left) > 1000
    assert sql(folder, "PRAGMA integrity_check") == [("ok",)]
