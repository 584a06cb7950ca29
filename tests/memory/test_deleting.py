import tempfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hitherto import Memory, NotFound
from support.graphs import exported, say, true_at
from support.replay import at

LINES = [
    "I live in Leeds.",
    "I moved to York last month.",
    "I play the oboe.",
    "I gave up the oboe.",
    "My sister is called Ondrea.",
    "She works at Hallow Labs.",
    "I own a kayak.",
    "I sold the kayak.",
    "I work at Hallow Labs.",
    "I quit my job.",
]
stories = st.lists(st.sampled_from(LINES), min_size=2, max_size=6)


def told(lines):
    return [
        {"id": f"e{n}", "content": line, "speaker": "Mia", "at": f"20{10 + n}-06-15"}
        for n, line in enumerate(lines)
    ]


def new_graph(embedder, folder, name):
    return Memory(folder, embedder=embedder, clock=lambda: at("2026-01-01")).graph(name)


def contents(graph):
    return exported(graph, "claim", "fact", "mention", "entity", "alias", "vector", "reliance")


@pytest.mark.full
@settings(max_examples=20)
@given(stories, st.integers(0, 5))
def test_deleting_an_episode_leaves_the_graph_as_if_it_had_never_come(embedder, lines, index):
    episodes = told(lines)
    gone = episodes[index % len(episodes)]
    with tempfile.TemporaryDirectory() as folder:
        with_it, without = (new_graph(embedder, folder, name) for name in ("with", "without"))
        with_it.add_episodes(episodes)
        with_it.delete_episode(gone["id"])
        without.add_episodes(episode for episode in episodes if episode is not gone)
        # A pronoun may have found nobody, or somebody else, while the episode stood in the way.
        if not any(line.startswith("She") for line in lines):
            assert contents(with_it) == contents(without)
        assert gone["id"] not in {id for fact in with_it.facts() for id in fact.episodes}


@pytest.mark.full
@settings(max_examples=20)
@given(
    st.lists(st.sampled_from(LINES[:4] + LINES[6:]), min_size=2, max_size=5),
    st.randoms(use_true_random=False),
)
def test_any_order_of_arrival_gives_the_same_history(embedder, lines, random):
    def history(graph):
        return sorted((f.valid_from, f.text, str(f.valid_to), f.episodes) for f in graph.facts())

    with tempfile.TemporaryDirectory() as folder:
        in_order, shuffled = (new_graph(embedder, folder, name) for name in ("a", "b"))
        in_order.add_episodes(told(lines))
        for episode in random.sample(told(lines), len(lines)):
            shuffled.add_episodes([episode])
        assert history(shuffled) == history(in_order)


def test_deleting_an_ending_revives_the_fact_with_its_id(graph):
    say(graph, "I play the oboe.", "2024-01-01")
    before = graph.facts()
    ending = say(graph, "I gave up the oboe.", "2025-01-01")
    assert before[0].text not in true_at(graph)
    graph.delete_episode(ending)
    assert graph.facts() == before


def test_a_name_that_a_later_episode_borrowed_goes_too(graph, clock):
    first = say(graph, "My sister is called Ondrea.", "2024-01-01T10:00")
    say(graph, "She works at Hallow Labs.", "2024-01-01T10:01")
    assert "Ondrea works at Hallow Labs" in true_at(graph)
    then = clock()
    graph.delete_episode(first)
    assert "ondrea" not in str(exported(graph)).lower()
    assert "Ondrea" not in true_at(graph, known_at=then) + graph.context("Ondrea").text


def test_an_alias_goes_with_the_episode_that_gave_it(graph):
    named = graph.add({"account_id": "AC-77", "name": "Wicker Studio", "plan": "Sprout"}, at="2024-01-01")
    graph.add({"account_id": "AC-77", "region": "north"}, at="2024-02-01")
    assert graph.history("AC-77").entity.name == "Wicker Studio"
    graph.delete_episode(named)
    assert "wicker" not in str(exported(graph)).lower()
    assert "north" in true_at(graph)


def test_deleting_what_is_not_there_says_so(graph):
    say(graph, "Hello.")
    with pytest.raises(NotFound, match="no episode 'nope'"):
        graph.delete_episode("nope")


def test_a_correction_goes_with_the_episode_whose_words_it_repeats(graph):
    facts = [
        {"id": word, "subject": "Hesper", "relation": "knows", "object": word} for word in ("plumtide", "chs")
    ]
    graph.add_facts(facts)
    secret, typo = (next(f for f in graph.facts() if f.object == word) for word in ("plumtide", "chs"))
    graph.correct(graph.correct(secret.id, valid_from="2020-01-01").id, valid_to="2031-01-01")
    graph.correct(typo.id, object="chess")
    graph.delete_episode("plumtide")
    graph.delete_episode("chs")
    assert "plumtide" not in str(exported(graph)) and true_at(graph) == "Hesper knows chess."
