"""Nothing deleted remains."""

import tempfile
import time
from datetime import timedelta

import pytest

from hitherto import InvalidInput, Memory, NotFound
from hitherto.graph.records import Note
from hitherto.graph.stores.sqlite import secure_delete
from hitherto.graph.stores.sqlite.store import SqliteStore
from support.churn import Churn, marks
from support.fakes import TableExtractor, WordEmbedder
from support.graphs import true_at
from support.server import client_of

SCOPES = ["facts", "episodes", "entities", "threads", "observations", "communities"]
SECRET = {"id": "secret", "thread": "one", "content": "Hesper's gate word is plumtide.", "at": "2025-01-01"}
CHESS = {"id": "chess", "thread": "two", "content": "Hesper teaches chess.", "at": "2025-01-02"}


def everything_shown(graph, then):
    shown = [*graph.export(), graph.facts(), graph.facts(known_at=then), graph.entities()]
    for query in ("Hesper", "gate word", "plumtide"):
        for times in ({}, {"known_at": then}):
            shown.append(graph.context(query, **times))
            shown += [graph.search(query, scope=scope, include_ended=True, **times) for scope in SCOPES]
    return str([*shown, graph.history("Hesper", known_at=then)]).lower()


def file_bytes(folder):
    return b"".join(file.read_bytes() for file in folder.iterdir()).lower()


DELETIONS = {
    "episode": lambda graph: graph.delete_episode("secret"),
    "thread": lambda graph: graph.thread("one").delete(),
}


@pytest.mark.parametrize("what", DELETIONS)
def test_a_deleted_word_is_shown_by_no_replica_and_other_graphs_keep_theirs(replica, clock, what):
    first, second = replica(clock=clock), replica(clock=clock, workers=0)
    for name in ("mine", "other"):
        first.graph(name).add_episodes([SECRET, CHESS])
    before = list(first.graph("other").export())
    assert "plumtide" in everything_shown(second.graph("mine"), clock())

    DELETIONS[what](first.graph("mine"))
    for memory in (second, first, replica(clock=clock)):
        shown = everything_shown(memory.graph("mine"), clock())
        assert "plumtide" not in shown and "teaches chess" in shown
    assert list(second.graph("other").export()) == before


def test_a_deleted_graph_is_gone_from_every_replica_even_if_its_name_returns(replica, clock):
    first, second = replica(clock=clock), replica(clock=clock, workers=0)
    first.graph("mine").add_episodes([SECRET, CHESS])
    assert "plumtide" in everything_shown(second.graph("mine"), clock())
    first.graph("mine").delete()
    with pytest.raises(NotFound):
        second.graph("mine").search("plumtide")
    first.graph("mine").add_episodes([CHESS])
    assert "plumtide" not in everything_shown(second.graph("mine"), clock())


@pytest.mark.parametrize("delete", [*DELETIONS.values(), lambda graph: graph.delete()])
def test_a_deleted_word_is_in_no_byte_of_the_open_files(memory, graph, tmp_path, delete):
    graph.add_episodes([SECRET, CHESS])
    memory.graph("other").add("Corvin keeps geese.")
    assert b"plumtide" in file_bytes(tmp_path / "data")
    delete(graph)
    assert b"plumtide" not in file_bytes(tmp_path / "data")
    assert b"geese" in file_bytes(tmp_path / "data")


def test_what_a_crashed_process_deleted_is_scrubbed_in_the_background(tmp_path):
    crashed = SqliteStore(tmp_path / "hitherto.db")  # never closed while the test looks
    churn = Churn(crashed, seed=1)
    churn.run(10)
    assert marks(tmp_path) & churn.dead
    with Memory(tmp_path, embedder=WordEmbedder()) as memory:
        memory.start()
        deadline = time.monotonic() + 30
        while marks(tmp_path) & churn.dead and time.monotonic() < deadline:
            time.sleep(0.1)
        assert marks(tmp_path) and not marks(tmp_path) & churn.dead
    crashed.close()


def test_closing_scrubs_what_was_deleted_without_waiting(tmp_path):
    with Memory(tmp_path, embedder=WordEmbedder(), workers=0) as bystander:
        with Memory(tmp_path, embedder=WordEmbedder()) as memory:
            memory.graph("g").add_episodes([SECRET, CHESS])
            memory.graph("g").delete_episode("secret", wait=False)
        assert bystander.graph("g").status().episodes == 1
        assert b"plumtide" not in file_bytes(tmp_path)


def test_a_long_read_puts_scrubbing_off_and_fails_nothing(memory, graph, tmp_path, monkeypatch):
    monkeypatch.setattr(secure_delete, "_READER_WAITS", (0.01,))
    graph.add_episodes([SECRET, CHESS])
    with memory._components.store.read(graph._access.info().id):
        graph.delete_episode("secret")
    memory.close()
    assert b"plumtide" not in file_bytes(tmp_path / "data")


def test_an_export_that_nobody_reads_holds_up_no_erasure(memory, graph, tmp_path):
    graph.add_episodes([SECRET, CHESS])
    export = graph.export()
    next(export)
    graph.delete_episode("secret")
    assert b"plumtide" not in file_bytes(tmp_path / "data")
    assert "plumtide" in "".join(export)  # it shows the moment at which it began


@pytest.mark.full
def test_nor_does_one_over_http_that_stalls_and_the_server_lets_go_of_it(tmp_path, monkeypatch):
    memory, files = Memory(tmp_path, embedder=WordEmbedder(), extractor=TableExtractor()), []
    memory.graph("g").add_episodes([SECRET, CHESS])
    notes = [Note(id=f"n{n}", value={"padding": "x" * 5000}) for n in range(3000)]  # more than sockets hold
    memory.graph("g")._access.write(lambda writer: writer.put(notes))
    make = tempfile.SpooledTemporaryFile
    monkeypatch.setattr(tempfile, "SpooledTemporaryFile", lambda size: files.append(make(size)) or files[-1])
    with client_of(memory) as api:
        with api.stream("GET", "/v1/graphs/g/export") as stalled:
            pieces = stalled.iter_raw()
            next(pieces)
            assert api.delete("/v1/graphs/g/episodes/secret?wait=true").status_code == 200
            assert eventually(lambda: b"plumtide" not in file_bytes(tmp_path))
            assert not files[0].closed
        assert eventually(lambda: files[0].closed)


def eventually(holds):
    deadline = time.monotonic() + 30
    while not holds() and time.monotonic() < deadline:
        time.sleep(0.05)
    return holds()


def test_retention_deletes_by_recording_time_in_its_own_project_only(replica, where, clock):
    options = {"clock": clock, "extractor": TableExtractor()}
    memory, other = replica(**options), replica(**options, project=where.get("project", "") + "other")
    for one in (memory, other):
        one.graph("g").add("Mia | likes | quince", at="2001-01-01")
    assert (memory.retention(), memory.set_retention(30), memory.retention()) == (None, 0, 30)
    clock.set((clock() + timedelta(days=20)).isoformat())
    memory.graph("g").add("Mia | likes | figs")
    clock.set((clock() + timedelta(days=20)).isoformat())

    replica(**options).start()
    deadline = time.monotonic() + 30
    while memory.graph("g").status().episodes > 1 and time.monotonic() < deadline:
        time.sleep(0.05)
    assert true_at(memory.graph("g")) == "Mia likes figs."
    assert true_at(other.graph("g")) == "Mia likes quince."
    assert (memory.set_retention(None), memory.set_retention(10)) == (0, 1)


@pytest.mark.parametrize("days", [0, -1, float("nan"), "soon"])
def test_a_senseless_retention_period_deletes_nothing(memory, graph, days):
    graph.add("Hello.")
    with pytest.raises(InvalidInput, match="days"):
        memory.set_retention(days)
    assert (memory.retention(), graph.status().episodes) == (None, 1)
