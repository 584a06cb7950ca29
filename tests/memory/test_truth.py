"""Kinds of fault that users of memory systems report, each run through the whole default pipeline."""

import time

import pytest

from hitherto import Memory
from support.graphs import exported, say, true_at
from support.replay import at


def found(graph, query, **options):
    return " ".join(hit.text for hit in graph.search(query, **options).hits)


def test_more_facts_about_someone_end_nothing_and_an_ending_ends_one(graph):
    say(graph, "Tamsin is a welder at Corrow Yard. She plays the viola.", "2024-01-01")
    say(graph, "Tamsin runs the yard's quiz team and plays the ukulele.", "2024-06-01")
    assert all(word in true_at(graph) for word in ("welder", "viola", "quiz team", "ukulele"))
    assert graph.status().ended == 0
    say(graph, "She gave up the viola.", "2024-06-01T00:05")
    assert [fact.text for fact in graph.facts() if fact.valid_to] == ["Tamsin plays the viola."]


def test_a_fact_that_becomes_true_again_has_two_spells(graph):
    say(graph, "Imre lived in Saltby 2012-2016.", "2024-01-01")
    say(graph, "Imre has lived in Saltby again since 2021.", "2024-02-01")
    assert [("Saltby" in true_at(graph, f"{year}-06-01")) for year in (2014, 2019, 2025)] == [
        True,
        False,
        True,
    ]
    assert len(graph.facts()) == 2


@pytest.mark.parametrize("order", [1, -1])
def test_old_material_loaded_late_stays_in_the_past(graph, order):
    for car, when in [("Plover", "2025-01-01"), ("Avocet", "2021-01-01")][::order]:
        say(graph, f"My only car is a {car}.", when)
    assert [(fact.object.split()[-1], fact.valid_to) for fact in graph.facts()] == [
        ("Avocet", at("2025-01-01")),
        ("Plover", None),
    ]


@pytest.mark.full
def test_ended_facts_do_not_crowd_out_the_present_one(graph):
    desk = {"subject": "Ansa", "relation": "sits at", "cardinality": "single"}
    graph.add_facts({**desk, "object": f"desk {n}", "valid_from": f"{1000 + n}-01-01"} for n in range(1000))
    graph.add_facts([{**desk, "object": "the window table", "valid_from": "2020-01-01"}])
    assert [hit.object for hit in graph.search("Ansa's desk", limit=5).hits] == ["the window table"]
    assert [hit.object for hit in graph.search("Ansa's desk", as_of="1500-06-01").hits] == ["desk 500"]
    assert len(graph.history("Ansa").changes) == 2001


def test_a_relative_date_counts_from_when_it_was_said(graph):
    say(graph, "I sold the loom two days ago.", "2022-03-16T15:00")
    (fact,) = graph.facts()
    assert (str(fact.valid_from.date()), str(fact.recorded_at.date())) == ("2022-03-14", "2026-01-01")


@pytest.fixture(params=["UTC", "America/Los_Angeles"])
def server_zone(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", request.param)
        time.tzset()
        yield
    time.tzset()


def test_yesterday_is_the_senders_yesterday(graph, server_zone):
    say(graph, "I adopted Biscuit yesterday.", "2025-06-10T00:20+10:00")
    assert graph.facts()[0].valid_from.isoformat() == "2025-06-09T00:00:00+10:00"
    assert "9 June 2025" in graph.context("When did Mia adopt Biscuit?").text


def test_a_time_without_a_zone_is_utc(tmp_path, embedder, server_zone):
    for city, start in [("Oslo", "2025-03-01T09:00+02:00"), ("Bern", "2025-03-01T08:00")]:
        with Memory(tmp_path, embedder=embedder) as memory:
            graph = memory.graph("g")
            graph.add_facts([{"subject": "Mia", "relation": "lives in", "object": city, "valid_from": start}])
            facts = graph.facts()
    assert [(f.valid_from, f.valid_to) for f in facts] == [
        (at("2025-03-01T07:00Z"), at("2025-03-01T08:00Z")),
        (at("2025-03-01T08:00Z"), None),
    ]


@pytest.mark.parametrize("joint", [" ", "\0"])
def test_names_one_digit_apart_are_two_entities(graph, joint):
    for text in f"Locker 212 holds the oars.{joint}Locker 213 holds the stove.".split("\0"):
        say(graph, text)
    for locker, contents in [("Locker 212", "oars"), ("Locker 213", "stove")]:
        (change,) = graph.history(locker).changes
        assert contents in change.fact.text


def test_the_assistants_advice_is_not_a_fact_about_the_user(graph):
    say(graph, "Any hobby ideas?")
    say(graph, "I love archery; you could join the Denby club.", speaker="Assistant", role="assistant")
    say(graph, "Hmm.")
    assert [fact for fact in graph.facts() if fact.subject == "Mia"] == []


def test_every_chunk_of_a_long_turn_keeps_its_speaker(graph):
    turn = "The totals on that page look right to me. " * 45 + "I misread the Harlow invoice."
    say(graph, turn, "2025-01-01", speaker="Helper", role="assistant")
    chunks = exported(graph, "chunk")
    assert len(chunks) >= 3
    assert {(c["speaker"], c["role"], c["at"][:10]) for c in chunks} == {
        ("Helper", "assistant", "2025-01-01")
    }
    assert all(fact.subject == "Helper" for fact in graph.facts() if "misread" in fact.text)


def test_set_up_text_and_pings_are_not_facts(graph):
    turns = [("system", "You are Juniper, a travel helper."), ("user", "ping"), ("user", "ok thanks")]
    episodes = [{"role": role, "content": text, "thread": f"t{n}"} for n in range(50) for role, text in turns]
    graph.add_episodes([*episodes, {"content": "I am a thatcher.", "thread": "t7"}])
    assert [(fact.subject, "thatcher" in fact.text) for fact in graph.facts()] == [("User", True)]


def test_a_text_far_longer_than_the_embedder_reads_is_found_throughout(graph):
    filler = "Well, okay, hmm, right, yes, and so on, and so on, and so forth. " * 120
    say(graph, f"I live in Quenby. {filler}I work at Orlow Glass. {filler}I play the bassoon.")
    for query, word in [
        ("Where does Mia live?", "Quenby"),
        ("Mia's employer", "Orlow"),
        ("bassoon", "bassoon"),
    ]:
        assert word in found(graph, query)
        assert word in graph.context(word).text


@pytest.mark.parametrize("term", [r"D:\plans\q3/final.txt", "C++", "R&D (north)", "NOT"])
def test_any_query_is_plain_text(graph, term):
    for text in ("The weather is mild.", "C is a language.", f"See {term} for more."):
        graph.add(text, kind="text")
    assert term in graph.search(term, scope="episodes", limit=1).hits[0].text
    for query in ("the of", "", '" OR 1=1 --'):
        assert len(graph.search(query, scope="episodes").hits) <= 3


def test_labels_are_data(graph):
    label = "x`]) DETACH DELETE n //:"
    graph.add_facts(
        [
            {"subject": "Uwe", "subject_type": label, "relation": "co-signs für", "object": "Ida"},
            {"subject": "Ida", "relation": "knows", "object": "Pia"},
        ]
    )
    for filters in ({"relations": ["co-signs für"]}, {"entity_types": [label]}):
        assert [hit.relation for hit in graph.search("Ida", filters=filters).hits] == ["co-signs für"]


def test_chinese_is_found_by_keyword_alone(graph):
    for text in ("今天天气很好。", "林晓在白鹭书店工作。", "他喜欢喝茶。"):
        graph.add(text, kind="text")
    hits = graph.search("白鹭", scope="episodes", recipe={"methods": ["keyword"]}).hits
    assert [hit.text for hit in hits] == ["林晓在白鹭书店工作。"]


def test_history_says_what_changed_when_and_on_whose_word(graph, clock):
    clock.set("2025-01-14")
    say(graph, "I'm on the Starter plan.")
    clock.set("2025-05-08")
    say(graph, "I switched to the Pro plan on 28 April.")
    changes = graph.history("mia").changes
    assert [(str(c.at.date()), c.kind, str(c.recorded_at.date())) for c in changes] == [
        ("2025-01-14", "began", "2025-01-14"),
        ("2025-04-28", "ended", "2025-05-08"),
        ("2025-04-28", "began", "2025-05-08"),
    ]
    assert (changes[1].source.speaker, "switched to the Pro plan" in changes[1].source.quote) == ("Mia", True)
    assert "Pro" in found(graph, "plan", as_of="2025-05-01")
    assert "Pro" not in found(graph, "plan", known_at="2025-05-01")
    assert [change.kind for change in graph.history("Mia", known_at="2025-05-01").changes] == ["began"]
