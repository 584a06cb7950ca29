"""What one more write costs after a long history, against a short one.

    python benchmarks/history.py [--long 20000] [--only facts record chat unchanged]

Each write is a waiting one, so it includes extraction, the index and summaries. The two graphs take turns,
and the figures are medians of processor time. The histories are built in bulk, through the facts route.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from hitherto import Graph, Memory

START = datetime(2020, 1, 1, tzinfo=UTC)
SHORT, ROUNDS = 200, 9
STATES = ("starting", "healthy", "degraded", "draining", "stopped")
TOWNS = ("Leeds", "York", "Hove", "Bath", "Derby", "Perth", "Truro")
RECORD = {
    "customer_id": "C-1042",
    **{f"setting_{letter}": f"value {letter}" for letter in "abcdefghijklmnopqrs"},
}

Write = Callable[[Graph, int], object]


def hour(number: float) -> datetime:
    return START + timedelta(hours=number)


def status(number: int, at: float | None = None) -> dict:
    fact = {"subject": "the gateway", "relation": "status", "object": STATES[number % len(STATES)]}
    return fact | {"cardinality": "single", "valid_from": hour(number if at is None else at)}


def home(number: int) -> dict:
    town = TOWNS[number % len(TOWNS)]
    return {"subject": "Mia", "relation": "lives in", "object": town, "valid_from": hour(number)}


def record(number: int) -> dict:
    return {"kind": "json", "at": hour(number), "content": {"device_id": "D-77", "state": STATES[number % 5]}}


def unchanged(day: int) -> dict:
    return {"kind": "json", "at": hour(24 * day), "content": RECORD}


def move(graph: Graph, number: int) -> None:
    graph.add(f"I moved to {TOWNS[number % len(TOWNS)]}.", speaker="Mia", at=hour(number))


def compare(name: str, graphs: dict[int, Graph], write: Write) -> None:
    """`graphs` are by the length of their history. `write` is given the number of the next update."""
    times: dict[int, list[float]] = {size: [] for size in graphs}
    for round in range(-2, ROUNDS):
        for size, graph in graphs.items():
            began = time.process_time()
            write(graph, size + round + 2)
            times[size] += [1000 * (time.process_time() - began)] * (round >= 0)
    (few, short), (many, long) = ((size, statistics.median(own)) for size, own in times.items())
    print(f"| {name} | {few:,}: {short:.1f} ms | {many:,}: {long:.1f} ms | {long / short:.2f} |", flush=True)


def built(memory: Memory, name: str, sizes: tuple[int, int], add: str, item: Callable[[int], dict]):
    graphs = {size: memory.graph(f"{name}-{size}") for size in sizes}
    for size, graph in graphs.items():
        for first in range(0, size, 1000):
            getattr(graph, add)(
                [item(number) for number in range(first, min(first + 1000, size))], wait=False
            )
        graph.wait()
    return graphs


def facts(memory: Memory, long: int) -> None:
    graphs = built(memory, "facts", (SHORT, long), "add_facts", status)
    compare("One more value of a fact", graphs, lambda graph, n: graph.add_facts([status(n)]))

    def backfill(graph: Graph, number: int) -> None:
        graph.add_facts([{**status(number + 2, number - number // 200 * 100 + 0.5), "id": f"late-{number}"}])

    compare("A value from the middle of its history", graphs, backfill)
    compare("Deleting that value", graphs, lambda graph, n: graph.delete_episode(f"late-{n}"))


def chat(memory: Memory, long: int) -> None:
    compare("A move, told in chat", built(memory, "chat", (SHORT, long), "add_facts", home), move)


def updates(memory: Memory, long: int) -> None:
    graphs = built(memory, "record", (SHORT, long), "add_episodes", record)
    compare("One more update of a JSON record", graphs, lambda graph, n: graph.add_episodes([record(n)]))


def daily(memory: Memory, long: int) -> None:
    graphs = built(memory, "unchanged", (3, 365), "add_episodes", unchanged)
    sizes = [len(graph.search("setting a").hits[0].model_dump_json()) for graph in graphs.values()]
    compare("An unchanged record of 20 fields", graphs, lambda graph, n: graph.add_episodes([unchanged(n)]))
    print(f"| A hit on it | 3: {sizes[0]:,} bytes | 365: {sizes[1]:,} bytes | {sizes[1] / sizes[0]:.2f} |")


CASES = {"facts": facts, "chat": chat, "record": updates, "unchanged": daily}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--long", type=int, default=20_000, help="the length of the long history")
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    arguments = parser.parse_args()
    print("| Write | Short history | Long history | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, Memory(folder) as memory:
        for name in arguments.only:
            CASES[name](memory, arguments.long)


if __name__ == "__main__":
    main()
