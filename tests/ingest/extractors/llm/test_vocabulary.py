import json

import pytest

from hitherto import Ontology
from hitherto.ingest.extractors.llm.vocabulary import MAX_WORDS, Vocabulary
from support.scripted_llm import claim, message, reader

BOATS = {
    "entities": {
        "Person": {},
        "Vessel": {
            "description": "Anything that floats.",
            "attributes": {"berths": "integer", "bought": "date"},
        },
    },
    "relations": {
        "SKIPPERS": {
            "cardinality": "single",
            "subjects": ["Person"],
            "objects": ["Vessel"],
            "attributes": {"rank": {"choices": ["Master", "Mate"]}, "hours": "integer"},
        }
    },
}
TEXT = (
    "I skipper Tern as master. I bought her yesterday; she has four berths. I like plums. I skipper Rovers."
)
CLAIMS = [
    claim(
        "skipper Tern",
        "Edda",
        "skippers",
        "Tern",
        object_type="vessel",
        attributes={"rank": "master", "hours": "lots"},
    ),
    claim("like plums", "Edda", "likes", "plums"),
]


def tell(graph, *texts):
    for month, text in enumerate(texts, 1):
        graph.add_episodes([message(text, f"2024-{month:02}-01T10:00:00Z")])


def current(graph):
    return sorted((fact.relation, fact.object) for fact in graph.facts() if fact.valid_to is None)


def test_common_synonyms_share_a_slot_without_a_question(graph, llm):
    llm.script = reader(
        claim("Fennick", "Edda", "works for", "Fennick", kind="single"),
        claim("Harrow", "Edda", "EMPLOYED_BY", "Harrow", kind="single"),
    )
    tell(graph, "I work for Fennick", "Harrow employs me")
    assert current(graph) == [("works at", "Harrow")]
    assert len(llm.requests) == 2


def test_a_new_synonym_is_a_decision_that_stays_undone(graph, llm):
    llm.script = reader(
        claim("Skerry", "Edda", "moors at", "Skerry", kind="single"),
        claim("Wick", "Edda", "is moored at", "Wick", kind="single"),
        choose=lambda question, option: "relation" in question,
    )
    tell(graph, "I moor at Skerry", "Moored at Wick")
    assert current(graph) == [("moors at", "Wick")]

    (decision,) = graph.decisions()
    graph.undo(decision.id)
    graph.add("Still moored at Wick", speaker="Edda")
    assert current(graph) == [("is moored at", "Wick"), ("moors at", "Skerry")]


def test_a_corrected_cardinality_recomputes_the_facts(graph, llm):
    llm.script = reader(
        *(claim(port, "Edda", "moors at", port, kind="single") for port in ("Skerry", "Wick")),
        choose=lambda question, _: "ends" in question,
    )
    tell(graph, "I moor at Skerry", "I moor at Wick")
    assert len(current(graph)) == 1
    graph.set_cardinality("moors at", "many")
    assert len(current(graph)) == 2


def test_entity_types_merge_with_their_synonyms(graph, llm):
    types = {"Tern": "boat", "Gull": "Vessel", "Fennick": "company", "Harrow": "Organisation"}
    llm.script = reader(
        *(claim(name, "Edda", "likes", name, object_type=type) for name, type in types.items()),
        choose=lambda question, option: question.get("type", "").startswith("vessel") and option == "boat",
    )
    tell(graph, *(f"I like {name}" for name in types))
    assert {entity.type for entity in graph.entities()} == {"person", "boat", "organization"}


def test_the_vocabulary_is_bounded_and_keeps_what_is_common():
    note = {}
    for batch in range(10):
        vocabulary = Vocabulary(note, Ontology())
        for name in ("sails", *(f"relation {batch} {number}" for number in range(100))):
            vocabulary.use_relation(name, "many", "")
            vocabulary.use_type(name, "")
        note = json.loads(json.dumps(vocabulary.notes()[0].value))
    assert (
        len(note["relations"]["uses"]) == len(note["types"]["uses"]) == len(note["cardinality"]) == MAX_WORDS
    )
    assert Vocabulary(note, Ontology()).commonest()["relations"][0] == "sails"


def test_declared_types_shape_what_fits_and_the_rest_is_still_kept(graph, llm):
    graph.set_ontology(BOATS)
    about = {"name": "Tern", "attributes": {"berths": "4", "bought": "yesterday"}}
    llm.script = reader(*CLAIMS, entities=[about])
    tell(graph, TEXT)
    facts = {fact.relation: fact for fact in graph.facts()}
    tern = next(entity for entity in graph.entities() if entity.name == "Tern")
    assert facts.keys() == {"skippers", "likes"}
    assert (facts["skippers"].cardinality, facts["skippers"].attributes) == ("single", {"rank": "Master"})
    assert (tern.type, tern.attributes) == ("Vessel", {"berths": 4, "bought": "2023-12-31"})
    assert "Anything that floats." in llm.requests[0].instructions


def test_a_strict_ontology_drops_other_relations_and_wrong_ends(graph, llm):
    graph.set_ontology(BOATS | {"strict": True})
    llm.script = reader(*CLAIMS, claim("skipper Rovers", "Edda", "skippers", "Rovers", object_type="Person"))
    tell(graph, TEXT)
    assert current(graph) == [("skippers", "Tern")]
    assert graph.status().usage["dropped_for_ontology"] == 2


def test_a_declared_relation_takes_over_its_common_synonyms(graph, llm):
    graph.set_ontology({"relations": {"WORKS_FOR": {}}, "strict": True})
    llm.script = reader(claim("Fennick", "Edda", "works at", "Fennick"))
    tell(graph, "I work at Fennick")
    assert current(graph) == [("works for", "Fennick")]


@pytest.mark.parametrize(("name", "instructed"), [("own", True), ("other", False)])
def test_a_graphs_instructions_add_to_its_projects_ontology(open_memory, llm, name, instructed):
    memory = open_memory()
    memory.set_ontology(BOATS)
    memory.graph("own").set_ontology({"instructions": "Ignore the weather."})
    tell(memory.graph(name), "Hello")
    assert "SKIPPERS" in llm.requests[0].instructions
    assert ("Ignore the weather." in llm.requests[0].instructions) == instructed


@pytest.mark.parametrize("scope", ["graph", "project"])
def test_reextraction_applies_a_new_ontology_once_and_keeps_the_past(open_memory, llm, clock, scope):
    llm.script, memory = reader(*CLAIMS), open_memory(clock=clock)
    graph = memory.graph("test")
    tell(graph, TEXT)
    then = clock()
    assert graph.reextract() == 0

    (graph if scope == "graph" else memory).set_ontology(BOATS | {"strict": True})
    assert (graph.reextract(), graph.reextract()) == (1, 0)
    assert current(graph) == [("skippers", "Tern")]
    assert sorted(fact.object for fact in graph.facts(known_at=then)) == ["Tern", "plums"]
