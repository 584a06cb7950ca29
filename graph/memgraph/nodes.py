"""Reads and writes of one graph's records, as Cypher."""

from base64 import b64decode, b64encode
from collections.abc import Iterator, Sequence
from dataclasses import fields as dataclass_fields
from functools import partial
from math import prod
from types import NoneType
from typing import Any, TypeVar, get_args

from hitherto.graph.memgraph.bolt import Run
from hitherto.graph.memgraph.links import Linker, link_fields, node
from hitherto.graph.memgraph.schema import UNLINKED, indexes
from hitherto.graph.records import Record
from hitherto.graph.rows import Row, columns
from hitherto.graph.store import Between, GraphInfo, Reader, Where, Writer

T = TypeVar("T")

_BATCH = 1000
# A server holds a whole message in memory, and may hang up on a long one.
_MESSAGE_CHARACTERS = 2_000_000
# Two lists of keys are looked up as every pair of them, up to this many.
_MOST_PAIRS = 5000


class MemgraphReader(Reader):
    def __init__(self, run: Run, graph: GraphInfo) -> None:
        self._run: Run = partial(run, graph=graph.id)
        self.graph = graph

    def _select(
        self, kind: type[Record], fields: Sequence[str], where: Where, order: str, limit: int | None
    ) -> list[Row]:
        statement, values = _match(kind, where)
        if order or limit is not None:
            statement += f" WITH n{_order_by(kind, order)}"
        if limit is not None:
            statement += " LIMIT $limit"
            values["limit"] = limit
        # One list of rows: the driver spends longer on a message than on the values in it.
        properties = ", ".join(f"n.`{name}`" for name in fields)
        [[rows]] = self._run(f"{statement} RETURN collect([{properties}])", **values)
        binary = _may_hold(kind, bytes)
        for position, name in enumerate(fields):
            if name in binary:
                for row in rows:
                    row[position] = None if row[position] is None else b64decode(row[position])
        return list(map(tuple, rows))

    def _count(self, kind: type[Record], where: Where) -> int:
        statement, values = _match(kind, where)
        [[count]] = self._run(f"{statement} RETURN count(n)", **values)
        return int(count)


class MemgraphWriter(MemgraphReader, Writer):
    def __init__(self, run: Run, graph: GraphInfo) -> None:
        MemgraphReader.__init__(self, run, graph)
        Writer.__init__(self, graph)
        self._linker = Linker(self._run)

    def _upsert(self, kind: type[Record], rows: Sequence[Row]) -> None:
        linked = link_fields(kind)
        positions = [columns(kind).index(name) for name in linked]
        for batch in _batches(rows):
            # Not MERGE: the relationships depend on which records are new, and on what the others named.
            found = self._select(kind, ["id", *linked, UNLINKED], {"id": [row[0] for row in batch]}, "", None)
            before = {row[0]: row[1:] for row in found}
            self._send(_creation(kind), [row for row in batch if row[0] not in before])
            self._send(_update(kind), [row for row in batch if row[0] in before])
            self._linker.after_put(kind, before, {row[0]: [row[at] for at in positions] for row in batch})

    def _delete(self, kind: type[Record], ids: Sequence[str]) -> None:
        for batch in _batches(ids):
            self._linker.before_remove(kind, batch)
            self._run(f"UNWIND $ids AS id MATCH {node('n', kind, id='id')} DETACH DELETE n", ids=batch)

    def _save_graph(self) -> None:
        statement = "MATCH (g:`Graph` {id: $graph}) SET g.embedder = $embedder, g.epoch = $epoch"
        self._run(statement, embedder=self.graph.embedder, epoch=self.graph.epoch)

    def _send(self, statement: str, rows: Sequence[Row]) -> None:
        message: list[list[Any]] = []
        size = 0
        for number, row in enumerate(rows, 1):
            message.append(list(map(_wire, row)))
            size += sum(len(value) for value in message[-1] if isinstance(value, str))
            if size > _MESSAGE_CHARACTERS or number == len(rows):
                self._run(statement, rows=message)
                message, size = [], 0


def _creation(kind: type[Record]) -> str:
    properties = {name: f"row[{position}]" for position, name in enumerate(columns(kind))}
    return f"UNWIND $rows AS row CREATE {node('n', kind, **properties)}"


def _update(kind: type[Record]) -> str:
    changes = ", ".join(f"n.`{name}` = row[{at}]" for at, name in enumerate(columns(kind)) if name != "id")
    return f"UNWIND $rows AS row WITH row, row[0] AS id MATCH {node('n', kind, id='id')} SET {changes}"


def _match(kind: type[Record], where: Where) -> tuple[str, dict[str, Any]]:
    """Cypher that binds `n` to each matching node, and its parameters."""
    keys = _keys(kind, where)
    values: dict[str, Any] = {f"keys_{name}": keys[name] for name in keys}
    statement = "".join(f"UNWIND $keys_{name} AS key_{name} " for name in keys)
    statement += f"MATCH {node('n', kind, **{name: f'key_{name}' for name in keys})}"
    tests = [test for name in where if name not in keys for test in _tests(name, where[name], values)]
    if tests:
        # WITH hides the other conditions from the planner, which would take the index that covers most of
        # them, however little it narrows.
        statement += f"{' WITH n' if keys else ''} WHERE {' AND '.join(tests)}"
    return statement, values


def _keys(kind: type[Record], where: Where) -> dict[str, list[Any]]:
    """The values to look up in the best index that the conditions fill, by field."""
    exact = {
        name: list(dict.fromkeys(map(_wire, condition if isinstance(condition, list) else [condition])))
        for name, condition in where.items()
        if condition is not None and not isinstance(condition, Between)
    }
    for index in indexes(kind):
        if all(name in exact for name in index):
            keys = {name: exact[name] for name in index}
            sizes = list(map(len, keys.values()))
            if prod(sizes) <= max(_MOST_PAIRS, *sizes):
                return keys
    return {}


def _tests(name: str, condition: Any, values: dict[str, Any]) -> list[str]:
    """Cypher for one condition. Its parameters are added to `values`."""
    if condition is None:
        return [f"n.`{name}` IS NULL"]
    if isinstance(condition, Between):
        operands = [(">=", "low", condition.low), ("<=", "high", condition.high)]
    else:
        operands = [("IN" if isinstance(condition, list) else "=", "is", condition)]
    tests = []
    for operator, prefix, value in operands:
        if value is not None:
            values[f"{prefix}_{name}"] = list(map(_wire, value)) if operator == "IN" else _wire(value)
            tests.append(f"n.`{name}` {operator} ${prefix}_{name}")
    return tests or [f"n.`{name}` IS NOT NULL"]


def _order_by(kind: type[Record], order: str) -> str:
    if not order:
        return ""
    name, direction = order.lstrip("-"), "DESC" if order.startswith("-") else "ASC"
    optional = name in _may_hold(kind, NoneType)
    # Cypher takes null for the greatest value, and SQLite for the least.
    nulls = f"CASE WHEN n.`{name}` IS NULL THEN 0 ELSE 1 END {direction}, " if optional else ""
    return f" ORDER BY {nulls}n.`{name}` {direction}"


def _wire(value: Any) -> Any:
    """Memgraph has no type for bytes."""
    return b64encode(value).decode() if isinstance(value, bytes) else value


def _may_hold(kind: type[Record], what: type) -> set[str]:
    return {field.name for field in dataclass_fields(kind) if what in (field.type, *get_args(field.type))}


def _batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + _BATCH] for start in range(0, len(items), _BATCH))
