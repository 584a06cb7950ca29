"""Kinds of change, and kinds of words that only look like one, through the default pipeline and its judge."""

import pytest

from support.graphs import say, true_at


def tell(graph, *texts, **fields):
    """Each text is Mia's, or a pair of a speaker and a text. They come a month apart."""
    for month, text in enumerate(texts, 1):
        speaker, text = text if isinstance(text, tuple) else (fields.get("speaker", "Mia"), text)
        say(graph, text, f"2025-{month:02}-03", **{**fields, "speaker": speaker})


def ended(graph):
    return [fact.text for fact in graph.facts() if fact.valid_to]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("My mother lives in Ayr.", "My friend's mother died."),
        ("I have a laptop.", "I lost my laptop charger."),
        ("My email is tomek@example.com.", "Please contact Jakub instead (jakub@example.com)."),
        ("I speak Welsh.", "I now speak Korean."),
        ("I have a cat called Miso.", "We got a new cat, Soot!"),
        ("I live in York.", "I'm in Lisbon now, staying for a week."),
        ("I live in York.", "My parents have moved to Hull."),
        ("I live in York.", ("Bruno", "I moved to Hull.")),
        ("I live in York.", ("Bruno", "no furniture yet. first morning as a resident of Porto")),
        ("I work at Orlo.", "I also work at Varley on Saturdays."),
        ("My budget for the kitchen is 8,000.", "My budget for the garden is now 1,500."),
        ("The web team uses Trackly.", "The mobile team has switched to Planora."),
        ("I own a dinghy.", "I was going to sell the dinghy, but I changed my mind."),
        ("I love hiking.", "All my hard work paid off, and we ended up hiking."),
    ],
)
def test_words_about_something_else_end_nothing(graph, before, after):
    tell(graph, before, after)
    assert graph.facts() and ended(graph) == []


@pytest.mark.parametrize(
    ("before", "after", "over"),
    [
        ("I teach Welsh and I speak German.", "I stopped teaching Welsh.", "teaches Welsh"),
        ("I have a red kayak and a blue kayak.", "Sold the blue kayak.", "blue"),
        ("I'm allergic to penicillin.", "I'm not allergic to penicillin.", "is allergic"),
        ("I have two cats.", "I have three cats now.", "two cats"),
        ("dr put me on sertraline 50mg", "they upped my dose to 100", "50mg"),
        ("I love Thai curry.", "I hate Thai curry now.", "loves"),
        ("Raj owns the gateway.", "Mei owns the gateway now.", "Raj"),
        ("I'm a vegan.", "I'm no longer a vegan.", "is a vegan"),
        ("Ana lives in Leeds.", "Ana no longer lives in Leeds.", "Ana lives"),
        (("Sam", "The launch date is September 15."), ("Aisha", "The launch date is now November 10."), "15"),
        (
            ("Sam", "We decided to use DynamoDB for the gateway."),
            ("Aisha", "We decided to use Postgres for the gateway instead."),
            "DynamoDB",
        ),
        ("Lars and Mina live in Bergen.", "Lars moved to Oslo.", "Lars lives in Bergen"),
        (
            "How do I make the most of the $800 a month that I set aside for ads?",
            "What can I do now that the ad budget is up to $2,000?",
            "$800",
        ),
        ("I own a piano. I own a harp.", "I donated the piano.", "piano"),
        ("I take Somnara and Ferrovit.", "My doctor has taken me off Somnara.", "Somnara"),
        ("I play squash. I play chess.", "I don't play squash any more.", "squash"),
        ("I am married to Tobias Renn.", "Our divorce was finalised today.", "Tobias Renn"),
        ("I use Notary for my notes. I live in York.", "I moved my notes over to Quillbox.", "Notary"),
        ("My broadband is with Zipline.", "ditched them, on Fibrenest now", "Zipline"),
        ("My dentist is Dr Orr. My vet is Dr Ash.", "I changed dentists and now see Dr Patel.", "Dr Orr"),
        ("Lena Marsh chairs the safety committee.", "Owen Tarrant now chairs the safety committee.", "Lena"),
    ],
)
def test_a_change_ends_the_one_fact_that_it_speaks_of(graph, before, after, over):
    tell(graph, before, after)
    assert [over in text for text in ended(graph)] == [True]


@pytest.mark.parametrize(
    ("text", "opposite"),
    [
        ("Neither my brother nor I eat pork.", "eats pork"),
        ("I no longer think I'm allergic to eggs.", "Mia is allergic"),
    ],
)
def test_a_denial_is_never_stored_as_its_opposite(graph, text, opposite):
    tell(graph, text)
    assert all(opposite not in fact.text for fact in graph.facts())


def test_a_change_that_the_judge_is_unsure_of_marks_the_fact_or_ends_it(graph):
    tell(graph, "I work at Orlo. I live in York.", "I was made redundant on Friday.")
    assert [fact.object for fact in graph.facts() if fact.valid_to or fact.possibly_outdated] == ["Orlo"]


def test_a_new_person_on_call_replaces_the_last(graph):
    tell(graph, "Raj is on call.", "Mei is on call now.")
    assert ended(graph) == ["Raj is on call."]


def test_a_move_that_was_made_a_week_ago_ends_the_old_home_and_does_not_deny_it(graph):
    say(graph, "I live in Porto.", "2025-03-01")
    say(graph, "I moved to Leeds last week.", "2025-03-11")
    (old,) = (fact for fact in graph.facts() if fact.object == "Porto")
    assert old.valid_to and old.valid_to > old.valid_from


def test_a_move_that_is_called_off_never_happens(graph):
    tell(graph, "I live in Hove.", "I'm moving to Porto in September.", "I'm not moving to Porto after all.")
    assert [fact.object for fact in graph.facts(as_of="2025-10-01") if fact.relation == "lives in"] == [
        "Hove"
    ]
    assert "is moving" not in true_at(graph)


def test_a_slip_that_is_corrected_was_never_true(graph):
    say(graph, "we do okta sso now", "2025-01-03T10:00")
    say(graph, "oh wait its not okta, its entra", "2025-01-03T10:02")
    assert true_at(graph, "2025-01-03T10:01") == ""
    assert "entra" in true_at(graph) and "okta sso" not in true_at(graph)


@pytest.mark.parametrize("kind", ["message", "text"])
def test_an_agents_notes_are_about_the_one_user(graph, kind):
    notes = ["User is vegetarian.", "The user prefers dark mode.", "User's name is Nora. She lives in Leeds."]
    tell(graph, *notes, "The user moved to York.", speaker=None, kind=kind)
    assert {fact.subject for fact in graph.facts()} == {"User"}
    assert all(word in true_at(graph) for word in ("vegetarian", "dark mode", "Nora", "York"))
    assert "Leeds" not in true_at(graph)


def test_a_pronoun_is_not_given_to_a_language(graph):
    tell(graph, "Ferelith speaks Greek.", "She quit nursing.")
    assert [fact.text for fact in graph.facts()] == ["Ferelith speaks Greek.", "Ferelith quit nursing."]


def test_the_same_value_in_other_words_is_one_fact(graph):
    tell(graph, "My rent is $1,200.", "My rent is 1200 dollars.")
    (fact,) = graph.facts()
    assert (len(fact.sources), fact.valid_to) == (2, None)


def test_a_plan_is_not_shown_as_done(graph):
    say(graph, "I will move to Denver in June 2027", "2025-06-10")
    (fact,) = graph.facts()
    assert (fact.planned, str(fact.valid_from.date())) == (True, "2027-06-01")


def test_unrelated_facts_do_not_hide_a_change(graph):
    things = ["theremin", "trowel", "sextant", "loom", "anvil", "kayak", "abacus", "kiln"]
    tell(graph, " ".join(f"I own a {thing}." for thing in things), "I use Sonara for music.")
    say(graph, "I switched from Sonara to Tunely.", "2025-06-01")
    assert ended(graph) == ["Mia uses Sonara for music."]


@pytest.mark.parametrize("order", [1, -1])
def test_an_ending_finds_its_fact_whichever_arrives_first(graph, order):
    for text, when in [("I own a kayak.", "2021-01-01"), ("I sold the kayak.", "2023-01-01")][::order]:
        say(graph, text, when)
    assert "owns a kayak" in true_at(graph, "2022-01-01") and "owns" not in true_at(graph)


def test_going_back_ends_what_came_between(graph):
    tell(
        graph,
        "My browser is Foxglove.",
        "I switched my browser to Lumen.",
        "I'm back on Foxglove, not Lumen.",
    )
    held = [true_at(graph, f"2025-{month:02}-15") for month in (1, 2, 3)]
    assert [("Foxglove" in text, "to Lumen" in text) for text in held] == [
        (True, False),
        (False, True),
        (True, False),
    ]


def test_a_later_document_updates_an_earlier_one(graph):
    first = "Skylark supports Linux and Solaris. Ana lives in Leeds."
    second = "Skylark 3.1\n- Sessions are now stored in Cachemere.\n- Support for Solaris has been dropped."
    tell(graph, first, second, "Ana moved to York.", kind="text", speaker=None)
    assert sorted(fact.object for fact in graph.facts() if fact.valid_to) == ["Leeds", "Solaris"]


@pytest.mark.parametrize("kind", ["message", "text"])
def test_a_pronoun_in_a_later_note_ends_one_fact(graph, kind):
    notes = ["Oriel plays the oboe and the banjo.", "She gave up the oboe"]
    tell(graph, *notes, kind=kind, speaker="Mia" if kind == "message" else None)
    assert ended(graph) == ["Oriel plays the oboe."]
