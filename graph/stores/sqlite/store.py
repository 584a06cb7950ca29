"""One SQLite file, shared safely between threads and processes."""

import os
import sqlite3
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import astuple
from pathlib import Path
from typing import Any, BinaryIO

from hitherto.errors import ConfigurationError, NotFound, Unavailable
from hitherto.graph.records import KINDS
from hitherto.graph.stores.base import GraphInfo, Reader, Store, T, Writer, new_graph
from hitherto.graph.stores.sql import GRAPH_COLUMNS, table
from hitherto.graph.stores.sqlite import faults, opening
from hitherto.graph.stores.sqlite.cache_files import CacheFiles
from hitherto.graph.stores.sqlite.health import DiskCheck, PageCheck
from hitherto.graph.stores.sqlite.pages import descriptors
from hitherto.graph.stores.sqlite.secure_delete import Scrubber, is_purged, note_write
from hitherto.graph.stores.sqlite.tables import Query, SqliteReader, SqliteWriter

STORE_FILE = "hitherto.db"

_BUSY_SECONDS = 60
_UNWRITABLE = (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
_MAYBE_DAMAGE = (*faults.DECODING_ERRORS, sqlite3.OperationalError)
_GRAPH = f"SELECT {GRAPH_COLUMNS} FROM graph"


class SqliteStore(Store):
    def __init__(self, path: Path, create: bool = True) -> None:
        """Without `create` the store must exist, and one that cannot be written to is opened to be read."""
        self._path = path
        self._idle: list[sqlite3.Connection] = []
        self._closed = False
        # Threads queue on this lock. SQLite's own lock is polled, so it is used only between processes.
        self._writing = threading.Lock()
        self._read_only: str | None = None  # why, if it is
        self._damaged_record: faults.DamagedRecord | None = None
        real = Path(os.path.realpath(path))  # SQLite keeps the log beside the file, not beside a link to it
        self._cache_files = CacheFiles(real)
        descriptors.hold(real)
        with ExitStack() as resources:
            resources.callback(descriptors.release, real)
            try:
                opening.check_file(path, create)
                migrated = self._open(real, create, resources)
            except (OSError, sqlite3.Error, UnicodeError) as error:
                raise ConfigurationError(
                    f"cannot open the store at {path}: {faults.cause_of(error)}"
                ) from None
            self._disk, self._pages = DiskCheck(real), PageCheck(self._file.connect)
            self._scrubber = Scrubber(real, self._file.connect, self._writing, self._disk.note)
            resources.callback(_close_all, self._idle)
            resources.callback(self._scrubber.close)
            resources.callback(self._pages.stop)
            # A store that a program forgets to close would otherwise need a sweep.
            self._finish = weakref.finalize(self, _finish, resources.pop_all(), os.getpid())
        if migrated:
            self._scrubber.after_write()
        self.keeps_cache_files = not self._read_only
        if self.keeps_cache_files:
            self._cache_files.remove_strays(lambda: {graph.id for graph in self.graphs()})

    def _open(self, path: Path, create: bool, resources: ExitStack) -> bool:
        self._file = opening.File(path, _BUSY_SECONDS)
        if create:
            path.parent.mkdir(0o700, parents=True, exist_ok=True)  # other users of the machine stay out
        if path.exists() and not opening.is_writable(path):
            self._read_only = "this user may not write to it or its folder, or its disk is read-only"
            if create:
                raise ConfigurationError(f"cannot open the store at {self._path}: {self._read_only}")
        else:
            try:
                connection, migrated = self._file.open(create)
                self._idle.append(connection)
                return migrated
            except sqlite3.OperationalError as error:
                if create or faults.code_of(error) not in _UNWRITABLE:
                    raise
                self._read_only = faults.cause_of(error)
        self._file = opening.ReadOnlyFile(path, _BUSY_SECONDS)
        resources.callback(self._file.close)
        self._idle.append(self._file.open(create)[0])
        return False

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
            self._cache_files.remove(graph)
            for kind in KINDS:
                connection.execute(f"DELETE FROM {table(kind)} WHERE graph = ?", [graph])
            connection.execute("DELETE FROM graph WHERE id = ?", [graph])
            self._scrubber.note_erasure(connection)

    @contextmanager
    def read(self, graph: str) -> Iterator[Reader]:
        with self._connection() as connection, connection:
            connection.execute("BEGIN")
            reader = SqliteReader(connection, _graph(connection, graph))
            try:
                yield reader
            except _MAYBE_DAMAGE as error:
                self._blame_damage(reader, error)
                raise

    def write(self, graph: str, work: Callable[[Writer], T]) -> T:
        with self._write_transaction() as connection:
            connection.execute("UPDATE graph SET revision = revision + 1 WHERE id = ?", [graph])
            writer = SqliteWriter(connection, _graph(connection, graph))
            try:
                result = work(writer)
            except _MAYBE_DAMAGE as error:
                self._blame_damage(writer, error)
                raise
            writer.finish()
            if writer.erased:
                self._cache_files.remove(graph)
                self._scrubber.note_erasure(connection)
            return result

    def create_cache_file(self, graph: str, name: str, size: int) -> BinaryIO:
        with self._write_transaction() as connection:
            return self._cache_files.create(_graph(connection, graph).id, name, size)

    def open_cache_file(self, graph: str, name: str) -> BinaryIO | None:
        return self._cache_files.open(graph, name)

    def purge(self, force: bool = False) -> None:
        if self._read_only:
            return
        with self._connection() as connection:
            if not is_purged(connection):
                self._pages.stop()
            self._scrubber.purge(connection, background=force)

    def problems(self) -> list[str]:
        if self._closed:
            return []
        causes = [self._read_only or self._disk.problem(), self._pages.problem() or self._record_problem()]
        return [self._failure(cause) for cause in causes if cause]

    def close(self) -> None:
        self._closed = True
        self._finish()

    def _blame_damage(self, reader: SqliteReader, error: Exception) -> None:
        """Raise if a record that was just read explains the error."""
        if isinstance(error, sqlite3.Error) and not faults.is_bad_text(error):
            return
        if found := faults.find_damage(reader, [*reversed(reader.recent)]):
            self._damaged_record = found
            raise Unavailable(self._failure(found.cause)) from None

    def _record_problem(self) -> str | None:
        if known := self._damaged_record:
            with suppress(NotFound), self._connection() as connection:
                connection.execute("PRAGMA shrink_memory")
                reader = SqliteReader(connection, _graph(connection, known.graph))
                if faults.find_damage(reader, [Query(known.kind, known.where)]):
                    return known.cause
            self._damaged_record = None
        return None

    def _failure(self, cause: str) -> str:
        return f"the store at {self._path} failed: {cause}"

    @contextmanager
    def _write_transaction(self) -> Iterator[sqlite3.Connection]:
        if self._read_only:
            raise Unavailable(f"the store at {self._path} can only be read: {self._read_only}")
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
            except (sqlite3.DatabaseError, Unavailable):
                with suppress(sqlite3.DatabaseError):
                    connection.execute("PRAGMA shrink_memory")  # or a damaged page would outlive its repair
                raise
            finally:
                self._idle.append(connection)
                self._file.check_unchanged()
        except sqlite3.DatabaseError as error:
            # A damaged file raises the base class itself. The other subclasses mean a bug in our code.
            if type(error) not in (sqlite3.OperationalError, sqlite3.DatabaseError):
                raise
            self._disk.note(error)
            self._pages.note(error)
            raise Unavailable(self._failure(faults.cause_of(error))) from None

    def _take(self) -> sqlite3.Connection:
        try:
            return self._idle.pop()
        except IndexError:
            return self._file.connect()


def _finish(resources: ExitStack, process: int) -> None:
    if os.getpid() == process:  # a forked child must leave its parent's connections alone
        resources.close()


def _close_all(connections: list[sqlite3.Connection]) -> None:
    while connections:
        connections.pop().close()


def _graphs(connection: sqlite3.Connection, clause: str, *values: Any) -> list[GraphInfo]:
    return [GraphInfo(*row) for row in connection.execute(f"{_GRAPH} {clause}", values)]


def _graph(connection: sqlite3.Connection, id: str) -> GraphInfo:
    if found := _graphs(connection, "WHERE id = ?", id):
        return found[0]
    raise NotFound("the graph no longer exists")
