"""Chooses the index for a query.

PostgreSQL's statistics know nothing of a graph or a slot that has grown since they were taken. It then
expects one row from every index, takes any, and reads a whole history to find one claim. So each index has a
condition that is always true and names it, and a query opens just one by repeating that condition.
"""

import re
from dataclasses import dataclass
from functools import cache

from hitherto.graph.records import Record
from hitherto.graph.stores.base import Between, Where
from hitherto.graph.stores.postgres.schema import scripts

# How many times fewer rows are left when a column equals a value. The other columns hold ids and times.
_NARROWING = {"subject_id": 100, "relation": 10} | dict.fromkeys(
    ["cardinality", "embedder", "ends", "kind", "scope", "state"], 2
)
_BY_ID, _BY_KEY, _BY_BOUND, _BY_ORDER = 10**12, 10**4, 4, 20
_DEFINITION = re.compile(r"CREATE INDEX (\w+) ON (\w+)\s+\((.*?)\)\s+WHERE (.*?);", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Index:
    name: str
    columns: tuple[str, ...]  # besides the graph
    needs: str = ""  # it leaves out the rows in which this column is null


_PRIMARY_KEY = Index("", ("id",))


def opening(index: str) -> str:
    return f"graph <> '{index}'"


def best_index(kind: type[Record], where: Where, first_by: str = "") -> str:
    """Its name, or "" for the primary key. `first_by` is the order, if only the first rows are wanted."""
    every = _indexes(kind.stored_as.lower())
    usable = (index for index in every if not index.needs or where.get(index.needs) is not None)
    return max([_PRIMARY_KEY, *usable], key=lambda index: _narrowing(index, where, first_by)).name


def _narrowing(index: Index, where: Where, first_by: str) -> int:
    times, in_order = _BY_BOUND if index.needs else 1, True
    for column in index.columns:
        condition = where.get(column, Between())
        if isinstance(condition, Between):
            bounds = (condition.low is not None) + (condition.high is not None)
            return int(times * _BY_BOUND**bounds * (_BY_ORDER if in_order and column == first_by else 1))
        times *= _BY_ID if column == "id" else _NARROWING.get(column, _BY_KEY)
        in_order &= not isinstance(condition, list) or len(condition) == 1
    return times


@cache
def _indexes(of_table: str) -> list[Index]:
    """As the migrations define them. One that is defined again replaces the earlier."""
    found = {}
    for name, table, listed, condition in _DEFINITION.findall("".join(scripts().values())):
        if table == of_table:
            columns = [each for each in re.findall(r"[a-z_]+", listed) if each not in ("graph", "left")]
            needs = re.findall(r"(\w+) IS NOT NULL", condition)
            found[name] = Index(name, tuple(columns), *needs)
    return list(found.values())
