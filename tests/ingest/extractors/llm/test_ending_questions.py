import json

import pytest

from hitherto import ExtractionFailed
from support.scripted_llm import claim, message, reader, spans

MARCH, JUNE = "2024-03-01", "2024-06-01"
OBOE = claim("play the oboe", "Edda", "plays", "oboe")
BANJO = claim("the banjo", "Edda", "plays", "banjo")
SHOES = claim("love my Strider shoes", "Edda", "loves", "Strider shoes")
RETURN = claim('"item": "Strider shoes"', "Edda", "returned", "Strider shoes", kind="event")
RETURN_EVENT = {
    "kind": "json",
    "content": json.dumps({"event": "return", "customer": "Edda", "item": "Strider shoes"}),
    "at": f"{JUNE}T10:00:00Z",
}


def later(text, **fields):
    return message(text, f"{JUNE}T10:00:00Z", **fields)


@pytest.fixture(params=["in one batch", "one at a time"])
def tell(request, graph):
    def tell(*episodes):
        for batch in [episodes] if request.param == "in one batch" else [[e] for e in episodes]:
            graph.add_episodes(batch)

    return tell


def asked(llm):
    return [line for request in llm.requests for line in request.questions if "ends" in line]


def test_one_more_fact_ends_nothing_even_if_the_model_would_agree(graph, llm, tell):
    llm.script = reader(OBOE, BANJO, choose=lambda question, _: "ends" in question)
    tell(message("I play the oboe"), later("Also the banjo"))
    assert [end for _, _, end in spans(graph)] == [None, None]


def test_rules_settle_a_slot_without_a_question(graph, llm, tell):
    llm.script = reader(OBOE, BANJO, OBOE | {"quote": "gave up the oboe", "state": "stopped"})
    tell(message("I play the oboe and the banjo"), later("I gave up the oboe"))
    assert {(fact.object, fact.valid_to is None) for fact in graph.facts()} == {
        ("oboe", False),
        ("banjo", True),
    }
    assert asked(llm) == []


def test_a_bare_return_event_ends_a_preference_from_chat(graph, llm, tell):
    llm.script = reader(SHOES, OBOE, RETURN, choose=lambda q, option: "ends" in q and "loves" in option)
    tell(message("I love my Strider shoes. I play the oboe."), RETURN_EVENT | {"id": "return"})
    assert sorted(spans(graph)) == [
        ("Edda loves Strider shoes.", MARCH, JUNE),
        ("Edda plays oboe.", MARCH, None),
        ("Edda returned Strider shoes.", JUNE, None),
    ]

    graph.delete_episode("return")
    assert [end for _, _, end in spans(graph)] == [None, None]


def test_nothing_ends_when_the_model_chooses_nothing_or_a_number_not_offered(graph, llm, tell):
    read = reader(SHOES, RETURN)
    llm.script = lambda r: {str(q["question"]): [0, 5, -1] for q in r.questions} if r.questions else read(r)
    tell(message("I love my Strider shoes."), RETURN_EVENT)
    assert asked(llm)
    assert [end for _, _, end in spans(graph)] == [None, None]


def test_an_ending_that_names_no_object_does_not_clear_a_many_valued_slot(graph, llm, tell):
    stop = claim(
        "quit the woodwind", "Edda", "plays", "", state="stopped", sentence="Edda quit the woodwind."
    )
    llm.script = reader(OBOE, BANJO, stop, choose=lambda q, option: "ends" in q and "oboe" in option)
    tell(message("I play the oboe and the banjo"), later("I quit the woodwind"))
    assert [fact.object for fact in graph.facts() if fact.valid_to is None] == ["banjo"]


def test_an_ending_that_names_no_object_clears_a_single_valued_slot(graph, llm, tell):
    job = claim("at Fennick", "Edda", "works at", "Fennick", kind="single")
    llm.script = reader(job, job | {"quote": "quit", "object": "", "state": "stopped", "when": "yesterday"})
    tell(message("I work at Fennick"), later("I quit yesterday"))
    assert spans(graph) == [("Edda works at Fennick.", MARCH, "2024-05-31")]


def test_an_ending_waits_for_the_older_claim(graph, llm, tell):
    llm.script = reader(OBOE, OBOE | {"quote": "gave up the oboe", "state": "stopped"})
    tell(later("I gave up the oboe"), message("I play the oboe"))
    assert spans(graph) == [("Edda plays oboe.", MARCH, JUNE)]


def test_a_second_job_stands_beside_the_first_unless_the_model_says_otherwise(graph, llm, tell):
    llm.script = reader(
        claim("at Fennick", "Edda", "works at", "Fennick", kind="single"),
        claim("at Harrow", "Edda", "works at", "Harrow", kind="many"),
    )
    tell(message("I work at Fennick"), later("On Sundays I also work at Harrow"))
    assert [end for _, _, end in spans(graph)] == [None, None]
    assert len(asked(llm)) == 1


def test_unusable_answers_to_the_questions_fail_the_episode(graph, llm):
    read = reader(SHOES, RETURN)
    llm.script = lambda request: request.schema if request.questions else read(request)
    graph.add_episodes([message("I love my Strider shoes.")])
    with pytest.raises(ExtractionFailed, match="questions"):
        graph.add_episodes([RETURN_EVENT])
    assert (graph.status().failed, graph.status().facts) == (1, 1)


def test_a_batch_takes_at_most_two_calls(graph, llm):
    llm.script = reader(SHOES, RETURN, OBOE, BANJO)
    graph.add_episodes([message("I love my Strider shoes and play the oboe"), RETURN_EVENT] * 6)
    assert [bool(request.questions) for request in llm.requests] == [False, True]


def ends(*words):
    """Choose the options that have any of these words."""
    return lambda question, option: "ends" in question and any(word in option for word in words)


def test_the_models_none_is_final(graph, llm, tell):
    sold = claim("I sold my oboe", "Edda", "sold", "oboe", kind="event", ends="plays the oboe")
    llm.script = reader(OBOE, sold)
    tell(message("I play the oboe"), later("I sold my oboe. I do not play it any more."))
    assert asked(llm)
    assert [(fact.valid_to, fact.doubted_by) for fact in graph.facts()] == [(None, [])] * 2


@pytest.mark.parametrize(("choose", "end"), [(ends("loves"), JUNE), (ends(), None)])
def test_the_model_is_also_asked_when_the_older_words_arrive_last(graph, llm, tell, choose, end):
    llm.script = reader(SHOES, RETURN | {"ends": "has Strider shoes"}, choose=choose)
    tell(RETURN_EVENT, message("I love my Strider shoes."))
    assert spans(graph)[0] == ("Edda loves Strider shoes.", MARCH, end)


def test_a_denial_ends_the_fact_and_states_nothing(graph, llm, tell):
    allergy = claim("I'm allergic", "Edda", "is allergic to", "penicillin")
    llm.script = reader(allergy, allergy | {"quote": "I'm not allergic", "state": "denied"})
    tell(message("I'm allergic to penicillin."), later("I'm not allergic to penicillin."))
    assert spans(graph) == [("Edda is allergic to penicillin.", MARCH, JUNE)]


def test_a_corrected_slip_was_never_true(graph, llm, tell):
    llm.script = reader(
        claim("we do okta", "Edda", "uses", "okta"),
        claim("its not okta", "Edda", "uses", "okta", state="denied", corrects=True),
        claim("its entra", "Edda", "uses", "entra"),
    )
    tell(message("we do okta sso now"), later("oh wait its not okta, its entra", id="fix"))
    assert [(fact.object, fact.retracted) for fact in graph.facts()] == [("okta", True), ("entra", False)]
    graph.delete_episode("fix")
    assert spans(graph) == [("Edda uses okta.", MARCH, None)]


HOVE = claim("I live in Hove", "Edda", "lives in", "Hove", kind="single")
PORTO = claim("I'm moving to Porto", "Edda", "lives in", "Porto", kind="single", state="planned")


def true_in_october(graph):
    return sorted(fact.object for fact in graph.facts(as_of="2024-10-15") if not fact.relation.endswith(")"))


def test_a_plan_that_is_called_off_never_comes_true_and_ends_nothing(graph, llm, tell):
    llm.script = reader(
        HOVE,
        claim("the Hove choir", "Edda", "sings in", "Hove choir"),
        PORTO | {"when": "in September", "ends": "life in Hove"},
        PORTO | {"quote": "not moving to Porto", "state": "denied"},
        choose=lambda question, option: "choir" in option and "planned for" in question.get("ends", ""),
    )
    tell(
        message("I live in Hove, and sing in the Hove choir."),
        message("I'm moving to Porto in September.", "2024-04-01"),
        later("I'm not moving to Porto after all.", id="off"),
    )
    assert true_in_october(graph) == ["Hove", "Hove choir"]
    assert [change.kind for change in graph.history("Porto").changes] == ["planned", "cancelled"]
    graph.delete_episode("off")
    assert true_in_october(graph) == ["Porto"]


def test_a_plan_with_no_date_displaces_nothing_and_ends_once_carried_out(graph, llm, tell):
    llm.script = reader(HOVE, PORTO, PORTO | {"quote": "I live in Porto", "state": "holds"})
    tell(message("I live in Hove"), message("I'm moving to Porto", "2024-04-01"), later("I live in Porto"))
    assert [(fact.planned, *span[1:]) for fact, span in zip(graph.facts(), spans(graph), strict=True)] == [
        (False, MARCH, JUNE),
        (True, "2024-04-01", JUNE),
        (False, JUNE, None),
    ]


def test_an_end_that_lies_ahead_can_be_called_off(graph, llm, tell):
    leaving = {"state": "stopped", "ahead": True, "when": "in September", "sentence": "Edda is leaving Hove."}
    llm.script = reader(
        HOVE,
        HOVE | leaving | {"quote": "I'm leaving Hove"},
        HOVE | {"quote": "I'm staying in Hove", "ends": "the plan to leave Hove"},
        choose=ends("leaving"),
    )
    tell(message("I live in Hove"), message("I'm leaving Hove in September", "2024-04-01"))
    assert spans(graph)[0] == ("Edda lives in Hove.", MARCH, "2024-09-01")
    tell(later("I'm staying in Hove"))
    assert true_in_october(graph) == ["Hove"]


def test_an_end_that_is_planned_with_no_date_ends_nothing(graph, llm, tell):
    leaving = {"quote": "I will leave Hove", "state": "stopped", "ahead": True}
    llm.script = reader(HOVE, HOVE | leaving | {"sentence": "Edda will leave Hove."}, choose=ends("Hove"))
    tell(message("I live in Hove"), later("I will leave Hove"))
    assert [(fact.planned, fact.valid_to) for fact in graph.facts()] == [(False, None), (True, None)]


def test_a_count_that_was_taken_for_an_event_is_offered_with_its_date(graph, llm, tell):
    counts = [claim(f"{n} interviews", "Edda", "secured", f"{n} interviews", kind="event") for n in (3, 5)]
    llm.script = reader(OBOE, SHOES, *counts, choose=ends("3 interviews"))
    tell(
        message("I secured 3 interviews. I play the oboe. I love my Strider shoes."),
        later("Now 5 interviews"),
    )
    assert [list(question["options"].values()) for question in asked(llm)] == [
        [f"Edda secured 3 interviews. ({MARCH})"]
    ]
    assert [span for span in spans(graph) if span[2]] == [("Edda secured 3 interviews.", MARCH, JUNE)]


def test_an_appointment_can_be_moved(graph, llm, tell):
    plan = {"kind": "event", "state": "planned", "when": "on 5 June"}
    visits = [
        claim(
            f"at {hour} PM", "Edda", "visits", "shop", sentence=f"Edda visits the shop at {hour} PM.", **plan
        )
        for hour in (3, 4)
    ]
    llm.script = reader(*visits, choose=ends("3 PM"))
    tell(message("I visit the shop on 5 June at 3 PM"), later("The shop is now on 5 June at 4 PM"))
    assert [fact.text for fact in graph.facts(as_of="2024-06-06")] == ["Edda visits the shop at 4 PM."]


@pytest.mark.parametrize(("choose", "end"), [(ends("35"), JUNE), (ends(), None)])
def test_the_model_decides_whether_a_figure_replaces_another(graph, llm, tell, choose, end):
    budgets = [
        claim(f"${n}", "Edda", "budget", f"${n}", kind="single", object_type="value") for n in (35, 50)
    ]
    llm.script = reader(*budgets, choose=choose)
    tell(message("My budget is $35"), later("There is a budget of $50"))
    assert [span[2] for span in spans(graph)] == [end, None]


def test_a_fact_that_names_what_was_replaced_is_offered(graph, llm):
    plot = "Edda tends a vegetable plot behind a bakery in Leeds."
    llm.script = reader(
        claim("I live in Leeds", "Edda", "lives in", "Leeds", kind="single"),
        claim("vegetable plot", "Edda", "tends", "vegetable plot", sentence=plot),
        claim("I live in York", "Edda", "lives in", "York", kind="single"),
        choose=lambda question, option: "ends" in question and plot in option,
    )
    graph.add_episodes([message("I live in Leeds and tend a vegetable plot.")])
    graph.add_episodes([message("I live in York.", "2024-06-01")])
    assert [fact.object for fact in graph.facts() if not fact.valid_to] == ["York"]


def budget(amount, **fields):
    return claim(f"budget of ${amount}", "Edda", "book budget", f"${amount}", object_type="value", **fields)


def unsure_of_repeats(*claims):
    """Chooses every option with another amount, and is unsure where it is shown that the news is a repeat."""
    read = reader(*claims, choose=lambda q, option: "ends" in q and option[:22] != q["ends"][:22])

    def script(request):
        unsure = [line["question"] for line in request.questions if "said_before" in line]
        return read(request) | ({"unsure": unsure} if request.questions else {})

    return script


@pytest.mark.parametrize("kind", ["single", "event"])
def test_an_old_figure_that_comes_up_again_only_marks_the_one_that_replaced_it(graph, llm, tell, kind):
    llm.script = unsure_of_repeats(budget(200, kind=kind), budget(250, kind=kind))
    tell(
        message("I have a budget of $200."),
        message("Good news. I now have a budget of $250 for the year. Any tips?", "2024-04-01T10:00:00Z"),
        later("What fits my budget of $200?"),
    )
    first, second = asked(llm)
    assert first["ends"].endswith("Source: I now have a budget of $250 for the year")
    assert second["said_before"] == f"Edda book budget $200. ({MARCH})"
    assert [end for _, _, end in spans(graph)] == ["2024-04-01", None, None]
    raised = graph.facts()[1]
    assert [mark.quote for mark in raised.doubted_by] == ["budget of $200"]

    graph.confirm(raised.id)
    assert [end for _, _, end in spans(graph)] == ["2024-04-01", JUNE, None]


def test_a_plan_with_no_date_that_is_said_again_is_not_asked_about(graph, llm, tell):
    plan = claim("learn the oboe", "Edda", "learns", "oboe", state="planned")
    llm.script = reader(plan, choose=lambda question, _: "ends" in question)
    tell(message("I want to learn the oboe"), later("As I said, I will learn the oboe"))
    assert spans(graph) == [("Edda learns oboe.", MARCH, None)]
    assert asked(llm) == []


def test_a_figure_filed_under_another_subject_is_offered_among_many_claims_about_the_speaker(graph, llm):
    old = claim("has 150 plots", "allotment", "plot count", "150", sentence="The allotment has 150 plots.")
    new = claim("165 plots now", "Edda", "manages plots", "165", sentence="Edda's site has 165 plots.")
    tools = [claim(f"own shed {n} ", "Edda", f"owns {n}", f"shed {n}") for n in range(300, 345)]
    llm.script = reader(old, new, *tools, choose=lambda q, o: "165" in q.get("ends", "") and "150" in o)
    graph.add_episodes([message("The allotment has 150 plots.")])
    sheds = [later(" ".join(f"I {tool['quote']}." for tool in tools[n::3])) for n in range(3)]
    graph.add_episodes([*sheds, later("My site has 165 plots now.")])
    assert ("The allotment has 150 plots.", MARCH, JUNE) in spans(graph)
