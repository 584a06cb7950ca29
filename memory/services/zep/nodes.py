"""Zep's nodes: the entities and the plain values at the ends of facts that have not been retracted."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from hitherto.graph.ids import name_id
from hitherto.graph.records import Alias, Entity, Fact, Mention, SummaryRecord
from hitherto.graph.stores.rows import from_micros
from hitherto.services.queries import read_entities
from hitherto.services.zep import edges, episodes, ids
from hitherto.services.zep.fields import Json
from hitherto.services.zep.filters import OF_EDGES, OF_LABELS, ZepFilters
from hitherto.services.zep.graphs import ZepGraph
from hitherto.services.zep.paging import Listing, T, Take, sortable
from hitherto.services.zep.view import NODE_SUMMARY, OF_NODES, ZepView, only, open_view

_MAX_EPISODES = 100
_FIELDS = ("id", "subject_id", "object_id", "object", "relation", "ended_by", "recorded_at")


@dataclass
class NodeStats:
    """By node id: when each node was first recorded, and how many edges it has."""

    first_recorded: dict[str, int] = field(default_factory=dict)
    degree: Counter[str] = field(default_factory=Counter)


def node_stats(view: ZepView, nodes: Collection[str] | None = None) -> NodeStats:
    wheres = [{}] if nodes is None else [{"subject_id": nodes}, {"object_id": nodes}]
    rows = {row[0]: row[1:] for where in wheres for row in view.reader.rows(Fact, _FIELDS, "", None, **where)}
    found, wanted = NodeStats(), None if nodes is None else set(nodes)
    for subject_id, object_id, object, relation, ended_by, recorded_at in rows.values():
        is_edge = relation not in OF_NODES
        for id in {subject_id, object_id} if object and is_edge else {subject_id}:
            if ended_by not in view.retractions and (wanted is None or id in wanted):
                found.first_recorded[id] = min(recorded_at, found.first_recorded.setdefault(id, recorded_at))
                found.degree[id] += is_edge
    return found


def find(view: ZepView, uuid: str) -> str:
    if found := list(node_stats(view, view.nodes([uuid])).first_recorded):
        return found[0]
    raise ids.missing(uuid)


def known(view: ZepView, uuid: str) -> str:
    """As `find`, but also the user's own node while it has no facts."""
    found = view.nodes([uuid]) or [id for id in [user_id(view)] if view.uuid(id) == uuid.lower()]
    return only(found, uuid)


def get(zep: ZepGraph, uuid: str) -> Json:
    with open_view(zep) as view:
        return show(view, [find(view, uuid)])[0]


def user_id(view: ZepView) -> str:
    """Whoever speaks most as the user, or else the one that the profile names."""
    voices = [id for (id,) in view.reader.rows(SummaryRecord, ["subject"], "last", 1, kind="user")]
    voice = voices[0] if voices else name_id(view.zep.full_name or "User")
    known = [id for (id,) in view.reader.rows(Alias, ["entity"], name_id=voice)]
    return view.decisions.entity(voice if voice in known or not known else known[0])


def of_user(zep: ZepGraph) -> Json:
    """The user's node. It exists even before any fact is known about them."""
    with open_view(zep) as view:
        id = user_id(view)
        stored = show(view, [id])
    blank = {"name": zep.full_name or "User", "created_at": zep.as_user()["created_at"], "attributes": {}}
    node = stored[0] if stored else zep.owners() | blank | {"uuid": view.uuid(id)} | _sources(view, [])
    summary = zep.graph.user_summary()
    labels = list(dict.fromkeys(["Entity", "User", *node.get("labels", ())]))
    return node | {"labels": labels, "summary": summary.text if summary else node.get("summary", "")}


def select(view: ZepView, filters: ZepFilters, first_recorded: dict[str, int]) -> list[str]:
    found = set(first_recorded)
    if (sources := episodes.select(view, filters)) is not None:
        found &= {
            view.decisions.entity(id) for (id,) in view.reader.rows(Mention, ["entity"], episode=sources)
        }
    if filters.given() & set(OF_EDGES):
        facts = edges.select(view, filters.just(OF_EDGES))
        found &= {id for fact in facts for id in (fact.subject_id, fact.object_id)}
    if filters.given() & {*OF_LABELS, "property_filters"}:
        entities = view.reader.by_id(Entity, found)
        found = {
            id
            for id in found
            if filters.passes_labels(edges.labels_of(entity := entities.get(id)))
            and filters.passes_properties(entity.attributes if entity else {})
        }
    return [id for id in found if filters.passes_dates({"created_at": from_micros(first_recorded[id])})]


def listing(zep: ZepGraph, filters: ZepFilters, order_by: str, take: Take[T]) -> T:
    with open_view(zep) as view:
        stats = node_stats(view)
        values = {"created_at": stats.first_recorded, "degree": stats.degree}.get(order_by, {})
        keys = [
            (sortable(values[id] if values else view.uuid(id)), id)
            for id in select(view, filters, stats.first_recorded)
        ]
        return take(Listing.by_id(keys, lambda chosen: show(view, chosen, stats)))


def show(view: ZepView, chosen: Sequence[str], stats: NodeStats | None = None) -> list[Json]:
    stats, reader = stats or node_stats(view, chosen), view.reader
    parts = {part for id in chosen for part in view.decisions.entity_parts(id)}
    stored = reader.by_id(Entity, parts)
    entities = {entity.id: entity for entity in read_entities(reader, stored.values(), view.now)}
    given = reader.find(Fact, subject_id=chosen, relation=NODE_SUMMARY, valid_to=None)
    summaries = {fact.subject_id: fact.object for fact in given}
    mentions = defaultdict(list)
    for _, episode, entity in sorted(
        reader.rows(Mention, ["at", "episode", "entity"], entity=parts), reverse=True
    ):
        mentions[view.decisions.entity(entity)].append(episode)
    found = []
    for id in (id for id in chosen if id in stats.first_recorded):
        if entity := entities.get(id):
            attributes = {name: value for name, value in entity.attributes.items() if value is not None}
            own = {
                "name": entity.name,
                "summary": summaries.get(id, entity.summary),
                "attributes": attributes,
            }
            own |= _sources(view, mentions[id])
        else:
            own = _value(view, id)
        common = {
            "uuid": view.uuid(id),
            "labels": edges.labels_of(stored.get(id)),
            "degree": stats.degree[id],
        }
        found.append(view.owners | common | own | {"created_at": from_micros(stats.first_recorded[id])})
    return found


def _value(view: ZepView, id: str) -> Json:
    facts = view.reader.find(Fact, "-valid_from", _MAX_EPISODES + 1, object_id=id)
    sources = _sources(view, [episode for fact in facts for episode in reversed(fact.episodes)])
    sources["episode_uuids_truncated"] |= any(fact.unlisted for fact in facts)
    return {"name": facts[0].object if facts else "", "summary": "", "attributes": {}} | sources


def _sources(view: ZepView, newest_first: list[str]) -> Json:
    each = list(dict.fromkeys(newest_first))
    return {
        "episode_uuids": list(map(view.chosen_uuid, each[:_MAX_EPISODES])),
        "episode_uuids_truncated": len(each) > _MAX_EPISODES,
    }
