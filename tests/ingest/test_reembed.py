import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from importlib.util import find_spec

import pytest

from hitherto import ConfigurationError, Memory
from support.fakes import TableExtractor, WordEmbedder
from support.graphs import exported
from support.needs import need


class Stop(Exception):
    pass


def fill(graph, count):
    graph.add_episodes({"id": f"e{n}", "content": f"Mia | likes | thing{n}"} for n in range(count))
    return graph


def open_memory(folder, embedder, previous=None, extractor=None):
    return Memory(
        folder, embedder=embedder, previous_embedder=previous, extractor=extractor or TableExtractor()
    )


def assert_wholly_in(graph, name):
    vectors = exported(graph, "vector")
    assert {vector["embedder"] for vector in vectors} == {name}
    # Only some kinds of digest are searched, and so have a vector.
    owners = [vector["owner"] for vector in vectors if vector["scope"] != "digest"]
    assert sorted(owners) == sorted(record["id"] for record in exported(graph, "chunk", "claim", "entity"))


@pytest.mark.parametrize("size", [64, 128])
def test_another_model_is_noticed_and_moved_to_with_no_extraction(tmp_path, size):
    fill(open_memory(tmp_path, WordEmbedder("old")).graph("g"), 5)
    extractor = TableExtractor()
    memory = open_memory(tmp_path, WordEmbedder("new", size), extractor=extractor)
    with pytest.raises(ConfigurationError, match=r"made by old.*hitherto reembed"):
        memory.graph("g").search("thing3")
    assert (memory.reembed(), memory.reembed()) == (1, 0)
    assert memory.graph("g").search("thing3").hits[0].object == "thing3"
    assert_wholly_in(memory.graph("g"), "new")
    assert extractor.batches == []


def test_a_stopped_run_resumes_without_repeating_itself(tmp_path):
    fill(open_memory(tmp_path, WordEmbedder("old")).graph("g"), 200)
    new, seen = WordEmbedder("new"), []
    memory = open_memory(tmp_path, new, WordEmbedder("old"))

    def stop_halfway(done, total):
        seen.append((done, total))
        if done > total / 2:
            raise Stop

    with pytest.raises(Stop):
        memory.reembed(stop_halfway)
    first, total = seen[0]
    assert first == 128 and total > 600
    assert memory.graph("g").status().embedder == "old"
    assert memory.graph("g").search("thing7").hits[0].object == "thing7"
    memory.reembed()
    assert len(new.embedded) == len(set(new.embedded)) == total


def test_writes_during_a_run_are_not_missed(tmp_path):
    writing = open_memory(tmp_path, WordEmbedder("old"))
    other = fill(writing.graph("g"), 3)
    new, late = WordEmbedder("new"), iter(range(6))

    def write_meanwhile(texts):
        if (n := next(late, None)) is not None:
            other.add(f"Mia | likes | late{n}")
            if n == 1:
                other.delete_episode("e0")

    new.before = write_meanwhile
    memory = open_memory(tmp_path, new)
    memory.reembed()
    writing.close()
    assert memory.graph("g").status().episodes == 8
    assert_wholly_in(memory.graph("g"), "new")


def test_a_batch_under_way_at_the_switch_is_made_again(tmp_path):
    fill(open_memory(tmp_path, WordEmbedder("old")).graph("g"), 1)
    extractor = TableExtractor()
    memory = open_memory(tmp_path, WordEmbedder("new"), WordEmbedder("old"), extractor)
    extractor.before = lambda batch: memory.reembed()
    memory.graph("g").add("Mia | likes | figs")
    assert_wholly_in(memory.graph("g"), "new")


@pytest.mark.full
def test_a_store_answers_throughout_a_killed_move_from_minilm_to_mpnet(tmp_path, embedder):
    need(find_spec("torch"), "needs the torch extra")
    mpnet = "sentence-transformers/all-mpnet-base-v2"
    facts = [{"subject": "Mia", "relation": "keeps", "object": f"locker {n}"} for n in range(250)]
    facts.append({"subject": "Mia", "relation": "plays", "object": "the cello"})
    Memory(tmp_path, embedder=embedder).graph("g").add_facts(facts)
    graph = Memory(tmp_path, embedder=f"torch:{mpnet}", previous_embedder=embedder).graph("g")

    def new_vectors():
        with closing(sqlite3.connect(tmp_path / "hitherto.db")) as connection:
            return connection.execute("SELECT count(*) FROM vector WHERE embedder = ?", [mpnet]).fetchone()[0]

    def reembed_until(stop):
        command = [sys.executable, "-m", "hitherto.serve.cli", "reembed", "--data", str(tmp_path)]
        with subprocess.Popen(command, env=os.environ | {"HITHERTO_EMBEDDER": f"torch:{mpnet}"}) as run:
            while run.poll() is None and not stop():
                assert graph.search("Which musical instrument?").hits[0].object == "the cello"
                time.sleep(0.05)
            run.kill()
        return run.returncode

    assert reembed_until(new_vectors) < 0
    assert 0 < new_vectors() < 2 * len(facts)
    assert graph.status().embedder == embedder.name
    assert reembed_until(lambda: False) == 0
    assert graph.search("Which musical instrument?").hits[0].object == "the cello"
    assert_wholly_in(graph, mpnet)


def test_a_graph_that_is_deleted_during_a_run_does_not_stop_it(tmp_path):
    old = open_memory(tmp_path, WordEmbedder("old"))
    doomed, _ = (fill(old.graph(name), 2) for name in "ab")
    memory = open_memory(tmp_path, WordEmbedder("new"))
    memory.reembed(lambda done, total: "a" in old.graphs() and doomed.delete())
    assert_wholly_in(memory.graph("b"), "new")
