"""How near rows are to a query's vector, in standard deviations above the mean of all known rows."""

import math
from collections.abc import Sequence

import numpy as np

from hitherto.models.protocols import Floats
from hitherto.retrieval.index.base import CorpusStats, Index, some
from hitherto.retrieval.index.signs import Moments
from hitherto.retrieval.index.table import Array

# Priors for small graphs, where a few rows give a poor estimate of the mean vector and the spread.
_PRIOR_ROWS, _PRIOR_SPREAD = 10, 0.1


class Cosines:
    """With `moments`, only the rows that are asked for are scored."""

    def __init__(self, index: Index, stats: CorpusStats, vector: Floats, moments: Moments | None) -> None:
        self._index, self._stats = index, stats
        self.vector = vector / np.float32(max(math.sqrt(vector @ vector), 1e-12))
        self.moments = moments
        self.mean, self.spread = 0.0, 1.0
        self._all: Array | None = None
        if moments is None:
            self._all = index.cosines(vector, stats)
            self.sum, self.squares = float(self._all.sum()), float(np.einsum("i,i", self._all, self._all))
        else:
            self.covariances = moments.with_cosine(self.vector)
            mean, variance = float(moments.mean @ self.vector), float(self.covariances @ self.vector)
            self.sum, self.squares = stats.embedded_count * mean, stats.embedded_count * (variance + mean**2)

    def at(self, rows: Array | None) -> Array:
        """Of these rows; with None, of all."""
        if self._all is not None:
            return some(self._all, rows)
        scores = self._standardised(self._index.cosines(self.vector, self._stats, rows), rows)
        if rows is None:
            self._all = scores
        return scores

    def standardise(self, mean: float, spread: float) -> None:
        self.mean, self.spread = mean, spread
        if self._all is not None:
            self._standardised(self._all, None)

    def _standardised(self, cosines: Array, rows: Array | None) -> Array:
        cosines -= self.mean
        cosines *= 1 / self.spread
        if self._stats.embedded_count < len(self._index):
            cosines *= some(self._stats.embedded, rows)
        return cosines


def pooled_cosines(
    graphs: Sequence[tuple[Index, CorpusStats, Moments | None]], vector: Floats
) -> list[Cosines]:
    for index, _, _ in graphs:
        index.check(vector)
    vector = _distinctive(vector, [stats for _, stats, _ in graphs])
    found = [Cosines(index, stats, vector, moments) for index, stats, moments in graphs]
    count = sum(stats.embedded_count for _, stats, _ in graphs)
    mean = sum(cosines.sum for cosines in found) / max(count, 1)
    squares = sum(cosines.squares for cosines in found)
    spread = math.sqrt((squares - count * mean**2 + _PRIOR_ROWS * _PRIOR_SPREAD**2) / (count + _PRIOR_ROWS))
    for cosines in found:
        cosines.standardise(mean, spread)
    return found


def _distinctive(vector: Floats, all_stats: list[CorpusStats]) -> Floats:
    """The vector without its component along the direction that all the rows share."""
    sums = [stats.common for stats in all_stats if stats.common is not None]
    count = sum(stats.embedded_count for stats in all_stats)
    common = sum(sums[1:], sums[0]).astype(np.float64) if sums else np.zeros(1)
    if not (size := common @ common):
        return vector
    share = count / (count + _PRIOR_ROWS) * (vector @ common) / size
    return np.asarray(vector - share * common, np.float32)
