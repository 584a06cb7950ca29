import numpy as np
import pytest

from hitherto import Conflict
from support.scripted_llm import claim, message, reader


def agree(question, option):
    return "entity" in question


def subjects(graph):
    return sorted(fact.subject for fact in graph.facts())


def tell(graph, llm, names, choose, together=False, **fields):
    things = ["skis", "tent", "canoe"]
    claims = [
        claim(f"{n} has {t}", n, "has", t, object_type="value", **fields)
        for n, t in zip(names, things, strict=False)
    ]
    llm.script = reader(*claims, choose=choose)
    episodes = [message(claim["quote"]) for claim in claims]
    for batch in [episodes] if together else [[episode] for episode in episodes]:
        graph.add_episodes(batch)


class Scatter:
    """No two texts are ever alike, not even a text and itself."""

    name = "scatter"
    random = np.random.default_rng(0)

    def embed_query(self, text):
        vector = self.random.normal(size=384).astype(np.float32)
        return vector / np.linalg.norm(vector)

    def embed(self, texts):
        return np.array([self.embed_query(text) for text in texts])


def test_an_exact_name_needs_neither_vectors_nor_the_model(open_memory, llm):
    graph = open_memory(embedder=Scatter()).graph("test")
    tell(graph, llm, ["QVRB", "qvrb", "the QVRB"], choose=lambda *_: False)
    assert [entity.name for entity in graph.entities()] == ["QVRB"]
    assert (graph.status().facts, len(llm.requests)) == (3, 3)


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize("names", [("Talitha Moss", "Talitha"), ("QVRB", "Quay Valuation Review Board")])
def test_a_like_name_is_the_same_entity_if_the_model_agrees(graph, llm, names, together):
    tell(graph, llm, names, agree, together)
    assert [{entity.name, *entity.aliases} for entity in graph.entities()] == [set(names)]


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize("leaving", ["Talitha", "Talitha Moss"])
def test_the_models_merge_can_be_undone_and_stays_undone(open_memory, llm, clock, leaving, together):
    graph, names = open_memory(clock=clock).graph("test"), ["Talitha", "Talitha Moss"]
    tell(graph, llm, names, agree, together)
    then = clock()
    assert graph.unmerge(leaving).undone_at
    assert subjects(graph) == names
    assert [(entity.name, entity.aliases) for entity in graph.entities()] == [(name, []) for name in names]
    assert [(hit.subject, hit.object) for hit in graph.search("skis", limit=1).hits] == [("Talitha", "skis")]
    assert len({fact.subject for fact in graph.facts(known_at=then)}) == 1
    with pytest.raises(Conflict):
        graph.unmerge(leaving)

    graph = open_memory(llm_model="another").graph("test")
    assert graph.reextract() == 2
    assert subjects(graph) == names


def test_a_retraction_outlives_an_unmerge(graph, llm):
    tell(graph, llm, ["Talitha Moss", "Talitha"], agree)
    graph.retract(next(fact.id for fact in graph.facts() if fact.object == "tent"))
    graph.unmerge("Talitha")
    assert [hit.object for hit in graph.search("tent").hits] == ["skis"]


@pytest.mark.parametrize("together", [True, False])
def test_spelling_alone_never_merges(graph, llm, together):
    tell(graph, llm, ["Maren Holt", "Maren Holtz"], lambda *_: False, together)
    assert llm.requests[-1].questions
    assert subjects(graph) == ["Maren Holt", "Maren Holtz"]


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize("names", [["Locker 417", "Locker 418"], ["Maren", "Maren's sister"]])
def test_some_differences_are_not_the_models_to_overrule(graph, llm, names, together):
    tell(graph, llm, names, agree, together)
    assert subjects(graph) == names


def test_an_alias_counts_only_if_the_episode_gives_it(graph, llm):
    llm.script = reader(
        claim("keeps geese", "Margarethe", "keeps", "geese"),
        claim("Peg rows", "Peg", "does", "rows"),
        entities=[{"name": "Margarethe", "aliases": ["Peg", "Maggie", "she"]}],
    )
    graph.add("Margarethe, or Peg as she prefers, keeps geese.")
    graph.add("Peg rows.")
    assert subjects(graph) == ["Margarethe", "Margarethe"]
    assert next(e for e in graph.entities() if e.name == "Margarethe").aliases == ["Peg"]


def test_the_model_chooses_between_two_people_with_one_first_name(graph, llm):
    people = ["Tomsa Greel", "Tomsa Hykes"]
    llm.script = reader(
        *(claim(f"{name} sings", name, "does", "sings") for name in people),
        claim("Tomsa bakes", "Tomsa", "does", "bakes"),
        entities=[{"name": name, "aliases": ["Tomsa"]} for name in people],
        choose=lambda question, option: "bakes" in question.get("entity", "") and "Hykes" in option,
    )
    graph.add("Tomsa Greel sings, and Tomsa Hykes sings.")
    graph.add("Tomsa bakes.")
    assert subjects(graph) == ["Tomsa Greel", "Tomsa Hykes", "Tomsa Hykes"]


def test_records_with_one_name_and_two_ids_stay_apart(graph, llm):
    for id in (7, 8):
        llm.script = reader(
            claim("Sprout", "Ilse", "plan", "Sprout", object_type="value"),
            entities=[{"name": "Ilse", "id": id}],
        )
        graph.add({"id": id, "name": "Ilse", "plan": "Sprout"})
    assert [entity.name for entity in graph.entities()] == ["Ilse", "Ilse"]


@pytest.mark.parametrize("together", [True, False])
def test_two_people_of_one_name_stay_apart(graph, llm, together):
    home = {"kind": "single"}
    claims = [
        claim("My brother Sam lives in Ayr", "Sam", "lives in", "Ayr", subject_who="my brother", **home),
        claim("Sam from work lives in Hull", "Sam", "lives in", "Hull", subject_who="from work", **home),
        claim("My colleague Sam rows", "Sam", "does", "rows", subject_who="my colleague"),
        claim("Sam left Hull for Goole", "Sam", "lives in", "Goole", **home),
    ]

    def same(question, option):
        return "Hull" in option and any(word in question.get("entity", "") for word in ("rows", "Goole"))

    llm.script = reader(*claims, choose=same)
    episodes = [message(each["quote"], f"2024-0{month}-01") for month, each in enumerate(claims, 1)]
    for batch in [episodes] if together else [[episode] for episode in episodes]:
        graph.add_episodes(batch)
    assert [entity.name for entity in graph.entities()].count("Sam") == 2
    assert [fact.object for fact in graph.facts() if fact.valid_to] == ["Hull"]
