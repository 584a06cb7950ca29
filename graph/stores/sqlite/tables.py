"""Reads and writes of one graph's records, as SQL."""

import json
import sqlite3
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any, NamedTuple

from hitherto.graph.records import Episode, Record, Thread, Vector
from hitherto.graph.stores.base import SCAN_ROWS, GraphInfo, Reader, Where, Writer
from hitherto.graph.stores.rows import Row, columns
from hitherto.graph.stores.sql import comparisons, quoted, table

_AMONG = "IN (SELECT value FROM json_each(?))"


class Query(NamedTuple):
    kind: type[Record]
    where: Where
    order: str = ""
    limit: int | None = None


class SqliteReader(Reader):
    def __init__(self, connection: sqlite3.Connection, graph: GraphInfo) -> None:
        self._connection = connection
        self.graph = graph
        self.recent: deque[Query] = deque(maxlen=32)  # where to look for damage, if their rows cause an error

    def raw_rows(self, query: Query) -> list[Row]:
        """Every field, with a surrogate for each byte of text that is not UTF-8."""
        self._connection.text_factory = lambda data: data.decode(errors="surrogateescape")
        try:
            return self._select(query.kind, columns(query.kind), *query[1:])
        finally:
            self._connection.text_factory = str

    def _select(
        self, kind: type[Record], fields: Sequence[str], where: Where, order: str, limit: int | None
    ) -> list[Row]:
        self.recent.append(Query(kind, where, order, limit))
        source, values = self._source(kind, where)
        sql = f"SELECT {quoted(fields)} {source}"
        if order:
            sql += f' ORDER BY "{order.lstrip("-")}" {"DESC" if order.startswith("-") else "ASC"}'
        return self._connection.execute(
            f"{sql} LIMIT ?", [*values, -1 if limit is None else limit]
        ).fetchall()

    def _scan(self, kind: type[Record], fields: Sequence[str], where: Where) -> Iterator[list[Row]]:
        self.recent.append(Query(kind, where))
        source, values = self._source(kind, where)
        if "id" not in where and kind is not Vector:  # in the order of the file, as vectors are anyway
            graph_rows = f"SELECT rowid FROM {table(kind)} WHERE graph = ?"
            source = source.replace("WHERE graph = ?", f"NOT INDEXED WHERE rowid IN ({graph_rows})", 1)
        with closing(self._connection.execute(f"SELECT {quoted(fields)} {source}", values)) as cursor:
            while rows := cursor.fetchmany(SCAN_ROWS):
                yield rows

    def _count(self, kind: type[Record], where: Where) -> int:
        source, values = self._source(kind, where)
        count: int = self._connection.execute(f"SELECT count(*) {source}", values).fetchone()[0]
        return count

    def _source(self, kind: type[Record], where: Where) -> tuple[str, list[Any]]:
        sql, values = f"FROM {table(kind)} WHERE graph = ?", [self.graph.id]
        for name, condition in where.items():
            for test, value in comparisons(condition, "?", _AMONG):
                sql += f' AND "{name}" {test}'
                values += map(json.dumps, value) if test == _AMONG else value
        return sql, values


class SqliteWriter(SqliteReader, Writer):
    def __init__(self, connection: sqlite3.Connection, graph: GraphInfo) -> None:
        SqliteReader.__init__(self, connection, graph)
        Writer.__init__(self, graph)

    def _upsert(self, kind: type[Record], rows: Sequence[Row]) -> None:
        names = ("graph", *columns(kind))
        sql = f"INSERT OR REPLACE INTO {table(kind)} ({quoted(names)}) VALUES ({', '.join('?' * len(names))})"
        self._connection.executemany(sql, ((self.graph.id, *row) for row in rows))

    def _delete(self, kind: type[Record], ids: Sequence[str]) -> None:
        sql = f"DELETE FROM {table(kind)} WHERE graph = ? AND id = ?"
        self._connection.executemany(sql, ((self.graph.id, id) for id in ids))
        self.erased |= kind in (Episode, Thread)

    def _save_graph(self) -> None:
        values = (self.graph.embedder, self.graph.epoch, self.graph.id)
        self._connection.execute("UPDATE graph SET embedder = ?, epoch = ? WHERE id = ?", values)
