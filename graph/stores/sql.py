"""The pieces of SQL that SQLite and PostgreSQL share."""

from collections.abc import Iterable
from typing import Any

from hitherto.graph.records import Record
from hitherto.graph.stores.base import Between

# The columns of the table of graphs, in the order of `GraphInfo`.
GRAPH_COLUMNS = "id, project, name, embedder, epoch, revision"


def table(kind: type[Record]) -> str:
    return f'"{kind.stored_as.lower()}"'


def quoted(fields: Iterable[str]) -> str:
    return '"' + '", "'.join(fields) + '"'


def comparisons(condition: Any, mark: str, among: str) -> list[tuple[str, list[Any]]]:
    """What follows a column's name to test a condition, with its parameters.

    `mark` stands for a parameter. `among` is the test for a list, which is one parameter whatever its length.
    """
    if condition is None:
        return [("IS NULL", [])]
    if isinstance(condition, Between):
        bounds = ((f">= {mark}", condition.low), (f"<= {mark}", condition.high))
        return [(test, [bound]) for test, bound in bounds if bound is not None] or [("IS NOT NULL", [])]
    if not isinstance(condition, list):
        return [(f"= {mark}", [condition])]
    return [(f"= {mark}", condition)] if len(condition) == 1 else [(among, [condition])]
