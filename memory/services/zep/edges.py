"""Facts as Zep's edges."""

import json
import re
from collections.abc import Collection, Iterable, Sequence

from hitherto.graph.ids import fold_relation
from hitherto.graph.records import Claim, Entity, Fact
from hitherto.graph.relations import known_relation
from hitherto.graph.timeline.support import first_and_latest, with_own
from hitherto.services.zep import episodes, ids
from hitherto.services.zep.fields import Json, present
from hitherto.services.zep.filters import OF_LABELS, ZepFilters
from hitherto.services.zep.graphs import ZepGraph
from hitherto.services.zep.paging import Listing, T, Take, sortable
from hitherto.services.zep.view import EDGE_ID, EDGE_NAME, ZepView, open_view

_COLUMNS = {"uuid": "attributes", "created_at": "recorded_at", "valid_at": "valid_from"}


def find(view: ZepView, uuid: str) -> Fact:
    if found := _named(view, [uuid]):
        return found[0]
    raise ids.missing(uuid)


def get(zep: ZepGraph, uuid: str) -> Json:
    with open_view(zep) as view:
        return show(view, [find(view, uuid)])[0]


def name_of(fact: Fact) -> str:
    return str(fact.attributes.get(EDGE_NAME) or edge_name(fact.relation))


def edge_name(relation: str) -> str:
    return re.sub(r"\W+", "_", relation).upper()


def target_of(fact: Fact) -> str:
    """A fact with no object, such as "Mia retired", loops back to its subject."""
    return fact.object_id if fact.object else fact.subject_id


def labels_of(entity: Entity | None) -> list[str]:
    if entity is None:
        return ["Value"]
    return list(dict.fromkeys(["Entity", entity.type[:1].upper() + entity.type[1:] or "Entity"]))


def touching(view: ZepView, nodes: Collection[str], direction: str = "both") -> list[Fact]:
    """The facts at these nodes, the retracted ones too."""
    ends = {"out": ["subject_id"], "in": ["object_id"], "both": ["subject_id", "object_id"]}[direction]
    return list(
        {fact.id: fact for fact in view.reader.find_each(Fact, [{end: nodes} for end in ends])}.values()
    )


def select(
    view: ZepView, filters: ZepFilters, among: list[Fact] | None = None, both: bool = True
) -> list[Fact]:
    """The edges that pass. `both` says whether each end must have one of `node_labels`, or either."""
    sources = episodes.select(view, filters)
    ends = {
        name: set(view.nodes(uuids))
        for name in ("source", "target", "connected")
        if (uuids := getattr(filters, f"{name}_node_uuids"))
    }
    named = {fact.id for fact in _named(view, filters.edge_uuids)} if filters.edge_uuids else None
    candidates = _candidates(view, named, ends, sources) if among is None else among
    stated = None if sources is None else _stated_in(view, candidates, sources)
    facts = [
        fact
        for fact in candidates
        if view.is_edge(fact.relation, fact.ended_by)
        and (named is None or fact.id in named)
        and (stated is None or fact.id in stated)
        and _has_ends(fact, ends)
        and filters.passes_properties(fact.attributes)
        and (not filters.date_filters or filters.passes_dates(_times(fact)))
    ]
    if wanted := _relations(view, filters.edge_types):
        facts = [fact for fact in facts if fact.relation in wanted or name_of(fact) in wanted]
    if unwanted := _relations(view, filters.exclude_edge_types):
        facts = [fact for fact in facts if not (fact.relation in unwanted or name_of(fact) in unwanted)]
    return _labelled(view, filters, facts, both) if filters.given() & set(OF_LABELS) else facts


def listing(zep: ZepGraph, filters: ZepFilters, order_by: str, take: Take[T]) -> T:
    with open_view(zep) as view:
        where = present(id=[fact.id for fact in select(view, filters)] if filters.given() else None)
        rows = view.reader.rows(Fact, ["id", "relation", "ended_by", _COLUMNS[order_by]], "", None, **where)
        keys = [
            (view.edge_uuid(id, json.loads(value)) if order_by == "uuid" else sortable(value), id)
            for id, relation, ended_by, value in rows
            if view.is_edge(relation, ended_by)
        ]
        return take(Listing.by_id(keys, lambda chosen: show(view, read(view, chosen))))


def read(view: ZepView, chosen: Sequence[str]) -> list[Fact]:
    facts = view.reader.by_id(Fact, chosen)
    return [fact for id in chosen if (fact := facts.get(id)) and view.is_edge(fact.relation, fact.ended_by)]


def show(view: ZepView, facts: Sequence[Fact]) -> list[Json]:
    def end(side: str, id: str, name: str) -> Json:
        entity = entities.get(id)
        fields = {"uuid": view.uuid(id), "name": entity.name if entity else name, "labels": labels_of(entity)}
        return {f"{side}_node_{field}": value for field, value in fields.items()}

    entities = _entities(view, facts)
    return [
        {
            **view.owners,
            "uuid": view.edge_uuid(fact.id, fact.attributes),
            "name": name_of(fact),
            "fact": fact.text,
            **end("source", fact.subject_id, fact.subject),
            **end("target", target_of(fact), fact.object),
            "attributes": {k: v for k, v in fact.attributes.items() if k not in (EDGE_ID, EDGE_NAME)},
            "episode_uuids": list(map(view.chosen_uuid, first_and_latest(fact.episodes))),
            **present(**_times(fact)),
        }
        for fact in facts
    ]


def _named(view: ZepView, uuids: Iterable[str]) -> list[Fact]:
    """The facts of these edges. An updated edge keeps its UUID, but is a new fact between the same nodes."""
    found = []
    for first in view.reader.find(Fact, id=view.derived(Fact, uuids)):
        versions = [first]
        if first.ended_by in view.retractions:
            others = view.reader.find(Fact, subject_id=first.subject_id, object_id=first.object_id)
            versions = [fact for fact in others if fact.attributes.get(EDGE_ID) == first.id]
        found += [fact for fact in versions if view.is_edge(fact.relation, fact.ended_by)]
    return found


def _candidates(
    view: ZepView, named: set[str] | None, ends: dict[str, set[str]], sources: set[str] | None
) -> list[Fact]:
    """Every fact, unless an index can narrow them down."""
    if named is not None:
        return view.reader.find(Fact, id=named)
    if ends:
        return touching(view, min(ends.values(), key=len))
    if sources is not None:
        subjects = view.reader.rows(Claim, ["subject_id"], episode=sources)
        return touching(view, {view.decisions.entity(id) for (id,) in subjects}, "out")
    return view.reader.find(Fact)


def _stated_in(view: ZepView, facts: list[Fact], episodes: set[str]) -> set[str]:
    claims = view.reader.find(Claim, episode=episodes) if any(fact.unlisted for fact in facts) else []
    return {f.id for f in with_own(view.reader, facts, claims) if not episodes.isdisjoint(f.episodes)}


def _has_ends(fact: Fact, ends: dict[str, set[str]]) -> bool:
    own = {
        "source": [fact.subject_id],
        "target": [target_of(fact)],
        "connected": [fact.subject_id, fact.object_id],
    }
    return all(not nodes.isdisjoint(own[name]) for name, nodes in ends.items())


def _relations(view: ZepView, names: list[str] | None) -> set[str]:
    """Each name, and the relation that it is stored under."""
    folded = set(map(fold_relation, names or ()))
    usual = {view.decisions.relation(known_relation(name)[0]) for name in folded}
    return {*(names or ()), *folded, *usual}


def _labelled(view: ZepView, filters: ZepFilters, facts: list[Fact], both: bool) -> list[Fact]:
    def passes(fact: Fact) -> bool:
        source, target = (labels_of(entities.get(id)) for id in (fact.subject_id, target_of(fact)))
        return all(map(filters.passes_labels, (source, target) if both else [source + target]))

    entities = _entities(view, facts)
    return list(filter(passes, facts))


def _entities(view: ZepView, facts: Sequence[Fact]) -> dict[str, Entity]:
    return view.reader.by_id(Entity, (id for fact in facts for id in (fact.subject_id, fact.object_id)))


def _times(fact: Fact) -> Json:
    return {
        "created_at": fact.recorded_at,
        "valid_at": fact.valid_from,
        "invalid_at": fact.valid_to,
        "expired_at": fact.superseded_at,
    }
