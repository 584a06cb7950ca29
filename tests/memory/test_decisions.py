import pytest

from hitherto import Conflict, InvalidInput, NotFound
from support.graphs import say, true_at
from support.replay import at


def state(graph, subject, relation, object, start):
    graph.add_facts([{"subject": subject, "relation": relation, "object": object, "valid_from": start}])
    return next(fact for fact in graph.facts() if fact.object == object)


def test_a_merge_joins_histories_and_can_be_undone(graph, clock):
    state(graph, "Bob", "lives in", "Leeds", "2020-01-01")
    state(graph, "Robert Hale", "lives in", "York", "2022-01-01")
    apart, then = graph.facts(), clock()
    graph.merge("Bob", "Robert Hale")
    assert true_at(graph) == "Robert Hale lives in York."
    assert graph.history("Bob").entity.aliases == ["Bob"]
    assert [(hit.subject, hit.object) for hit in graph.search("Bob", as_of="2021-01-01").hits] == [
        ("Robert Hale", "Leeds")
    ]
    assert graph.facts(known_at=then) == apart
    with pytest.raises(Conflict, match="already one"):
        graph.merge("Robert Hale", "Bob")
    graph.unmerge("Bob")
    assert graph.facts() == apart


def test_later_claims_follow_a_merge(graph):
    state(graph, "Bob", "likes", "figs", "2020-01-01")
    state(graph, "Robert Hale", "lives in", "York", "2022-01-01")
    graph.merge("Bob", "Robert Hale")
    state(graph, "Bob", "lives in", "Hull", "2024-01-01")
    assert "York" not in true_at(graph)


def test_merging_objects_joins_their_facts(graph):
    state(graph, "Mia", "lives in", "NYC", "2020-01-01")
    state(graph, "Mia", "lives in", "New York", "2022-01-01")
    merge = graph.merge("NYC", "New York")
    assert [(fact.valid_from, fact.valid_to) for fact in graph.facts()] == [(at("2020-01-01"), None)]
    graph.undo(merge.id)
    assert len(graph.facts()) == 2


def test_cardinality_and_synonyms_recompute_facts(graph):
    state(graph, "Mia", "parks at", "bay 1", "2020-01-01")
    state(graph, "Mia", "parks at", "bay 2", "2021-01-01")
    state(graph, "Mia", "leaves the car at", "bay 3", "2022-01-01")
    graph.set_cardinality("PARKS_AT", "single")
    assert graph.status().ended == 1
    synonym = graph.add_synonym("leaves the car at", "parks at")
    assert true_at(graph) == "Mia leaves the car at bay 3."
    graph.undo(synonym.id)
    graph.set_cardinality("parks at", "many")
    assert graph.status().ended == 0
    assert [(d.kind, bool(d.undone_at)) for d in graph.decisions()] == [
        ("cardinality", False),
        ("synonym", True),
        ("cardinality", False),
    ]


def test_a_retracted_fact_was_never_true_but_stays_in_the_history(graph, clock):
    state(graph, "Mia", "lives in", "Leeds", "2020-01-01")
    york, then = state(graph, "Mia", "lives in", "York", "2022-01-01"), clock()
    retraction = graph.retract(york.id)
    assert true_at(graph) == true_at(graph, "2023-01-01") == "Mia lives in Leeds."
    assert [hit.object for hit in graph.search("York").hits] == ["Leeds"]
    assert true_at(graph, known_at=then) == "Mia lives in York."
    assert graph.fact(york.id).retracted
    assert [change.kind for change in graph.history("Mia").changes] == ["began", "began", "retracted"]
    graph.undo(retraction.id)
    assert graph.fact(york.id) == york


def test_a_correction_replaces_one_fact(graph):
    wrong = state(graph, "Mia", "lives in", "Yrok", "2022-01-01")
    right = graph.correct(wrong.id, object="York")
    assert (right.text, right.valid_from) == ("Mia lives in York.", wrong.valid_from)
    assert true_at(graph) == "Mia lives in York."
    assert graph.correct(right.id, valid_to="2024-01-01").valid_to == at("2024-01-01")
    assert true_at(graph) == ""


def test_a_correction_can_reopen_a_fact_that_was_wrongly_ended(graph):
    say(graph, "I play the oboe.", "2024-01-01")
    say(graph, "I gave up the oboe.", "2025-01-01")
    ended = next(fact for fact in graph.facts() if fact.valid_to)
    assert graph.correct(ended.id, valid_to=None).valid_to is None
    assert ended.text in true_at(graph)


def test_a_refused_decision_changes_nothing(graph):
    fact = state(graph, "Mia", "lives in", "York", "2022-01-01")
    with pytest.raises(InvalidInput, match="valid_to is before"):
        graph.correct(fact.id, valid_to="2020-01-01")
    with pytest.raises(InvalidInput, match="at least one"):
        graph.correct(fact.id)
    with pytest.raises(NotFound, match="Nobody"):
        graph.merge("Nobody", "Mia")
    with pytest.raises(Conflict, match="has not been merged"):
        graph.unmerge("Mia")
    assert (graph.facts(), graph.decisions()) == ([fact], [])


def test_an_ontology_is_kept_for_a_graph_and_for_the_project(memory, graph):
    memory.set_ontology({"instructions": "Prefer product names."})
    graph.set_ontology({"entities": {"Vessel": {"attributes": {"length": "number"}}}})
    assert memory.ontology().instructions == "Prefer product names."
    assert graph.ontology().entities["Vessel"].attributes["length"].type == "number"
    assert memory.graphs() == ["test"]


def test_a_correction_changes_the_object_and_nothing_that_merely_contains_it(graph):
    stated = {"subject": "Order 1523", "relation": "quantity", "object": 5, "text": "Order 1523 is for 5."}
    graph.add_facts([stated])
    assert graph.correct(graph.facts()[0].id, object="7").text == "Order 1523 is for 7."


def test_an_event_cannot_be_given_an_end(graph):
    graph.add_facts([{"subject": "Mia", "relation": "ran", "object": "a marathon", "cardinality": "event"}])
    with pytest.raises(InvalidInput, match="never ends"):
        graph.correct(graph.facts()[0].id, valid_to="2030-01-01")
    assert graph.decisions() == []


def test_a_synonym_may_name_a_relation_as_it_was_stated(graph):
    state(graph, "Mia", "works for", "Fennick", "2020-01-01")
    state(graph, "Mia", "toils at", "Harrow", "2022-01-01")
    graph.add_synonym("toils at", "works for")
    assert len({fact.relation for fact in graph.facts()}) == 1
