"""What a large graph costs beside latency: the wait after a start, memory, and the hits that it misses."""

import shutil
from functools import partial
from pathlib import Path
from statistics import fmean, median
from unittest.mock import patch

from bench import Bench, Table
from plain_store import GRAPH, plain_store
from serving import serving
from size import allocations
from speed import LARGE, searcher
from timing import elapsed, queries

from hitherto import Graph
from hitherto.retrieval.ranking.scoring import SearchSession

_QUERIES = 200


def scale(bench: Bench) -> Table:
    heading = ["Facts", "Share of the exact top ten", "Index, bytes a fact"]
    rows = [[*heading, "First query, in embeddings", "The same with no snapshot"]]
    for size in (size for size in bench.sizes if size >= LARGE // 10):
        folder, unaided = plain_store(bench, size), ""
        if size <= LARGE:  # at a million this takes half a minute
            shutil.rmtree(folder / "hitherto.db-cache", ignore_errors=True)
            unaided = _first_query(bench, folder)  # that server leaves a snapshot as it stops
        overlap, held = _in_process(bench, folder)
        rows.append(
            [f"{size:,}", f"{overlap:.3f}", f"{held / size:,.0f}", _first_query(bench, folder), unaided]
        )
    return rows


def _first_query(bench: Bench, folder: Path) -> str:
    texts = queries(bench, 50)
    with serving(folder) as client:
        first = elapsed(searcher(client, GRAPH), texts[0])
        embedding = median(elapsed(bench.embedder.embed_query, text) for text in texts)
    return f"{first / embedding:,.0f} ({first:,.0f} ms)"


def _in_process(bench: Bench, folder: Path) -> tuple[float, int]:
    """The share of the exact hits that a search finds, and the bytes that its index holds."""
    texts = queries(bench, _QUERIES)[:_QUERIES]
    for text in texts:
        bench.remembered.embed_query(text)
    with bench.memory(folder.name, workers=0) as memory:
        memory.graph(GRAPH).search(texts[0])  # so that there is a snapshot, and every module is loaded
    with bench.memory(folder.name, workers=0) as memory:
        graph = memory.graph(GRAPH)
        with allocations() as held:
            graph.search(texts[0])
        found = _hits(graph, texts)
        with patch("hitherto.retrieval.retriever.SearchSession", partial(SearchSession, exact=True)):
            exact = _hits(graph, texts)
    return fmean(len(ours & best) / len(best) for ours, best in zip(found, exact, strict=True)), held[0]


def _hits(graph: Graph, texts: list[str]) -> list[set[str]]:
    return [{hit.id for hit in graph.search(text).hits} for text in texts]
