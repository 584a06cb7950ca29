import json
import re
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hitherto import Conflict, InvalidInput, Memory, NotFound
from hitherto.graph.records import Episode
from hitherto.ingest.mappings.library import shipped_mappings
from hitherto.ingest.mappings.lines import episode_lines
from support import webhooks as hooks
from support.fakes import TableExtractor, WordEmbedder
from support.server import client_of
from support.webhooks import held

PAGE = (Path(__file__).parents[3] / "docs/guides/json-events.md").read_text("utf-8")
PARCEL, PARCELS = map(json.loads, re.findall(r"```json\n(.*?)```", PAGE, re.DOTALL)[:2])


@pytest.fixture
def parcels(memory):
    memory.set_mapping("parcels", PARCELS)
    yield
    memory.delete_mapping("parcels")


def later(event, **parcel):
    return PARCEL | {"what": event, "ts": hooks.epoch("2025-04-01"), "parcel": {"ref": "P-204", **parcel}}


def test_the_manuals_example_gives_the_facts_that_it_shows(tell, parcels):
    shown = re.findall(r"```text\n(.*?)```", PAGE, re.DOTALL)[0]
    assert {fact.text for fact in tell(PARCEL).facts()} == set(shown.splitlines())


def test_null_ends_a_value_and_a_missing_field_does_not(tell, parcels):
    graph = tell(PARCEL, later("parcel.weighed", eta=None))
    assert [relation for relation, _ in held(graph, "2025-03-20") - held(graph)] == ["delivery date"]


def test_an_ignored_event_changes_nothing(tell, parcels):
    assert held(tell(PARCEL, later("parcel.scanned", state="LOST"))) == held(tell(PARCEL))


def test_a_declared_key_joins_a_linked_record(tell, parcels):
    graph = tell(hooks.stripe_customer(email=PARCEL["parcel"]["to"]["mail"]), PARCEL)
    assert sorted(entity.name for entity in graph.entities()) == ["P-204", "Wick Ltd"]


def test_a_record_sent_beside_a_transcript_is_worded_by_its_mapping(tmp_path):
    with Memory(tmp_path, embedder=WordEmbedder(), extractor=TableExtractor()) as memory:
        memory.set_mapping("parcels", PARCELS)
        talk = {"kind": "text", "content": "Mia: I moved to York.\nTom: I work at Acme."}
        (graph := memory.graph("test")).add_episodes([talk, {"kind": "json", "content": PARCEL}])
        assert "postage: £4.50" in graph.search("postage", scope="episodes").hits[0].quote


def test_a_changed_mapping_reads_only_its_own_episodes_again(tell, memory):
    graph = tell(PARCEL, hooks.stripe_customer(), {"account_id": "AC-1", "plan": "Sprout"})
    guessed = held(graph)
    memory.set_mapping("parcels", PARCELS)
    assert (graph.reextract(), graph.reextract()) == (1, 0)
    assert ("postage", "£4.50") in held(graph)
    assert "postage: £4.50" in graph.search("postage", scope="episodes").hits[0].quote
    memory.delete_mapping("parcels")
    assert (graph.reextract(), held(graph)) == (1, guessed)


def test_a_shipped_mapping_can_be_replaced_but_not_deleted(tell, memory):
    with pytest.raises(Conflict):
        memory.delete_mapping("github")
    memory.set_mapping("github", {"match": "`false`"})
    guessed = tell(hooks.github("started", "2025-03-01")).facts()
    memory.delete_mapping("github")
    assert guessed and "http" not in " ".join(fact.text for fact in guessed)
    assert memory.mapping("github").shipped
    with pytest.raises(NotFound):
        memory.mapping("parcels")


def test_a_callers_own_extractor_is_given_every_episode(tmp_path):
    with Memory(tmp_path, embedder=WordEmbedder(), extractor=(extractor := TableExtractor())) as memory:
        memory.graph("g").add(hooks.stripe_customer(), id="e")
    assert extractor.batches == [["e"]]


@pytest.mark.parametrize(
    ("field", "cause"),
    [
        ("a..b", "path: is not JMESPath"),
        ("upper(a)", "calls a function"),
        ("join(a)", "wrong number of arguments"),
        (" | ".join(["[@, @]"] * 40), "too many nested"),
        ({"path": "a", "type": "cents"}, "need a currency"),
        ({"path": "a", "units": "kg"}, "units: is not known"),
    ],
)
def test_a_faulty_mapping_is_refused_with_its_place(memory, field, cause):
    with pytest.raises(InvalidInput, match=rf"records\[0\].fields.weight.*{cause}"):
        memory.set_mapping(
            "bad", {"match": "a", "records": [{"kind": "k", "id": "id", "fields": {"weight": field}}]}
        )


def test_mappings_over_http(tmp_path):
    with client_of(Memory(tmp_path, embedder=WordEmbedder())) as api:
        stored = api.put("/v1/mappings/parcels", json=PARCELS).json()
        assert api.put("/v1/mappings/parcels", json=stored["mapping"]).json() == stored
        names = [each["name"] for each in api.get("/v1/mappings").json()]
        assert names == ["parcels", "github", "hubspot", "stripe", "zendesk"]
        assert api.delete("/v1/mappings/parcels").status_code == 200


@pytest.mark.full
def test_a_dry_run_uses_the_projects_mappings_and_stores_nothing(hitherto, tmp_path):
    (mapping := tmp_path / "parcels.json").write_text(json.dumps(PARCELS))
    (events := tmp_path / "events.jsonl").write_text(json.dumps(PARCEL))
    assert "£4.50" in hitherto("ingest", str(events), "--dry-run", "--mapping", str(mapping)).out
    hitherto("mappings", "set", "parcels", str(mapping))
    assert hitherto("mappings", "show", "parcels").json["source"] == PARCELS["source"]
    assert "£4.50" in hitherto("ingest", str(events), "--dry-run").out
    with Memory(embedder=WordEmbedder()) as memory:
        assert memory.graphs() == []


SAMPLES = [
    hooks.stripe_subscription("updated", "2025-03-02", "Sprout"),
    hooks.github("opened", "2025-03-01", issue=hooks.github_issue("2025-03-01")),
    hooks.zendesk("user.created", "2025-03-01", {"id": "9", "email": "a@b.example"}),
    hooks.hubspot_change("deal", 5, "2025-03-01", "closedate", "1789376400000"),
]
ODD = [None, True, 0, 10**30, "NaN", "1e999999999", "\ud800", "", [], [None], {}, {"id": {}}]


@settings(max_examples=60)
@given(st.sampled_from(SAMPLES), st.randoms(use_true_random=False))
def test_a_payload_with_odd_values_still_gives_lines_that_can_be_stored(payload, chance):
    def spoil(value):
        if not isinstance(value, dict):
            return list(map(spoil, value)) if isinstance(value, list) else value
        return {key: chance.choice(ODD) if chance.random() > 0.8 else spoil(v) for key, v in value.items()}

    at = datetime(2025, 6, 1, tzinfo=UTC)
    episode = Episode(id="e", kind="json", content=json.dumps(spoil(payload)), at=at, recorded_at=at)
    assert all(line.encode() for line in episode_lines(episode, shipped_mappings()))
