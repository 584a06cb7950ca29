"""The steps that every scope shares: fuse the methods, add signals, take the best, and read only those."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from hitherto.graph.records import Record
from hitherto.retrieval.index.base import Index, some
from hitherto.retrieval.index.cache import IndexView
from hitherto.retrieval.index.sources import SourceKind
from hitherto.retrieval.index.table import DAY, Array, Mask, key
from hitherto.retrieval.ranking import filters, graph_walk
from hitherto.retrieval.ranking.scoring import IndexMatch, SearchSession
from hitherto.retrieval.ranking.signals import changelog_bonus
from hitherto.retrieval.results import Hit

ScoreParts = dict[str, Array]

# Scores are in standard deviations of the cosine. These weights put the other methods on that scale.
_KEYWORD, _WEAK_KEYWORD = 6.0, 0.1
UNEMBEDDED = 1.5  # a row that still waits for its vector must not lose to those that have theirs
_GRAPH = 3.0
_RANK_OFFSET, _RANK_DEPTH, _RANK_WEIGHT = 60, 1000, 4.0
_RECENCY, _IMPORTANCE = 0.2, 1.0
_POOL = 100


@dataclass(slots=True)
class ScoredHit:
    """A hit, with what the rerankers and the context block need to know about it."""

    hit: Hit
    record: Record
    parts: dict[str, float]
    passage: str  # the text that matched
    view: IndexView
    row: int
    vector: Array | None = None
    nearness: float = 0.0  # to the request's centre
    mentions: int = 1
    source: SourceKind = SourceKind.CONVERSATION  # this and `strength` are set only for a context block
    strength: float = 0.0

    @property
    def score(self) -> float:
        return sum(self.parts.values())


@dataclass(slots=True)
class Ranked:
    """Rows, best first and one from each group, with each signal's part in their scores."""

    rows: Array
    parts: ScoreParts

    def __iter__(self) -> Iterator[tuple[int, dict[str, float]]]:
        columns = {name: part.tolist() for name, part in self.parts.items()}
        for place, row in enumerate(self.rows.tolist()):
            yield row, {name: part[place] for name, part in columns.items() if part[place]}


class Scope(ABC):
    """One kind of hit. To add a kind, fill this in and list it in `Retriever`."""

    index: ClassVar[type[Index]]
    group: str = "key"  # rows that agree in this column are one hit

    def __init__(self, half_lives: Mapping[str, float]) -> None:
        self._half_lives = half_lives
        self._half_lives_by_key = {key(kind): days for kind, days in half_lives.items()}

    @abstractmethod
    def allowed(self, search: SearchSession, view: IndexView) -> Mask:
        """The rows that pass the request's times and filters."""

    @abstractmethod
    def nearness(self, view: IndexView, reach: graph_walk.Reach) -> Array: ...

    @abstractmethod
    def add_signals(
        self, search: SearchSession, view: IndexView, parts: ScoreParts, allowed: Mask
    ) -> None: ...

    @abstractmethod
    def read(self, search: SearchSession, view: IndexView, ranked: Ranked) -> list[ScoredHit]:
        """Read the rows' records from the store, in order."""

    def add_rerank_context(self, search: SearchSession, view: IndexView, found: list[ScoredHit]) -> None:  # noqa: B027
        """Add to each passage what a cross-encoder needs in order to understand it."""

    def find(self, search: SearchSession, limit: int) -> list[ScoredHit]:
        found = [item for view in search.views for item in self._find(search, view, limit)]
        return sorted(found, key=lambda item: -item.score)[:limit] if len(search.views) > 1 else found

    def best(
        self, search: SearchSession, view: IndexView, parts: ScoreParts, allowed: Mask, limit: int
    ) -> list[ScoredHit]:
        return self.read(search, view, self.rank(search, view, parts, allowed, limit, self.group))

    def rank(
        self, search: SearchSession, view: IndexView, parts: ScoreParts, allowed: Mask, limit: int, group: str
    ) -> Ranked:
        index = view.index(self.index)
        rows = top_rows(np.where(allowed, total(parts, len(index)), -np.inf), index[group], limit)
        return self.order(
            search, index, rows, {name: part[rows] for name, part in parts.items()}, limit, group
        )

    def order(
        self, search: SearchSession, index: Index, rows: Array, parts: ScoreParts, limit: int, group: str
    ) -> Ranked:
        """Add the last small bonuses to the top rows, and sort them."""
        at = index["at"][rows]
        if len(rows) and "content_kind" in index.types:
            kinds = index.take("content_kind", rows)
            parts |= self._ageing(search, kinds, at) | {
                "importance": _IMPORTANCE * index.take("importance", rows)
            }
            parts |= changelog_bonus(search.query, kinds, at)
        order = np.lexsort((index["key"][rows], -at, -total(parts, len(rows))))
        order = order[_firsts(index[group][rows[order]], limit)]
        return Ranked(rows[order], {name: part[order] for name, part in parts.items()})

    def scored(self, search: SearchSession, view: IndexView, allowed: Mask, limit: int) -> list[ScoredHit]:
        """Score every row, and read the best of those that are allowed."""
        match, recipe = search.match(self.index, view), search.query.recipe
        parts = fuse(match)
        if "graph" in recipe.methods:
            parts["graph"] = _GRAPH * self._walk(search, view, search.query.request.origins)
        if match.cosines is None and (search.query.text or "graph" in recipe.methods):
            allowed &= total(parts, len(allowed)) > 0  # without vectors, a row that scores 0 is no match
        if recipe.fusion == "rank":
            parts = {name: _reciprocal_ranks(part, allowed, name == "vector") for name, part in parts.items()}
        self.add_signals(search, view, parts, allowed)
        return self.best(search, view, parts, allowed, limit)

    def _find(self, search: SearchSession, view: IndexView, limit: int) -> list[ScoredHit]:
        match = search.match(self.index, view)
        allowed = match.known & self.allowed(search, view)
        if (ids := search.query.filters.ids) is not None:
            allowed &= filters.listed(match.index, ids)
        if not allowed.any():
            return []
        found = self.scored(search, view, allowed, limit)
        self._prepare_reranking(search, view, found)
        return found

    def _walk(self, search: SearchSession, view: IndexView, names: list[str]) -> Array:
        edges = filters.edges(view, search.query)
        origins = graph_walk.named(view, names) if names else graph_walk.latest(view, edges)
        return self.nearness(view, graph_walk.walk(view, edges, origins, search.query.recipe.depth))

    def _prepare_reranking(self, search: SearchSession, view: IndexView, found: list[ScoredHit]) -> None:
        rerankers = search.query.recipe.rerankers
        if "cross_encoder" in rerankers:
            self.add_rerank_context(search, view, found)
        if "mmr" in rerankers:
            for item in found:
                item.vector = view.index(self.index).unit_vector(item.row)
        if "distance" in rerankers:
            nearness = self._walk(search, view, [search.query.request.centre or ""])
            for item in found:
                item.nearness = float(nearness[item.row])

    def _ageing(self, search: SearchSession, kinds: Array, at: Array) -> ScoreParts:
        """Recency is a bonus, so that an old match never loses any of its own score."""
        usual, own = self._half_lives["reference"], self._half_lives_by_key
        half_lives = np.array([own.get(kind, usual) for kind in kinds.tolist()])
        # Counted back from the newest candidate, so that the newer also wins in a graph that has lain idle.
        at = np.minimum(at, search.query.time)
        freshness = np.exp2((at - at.max()) / DAY / half_lives)
        return {"recency": _RECENCY * search.query.recipe.weight("recency") * freshness}


def keyword_scale(match: IndexMatch) -> float:
    # No row matches all of a long query, so scale by the best keyword score that any row has.
    return _KEYWORD / math.sqrt(max(match.best_keyword, _WEAK_KEYWORD))


def fuse(match: IndexMatch, rows: Array | None = None) -> ScoreParts:
    """The methods' scores of these rows, or of all."""
    parts = {} if match.keywords is None else {"keyword": keyword_scale(match) * match.keywords.at(rows)}
    if match.cosines is not None:
        parts["vector"] = match.cosines.at(rows)
        if match.keywords is not None and match.stats.embedded_count < match.stats.count:
            embedded = some(match.stats.embedded, rows)
            parts["keyword"] = np.where(embedded, parts["keyword"], UNEMBEDDED * parts["keyword"])
    return parts


def total(parts: ScoreParts, size: int) -> Array:
    scores = np.zeros(size, np.float32)
    for part in parts.values():
        scores += part
    return scores


def top_rows(scores: Array, groups: Array, wanted: int) -> Array:
    """The best rows, with their ties: enough to hold `wanted` groups, and some to spare."""
    size = max(_POOL, 3 * wanted)
    while size < len(scores) and (least := np.partition(scores, -size)[-size]) > -np.inf:
        rows = np.flatnonzero(scores >= least)
        if len(set(groups[rows].tolist())) >= wanted:
            return rows
        size *= 4
    return np.flatnonzero(scores > -np.inf)


def _firsts(groups: Array, limit: int) -> list[int]:
    """The place of each group's first row."""
    places: dict[int, int] = {}
    for place, group in enumerate(groups.tolist()):
        places.setdefault(group, place)
        if len(places) == limit:
            break
    return list(places.values())


def _reciprocal_ranks(part: Array, allowed: Mask, all_match: bool) -> Array:
    """Equal scores share a rank."""
    rows = np.flatnonzero(allowed if all_match else allowed & (part > 0))
    best = np.sort(-part[rows])[:_RANK_DEPTH]
    ranks = np.zeros(len(part), np.float32)
    ranks[rows] = _RANK_WEIGHT * _RANK_OFFSET / (_RANK_OFFSET + 1 + np.searchsorted(best, -part[rows]))
    return ranks
