"""The indexes of recently used graphs, within a budget of bytes."""

import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from hitherto import metrics
from hitherto.errors import NotFound
from hitherto.graph.records import Decision, SummaryRecord
from hitherto.graph.stores.base import GraphInfo, Reader, Store
from hitherto.graph.timeline.decisions import Decisions
from hitherto.retrieval.index import snapshots
from hitherto.retrieval.index.base import Index, Touched
from hitherto.retrieval.index.gate import Gate, about_to_wait

IndexT = TypeVar("IndexT", bound=Index)

_ENTRY_BYTES = 2000
_DECISION_BYTES = 1000


class _CachedGraph:
    def __init__(self) -> None:
        self.gate = Gate()
        self.updating: dict[type, threading.Lock] = {}  # by kind of index
        self.indexes: dict[type[Index], Index] = {}
        self.sizes: dict[type[Index], int] = {}
        self.decision_records: list[Decision] = []
        self.decisions = Decisions()
        self.decisions_seen: GraphInfo | None = None
        self.users: tuple[GraphInfo | None, list[str]] = None, []
        self.embedder = ""
        self.nbytes = 0

    def lock(self, kind: type) -> threading.Lock:
        about_to_wait()
        return self.updating.setdefault(kind, threading.Lock())


class IndexView:
    """One graph at one revision. An index is loaded, or brought up to date, when first asked for."""

    def __init__(self, store: Store, reader: Reader, entry: _CachedGraph, languages: tuple[str, ...]) -> None:
        self.reader = reader
        self.graph = reader.graph
        self.changed = False
        self._store = store
        self._entry = entry
        self._languages = languages
        self._used: dict[type[Index], Index] = {}
        self._changes: dict[GraphInfo, Touched | None] = {}

    def index(self, kind: type[IndexT]) -> IndexT:
        if (index := self._used.get(kind)) is None:
            if (index := self._current(kind)) is None:
                with self._entry.lock(kind):
                    if (index := self._current(kind)) is None:
                        index = self._update(kind)
            self._used[kind] = index
        return index  # type: ignore[return-value]

    def decisions(self) -> Decisions:
        entry = self._entry
        if entry.decisions_seen != self.graph:
            with entry.lock(Decisions):
                touched = self._since(entry.decisions_seen)
                if touched is None or touched.get("Decision"):
                    entry.decision_records = self.reader.find(Decision)
                    entry.decisions = Decisions(entry.decision_records)
                    self.changed = True
                entry.decisions_seen = self.graph
        return entry.decisions

    def users(self) -> list[str]:
        """The name ids of the speakers who have a user summary."""
        seen, users = self._entry.users
        if seen != self.graph:
            users = [id for (id,) in self.reader.rows(SummaryRecord, ["subject"], kind="user")]
            self._entry.users = self.graph, users
        return users

    def _current(self, kind: type[Index]) -> Index | None:
        index = self._entry.indexes.get(kind)
        if index is None or index.seen != self.graph:
            return None
        metrics.count("index_cache", "hit")
        return index

    def _update(self, kind: type[Index]) -> Index:
        # Out of the cache meanwhile: if the store fails half-way, no half-updated index is left.
        index, how = self._entry.indexes.pop(kind, None), "update"
        self.changed = True
        with metrics.timed("index"):
            if (touched := self._catching_up(index)) is None and kind.has_snapshots:
                index = None  # its memory is freed first
                index, how = snapshots.read(self._store, kind(self._languages), self.reader), "snapshot"
                touched = self._catching_up(index)
            if index is None or touched is None:
                index, how = kind(self._languages), "load"
            index.update(self.reader, touched)
        self._entry.sizes[kind] = index.nbytes
        self._entry.indexes[kind] = index
        metrics.count("index_cache", how)
        return index

    def _catching_up(self, index: Index | None) -> Touched | None:
        return None if index is None or index.mostly_dead else self._since(index.seen)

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

    def indexes(self) -> list[tuple[str, Index]]:
        """Each with its graph's id. They may be out of date, and only their sizes may be read."""
        with self._lock:
            entries = list(self._entries.items())
        return [(graph, index) for graph, entry in entries for index in list(entry.indexes.values())]

    def holds(self, graph: str, kind: type[Index]) -> bool:
        entry = self._entries.get(graph)
        return entry is not None and kind in entry.indexes

    @contextmanager
    def open(self, graph: str, is_use: bool = True) -> Iterator[IndexView]:
        """Keep a graph's indexes at its latest version. To avoid deadlock, open several in order of id."""
        with self._lock:
            entry = self._entries.get(graph) or self._entries.setdefault(graph, _CachedGraph())
            if is_use:
                self._entries.move_to_end(graph)
        view = None
        try:
            with entry.gate.read(self._store, graph) as reader:
                entry.embedder = reader.graph.embedder
                view = IndexView(self._store, reader, entry, self._languages)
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
        with self._lock:
            nbytes = sum(entry.sizes.copy().values()) + _ENTRY_BYTES
            nbytes += _DECISION_BYTES * len(entry.decision_records)
            if self._entries.get(graph) is entry:
                self.nbytes += nbytes - entry.nbytes
                entry.nbytes = nbytes
            while self.nbytes > self._budget and len(self._entries) > 1:
                self.nbytes -= self._entries.popitem(last=False)[1].nbytes
