"""The whole pipeline, with the real extractor and embedder, gives the same answers on every store."""

from contextlib import nullcontext
from typing import get_args

import pytest

from hitherto import Memory
from hitherto.schemas.requests import Search
from hitherto.serve.evaluation import read_stories
from support.bolt import fresh
from support.dialect import memgraph_dialect
from support.replay import at
from support.stored import comparable

pytestmark = pytest.mark.full

SCOPES = get_args(Search.model_fields["scope"].annotation)
# The first story of each kind.
STORIES = list({story.kind: story for story in reversed(read_stories(None))}.values())
FIRST_DAY, SECOND_DAY = at("2026-01-01"), at("2026-01-02")


@pytest.fixture
def on_both(tmp_path, where, embedder):
    """Runs a script on SQLite and on another store, and compares what it yields step by step."""

    def answers(script, name, **store):
        # A clock that ticked would count its readings, which threads make in any order.
        now = [FIRST_DAY]
        with Memory(tmp_path, embedder=embedder, clock=lambda: now[0], **store) as memory:
            return list(script(memory.graph(name), now))

    def compare(script):
        name = fresh()
        with memgraph_dialect() if where["store"].startswith("bolt") else nullcontext([True]) as sent:
            remote = answers(script, name, store=where["store"])
        assert sent
        for expected, actual in zip(answers(script, name), remote, strict=True):
            assert actual == expected
        return remote

    return compare


def ask(graph, query, **times):
    yield graph.facts(**times)
    yield graph.context(query, **times).text
    for scope in SCOPES:
        yield comparable(graph.search(query, scope=scope, **times).hits)


# The Bolt stand-in is slow. It meets the other stories' episodes in the next test.
@pytest.mark.parametrize(
    ("where", "story"),
    [*(("postgres", story) for story in STORIES), *(("bolt", story) for story in STORIES[:2])],
    ids=lambda value: getattr(value, "kind", value),
    indirect=["where"],
)
def test_a_story(on_both, story):
    def script(graph, now):
        for episode in story.episodes:
            graph.add_episodes([episode])
        for check in story.checks:
            for episode in check.delete:
                graph.delete_episode(episode)
            yield from ask(graph, check.query, as_of=check.as_of)
        yield graph.entities()

    assert any(on_both(script))


@pytest.mark.parametrize("where", ["postgres", "bolt"], indirect=True)
def test_one_graph_through_batches_decisions_and_deletions(on_both):
    episodes = [
        episode.model_copy(update={"id": f"{number}-{episode.id}"})
        for number, story in enumerate(STORIES)
        for episode in story.episodes
    ]
    home = {"subject": "Ada", "relation": "lives in", "cardinality": "single"}
    where = "Where does Ada live?"

    def script(graph, now):
        graph.add_episodes(episodes)
        graph.add_facts([home | {"id": "leeds", "object": "Leeds", "valid_from": "2020-01-01"}])
        yield from ask(graph, where)
        now[0] = SECOND_DAY
        graph.add_facts([home | {"id": "york", "subject": "Ada Byron", "object": "York"}])
        graph.merge("Ada Byron", "Ada")
        for episode in episodes[::5]:
            graph.delete_episode(episode.id)
        yield from ask(graph, where)
        yield from ask(graph, where, known_at=FIRST_DAY)
        yield graph.history("Ada")
        yield graph.search(where).hits[0].object
        graph.unmerge("Ada Byron")
        yield from ask(graph, where)

    answers = on_both(script)
    assert len(answers[0]) > len(STORIES)
    assert "York" in answers
