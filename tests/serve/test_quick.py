import asyncio
import threading

import pytest

from hitherto import Memory
from hitherto.retrieval.index.claims import ClaimIndex
from hitherto.schemas.requests import Search
from hitherto.serve.http import quick
from support.fakes import WordEmbedder
from support.indexes import paused_in


@pytest.fixture
def on_loop(monkeypatch):
    """Searches, and tells whether that ran on the event loop's thread."""
    monkeypatch.setattr(quick, "_QUICK_SECONDS", 60)
    dispatcher = quick.SearchDispatcher()

    def on_loop(graph, **fields):
        search = Search(**{"query": "home", **fields})

        def work():
            graph.search("home", scope=search.scope)
            return threading.get_ident()

        return asyncio.run(dispatcher.run(graph, search, work)) == threading.get_ident()

    return on_loop


def test_only_a_search_like_an_earlier_one_stays_on_the_loop(memory, graph, on_loop):
    other = memory.graph("other")
    for each in (graph, other):
        each.add("I live in Leeds.")
    assert [on_loop(graph), on_loop(other), on_loop(graph), on_loop(other)] == [False, False, True, True]
    assert not on_loop(graph, scope="episodes")


def test_the_loop_never_loads_or_updates_an_index(memory, graph, on_loop):
    graph.add("I live in Leeds.")
    assert [on_loop(graph), on_loop(graph)] == [False, True]
    graph.add("I moved to York.")
    assert [on_loop(graph), on_loop(graph)] == [False, True]
    memory._components.retriever.forget(memory._components.store.find_graph("default", graph.name).id)
    assert [on_loop(graph), on_loop(graph)] == [False, True]


def test_the_loop_goes_on_while_a_graph_loads(memory, graph, monkeypatch):
    monkeypatch.setattr(quick, "_QUICK_SECONDS", 60)
    dispatcher, other, search = quick.SearchDispatcher(), memory.graph("other"), Search(query="home")
    for each in (graph, other):
        each.add("I live in Leeds.")

    def ask(graph):
        return dispatcher.run(graph, search, lambda: graph.search("home").hits[0].object)

    async def during_a_load(pause):
        waiting = asyncio.create_task(ask(graph))
        assert await ask(other) == "Leeds"
        assert not waiting.done()
        pause.resume()
        return await waiting

    asyncio.run(ask(graph))
    memory._components.retriever.forget(memory._components.store.find_graph("default", graph.name).id)
    with paused_in(ClaimIndex, "update", lambda: graph.context("home")) as pause:
        assert asyncio.run(during_a_load(pause)) == "Leeds"


def test_searches_that_arrive_together_run_side_by_side(graph, monkeypatch):
    monkeypatch.setattr(quick, "_QUICK_SECONDS", 60)
    dispatcher, search, both = (
        quick.SearchDispatcher(),
        Search(query="home"),
        threading.Barrier(2, timeout=30),
    )

    async def together():
        await dispatcher.run(graph, search, lambda: True)
        return await asyncio.gather(*(dispatcher.run(graph, search, both.wait) for _ in range(2)))

    assert sorted(asyncio.run(together())) == [0, 1]


@pytest.mark.parametrize("fields", [{"query": "x" * 501}, {"limit": 51}, {"recipe": "thorough"}])
def test_a_heavy_search_never_does(graph, on_loop, fields):
    graph.add("I live in Leeds.")
    assert not any([on_loop(graph), on_loop(graph, **fields), on_loop(graph, **fields)])


def test_nor_does_one_after_a_slow_one(graph, on_loop, monkeypatch):
    graph.add("I live in Leeds.")
    monkeypatch.setattr(quick, "_QUICK_SECONDS", 0)
    assert not any([on_loop(graph), on_loop(graph)])


def test_nor_one_whose_embedder_may_be_far_away(tmp_path, on_loop):
    with Memory(tmp_path, embedder=WordEmbedder()) as memory:
        (graph := memory.graph("g")).add("I live in Leeds.")
        assert not any([on_loop(graph), on_loop(graph)])
