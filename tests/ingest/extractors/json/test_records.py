import json
from datetime import UTC, datetime
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hitherto import Memory
from hitherto.graph.records import Episode
from hitherto.ingest.extractors.base import ExtractedClaim
from hitherto.ingest.extractors.json import read_records

AT = datetime(2025, 6, 10, tzinfo=UTC)
GRAPHS = count()


class Empty:
    def entities(self, name):
        return []


def claims_of(record, read_prose=lambda text, speaker: []):
    content = record if isinstance(record, str) else json.dumps(record)
    episode = Episode(id="e", kind="json", content=content, at=AT, recorded_at=AT)
    claims = read_records(episode, Empty(), read_prose)
    assert all(claim.quote and claim.quote in content for claim in claims)
    return claims


def triples(record):
    return {
        (d.subject.text, d.relation, getattr(d.object, "text", d.object))
        for d in claims_of(record)
        if not d.ends
    }


@pytest.fixture(scope="module")
def memory(tmp_path_factory):
    memory = Memory(tmp_path_factory.mktemp("records"))
    yield memory
    memory.close()


def tell(memory, *records, together=False):
    """A graph that heard of these records on the first of January, February and so on."""
    graph = memory.graph(f"g{next(GRAPHS)}")
    episodes = [
        {"id": f"e{n}", "kind": "json", "content": json.dumps(record), "at": f"2024-{n:02}-01T00:00:00Z"}
        for n, record in enumerate(records, 1)
    ]
    for batch in [episodes] if together else [[episode] for episode in episodes]:
        graph.add_episodes(batch)
    return graph


def held(graph, day="2025-01-01"):
    return " ".join(fact.text for fact in graph.facts(as_of=f"{day}T12:00:00Z"))


ACCOUNT = {"account_id": "AC-1", "name": "Wick", "plan": "Sprout", "region": "Norrland"}


@pytest.mark.parametrize(
    "change",
    [
        {"account_id": "AC-1", "plan": "Orchard"},
        {"id": "AC-1", "plan": "Orchard"},
        {"account": "Wick", "plan": {"name": "Orchard"}},
        {"account": {"id": "AC-1"}, "old_plan": "Sprout", "new_plan": "Orchard"},
        {"event": "plan_changed", "accountId": "AC-1", "from": "Sprout", "to": "Orchard"},
        {"id": "AC-1", "field": "plan", "old_value": "Sprout", "new_value": "Orchard"},
        {"id": "AC-1", "plan": {"from": "Sprout", "to": "Orchard"}},
        {"id": "AC-1", "changes": {"plan": ["Sprout", "Orchard"]}},
        {
            "id": "AC-1",
            "changelog": {"items": [{"field": "plan", "fromString": "Sprout", "toString": "Orchard"}]},
        },
        {"id": "AC-1", "patch": [{"op": "replace", "path": "/plan", "value": "Orchard"}]},
        {"op": "u", "before": {"id": "AC-1", "plan": "Sprout"}, "after": {"id": "AC-1", "plan": "Orchard"}},
        {
            "id": "evt_1",
            "type": "account.updated",
            "data": {"object": {"id": "AC-1", "plan": "Orchard"}, "previous_attributes": {"plan": "Sprout"}},
        },
        {"accounts": [{"id": "AC-1", "plan": "Orchard"}, {"id": "AC-2", "plan": "Other"}]},
        {"accounts": {"AC-1": {"plan": "Orchard"}}},
    ],
)
def test_every_way_to_write_a_change_replaces_one_field(memory, change):
    graph = tell(memory, ACCOUNT, change)
    assert "The plan of Wick (account AC-1) is Orchard." in held(graph)
    assert "Norrland" in held(graph)
    assert "Sprout" not in held(graph)
    assert "Sprout" in held(graph, "2024-01-15")


@pytest.mark.parametrize(
    "event",
    [
        {"event": "plan_change_failed", "account_id": "AC-1", "new_plan": "Orchard"},
        {"account_id": "AC-1", "new_plan": "Orchard", "outcome": "denied"},
        {"event": "cancellation_requested", "account_id": "AC-1"},
        {"event": "order_placed", "account_id": "AC-1", "plan": "Orchard"},
        {"account_id": "AC-2", "name": "Wick", "plan": "Orchard"},
        {"event": "heartbeat", "account_id": "AC-1", "plan": None},
    ],
)
def test_what_is_no_change_ends_nothing(memory, event):
    assert [fact.text for fact in tell(memory, ACCOUNT, event).facts() if fact.valid_to] == []


@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize(
    ("first", "then", "gone", "kept"),
    [
        (ACCOUNT, {"id": "AC-1", "plan": None}, "Sprout", "Norrland"),
        (ACCOUNT, {"event": "account.deleted", "id": "AC-1"}, "Sprout", "deleted"),
        (ACCOUNT, {"op": "d", "before": {"id": "AC-1"}, "after": None}, "Norrland", "deleted"),
        (ACCOUNT, {"event": "subscription.cancelled", "account_id": "AC-1"}, "Sprout", "Norrland"),
        ({"id": 1042, "status": "packed"}, {"event": "order_shipped", "order_id": 1042}, "packed", "shipped"),
        ({"order_id": 1042, "status": "packed"}, {"id": "1042", "status": "lost"}, "packed", "lost"),
        (
            {"name": "Ada", "pet": "Rex", "address": {"city": "Oslo"}},
            {"name": "Ada", "address": None},
            "Oslo",
            "Rex",
        ),
        ({"id": "T-1", "tags": ["red", "hot"]}, {"id": "T-1", "tags": ["hot", "new"]}, "red", "hot"),
        ({"id": "T-1", "tags": ["red", "hot"]}, {"id": "T-1", "tags": {"remove": ["red"]}}, "red.", "hot"),
        (
            {"team": "Core", "members": [{"name": "Piers", "role": "admin"}, {"name": "Yara"}]},
            {"event": "user_removed_from_team", "team": "Core", "user": "Piers"},
            "Piers",
            "Yara",
        ),
        (
            [
                {"event": "booking.created", "customer": "Mia", "class": "Yoga", "seat": 4},
                {"event": "booking.created", "customer": "Mia", "class": "Spin"},
            ],
            {"event": "booking.cancelled", "customer": "Mia", "class": "Yoga"},
            "seat: 4",
            "Spin",
        ),
    ],
)
def test_endings(memory, first, then, gone, kept, together):
    graph = tell(memory, first, then, together=together)
    assert gone in held(graph, "2024-01-15")
    assert gone not in held(graph)
    assert kept in held(graph)


def test_a_member_that_stays_on_a_restated_list_keeps_one_interval(memory):
    graph = tell(memory, {"id": "T-1", "tags": ["hot"]}, {"id": "T-1", "tags": ["hot", "new"]})
    assert [fact.valid_to for fact in graph.facts() if fact.object == "hot"] == [None]


def test_an_added_member_joins_the_others(memory):
    added = {"type": "group.member_added", "group": "Ops", "member": {"name": "Yara"}}
    now = held(tell(memory, {"group": "Ops", "members": ["Piers"]}, added))
    assert "Piers" in now and "Yara" in now


def test_the_same_number_in_two_kinds_is_two_records(memory):
    now = held(tell(memory, {"order_id": 417, "status": "packed"}, {"ticket_id": 417, "status": "open"}))
    assert "packed" in now and "open" in now


@pytest.mark.parametrize("bare_first", [True, False])
def test_a_shared_number_does_not_join_records_whose_names_differ(memory, bare_first):
    order = {"order_id": 42, "name": "Oak desk", "status": "packed"}
    person = {"id": 42, "name": "Ann", "status": "away"}
    now = held(tell(memory, *([person, order] if bare_first else [order, person])))
    assert "packed" in now and "away" in now


def test_a_late_delivery_takes_its_place_in_history(memory):
    late = {"id": "AC-1", "plan": "Seed", "updated_at": "2023-05-01T10:00:00Z"}
    graph = tell(memory, ACCOUNT, late)
    assert "Seed" in held(graph, "2023-06-01")
    assert "Seed" not in held(graph)


def test_a_creation_date_does_not_backdate_an_update(memory):
    copies = [{"id": "T-1", "created_at": "2020-01-01", "owner": owner} for owner in ("Ann", "Bo")]
    assert "Ann" in held(tell(memory, *copies), "2024-01-15")


def test_a_period_includes_its_last_day(memory):
    insurers = [
        {"name": "Aegwin", "from": "2022-05-01", "to": "2023-04-30"},
        {"name": "Bulwick", "from": "2023-05-01"},
    ]
    graph = tell(memory, {"company": "Salt", "insurers": insurers})
    assert held(graph, "2023-04-30") == "The insurers of Salt include Aegwin."
    assert held(graph, "2023-05-01") == "The insurers of Salt include Bulwick."


def test_a_borrowed_name_goes_with_the_episode_that_gave_it(memory):
    graph = tell(memory, ACCOUNT, {"account_id": "AC-1", "plan": "Orchard"}, together=True)
    graph.delete_episode("e1")
    assert held(graph) == "The plan of account AC-1 is Orchard."


def test_values_keep_their_spelling():
    record = '{"sku": "L-1", "price": 19.90, "lit": false, "stock": 0, "at_sea": [59.9, 10.7], "ean": 1e400}'
    assert {object for _, _, object in triples(record)} == {"19.90", "false", "0", "[59.9, 10.7]", "1e400"}


def test_links_and_hashes_are_left_out_and_unix_times_become_dates():
    record = {
        "order_id": "SO-1",
        "paid_at": 1789376400,
        "phone": 1789376400,
        "receipt": "https://a.example/1",
    }
    record |= {"commit": "9f" * 20, "box": {"label_url": "/l/1"}, "photos": ["https://a.example/2"]}
    assert triples(record) == {
        ("SO-1", "paid at", "14 September 2026 at 09:00 UTC"),
        ("SO-1", "phone number", "1789376400"),
    }


def test_a_deleted_comment_leaves_what_it_was_about(memory):
    task = {"task_id": "T-1", "title": "Paint", "status": "open"}
    now = held(tell(memory, task, {"action": "deleted", "task": task, "comment": {"id": 4, "body": "Hm"}}))
    assert "is open" in now and "comment 4 is deleted" in now


def test_nested_values_are_kept():
    record = {"vessel": "Tern II", "engine": {"kw": 90, "services": [{"year": 2021}]}}
    assert triples(record) == {("Tern II", "engine kw", "90"), ("Tern II", "engine service", "year: 2021")}


def test_a_nested_record_is_a_linked_entity():
    record = {"order_id": "SO-1", "customer": {"id": 7, "name": "Mia", "city": "Oslo"}}
    assert {("SO-1", "customer", "Mia"), ("Mia", "city", "Oslo")} <= triples(record)


def test_keys_in_other_languages():
    assert ("青禾书店", "套餐", "专业版") in triples(
        {"客户编号": "K-17", "客户名称": "青禾书店", "套餐": "专业版"}
    )
    assert ("Müller GmbH", "tarif", "Basis") in triples({"firma": "Müller GmbH", "tarif": "Basis"})


@pytest.mark.parametrize(
    "record", [{"type": "ping"}, {"status": "ok"}, {"id": "U-1", "password": "x", "etag": 1}, []]
)
def test_bookkeeping_gives_no_facts(record):
    assert claims_of(record) == []


def test_prose_is_read_in_the_customers_voice_at_the_records_time():
    def read_prose(text, speaker):
        return [
            ExtractedClaim(
                episode="e", subject=speaker, relation="said", object=text, text=text, quote="Café “Stride”"
            )
        ]

    record = {
        "return_id": "R-1",
        "customer": "Mia",
        "reason": "Done with Café “Stride”.",
        "timestamp": 1717200000,
    }
    (claim,) = [claim for claim in claims_of(record, read_prose) if claim.relation == "said"]
    assert (claim.subject.text, claim.valid_from) == ("Mia", datetime(2024, 6, 1, tzinfo=UTC))


@pytest.mark.parametrize("key", ["a", "data", "customer", "changes"])
def test_a_deep_value_is_kept(key):
    content = '{"id": "X-1", "x": ' + f'{{"{key}": ' * 100 + '"needle"' + "}" * 101
    assert any("needle" in str(claim.object) for claim in claims_of(content))


KEYS = "id name event type data before after from to changes members customer user_id new_plan field value at"
VALUES = [
    None,
    True,
    7,
    "",
    "A-1",
    "Ann",
    "member_removed",
    "user.added",
    "plan_changed",
    "2024-01-01",
    "\ud800",
]
DOCUMENTS = st.recursive(
    st.sampled_from(VALUES),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=5)
    ),
    max_leaves=20,
)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(DOCUMENTS)
def test_any_document_gives_claims_that_can_be_stored(document):
    for claim in claims_of(json.dumps(document)):
        assert claim.subject.text and claim.relation and claim.text.encode()
        assert claim.ends or claim.object
