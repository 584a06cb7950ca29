"""Walks the OpenAPI schema, so that a new route is tested without anyone remembering to."""

from types import SimpleNamespace

import pytest

from hitherto import Memory
from hitherto.auth import keys
from hitherto.services.operations import OPERATIONS
from support.fakes import TableExtractor, WordEmbedder
from support.routes import ROLES, routes_of
from support.server import bearer, client_of

OPEN = {"/readyz", "/healthz"}
SECRET = "quillwort"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A server whose project "acme" has a graph "mia" that holds a secret word."""
    folder = tmp_path_factory.mktemp("routes")
    memory = Memory(folder, embedder=WordEmbedder(), extractor=TableExtractor(), project="acme")
    graph = memory.graph("mia")
    graph.add(f"Mia | grows | {SECRET}", id="mia", thread="mia")
    graph.wait()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(keys, "TRUST_SECONDS", 0)
        made = {role: memory.create_key(role) for role in ROLES}
        made["limited"] = memory.create_key(graphs=["noor"])
        made["foreign"] = memory.create_key("admin", project="other")
    with client_of(memory) as api:
        ids = {"facts": graph.facts()[0].id, "keys": made["reader"].id}
        routes = list(routes_of(api.get("/openapi.json").json(), ids))
        yield SimpleNamespace(api=api, keys=made, routes=routes, store=memory._components.store)


def send(site, route, key=None):
    return site.api.request(**route.request, headers=bearer(site.keys.get(key, key)) if key else {})


def state(site):
    """Any write raises a revision."""
    return [graph for graph in site.store.graphs("acme") if graph.name == "mia"]


def test_every_operation_has_its_route(site):
    served = {(route.request["method"].upper(), route.path, route.role) for route in site.routes}
    assert {(each.method, each.path, each.role) for each in OPERATIONS.values()} <= served


def test_every_route_but_the_probes_names_a_role(site):
    assert len(site.routes) > 30
    assert {route.path for route in site.routes if route.role is None} == OPEN


@pytest.mark.parametrize("key", [None, "hto_0123456789ab_" + "0" * 48])
def test_no_route_answers_without_a_known_key(site, key):
    for route in site.routes:
        assert send(site, route, key).status_code == (200 if route.path in OPEN else 401), route.request
    assert site.api.post("/not/in/the/schema").status_code == 401
    assert site.api.get("/static/%2e%2e/v1/graphs").status_code == 404


@pytest.mark.parametrize("role", ["reader", "writer"])
def test_no_route_answers_too_weak_a_role(site, role):
    stronger = [route for route in site.routes if route.role in ROLES[ROLES.index(role) + 1 :]]
    assert stronger
    for route in stronger:
        assert send(site, route, role).status_code == 403, route.request


def test_a_reader_reads_and_changes_nothing(site):
    before, reading = state(site), [route for route in site.routes if route.role == "reader"]
    replies = [send(site, route, "reader") for route in reading]
    assert [reply.url.path for reply in replies if reply.status_code in (401, 403, 500)] == []
    assert sum(SECRET in reply.text for reply in replies) >= 8
    assert state(site) == before


def test_a_key_for_other_graphs_sees_and_changes_nothing(site):
    before = state(site)
    for route in site.routes:
        reply = send(site, route, "limited")
        assert SECRET not in reply.text, route.request
        assert reply.status_code == 403 or not route.path.startswith("/v1/graphs/"), route.request
    assert state(site) == before


def test_another_projects_admin_sees_and_changes_nothing(site):
    before = site.store.graphs("acme")
    # Twice, since the first pass leaves it graphs and ids of the same names.
    for route in site.routes * 2:
        reply = send(site, route, "foreign")
        assert reply.status_code < 500, route.request
        assert SECRET not in reply.text and "acme" not in reply.text, route.request
    assert site.store.graphs("acme") == before
    assert site.api.get("/v1/graphs", headers=bearer(site.keys["reader"])).status_code == 200
