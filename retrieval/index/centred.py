"""An index that keeps the sum of its vectors, so that a query can ignore the direction that they share."""

import numpy as np

from hitherto.retrieval.index.base import Index
from hitherto.retrieval.index.sources import SourceKind
from hitherto.retrieval.index.table import Array, Mask


class CentredIndex(Index):
    """One graph's texts share a style and a few names, which say nothing of what a row is about."""

    def __init__(self) -> None:
        super().__init__()
        # Whole numbers, so that a sum does not depend on the order in which rows came and went.
        self._sums: dict[SourceKind, Array] = dict.fromkeys(SourceKind, np.zeros(1, np.int64))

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
