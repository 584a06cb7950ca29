"""Graphs in PostgreSQL, shared safely between threads, processes and machines.

A read is a snapshot. A write begins by locking its graph's row, so the writers of one graph take turns and
never conflict, and those of other graphs do not wait.
"""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import astuple
from typing import Any
from weakref import WeakValueDictionary

from hitherto.errors import NotFound
from hitherto.graph.records import KINDS
from hitherto.graph.stores.base import GraphInfo, Reader, Store, T, Writer, new_graph
from hitherto.graph.stores.postgres.connection import Connection
from hitherto.graph.stores.postgres.indexes import opening
from hitherto.graph.stores.postgres.pool import Pool
from hitherto.graph.stores.postgres.schema import migrate
from hitherto.graph.stores.postgres.tables import PostgresReader, PostgresWriter
from hitherto.graph.stores.postgres.url import Address, parse_url
from hitherto.graph.stores.postgres.wire import Statement
from hitherto.graph.stores.rows import Row
from hitherto.graph.stores.sql import GRAPH_COLUMNS, table

_BUSY_SECONDS = 60.0
# A writer that has frozen or been cut off loses its graph after this long.
_IDLE_SECONDS = 120.0
_LIMITS = (
    "SELECT set_config('lock_timeout', %s, true), set_config('idle_in_transaction_session_timeout', %s, true)"
)
# What is acknowledged must be on disk. A setting that also waits for standbys is left alone.
_DURABLE = (
    "SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'"
)


class _Process:
    """What a forked child must not share: it would read its parent's answers, and wait for its locks."""

    def __init__(self, address: Address) -> None:
        self.pool = Pool(address)
        # Threads take one lock for each graph, so that those who wait for it hold no connection.
        self._writing: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._choosing_lock = threading.Lock()

    def lock(self, graph: str) -> threading.Lock:
        with self._choosing_lock:
            return self._writing.setdefault(graph, threading.Lock())


class PostgresStore(Store):
    def __init__(self, url: str, user: str = "", password: str = "", create: bool = True) -> None:
        """`user` and `password` take the place of any in the URL."""
        self._address = parse_url(url, user, password)
        self._schema = f'"{self._address.schema}"'
        self._graphs = f"SELECT {GRAPH_COLUMNS} FROM {self._schema}.graph"
        self._processes: dict[int, _Process] = {}
        try:
            with self._pool.connection(lambda connection: migrate(connection, self._address.schema, create)):
                pass
        except BaseException:
            self.close()
            raise

    def describe(self) -> str:
        [(version,)] = self._rows("SELECT split_part(current_setting('server_version'), ' ', 1)")
        return f"PostgreSQL {version} at {self._address}, in the schema {self._address.schema}"

    def create_graph(self, project: str, name: str, embedder: str) -> GraphInfo:
        # It loops only if the graph is deleted as soon as it is made.
        while not (found := self.find_graph(project, name)):
            with self._write_transaction() as (connection, _):
                sql = (
                    f"INSERT INTO {self._schema}.graph VALUES (%s, %s, %s, %s, %s, %s) ON CONFLICT DO NOTHING"
                )
                connection.run(sql, [astuple(new_graph(project, name, embedder))])
        return found

    def find_graph(self, project: str, name: str) -> GraphInfo | None:
        rows = self._rows(f"{self._graphs} WHERE project = %s AND name = %s", project, name, prepare=True)
        return GraphInfo(*rows[0]) if rows else None

    def graphs(self, project: str | None = None) -> list[GraphInfo]:
        sql = f"{self._graphs} WHERE %s::text IS NULL OR project = %s ORDER BY project, name"
        return [GraphInfo(*row) for row in self._rows(sql, project, project)]

    def waiting_graphs(self) -> list[str]:
        waiting = f"state IN ('new', 'embedded') AND {opening('job_by_state')}"
        return [
            graph for (graph,) in self._rows(f"SELECT DISTINCT graph FROM {self._schema}.job WHERE {waiting}")
        ]

    def graphs_with_summary_tasks(self) -> list[str]:
        return [graph for (graph,) in self._rows(f"SELECT DISTINCT graph FROM {self._schema}.chore")]

    def delete_graph(self, graph: str) -> None:
        with self._lock(graph), self._write_transaction() as (connection, _):
            # Its row goes first, which waits for its writer and keeps out the next.
            connection.rows(f"DELETE FROM {self._schema}.graph WHERE id = %s", [graph])
            for kind in KINDS:
                connection.rows(f"DELETE FROM {self._schema}.{table(kind)} WHERE graph = %s", [graph])

    @contextmanager
    def read(self, graph: str) -> Iterator[Reader]:
        def begin(connection: Connection) -> list[Row]:
            return connection.begin("REPEATABLE READ READ ONLY", (f"{self._graphs} WHERE id = %s", [graph]))

        with self._pool.connection(begin) as (connection, rows):
            yield PostgresReader(connection, self._schema, _graph(rows))

    def write(self, graph: str, work: Callable[[Writer], T]) -> T:
        with self._lock(graph), self._write_transaction(graph) as (connection, rows):
            writer = PostgresWriter(connection, self._schema, _graph(rows))
            result = work(writer)
            writer.finish()
            return result

    def close(self) -> None:
        self._pool.close()

    @contextmanager
    def _write_transaction(self, graph: str | None = None) -> Iterator[tuple[Connection, list[Row]]]:
        """Given a graph, it raises that graph's revision and yields its row."""

        def begin(connection: Connection) -> list[Row]:
            limits = [round(1000 * seconds) for seconds in (_BUSY_SECONDS, _IDLE_SECONDS)]
            statements: list[Statement] = [(_LIMITS, limits), (_DURABLE, ())]
            if graph is not None:
                raising = f"UPDATE {self._schema}.graph SET revision = revision + 1 WHERE id = %s"
                statements.append((f"{raising} RETURNING {GRAPH_COLUMNS}", [graph]))
            return connection.begin("READ COMMITTED", *statements)

        with self._pool.connection(begin) as (connection, rows):
            yield connection, rows
            connection.commit()

    def _rows(self, statement: str, *values: Any, prepare: bool = False) -> list[Row]:
        with self._pool.connection(lambda each: each.rows(statement, values, prepare)) as (_, rows):
            return rows

    def _lock(self, graph: str) -> threading.Lock:
        return self._process().lock(graph)

    @property
    def _pool(self) -> Pool:
        return self._process().pool

    def _process(self) -> _Process:
        id = os.getpid()
        return self._processes.get(id) or self._processes.setdefault(id, _Process(self._address))


def _graph(rows: list[Row]) -> GraphInfo:
    if rows:
        return GraphInfo(*rows[0])
    raise NotFound("the graph no longer exists")
