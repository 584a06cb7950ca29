import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from hitherto import ExtractionFailed, Memory, Unavailable
from support.fakes import TableExtractor, WordEmbedder
from support.graphs import exported, true_at

CRASHING_WORKER = """
import os, sys
from hitherto import Memory
from support.fakes import TableExtractor, WordEmbedder

extractor = TableExtractor()
extractor.before = lambda episodes: any("poison" in e.content for e in episodes) and os._exit(9)
Memory(sys.argv[1], embedder=WordEmbedder(), extractor=extractor, lease_seconds=0.2).graph("g").wait()
"""


@pytest.fixture
def extractor():
    return TableExtractor()


@pytest.fixture
def open_memory(tmp_path, extractor):
    opened = []

    def open_memory(**options):
        opened.append(Memory(tmp_path, **{"embedder": WordEmbedder(), "extractor": extractor, **options}))
        return opened[-1]

    yield open_memory
    for memory in opened:
        memory.close()


def episodes(*objects):
    return [{"id": object, "content": f"Mia | likes | {object}"} for object in objects]


def raising(error, when=lambda episode: True):
    def before(batch):
        if any(map(when, batch)):
            raise error

    return before


def test_an_episode_is_stored_and_found_before_anything_reads_it(open_memory):
    graph = open_memory(workers=0).graph("g")
    graph.add_episodes(episodes("quince"), wait=False)
    assert (graph.status().pending, graph.episode("quince").state) == (1, "pending")
    assert [hit.id for hit in graph.search("quince", scope="episodes").hits] == ["quince"]


def test_a_process_with_no_workers_waits_for_another(open_memory):
    open_memory().start()
    graph = open_memory(workers=0).graph("g")
    graph.add_episodes(episodes("figs"))
    assert true_at(graph) == "Mia likes figs."


def test_an_outage_parks_nothing_and_shows_in_status_and_health(open_memory, extractor):
    memory = open_memory()
    graph = memory.graph("g")
    extractor.before = raising(Unavailable("the model is away"))
    for _ in range(5):
        with pytest.raises(Unavailable, match=r"stored.*the model is away"):
            graph.add_episodes(episodes("a", "b", "c"))
    status = graph.status()
    assert (status.pending, status.failed, status.outage) == (3, 0, "the model is away")
    assert (memory.health().status, status.usage) == ("degraded", {"llm_calls": 5})

    extractor.before = lambda batch: None
    graph.wait()
    assert extractor.batches[-1] == ["a", "b", "c"]
    assert (graph.status().facts, graph.status().outage, memory.health().status) == (3, None, "ok")


def test_a_bad_episode_is_parked_alone_and_can_be_retried(open_memory, extractor):
    graph = open_memory().graph("g")
    extractor.before = raising(RuntimeError("boom"), lambda episode: episode.id == "bad")
    with pytest.raises(ExtractionFailed, match=r"episode bad.*boom"):
        graph.add_episodes(episodes("a", "bad", "c"))
    assert extractor.batches == [["a", "bad", "c"], ["a"], ["bad"], ["bad"], ["bad"], ["c"]]
    status = graph.status()
    assert (status.pending, status.facts, [failure.episode for failure in status.failures]) == (0, 2, ["bad"])

    extractor.before = lambda batch: None
    assert graph.retry() == 1
    assert (graph.status().failed, graph.status().facts) == (0, 3)


@pytest.mark.full
def test_an_episode_that_kills_the_process_is_parked_and_its_lease_lapses(open_memory, tmp_path):
    open_memory(workers=0).graph("g").add_episodes(episodes("poison", "good"), wait=False)
    command = [sys.executable, "-c", CRASHING_WORKER, str(tmp_path)]
    for _ in range(7):  # once in a batch, then six times alone
        assert subprocess.run(command, cwd=Path(__file__).parents[2], check=False).returncode == 9
    graph = open_memory().graph("g")
    with pytest.raises(ExtractionFailed, match="the worker stopped"):
        graph.wait()
    assert true_at(graph) == "Mia likes good."


def test_an_episode_deleted_while_it_is_being_read_does_not_come_back(open_memory, extractor):
    graph, other = open_memory().graph("g"), open_memory(workers=0).graph("g")
    extractor.before = lambda batch: len(batch) == 2 and other.delete_episode("plumtide", wait=False)
    graph.add_episodes(episodes("plumtide", "chess"))
    assert true_at(graph) == "Mia likes chess."
    assert "plumtide" not in str(exported(graph))


def test_a_slow_model_keeps_its_lease(open_memory, extractor):
    extractor.before = lambda batch: time.sleep(2.5)
    open_memory(lease_seconds=2).start()
    open_memory(lease_seconds=2).graph("g").add_episodes(episodes("a"))
    assert extractor.batches == [["a"]]


def test_graphs_proceed_in_parallel(open_memory, extractor):
    both_are_reading = threading.Barrier(2, timeout=30)
    extractor.before = lambda batch: both_are_reading.wait()
    memory = open_memory()
    for name in "xy":
        memory.graph(name).add_episodes(episodes(name), wait=False)
    for name in "xy":
        memory.graph(name).wait()
        assert true_at(memory.graph(name)) == f"Mia likes {name}."


def test_two_memories_on_one_file_read_each_episode_once(open_memory, extractor):
    graphs = [open_memory().graph("g") for _ in range(2)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: graphs[n % 2].add_episodes(episodes(f"e{n // 2}")), range(24)))
    assert sorted(id for batch in extractor.batches for id in batch) == sorted(f"e{n}" for n in range(12))
    assert (graphs[0].status().episodes, graphs[0].status().facts) == (12, 12)


def test_stated_facts_never_reach_the_extractor(open_memory, extractor):
    graph = open_memory().graph("g")
    graph.add_episodes(episodes("a"), wait=False)
    graph.add_facts([{"subject": "Mia", "relation": "likes", "object": "b"}], wait=False)
    graph.add_episodes(episodes("c"))
    graph.wait()
    assert [id for batch in extractor.batches for id in batch] == ["a", "c"]
    assert graph.status().facts == 3
