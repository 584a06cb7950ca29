"""How long a caller waits, over HTTP."""

import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from statistics import median

from bench import Bench, Table
from plain_store import GRAPH, plain_store
from serving import Client, serving
from stores import fact_graph, fill, made_up_facts, repeated_turns
from timing import Times, elapsed, measure, queries

LARGE = 100_000
_LARGE = f"facts-{LARGE}"


def latency(bench: Bench) -> Table:
    ours = {}
    for size in bench.sizes:
        with serving(plain_store(bench, size)) as client:
            ours[size] = measure(bench, searcher(client, GRAPH), queries(bench, 200))
    systems = {"Hitherto": ours}
    if bench.graphiti:
        from graphiti_search import graphiti_times

        systems["Graphiti"] = {size: graphiti_times(bench, size) for size in bench.sizes if size <= LARGE}
    if bench.plot:
        from plot import draw

        draw(systems, bench.plot)
    rows = [["Fact search", "Facts", "p50, ms", "p95, ms", "Embedding, ms", "p50 in embeddings"]]
    for name, measured in systems.items():
        for size, times in measured.items():
            figures = (f"{figure:,.1f}" for figure in (times.p50, times.p95, times.embedding))
            rows.append([name, f"{size:,}", *figures, f"{times.p50 / times.embedding:,.2f}"])
    return rows


def conditions(bench: Bench) -> Table:
    texts = queries(bench, 200)
    with serving(_store(bench), bench.reranker) as client:
        search = searcher(client, _LARGE)
        idle = measure(bench, search, texts)
        facts = measure(bench, searcher(client, "mixed"), texts)
        block = measure(bench, lambda text: client.post("mixed", "context", query=text), texts)
        rows = [
            _row("p95", idle.p95, idle.p50, "p50"),
            _row("Context block, p50, 10,000 facts and 2,960 turns", block.p50, facts.p50, "a fact search"),
        ]
        if bench.reranker:
            thorough = _thorough(bench, client)
            rows.append(
                _row("`thorough`, p95, same graph", thorough.p95, thorough.embedding, "the embedding")
            )
        rows.append(_row("First search after a new episode", _after_writes(bench, client), idle.p50, "p50"))
        for kind, items in (
            ("episodes", repeated_turns(bench.chats, 0)),
            ("facts", made_up_facts(bench.data, 20_000)),
        ):
            with _loading(client, kind, items):
                busy = measure(bench, search, texts)
            rows.append(_row(f"p95 while another graph loads {kind}", busy.p95, idle.p95, "the idle p95"))
    return [["At 100,000 facts, unless named", "ms", "Which is"], *rows]


def _store(bench: Bench) -> Path:
    with bench.memory("facts") as memory:
        fact_graph(memory, bench.data, LARGE)
        mixed, facts = memory.graph("mixed"), made_up_facts(bench.data, 10_000)
        fill(mixed, mixed.add_facts, facts, 1000)
        fill(mixed, mixed.add_episodes, repeated_turns(bench.chats, 0), 100, skip=len(facts))
    return bench.work / "facts"


def searcher(client: Client, graph: str, **options: str) -> Callable[[str], object]:
    def search(text: str) -> None:
        reply = client.post(graph, "search", query=text, **options)
        if not reply["hits"] or reply["degraded"]:
            raise SystemExit(f"a search of {graph} gave {reply}")

    return search


def _thorough(bench: Bench, client: Client) -> Times:
    return measure(bench, searcher(client, "mixed", scope="episodes", recipe="thorough"), queries(bench, 60))


def _after_writes(bench: Bench, client: Client) -> float:
    """The median over twenty messages, each of which gives a fact."""
    times, ids = [], []
    for number, text in enumerate(queries(bench, 15)):
        message = {"content": f"I own {number + 2} bicycles.", "speaker": f"Rider {number}"}
        ids += client.post(_LARGE, "episodes?wait=true", episodes=[message])["ids"]
        times.append(elapsed(searcher(client, _LARGE), text))
    for id in ids:
        client.call("DELETE", f"/v1/graphs/{_LARGE}/episodes/{id}")
    return median(times)


@contextmanager
def _loading(client: Client, kind: str, items: list[dict[str, object]]) -> Iterator[None]:
    """Another caller sends batch after batch to the same server."""
    graph, begun, enough = f"bulk-{uuid.uuid4().hex}", threading.Event(), threading.Event()

    def load() -> None:
        with closing(Client(client.port)) as loader:
            send = partial(loader.post, graph, f"{kind}?wait=true")
            try:
                for start in range(0, len(items), 100):
                    send(**{kind: items[start : start + 100]})
                    begun.set()
                    if enough.is_set():
                        return
            finally:
                begun.set()

    thread = threading.Thread(target=load)
    thread.start()
    begun.wait()
    yield
    if not thread.is_alive():
        raise SystemExit("the bulk load ended before the searches did")
    enough.set()
    thread.join()
    client.call("DELETE", f"/v1/graphs/{graph}")


def _row(name: str, time: float, yardstick: float, of: str) -> list[str]:
    return [name, f"{time:,.1f}", f"{time / yardstick:,.1f} times {of}"]
