"""Compares a turn of a chat in a thread of 5,000 messages with one in a thread of 500.

There are two chats. In "varied" the user's messages are all different, and come from the judge's training
scenes. In "routine" the user says the same few things again and again, so facts gather many sources and
slots gather long histories. Each thread has a graph to itself, and each chat a process.

The judge reads about 19 messages a second, so a stand-in takes its place: it calls every sentence that is
no question a statement, and ends nothing. While a thread is built, the search for what to ask it is skipped
too. Rules still end a fact when another value replaces it. The embedder is the default one, and each distinct
text that is stored is embedded once. Queries are always embedded. The short and the long thread take turns,
and times are the processor's, so a busy machine slows both alike.
"""

import argparse
import random
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from itertools import count, islice
from pathlib import Path
from statistics import median
from typing import Any
from unittest.mock import patch

import numpy as np

from hitherto import Memory
from hitherto.ingest.invalidation.learned import LearnedInvalidator
from hitherto.models.judge.inputs import KINDS, VERDICTS
from hitherto.models.settings import ModelSettings, make_embedder

_SCENES = Path(__file__).parents[1] / "training/data/scenes/life.txt"
_START = datetime(2025, 1, 1, tzinfo=UTC)
_REPLIES = ("Noted.", "Tell me more about that.", "That makes sense. What happens next?", "Good to know.")
_ROUTINE = {
    "I live in {}.": ("Leeds", "York", "Bath", "Derby", "Hull"),
    "I like {}.": ("green tea", "jazz", "cycling", "chess", "sushi", "gardening", "opera"),
    "I work at {}.": ("Acme", "Globex", "Initech"),
    "Can you tell me more about {}?": ("Leeds", "jazz", "Acme", "chess"),
}
_RESENT, _WARM_UP = 20, 3


class StandInJudge:
    def kinds(self, sentences: Sequence[str]) -> list[dict[Any, float]]:
        return [{k: float(k == "state" and not s.endswith("?")) for k in KINDS} for s in sentences]

    def verdicts(self, pairs: Sequence[Any]) -> list[dict[Any, float]]:
        return [{verdict: float(verdict == "keep") for verdict in VERDICTS} for _ in pairs]

    def fidelity(self, sentence: str, source: Any) -> float:
        return 1.0


class RememberingEmbedder:
    def __init__(self) -> None:
        model = make_embedder(ModelSettings())
        self.name, self.embed_query = model.name, model.embed_query
        self._stored = cache(lambda text: model.embed([text])[0])

    def embed(self, texts: Sequence[str]) -> Any:
        return np.array([self._stored(text) for text in texts])


def varied() -> Iterator[str]:
    lines = (line.partition(": ")[2] for line in _SCENES.read_text(encoding="utf-8").splitlines())
    return iter(dict.fromkeys(filter(None, lines)))


def routine() -> Iterator[str]:
    chance = random.Random(0)
    while True:
        form = chance.choice(list(_ROUTINE))
        yield form.format(chance.choice(_ROUTINE[form]))


def messages(said: Iterator[str]) -> Iterator[dict[str, Any]]:
    for turn, text in zip(count(), said):
        at = _START + timedelta(minutes=30 * turn)
        yield {"role": "user", "speaker": "Ana", "content": text, "at": at}
        yield {"role": "assistant", "content": _REPLIES[turn % 4], "at": at + timedelta(minutes=1)}


class Chat:
    def __init__(self, memory: Memory, said: Callable[[], Iterator[str]], length: int) -> None:
        self._graph = memory.graph(f"{said.__name__}-{length}")
        self._thread = self._graph.thread("chat")
        self._history = list(islice(messages(said()), length))
        with patch.object(LearnedInvalidator, "invalidate", lambda *_: None):
            for start in range(0, length, 1000):
                self._thread.add_messages(self._history[start : start + 1000], wait=False)
            self._graph.wait()
        self.times: dict[str, list[float]] = defaultdict(list)

    def turn(self, text: str) -> None:
        """The user says something, and the app sends the last messages again along with it."""
        at = self._history[-1]["at"] + timedelta(minutes=1)
        self._history.append({"role": "user", "speaker": "Ana", "content": text, "at": at})
        self._time("add a message, and read it", lambda: self._thread.add_messages(self._history[-_RESENT:]))
        self._time("block, just after a write", self._thread.context)
        self._time("block", self._thread.context)
        self._time("window", self._thread.window)

    def _time(self, name: str, call: Callable[[], object]) -> None:
        began = time.process_time()
        call()
        self.times[name].append(1000 * (time.process_time() - began))


def measure(lengths: Sequence[int], turns: int, said: Callable[[], Iterator[str]]) -> str:
    with (
        tempfile.TemporaryDirectory() as folder,
        patch("hitherto.components.OnnxJudge", StandInJudge),
        Memory(folder, embedder=RememberingEmbedder()) as memory,
    ):
        chats = [Chat(memory, said, length) for length in lengths]
        for text in islice(said(), max(lengths), max(lengths) + _WARM_UP + turns):
            for chat in chats:
                chat.turn(text)
    rows = []
    for call in chats[0].times:
        short, long = (median(chat.times[call][_WARM_UP:]) for chat in chats)
        rows.append(f"| {said.__name__} | {call} | {short:.1f} | {long:.1f} | {long / short:.2f} |")
    return "\n".join(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lengths", type=int, nargs=2, default=(500, 5000))
    parser.add_argument("--turns", type=int, default=30)
    options = parser.parse_args()
    print("| Chat | Call | ms at {:,} | ms at {:,} | Ratio |\n|---|---|---|---|---|".format(*options.lengths))
    with ProcessPoolExecutor(2) as pool:
        print(*pool.map(partial(measure, options.lengths, options.turns), (varied, routine)), sep="\n")


if __name__ == "__main__":
    main()
