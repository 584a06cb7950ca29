"""The scope of entities."""

from collections import defaultdict

import numpy as np

from hitherto.graph.records import Entity, Mention
from hitherto.retrieval.index.cache import IndexView
from hitherto.retrieval.index.claims import ClaimIndex
from hitherto.retrieval.index.entities import EntityIndex
from hitherto.retrieval.index.table import Array, Mask, among
from hitherto.retrieval.ranking import filters
from hitherto.retrieval.ranking.fusion import Ranked, Scope, ScoredHit, ScoreParts
from hitherto.retrieval.ranking.graph_walk import Reach
from hitherto.retrieval.ranking.scoring import SearchSession
from hitherto.retrieval.results import Hit

_MAX_EPISODES = 100


class EntityScope(Scope):
    index = EntityIndex

    def allowed(self, search: SearchSession, view: IndexView) -> Mask:
        entities, query, wanted = view.index(EntityIndex), search.query, search.query.filters
        mask: Mask = entities["alive"] & filters.within(entities["at"], wanted.valid_from)
        mask &= filters.within(entities["recorded_at"], wanted.recorded_at)
        if query.request.as_of:
            mask &= entities["at"] <= query.time
        if wanted.entity_types is not None:
            mask &= filters.of_types(entities, wanted.entity_types)
        if filters.asks_about_facts(wanted) or wanted.threads is not None or wanted.metadata:
            claims = view.index(ClaimIndex)
            passing = claims.known(query.known_at) & filters.fact_kinds(
                view, wanted, claims, view.decisions()
            )
            passing &= filters.from_sources(view, wanted, claims["episode"])
            mask &= among(entities["key"], filters.named_in(view, passing))
        return mask

    def nearness(self, view: IndexView, reach: Reach) -> Array:
        entities = view.index(EntityIndex)
        nearness = np.zeros(len(entities), np.float32)
        for hops, ring in enumerate(reach.entities):
            nearness[among(entities["key"], ring)] = 0.5**hops
        return nearness

    def add_signals(self, search: SearchSession, view: IndexView, parts: ScoreParts, allowed: Mask) -> None:
        """An entity is found by its names alone."""

    def best(
        self, search: SearchSession, view: IndexView, parts: ScoreParts, allowed: Mask, limit: int
    ) -> list[ScoredHit]:
        size = limit
        while True:  # merged entities take several rows, and give one hit
            ranked = self.rank(search, view, parts, allowed, size, self.group)
            found = self.read(search, view, ranked)
            if len(found) >= limit or len(ranked.rows) < size:
                return self.with_episodes(search, view, found[:limit])
            size *= 2

    def read(self, search: SearchSession, view: IndexView, ranked: Ranked) -> list[ScoredHit]:
        heads = list(map(view.decisions().entity, ids := view.index(EntityIndex).ids(ranked.rows)))
        entities = view.reader.by_id(Entity, [*ids, *heads])
        found: dict[str, ScoredHit] = {}
        for id, head, (row, parts) in zip(ids, heads, ranked, strict=True):
            if entity := entities.get(head) or entities.get(id):
                found.setdefault(
                    head, ScoredHit(_hit(view, entity), entity, parts, entity.search_text, view, row)
                )
        return list(found.values())

    def with_episodes(
        self, search: SearchSession, view: IndexView, found: list[ScoredHit]
    ) -> list[ScoredHit]:
        decisions, query = view.decisions(), search.query
        ids = {part for item in found for part in decisions.entity_parts(item.hit.id)}
        mentions = view.reader.rows(Mention, ("at", "episode", "recorded_at", "entity"), entity=ids)
        episodes: dict[str, dict[str, None]] = defaultdict(dict)
        for _, episode, recorded_at, entity in sorted(mentions):
            if query.known_at is None or recorded_at <= query.known_at:
                episodes[decisions.entity(entity)][episode] = None
        for item in found:
            own = list(episodes[decisions.entity(item.hit.id)])
            item.hit.episodes, item.mentions = own[-_MAX_EPISODES:], len(own)
        return found


def _hit(view: IndexView, entity: Entity) -> Hit:
    return Hit(
        id=entity.id,
        text=entity.name,
        score=0,
        episodes=[entity.named_by],
        graph=view.graph.name,
        type=entity.type,
        at=entity.at,
        recorded_at=entity.recorded_at,
    )
