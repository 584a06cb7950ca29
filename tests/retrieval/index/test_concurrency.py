from concurrent.futures import ThreadPoolExecutor

import pytest

from hitherto.retrieval.index.chunks import ChunkIndex
from hitherto.retrieval.index.claims import ClaimIndex
from hitherto.retrieval.index.gate import Gate, WouldWait, without_waiting
from hitherto.retrieval.scopes.facts import FactScope
from support.indexes import PATIENCE, paused_in
from support.searching import episodes, objects


@pytest.fixture
def graph(graph, memory, open_memory):
    """With no index loaded, and no worker to raise its revision."""
    graph.add("Ana | lives in | Oslo | single", id="oslo", at="2025-01-01")
    memory.close()
    return open_memory(workers=0).graph(graph.name)


def test_one_graphs_queries_run_side_by_side(graph):
    with paused_in(FactScope, "read", lambda: objects(graph, "Ana")) as first:
        assert objects(graph, "Ana") == ["Oslo"]
    assert first.result() == ["Oslo"]


def test_a_load_holds_up_neither_another_graph_nor_another_index(memory, open_memory):
    for name in "ab":
        memory.graph(name).add("Ana | likes | tea", id="tea")
    memory.close()
    memory = open_memory(workers=0)
    with paused_in(ChunkIndex, "update", lambda: episodes(memory.graph("a"), "tea")):
        assert episodes(memory.graph("b"), "tea") == ["tea"]
        assert objects(memory.graph("a"), "tea") == ["tea"]


def test_a_query_that_may_not_wait_neither_loads_nor_waits_for_a_load(graph):
    with pytest.raises(WouldWait), without_waiting():
        graph.search("Ana")
    with (
        paused_in(ClaimIndex, "update", lambda: objects(graph, "Ana")),
        pytest.raises(WouldWait),
        without_waiting(),
    ):
        graph.search("Ana")
    with without_waiting():
        assert objects(graph, "Ana") == ["Oslo"]


@pytest.mark.parametrize("where", [(Gate, "_enter"), (FactScope, "allowed"), (FactScope, "read")], ids=str)
def test_a_query_sees_one_version_whenever_a_write_overtakes_it(graph, open_memory, where):
    graph.search("Ana")
    with ThreadPoolExecutor(1) as pool, paused_in(*where, lambda: objects(graph, "Ana")) as early:
        open_memory().graph(graph.name).add("Ana | lives in | Rome | single", at="2025-06-01")
        late = pool.submit(objects, graph, "Ana")
        if where[0] is Gate:  # the early one has opened the store, but is not yet using the index
            late.result(PATIENCE)
        else:
            with pytest.raises(WouldWait), without_waiting():
                graph.search("Ana")
        early.resume()
        assert late.result(PATIENCE) == ["Rome"]
    assert early.result() == (["Rome"] if where[0] is Gate else ["Oslo"])
