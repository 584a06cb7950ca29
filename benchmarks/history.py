"""What one more write costs after a long history, against a short one.

    python benchmarks/history.py [--long 20000] [--only facts record unchanged]

Each write is a waiting one, so it includes extraction, the index and summaries. The two graphs take turns,
and the figures are medians of processor time. The histories are built in bulk, and meanwhile texts that
differ only in their digits share one vector. The timed writes embed everything.
"""

import argparse
import re
import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from functools import cache

import numpy as np

from hitherto import Graph, Memory
from hitherto.models.settings import ModelSettings, make_embedder

START = datetime(2020, 1, 1, tzinfo=UTC)
SHORT, ROUNDS = 200, 9
STATES = ("starting", "healthy", "degraded", "draining", "stopped")
TOWNS = ("Leeds", "York", "Hove", "Bath", "Derby", "Perth", "Truro")
RECORD = {
    "customer_id": "C-1042",
    **{f"setting_{letter}": f"value {letter}" for letter in "abcdefghijklmnopqrs"},
}

Write = Callable[[Graph, int, int], object]


class BulkEmbedder:
    """The default embedder. While `bulk` is set, it embeds each wording once."""

    def __init__(self) -> None:
        self._model = make_embedder(ModelSettings())
        self._once = cache(lambda text: self._model.embed([text])[0])
        self.name, self.embed_query, self.bulk = self._model.name, self._model.embed_query, False

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        if not self.bulk:
            return self._model.embed(texts)
        return np.stack([self._once(re.sub(r"\d+", "1", text)) for text in texts])


EMBEDDER = BulkEmbedder()


def hour(number: float) -> datetime:
    return START + timedelta(hours=number)


def home(number: float) -> dict:
    town = TOWNS[int(number) % len(TOWNS)]
    return {"subject": "Mia", "relation": "lives in", "object": town, "valid_from": hour(number)}


def record(number: int) -> dict:
    return {"kind": "json", "at": hour(number), "content": {"device_id": "D-77", "state": STATES[number % 5]}}


def unchanged(day: int) -> dict:
    return {"kind": "json", "at": hour(24 * day), "content": RECORD}


def compare(name: str, graphs: dict[int, Graph], write: Write) -> None:
    """`graphs` are by the length of their history. `write` is given that, and the number of the round."""
    times: dict[int, list[float]] = {size: [] for size in graphs}
    for round in range(-2, ROUNDS):
        for size, graph in graphs.items():
            began = time.process_time()
            write(graph, size, round + 2)
            times[size] += [1000 * (time.process_time() - began)] * (round >= 0)
    (few, short), (many, long) = ((size, statistics.median(own)) for size, own in times.items())
    print(f"| {name} | {few:,}: {short:.1f} ms | {many:,}: {long:.1f} ms | {long / short:.2f} |", flush=True)


def built(memory: Memory, name: str, sizes: tuple[int, int], add: str, item: Callable[[int], dict]):
    graphs = {size: memory.graph(f"{name}-{size}") for size in sizes}
    EMBEDDER.bulk = True
    for size, graph in graphs.items():
        for first in range(0, size, 1000):
            getattr(graph, add)(
                [item(number) for number in range(first, min(first + 1000, size))], wait=False
            )
        graph.wait()
    EMBEDDER.bulk = False
    return graphs


def facts(memory: Memory, long: int) -> None:
    graphs = built(memory, "facts", (SHORT, long), "add_facts", home)
    compare("One more value of a fact", graphs, lambda graph, size, n: graph.add_facts([home(size + n)]))

    def backfill(graph: Graph, size: int, n: int) -> None:
        graph.add_facts([home(size // 2 + n + 0.5) | {"object": "Wells", "id": f"late-{n}"}])

    def move(graph: Graph, size: int, n: int) -> None:
        graph.add(f"I moved to {TOWNS[n % len(TOWNS)]}.", speaker="Mia")

    compare("A value from the middle of its history", graphs, backfill)
    compare("Deleting that value", graphs, lambda graph, size, n: graph.delete_episode(f"late-{n}"))
    compare("One more value, told in chat", graphs, move)


def updates(memory: Memory, long: int) -> None:
    graphs = built(memory, "record", (SHORT, long), "add_episodes", record)
    compare(
        "One more update of a JSON record",
        graphs,
        lambda g, size, n: g.add_episodes([record(size + n)]),
    )


def daily(memory: Memory, long: int) -> None:
    graphs = built(memory, "unchanged", (3, 365), "add_episodes", unchanged)
    sizes = [len(graph.search("setting a").hits[0].model_dump_json()) for graph in graphs.values()]
    compare(
        "An unchanged record",
        graphs,
        lambda g, size, n: g.add_episodes([unchanged(size + n)]),
    )
    print(f"| A hit on it | 3: {sizes[0]:,} bytes | 365: {sizes[1]:,} bytes | {sizes[1] / sizes[0]:.2f} |")


CASES = {"facts": facts, "record": updates, "unchanged": daily}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--long", type=int, default=20_000, help="the length of the long history")
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    arguments = parser.parse_args()
    print("| Write | Short history | Long history | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, Memory(folder, embedder=EMBEDDER) as memory:
        for name in arguments.only:
            CASES[name](memory, arguments.long)


if __name__ == "__main__":
    main()
