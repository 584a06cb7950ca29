"""An index that keeps the sum of its vectors, so that a query can ignore the direction that they share."""

from collections.abc import Mapping
from typing import Self

import numpy as np

from hitherto.graph.stores.base import Reader
from hitherto.retrieval.index.base import Index, Touched
from hitherto.retrieval.index.sources import SourceKind
from hitherto.retrieval.index.table import Array, Mask, among, keys


class CentredIndex(Index):
    """One graph's texts share a style and a few names, which say nothing of what a row is about."""

    has_snapshots = True

    def __init__(self, languages: tuple[str, ...]) -> None:
        super().__init__(languages)
        # Whole numbers, so that a sum does not depend on the order in which rows came and went.
        self._sums: dict[SourceKind, Array] = dict.fromkeys(SourceKind, np.zeros(1, np.int64))

    def update(self, reader: Reader, touched: Touched | None) -> None:
        # A row carries some of its episode's metadata, which can be edited.
        if touched and (episodes := touched.get("Episode")):
            rows, name = (
                np.flatnonzero(among(self["episode"], keys(episodes)) & self["alive"]),
                self.kind.stored_as,
            )
            touched = {**touched, name: {*touched.get(name, ()), *self.ids(rows)}}
        super().update(reader, touched)

    def parts(self) -> dict[str, dict[str, Array]]:
        return super().parts() | {"sums": {kind.name: total for kind, total in self._sums.items()}}

    def restore(self, parts: Mapping[str, Mapping[str, Array]]) -> None:
        super().restore(parts)
        self._sums = {kind: parts["sums"][kind.name] for kind in SourceKind}

    def _derive_from(self, whole: Self) -> None:
        for kind in SourceKind if self._width else ():
            dead = np.flatnonzero(~whole["alive"] & whole._from(kind))
            self._sums[kind] = whole._sums[kind] - _summed(whole["vector"][dead])

    def _common(self, rows: Mask, source: SourceKind | None) -> Array | None:
        others = np.flatnonzero(~rows & (self["scale"] > 0) & self._from(source))
        direction: Array = -_summed(self["vector"][others])
        for kind in SourceKind if source is None else [source]:
            direction = direction + self._sums[kind]
        return direction

    def _set_vectors(self, rows: Array, vectors: Array) -> None:
        for kind in SourceKind:
            if (own := self["source"][rows] == kind).any():
                replaced = rows[own & (self["scale"][rows] > 0)]
                self._sums[kind] = (
                    self._sums[kind] + _summed(vectors[own]) - _summed(self["vector"][replaced])
                )
        super()._set_vectors(rows, vectors)


def _summed(vectors: Array) -> Array:
    total: Array = vectors.sum(axis=0, dtype=np.int32)  # enough for 16 million rows
    return total
