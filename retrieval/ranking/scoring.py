"""How well every row of an index matches a query, by vector and by keyword.

Statistics are pooled over the graphs of a search, so that they rank as one graph would. They count the rows
that were known, whatever the filters, so that a filter takes hits away without reordering the rest.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from hitherto.models.protocols import Floats
from hitherto.retrieval.index.base import CorpusStats, Index
from hitherto.retrieval.index.cache import IndexView
from hitherto.retrieval.index.inverted import Entries
from hitherto.retrieval.index.sources import SourceKind
from hitherto.retrieval.index.table import Array, Mask
from hitherto.retrieval.query import Query

_K1, _B = 1.2, 0.5
# Priors for small graphs, where a few rows give a poor estimate of the mean vector and the spread.
_PRIOR_ROWS, _PRIOR_SPREAD = 10, 0.1


@dataclass(slots=True)
class IndexMatch:
    index: Index
    stats: CorpusStats
    vector: Array | None = None  # in standard deviations above the mean
    keyword: Array | None = None  # BM25, as a share of the weight of the query's terms
    best_keyword: float = 0.0  # in all the graphs
    terms: Entries | None = None  # each term's rows, and its part in them

    @property
    def known(self) -> Mask:
        return self.stats.known


@dataclass
class SearchSession:
    """One query over some open graphs."""

    query: Query
    views: Sequence[IndexView]
    source: SourceKind | None = None  # set to search as if the graphs held only this kind
    _matches: dict[type[Index], list[IndexMatch]] = field(default_factory=dict)
    _parts: dict[SourceKind, "SearchSession"] = field(default_factory=dict)

    def by_source(self, kind: type[Index]) -> list["SearchSession"]:
        """A search for each kind of source in the index, so that no kind's numbers shift another's scores."""
        sources = sorted({source for view in self.views for source in view.index(kind).sources()})
        if len(sources) < 2:
            return [self]
        return [self._parts.setdefault(each, SearchSession(self.query, self.views, each)) for each in sources]

    def match(self, kind: type[Index], view: IndexView) -> IndexMatch:
        if kind not in self._matches:
            self._matches[kind] = self._match(kind)
        return self._matches[kind][self.views.index(view)]

    def _match(self, kind: type[Index]) -> list[IndexMatch]:
        indexes = [view.index(kind) for view in self.views]
        matches = [IndexMatch(index, index.stats(self.query.known_at, self.source)) for index in indexes]
        by_embedder = defaultdict(list)
        for view, match in zip(self.views, matches, strict=True):
            by_embedder[view.graph.embedder].append(match)
        for embedder, group in by_embedder.items():
            if (vector := self.query.vector(embedder)) is not None:
                _cosines(group, vector)
        if "keyword" in self.query.recipe.methods or self.query.degraded:
            _bm25(matches, self.query.terms)
        return matches


def _cosines(matches: list[IndexMatch], vector: Floats) -> None:
    for match in matches:
        match.index.check(vector)
    vector = _distinctive(vector, [match.stats for match in matches])
    cosines = [match.index.cosines(vector, match.stats) for match in matches]
    count = sum(match.stats.embedded_count for match in matches)
    mean = sum(float(cosine.sum()) for cosine in cosines) / max(count, 1)
    squares = sum(float(np.einsum("i,i", cosine, cosine)) for cosine in cosines)
    spread = math.sqrt((squares - count * mean**2 + _PRIOR_ROWS * _PRIOR_SPREAD**2) / (count + _PRIOR_ROWS))
    for match, cosine in zip(matches, cosines, strict=True):
        cosine -= mean
        cosine *= 1 / spread
        if match.stats.embedded_count < len(cosine):
            cosine *= match.stats.embedded
        match.vector = cosine


def _distinctive(vector: Floats, all_stats: list[CorpusStats]) -> Floats:
    """The vector without its component along the direction that all the rows share."""
    sums = [stats.common for stats in all_stats if stats.common is not None]
    count = sum(stats.embedded_count for stats in all_stats)
    common = np.asarray(np.sum(sums, axis=0), np.float64)
    if not common.any():
        return vector
    share = count / (count + _PRIOR_ROWS) * (vector @ common) / (common @ common)
    return np.asarray(vector - share * common, np.float32)


def _bm25(matches: list[IndexMatch], terms: list[int]) -> None:
    count = sum(match.stats.count for match in matches)
    usual = sum(match.stats.length for match in matches) / max(count, 1)
    postings = [_known_postings(match, terms) for match in matches]
    frequencies = np.sum([found.sizes for found in postings], axis=0)
    weights = np.log1p((count - frequencies + 0.5) / (frequencies + 0.5))
    weights *= (_K1 + 1) / (weights.sum() or 1)
    best = 0.0
    for match, (rows, counts, sizes) in zip(matches, postings, strict=True):
        match.keyword = np.zeros(len(match.index), np.float32)
        if len(rows):
            damping = match.index["length"][rows] * (_K1 * _B / usual) + _K1 * (1 - _B)
            parts = counts / (counts + damping) * weights.astype(np.float32).repeat(sizes)
            np.add.at(match.keyword, rows, parts)
            match.terms = Entries(rows, parts, sizes)
            best = max(best, float(match.keyword.max()))
    for match in matches:
        match.best_keyword = best


def _known_postings(match: IndexMatch, terms: list[int]) -> Entries:
    found = match.index.postings.find(terms)
    if match.stats.count == len(match.index):
        return found
    known = match.known[found.rows]
    return Entries(
        found.rows[known], found.values[known], np.bincount(found.terms[known], minlength=len(terms))
    )
