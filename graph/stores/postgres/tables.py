"""Reads and writes of one graph's records, as SQL."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import fields as dataclass_fields
from functools import cache
from types import NoneType
from typing import Any, get_args

from hitherto.graph.records import Record
from hitherto.graph.stores.base import SCAN_ROWS, Between, GraphInfo, Lookup, Reader, Where, Writer
from hitherto.graph.stores.postgres.connection import Connection
from hitherto.graph.stores.postgres.indexes import best_index, opening
from hitherto.graph.stores.rows import Row, columns
from hitherto.graph.stores.sql import comparisons, quoted, table

# An index entry holds at most 2,704 bytes, and a relation can be longer, so indexes hold this much of it.
_INDEXED_CHARACTERS = 200
_UNION_SIZE = 100
# Given the id itself, the planner would take a graph that is newer than its statistics to be empty.
_IN_GRAPH = "graph = (SELECT %s::text)"


class PostgresReader(Reader):
    def __init__(self, connection: Connection, schema: str, graph: GraphInfo) -> None:
        self._connection = connection
        self._schema = schema
        self._scans = itertools.count()
        self.graph = graph

    def _select(
        self, kind: type[Record], fields: Sequence[str], where: Where, order: str, limit: int | None
    ) -> list[Row]:
        if where.keys() == {"id"} and isinstance(where["id"], str | list) and not order and limit is None:
            ids = [where["id"]] if isinstance(where["id"], str) else where["id"]
            return self._look_up([(kind, fields, ids)])[0]
        source, values = self._source(kind, where, "" if limit is None else order.lstrip("-"))
        sql = f"SELECT {quoted(fields)} {source}{_ordering(kind, order)}"
        return self._connection.rows(sql if limit is None else f"{sql} LIMIT {limit:d}", values)

    def _select_each(self, kind: type[Record], fields: Sequence[str], wheres: Sequence[Where]) -> list[Row]:
        found = []
        for start in range(0, len(wheres), _UNION_SIZE):
            sources = [self._source(kind, where) for where in wheres[start : start + _UNION_SIZE]]
            sql = " UNION ALL ".join(f"SELECT {quoted(fields)} {source}" for source, _ in sources)
            found += self._connection.rows(sql, [value for _, values in sources for value in values])
        return found

    def _scan(self, kind: type[Record], fields: Sequence[str], where: Where) -> Iterator[list[Row]]:
        if "id" in where:
            yield from super()._scan(kind, fields, where)
            return
        source, values = self._source(kind, where)
        cursor = f"scan_{next(self._scans)}"  # it ends with the transaction
        self._connection.rows(
            f"DECLARE {cursor} NO SCROLL CURSOR FOR SELECT {quoted(fields)} {source}", values
        )
        while rows := self._connection.rows(f"FETCH {SCAN_ROWS} FROM {cursor}"):
            yield rows
            if len(rows) < SCAN_ROWS:
                return

    def _count(self, kind: type[Record], where: Where) -> int:
        source, values = self._source(kind, where)
        count: int = self._connection.rows(f"SELECT count(*) {source}", values)[0][0]
        return count

    def _look_up(self, lookups: Sequence[Lookup]) -> list[list[Row]]:
        """What a search reads. Only one plan is possible, whatever the table's size, so it is kept."""
        statements = [
            (_by_ids(self._table(kind), tuple(fields)), [sorted(set(ids)), self.graph.id])
            for kind, fields, ids in lookups
        ]
        return self._connection.together(statements)

    def _source(self, kind: type[Record], where: Where, first_by: str = "") -> tuple[str, list[Any]]:
        tests, values = [_IN_GRAPH], [self.graph.id]
        if index := best_index(kind, where, first_by):
            tests.append(opening(index))
        for column, condition in _columns_tested(where):
            for test, given in comparisons(condition, "%s", "= ANY(%s)"):
                tests.append(f"{column} {test}")
                values += given
        return f"FROM {self._table(kind)} WHERE {' AND '.join(tests)}", values

    def _table(self, kind: type[Record]) -> str:
        return f"{self._schema}.{table(kind)}"


class PostgresWriter(PostgresReader, Writer):
    def __init__(self, connection: Connection, schema: str, graph: GraphInfo) -> None:
        PostgresReader.__init__(self, connection, schema, graph)
        Writer.__init__(self, graph)

    def _upsert(self, kind: type[Record], rows: Sequence[Row]) -> None:
        sql = _upserting(self._table(kind), columns(kind))
        self._connection.run(sql, [(self.graph.id, *row) for row in rows])

    def _delete(self, kind: type[Record], ids: Sequence[str]) -> None:
        sql = f"DELETE FROM {self._table(kind)} WHERE graph = %s AND id = %s"
        self._connection.run(sql, [(self.graph.id, id) for id in ids])

    def _save_graph(self) -> None:
        sql = f"UPDATE {self._schema}.graph SET embedder = %s, epoch = %s WHERE id = %s"
        self._connection.run(sql, [(self.graph.embedder, self.graph.epoch, self.graph.id)])


@cache
def _by_ids(table: str, fields: tuple[str, ...]) -> str:
    # The inner SELECT hides the list's length, so one plan serves all. OFFSET makes it a lookup for each id.
    return (
        "SELECT found.* FROM unnest((SELECT %s::text[])) AS wanted, "
        f"LATERAL (SELECT {quoted(fields)} FROM {table} WHERE {_IN_GRAPH} AND id = wanted OFFSET 0) AS found"
    )


@cache
def _upserting(table: str, names: tuple[str, ...]) -> str:
    replaced = ", ".join(f'"{name}" = excluded."{name}"' for name in names if name != "id")
    return (
        f"INSERT INTO {table} (graph, {quoted(names)}) VALUES (%s{', %s' * len(names)}) "
        f"ON CONFLICT (graph, id) DO UPDATE SET {replaced}"
    )


def _ordering(kind: type[Record], order: str) -> str:
    if not order:
        return ""
    name, descending = order.lstrip("-"), order.startswith("-")
    if any(field.name == name and NoneType in get_args(field.type) for field in dataclass_fields(kind)):
        return f' ORDER BY "{name}" {"DESC NULLS LAST" if descending else "NULLS FIRST"}'
    return f' ORDER BY "{name}"{" DESC" if descending else ""}'


def _columns_tested(where: Where) -> Iterator[tuple[str, Any]]:
    for name, condition in where.items():
        if name == "relation":
            yield f"left(relation, {_INDEXED_CHARACTERS})", _cut(condition, _INDEXED_CHARACTERS)
            if _cut(condition, _INDEXED_CHARACTERS - 1) == condition:
                continue  # the start settles it
        yield f'"{name}"', condition


def _cut(condition: Any, length: int) -> Any:
    """A condition that the start of a text meets whenever the whole text meets this one."""
    if isinstance(condition, Between):
        return Between(_cut(condition.low, length), _cut(condition.high, length))
    if isinstance(condition, list):
        return [_cut(item, length) for item in condition]
    return condition and condition[:length]
