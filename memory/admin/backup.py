"""Copies a store, while it is in use, to a new data folder."""

import os
from contextlib import closing, suppress
from pathlib import Path

from hitherto.errors import Conflict, NotFound, Unavailable
from hitherto.graph.notes import PROJECT_GRAPH
from hitherto.graph.records import Record
from hitherto.graph.stores.base import Store
from hitherto.graph.stores.copy import record_batches
from hitherto.graph.stores.sqlite.opening import partial_of
from hitherto.graph.stores.sqlite.pages import log_of
from hitherto.graph.stores.sqlite.store import STORE_FILE, SqliteStore


def back_up(store: Store, folder: Path) -> int:
    """Each graph is copied as it stood at one moment. Graphs do not refer to each other."""
    folder = folder.expanduser()
    if os.path.lexists(folder / STORE_FILE):
        raise Conflict(f"{folder} already holds a store: choose a new folder")
    if os.path.lexists(log := log_of(folder / STORE_FILE)):  # SQLite would lay its pages over the backup
        raise Conflict(f"{log} is left from another store: choose a new folder")
    # Written under a temporary name, so that an incomplete backup is never mistaken for a complete one.
    partial = partial_of(folder / STORE_FILE)
    try:
        _discard(partial)
        with closing(SqliteStore(partial)) as target:
            copied = _copy_graphs(store, target)
        # Closing moves SQLite's write-ahead log into the file, and fails silently if the disk is full.
        if log_of(partial).exists():
            raise Unavailable(f"cannot finish the backup in {folder}: is its disk full?")
        partial.rename(folder / STORE_FILE)
        _sync(folder)
    except OSError as error:
        raise Unavailable(f"cannot write to {folder}: {error.strerror}") from None
    finally:
        with suppress(OSError):
            _discard(partial)
    return copied


def _copy_graphs(store: Store, target: Store) -> int:
    copied = 0
    for graph in store.graphs():
        with suppress(NotFound), store.read(graph.id) as reader:
            copy = target.create_graph(graph.project, graph.name, reader.graph.embedder)
            # The source is read outside the target's transactions, so that each answers for its own faults.
            for batch in record_batches(reader):
                _put(target, copy.id, batch)
            copied += graph.name != PROJECT_GRAPH
    return copied


def _put(target: Store, graph: str, batch: list[Record]) -> None:
    target.write(graph, lambda writer: writer.put(batch))


def _sync(folder: Path) -> None:
    """Make the new name survive a power cut. Not every system can."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _discard(path: Path) -> None:
    for suffix in ("", "-wal", "-shm"):
        path.with_name(path.name + suffix).unlink(missing_ok=True)
