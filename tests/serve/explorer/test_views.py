"""The page's own routes. What they count for a time must be what the public API lists for it."""

from collections import Counter
from types import SimpleNamespace

import pytest

from hitherto.auth import keys
from hitherto.serve.http.routes.explorer import own_routes
from hitherto.services.explorer import scene, timeline
from support.explorer import converse, plain_memory, serve_customer
from support.replay import Clock, at
from support.server import bearer, client_of
from support.verdicts import scripted_memory, tell

TIMES = [
    {},
    {"as_of": "2024-01-12"},
    {"as_of": "2024-01-31T09:30:20"},
    {"as_of": "2020-01-01"},
    {"known_at": "2025-01-15"},
    {"known_at": "2025-01-15", "as_of": "2024-02-10"},
    {"known_at": "2024-01-01"},
]


@pytest.fixture(scope="module", params=["sqlite", pytest.param("postgres", marks=pytest.mark.full)])
def site(request, tmp_path_factory):
    clock = Clock("2025-01-01")
    store = request.getfixturevalue("postgres").new_store() if request.param == "postgres" else None
    memory = plain_memory(tmp_path_factory.mktemp("views"), clock=clock, store=store)
    nadia = memory.graph("nadia")
    serve_customer(nadia, events=140)
    converse(memory.graph("friends"), turns=90)
    clock.set("2025-02-01")
    nadia.retract(next(fact.id for fact in nadia.facts() if fact.object == "Pro"))
    nadia.add("Zoë | knows | Nadia\nZoë | makes | pottery", at="2024-01-05")
    with client_of(memory) as api:

        def read(graph, name, **query):
            reply = api.get(f"/v1/graphs/{graph}/explorer/{name}", params=query)
            assert reply.status_code == 200, reply.text
            return reply.json()

        yield SimpleNamespace(api=api, memory=memory, read=read)


def standings(graph, as_of=None, known_at=None):
    """By id, from the public API alone."""
    time = at(as_of or known_at or "2025-02-02")
    true = {fact.id for fact in graph.facts(as_of=time, known_at=known_at)}
    others = {True: "later", False: "ended"}
    return {
        fact.id: "true"
        if fact.id in true
        else "retracted"
        if fact.retracted
        else others[fact.valid_from > time]
        for fact in graph.facts(known_at=known_at)
    }


def counted(reply):
    return +Counter(reply["counts"])


@pytest.mark.parametrize("times", TIMES)
def test_the_drawing_and_the_table_agree_with_the_api(site, times):
    expected = standings(site.memory.graph("nadia"), **times)
    assert counted(site.read("nadia", "scene", **times)) == Counter(expected.values())
    pages = [site.read("nadia", "facts", page=page, size=100, **times) for page in (1, 2)]
    assert {fact["id"]: fact["standing"] for page in pages for fact in page["facts"]} == expected
    assert pages[0]["total"] == len(expected)
    for id in list(expected)[::60]:
        assert site.read("nadia", "fact", id=id, **times)["standing"] == expected[id]


@pytest.mark.parametrize("times", TIMES[:-1])
def test_in_a_very_large_graph_the_centre_is_still_counted_whole(site, monkeypatch, times):
    monkeypatch.setattr(scene, "_MAX_WHOLE", 10)
    graph = site.memory.graph("nadia")
    apart = {fact.id for fact in graph.facts() if fact.object == "pottery"}
    expected = Counter(stands for id, stands in standings(graph, **times).items() if id not in apart)
    drawn = site.read("nadia", "scene", entity="Nadia", **times)
    assert (drawn["only"], counted(drawn)) == ("Nadia", expected)
    whole = site.read("nadia", "scene", **times)
    assert (whole["only"], counted(whole)) == (None, Counter(standings(graph, **times).values()))
    assert whole["nodes"] == drawn["nodes"]
    assert counted(site.read("nadia", "entity", entity="Nadia", **times)) == expected


@pytest.mark.parametrize(
    ("times", "plan"),
    [({}, "Enterprise"), ({"as_of": "2024-02-10"}, "Starter"), (TIMES[5], "Pro")],
)
def test_the_plan_is_not_crowded_out_by_later_tickets(site, times, plan):
    first = site.read("nadia", "scene", **times)["nodes"][:8]
    assert (plan, "true") in [(node.get("name"), node["standing"]) for node in first]
    rows = site.read("nadia", "timeline", entity="Nadia", **times)["rows"]
    assert [
        b["label"]
        for row in rows
        for b in row["bars"]
        if row["relation"] == "plan" and b["standing"] == "true"
    ] == [plan]


def test_a_crowded_relation_is_bundled_and_can_be_opened(site):
    def tickets(**query):
        nodes = site.read("nadia", "scene", as_of="2024-01-12", **query)["nodes"]
        bundle = next(node for node in nodes if node.get("type") == "ticket")
        return [node["name"] for node in nodes if node.get("name", "").startswith("T-")], bundle

    drawn, bundle = tickets()
    assert (drawn, bundle["size"], bundle["true"]) == (["T-9", "T-7"], 68, 0)
    drawn, bundle = tickets(open=bundle["id"])
    assert (len(drawn), bundle["size"]) == (8, 62)


def test_plain_values_are_folded_into_their_subjects(site):
    graph, drawn = site.memory.graph("friends"), site.read("friends", "scene")
    entities = {entity.name for entity in graph.entities()}
    nodes = [node for node in drawn["nodes"] if "name" in node]
    assert [node["name"] for node in nodes[:1]] == ["Wren"] and {node["name"] for node in nodes} <= entities
    for node in (node for node in nodes if node["name"] in ("Wren", "Idris")):
        own = Counter(
            f.relation for f in graph.facts() if f.subject == node["name"] and f.object not in entities
        )
        assert node["values"] == own.total()
        assert [line["count"] for line in node["lines"]] == [size for _, size in own.most_common(4)]
    assert "mentions" in {relation for edge in drawn["edges"] for relation in edge["relations"]}


@pytest.mark.parametrize("part", [{}, {"since": "2024-02-01", "until": "2024-04-01"}])
def test_a_timeline_accounts_for_every_fact_in_its_stretch(site, monkeypatch, part):
    monkeypatch.setattr(timeline, "_MAX_CLUSTERS", 7)
    since, until = at(part.get("since", "2000-01-01")), at(part.get("until", "2100-01-01"))
    facts = [fact for fact in site.memory.graph("nadia").facts() if fact.relation == "has open"]
    rows = site.read("nadia", "timeline", entity="Nadia", as_of="2024-03-01", **part)["rows"]
    row = next(row for row in rows if row["relation"] == "has open")
    accounted = len(row["bars"]) + row["earlier"] + sum(size for *_, size in row["clusters"])
    assert accounted == sum(fact.valid_from <= until and fact.valid_to >= since for fact in facts)
    assert [bar["label"] for bar in row["bars"]] == ["T-55", "T-57", "T-59"]


def test_finding_gives_matches_only_and_values_too(site):
    def found(words, **times):
        entities = site.read("nadia", "entities", words=words, **times)["entities"]
        facts = site.read("nadia", "facts", words=words, **times)["facts"]
        return [entity["name"] for entity in entities], sorted(fact["text"] for fact in facts)

    assert found("zzzz") == found("%") == found("zoe", known_at="2025-01-15") == ([], [])
    assert found("POTTERY") == ([], ["Zoë makes pottery."])
    assert found("zoe") == (["Zoë"], ["Zoë knows Nadia.", "Zoë makes pottery."])
    assert found("t-1")[0][0] == "T-1"


def test_episodes_are_searched_and_paged(site):
    said = [e for e in site.memory.graph("friends").episodes(limit=1000).episodes if "pottery" in e.content]
    found, query = [], {}
    while query is not None:
        page = site.read("friends", "episodes", words="Pottery", size=4, **query)
        found += [episode["id"] for episode in page["episodes"]]
        query = page["next"] and {"before": page["next"]}
    assert len(found) > 8 and found == [episode.id for episode in reversed(said)]
    assert site.read("nadia", "episodes", words="Starter")["episodes"][0]["content"] == "Nadia plan Starter."


@pytest.mark.parametrize("change", [{"object": "choir"}, {"valid_to": "2025-01-20"}])
def test_a_correction_is_undone_whole_and_a_value_stays_a_value(site, change):
    graph = site.memory.graph(f"undo {change}")
    graph.add("Mia | likes | pottery", at="2025-01-10")
    before = graph.facts()
    right = graph.correct(before[0].id, **change)
    assert [entity.name for entity in graph.entities()] == ["Mia"]
    (new,), (old,) = (site.read(graph.name, "fact", id=id)["rulings"] for id in (right.id, before[0].id))
    assert (new["kind"], new["fact"], old["kind"], old["fact"]) == (
        "correction",
        before[0].id,
        "corrected",
        right.id,
    )
    assert [bar["id"] for bar in site.read(graph.name, "timeline", entity="Mia")["rows"][0]["bars"]] == [
        right.id
    ]

    again = graph.correct(right.id, object="chess")
    undo = f"/v1/graphs/{graph.name}/explorer/undo"
    assert site.api.post(f"{undo}/{new['decision']}").status_code == 409
    later = site.read(graph.name, "fact", id=again.id)["rulings"][0]
    for ruling in (later, new, new):
        assert site.api.post(f"{undo}/{ruling['decision']}").status_code == 200
    assert (graph.facts(), graph.status().episodes) == (before, 1)


def test_a_fact_that_words_took_back_is_retracted_and_one_in_doubt_is_marked(tmp_path):
    memory = scripted_memory(tmp_path)
    graph = memory.graph("mia")
    tell(graph, "I play chess.", "2025-01-01")
    tell(graph, "I row.", "2025-01-02")
    tell(graph, "I meant draughts.", "2025-02-01", retracts="chess")
    tell(graph, "The boat is for sale.", "2025-03-01", doubts="row")
    with client_of(memory) as api:
        for as_of, doubted in (("2025-02-20", 0), ("2025-03-20", 1)):
            table = api.get(
                "/v1/graphs/mia/explorer/facts", params={"as_of": as_of, "standing": "doubted"}
            ).json()
            assert (table["counts"]["retracted"], table["counts"]["doubted"]) == (1, doubted)
            assert [fact["possibly_outdated"] for fact in table["facts"]] == [True] * doubted


def test_the_example_never_goes_into_another_graph(site):
    before = site.memory.graph("nadia").status()
    assert site.api.post("/v1/graphs/nadia/explorer/example").status_code == 409
    assert site.memory.graph("nadia").status() == before


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("nobody/explorer/pulse", 404),
        ("nadia/explorer/scene?entity=Nobody", 404),
        ("nadia/explorer/entity?entity=Zoë&known_at=2025-01-15", 404),
        ("nadia/explorer/scene?entity=Zoë&known_at=2025-01-15", 200),
        ("nadia/explorer/fact?id=%00&known_at=2025-01-15", 404),
        ("nadia/explorer/facts?page=0", 422),
        ("nadia/explorer/facts?page=99999999999999999999999", 200),
        ("nadia/explorer/episodes?before=99999999999999999999999", 422),
        ("nadia/explorer/timeline?entity=Nadia&since=soon", 422),
    ],
)
def test_bad_input(site, path, status):
    assert site.api.get(f"/v1/graphs/{path}").status_code == status


def test_every_route_needs_a_key_for_its_graph_and_a_change_needs_a_writer(tmp_path, monkeypatch):
    monkeypatch.setattr(keys, "TRUST_SECONDS", 0)
    memory = plain_memory(tmp_path)
    memory.graph("mia").add("Mia | grows | Figs")
    reader, limited = memory.create_key("reader"), memory.create_key(graphs=["noor"])
    foreign = memory.create_key("admin", project="other")
    needed = {"timeline": {"entity": "Mia"}, "entity": {"entity": "Mia"}}
    needed["fact"] = {"id": memory.graph("mia").facts()[0].id}
    with client_of(memory) as api:
        for route in (route for route in own_routes.routes if "{graph}" in route.path):
            (method,), url = route.methods, route.path.format(graph="mia", decision="x")
            callers = [{}, bearer(limited), bearer(reader)] + [bearer(foreign)] * (method == "GET")
            params = needed.get(url.rpartition("/")[2])
            statuses = [api.request(method, url, params=params, headers=each).status_code for each in callers]
            assert statuses == ([401, 403, 200, 404] if method == "GET" else [401, 403, 403]), url
        assert api.get("/v1/explorer").status_code == 401
        sessions = [api.get("/v1/explorer", headers=bearer(key)).json() for key in (reader, limited, foreign)]
    assert [(each["graphs"], each["may_write"]) for each in sessions] == [
        (["mia"], False),
        ([], True),
        ([], True),
    ]
