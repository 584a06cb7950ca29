"""How well the rows of an index match a query, by vector and by keyword.

Statistics are pooled over the graphs of a search, so that they rank as one graph would. They count the rows
that were known, whatever the filters, so that a filter takes hits away without reordering the rest.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from hitherto.retrieval.index.base import CorpusStats, Index
from hitherto.retrieval.index.cache import IndexView
from hitherto.retrieval.index.claims import ClaimIndex
from hitherto.retrieval.index.signs import Moments
from hitherto.retrieval.index.sources import SourceKind
from hitherto.retrieval.index.table import Mask
from hitherto.retrieval.query import Query
from hitherto.retrieval.ranking.bm25 import Keywords, pooled_keywords
from hitherto.retrieval.ranking.cosines import Cosines, pooled_cosines


@dataclass(slots=True)
class IndexMatch:
    index: Index
    stats: CorpusStats
    cosines: Cosines | None = None
    keywords: Keywords | None = None
    best_keyword: float = 0.0  # in all the graphs

    @property
    def known(self) -> Mask:
        return self.stats.known

    @property
    def is_large(self) -> bool:
        """It is best scored through a shortlist."""
        return self.cosines is not None and self.cosines.moments is not None


@dataclass
class SearchSession:
    """One query over some open graphs."""

    query: Query
    views: Sequence[IndexView]
    source: SourceKind | None = None  # set to search as if the graphs held only this kind
    exact: bool = False  # set to estimate nothing, however large a graph is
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
                graphs = [(match.index, match.stats, self._moments(match)) for match in group]
                for match, cosines in zip(group, pooled_cosines(graphs, vector), strict=True):
                    match.cosines = cosines
        if "keyword" in self.query.recipe.methods or self.query.degraded:
            found = pooled_keywords([(m.index, m.stats, m.is_large) for m in matches], self.query.terms)
            best = max(keywords.best() for keywords in found)
            for match, keywords in zip(matches, found, strict=True):
                match.keywords, match.best_keyword = keywords, best
        return matches

    def _moments(self, match: IndexMatch) -> Moments | None:
        index, wanted = match.index, not self.exact and self.query.known_at is None
        if wanted and isinstance(index, ClaimIndex) and index.signs and match.stats.embedded_count:
            return index.moments(match.stats, self.source)
        return None
