"""Every release opens a store and an export of format 1."""

import gzip
import sqlite3
from contextlib import closing

import pytest

from hitherto import Memory
from support.fakes import WordEmbedder
from support.first_format import FOLDER
from support.graphs import say, true_at


def unpacked(name):
    return gzip.decompress((FOLDER / f"{name}.gz").read_bytes())


@pytest.fixture
def old(tmp_path):
    (tmp_path / "hitherto.db").write_bytes(unpacked("hitherto.db"))
    with Memory(tmp_path, embedder=WordEmbedder()) as memory:
        yield memory


@pytest.mark.parametrize("name", ["mia", "imported"])
def test_it_answers_and_goes_on(old, name):
    graph = old.graph(name)
    if name == "imported":
        graph.restore(unpacked("mia.jsonl").splitlines())
    assert "York" in true_at(graph) and "Leeds" not in true_at(graph) and "oboe" not in true_at(graph)
    assert graph.search("Mia lives in", known_at="2025-05-01").hits[0].object == "Leeds"
    assert "14 days" in graph.context("Refunds").text
    assert "York" in graph.thread("spring").summary().text
    assert (graph.blocks()[0].text, graph.episode("order").metadata) == ("Name: Mia", {"shop": "north"})
    assert old.retention() == 36_500

    graph.delete_episode("move")
    assert "Leeds" in true_at(graph)
    say(graph, "I moved to Bath.", "2025-09-01")
    assert "Bath" in true_at(graph) and "Leeds" not in true_at(graph)


def test_once_migrated_it_has_the_tables_of_a_new_store(old, tmp_path):
    def schema(folder):
        with closing(sqlite3.connect(folder / "hitherto.db")) as connection:
            return set(connection.execute("SELECT name, sql FROM sqlite_master"))

    with Memory(tmp_path / "new", embedder=WordEmbedder()):
        assert schema(tmp_path) == schema(tmp_path / "new"), "add a migration rather than edit one"


def test_its_ends_have_the_precision_that_their_claims_give(old):
    graph = old.graph("mia")
    stored, computed = graph.facts(), graph.facts(known_at="2100-01-01")
    assert [fact.end_precision for fact in stored] == [fact.end_precision for fact in computed]
    assert {fact.end_precision is None for fact in stored} == {True, False}
