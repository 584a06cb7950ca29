"""The index behind facts. A row is an asserting claim, and carries the times and ends of its fact."""

import json
from collections.abc import Collection, Mapping
from itertools import chain
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from hitherto.graph.records import Claim, Fact, Support
from hitherto.graph.stores.base import Reader
from hitherto.retrieval.index.base import Columns, CorpusStats, Touched, only, scan_columns
from hitherto.retrieval.index.centred import CentredIndex
from hitherto.retrieval.index.episode_traits import EpisodeTraits
from hitherto.retrieval.index.signs import Moments, Signs
from hitherto.retrieval.index.sources import SourceKind, source_kinds
from hitherto.retrieval.index.table import NEVER, Array, Ids, Mask, Sparse, among, join, keys, times
from hitherto.text.terms import Terms

# From this many vectors on, a shortlist is quicker than a scan of them all.
LARGE = 30_000

# How many days a time of each precision covers. 0: the source named no time.
_DAYS = {"moment": 1, "day": 1, "week": 7, "month": 31, "season": 92, "year": 365}
_FACT_KEYS = {"subject": "subject_id", "relation": "relation", "object": "object_id"}
_FACT_TIMES = {
    "valid_from": "valid_from",
    "valid_to": "valid_to",
    "fact_recorded_at": "recorded_at",
    "superseded_at": "superseded_at",
    "doubted_from": "doubted_from",
}
_KEPT_BYTES = 4  # for each row, in the masks and tags that are kept between queries
_DRIFT = 0.05  # the share of rows that may come or go before the moments are measured again


class ClaimIndex(CentredIndex):
    kind = Claim
    vector_scope = "claim"
    also_follows = (Fact, Support)
    where: ClassVar[Mapping[str, Any]] = {"ends": False}
    fields = (
        "episode", "subject", "relation", "object", "text", "speaker",
        "said_at", "valid_from", "precision", "recorded_at", "withdrawn_at",
    )  # fmt: skip
    types: ClassVar[Mapping[str, Any]] = {
        **dict.fromkeys(("episode", "at", "recorded_at", *_FACT_KEYS), np.int64),
        "fact_id": Ids("fact"),  # the key is 0 while the claim is in no fact
        "about": Sparse(np.int64, "at"),
        "about_days": Sparse(np.int16, 0),
        "valid_from": Sparse(np.int64, "about"),
        "fact_recorded_at": Sparse(np.int64, "recorded_at"),
        **dict.fromkeys(
            ("withdrawn_at", "valid_to", "superseded_at", "doubted_from"), Sparse(np.int64, NEVER)
        ),
        "content_kind": Sparse(np.int64),
        "importance": Sparse(np.float32, 0),
    }

    def __init__(self, languages: tuple[str, ...]) -> None:
        super().__init__(languages)
        self.signs: Signs | None = None
        self._embedded: list[Array] = []  # the rows whose vectors `signs` has not seen
        self._moments: dict[SourceKind | None, tuple[int, int, Moments]] = {}
        self._settled: Mask | None = None
        self._subject_tags: Array | None = None
        self._reached: dict[str, tuple[int, int, Mask]] = {}

    @property
    def nbytes(self) -> int:
        moments = 4 * self._width**2 * max(len(self._moments), 1)
        return super().nbytes + _KEPT_BYTES * len(self) + (self.signs.nbytes + moments if self.signs else 0)

    @property
    def settled(self) -> Mask:
        """The rows that are in a fact."""
        if self._settled is None:
            self._settled = self["fact"] != 0
        return self._settled

    def about(self, subject: int) -> Array:
        """The rows with this subject. One byte of each key is enough to rule out nearly all others."""
        if self._subject_tags is None:
            self._subject_tags = self["subject"].astype(np.uint8)
        (rows,) = (self._subject_tags == subject & 0xFF).nonzero()
        own: Array = rows[self["subject"][rows] == subject]
        return own

    def reached(self, column: str, time: int) -> Mask:
        """The rows whose time in this column has come. The mask is kept until the next such time."""
        since, until, mask = self._reached.get(column, (0, 0, self["alive"]))
        if not since <= time < until:
            cells = self[column]
            mask = cells <= time
            since, until = cells.max(where=mask, initial=-NEVER), cells.min(where=~mask, initial=NEVER)
            self._reached[column] = int(since), int(until), mask
        return mask

    def moments(self, stats: CorpusStats, source: SourceKind | None) -> Moments:
        """Of the vectors that are known now."""
        if kept := self._moments.get(source):
            count, size, moments = kept
            if max(abs(stats.embedded_count - count), len(self) - size) <= _DRIFT * count:
                return moments
        moments = Moments.of(self["vector"], self["scale"], stats.embedded)
        self._moments[source] = stats.embedded_count, len(self), moments
        return moments

    def parts(self) -> dict[str, dict[str, Array]]:
        return super().parts() | ({"signs": self.signs.arrays()} if self.signs else {})

    def restore(self, parts: Mapping[str, Mapping[str, Array]]) -> None:
        super().restore(parts)
        self.signs = Signs.restored(parts["signs"]) if "signs" in parts else None

    def known(self, known_at: int | None) -> Mask:
        standing: Mask = (
            self["withdrawn_at"] == NEVER if known_at is None else self["withdrawn_at"] > known_at
        )
        return super().known(known_at) & standing

    def _apply(self, reader: Reader, touched: Touched | None) -> None:
        self._settled, self._subject_tags, self._reached = None, None, {}
        if touched is None:
            super()._apply(reader, None)
            self._read_supports(reader, None)
            self._read_facts(reader, None)
        else:
            # A claim that is put again leaves its fact as it was, but its new row must still point to it.
            again = np.flatnonzero(self.rows_of(touched.get("Claim", ())))
            stale = {*touched.get("Fact", ()), *self.ids(again[self["fact"][again] != 0], "fact_id")}
            super()._apply(reader, touched)
            stale |= self._read_supports(reader, {*touched.get("Support", ()), *touched.get("Claim", ())})
            if stale:
                self._read_facts(reader, stale)
        self._update_signs()

    def _derive_from(self, whole: Self) -> None:
        super()._derive_from(whole)
        self._update_signs()

    def _set_vectors(self, rows: Array, vectors: Array) -> None:
        super()._set_vectors(rows, vectors)
        if self.signs:
            self._embedded.append(rows)

    def _update_signs(self) -> None:
        # They are made afresh whenever the graph has doubled, since its average moves.
        if np.count_nonzero(self["scale"] > 0) >= (2 * self.signs.made_from if self.signs else LARGE):
            self.signs = Signs.of(self["vector"], self["scale"])
        elif self.signs:
            self.signs.update(
                self["vector"], self["scale"], np.concatenate([np.zeros(0, int), *self._embedded])
            )
        self._embedded = []

    def _columns(self, read: Columns, episodes: EpisodeTraits) -> Mapping[str, ArrayLike]:
        return {
            "source": source_kinds(episodes.kinds(read["episode"]), read["speaker"]),
            "episode": keys(read["episode"]),
            "at": read["said_at"],
            "about": read["valid_from"],
            "about_days": [_DAYS.get(precision, 0) for precision in read["precision"]],
            "recorded_at": read["recorded_at"],
            "withdrawn_at": times(read["withdrawn_at"]),
            **episodes.ageing(read["episode"], list(map(bool, read["speaker"]))),
        }

    def _terms(self, read: Columns, terms: Terms) -> list[Array]:
        # A sentence need not use the words of its triple: "moved to Porto" has the relation "lives in".
        rows = zip(read["text"], read["subject"], read["relation"], read["object"], strict=True)
        return [terms.of(" ".join([row[0], *[part for part in row if part not in row[0]]])) for row in rows]

    def _read_supports(self, reader: Reader, ids: Collection[str] | None) -> set[str]:
        """Give the claims that their facts do not list the keys of those facts, and return the facts' ids."""
        facts, find = set[str](), None
        for read in scan_columns(reader, Support, ("id", "fact"), **only("id", ids)) if len(self) else ():
            find = find or self._join(ids is None)
            rows, places = find(keys(read["id"]))
            self["fact"][rows] = keys(read["fact"])[places]
            facts.update(read["fact"])
        return facts

    def _read_facts(self, reader: Reader, ids: Collection[str] | None) -> None:
        if not len(self):
            return
        had = np.flatnonzero(self["fact"] if ids is None else among(self["fact"], keys(ids)))
        before, self["fact"][had] = self["fact"][had], 0
        fields = ("id", "claims", "unlisted", *_FACT_KEYS.values(), *_FACT_TIMES.values())
        find = self._join(ids is None)
        for read in scan_columns(reader, Fact, fields, **only("id", ids)):
            claims = json.loads(f"[{','.join(read['claims'])}]")
            rows, places = find(keys(chain.from_iterable(claims)))
            self._point(rows, np.repeat(np.arange(len(claims)), list(map(len, claims)))[places], read)
            # A fact that does not list all its claims keeps the rows that it had, unless another lists them.
            if len(abridged := np.flatnonzero(read["unlisted"])):
                rows, places = join(before * (self["fact"][had] == 0), keys(read["id"])[abridged])
                self._point(had[rows], abridged[places], read)

    def _point(self, rows: Array, facts: Array, read: Columns) -> None:
        self.table.put("fact_id", rows, [read["id"][fact] for fact in facts.tolist()])
        for column, field in _FACT_KEYS.items():
            self.table.put(column, rows, keys(read[field])[facts])
        for column, field in _FACT_TIMES.items():
            self.table.put(column, rows, times(read[field])[facts])
