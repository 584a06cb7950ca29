"""Fills the graphs that are measured. A graph that is already full is left as it is."""

import itertools
import random
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

from conversations import Chat, locomo_samples

from hitherto import Graph, Memory, NotFound

_FACTS_AN_ENTITY = 10


def chat_graph(memory: Memory, chat: Chat) -> Graph:
    graph = memory.graph(chat.name)
    fill(graph, graph.add_episodes, chat.episodes, 100)
    return graph


def fact_graph(memory: Memory, data: Path, count: int) -> Graph:
    graph = memory.graph(f"facts-{count}")
    fill(graph, graph.add_facts, made_up_facts(data, count), 1000)
    return graph


def fill(
    graph: Graph, add: Callable[..., object], items: Sequence[dict[str, Any]], batch: int, skip: int = 0
) -> None:
    """The graph's first `skip` episodes came from elsewhere."""
    stored = 0
    with suppress(NotFound):
        graph.wait()
        stored = graph.status().episodes
    for start in range(stored - skip, len(items), batch):
        add(items[start : start + batch])
    graph.wait()


def repeated_turns(chats: dict[str, list[Chat]], round: int) -> list[dict[str, Any]]:
    """All of LoCoMo as one graph's episodes. Each round comes in new threads, two years after the last."""
    return [
        turn
        | {name: f"{round}.{chat.name}.{turn[name]}" for name in ("id", "thread")}
        | {"at": turn["at"] + round * timedelta(days=730)}
        for chat in chats["LoCoMo"]
        for turn in chat.episodes
    ]


def sentences(data: Path) -> list[str]:
    """LoCoMo's own summaries of its turns."""
    return [
        " ".join(observation[0].split())
        for sample in locomo_samples(data)
        for session in sample["observation"].values()
        for observations in session.values()
        for observation in observations
    ]


def made_up_facts(data: Path, count: int) -> list[dict[str, str]]:
    """Those sentences, retold as often as it takes, as facts that join entities at random."""
    chance, entities = random.Random(count), range(count // _FACTS_AN_ENTITY)
    texts = _retold(data, sentences(data))
    facts = []
    for text in itertools.islice(texts, count):
        subject, object = (f"thing {number}" for number in chance.sample(entities, 2))
        facts.append({"subject": subject, "relation": "goes with", "object": object, "text": text})
    return facts


def _retold(data: Path, sentences: list[str]) -> Iterator[str]:
    """The sentences, and then the same about one set of other people after another."""
    names = [sample["conversation"][f"speaker_{side}"] for sample in locomo_samples(data) for side in "ab"]
    pattern = re.compile(rf"\b(?:{'|'.join(names)})\b")
    syllables = [consonant + vowel for consonant in "bdklmnrstv" for vowel in "aeiou"]
    for ending in itertools.chain([""], map("".join, itertools.product(syllables, repeat=2))):
        yield from (pattern.sub(rf"\g<0>{ending}", sentence) for sentence in sentences)
