"""Reads and writes of one graph's records, as Cypher."""

from base64 import b64decode
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from hitherto.graph.records import Record
from hitherto.graph.stores.base import GraphInfo, Reader, Where, Writer
from hitherto.graph.stores.memgraph.bolt import Run
from hitherto.graph.stores.memgraph.conditions import match, may_hold, order_by, wire
from hitherto.graph.stores.memgraph.relationships import RelationshipWriter, link_fields, node
from hitherto.graph.stores.memgraph.schema import UNLINKED, added_properties
from hitherto.graph.stores.rows import Row, columns

T = TypeVar("T")

_BATCH = 1000
# A server holds a whole message in memory, and may hang up on a long one.
_MESSAGE_CHARACTERS = 2_000_000


class MemgraphReader(Reader):
    def __init__(self, run: Run, graph: GraphInfo) -> None:
        self._run_unbound = run
        self.graph = graph

    def _run(self, statement: str, /, **values: Any) -> list[list[Any]]:
        return self._run_unbound(statement, graph=self.graph.id, **values)

    def _select(
        self, kind: type[Record], fields: Sequence[str], where: Where, order: str, limit: int | None
    ) -> list[Row]:
        statement, values = match(kind, where)
        if order or limit is not None:
            statement += f" WITH n{order_by(kind, order)}"
        if limit is not None:
            statement += " LIMIT $limit"
            values["limit"] = limit
        return self._fetch(kind, fields, statement, values)

    def _select_each(self, kind: type[Record], fields: Sequence[str], wheres: Sequence[Where]) -> list[Row]:
        """One round trip for all the conditions of one shape."""
        cases = defaultdict(list)
        for where in wheres:
            statement, values = match(kind, where, "given")
            cases[f"UNWIND $cases AS given {statement}"].append(values)
        return [
            row
            for statement, values in cases.items()
            for batch in _batches(values)
            for row in self._fetch(kind, fields, statement, {"cases": batch})
        ]

    def _fetch(
        self, kind: type[Record], fields: Sequence[str], statement: str, values: dict[str, Any]
    ) -> list[Row]:
        # Collect the rows into one list, because the driver's cost is mostly per message.
        properties = ", ".join(f"n.`{name}`" for name in fields)
        [[rows]] = self._run(f"{statement} RETURN collect([{properties}])", **values)
        binary, added = may_hold(kind, bytes), added_properties(kind)
        for position, name in enumerate(fields):
            if name in binary:
                for row in rows:
                    row[position] = None if row[position] is None else b64decode(row[position])
            elif name in added:
                for row in rows:
                    row[position] = added[name] if row[position] is None else row[position]
        return list(map(tuple, rows))

    def _count(self, kind: type[Record], where: Where) -> int:
        statement, values = match(kind, where)
        [[count]] = self._run(f"{statement} RETURN count(n)", **values)
        return int(count)


class MemgraphWriter(MemgraphReader, Writer):
    def __init__(self, run: Run, graph: GraphInfo) -> None:
        MemgraphReader.__init__(self, run, graph)
        Writer.__init__(self, graph)
        self._relationships = RelationshipWriter(self._run)

    def _upsert(self, kind: type[Record], rows: Sequence[Row]) -> None:
        linked = link_fields(kind)
        positions = [columns(kind).index(name) for name in linked]
        for batch in _batches(rows):
            # Not MERGE: the relationships depend on which records are new, and on what the others named.
            found = self._select(kind, ["id", *linked, UNLINKED], {"id": [row[0] for row in batch]}, "", None)
            before = {row[0]: row[1:] for row in found}
            self._send(_creation(kind), [row for row in batch if row[0] not in before])
            self._send(_update(kind), [row for row in batch if row[0] in before])
            self._relationships.after_put(
                kind, before, {row[0]: [row[at] for at in positions] for row in batch}
            )

    def _delete(self, kind: type[Record], ids: Sequence[str]) -> None:
        for batch in _batches(ids):
            self._relationships.before_remove(kind, batch)
            self._run(f"UNWIND $ids AS id MATCH {node('n', kind, id='id')} DETACH DELETE n", ids=batch)

    def _save_graph(self) -> None:
        statement = "MATCH (g:`Graph` {id: $graph}) SET g.embedder = $embedder, g.epoch = $epoch"
        self._run(statement, embedder=self.graph.embedder, epoch=self.graph.epoch)

    def _send(self, statement: str, rows: Sequence[Row]) -> None:
        message: list[list[Any]] = []
        size = 0
        for number, row in enumerate(rows, 1):
            message.append(list(map(wire, row)))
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


def _batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + _BATCH] for start in range(0, len(items), _BATCH))
