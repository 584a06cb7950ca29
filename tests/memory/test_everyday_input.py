"""Ids from other systems, proxy variables, paging, range filters, and requests that could never succeed."""

import httpx
import pytest

from hitherto import Client, ConfigurationError, InvalidInput, Memory, Unavailable
from hitherto.graph.stores.sqlite.tables import SqliteReader
from hitherto.models.connecting import http_client
from hitherto.schemas.requests import ContextOptions, ContextQuery, NewMessages, Search
from support.fakes import TableExtractor, WordEmbedder
from support.server import bearer, client_of

KEY = "the-operators-own-long-key"


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    parts = {"embedder": WordEmbedder(), "extractor": TableExtractor()}
    with client_of(Memory(tmp_path_factory.mktemp("input"), admin_key=KEY, workers=1, **parts)) as api:
        api.headers.update(bearer(KEY))
        yield api


@pytest.fixture(scope="module")
def memory(api):
    with Client(str(api.base_url), KEY) as client:
        yield client


@pytest.fixture(scope="module")
def ranked(memory):
    graph = memory.graph("ranked")
    ranks = {"a": 0, "b": 1.5, "c": [0, 7], "d": "2024-05-01", "e": True}
    graph.add_episodes(
        {"id": id, "content": f"Mia | keeps | {id}{id}", "metadata": {"rank": rank}}
        for id, rank in ranks.items()
    )
    return graph


@pytest.mark.parametrize("name", ["auth0|64f1c2", "jo+test@example.com", "jürgen", "a b?c#d%2F\\e"])
def test_another_systems_id_names_a_graph_and_a_thread(memory, name):
    graph = memory.graph(name)
    graph.thread(name).add_messages([{"content": "Mia | keeps | Geese"}])
    assert name in memory.graphs() and memory.audit(graph=name)
    assert graph.threads(after=name).threads == [] and "Geese" in graph.context("geese").text
    copy = memory.graph(f"{name} 2")
    copy.restore(graph.export())
    assert copy.thread(name).messages().episodes[0].thread == name
    assert memory.create_key(graphs=[name, f"{name}*"]).graphs


def test_zeps_api_finds_such_a_graph(memory, api):
    memory.graph("björn").update({"name": "Björn"})
    assert api.get("/api/v2/users/björn").json()["user_id"] == "björn"


@pytest.mark.parametrize("name", ["", "..", "a/b", "a*", " a", "a\n", "a\u202e", "x" * 129])
def test_a_name_that_would_be_misread_is_refused(memory, name):
    with pytest.raises(InvalidInput, match="graph: must be"):
        memory.graph(name)


def test_the_server_refuses_such_names_too(api):
    for path in ("a*", "%FF", "a%0A", "g/threads/%20"):
        assert api.patch(f"/v1/graphs/{path}", json={}).status_code == 422


def test_an_escaped_slash_does_not_reach_another_route(memory, api):
    thread = memory.graph("mia").thread("t")
    thread.update()
    reply = api.delete("/v1/graphs/mia%2Fthreads%2ft")
    assert reply.status_code == 422 and "cannot hold /" in reply.text
    assert thread.info().id == "t"


def test_this_machine_is_reached_without_a_proxy(api, monkeypatch):
    for name in ("no_proxy", "NO_PROXY", "all_proxy", "http_proxy"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("ALL_PROXY", "socks9://127.0.0.1")
    with Client(str(api.base_url), KEY) as client:
        client.warm_up()
    with pytest.raises(ConfigurationError, match="ALL_PROXY"):
        http_client(httpx.Client, "https://models.invalid")  # makes no request


@pytest.mark.parametrize(
    ("bounds", "found"),
    [({"gte": 1}, "bc"), ({"gt": 0, "lt": 7}, "b"), ({"lte": 0}, "ac"), ({"gte": "2024-01-01"}, "d")],
)
def test_a_range_filters_metadata(ranked, bounds, found):
    for scope in ("facts", "episodes"):
        hits = ranked.search("Mia keeps", scope=scope, filters={"metadata": {"rank": bounds}}).hits
        assert "".join(sorted(hit.episodes[0] for hit in hits)) == found


@pytest.mark.parametrize("bounds", [{"gte": None}, {"gte": 1, "lt": "x"}, {"gte": 1, "max": 2}])
def test_a_range_that_cannot_match_is_refused(ranked, bounds):
    with pytest.raises(InvalidInput, match="range"):
        ranked.search("Mia", filters={"metadata": {"rank": bounds}})


def pages(read, **options):
    found = read(limit=2, **options)
    while page := read(limit=2, after=found[-1].id, **options):
        assert len(page) <= 2
        found += page
    return found


def test_pages_hold_the_whole_list_in_order_of_id(memory):
    graph = memory.graph("paged")
    graph.add_facts(
        {
            "id": f"e{n}",
            "subject": f"Ship {n}",
            "relation": "is",
            "object": "new",
            "valid_from": f"202{n}-01-01",
        }
        for n in range(7)
    )
    for entity, into in ("01", "21", "34"):
        graph.merge(f"Ship {entity}", f"Ship {into}")
    graph.delete_episode("e4")
    assert pages(graph.entities) == sorted(graph.entities(), key=lambda entity: entity.id)
    for options in ({}, {"as_of": "2022-06-01"}, {"known_at": "2999-01-01"}, {"episode": "e5"}):
        assert pages(graph.facts, **options) == sorted(graph.facts(**options), key=lambda fact: fact.id)

    first, *rest = pages(graph.facts)
    graph.delete_episode(first.episodes[0])
    assert graph.facts(after=first.id) == rest


def test_a_page_does_not_read_the_whole_list(tmp_path, monkeypatch):
    select, sizes = SqliteReader._select, []

    def counted(*arguments):
        sizes.append(len(rows := select(*arguments)))
        return rows

    with Memory(tmp_path, embedder=WordEmbedder(), extractor=TableExtractor(), workers=1) as memory:
        graph = memory.graph("g")
        graph.add_facts({"subject": f"Ship {n}", "relation": "is", "object": "new"} for n in range(20))
    with Memory(tmp_path, embedder=WordEmbedder(), workers=0) as memory:
        monkeypatch.setattr(SqliteReader, "_select", counted)
        assert len(memory.graph("g").facts(limit=2)) == len(memory.graph("g").entities(limit=2)) == 2
    assert max(sizes) < 10


def test_an_unknown_centre_is_refused(ranked):
    recipe = {"rerankers": ["distance"]}
    assert ranked.search("keeps", recipe=recipe, centre="mia").hits
    for read in (ranked.search, ranked.context):
        with pytest.raises(InvalidInput, match="centre: there is no entity"):
            read("keeps", recipe=recipe, centre="Nobody")


def test_a_write_does_not_wait_for_a_worker_that_never_comes(tmp_path):
    with Memory(tmp_path, embedder=WordEmbedder(), extractor=TableExtractor(), workers=0) as memory:
        memory._components.pool.patience = 0.01
        with pytest.raises(Unavailable, match="HITHERTO_WORKERS is 0"):
            memory.graph("g").add("Hello.")
        assert memory.graph("g").status().pending == 1


def test_the_examples_on_the_docs_page_work(api):
    routes = {"threads/t/messages": NewMessages, "search": Search, "context": ContextQuery}
    for route, model in (routes | {"threads/t/context": ContextOptions}).items():
        (example,) = model.model_json_schema()["examples"]
        assert api.post(f"/v1/graphs/tried/{route}", json=example).is_success
