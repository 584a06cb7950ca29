"""Search and context blocks over a store."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from typing import Literal

import numpy as np

from hitherto import metrics
from hitherto.errors import InvalidInput, Unavailable
from hitherto.graph.ids import fold_relation
from hitherto.graph.stores.base import Store
from hitherto.graph.stores.rows import to_micros
from hitherto.models.protocols import Embedder, Floats, Reranker
from hitherto.retrieval.context.budget import ContextBudget
from hitherto.retrieval.context.builder import ContextBuilder
from hitherto.retrieval.context.candidates import CandidateFinder
from hitherto.retrieval.index.base import Index
from hitherto.retrieval.index.cache import IndexCache
from hitherto.retrieval.index.claims import ClaimIndex
from hitherto.retrieval.index.entities import EntityIndex
from hitherto.retrieval.index.gate import may_wait
from hitherto.retrieval.index.saver import Saver
from hitherto.retrieval.query import Query
from hitherto.retrieval.ranking import graph_walk
from hitherto.retrieval.ranking.confidence import confidence
from hitherto.retrieval.ranking.fusion import Scope, fuse, top_rows, total
from hitherto.retrieval.ranking.rerank import rerank
from hitherto.retrieval.ranking.scoring import SearchSession
from hitherto.retrieval.recipes import RECIPES, Recipe
from hitherto.retrieval.requests import ContextRequest, Request, SearchRequest
from hitherto.retrieval.results import Context, Results
from hitherto.retrieval.scopes.entities import EntityScope
from hitherto.retrieval.scopes.episodes import EpisodeScope
from hitherto.retrieval.scopes.facts import FactScope
from hitherto.retrieval.scopes.summaries import KINDS, SummaryScope, add_summaries
from hitherto.retrieval.settings import RetrievalSettings

_MIN_CONFIDENCE = 0.5


class Retriever:
    """Safe to share between threads."""

    def __init__(
        self,
        store: Store,
        embedder_for: Callable[[str], Embedder],
        reranker: Reranker | None,
        options: RetrievalSettings,
        usual_relation: Callable[[str], str],
    ) -> None:
        self._usual_relation = usual_relation
        self._store = store
        self._embedder_for = embedder_for
        self._reranker = reranker
        self._recipe = options.recipe
        self._languages = options.other_languages
        self._cache = IndexCache(store, options.index_cache_bytes, self._languages)
        self.snapshots = Saver(store, self._cache)
        self._candidate_finder = CandidateFinder(options.half_life_days, self._with_usual)
        self._scopes: dict[str, Scope] = {
            "facts": FactScope(options.half_life_days),
            "episodes": EpisodeScope(options.half_life_days),
            "entities": EntityScope(options.half_life_days),
            **{name: SummaryScope(options.half_life_days, kind) for name, kind in KINDS.items()},
        }

    @property
    def cached_bytes(self) -> int:
        return self._cache.nbytes

    def search(self, graph_ids: Sequence[str], request: SearchRequest, now: datetime) -> Results:
        query, scope = self._query(request, now), self._scopes[request.scope]
        wanted = max(request.limit, query.recipe.candidates if query.recipe.rerankers else 0)
        with self._open(graph_ids, query, scope.index) as search, metrics.timed("rank"):
            _check_centre(search, request)
            found = scope.find(search, wanted)
            sure = confidence(search, scope.index, found)
            if request.scope == "entities":
                add_summaries(search, found)
        found = rerank(found, query, self._reranker)[: request.limit]
        for item in found:
            item.hit.score = item.score
            item.hit.explanation = item.parts if request.explain else None
        hits = [item.hit for item in found]
        return Results(hits=hits, abstain=sure < _MIN_CONFIDENCE, confidence=sure, degraded=query.degraded)

    def context(
        self,
        graph_ids: Sequence[str],
        request: ContextRequest,
        now: datetime,
        block: ContextBudget | None = None,
    ) -> Context:
        """A caller that wants the lines one by one gives its own `block` to be filled."""
        query = self._query(request, now)
        block = block or ContextBudget(request.max_characters, request.template)
        with self._open(graph_ids, query) as search, metrics.timed("rank"):
            _check_centre(search, request)
            candidates = self._candidate_finder.gather(search, block)
        candidates.found = rerank(candidates.found, query, self._reranker)
        with metrics.timed("compose"):
            ContextBuilder(candidates, query, block, set(request.exclude)).compose()
        return Context(
            text=block.text(),
            facts=block.ids("facts", "ended_facts", "procedures"),
            episodes=block.ids("episodes"),
            entities=block.ids("entities"),
            summaries=block.ids("user_summary", *KINDS),
            abstain=candidates.confidence < _MIN_CONFIDENCE,
            confidence=candidates.confidence,
            degraded=query.degraded,
        )

    def similar(
        self,
        graph_id: str,
        scope: Literal["claim", "entity"],
        text: str,
        limit: int,
        open_at: datetime | None = None,
        vector: Floats | None = None,
    ) -> list[str]:
        """The ids of the current claims, or the entities, that are most similar to the text.

        With `open_at`, only claims that had been said by then, and whose fact had not ended. `vector` is
        the text's, if the caller has it already.
        """
        request = Request.model_construct(query=text)
        query = Query(
            request, RECIPES["fast"], datetime.now(UTC), self._embedder_for, self._languages, vector
        )
        with self._open([graph_id], query) as search:
            search.exact = True  # what is stored must not depend on a graph's size
            match = search.match(ClaimIndex if scope == "claim" else EntityIndex, search.views[0])
            if query.degraded:  # what is stored must not depend on an outage
                raise Unavailable("the embedder cannot answer now")
            index = match.index
            wanted = match.known
            if open_at:
                wanted = (
                    wanted & (index["at"] <= to_micros(open_at)) & (index["valid_to"] > to_micros(open_at))
                )
            scores = np.where(wanted, total(fuse(match), len(index)), -np.inf)
            rows = top_rows(scores, index["key"], limit)
            return index.ids(rows[np.lexsort((index["key"][rows], -scores[rows]))[:limit]])

    def forget(self, graph_id: str) -> None:
        """Drop a graph's indexes."""
        self._cache.forget(graph_id)

    def _query(self, request: Request, now: datetime) -> Query:
        chosen = request.recipe or self._recipe
        recipe = chosen if isinstance(chosen, Recipe) else RECIPES[chosen]
        if "distance" in recipe.rerankers and not request.centre:
            raise InvalidInput("centre: the distance reranker needs an entity to measure from")
        if request.origins and "graph" not in recipe.methods:
            raise InvalidInput("origins: only a recipe with the method graph uses them")
        if request.centre and "distance" not in recipe.rerankers:
            raise InvalidInput("centre: only a recipe with the reranker distance uses it")
        query = Query(request, recipe, now, self._embedder_for, self._languages)
        if query.filters.relations:
            relations = self._with_usual(query.filters.relations)
            query.filters = query.filters.model_copy(update={"relations": relations})
        return query

    def _with_usual(self, relations: Sequence[str]) -> list[str]:
        """A fact that says "works for" is stored under "works at"."""
        return [*relations, *(self._usual_relation(fold_relation(name)) for name in relations)]

    @contextmanager
    def _open(
        self, graph_ids: Sequence[str], query: Query, needed: type[Index] = ClaimIndex
    ) -> Iterator[SearchSession]:
        graphs = sorted(set(graph_ids))
        if may_wait():  # the model runs first, so that a query after a write waits less for this one
            self._embed(query, (self._cache.last_embedder(id) or self._embedder_of(id) for id in graphs))
        with ExitStack() as stack:
            views = {graph: stack.enter_context(self._cache.open(graph)) for graph in graphs}
            if not may_wait():  # the model runs last, so that it does not run in vain
                for view in views.values():
                    view.index(needed)
                self._embed(query, (view.graph.embedder for view in views.values()))
            yield SearchSession(query, [views[graph] for graph in dict.fromkeys(graph_ids)])

    def _embed(self, query: Query, embedders: Iterable[str]) -> None:
        with metrics.timed("embed_query"):
            for embedder in embedders:
                query.vector(embedder)

    def _embedder_of(self, graph: str) -> str:
        with self._store.read(graph) as reader:
            return reader.graph.embedder


def _check_centre(search: SearchSession, request: Request) -> None:
    if request.centre and not any(graph_walk.is_known(view, request.centre) for view in search.views):
        raise InvalidInput(f"centre: there is no entity called {request.centre!r}")
