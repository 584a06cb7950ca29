from contextlib import ExitStack, closing

import pytest

from hitherto.errors import Conflict
from hitherto.graph.records import KINDS, Fact, FeedEntry, Lease, Note
from hitherto.graph.stores.copy import copy_store
from hitherto.graph.stores.memgraph.store import MemgraphStore
from hitherto.graph.stores.sqlite.store import SqliteStore
from support.bolt import fresh, tidy
from support.dialect import memgraph_dialect
from support.stored import AWKWARD, blank, filled
from support.stores import open_at

KEPT = [kind for kind in KINDS if kind not in (FeedEntry, Lease)]


@pytest.fixture
def project():
    return fresh()


@pytest.fixture(
    params=[
        "sqlite sqlite",
        pytest.param("sqlite postgres", marks=pytest.mark.full),
        pytest.param("postgres bolt", marks=pytest.mark.full),
        pytest.param("bolt sqlite", marks=pytest.mark.full),
    ]
)
def stores(request, tmp_path, project, monkeypatch):
    monkeypatch.setattr("hitherto.graph.stores.copy._BATCH", 20)
    with ExitStack() as stack:

        def open_store(name):
            if name == "sqlite":
                return stack.enter_context(closing(SqliteStore(tmp_path / fresh())))
            if name == "postgres":
                return stack.enter_context(closing(open_at(request.getfixturevalue("postgres_url"))))
            url = request.getfixturevalue("bolt_url")
            stack.enter_context(tidy(url))
            stack.enter_context(memgraph_dialect())
            store = stack.enter_context(closing(MemgraphStore(url)))
            # Other tests have graphs on this server.
            every = store.graphs
            store.graphs = lambda: [graph for graph in every() if graph.project.startswith(project)]
            return store

        source, target = map(open_store, request.param.split())
        records = [filled(kind, f"r{number}", AWKWARD[number]) for kind in KEPT for number in (2, 3, 7)]
        put(source, project, "full", *records, blank(Lease, "lease"))
        source.create_graph(project + "-other", "empty", "another embedder")
        yield source, target


def put(store, project, name, *records):
    store.write(store.create_graph(project, name, "embedder").id, lambda writer: writer.put(records))


def contents(store):
    found = {}
    for graph in store.graphs():
        with store.read(graph.id) as reader:
            found[graph.project, graph.name, graph.embedder] = [
                reader.find(kind, order="id") for kind in KEPT
            ]
    return found


def interrupt(source, target):
    def stop(graph, done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        copy_store(source, target, stop)


def test_every_graph_is_copied_whole(stores, project):
    source, target = stores
    seen, total = [], 3 * len(KEPT)
    copied = copy_store(source, target, lambda graph, *counts: seen.append((graph.name, *counts)))
    assert copied == source.graphs()
    assert contents(target) == contents(source)
    assert (seen[0], *seen[-2:]) == (("full", 0, total), ("full", total, total), ("empty", 0, 0))
    with target.read(target.find_graph(project, "full").id) as reader:
        assert reader.count(Lease) == 0


def test_a_second_run_changes_nothing_in_either_direction(stores):
    source, target = stores
    copy_store(source, target)
    before = source.graphs(), target.graphs()
    assert copy_store(source, target) == []
    assert copy_store(target, source) == []
    assert (source.graphs(), target.graphs()) == before


def test_an_interrupted_copy_can_be_run_again(stores, project):
    source, target = stores
    interrupt(source, target)
    assert contents(target) != contents(source)
    with pytest.raises(Conflict, match="unfinished"):
        copy_store(target, source)
    source.write(source.find_graph(project, "full").id, lambda writer: writer.remove(KEPT[0], id="r2"))
    copy_store(source, target)
    assert contents(target) == contents(source)


def test_a_different_graph_stops_the_copy_before_it_starts(stores, project):
    source, target = stores
    put(target, project + "-other", "empty", blank(Fact, "precious"))
    before = contents(target)
    with pytest.raises(Conflict, match="different graph 'empty'"):
        copy_store(source, target)
    assert contents(target) == before


@pytest.mark.parametrize("first", [copy_store, interrupt])
def test_a_copy_that_was_written_to_is_not_overwritten(stores, project, first):
    source, target = stores
    first(source, target)
    put(target, project, "full", blank(Fact, "r2", text="as many records, but one differs"))
    with pytest.raises(Conflict, match="different graph"):
        copy_store(source, target)


@pytest.mark.parametrize("side", [0, 1])
def test_a_write_during_the_copy_is_noticed(stores, project, side):
    def meddle(graph, done, total):
        if done == 20:
            put(stores[side], project, "full", Note(id="late", value={}))

    with pytest.raises(Conflict, match="during the copy"):
        copy_store(*stores, meddle)


def test_lost_records_fail_the_count(stores, monkeypatch):
    source, target = stores
    write = target.write

    def lossy(graph, work):
        return write(graph, lambda writer: (work(writer), writer.remove(Fact, id="r2")))

    monkeypatch.setattr(target, "write", lossy)
    with pytest.raises(Conflict, match="as many records"):
        copy_store(source, target)
    monkeypatch.setattr(target, "write", write)
    copy_store(source, target)
    assert contents(target) == contents(source)
