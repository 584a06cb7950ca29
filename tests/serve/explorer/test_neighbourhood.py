"""The facts near an entity, and the files of the page."""

import re
from pathlib import Path

import pytest

from hitherto import Memory
from hitherto.services import subgraph
from support.fakes import TableExtractor, WordEmbedder
from support.replay import Clock
from support.server import client_of

FILES = Path(__file__).parents[3] / "serve" / "explorer"


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    clock = Clock("2025-01-01")
    memory = Memory(
        tmp_path_factory.mktemp("near"), embedder=WordEmbedder(), extractor=TableExtractor(), clock=clock
    )
    town = memory.graph("town")
    town.add("Mia | lives in | Leeds | single\nMia | knows | Ben\nBen | owns | Rex\nRex | chases | Tom")
    for number in range(12):
        clock.set(f"2025-02-{number + 1:02}")
        town.add(f"Person {number} | lives in | York | single")
    clock.set("2025-03-01")
    town.add("Mia | lives in | York | single")
    town.add("Benjamin | plays | Chess")
    clock.set("2025-04-01")
    town.merge("Benjamin", into="Ben")
    with client_of(memory) as client:
        yield client


def near(api, **query):
    reply = api.get("/v1/graphs/town/neighbourhood", params=query)
    assert reply.status_code == 200, reply.text
    found = reply.json()
    names = {entity["id"]: entity["name"] for entity in found["entities"]}
    found["centre"] = names.get(found["centre"])
    found["pairs"] = {(names[fact["subject_id"]], names[fact["object_id"]]) for fact in found["facts"]}
    return found


@pytest.mark.parametrize("known", [{}, {"known_at": "2025-02-05"}, {"known_at": "2020-01-01"}])
def test_a_small_graph_comes_whole(api, known):
    found = near(api, **known)
    plain = [{k: v for k, v in fact.items() if not k.endswith("_id")} for fact in found["facts"]]
    assert plain == api.get("/v1/graphs/town/facts", params=known).json()
    assert (found["centre"], found["cut"]) == (None, False)


def test_a_neighbourhood_is_two_steps_wide_and_takes_few_facts_from_a_busy_neighbour(api):
    found = near(api, entity="mia")
    own = {("Mia", "Leeds"), ("Mia", "York"), ("Mia", "Ben")}
    latest = {(f"Person {number}", "York") for number in range(8, 12)}
    assert found["pairs"] == own | {("Ben", "Rex"), ("Ben", "Chess")} | latest
    assert (found["centre"], found["cut"]) == ("Mia", False)


def test_known_at_leaves_out_later_facts_endings_and_merges(api):
    before = near(api, entity="Mia", known_at="2025-02-20")
    assert before["pairs"] == {("Mia", "Leeds"), ("Mia", "Ben"), ("Ben", "Rex")}
    assert not any(fact["valid_to"] for fact in before["facts"])
    assert ("Ben", "Chess") not in near(api, entity="Mia", known_at="2025-03-20")["pairs"]
    assert near(api, entity="Mia", known_at="2020-01-01")["facts"] == []


def test_a_graph_over_the_limit_gives_the_latest_facts_of_its_hub(api):
    found = near(api, limit=3)
    assert (found["centre"], found["cut"]) == ("York", True)
    assert found["pairs"] == {("Mia", "York"), ("Person 11", "York"), ("Person 10", "York")}


def test_a_graph_with_many_claims_is_never_read_whole(api, monkeypatch):
    monkeypatch.setattr(subgraph, "_MAX_CLAIMS", 5)
    found = near(api)
    assert (found["centre"], found["cut"]) == ("York", True)
    assert sum(object == "York" for _, object in found["pairs"]) == 5


@pytest.mark.parametrize("limit", range(1, 10))
def test_the_limit_holds_and_the_centre_comes_first(api, limit):
    found = near(api, entity="Mia", limit=limit)
    assert len(found["facts"]) == limit
    assert sum(subject == "Mia" for subject, _ in found["pairs"]) == min(limit, 3)
    assert found["cut"] == (limit < 3)


@pytest.mark.parametrize(
    ("query", "status"), [("entity=Nobody", 404), ("limit=1001", 422), ("known_at=soon", 422)]
)
def test_bad_input_is_refused(api, query, status):
    assert api.get(f"/v1/graphs/town/neighbourhood?{query}").status_code == status


def test_the_page_allows_nothing_but_its_own_files(api):
    page = api.get("/")
    assert page.headers["content-type"] == "text/html; charset=utf-8"
    sources = {
        word for rule in page.headers["content-security-policy"].split(";") for word in rule.split()[1:]
    }
    assert sources == {"'none'", "'self'", "'script'"}
    for link in re.findall(r'(?:href|src)="([^"]+)"', page.text):
        assert api.get(f"/{link}").status_code == 200, link


def test_every_module_is_served_as_a_script_and_nothing_outside_its_folder(api):
    imported = {
        (file.parent / name).resolve().relative_to(FILES.resolve()).as_posix()
        for file in FILES.rglob("*.js")
        for name in re.findall(r'"(\.\.?/\S+js)"', file.read_text("utf-8"))
    }
    assert len(imported) > 10
    for name in imported:
        assert api.get(f"/static/explorer/{name}").headers["content-type"].startswith("text/javascript"), name
    for name in ("missing.js", "%2e%2e/logs.py", "%2e%2e/data/stories.jsonl", "a%00.js"):
        assert api.get(f"/static/explorer/{name}").status_code == 404, name
