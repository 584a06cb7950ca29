"""What the room in a block is spent on."""

import json
from dataclasses import replace

import pytest

from hitherto.graph.records import Chunk
from hitherto.memory import graph_access
from support import webhooks as hooks
from support.searching import state


def talk(graph, *turns):
    graph.add_episodes(
        {"id": f"t{n}", "speaker": who, "content": text, "thread": "t", "at": f"2025-03-01T10:{n:02}"}
        for n, (who, text) in enumerate(turns)
    )


def lines(graph, query, **options):
    return [line for line in graph.context(query, **options).text.splitlines() if line.startswith("- ")]


def said(graph, query, **options):
    return [line.partition("2025: ")[2] for line in lines(graph, query, **options)]


@pytest.fixture
def records(open_memory):
    return open_memory(extractor=None).graph("records")


def test_a_record_is_one_readable_line_however_many_events_it_had(records):
    days = [f"2025-03-0{n}" for n in range(1, 6)]
    for day in days:
        records.add(hooks.github("edited", day, issue=hooks.github_issue(day)), at=f"{day}T10:00")
    (line,) = lines(records, "author, state and labels of the export issue")[:1]
    assert all(value in line for value in ("ondrea", "open", "bug"))
    text = records.context("the export issue").text
    assert text.count("ondrea") == 1 and not set('{}"') & set(text.replace('"It stops at 80%."', ""))


def test_json_that_an_earlier_release_cut_up_is_shown_as_a_line(graph):
    record = {
        "url": "https://a.example/" + "x" * 40,
        "kiln": {"heat": "high", "tags": ["a", "b"]},
        "note": "Hot",
    }
    graph.add(record, at="2025-03-01")
    piece = json.dumps(record)[30:-3]
    graph_access(graph).write(lambda w: w.put([replace(chunk, text=piece) for chunk in w.find(Chunk)]))
    assert said(graph, "kiln heat") == ["heat: high; tags: a, b; note: Ho"]


@pytest.mark.parametrize("kind", ["text", "json"])
def test_many_better_matches_of_another_kind_do_not_hide_what_was_said(graph, kind):
    talk(graph, ("Al", "Which manager, npm or yarn?"), ("Bo", "pnpm"))
    pages = [f"Which package manager installs package p{n}" for n in range(60)]
    graph.add_episodes(
        {"kind": kind, "content": {"note": page} if kind == "json" else page} for page in pages
    )
    block = graph.context("Which package manager?", max_characters=800)
    assert {"t0", "t1"} < set(block.episodes)


def test_an_ended_fact_brings_what_holds_now(graph):
    for month, name in enumerate(["Priya Nair", "Tom Reed", "Yara Holt"], 1):
        fact = {"text": f"{name} took over.", "valid_from": f"2025-0{month}-01", "cardinality": "single"}
        state(graph, (f"Wick | contact | {name}", fact))
    state(graph, *[f"Priya Nair | visits | shop {n}" for n in range(20)])
    text = graph.context("Priya Nair took over", max_characters=400).text
    assert "Priya Nair took over. (ended" in text and "Yara Holt" in text
    assert "Yara" not in graph.context("Priya Nair took over", as_of="2025-02-10").text


def test_an_ended_value_is_marked_in_its_records_line(records):
    records.add(hooks.stripe_subscription("created", "2025-03-02", "Sprout"), at="2025-03-02T10:00")
    records.add(hooks.stripe_subscription("updated", "2025-04-02", "Orchard"), at="2025-04-02T10:00")
    assert "plans: Sprout [ended 2 April 2025];" in records.context("Sprout", template="%{episodes}").text
    assert "Orchard" in records.context("Sprout").text


def test_a_short_answer_comes_with_its_question(graph):
    talk(
        graph,
        ("Al", "Which glaze should go on the bowls?"),
        ("Bo", "Celadon"),
        ("Al", "Ship Friday?"),
        ("Bo", "👍"),
    )
    assert said(graph, "celadon")[:2] == ["Which glaze should go on the bowls?", "Celadon"]
    assert said(graph, "ship")[-1] == "👍"
    assert "Celadon" not in said(graph, "glaze", as_of="2025-03-01T10:00:30")
    assert "t0" not in graph.context("celadon", exclude=["t0"]).episodes


def test_greetings_and_repeats_are_left_out(graph):
    chatter = ["Hey Bo, how are you?", "👍", "lol ok", "The kiln is hot.", "the kiln is hot"]
    talk(graph, *[("Al", text) for text in chatter], ("Bo", "Thanks, Al! Yes. The kiln cracked."))
    assert [text.lower().rstrip(".") for text in said(graph, "Hey, is the kiln ok?")] == [
        "the kiln is hot",
        "…yes. the kiln cracked",
    ]


def test_weak_matches_leave_the_block_short(graph):
    notes = ["The boiler leaks oil.", "Tax returns fall due in April.", "Ana keeps bees on a roof."]
    graph.add_episodes({"id": text[:3], "kind": "text", "content": text} for text in notes)
    assert graph.context("boiler leaks").episodes == ["The"]
    assert graph.context("quantum chromodynamics").text == ""
