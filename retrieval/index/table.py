"""Columns of numbers that grow by rows, and look-ups in them.

Ids and labels are held as keys: 64 bits that are the same in every process. The key of "" is 0.
"""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hitherto.retrieval.index import uuids
from hitherto.text.hashing import stable_hash

Array = NDArray[Any]
Mask = NDArray[np.bool_]

NEVER = np.iinfo(np.int64).max  # a time that is not set
DAY = 86_400_000_000  # in microseconds, as times are
_SIEVE = 1 << 16
_FEW = 4  # keys, for each of which a pass of its own is quicker than the sieve
_MANY = 8  # texts, from which it pays to work on them together
_ID_BYTES, _COLUMN_BYTES = 170, 350  # for an id that is no UUID; and for a column's own objects
_NO_ROWS = np.zeros(0, np.uint32)


@dataclass(frozen=True)
class Sparse:
    """The type of a column that keeps only the cells that differ from the usual value.

    That is a number, the name of a column whose cells never change, or with None the first row's value.
    """

    type: Any
    usual: int | str | None = None


@dataclass(frozen=True)
class Ids:
    """The type of a column of ids, which also fills a column with their keys."""

    keys: str


class Table:
    def __init__(self, **types: Any) -> None:
        self.size = 0
        self._room = 0
        self._types = types
        self._columns: dict[str, Array] = {}
        self._usual: dict[str, Any] = {}
        self._unusual: dict[str, tuple[Array, Array]] = {}  # sorted rows, and their values
        self._other_ids: dict[int, str] = {}  # those that are no UUIDs, by key
        for name, type in types.items():
            if isinstance(type, Sparse):
                self._usual[name], self._unusual[name] = type.usual, (_NO_ROWS, np.zeros(0, type.type))
            elif isinstance(type, Ids):
                self._columns |= {type.keys: np.zeros(0, np.int64), _high(name): np.zeros(0, np.uint64)}
            else:
                self._columns[name] = np.zeros(0, type)
        self._filled = self._columns.copy()  # each column without its spare room

    def __getitem__(self, name: str) -> Array:
        """A sparse column has to be written out, so use `take` for a few of its cells."""
        if name not in self._usual:
            return self._filled[name]
        usual, (rows, values) = self._usual[name], self._unusual[name]
        if not isinstance(usual, str):
            column = np.full(self.size, usual or 0, values.dtype)
        elif len(rows):
            column = self[usual].copy()
        else:
            return self[usual]
        column[rows] = values
        return column

    @property
    def nbytes(self) -> int:
        dense = sum(column.nbytes for column in self._columns.values())
        sparse = sum(rows.nbytes + values.nbytes for rows, values in self._unusual.values())
        return dense + sparse + _COLUMN_BYTES * len(self._types) + _ID_BYTES * len(self._other_ids)

    def take(self, name: str, rows: Array) -> Array:
        if name not in self._usual:
            return self._filled[name].take(rows, axis=0)
        cells, (unusual, values) = self._usual_cells(name, rows), self._unusual[name]
        if len(unusual):
            places = unusual.searchsorted(rows.astype(np.uint32))
            np.copyto(
                cells, values.take(places, mode="clip"), where=unusual.take(places, mode="clip") == rows
            )
        return cells

    def ids(self, name: str, rows: Array) -> list[str]:
        found, highs = self[self._types[name].keys][rows].tolist(), self[_high(name)][rows].tolist()
        others = self._other_ids
        return [
            others[key] if key in others else uuids.joined(key, high)
            for key, high in zip(found, highs, strict=True)
        ]

    def put(self, name: str, rows: Array, values: Any) -> None:
        """The rows must all differ."""
        if isinstance(type := self._types.get(name), Ids):
            self[type.keys][rows], self[_high(name)][rows] = self._split(values)
        elif name in self._usual:
            self._put_sparse(name, rows, np.asarray(values, self._unusual[name][1].dtype))
        else:
            self[name][rows] = values

    def add_column(self, name: str, type: Any, width: int) -> None:
        self._columns[name] = np.zeros((self._room, width), type)
        self._filled[name] = self._columns[name][: self.size]

    def append(self, count: int, values: Mapping[str, ArrayLike], expected: int = 0) -> Array:
        """Add rows, and return them. Columns that are not given hold zeros, or their usual value."""
        first, end = self.size, self.size + count
        if end > self._room:
            self._grow(max(end, expected))
        self._resize(end)
        rows = np.arange(first, end)
        # A sparse column may lean on any that is declared before it.
        for name in filter(values.__contains__, self._types):
            self.put(name, rows, values[name])
        return rows

    def trim(self) -> None:
        """Give back the room that `expected` asked for in vain."""
        if self._room > _with_spare(self.size):
            self._grow(self.size)
            self._resize(self.size)

    def keep(self, rows: Array) -> "Table":
        """A table of these rows, in which nothing is left of the others."""
        kept = Table(**self._types)
        kept._columns = {name: column[rows] for name, column in self._filled.items()}
        kept._room = len(rows)
        kept._resize(len(rows))
        for name in self._usual:
            kept.put(name, np.arange(len(rows)), self.take(name, rows))
        for type in self._types.values() if self._other_ids else ():
            if isinstance(type, Ids):
                used = self._other_ids.keys() & kept[type.keys].tolist()
                kept._other_ids |= {key: self._other_ids[key] for key in used}
        return kept

    def arrays(self) -> dict[str, Array]:
        """All that `restore` needs."""
        found = dict(self._filled)
        for name, (rows, values) in self._unusual.items():
            found |= {f"{name}.rows": rows, f"{name}.values": values}
        return found | {"notes": as_array([self._usual, list(self._other_ids), [*self._other_ids.values()]])}

    def restore(self, arrays: Mapping[str, Array]) -> None:
        left = dict(arrays)
        self._usual, others, ids = from_array(left.pop("notes"))
        self._other_ids = dict(zip(others, ids, strict=True))
        self._unusual = {name: (left.pop(f"{name}.rows"), left.pop(f"{name}.values")) for name in self._usual}
        self._columns, self._room = left, len(next(iter(left.values())))
        self._resize(self._room)

    def _resize(self, size: int) -> None:
        self.size = size
        self._filled = {name: column[:size] for name, column in self._columns.items()}

    def _grow(self, size: int) -> None:
        room = _with_spare(size)
        for name, old in self._columns.items():
            self._columns[name] = np.zeros((room, *old.shape[1:]), old.dtype)
            self._columns[name][: self.size] = old[: self.size]
        self._room = room

    def _usual_cells(self, name: str, rows: Array) -> Array:
        usual = self._usual[name]
        if isinstance(usual, str):
            return self.take(usual, rows)
        return np.full(len(rows), usual or 0, self._unusual[name][1].dtype)

    def _put_sparse(self, name: str, rows: Array, values: Array) -> None:
        if self._usual[name] is None and len(rows):
            self._usual[name] = values[0].item()
        old_rows, old_values = self._unusual[name]
        differs = values != self._usual_cells(name, rows)
        if len(old_rows) or differs.any():
            stay = ~np.isin(old_rows, rows, kind="table")
            merged = np.concatenate([old_rows[stay], rows[differs].astype(np.uint32)])
            order = merged.argsort(kind="stable")
            self._unusual[name] = merged[order], np.concatenate([old_values[stay], values[differs]])[order]

    def _split(self, ids: Sequence[str]) -> tuple[ArrayLike, ArrayLike]:
        if len(ids) >= _MANY and (halves := uuids.split_all(ids)):
            return halves
        found, highs = [], []
        for id in ids:
            if (pair := uuids.split(id)) is None:
                pair = key(id), 0
                self._other_ids[pair[0]] = id
            found.append(pair[0])
            highs.append(pair[1])
        return np.array(found, np.int64), np.array(highs, np.uint64)


def _with_spare(size: int) -> int:
    """With room to spare, so that the next write copies nothing."""
    return size + min(size // 8 + 4, max(size // 128, 1000))


def _high(name: str) -> str:
    return f"{name}.high"


def as_array(value: Any) -> Array:
    """Anything that JSON can hold, as bytes."""
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def from_array(array: Array) -> Any:
    return json.loads(array.tobytes())


def key(text: str) -> int:
    if halves := uuids.split(text):
        return halves[0]
    return stable_hash(text) if text else 0


def keys(texts: Iterable[str]) -> Array:
    given = list(texts)
    if len(given) >= _MANY and (halves := uuids.split_all(given)):
        return halves[0]
    found = {text: key(text) for text in set(given)}
    return np.fromiter(map(found.__getitem__, given), np.int64, len(given))


def times(values: Iterable[int | None]) -> Array:
    return np.array([NEVER if value is None else value for value in values], np.int64)


def among(column: Array, wanted: Array | Collection[int]) -> Mask:
    """As `np.isin`, but several times faster, since keys are evenly spread."""
    mask = np.zeros(len(column), bool)
    if len(wanted) <= 8:
        for each in wanted:
            mask |= column == each
    else:
        rows, _ = join(column, wanted if isinstance(wanted, np.ndarray) else np.fromiter(wanted, np.int64))
        mask[rows] = True
    return mask


def join(column: Array, wanted: Array) -> tuple[Array, Array]:
    """The rows whose key is wanted, and for each the first place in `wanted` that has it."""
    if len(wanted) <= _FEW:
        rows = np.flatnonzero(among(column, wanted))
    else:
        sieve = np.zeros(_SIEVE, bool)
        sieve[wanted.astype(np.uint16)] = True
        rows = np.flatnonzero(sieve.take(column.astype(np.uint16)))
    order = np.argsort(wanted, kind="stable")
    places = order[np.searchsorted(wanted[order], column[rows]).clip(max=len(wanted) - 1)]
    same = wanted[places] == column[rows]
    return rows[same], places[same]


class SortedKeys:
    """Does many joins with one column, without a pass over it for each. Its keys must all differ."""

    def __init__(self, column: Array) -> None:
        self._rows = column.argsort()
        self._keys = column[self._rows]

    def join(self, wanted: Array) -> tuple[Array, Array]:
        distinct, places = np.unique(wanted, return_index=True)
        found = self._keys.searchsorted(distinct).clip(max=len(self._keys) - 1)
        same = self._keys[found] == distinct
        return self._rows[found[same]], places[same]
