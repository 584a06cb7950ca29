import numpy as np
import pytest

from hitherto import InvalidInput, Unavailable
from support.fakes import WordEmbedder
from support.searching import chat, episodes, objects, state

WALK = {"methods": ["graph"]}


class Prefers:
    def __init__(self, word):
        self.word = word
        self.seen = []

    def score(self, query, texts):
        self.seen = list(texts)
        return np.array([self.word in text for text in texts], np.float32)


class Down:
    def score(self, query, texts):
        raise Unavailable("down")


@pytest.fixture
def chain(graph):
    links = ["Ana | knows | Ben", "Ben | knows | Cy", "Cy | knows | Dee", "Xan | knows | Yul"]
    chat(graph, *[(link.split()[-1], link, {"at": f"2025-01-0{n + 1}"}) for n, link in enumerate(links)])
    return graph


def test_keyword_alone_finds_only_words_and_vector_alone_finds_meaning(open_memory, embedder):
    graph = open_memory(embedder=embedder).graph("g")
    state(graph, "Ana | owns | a puppy", "Ana | filed | ticket ZX-4471", "Ana | drinks | tea")
    assert objects(graph, "dog", recipe={"methods": ["keyword"]}) == []
    assert objects(graph, "dog", recipe={"methods": ["vector"]})[0] == "a puppy"
    assert objects(graph, "4471", recipe={"methods": ["keyword"]}) == ["ticket ZX-4471"]


@pytest.mark.parametrize(("depth", "reached"), [(1, ["Ben"]), (2, ["Ben", "Cy"]), (6, ["Ben", "Cy", "Dee"])])
def test_a_walk_goes_out_from_the_origins_nearest_first(chain, depth, reached):
    options = {"recipe": WALK | {"depth": depth}, "origins": ["ana"]}
    assert objects(chain, "", **options) == episodes(chain, "", **options) == reached
    assert [hit.text for hit in chain.search("", scope="entities", **options).hits] == ["Ana", *reached]


def test_a_walk_does_not_cross_an_ended_fact(chain):
    chain.add("Ben | knows | Cy | ends", at="2025-06-01")
    options = {"recipe": WALK | {"depth": 6}, "origins": ["Ana"]}
    assert objects(chain, "", **options) == ["Ben"]
    assert objects(chain, "", as_of="2025-05-01", **options) == ["Ben", "Cy", "Dee"]


def test_without_origins_a_walk_starts_from_the_latest_episodes(chain):
    chat(chain, *[(f"n{n}", f"Xan | likes | thing{n}") for n in range(5)])
    assert set(objects(chain, "", recipe=WALK)) == {"Yul", *(f"thing{n}" for n in range(5))}


def test_rank_fusion_adds_reciprocal_ranks(graph):
    state(graph, "Ana | keeps | bees", "Ana | keeps | many old stamps", "Ben | sings | songs")
    hits = graph.search("keeps bees", explain=True, recipe={"fusion": "rank"}).hits
    for method in ("keyword", "vector"):
        assert hits[1].explanation[method] / hits[0].explanation[method] == pytest.approx(61 / 62)
    assert "keyword" not in hits[2].explanation


def test_mmr_puts_something_different_second(graph):
    chat(graph, *[(f"same{n}", "Ana likes green tea") for n in range(3)], kind="text")
    chat(graph, ("other", "Ana likes long walks by rivers"), ("far", "Taxes are due"), kind="text")
    assert episodes(graph, "Ana likes")[1].startswith("same")
    assert episodes(graph, "Ana likes", recipe={"rerankers": ["mmr"], "diversity": 0})[1].startswith("same")
    assert episodes(graph, "Ana likes", recipe={"rerankers": ["mmr"], "diversity": 0.7})[1] == "other"


def test_distance_prefers_what_is_near_the_centre(chain):
    recipe = {"rerankers": ["distance"], "depth": 3}
    assert objects(chain, "knows", recipe=recipe, centre="Ana") == ["Ben", "Cy", "Dee", "Yul"]
    assert objects(chain, "knows", recipe=recipe, centre="Xan")[0] == "Yul"
    with pytest.raises(InvalidInput, match="centre"):
        chain.search("knows", recipe=recipe)


def test_mentions_prefers_what_is_said_often(graph):
    chat(
        graph, *[(f"m{n}", "Ana | likes | strong black coffee") for n in range(4)], ("t", "Ana | likes | tea")
    )
    assert objects(graph, "Ana likes")[0] == "tea"
    assert objects(graph, "Ana likes", recipe={"rerankers": ["mentions"]})[0] == "strong black coffee"


def test_thorough_blends_the_cross_encoder_with_the_first_stage(open_memory):
    reranker = Prefers("fast")
    graph = open_memory(reranker=reranker).graph("g")
    state(graph, "Ana | owns | a bike", "Ana | owns | a fast bike", "Ana | eats | breakfast")
    assert objects(graph, "bike") == ["a bike", "a fast bike", "breakfast"]
    assert reranker.seen == []
    assert objects(graph, "bike", recipe="thorough") == ["a fast bike", "a bike", "breakfast"]
    assert "fast bike" in graph.context("bike", recipe="thorough", max_characters=110).text
    assert len(objects(graph, "bike", recipe={"rerankers": ["cross_encoder"], "candidates": 2})) == 3
    assert len(reranker.seen) == 2


def test_the_cross_encoder_reads_a_reply_with_its_question_and_a_date_if_one_is_asked_for(open_memory):
    reranker = Prefers("Rex")
    graph = open_memory(reranker=reranker).graph("g")
    chat(graph, ("q", "Your dog's name? Do tell."), ("a", "Rex."), ("b", "Why?"), thread="t", speaker="Ana")
    chat(graph, ("c", "Elsewhere."), thread="u")
    graph.search("dog", scope="episodes", recipe="thorough")
    assert {"Your dog's name? Ana: Rex.", "Ana: Why?", "Elsewhere."} < set(reranker.seen)
    graph.search("dog in January 2026", scope="episodes", recipe="thorough")
    assert "On 1 January 2026: Elsewhere." in reranker.seen


@pytest.mark.parametrize("reranker", [None, Down()])
def test_thorough_without_its_model_answers_as_balanced_and_says_so(open_memory, reranker):
    graph = open_memory(reranker=reranker).graph("g")
    state(graph, "Ana | owns | a bike", "Ana | owns | a boat")
    assert objects(graph, "boat", recipe="thorough") == objects(graph, "boat")
    assert graph.search("boat", recipe="thorough").degraded == ["reranker"]
    assert graph.context("boat", recipe="thorough").degraded == ["reranker"]
    assert graph.search("boat").degraded == []


def test_search_goes_on_by_keyword_while_the_embedder_is_down(open_memory):
    embedder = WordEmbedder()
    graph = open_memory(embedder=embedder).graph("g")
    state(graph, "Ana | owns | a bike", "Ana | owns | a boat")
    embedder.embed_query = lambda text: Down().score(text, [])
    results = graph.search("boat", recipe={"methods": ["vector"]})
    assert ([hit.object for hit in results.hits], results.degraded) == (["a boat"], ["embedder"])


def test_the_default_recipe_is_a_setting(chain, open_memory):
    def signals(graph):
        return set(graph.search("Ana knows", scope="episodes", explain=True).hits[0].explanation)

    assert signals(chain) - signals(open_memory(recipe="fast").graph(chain.name)) == {"facts"}


@pytest.mark.parametrize("scope", ["facts", "episodes", "entities"])
@pytest.mark.parametrize("recipe", ["fast", "balanced", {"rerankers": ["mentions", "distance", "mmr"]}])
def test_an_explanation_adds_up_to_the_score(chain, scope, recipe):
    centre = None if isinstance(recipe, str) else "Cy"
    hits = chain.search("Ben in January", scope=scope, recipe=recipe, centre=centre, explain=True).hits
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert [sum(hit.explanation.values()) for hit in hits] == pytest.approx([hit.score for hit in hits])
    assert chain.search("Ben", scope=scope).hits[0].explanation is None


@pytest.mark.parametrize(
    "recipe", ["quick", {"methods": []}, {"methods": ["bm25"]}, {"signals": {"dates": -1}}, {"dpeth": 2}]
)
def test_a_wrong_recipe_is_refused_by_name(chain, recipe):
    with pytest.raises(InvalidInput, match=r"^recipe"):
        chain.search("Ana", recipe=recipe)
