"""What one message or document is read to say."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("Hi! I live in Leeds and I play the viola.", ["Mia lives in Leeds.", "Mia plays the viola."]),
        ("im allergic to kiwi btw", ["Mia is allergic to kiwi."]),
        ("I've sold my loom.", ["Mia has sold their loom."]),
        ("I own 40 shares in Tollan.", ["Mia owns 40 shares in Tollan."]),
        ("I no longer like Stride shoes.", ["Mia no longer likes Stride shoes."]),
        ("I speak Welsh and Korean.", ["Mia speaks Welsh.", "Mia speaks Korean."]),
        ("I missed my 10 May lesson at Orlo.", ["Mia missed their 10 May lesson at Orlo."]),
        ("My sister Ana is a vet.", ["Mia's sister Ana is a vet.", "Ana is Mia's sister."]),
    ],
)
def test_a_fact_is_a_sentence_that_stands_alone(says, text, sentences):
    assert says(text) == sentences


@pytest.mark.parametrize(
    ("text", "triple"),
    [
        ("We relocated to York.", ("Mia", "lives in", "York", "single")),
        ("I moved to York. I upgraded to the Pro plan.", ("Mia", "lives in", "York", "single")),
        ("I am a welder.", ("Mia", "works as", "welder", "many")),
        ("My boss is Ken Aldous.", ("Mia", "reports to", "Ken Aldous", "single")),
        ("My GP is Dr Amari.", ("Mia", "gp", "Dr Amari", "many")),
        ("I also work at Orlo.", ("Mia", "works at", "Orlo", "many")),
        ("I visited Lisbon.", ("Mia", "visited", "Lisbon", "event")),
    ],
)
def test_common_relations_get_their_usual_names(read, text, triple):
    draft = read(text)[0]
    held = getattr(draft.object, "text", draft.object)
    assert (draft.subject.text, draft.relation, held, draft.cardinality) == triple


@pytest.mark.parametrize(
    "text",
    [
        "Hey, thanks so much! Have a great trip.",
        "That sounds amazing, you're so brave.",
        "We make a good team.",
        "Is Lisbon a good place to live?",
        "I wish I worked at Orlo.",
        "If I moved to York I'd sell the car.",
        "We might move to York.",
        "I nearly quit today.",
        "Everyone thinks I live in York.",
        "Write a letter that says I am a pilot.",
        "Translate this: I live in Lyon.",
        "I live in Narnia now. Just kidding!",
        "Ich wohne seit Mai in Bremen und arbeite bei Orlo.",
        "```\nI live in Leeds.\n```",
    ],
)
def test_what_claims_nothing_gives_nothing(read, text):
    assert read(text) == []


def test_system_text_and_advice_are_not_facts(read):
    assert read(("System", "You are Juniper. The user lives in York.")) == []
    assert read(("Assistant", "I love archery; you could join the Denby club. You live in York.")) == []


def test_what_the_assistant_did_is_its_own(read):
    (deed,) = read(("Assistant", "I booked the Harlow room for you."), ("Assistant", "I booked Room 4."))
    assert (deed.subject.text, deed.cardinality) == ("Assistant", "event")


def test_a_role_play_is_not_believed_until_it_ends(says):
    game = "Let's role-play. Pretend I am a pirate."
    assert says(game, "I live in Tortuga.") == []
    assert says(game, "Out of character now.", "I live in York.") == ["Mia lives in York."]


@pytest.mark.parametrize(
    ("question", "answer", "sentence"),
    [
        ("Where do you live?", "Sellby.", "Mia lives in Sellby."),
        ("What do you do?", "Midwife", "Mia is a midwife."),
        ("Do you have any allergies?", "yeah shellfish", "Mia is allergic to shellfish."),
        ("Do you still work at Orlo?", "Yes.", "Mia works at Orlo."),
        ("Do you still work at Orlo?", "No.", "Mia no longer works at Orlo."),
        ("Do you still work at Orlo?", "nope, Varley", "Mia works at Varley now."),
    ],
)
def test_a_short_answer_takes_its_sense_from_the_question(read, question, answer, sentence):
    drafts = read(("Assistant", question), answer)
    assert {(draft.text, draft.quote) for draft in drafts} == {(sentence, answer)}


def test_pronouns_and_quotations_go_to_the_right_person(read):
    told = "My brother Cal is a pilot and my sister Edie is a vet."
    assert [draft.subject.text for draft in read(told, "He lives in York. She lives in Hull.")] == [
        "Cal",
        "Edie",
    ]
    moved = read('My cousin Ida wrote, "I have moved to York."')[-1]
    assert (moved.subject.text, moved.relation) == ("Ida", "lives in")


@pytest.mark.parametrize(
    ("turns", "word", "subject"),
    [
        (["present ideas for my brother Cal? just moved to Hull"], "Hull", "Cal"),
        (["need a card for my aunt Una", "collects teapots, big into bowls"], "teapots", "Una"),
        (["asking for my mum Ida, on statins, 81, is grapefruit a problem"], "statins", "Ida"),
        (["My wife Ana is a vet.", "My wife has joined a choir."], "choir", "Ana"),
        (['Got this from my friend Cal: "I live in Hull now."'], "Hull", "Cal"),
        (["My Fiat has a flat tyre."], "tyre", "Mia's Fiat"),
        (["I had lunch with my sister Ana. Moved to Hull last week."], "Hull", "Mia"),
    ],
)
def test_loose_words_go_to_the_person_whom_they_are_about(read, turns, word, subject):
    assert {claim.subject.text for claim in read(*turns) if word in claim.text} == {subject}


def test_a_stranger_does_not_become_the_speakers_own(read):
    claims = read("I watched a dentist tow my boat away. His money is in my account.")
    assert claims and not any("Mia's dentist" in claim.text for claim in claims)


@pytest.mark.parametrize(
    ("text", "end"),
    [
        ("I am on antibiotics for 10 days starting today.", "2025-06-20"),
        ("Our shop is closed from today until 31 July.", "2025-08-01"),
    ],
)
def test_a_start_and_an_end_or_a_length_make_one_period(read, text, end):
    (claim,) = read(text)
    assert (str(claim.valid_from.date()), str(claim.valid_to.date())) == ("2025-06-10", end)


def test_the_hearers_name_is_not_part_of_a_fact(says):
    assert says(("Bruno", "Any news?"), "I bought a kayak Bruno!") == ['Mia said: "I bought a kayak Bruno!"']


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("been vegan for 2 yrs", "2023-06-10", None),
        ("I joined Orlo three weeks ago.", "2025-05-20", None),
        ("We move to York on 1 July.", "2025-07-01", None),
        ("I worked at Orlo from 2017 to 2019.", "2017-01-01", "2020-01-01"),
        ("It's been three years since I took up the fiddle.", "2022-06-10", None),
        ("I have been vegan since I left Orlo in 2019.", "2019-01-01", None),
        ("Two summers ago we bought a caravan.", "2023-06-01", None),
        ("I had a great holiday in Crete last year.", "2024-01-01", None),
        ("I raised my budget to $500 starting 20 June.", "2025-06-20", None),
    ],
)
def test_a_fact_holds_from_the_time_that_the_words_give(read, text, start, end):
    draft = read(text)[0]
    assert (str(draft.valid_from.date()), draft.valid_to and str(draft.valid_to.date())) == (start, end)


def test_a_product_page_gives_facts_about_the_product(says):
    page = (
        "# Fernway Router\n\nFernway Router is a **mesh system** for homes. It supports WPA3 and "
        "[Matter](https://matter.example). It does not support Zigbee.\n\n"
        "1. Plug the first node into your modem.\n\n```sh\nfernway setup --now\n```\n\n"
        "- Warranty: 3 years\n\n"
        "| Model | Price | What is in the box |\n|---|---|---|\n| Lite | $149 | one node |\n"
    )
    assert says(page, kind="text") == [
        "Fernway Router is a mesh system for homes.",
        "Fernway Router: It supports WPA3 and [Matter](https://matter.example).",
        "Fernway Router does not support Zigbee.",
        "The warranty of Fernway Router is 3 years.",
        "The price of Lite is $149.",
    ]


@pytest.mark.parametrize(
    "text", ["My " + "sister's " * 200 + "dog is ill.", "Its rooms are cold. It is in York."]
)
def test_an_owner_that_cannot_be_followed_is_given_up(read, text):
    assert all("sister's sister's" not in draft.subject.text for draft in read(text, kind="text"))


_WORDS = """I we my our me he she her it its they you the a this that 's is was are have had been not
no longer will used to and but so if when since who at in on for from with as back up off new old now
still instead moved sold quit left work live called sister dog plan rent Ana Orlo York 12 $40 555-0173
yesterday May 2019 going being gone last day , . ? ! : ( ) " - | #"""


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.lists(st.sampled_from(_WORDS.split()), max_size=14).map(" ".join), min_size=2, max_size=2))
def test_any_run_of_words_is_read_and_quoted_verbatim(read, texts):
    question, text = texts
    for draft in (*read(("Bruno", question + "?"), text), *read(text, kind="text")):
        assert draft.quote in text and draft.text and draft.relation and draft.subject.text


@pytest.mark.parametrize("folder", ["handbook", "Team docs"])
def test_the_name_of_a_synced_commit_is_no_fact(says, folder):
    commit = f"# {folder}@ac79caf0f36f\n\nThe office is in Leeds.\n[changed office.md]"
    said = " ".join(says(("Ann", commit), kind="text"))
    assert "Leeds" in said and "ac79caf0f36f" not in said
