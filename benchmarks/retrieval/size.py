"""What growth costs: many graphs in one cache, and ingestion into a large graph."""

import gc
import sys
import time
import tracemalloc
from collections.abc import Iterator
from contextlib import contextmanager

from bench import Bench, Table
from stores import fill, repeated_turns
from timing import queries

_GRAPHS, _TURNS, _CACHE = 2000, 100, 256_000_000
_EARLY, _LATE = 5_000, 50_000


def memory(bench: Bench) -> Table:
    return [["Memory", "Measured"], _many_graphs(bench)]


def ingest(bench: Bench) -> Table:
    """The same ten people go on talking. Only the two rounds that are reported run the embedder."""
    rows = [["Episodes in the graph", "Facts", "CPU time an episode, ms"]]
    count = len(repeated_turns(bench.chats, 0))
    with bench.memory("ingest") as store:
        for name in store.graphs():
            store.graph(name).delete()
    for round in range(_LATE // count + 1):
        timed = round in (_EARLY // count, _LATE // count)
        with bench.memory("ingest", embedder=bench.embedder if timed else bench.remembered) as store:
            graph = store.graph("long")
            if round:
                graph.search("This loads the index.")
            began = time.process_time()
            fill(graph, graph.add_episodes, repeated_turns(bench.chats, round), 100, skip=round * count)
            cost, status = 1000 * (time.process_time() - began) / count, graph.status()
        print(f"{status.episodes:,} episodes, {cost:.1f} ms each", file=sys.stderr)
        if timed:
            rows.append([f"{round * count:,} to {status.episodes:,}", f"{status.facts:,}", f"{cost:.1f}"])
    return rows


def _many_graphs(bench: Bench) -> list[str]:
    names, query = [f"user-{number}" for number in range(_GRAPHS)], queries(bench, 0)[0]
    with bench.memory("many") as store:
        first = store.graph(names[0])
        fill(first, first.add_episodes, bench.chats["LoCoMo"][0].episodes[:_TURNS], _TURNS)
        lines, facts = list(first.export()), first.status().facts
        for name in set(names) - set(store.graphs()):
            store.graph(name).restore(lines)
    with bench.memory("many", workers=0, index_cache_bytes=_CACHE) as store:
        store.graph(names[0]).context(query)
        with allocations() as held:
            for name in names:
                if not store.graph(name).context(query).text:
                    raise SystemExit(f"{name} gave an empty block")
    what = f"{_GRAPHS:,} graphs of {_TURNS} turns and {facts} facts, after a context block from each"
    return [what, f"{held[0] / 1e6:,.0f} MB, with a cache of {_CACHE / 1e6:.0f} MB"]


@contextmanager
def allocations() -> Iterator[list[int]]:
    """Afterwards, the bytes that Python and NumPy still hold, and the most that they held."""
    held: list[int] = []
    tracemalloc.start()
    yield held
    gc.collect()
    held += tracemalloc.get_traced_memory()
    tracemalloc.stop()
