"""One SQLite file, shared safely between threads and processes."""

import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import astuple
from functools import partial
from pathlib import Path
from typing import Any

from hitherto.errors import ConfigurationError, NotFound, Unavailable
from hitherto.graph.records import KINDS
from hitherto.graph.stores.base import GraphInfo, Reader, Store, T, Writer, new_graph
from hitherto.graph.stores.sql import GRAPH_COLUMNS, table
from hitherto.graph.stores.sqlite.pages import descriptors
from hitherto.graph.stores.sqlite.schema import migrate
from hitherto.graph.stores.sqlite.secure_delete import LOG_BYTES, Scrubber, note_write
from hitherto.graph.stores.sqlite.tables import SqliteReader, SqliteWriter

STORE_FILE = "hitherto.db"

_BUSY_SECONDS = 60
_GRAPH = f"SELECT {GRAPH_COLUMNS} FROM graph"


class SqliteStore(Store):
    def __init__(self, path: Path) -> None:
        self._path = path
        self._idle: list[sqlite3.Connection] = []
        self._closed = False
        # Threads queue on this lock. SQLite's own lock is polled, so it is used only between processes.
        self._writing = threading.Lock()
        real = Path(os.path.realpath(path))  # SQLite keeps the log beside the file, not beside a link to it
        self._connect = partial(_connect, real)
        self._scrubber = Scrubber(real, self._connect, self._writing)
        descriptors.hold(real)
        # A store that a program forgets to close would otherwise need a sweep.
        self._finish = weakref.finalize(self, _finish, real, self._scrubber, self._idle, os.getpid())
        try:
            path.parent.mkdir(0o700, parents=True, exist_ok=True)  # other users of the machine stay out
            self._idle.append(connection := self._connect())
            _use_wal(connection)
            if migrate(connection):
                self._scrubber.after_write()
        except (OSError, sqlite3.Error) as error:
            raise ConfigurationError(f"cannot open the store at {path}: {error}") from error

    def describe(self) -> str:
        return f"SQLite in {self._path.parent}"

    def create_graph(self, project: str, name: str, embedder: str) -> GraphInfo:
        if found := self.find_graph(project, name):
            return found
        with self._write_transaction() as connection:
            row = astuple(new_graph(project, name, embedder))
            connection.execute("INSERT OR IGNORE INTO graph VALUES (?, ?, ?, ?, ?, ?)", row)
            return _graphs(connection, "WHERE project = ? AND name = ?", project, name)[0]

    def find_graph(self, project: str, name: str) -> GraphInfo | None:
        with self._connection() as connection:
            return next(iter(_graphs(connection, "WHERE project = ? AND name = ?", project, name)), None)

    def graphs(self, project: str | None = None) -> list[GraphInfo]:
        with self._connection() as connection:
            return _graphs(connection, "WHERE project = coalesce(?, project) ORDER BY project, name", project)

    def waiting_graphs(self) -> list[str]:
        with self._connection() as connection:
            rows = connection.execute("SELECT DISTINCT graph FROM job WHERE state IN ('new', 'embedded')")
            return [graph for (graph,) in rows]

    def graphs_with_summary_tasks(self) -> list[str]:
        with self._connection() as connection:
            return [graph for (graph,) in connection.execute("SELECT DISTINCT graph FROM chore")]

    def delete_graph(self, graph: str) -> None:
        with self._write_transaction() as connection:
            for kind in KINDS:
                connection.execute(f"DELETE FROM {table(kind)} WHERE graph = ?", [graph])
            connection.execute("DELETE FROM graph WHERE id = ?", [graph])
            self._scrubber.note_erasure(connection)

    @contextmanager
    def read(self, graph: str) -> Iterator[Reader]:
        with self._connection() as connection, connection:
            connection.execute("BEGIN")
            yield SqliteReader(connection, _graph(connection, graph))

    def write(self, graph: str, work: Callable[[Writer], T]) -> T:
        with self._write_transaction() as connection:
            connection.execute("UPDATE graph SET revision = revision + 1 WHERE id = ?", [graph])
            writer = SqliteWriter(connection, _graph(connection, graph))
            result = work(writer)
            writer.finish()
            if writer.erased:
                self._scrubber.note_erasure(connection)
            return result

    def purge(self, force: bool = False) -> None:
        with self._connection() as connection:
            self._scrubber.purge(connection, background=force)

    def close(self) -> None:
        self._closed = True
        self._finish()

    @contextmanager
    def _write_transaction(self) -> Iterator[sqlite3.Connection]:
        with self._writing, self._connection() as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            note_write(connection)
            yield connection
        self._scrubber.after_write()

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        if self._closed:
            raise Unavailable("the store is closed")
        try:
            connection = self._take()
            try:
                yield connection
            finally:
                self._idle.append(connection)
        except sqlite3.DatabaseError as error:
            # A damaged file raises the base class itself. The other subclasses mean a bug in our code.
            if type(error) not in (sqlite3.OperationalError, sqlite3.DatabaseError):
                raise
            raise Unavailable(f"the store at {self._path} failed: {error}") from error

    def _take(self) -> sqlite3.Connection:
        try:
            return self._idle.pop()
        except IndexError:
            return self._connect()


def _connect(path: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(path, _BUSY_SECONDS, isolation_level=None, check_same_thread=False)
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA secure_delete = ON")
    connection.execute("PRAGMA wal_autocheckpoint = 0")  # the scrubber makes the checkpoints
    connection.execute(f"PRAGMA journal_size_limit = {LOG_BYTES}")
    return connection


def _finish(path: Path, scrubber: Scrubber, idle: list[sqlite3.Connection], process: int) -> None:
    if os.getpid() != process:  # a forked child must leave its parent's connections alone
        return
    scrubber.close()
    while idle:
        idle.pop().close()
    descriptors.release(path)


def _use_wal(connection: sqlite3.Connection) -> None:
    # The switch does not wait for a lock as other statements do, and two processes may race to make it.
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _graphs(connection: sqlite3.Connection, clause: str, *values: Any) -> list[GraphInfo]:
    return [GraphInfo(*row) for row in connection.execute(f"{_GRAPH} {clause}", values)]


def _graph(connection: sqlite3.Connection, id: str) -> GraphInfo:
    if found := _graphs(connection, "WHERE id = ?", id):
        return found[0]
    raise NotFound("the graph no longer exists")
