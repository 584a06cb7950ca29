"""Runs a search on the event loop when it is known to be quick, and otherwise on a thread.

Handing a search to a thread and back adds about half again to its time, since it moves to a core with cold
caches. But the loop must never wait for a network, or for an index to load.
"""

import asyncio
import time
from collections.abc import Callable, Hashable
from typing import TypeVar

from fastapi.concurrency import run_in_threadpool

from hitherto import Graph
from hitherto.schemas.requests import Search
from hitherto.services import hosting

T = TypeVar("T")

_QUICK_SECONDS = 0.02
_PLAIN_FIELDS = frozenset({"query", "scope", "limit", "as_of"})
_MAX_QUERY_LENGTH, _MAX_HITS = 500, 50
_MAX_REMEMBERED = 1000


class SearchDispatcher:
    """A search runs on the loop if it is alone, its index is ready, and the last one like it was quick."""

    def __init__(self) -> None:
        self._quick: dict[Hashable, None] = {}  # by graph and scope, oldest first
        self._running = 0

    async def run(self, graph: Graph, search: Search, work: Callable[[], T]) -> T:
        if not (hosting.searches_in_process(graph) and _is_plain(search)):
            return await run_in_threadpool(work)
        kind, result = (hosting.identity_of(graph), search.scope), None
        self._running += 1
        try:
            await asyncio.sleep(0)  # searches that arrived together are counted, and share the cores
            began = time.perf_counter()
            if kind in self._quick and self._running == 1:
                result = hosting.without_waiting(work)
            if result is None:
                result = await run_in_threadpool(work)
        finally:
            self._running -= 1
        self._note(kind, time.perf_counter() - began)
        return result

    def _note(self, kind: Hashable, seconds: float) -> None:
        self._quick.pop(kind, None)
        if seconds < _QUICK_SECONDS:
            self._quick[kind] = None
        if len(self._quick) > _MAX_REMEMBERED:
            del self._quick[next(iter(self._quick))]


def _is_plain(search: Search) -> bool:
    small = len(search.query) <= _MAX_QUERY_LENGTH and search.limit <= _MAX_HITS
    return small and (
        search.model_fields_set <= _PLAIN_FIELDS
        or search.model_dump(exclude_defaults=True).keys() <= _PLAIN_FIELDS
    )
