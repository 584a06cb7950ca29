"""Decides when an index is worth a new snapshot, and writes it."""

import logging
import os
import threading
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from hitherto.errors import HithertoError, NotFound, Unavailable
from hitherto.graph.stores.base import FEED_LENGTH, Store
from hitherto.retrieval.index import snapshots
from hitherto.retrieval.index.base import Index
from hitherto.retrieval.index.cache import IndexCache
from hitherto.retrieval.index.chunks import ChunkIndex
from hitherto.retrieval.index.claims import ClaimIndex

log = logging.getLogger(__name__)

MIN_ROWS = 5000  # fewer load from the store in a tenth of a second
_MAX_UNSAVED, _MAX_REVISIONS = 1000, FEED_LENGTH // 4  # that a start may have to catch up with
_BULK = 1000  # episodes, after which a graph gets snapshots even if this process never searched it
_PAUSE_SECONDS = 300  # between a graph's snapshots, so that frequent deletions do not each cost a whole one
_MAX_COUNTED = 10_000  # graphs


@dataclass
class _Watch:
    revision: int
    since: float  # when it was first seen, or last saved
    saved: bool = False


class Saver:
    def __init__(self, store: Store, cache: IndexCache) -> None:
        self._store = store
        self._cache = cache
        self._counting, self._saving = threading.Lock(), threading.Lock()
        self._added: Counter[str] = Counter()
        self._watched: dict[str, _Watch] = {}

    def note_added(self, graph: str, episodes: int = _BULK) -> None:
        """Without a number, any amount may have been added."""
        with self._counting:
            self._added[graph] += episodes
            if len(self._added) > _MAX_COUNTED:
                self._added = Counter(dict(self._added.most_common(_MAX_COUNTED // 10)))

    def save(self, closing: bool) -> None:
        """Unless `closing`, a graph waits until the writes to it have paused."""
        if not self._store.keeps_cache_files:
            return
        with self._saving:
            wanted = self._wanted()
            self._watched = {graph: watch for graph, watch in self._watched.items() if graph in wanted}
            for graph, kinds in wanted.items():
                try:
                    if closing or self._is_time(graph):
                        self._save_graph(graph, kinds)
                except NotFound:
                    self._take_count(graph)
                    self._cache.forget(graph)
                except Unavailable:  # the store is closed, or reports its own trouble
                    continue
                except (OSError, HithertoError) as error:
                    log.warning("an index has no snapshot, so it will be slower to load: %s", error)

    def _wanted(self) -> dict[str, set[type[Index]]]:
        wanted: dict[str, set[type[Index]]] = {}
        for graph, index in self._cache.indexes():
            if index.has_snapshots and len(index) >= MIN_ROWS:
                wanted.setdefault(graph, set()).add(type(index))
        with self._counting:
            for graph in (graph for graph, count in self._added.items() if count >= _BULK):
                wanted.setdefault(graph, set()).update((ClaimIndex, ChunkIndex))
        return wanted

    def _take_count(self, graph: str) -> None:
        with self._counting:
            self._added.pop(graph, 0)

    def _is_time(self, graph: str) -> bool:
        with self._store.read(graph) as reader:
            revision = reader.graph.revision
        watch = self._watched.setdefault(graph, _Watch(-1, time.monotonic()))
        paused, watch.revision = watch.revision == revision, revision
        return time.monotonic() - watch.since > _PAUSE_SECONDS or (paused and not watch.saved)

    def _save_graph(self, graph: str, kinds: set[type[Index]]) -> None:
        self._take_count(graph)
        for kind in kinds:
            if size := self._outdated_size(graph, kind):
                self._watched[graph] = _Watch(-1, time.monotonic(), saved=True)
                self._write(graph, kind, size)

    def _outdated_size(self, graph: str, kind: type[Index]) -> int:
        """The index's bytes if it needs a new snapshot, or else 0."""
        if not self._cache.holds(graph, kind):
            with self._store.read(graph) as reader:
                if len(reader.rows(kind.kind, ["id"], limit=MIN_ROWS, **kind.where)) < MIN_ROWS:
                    return 0
        with self._cache.open(graph, is_use=False) as view:
            index = view.index(kind)
            if file := self._store.open_cache_file(graph, snapshots.file_name(kind)):
                with file:
                    written = file.read(1)  # a write that failed leaves it empty
                recent = index.saved and view.graph.revision - index.saved.revision < _MAX_REVISIONS
                if written and recent and index.unsaved < _MAX_UNSAVED:
                    return 0
            return index.nbytes

    def _write(self, graph: str, kind: type[Index], size: int) -> None:
        # The file comes first. Whatever was erased before it is gone from the index that is read next, and
        # whatever is erased after it takes the file along.
        with self._store.create_cache_file(graph, snapshots.file_name(kind), size) as file:
            try:
                with self._cache.open(graph, is_use=False) as view:
                    index = view.index(kind)
                    snapshots.write(file, index, view.reader)
                    file.flush()
                    index.saved, index.unsaved = view.graph, 0
            except OSError:
                with suppress(OSError):
                    os.ftruncate(file.fileno(), 0)  # a full disk gets its room back
                raise
