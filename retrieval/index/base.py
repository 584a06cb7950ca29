"""One kind of record of one graph, as arrays that follow the store's change feed."""

import json
import zlib
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, ClassVar

import numpy as np
import simsimd
from numpy.typing import ArrayLike

from hitherto.errors import ConfigurationError
from hitherto.graph.ids import vector_id
from hitherto.graph.records import Episode, Record, Vector, VectorScope
from hitherto.graph.stores.base import Between, GraphInfo, Reader
from hitherto.graph.stores.quantise import quantise
from hitherto.models.protocols import Floats
from hitherto.retrieval.index.inverted import Postings
from hitherto.retrieval.index.sources import SourceKind
from hitherto.retrieval.index.table import TEXT, Array, Mask, Table, among, join, keys
from hitherto.text.terms import Terms

Touched = Mapping[str, Collection[str]]
Columns = dict[str, Sequence[Any]]

_BATCH = 20_000  # bounds the memory that a first load needs for Python objects
_STATS_BYTES, _OWN_BYTES = 6, 7000  # for each row; and for the objects of an index, however small
_SOME_METADATA = Between('{"', "{#")  # as stored: any object but "{}"


@dataclass(frozen=True, slots=True)
class CorpusStats:
    """The rows that were known at a time, and the statistics over them that every query needs."""

    known: Mask
    embedded: Mask  # those of them that have a vector
    scale: Array  # the index's column, and 0 for the other rows
    count: int
    embedded_count: int
    length: float  # their terms in all
    common: Array | None  # the sum of their vectors, where a query is to ignore that direction


class Index(ABC):
    """A changed record gets a new row, and its old one is marked dead."""

    kind: ClassVar[type[Record]]
    fields: ClassVar[tuple[str, ...]]
    where: ClassVar[Mapping[str, Any]] = {}
    types: ClassVar[Mapping[str, Any]]  # of a subclass's own columns
    vector_scope: ClassVar[VectorScope | None] = None

    def __init__(self) -> None:
        self.seen: GraphInfo | None = None
        self.languages: tuple[str, ...] = ()  # beside English
        self.postings = Postings()
        self.table = Table(
            id=TEXT,
            key=np.int64,
            tie=np.uint32,  # breaks ties in the same way in every process
            alive=bool,
            source=np.int8,  # a `SourceKind`, in the indexes of chunks and claims
            length=np.float32,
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

    @property
    def nbytes(self) -> int:
        stats = _STATS_BYTES * len(self) * max(len(self._stats), 1)
        return self.table.nbytes + self.postings.nbytes + stats + _OWN_BYTES

    @property
    def mostly_dead(self) -> bool:
        return self._dead > max(len(self) // 2, 256)

    def update(self, reader: Reader, touched: Touched | None) -> None:
        """Apply changes, or with None load everything into an empty index."""
        self._stats, self._sources = {}, None
        ids = None if touched is None else touched.get(self.kind.stored_as, ())
        if ids:
            self._remove(ids)
        added = self._add(reader, ids) if ids is None or ids else ()
        if self.vector_scope and len(self):
            self._read_vectors(reader, added, touched)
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

    def cosines(self, vector: Floats, stats: CorpusStats) -> Array:
        """Of every row with the vector; 0 for a row that is not counted, or has none yet."""
        if not self._width:
            return np.zeros(len(self), np.float32)
        query = quantise(vector)
        cosines = np.asarray(
            simsimd.cdist(self["vector"], query[None], metric="dot", out_dtype="float32")
        ).ravel()
        cosines *= stats.scale
        cosines *= 1 / max(float(np.linalg.norm(query)), 1)
        return cosines

    def unit_vector(self, row: int) -> Array | None:
        return self["vector"][row] * self["scale"][row] if self["scale"][row] else None

    @abstractmethod
    def _columns(self, reader: Reader, read: Columns, whole: bool) -> Mapping[str, ArrayLike]:
        """The subclass's own columns for new rows. `whole` says that they are all of the graph's."""

    @abstractmethod
    def _terms(self, read: Columns, terms: Terms) -> list[Array]: ...

    def _text_columns(self, read: Columns, texts: list[Array]) -> Mapping[str, ArrayLike]:
        return {"length": [len(text) for text in texts]}

    def _from(self, source: SourceKind | None) -> Mask:
        return np.ones(len(self), bool) if source is None else np.equal(self["source"], source)

    def _count(self, known: Mask, source: SourceKind | None) -> CorpusStats:
        scale, count = self["scale"] * known, int(np.count_nonzero(known))
        embedded = scale > 0
        length = float(self["length"].sum(where=known, dtype=np.float64))
        vectors = int(np.count_nonzero(embedded))
        common = self._common(embedded, source) if vectors else None
        return CorpusStats(known, embedded, scale, count, vectors, length, common)

    def _common(self, rows: Mask, source: SourceKind | None) -> Array | None:
        return None

    def _remove(self, ids: Collection[str]) -> None:
        gone = self.rows_of(ids)
        self["alive"][gone] = False
        self._dead += int(np.count_nonzero(gone))

    def _read(self, reader: Reader, ids: Collection[str] | None) -> Columns:
        return read_columns(reader, self.kind, ("id", *self.fields), **self.where, **only("id", ids))

    def _add(self, reader: Reader, ids: Collection[str] | None) -> Sequence[str]:
        read = self._read(reader, ids)
        first, count, terms = len(self), len(read["id"]), Terms(self.languages)
        if not count:
            return ()
        own = self._columns(reader, read, ids is None)
        ties = [zlib.crc32(id.encode()) for id in read["id"]]
        self.table.append(
            count, {"id": read["id"], "key": keys(read["id"]), "tie": ties, "alive": True, **own}
        )
        for start in range(0, count, _BATCH):
            batch = {name: cells[start : start + _BATCH] for name, cells in read.items()}
            texts = self._terms(batch, terms)
            self.postings.add(first + start, texts)
            for name, values in self._text_columns(batch, texts).items():
                self[name][first + start : first + start + len(texts)] = values
        return read["id"] if ids else ()

    def _read_vectors(self, reader: Reader, added: Sequence[str], touched: Touched | None) -> None:
        embedder = reader.graph.embedder
        ids = (
            None
            if touched is None
            else {*touched.get("Vector", ()), *(vector_id(embedder, id) for id in added)}
        )
        where = {"embedder": embedder, "scope": self.vector_scope, **only("id", ids)}
        read = read_columns(reader, Vector, ("owner", "data"), **where)
        if not read["owner"]:
            return
        if not self._width:
            self._width = len(read["data"][0])
            self.table.add_column("vector", np.int8, self._width)
        rows, places = join(self["key"], keys(read["owner"]))
        for start in range(0, len(rows), _BATCH):
            data = b"".join([read["data"][place] for place in places[start : start + _BATCH].tolist()])
            self._set_vectors(
                rows[start : start + _BATCH], np.frombuffer(data, np.int8).reshape(-1, self._width)
            )

    def _set_vectors(self, rows: Array, vectors: Array) -> None:
        self["vector"][rows] = vectors
        squares = np.asarray(simsimd.dot(vectors, vectors)).ravel()
        self["scale"][rows] = 1 / np.sqrt(squares.clip(min=1))


def only(field: str, values: Collection[str] | None) -> dict[str, Any]:
    return {} if values is None else {field: values}


def read_columns(reader: Reader, kind: type[Record], fields: Sequence[str], /, **where: Any) -> Columns:
    rows = reader.rows(kind, fields, **where)
    # Tuples, which the garbage collector learns to skip.
    return {field: tuple(map(itemgetter(number), rows)) for number, field in enumerate(fields)}


def ageing(reader: Reader, episodes: Sequence[str], spoken: ArrayLike, whole: bool) -> dict[str, Array]:
    """Columns for the kind of content, which sets a half-life, and its importance, from any metadata."""
    kinds = np.where(spoken, hash("conversation"), hash("reference"))
    importance = np.zeros(len(episodes), np.float32)
    where = only("id", None if whole else set(episodes))
    stored = reader.rows(Episode, ("id", "metadata"), metadata=_SOME_METADATA, **where)
    given = {
        id: json.loads(text) for id, text in stored if '"content_kind"' in text or '"importance"' in text
    }
    for row, episode in enumerate(episodes if given else ()):
        metadata = given.get(episode, {})
        if isinstance(kind := metadata.get("content_kind"), str):
            kinds[row] = hash(kind)
        if isinstance(weight := metadata.get("importance"), int | float) and weight > 0:
            importance[row] = min(weight, 1)
    return {"content_kind": kinds, "importance": importance}
