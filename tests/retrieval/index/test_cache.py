import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from hitherto.graph.stores.sqlite.tables import SqliteReader
from support.indexes import answers, change
from support.searching import chat, episodes, objects, state


@pytest.mark.parametrize("seed", range(3))
def test_an_index_that_followed_every_change_equals_a_fresh_one(graph, open_memory, seed):
    chance, ids = random.Random(seed), []
    for step in range(24):
        change(graph, chance, ids, step)
        followed = answers(graph)
        if step % 4 == 3:
            assert followed == pytest.approx(answers(open_memory().graph(graph.name)), abs=1e-3)


def test_another_process_sees_a_write_at_once(graph, open_memory):
    other = open_memory().graph(graph.name)
    graph.add("Ana | likes | tea", id="a")
    assert objects(other, "Ana") == ["tea"]
    graph.add("Ana | likes | jazz")
    graph.delete_episode("a")
    assert objects(other, "Ana") == ["jazz"]
    graph.delete()
    graph.add("Ana | likes | figs")
    assert objects(other, "Ana") == ["figs"]


def test_an_episode_is_found_before_it_is_embedded(graph, open_memory):
    chat(graph, *[(f"e{n}", f"Talk of weather {n}.") for n in range(5)])
    graph = open_memory(workers=0).graph(graph.name)
    graph.add("The kiln cracked.", id="new", wait=False)
    assert episodes(graph, "kiln")[0] == "new"


def test_the_work_of_a_search_or_a_write_does_not_grow_with_the_graph(memory, monkeypatch):
    """And a small graph beside a large one gets its own matches."""
    for name, count in (("small", 20), ("large", 500)):
        state(memory.graph(name), *[f"{name} shop {n} | sells | {name} tea {n}" for n in range(count)])
    read, select = [], SqliteReader._select

    def counted(reader, kind, fields, where, order, limit):
        rows = select(reader, kind, fields, where, order, limit)
        read.extend(rows if limit is None else rows[:1])  # a read with a limit cannot grow
        return rows

    def rows_read(action, *arguments):
        read.clear()
        action(*arguments)
        return len(read)

    monkeypatch.setattr(SqliteReader, "_select", counted)
    work = {}
    for graph in map(memory.graph, ("small", "large")):
        graph.wait()
        found = objects(graph, "large shop sells large tea")
        assert [object.split()[0] for object in found] == [graph.name] * 10
        work[graph.name] = [
            rows_read(graph.search, "tea"),
            rows_read(graph.add, "Ana | buys | jam"),
            rows_read(graph.search, "jam tea"),
        ]
    assert work["large"] == pytest.approx(work["small"], abs=5)


def test_the_cache_keeps_to_its_budget_and_reloads_what_it_dropped(open_memory):
    memory = open_memory(index_cache_bytes=40_000)
    graphs = [memory.graph(f"g{n}") for n in range(8)]
    for graph in graphs:
        state(graph, f"Ana | likes | {graph.name}")
    for graph in graphs * 2:
        assert objects(graph, "Ana") == [graph.name]
        assert 0 < memory._components.retriever.cached_bytes <= 40_000


def test_searches_across_graphs_and_writes_can_run_at_once(memory):
    a, b = memory.graph("a"), memory.graph("b")
    for graph in (a, b):
        graph.add("Ana | likes | tea")

    def write_and_find(number):
        own, other = (a, b) if number % 2 else (b, a)
        own.add(f"Ana | likes | thing{number}")
        return objects(other, f"thing{number}", graphs=[own.name], recipe={"methods": ["keyword"]})

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(write_and_find, range(12))) == [[f"thing{n}"] for n in range(12)]
