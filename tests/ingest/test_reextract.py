import pytest

from hitherto import Memory, Unavailable
from support.fakes import TableExtractor, WordEmbedder
from support.graphs import true_at


@pytest.fixture
def open_graph(tmp_path, clock):
    return lambda extractor: Memory(
        tmp_path, embedder=WordEmbedder(), extractor=extractor, clock=clock
    ).graph("g")


@pytest.fixture
def old(open_graph):
    graph = open_graph(TableExtractor())
    graph.add_episodes({"id": f"e{n}", "content": f"Mia | likes | thing{n}"} for n in range(4))
    graph.add_facts([{"subject": "Mia", "relation": "fires", "object": "a kiln"}])
    return graph


@pytest.fixture
def better():
    return TableExtractor("table-2", batch_size=2, rename=lambda _: "enjoys")


def test_the_new_reading_replaces_the_old_which_stays_in_the_past(old, open_graph, better, clock):
    before, then = true_at(old), clock()
    graph = open_graph(better)
    assert graph.reextract() == 4
    assert sorted(fact.relation for fact in graph.facts()) == ["enjoys"] * 4 + ["fires"]
    assert graph.search("thing2", limit=1).hits[0].text == "Mia enjoys thing2."
    assert graph.search("thing2", limit=1, known_at=then).hits[0].text == "Mia likes thing2."
    assert true_at(graph, known_at=then) == before


def test_it_resumes_where_it_stopped_and_search_answers_meanwhile(old, open_graph, better):
    def stop_at_the_second_batch(batch):
        if len(better.batches) == 2:
            raise Unavailable("away")

    better.before = stop_at_the_second_batch
    with pytest.raises(Unavailable):
        open_graph(better).reextract()
    relations = sorted(hit.relation for hit in old.search("thing").hits)
    assert relations == ["enjoys", "enjoys", "fires", "likes", "likes"]

    graph = open_graph(better)
    assert graph.reextract() == 2
    assert better.batches == [["e0", "e1"], ["e2", "e3"], ["e2", "e3"]]
    assert (graph.status().pending, graph.reextract()) == (0, 0)


def test_decisions_outlive_it(old, open_graph, better):
    old.retract(next(fact.id for fact in old.facts() if fact.object == "thing0"))
    old.merge("thing1", "thing2")
    graph = open_graph(better)
    graph.reextract()
    assert "thing0" not in true_at(graph)
    assert sorted(len(fact.episodes) for fact in graph.facts(as_of="2030-01-01")) == [1, 1, 2]
