import errno
import random
import shutil
import sqlite3
from collections import Counter
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest

from hitherto import Unavailable, metrics
from hitherto.graph.stores.quantise import quantise
from hitherto.graph.stores.sqlite.cache_files import CacheFiles
from hitherto.retrieval.index import claims, saver, snapshots
from hitherto.retrieval.index.table import key
from hitherto.text.terms import query_terms
from support.fakes import WordEmbedder
from support.indexes import answers, change, paused_in
from support.searching import objects, state

SECRET = "Zanzibar | hides | plumtide"


@pytest.fixture(autouse=True)
def small_graphs_count(monkeypatch):
    monkeypatch.setattr(saver, "MIN_ROWS", 1)


@pytest.fixture
def loads(monkeypatch):
    """Counts how indexes were made ready: by "load", "snapshot", "update" or "hit"."""
    counts = Counter()
    listener = SimpleNamespace(timed=lambda *_: None, counted=lambda _, kind, amount: counts.update([kind]))
    monkeypatch.setattr(metrics, "listeners", [listener])
    return counts


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "data" / "hitherto.db-cache"


@pytest.fixture
def saved(memory, graph, folder):
    """The snapshot of a graph's claims. Its chunks and entities have theirs too."""
    graph.add("Ana | likes | tea", id="tea", speaker="Ana")
    graph.add(SECRET, id="secret-id", speaker="Quillon")
    answers(graph)
    save(memory)
    (path,) = folder.glob("*/claim.npz")
    return path


def save(memory, closing=True):
    memory._components.retriever.snapshots.save(closing)


def traces(folder):
    """What the snapshots' bytes still hold of the secret episode."""
    data = b"".join(path.read_bytes() for path in folder.glob("*/*"))
    embed = WordEmbedder(size=256).embed_query
    signs = {
        **{
            word: np.int64(query_terms(word)[0]).tobytes()[2:] for word in ("plumtide", "Zanzibar", "Quillon")
        },
        "speaker": np.int64(key("quillon")).tobytes(),
        "relation": np.int64(key("hides")).tobytes(),
        "id": b"secret-id",
        **{
            text: quantise(embed(text)).tobytes()
            for text in ("Zanzibar hides plumtide.", f"Quillon: {SECRET}")
        },
    }
    return {name: sign in data for name, sign in signs.items()}


@pytest.mark.parametrize("seed", range(2))
def test_a_snapshot_that_catches_up_equals_a_fresh_load(memory, graph, open_memory, loads, monkeypatch, seed):
    monkeypatch.setattr(saver, "_MAX_UNSAVED", 0)
    chance, ids = random.Random(seed), []
    for step in range(21):
        change(graph, chance, ids, step)
        if step % 3 == 0:
            answers(graph)
            save(memory)
        elif step % 3 == 2:
            restored = answers(open_memory(workers=0).graph(graph.name))
            with monkeypatch.context() as patch:
                patch.setattr(snapshots, "read", lambda *_: None)
                assert restored == pytest.approx(answers(open_memory(workers=0).graph(graph.name)), abs=1e-3)
    assert loads["snapshot"] >= 6


@pytest.mark.parametrize("restored", [False, True])
def test_a_bulk_load_leaves_a_snapshot_though_nobody_searched(open_memory, loads, monkeypatch, restored):
    monkeypatch.setattr(saver, "_BULK", 20)
    monkeypatch.setattr(claims, "LARGE", 20)
    with open_memory() as memory:
        state(memory.graph("g"), *[f"shop {n} | sells | tea {n}" for n in range(20)])
        if restored:
            memory.graph("copy").restore(memory.graph("g").export())
    loads.clear()
    assert objects(open_memory().graph("copy" if restored else "g"), "tea 7")[0] == "tea 7"
    assert loads == {"snapshot": 1}


def test_a_running_process_saves_once_writes_pause_and_then_seldom(memory, graph, folder):
    graph.add("Ana | likes | tea", id="tea")
    graph.search("tea")
    for wrote in (True, True, False):
        assert not list(folder.glob("*/*"))
        if wrote:
            graph.add("Ana | likes | jazz")
            graph.wait()
        save(memory, closing=False)
    assert list(folder.glob("*/claim.npz"))
    graph.delete_episode("tea")
    for _ in range(3):
        save(memory, closing=False)
    assert not list(folder.glob("*/*"))


@pytest.mark.parametrize("deleter", ["itself", "another"])
def test_deleted_words_leave_with_the_deletion_and_stay_out(
    memory, graph, saved, folder, open_memory, deleter
):
    assert all(traces(folder).values())
    (graph if deleter == "itself" else open_memory().graph(graph.name)).delete_episode(
        "secret-id", wait=False
    )
    assert not any(traces(folder).values())
    save(memory)  # from indexes that still have the dead rows
    assert saved.exists()
    assert not any(traces(folder).values())
    assert objects(open_memory().graph(graph.name), "Zanzibar likes") == ["tea"]


def test_a_deleted_graph_leaves_nothing(memory, graph, saved, folder, open_memory):
    open_memory().graph(graph.name).delete()
    save(memory)
    assert not list(folder.iterdir())


def test_a_deletion_while_a_snapshot_is_written_takes_it_along(memory, graph, saved, folder, open_memory):
    saved.unlink()
    with paused_in(snapshots, "write", lambda: save(memory)):
        open_memory(workers=0).graph(graph.name).delete_episode("secret-id", wait=False)
    assert not any(traces(folder).values())


def test_the_files_go_before_the_deletion_commits(graph, saved, folder, tmp_path):
    """So a crash at any moment leaves either the episode, or no trace of it."""
    with (
        paused_in(CacheFiles, "remove", lambda: graph.delete_episode("secret-id", wait=False)),
        closing(sqlite3.connect(tmp_path / "data" / "hitherto.db")) as outside,
    ):
        assert outside.execute("SELECT 1 FROM episode WHERE id = 'secret-id'").fetchall()
    assert not saved.exists()


def test_a_file_that_cannot_be_removed_stops_the_deletion(graph, saved):
    (saved.parent / "folder").mkdir()
    with pytest.raises(Unavailable, match="nothing was deleted"):
        graph.delete_episode("secret-id")
    assert objects(graph, "Zanzibar")[0] == "plumtide"


def test_files_do_not_outlive_a_database_that_was_removed_by_hand(memory, saved, folder, open_memory):
    memory.close()
    (folder.parent / "hitherto.db").unlink()
    open_memory()
    assert not list(folder.iterdir())


def test_damage_anywhere_is_ignored_and_mended(memory, graph, saved, loads):
    whole, chance, retriever = saved.read_bytes(), random.Random(0), memory._components.retriever
    expected = graph.search("Ana likes tea").hits
    flipped = [chance.randrange(len(whole)) for _ in range(40)]
    damaged = [whole[:n] + bytes([whole[n] ^ 1 << chance.randrange(8)]) + whole[n + 1 :] for n in flipped]
    for data in (
        *damaged,
        b"",
        whole[:-30],
        whole[: len(whole) // 2],
        saved.with_name("chunk.npz").read_bytes(),
    ):
        saved.write_bytes(data)
        retriever.forget(saved.parent.name)
        assert graph.search("Ana likes tea").hits == expected
    save(memory)
    retriever.forget(saved.parent.name)
    loads.clear()
    graph.search("tea")
    assert loads == {"snapshot": 1}


def test_a_snapshot_from_another_graph_or_language_is_ignored(memory, graph, saved, open_memory, loads):
    state(memory.graph("other"), *[f"Ben | likes | jam {n}" for n in range(3)])
    other = saved.parent.with_name(memory._components.store.find_graph("default", "other").id)
    shutil.copytree(saved.parent, other)
    loads.clear()
    assert len(objects(open_memory().graph("other"), "jam")) == 3
    assert objects(open_memory(languages="de").graph(graph.name), "tea")[0] == "tea"
    assert loads == {"load": 2}


def test_a_snapshot_is_ignored_once_an_older_database_is_put_back(open_memory, tmp_path):
    def run(*lines, search=False):
        with open_memory() as memory:
            for line in lines:
                state(memory.graph("g"), line)
            return objects(memory.graph("g"), "Ana") if search else None

    database = tmp_path / "data" / "hitherto.db"
    run("Ana | likes | tea")
    copy = database.read_bytes()
    run("Ana | likes | jam", search=True)
    database.write_bytes(copy)
    run("Ana | likes | figs", "Ana | likes | rye")
    assert sorted(run(search=True)) == ["figs", "rye", "tea"]


def test_nor_is_it_trusted_if_both_histories_end_with_the_same_write(open_memory, tmp_path):
    def run(liked):
        with open_memory() as memory:
            graph = memory.graph("g")
            graph.add(f"Ana | likes | {liked}")
            graph.wait()
            graph.set_block("mood", liked)
            return objects(graph, "Ana") if liked == "jam" else None

    database = tmp_path / "data" / "hitherto.db"
    run("tea")
    copy = database.read_bytes()
    run("jam")
    database.write_bytes(copy)
    run("figs")
    assert sorted(objects(open_memory().graph("g"), "Ana")) == ["figs", "tea"]


@pytest.mark.parametrize("fault", ["no folder", "nearly full", "fills up"])
def test_a_disk_that_takes_no_snapshot_costs_only_speed(
    memory, graph, folder, open_memory, monkeypatch, fault
):
    def fill_up(file, *_, **__):
        file.write(b"some")
        raise OSError(errno.ENOSPC, "No space left on device")

    if fault == "no folder":
        folder.write_text("a file in its way")
    elif fault == "nearly full":
        monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=100))
    else:
        monkeypatch.setattr(np.lib.format, "write_array", fill_up)
    graph.add("Ana | likes | tea", id="tea")
    graph.search("tea")
    memory.close()
    assert not any(path.stat().st_size for path in folder.glob("*/*"))
    graph = open_memory().graph(graph.name)
    assert objects(graph, "tea") == ["tea"]
    graph.delete_episode("tea")


def test_a_snapshot_that_a_full_disk_stopped_is_written_later(memory, graph, saved, monkeypatch):
    def fill_up(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    graph.delete_episode("secret-id")
    with monkeypatch.context() as patch:
        patch.setattr(snapshots, "write", fill_up)
        save(memory)
    save(memory)
    assert all(path.stat().st_size for path in saved.parent.iterdir()) and any(saved.parent.iterdir())
