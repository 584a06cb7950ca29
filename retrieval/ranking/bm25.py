"""How well rows match a query's terms: BM25, as a share of the weight of all those terms.

In a large index, the commonest terms have the longest postings and the least weight. They cannot lift a row
to the top by themselves, so they are deferred: looked up only in the rows that are scored.
"""

import math
from collections.abc import Sequence

import numpy as np

from hitherto.retrieval.index.base import CorpusStats, Index, some
from hitherto.retrieval.index.inverted import Entries
from hitherto.retrieval.index.table import Array

_K1, _B = 1.2, 0.5
_COMMON = 1 / 32  # of the rows have a common term
_DEFERRED = 0.12  # the share of a query's weight that may be deferred


class Keywords:
    def __init__(self, index: Index, stats: CorpusStats, terms: list[int], may_defer: bool) -> None:
        self._index, self._stats, self._terms = index, stats, terms
        # A common term is read once in full, to count the known rows that have it.
        counted = stats.frequencies if may_defer else {}
        common = {number: counted[term] for number, term in enumerate(terms) if term in counted}
        self._deferred = list(common)
        read = [number for number in range(len(terms)) if number not in common]
        self._read, self._found = read, self._known_postings(read)
        counts = common | dict(zip(read, self._found.sizes.tolist(), strict=True))
        self.frequencies = [counts[number] for number in range(len(terms))]
        if may_defer:
            counted |= {terms[n]: count for n, count in counts.items() if count > _COMMON * stats.count}
        self._weights, self._usual_length = np.zeros(0, np.float32), 1.0
        self.partial = np.zeros(len(index), np.float32)  # by row, without the deferred terms
        self.scored: list[Entries] = []  # the other terms' rows, and their parts in them

    def weigh(self, weights: Array, usual_length: float) -> None:
        self._weights, self._usual_length = weights, usual_length
        self._add(self._read, self._found)
        if self._deferred:
            lightest = sorted(self._deferred, key=lambda number: weights[number])
            count = int((weights[lightest].cumsum() <= _DEFERRED * (_K1 + 1)).sum())
            count *= any(size for n, size in enumerate(self.frequencies) if n not in lightest[:count])
            self._deferred = lightest[:count]
            self._add(lightest[count:], self._known_postings(lightest[count:]))

    def at(self, rows: Array | None) -> Array:
        """Of these rows; with None, of all."""
        if self._deferred and rows is None:
            self._add(self._deferred, self._known_postings(self._deferred))
            self._deferred = []
        if not self._deferred or rows is None:
            return some(self.partial, rows)
        counts = self._index.postings.counts([self._terms[number] for number in self._deferred], rows)
        parts = self._saturated(counts, rows) * self._weights[self._deferred, None]
        scores: Array = self.partial[rows] + parts.sum(axis=0) * self._stats.known[rows]
        return scores

    def best(self) -> float:
        best = float(self.partial.max()) if self.scored else 0.0
        if not self._deferred:
            return best
        # A row that matches none of the other terms is taken not to be the best.
        reach = min(float(self._weights[self._deferred].sum()), best / 2)
        return float(self.at(np.flatnonzero(self.partial >= best - reach)).max())

    def _add(self, numbers: list[int], found: Entries) -> None:
        if len(found.rows):
            parts = self._saturated(found.values, found.rows) * self._weights[numbers].repeat(found.sizes)
            np.add.at(self.partial, found.rows, parts)
            self.scored.append(Entries(found.rows, parts, found.sizes))

    def _saturated(self, counts: Array, rows: Array) -> Array:
        damping = self._index["length"][rows] * np.float32(_K1 * _B / self._usual_length) + _K1 * (1 - _B)
        saturated: Array = counts / (counts + damping)
        return saturated

    def _known_postings(self, numbers: list[int]) -> Entries:
        found = self._index.postings.find([self._terms[number] for number in numbers])
        if self._stats.count == len(self._index):
            return found
        known = self._stats.known[found.rows]
        sizes = np.bincount(found.terms[known], minlength=len(numbers))
        return Entries(found.rows[known], found.values[known], sizes)


def pooled_keywords(graphs: Sequence[tuple[Index, CorpusStats, bool]], terms: list[int]) -> list[Keywords]:
    """Each graph comes with whether it may defer terms."""
    found = [Keywords(index, stats, terms, may_defer) for index, stats, may_defer in graphs]
    count = sum(stats.count for _, stats, _ in graphs)
    usual_length = sum(stats.length for _, stats, _ in graphs) / max(count, 1)
    frequencies = map(sum, zip(*(keywords.frequencies for keywords in found), strict=True))
    rarities = [math.log1p((count - frequency + 0.5) / (frequency + 0.5)) for frequency in frequencies]
    scale = (_K1 + 1) / (sum(rarities) or 1)
    weights = np.array([scale * rarity for rarity in rarities], np.float32)
    for keywords in found:
        keywords.weigh(weights, usual_length)
    return found
