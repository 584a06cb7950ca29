"""A request's times and filters, as masks over the rows of an index."""

from collections.abc import Iterable, Mapping

import numpy as np

from hitherto.graph.ids import fold_relation
from hitherto.graph.stores.rows import to_micros
from hitherto.graph.timeline.decisions import Decisions
from hitherto.retrieval.index.base import Index
from hitherto.retrieval.index.cache import IndexView
from hitherto.retrieval.index.claims import ClaimIndex
from hitherto.retrieval.index.entities import EntityIndex, LabelIndex
from hitherto.retrieval.index.mentions import MentionIndex
from hitherto.retrieval.index.table import NEVER, Array, Mask, among, keys
from hitherto.retrieval.query import Query
from hitherto.retrieval.requests import Filters, TimeRange

# Columns by name: an index, or the same columns for facts that were computed for a `known_at`.
Cells = Index | Mapping[str, Array]


def within(column: Array, span: TimeRange | None) -> Mask | bool:
    if span is None:
        return True
    mask: Mask = column < (to_micros(span.until) if span.until else NEVER)
    return mask & (column >= to_micros(span.since)) if span.since else mask


def from_sources(view: IndexView, filters: Filters, episodes: Array) -> Mask | bool:
    """Whether each of these episodes has the threads and metadata that are asked for."""
    if filters.threads is None and not filters.metadata:
        return True
    labels = view.index(LabelIndex)
    mask = labels.having(view.reader, filters.metadata or {})
    if filters.threads is not None:
        mask &= among(labels["thread"], keys(filters.threads))
    return among(episodes, labels["key"][mask])


def listed(index: Index, ids: Iterable[str]) -> Mask:
    """The rows that would give a hit with one of these ids."""
    column = {"Claim": "fact", "Chunk": "episode", "Digest": "hit"}.get(index.kind.stored_as, "key")
    return among(index[column], keys(ids))


def of_types(entities: EntityIndex, types: Iterable[str]) -> Mask:
    return among(entities["type"], keys(map(str.casefold, types))) & entities["alive"]


def asks_about_facts(filters: Filters) -> bool:
    return any(value is not None for value in (filters.relations, filters.valid_to, filters.superseded_at))


def fact_kinds(view: IndexView, filters: Filters, facts: Cells, decisions: Decisions) -> Mask:
    """Apply the filters that concern facts. An episode or entity passes if one of its facts does."""
    mask: Mask = facts.settled.copy() if isinstance(facts, ClaimIndex) else facts["fact"] != 0
    for column, span in (("valid_to", filters.valid_to), ("superseded_at", filters.superseded_at)):
        if span is not None:
            mask &= within(facts[column], span)
    if filters.relations is not None:
        names = {
            decisions.relation(name) for given in filters.relations for name in (given, fold_relation(given))
        }
        mask &= among(facts["relation"], keys(names))
    if filters.entity_types is not None:
        entities = view.index(EntityIndex)
        typed = entities["key"][of_types(entities, filters.entity_types)]
        mask &= naming(view, facts, typed)
    return mask


def naming(view: IndexView, facts: Cells, entities: Array) -> Mask:
    """The rows whose fact has one of these entities as its subject, as its object or among its mentions."""
    mentioning = view.index(MentionIndex).facts_naming(entities)
    ends = among(facts["subject"], entities) | among(facts["object"], entities)
    return ends | among(facts["fact"], mentioning)


def named_in(view: IndexView, rows: Mask) -> Array:
    """The keys of the subjects, objects and mentions of these rows of the claim index. Some may repeat."""
    claims = view.index(ClaimIndex)
    mentioned = view.index(MentionIndex).named_by(claims["fact"][rows])
    return np.concatenate([claims["subject"][rows], claims["object"][rows], mentioned])


def cells(facts: Cells, column: str, rows: Array) -> Array:
    return facts.take(column, rows) if isinstance(facts, Index) else facts[column][rows]


def reached(facts: Cells, column: str, time: int) -> Mask:
    """The rows whose time in this column has come. The mask may be shared, and must not be changed."""
    return facts.reached(column, time) if isinstance(facts, ClaimIndex) else facts[column] <= time


def fact_times(query: Query, facts: Cells, ended: bool) -> Mask:
    """True at the query's time; or with `ended`, begun by then. A filter on a time overrides that."""
    filters = query.filters
    if filters.valid_from is None:
        mask = reached(facts, "valid_from", query.time).copy()
    else:
        mask = np.asarray(within(facts["valid_from"], filters.valid_from))
    if not ended and filters.valid_to is None and filters.superseded_at is None:
        mask &= ~reached(facts, "valid_to", query.time)
    if filters.recorded_at is not None:
        mask &= within(facts["fact_recorded_at"], filters.recorded_at)
    return mask


def edges(view: IndexView, query: Query) -> Mask:
    """The claims that a walk may follow."""
    claims = view.index(ClaimIndex)
    return claims.known(query.known_at) & claims.settled & fact_times(query, claims, False)
