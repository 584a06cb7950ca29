"""How well every row of an index matches a query, by vector and by keyword.

Statistics are pooled over the graphs of a search, so that they rank as one graph would. They count the rows
that were known, whatever the filters, so that a filter takes hits away without reordering the rest.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from hitherto.retrieval.cache import View
from hitherto.retrieval.index import Index
from hitherto.retrieval.query import Query
from hitherto.retrieval.table import Array, Mask

_K1, _B = 1.2, 0.5
# A handful of rows says little about the spread of cosines, and would make near-equal matches look far apart.
_PRIOR_ROWS, _PRIOR_SPREAD = 10, 0.1


@dataclass(slots=True)
class Match:
    index: Index
    known: Mask
    cosine: Array | None = None
    vector: Array | None = None  # in standard deviations above the mean
    keyword: Array | None = None  # BM25, as a share of the weight of the query's terms
    best_keyword: float = 0.0  # in all the graphs
    terms: list[tuple[Array, Array]] = field(default_factory=list)  # each term's rows, and its part in them


@dataclass
class Search:
    """One query over some open graphs."""

    query: Query
    views: Sequence[View]
    _matches: dict[type[Index], list[Match]] = field(default_factory=dict)

    def match(self, kind: type[Index], view: View) -> Match:
        if kind not in self._matches:
            self._matches[kind] = self._match(kind)
        return self._matches[kind][self.views.index(view)]

    def _match(self, kind: type[Index]) -> list[Match]:
        indexes = [view.index(kind) for view in self.views]
        matches = [Match(index, index.known(self.query.known_at)) for index in indexes]
        by_embedder = defaultdict(list)
        for view, match in zip(self.views, matches, strict=True):
            if (vector := self.query.vector(view.graph.embedder)) is not None:
                match.cosine = match.index.cosines(vector)
                by_embedder[view.graph.embedder].append((match, match.cosine))
        for group in by_embedder.values():
            _standardise(group)
        if "keyword" in self.query.recipe.methods or self.query.degraded:
            _bm25(matches, self.query.terms)
        return matches


def _standardise(group: list[tuple[Match, Array]]) -> None:
    count, total, squares = 0, 0.0, 0.0
    embedded = [match.known & (match.index["scale"] > 0) for match, _ in group]
    for (_, cosine), mask in zip(group, embedded, strict=True):
        cosine *= mask
        count += int(np.count_nonzero(mask))
        total += float(cosine.sum())
        squares += float(np.square(cosine).sum())
    mean = total / max(count, 1)
    spread = math.sqrt((squares - count * mean**2 + _PRIOR_ROWS * _PRIOR_SPREAD**2) / (count + _PRIOR_ROWS))
    for (match, cosine), mask in zip(group, embedded, strict=True):
        match.vector = (cosine - mean) * mask / spread


def _bm25(matches: list[Match], terms: list[int]) -> None:
    count = sum(int(np.count_nonzero(match.known)) for match in matches)
    length = sum(float((match.index["length"] * match.known).sum()) for match in matches)
    postings = [_known_postings(match, terms) for match in matches]
    frequencies = [sum(len(rows) for rows, _ in term) for term in zip(*postings, strict=True)]
    weights = [math.log(1 + (count - found + 0.5) / (found + 0.5)) for found in frequencies]
    whole, best = sum(weights), 0.0
    for match, found in zip(matches, postings, strict=True):
        match.keyword = np.zeros(len(match.index), np.float32)
        lengths = match.index["length"]
        for weight, (rows, counts) in zip(weights, found, strict=True):
            if len(rows):
                damping = lengths[rows] * (_K1 * _B * count / length) + _K1 * (1 - _B)
                part = counts / (counts + damping) * (weight * (_K1 + 1) / whole)
                match.keyword[rows] += part
                match.terms.append((rows, part))
        best = max(best, float(match.keyword.max(initial=0)))
    for match in matches:
        match.best_keyword = best


def _known_postings(match: Match, terms: list[int]) -> list[tuple[Array, Array]]:
    postings = match.index.postings.find(terms)
    if match.known.all():
        return postings
    return [(rows[match.known[rows]], counts[match.known[rows]]) for rows, counts in postings]
