"""Times ingestion and search on SQLite and PostgreSQL, in one run: `python benchmarks/stores.py`.

It starts PostgreSQL on loopback, as the tests do. With --bolt it also times the Bolt server at
HITHERTO_TEST_BOLT_URL, or else the stand-in of the tests, and counts what a fact takes there.
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from hitherto import Memory
from hitherto.graph.records import KINDS, FeedEntry
from hitherto.graph.stores.memgraph import schema
from hitherto.graph.stores.memgraph.bolt import Bolt
from hitherto.serve.evaluation import read_stories
from support.bolt import bolt_server, fresh, tidy
from support.dialect import memgraph_dialect
from support.postgres import postgres_server, round_trips

STORIES = read_stories(None)[::2]
EPISODES = [
    episode.model_copy(update={"id": f"{story.id}-{episode.id}", "thread": story.id})
    for story in STORIES
    for episode in story.episodes
]
EPISODES.sort(key=lambda episode: episode.at)
QUERIES = [story.checks[0].query for story in STORIES]
SINGLY = 20
ROUNDS = 6


def measure(label, memory, sent):
    """Returns the graph that it filled."""
    memory.graph(fresh()).add_episodes(EPISODES[:SINGLY])  # loads the models, and warms the server
    graph = memory.graph(fresh())
    steps = {
        "episode, in bulk": (graph.add_episodes, [EPISODES[:-SINGLY]], len(EPISODES) - SINGLY),
        "episode, added singly": (graph.add_episodes, [[episode] for episode in EPISODES[-SINGLY:]], 1),
        "search": (graph.search, QUERIES, 1),
    }
    for step, (call, arguments, each) in steps.items():
        before = time.perf_counter(), time.process_time(), len(sent)
        for argument in arguments:
            call(argument)
        after = time.perf_counter(), time.process_time(), len(sent)
        wall, cpu, trips = ((b - a) / each / len(arguments) for a, b in zip(before, after, strict=True))
        print(f"{label:11}{step:22}{wall * 1000:7.1f} ms{cpu * 1000:7.1f} ms of CPU{trips:7.1f} round trips")
    graph.wait()
    return graph


def count(url, graph, index_bytes):
    """The change feed is left out, since its length is bounded."""
    totals = Counter({"bytes of search index": index_bytes})
    with closing(Bolt(url, "", "")) as bolt:
        for kind in (kind for kind in KINDS if kind is not FeedEntry):
            nodes = f"MATCH (n:{schema.label(kind)} {{graph: $graph}})"
            totals["relationships"] += bolt.run(f"{nodes}-[r]->() RETURN count(r)", graph=graph)[0][0]
            for (node,) in bolt.run(f"{nodes} RETURN properties(n)", graph=graph):
                totals.update([kind.stored_as, "nodes"])
                totals["bytes of properties"] += sum(map(size, node.values()))
                # One more for the unique constraint.
                totals["index entries"] += 1 + sum(index[0] in node for index in schema.indexes(kind))
    print(f"{len(EPISODES)} episodes gave {totals['Fact']} facts. For each fact:")
    for name in ["Episode", "Vector", *filter(str.islower, totals)]:
        print(f"  {totals[name] / totals['Fact']:8.1f} {name}")


def size(value):
    return len(value.encode()) if isinstance(value, str) else 8


def compare(embedded, remote):
    """Both graphs hold the same. They take turns at each query, so a busy moment slows both alike."""
    for step, rounds in (("search", ROUNDS), ("context", 1)):
        times = {embedded: [], remote: []}
        for number, query in enumerate(QUERIES * (rounds + 1)):
            for graph in (embedded, remote) if number % 2 else (remote, embedded):
                began = time.perf_counter()
                getattr(graph, step)(f"{query} ({number})")  # no query comes twice, so none is cached
                times[graph].append(1000 * (time.perf_counter() - began))
        ours, theirs = (statistics.median(each[len(QUERIES) :]) for each in times.values())
        print(f"{step} p50: SQLite {ours:.2f} ms, PostgreSQL {theirs:.2f} ms, ratio {theirs / ours:.2f}")


def measure_bolt():
    with bolt_server() as url, tidy(url), Memory(store=url) as memory:
        with memgraph_dialect() as sent:
            graph = measure("Bolt", memory, sent)
        for scope in ("episodes", "entities"):
            graph.search(QUERIES[0], scope=scope)
        id = memory._components.store.find_graph("default", graph.name).id
        count(url, id, memory._components.retriever._cache._entries[id].nbytes)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bolt", action="store_true", help="also measure the Bolt store")
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        Memory(folder) as embedded,
        postgres_server(durable=True) as server,
        Memory(store=server.url) as remote,
    ):
        graphs = [measure("SQLite", embedded, [])]
        with round_trips() as sent:
            graphs.append(measure("PostgreSQL", remote, sent))
        print(f"On a graph of {graphs[0].status().facts} facts, {remote._components.store.describe()}:")
        compare(*graphs)
    if arguments.bolt:
        measure_bolt()


if __name__ == "__main__":
    main()
