import pytest

from hitherto.ingest.extractors.llm.date_parts import period_of
from hitherto.ingest.extractors.llm.schema import DateParts
from support.replay import at
from support.scripted_llm import claim, message, reader, spans

SAID = "2024-03-16"


@pytest.mark.parametrize(
    ("text", "fields", "start", "end"),
    [
        ("I rent the kiln", {}, SAID, None),
        ("I rented the kiln two days ago", {"when": "two days ago", "state": "began"}, "2024-03-14", None),
        ("I have rented the kiln for three years", {"when": "three years"}, "2021-03-16", None),
        ("I will rent the kiln on Monday", {"when": "on Monday", "state": "planned"}, "2024-03-18", None),
        ("I rent the kiln until June", {"until": "until June"}, SAID, "2024-07-01"),
        ("I rent the kiln until June", {"when": "until June"}, SAID, "2024-07-01"),
        ("I rented the kiln in 2015", {"when": "in 2015", "state": "past"}, "2015-01-01", "2016-01-01"),
        ("I rented the kiln 2015-2018", {"when": "2015-2018", "state": "past"}, "2015-01-01", "2019-01-01"),
        (
            "I rented the kiln from 2015 to 2018",
            {"when": "2015", "until": "2018", "state": "past"},
            "2015-01-01",
            "2019-01-01",
        ),
        (
            "I rented the kiln in 2015",
            {"when": "in 2015", "kind": "event", "state": "past"},
            "2015-01-01",
            None,
        ),
        ("I rent the kiln", {"when": "2019-05-01"}, SAID, None),  # the model's own idea
    ],
)
def test_the_model_quotes_the_time_and_code_works_it_out(graph, llm, text, fields, start, end):
    llm.script = reader(claim(text, "Edda", "rents", "kiln", **fields))
    graph.add_episodes([message(text, f"{SAID}T10:00:00Z")])
    assert spans(graph) == [("Edda rents kiln.", start, end)]


def test_yesterday_is_the_speakers_yesterday(graph, llm):
    llm.script = reader(claim("adopted Pemmy", "Edda", "adopted", "Pemmy", kind="event", when="yesterday"))
    graph.add_episodes([message("I adopted Pemmy yesterday.", "2025-06-10T00:20+10:00")])
    assert graph.facts()[0].valid_from.isoformat() == "2025-06-09T00:00:00+10:00"


def test_a_records_timestamp_keeps_its_time_of_day(graph, llm):
    llm.script = reader(claim("Topaz", "Ilse", "tier", "Topaz", when="2025-02-11T16:20:00Z"))
    graph.add({"name": "Ilse", "tier": "Topaz", "updated_at": "2025-02-11T16:20:00Z"})
    assert graph.facts()[0].valid_from.isoformat() == "2025-02-11T16:20:00+00:00"


def test_what_changed_today_follows_what_was_said_this_morning(graph, llm):
    llm.script = reader(
        claim("in Leeds", "Edda", "lives in", "Leeds", kind="single"),
        claim("to York", "Edda", "lives in", "York", kind="single", state="began", when="today"),
    )
    graph.add_episodes([message("I live in Leeds"), message("Moved to York today", "2024-03-01T18:00:00Z")])
    assert [fact.object for fact in graph.facts(as_of="2024-03-02T00:00:00Z")] == ["York"]


@pytest.mark.parametrize("city", ["York", "Leeds"])
def test_an_undated_past_is_a_fact_and_ends_nothing(graph, llm, city):
    past = {"kind": "single", "state": "past", "sentence": f"Edda lived in {city} as a child."}
    llm.script = reader(
        claim("I live in York", "Edda", "lives in", "York", kind="single"),
        claim("as a child", "Edda", "lives in", city, **past),
        choose=lambda question, _: "ends" in question,
    )
    graph.add_episodes([message("I live in York"), message(f"I lived in {city} as a child", "2024-05-01")])
    assert spans(graph) == [
        ("Edda lives in York.", "2024-03-01", None),
        (past["sentence"], "2024-05-01", None),
    ]


def test_the_model_says_whether_a_time_lies_ahead(graph, llm):
    llm.script = reader(
        claim("Our wedding", "Edda", "has", "wedding", kind="event", when="on June 20", state="planned"),
        claim("I start", "Edda", "works at", "Harrow", when="on Monday", state="began", ahead=True),
        claim("I moved next to the park", "Edda", "lives by", "park", when="in January", state="began"),
    )
    text = "Our wedding is on June 20. I start at Harrow on Monday. I moved next to the park in January."
    graph.add_episodes([message(text, "2025-04-09T10:00:00Z")])
    assert [(f"{fact.valid_from:%Y-%m-%d}", fact.planned) for fact in graph.facts()] == [
        ("2025-01-01", False),
        ("2025-04-14", True),
        ("2025-06-20", True),
    ]


def test_a_date_that_is_the_object_is_worked_out(graph, llm):
    due = {"object_type": "value", "kind": "single", "when": "next Friday", "ahead": True}
    llm.script = reader(claim("is next Friday", "audit", "is due", "next Friday", **due))
    graph.add_episodes([message("The audit is next Friday.", f"{SAID}T10:00:00Z")])
    assert spans(graph) == [("audit is due next Friday (2024-03-22).", SAID, None)]


@pytest.mark.parametrize(
    ("parts", "ahead", "start", "precision"),
    [
        ({"unit": "day", "step": -1}, False, "2025-04-08", "day"),
        ({"unit": "weeks", "offset": -2}, False, "2025-03-26", "week"),
        ({"unit": "week", "step": -1}, False, "2025-03-31", "week"),
        ({"unit": "week", "step": 1, "weekday": 2}, True, "2025-04-15", "day"),
        ({"unit": "month", "step": 1, "day": 15}, True, "2025-05-15", "day"),
        ({"unit": "year", "step": -1, "month": 3}, False, "2024-03-01", "month"),
        ({"month": 10}, True, "2025-10-01", "month"),
        ({"month": 10, "unit": "month"}, False, "2024-10-01", "month"),
        ({"weekday": 3}, True, "2025-04-16", "day"),
        ({"weekday": 1}, False, "2025-04-07", "day"),
        ({"day": 31}, True, "2025-05-31", "day"),
        ({"year": 2021, "month": 5, "day": 3}, False, "2021-05-03", "day"),
        ({"year": 2021}, False, "2021-01-01", "year"),
    ],
)
def test_code_works_a_date_out_from_its_parts(parts, ahead, start, precision):
    period = period_of(DateParts(**parts), at("2025-04-09T10:00"), ahead)
    assert (f"{period.earliest:%Y-%m-%d}", period.precision) == (start, precision)


@pytest.mark.parametrize(
    "parts",
    [{}, {"month": 13}, {"month": 6, "day": 31}, {"weekday": 9}, {"unit": "year", "offset": -(10**30)}],
)
def test_parts_that_name_no_time_give_none(parts):
    assert period_of(DateParts(**parts), at("2025-04-09"), False) is None


PLAN, DONE = {"state": "planned", "ahead": True}, {"state": "past", "kind": "event"}


@pytest.mark.parametrize(
    ("words", "fields", "start", "end"),
    [
        ("on March 11", PLAN | {"when": "March 11"}, "2024-03-11", None),
        (
            "am 11. März",
            PLAN | {"when": "11. März", "when_parts": {"month": 3, "day": 11}},
            "2024-03-11",
            None,
        ),
        ("on January 11", PLAN | {"when": "January 11"}, "2025-01-11", None),
        ("in February", PLAN | {"when": "February"}, "2025-02-01", None),
        ("on March 17", DONE | {"when": "March 17"}, SAID, None),
        ("on May 17", DONE | {"when": "May 17"}, "2023-05-17", None),
        ("since March 20", {"when": "since March 20"}, "2023-03-20", None),
        (
            "Jan 16 - Apr 15, 2024",
            PLAN | {"when": "Jan 16", "until": "Apr 15, 2024"},
            "2024-01-16",
            "2024-04-16",
        ),
        (
            "May 6 to Jun 5, 2026",
            PLAN | {"when": "May 6", "until": "Jun 5, 2026"},
            "2026-05-06",
            "2026-06-06",
        ),
        (
            "May 6, up to June 2026",
            PLAN | {"when": "May 6", "until": "June 2026"},
            "2024-05-06",
            "2026-07-01",
        ),
        ("by late 2024", PLAN | {"when": "by late 2024", "when_parts": {"year": 2024}}, "2024-09-01", None),
        ("as the lease went through yesterday", {"when": "yesterday"}, "2024-03-15", None),
        ("through June", {"when": "June"}, SAID, "2024-07-01"),
    ],
)
def test_a_date_falls_in_the_year_and_role_that_is_meant(graph, llm, words, fields, start, end):
    llm.script = reader(claim(text := f"The kiln is mine {words}", "Edda", "rents", "kiln", **fields))
    graph.add_episodes([message(text, f"{SAID}T10:00:00Z")])
    assert spans(graph) == [("Edda rents kiln.", start, end)]
    assert graph.facts()[0].planned == (fields.get("state") == "planned")


def test_a_plan_for_the_year_in_progress_has_not_come_about(graph, llm):
    soon = PLAN | {"kind": "single", "when": "bis Ende 2024", "when_parts": {"year": 2024}}
    llm.script = reader(
        claim("in Leeds", "Edda", "lives in", "Leeds", kind="single"),
        claim("nach York", "Edda", "lives in", "York", **soon),
    )
    graph.add_episodes([message("Ich wohne in Leeds"), message("Ich ziehe bis Ende 2024 nach York", SAID)])
    assert {(fact.relation, fact.object, fact.valid_to) for fact in graph.facts()} == {
        ("lives in", "Leeds", None),
        ("lives in (planned)", "York", None),
    }
