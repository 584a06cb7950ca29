"""One kind of record of one graph, as arrays that follow the store's change feed."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from operator import itemgetter
from typing import Any, ClassVar, Self

import numpy as np
import simsimd
from numpy.typing import ArrayLike

from hitherto.errors import ConfigurationError
from hitherto.graph.ids import vector_id
from hitherto.graph.records import Record, Vector, VectorScope
from hitherto.graph.stores.base import GraphInfo, Reader
from hitherto.graph.stores.quantise import quantise
from hitherto.models.protocols import Floats
from hitherto.retrieval.index.episode_traits import EpisodeTraits
from hitherto.retrieval.index.inverted import Postings
from hitherto.retrieval.index.sources import SourceKind
from hitherto.retrieval.index.table import Array, Ids, Mask, SortedKeys, Table, among, join, keys
from hitherto.text.terms import Terms

Touched = Mapping[str, Collection[str]]
Columns = dict[str, Sequence[Any]]
Join = Callable[[Array], tuple[Array, Array]]  # as `table.join`, with the index's own keys

_STATS_BYTES, _OWN_BYTES = 2, 7000  # for each row; and for the objects of an index, however small
_MAX_LENGTH = np.iinfo(np.uint16).max


@dataclass(frozen=True, slots=True)
class CorpusStats:
    """The rows that were known at a time, and the statistics over them that every query needs."""

    known: Mask
    embedded: Mask  # those of them that have a vector
    count: int
    embedded_count: int
    length: float  # their terms in all
    common: Array | None  # the sum of their vectors, where a query is to ignore that direction
    frequencies: dict[int, int] = field(default_factory=dict)  # of the common terms that were asked for


class Index(ABC):
    """A changed record gets a new row, and its old one is marked dead.

    Any number of threads may read an index, but none while it is updated.
    """

    kind: ClassVar[type[Record]]
    fields: ClassVar[tuple[str, ...]]
    where: ClassVar[Mapping[str, Any]] = {}
    types: ClassVar[Mapping[str, Any]]  # of a subclass's own columns
    vector_scope: ClassVar[VectorScope | None] = None
    also_follows: ClassVar[tuple[type[Record], ...]] = ()
    has_snapshots: ClassVar[bool] = False

    def __init__(self, languages: tuple[str, ...]) -> None:
        self.languages = languages  # beside English
        self.seen: GraphInfo | None = None
        self.saved: GraphInfo | None = None  # the version that its snapshot has
        self.unsaved = 0  # records that have changed since
        self.postings = Postings()
        self.table = Table(
            id=Ids("key"),
            alive=bool,
            source=np.int8,  # a `SourceKind`, in the indexes of chunks and claims
            length=np.uint16,
            scale=np.float32,  # makes the vector unit length; 0 until it has arrived
            **self.types,
        )
        self._stats: dict[SourceKind | None, CorpusStats] = {}
        self._sources: list[SourceKind] | None = None
        self._width = 0
        self._dead = 0

    def __len__(self) -> int:
        return self.table.size

    def __getitem__(self, column: str) -> Array:
        return self.table[column]

    def take(self, column: str, rows: Array) -> Array:
        return self.table.take(column, rows)

    def ids(self, rows: Array, column: str = "id") -> list[str]:
        return self.table.ids(column, rows)

    @property
    def nbytes(self) -> int:
        stats = _STATS_BYTES * len(self) * max(len(self._stats), 1)
        return self.table.nbytes + self.postings.nbytes + stats + _OWN_BYTES

    @property
    def mostly_dead(self) -> bool:
        return self._dead > max(len(self) // 2, 256)

    def update(self, reader: Reader, touched: Touched | None) -> None:
        """Apply changes, or with None load everything into an empty index."""
        followed: list[type[Record]] = [self.kind, *self.also_follows]
        followed += [Vector] if self.vector_scope else []
        if touched is None or any(touched.get(kind.stored_as) for kind in followed):
            self._stats, self._sources = {}, None
            self._apply(reader, touched)
        self.seen = reader.graph

    def known(self, known_at: int | None) -> Mask:
        """The rows that the graph held at a time; None is the present."""
        return self["alive"] if known_at is None else self["alive"] & (self["recorded_at"] <= known_at)

    def stats(self, known_at: int | None, source: SourceKind | None = None) -> CorpusStats:
        """With `source`, as if the graph held only that kind."""
        if known_at is not None:
            return self._count(self.known(known_at) & self._from(source), source)
        if source not in self._stats:
            self._stats[source] = self._count(self.known(None) & self._from(source), source)
        return self._stats[source]

    def sources(self) -> list[SourceKind]:
        if self._sources is None:
            self._sources = [kind for kind in SourceKind if (self._from(kind) & self["alive"]).any()]
        return self._sources

    def rows_of(self, ids: Collection[str]) -> Mask:
        return among(self["key"], keys(ids)) & self["alive"]

    def check(self, vector: Floats) -> None:
        if self._width not in (0, len(vector)):
            raise ConfigurationError(
                f"the embedder gives {len(vector)} dimensions, but this graph's vectors have {self._width}"
            )

    def cosines(self, vector: Floats, stats: CorpusStats, rows: Array | None = None) -> Array:
        """Of these rows, or all, with the vector; 0 for a row that is not counted, or has none yet."""
        size = len(self if rows is None else rows)
        if not self._width or not size:
            return np.zeros(size, np.float32)
        query, vectors = quantise(vector), self["vector"] if rows is None else self.take("vector", rows)
        cosines = np.asarray(simsimd.cdist(vectors, query[None], metric="dot", out_dtype="float32")).ravel()
        cosines *= some(self["scale"], rows)
        cosines *= 1 / max(float(np.linalg.norm(query)), 1)
        if stats.embedded_count < len(self):
            cosines *= some(stats.embedded, rows)
        return cosines

    def unit_vector(self, row: int) -> Array | None:
        return self["vector"][row] * self["scale"][row] if self["scale"][row] else None

    def without_dead(self) -> Self:
        """This index, or if it has dead rows a new one, in which nothing is left of them."""
        if not self._dead:
            return self
        kept, alive = type(self)(self.languages), self["alive"]
        kept.table = self.table.keep(np.flatnonzero(alive))
        kept.postings = self.postings.keep(np.where(alive, alive.cumsum() - 1, -1))
        kept.seen, kept._width = self.seen, self._width
        kept._derive_from(self)
        return kept

    def parts(self) -> dict[str, dict[str, Array]]:
        """All that `restore` needs. The index must have no dead rows."""
        return {"table": self.table.arrays(), "postings": self.postings.arrays()}

    def restore(self, parts: Mapping[str, Mapping[str, Array]]) -> None:
        self.table.restore(parts["table"])
        self.postings.restore(parts["postings"])
        self._width = self["vector"].shape[1] if "vector" in parts["table"] else 0

    @abstractmethod
    def _columns(self, read: Columns, episodes: EpisodeTraits) -> Mapping[str, ArrayLike]:
        """The subclass's own columns for new rows."""

    @abstractmethod
    def _terms(self, read: Columns, terms: Terms) -> list[Array]: ...

    def _text_columns(self, read: Columns, texts: list[Array]) -> Mapping[str, ArrayLike]:
        return {"length": np.minimum(list(map(len, texts)), _MAX_LENGTH)}

    def _derive_from(self, whole: Self) -> None:  # noqa: B027
        """Make again what a subclass keeps beside the rows, now that only some of `whole`'s are left."""

    def _from(self, source: SourceKind | None) -> Mask:
        return np.ones(len(self), bool) if source is None else np.equal(self["source"], np.int8(source))

    def _count(self, known: Mask, source: SourceKind | None) -> CorpusStats:
        embedded = known & (self["scale"] > 0)
        count, vectors = int(np.count_nonzero(known)), int(np.count_nonzero(embedded))
        length = float((self["length"] * known).sum(dtype=np.int64))
        common = self._common(embedded, source) if vectors else None
        return CorpusStats(known, known if vectors == count else embedded, count, vectors, length, common)

    def _common(self, rows: Mask, source: SourceKind | None) -> Array | None:
        return None

    def _apply(self, reader: Reader, touched: Touched | None) -> None:
        ids = None if touched is None else touched.get(self.kind.stored_as, ())
        if ids:
            self._remove(ids)
            self.unsaved += len(ids)
        first = len(self)
        if ids is None or ids:
            self._add(reader, ids)
        if self.vector_scope and len(self):
            added = self.ids(np.arange(first, len(self))) if ids else ()
            self._read_vectors(reader, added, touched)

    def _join(self, whole: bool) -> Join:
        return SortedKeys(self["key"]).join if whole else partial(join, self["key"])

    def _remove(self, ids: Collection[str]) -> None:
        gone = self.rows_of(ids)
        self["alive"][gone] = False
        self._dead += int(np.count_nonzero(gone))

    def _read(self, reader: Reader, ids: Collection[str] | None) -> Iterator[Columns]:
        return scan_columns(reader, self.kind, ("id", *self.fields), **self.where, **only("id", ids))

    def _add(self, reader: Reader, ids: Collection[str] | None) -> None:
        terms, episodes = Terms(self.languages), EpisodeTraits(reader, ids is None)
        for read in self._read(reader, ids):
            texts = self._terms(read, terms)
            own = {**self._columns(read, episodes), **self._text_columns(read, texts)}
            self.postings.add(len(self), texts)
            # A load doubles the room, and a write adds only a little.
            expected = 2 * len(self) if ids is None else 0
            self.table.append(len(texts), {"id": read["id"], "alive": True, **own}, expected)
        if ids is None:
            self.table.trim()

    def _read_vectors(self, reader: Reader, added: Sequence[str], touched: Touched | None) -> None:
        embedder = reader.graph.embedder
        ids = (
            None
            if touched is None
            else {*touched.get("Vector", ()), *(vector_id(embedder, id) for id in added)}
        )
        where, find = {"embedder": embedder, "scope": self.vector_scope}, self._join(ids is None)
        for read in scan_columns(reader, Vector, ("owner", "data"), **where, **only("id", ids)):
            if not self._width:
                self._width = len(read["data"][0])
                self.table.add_column("vector", np.int8, self._width)
            rows, places = find(keys(read["owner"]))
            if len(rows):
                vectors = np.frombuffer(b"".join(read["data"]), np.int8).reshape(-1, self._width)
                self._set_vectors(rows, vectors[places])
                self.unsaved += len(rows)

    def _set_vectors(self, rows: Array, vectors: Array) -> None:
        self["vector"][rows] = vectors
        squares = np.asarray(simsimd.dot(vectors, vectors)).ravel()
        self["scale"][rows] = 1 / np.sqrt(squares.clip(min=1))


def some(column: Array, rows: Array | None) -> Array:
    """The cells of these rows; with None, all."""
    return column if rows is None else column[rows]


def only(field: str, values: Collection[str] | None) -> dict[str, Any]:
    return {} if values is None else {field: values}


def scan_columns(
    reader: Reader, kind: type[Record], fields: Sequence[str], /, **where: Any
) -> Iterator[Columns]:
    """In batches, so that a load needs little memory, and no step of it keeps other threads waiting long."""
    for rows in reader.scan(kind, fields, **where):
        # Tuples, which the garbage collector learns to skip.
        yield {field: tuple(map(itemgetter(number), rows)) for number, field in enumerate(fields)}
