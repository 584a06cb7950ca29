"""The indexes of recently used graphs, within a budget of bytes."""

import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar, cast

from hitherto import metrics
from hitherto.errors import NotFound
from hitherto.graph.records import Decision
from hitherto.graph.stores.base import GraphInfo, Reader, Store
from hitherto.graph.timeline.decisions import Decisions
from hitherto.retrieval.index.base import Index, Touched

IndexT = TypeVar("IndexT", bound=Index)

_ENTRY_BYTES = 2000
_DECISION_BYTES = 1000


class _CachedGraph:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.indexes: dict[type[Index], Index] = {}
        self.decision_records: list[Decision] = []
        self.decisions = Decisions()
        self.decisions_seen: GraphInfo | None = None
        self.embedder = ""
        self.nbytes = 0


class IndexView:
    """One graph at one revision. An index is loaded, or brought up to date, when first asked for."""

    def __init__(self, reader: Reader, entry: _CachedGraph, languages: tuple[str, ...]) -> None:
        self._languages = languages
        self.reader = reader
        self.graph = reader.graph
        self.changed = False
        self._entry = entry
        self._used: set[type[Index]] = set()
        self._changes: dict[GraphInfo, Touched | None] = {}

    def index(self, kind: type[IndexT]) -> IndexT:
        if kind in self._used:
            return cast(IndexT, self._entry.indexes[kind])
        index = self._entry.indexes.get(kind)
        if index is None or index.seen != self.graph:
            # Out of the cache meanwhile: if the store fails half-way, no half-updated index is left.
            self._entry.indexes.pop(kind, None)
            self.changed = True
            touched = None if index is None or index.mostly_dead else self._since(index.seen)
            if index is None or touched is None:
                index = kind()
                index.languages = self._languages
            with metrics.timed("index"):
                index.update(self.reader, touched)
            self._entry.indexes[kind] = index
            metrics.count("index_cache", "load" if touched is None else "update")
        else:
            metrics.count("index_cache", "hit")
        self._used.add(kind)
        return cast(IndexT, index)

    def decisions(self) -> Decisions:
        entry = self._entry
        if entry.decisions_seen != self.graph:
            touched = self._since(entry.decisions_seen)
            if touched is None or touched.get("Decision"):
                entry.decision_records = self.reader.find(Decision)
                entry.decisions = Decisions(entry.decision_records)
                self.changed = True
            entry.decisions_seen = self.graph
        return entry.decisions

    def _since(self, seen: GraphInfo | None) -> Touched | None:
        if seen is None:
            return None
        if seen not in self._changes:
            self._changes[seen] = self.reader.changes_since(seen)
        return self._changes[seen]


class IndexCache:
    """The graph used last is always kept, even if it alone is over the budget."""

    def __init__(self, store: Store, budget: int, languages: tuple[str, ...] = ()) -> None:
        self._languages = languages
        self.nbytes = 0
        self._store = store
        self._budget = budget
        self._lock = threading.Lock()
        self._entries: OrderedDict[str, _CachedGraph] = OrderedDict()

    def last_embedder(self, graph: str) -> str:
        """The embedder that the graph had when last opened, or ""."""
        entry = self._entries.get(graph)
        return entry.embedder if entry else ""

    @contextmanager
    def open(self, graph: str) -> Iterator[IndexView]:
        """Lock a graph's indexes. To avoid deadlock, open several graphs in order of id."""
        with self._lock:
            entry = self._entries.get(graph) or self._entries.setdefault(graph, _CachedGraph())
            self._entries.move_to_end(graph)
        view = None
        try:
            # The lock comes first, so that no index is ahead of the snapshot that its hits are read from.
            with entry.lock, self._store.read(graph) as reader:
                entry.embedder = reader.graph.embedder
                view = IndexView(reader, entry, self._languages)
                try:
                    yield view
                finally:
                    if view.changed or not entry.nbytes:
                        self._update_size(graph, entry)
        except NotFound:
            if view is None:
                self.forget(graph)
            raise

    def forget(self, graph: str) -> None:
        with self._lock:
            if entry := self._entries.pop(graph, None):
                self.nbytes -= entry.nbytes

    def _update_size(self, graph: str, entry: _CachedGraph) -> None:
        nbytes = sum(index.nbytes for index in entry.indexes.values())
        nbytes += _ENTRY_BYTES + _DECISION_BYTES * len(entry.decision_records)
        with self._lock:
            if self._entries.get(graph) is entry:
                self.nbytes += nbytes - entry.nbytes
                entry.nbytes = nbytes
            while self.nbytes > self._budget and len(self._entries) > 1:
                self.nbytes -= self._entries.popitem(last=False)[1].nbytes
