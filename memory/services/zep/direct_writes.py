"""Nodes and edges that a caller writes directly. Each becomes a stated fact, and deleting one retracts it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from hitherto.auth.redaction import redact_episodes
from hitherto.errors import Conflict, InvalidInput, NotFound
from hitherto.graph.ids import fold_relation
from hitherto.graph.records import Entity, Episode, Fact
from hitherto.graph.relations import known_relation
from hitherto.graph.stores.base import Writer
from hitherto.ingest.queue.enqueue import accept
from hitherto.schemas.requests import FactText, Fields, Label, NewFact
from hitherto.schemas.validation import End, Input, Time, parse
from hitherto.services import corrections
from hitherto.services.zep import edges, nodes, tasks
from hitherto.services.zep.episodes import Metadata
from hitherto.services.zep.fields import Json, Short, ZepError, present, refuse, reserving
from hitherto.services.zep.graphs import ZepGraph
from hitherto.services.zep.view import (
    EDGE_ID,
    EDGE_NAME,
    NODE_DETAILS,
    NODE_SUMMARY,
    OF_NODES,
    ZepView,
    open_view,
)

Summary = Annotated[str, Field(max_length=1000)]


class NodeChange(Input):
    name: Label | None = None
    summary: Summary | None = None
    attributes: Fields | None = None


class NewNode(NodeChange):
    name: Label
    label: Label | None = None
    metadata: Metadata | None = None


class EdgeEnd(NodeChange):
    uuid: Short | None = None
    labels: Annotated[list[Label], Field(max_length=2)] | None = None

    @model_validator(mode="after")
    def _is_someone(self) -> Self:
        if not (self.uuid or self.name):
            raise ValueError("give a uuid or a name")
        if len(set(self.labels or ()) - {"Entity"}) > 1:
            raise ValueError("a second label is not supported")
        return self

    @property
    def label(self) -> str | None:
        return next((label for label in self.labels or () if label != "Entity"), None)


class EdgeChange(Input):
    fact: FactText | None = None
    attributes: Annotated[Fields, reserving(EDGE_ID, EDGE_NAME)] | None = None


class NewEdge(EdgeChange):
    fact: FactText
    fact_name: Label
    source_node: EdgeEnd
    target_node: EdgeEnd
    valid_at: Time | None = None
    invalid_at: End = None
    expired_at: Time | None = Field(None, description="Not supported.")
    metadata: Metadata | None = None


def add_nodes(zep: ZepGraph, given: Sequence[NewNode], key: str | None) -> tuple[list[Json], Json]:
    new = tasks.episode_ids(zep, "graph.add_nodes", key, len(given))
    stated = [
        _node(zep, node, {"subject": node.name, "subject_type": node.label}, node.metadata) for node in given
    ]
    zep.access.enqueue([replace(episode, id=id) for id, episode in zip(new, stated, strict=True)], wait=True)
    with open_view(zep) as view:
        shown = nodes.show(view, [fact.subject_id for fact in _facts(view, new)])
        return shown, tasks.show(view, tasks.task_of(new[0]))


def add_edges(
    zep: ZepGraph, given: Sequence[NewEdge], replacing: bool, key: str | None
) -> tuple[list[Json], Json]:
    """With `replacing`, an edge of a single-valued relation ends the one before it."""
    refuse(expired_at=any(edge.expired_at for edge in given))
    with open_view(zep) as view:
        stated = [_edge(view, edge, replacing) for edge in given]
        ends = [end for edge in given for end in (edge.source_node, edge.target_node) if end.summary]
        summaries = [_node(zep, NodeChange(summary=end.summary), _end(view, end, "subject")) for end in ends]
    new = tasks.episode_ids(zep, "graph.add_edges", key, len(stated))
    every = [*new, *tasks.episode_ids(zep, "graph.add_nodes", key, len(summaries), "of edges")]
    zep.access.enqueue(
        [replace(e, id=id) for id, e in zip(every, stated + summaries, strict=True)], wait=True
    )
    with open_view(zep) as view:
        return edges.show(view, _facts(view, new)), tasks.show(view, tasks.task_of(new[0]))


def update_node(zep: ZepGraph, uuid: str, change: NodeChange) -> Json:
    with open_view(zep) as view:
        entity = view.reader.get(Entity, nodes.find(view, uuid))
    if entity is None:
        raise ZepError("changing a plain value is not supported: delete its edge, and add another")
    subject = {"subject": change.name or entity.name, "subject_id": entity.id}
    if subject["subject"] != entity.name:  # only a mention with a key can rename an entity
        subject["subject_key"] = entity.key or entity.id
    zep.access.enqueue([_node(zep, change, subject)], wait=True)
    if change.summary == "":
        _retract(zep, lambda view: view.reader.find(Fact, subject_id=entity.id, relation=NODE_SUMMARY))
    return nodes.get(zep, uuid)


def update_edge(zep: ZepGraph, uuid: str, change: EdgeChange, **more: Any) -> Json:
    """Retract its fact, and state the changed one. `more` are fields of a stated fact."""

    def work(writer: Writer) -> str:
        old = edges.find(ZepView(zep, writer), uuid)
        attributes = {EDGE_ID: old.id} | old.attributes | (change.attributes or {})
        fields = {
            **{"subject": old.subject[:1000], "subject_id": old.subject_id, "relation": old.relation},
            **{"object": (old.object or old.text)[:1000], "object_id": old.object_id},
            **{"valid_from": old.valid_from, "valid_to": old.valid_to, "cardinality": old.cardinality},
            "object_is_value": writer.get(Entity, old.object_id) is None,
            "text": change.fact or old.text[:10_000],
            "attributes": present(**attributes),
        }
        episode = _stated(zep, fields | more)
        corrections.retract_fact(writer, episode.recorded_at, old.id)
        redact = zep.access.components.settings.redact
        return accept(writer, redact_episodes([episode]) if redact else [episode])[0].id

    episode = zep.access.write(work)
    zep.access.wait_or_schedule([episode], wait=True)
    with open_view(zep) as view:
        return edges.show(view, _facts(view, [episode]))[0]


def delete_edge(zep: ZepGraph, uuid: str) -> None:
    _retract(zep, lambda view: [edges.find(view, uuid)])


def delete_node(zep: ZepGraph, uuid: str) -> None:
    _retract(zep, lambda view: edges.touching(view, [nodes.find(view, uuid)]))


def _facts(view: ZepView, episodes: list[str]) -> list[Fact]:
    facts = [fact for id in episodes if (fact := tasks.stated_fact(view, id))]
    if len(facts) < len(episodes):
        raise NotFound("it was deleted as it was being written")
    return facts


def _retract(zep: ZepGraph, choose: Callable[[ZepView], list[Fact]]) -> None:
    def work(writer: Writer) -> None:
        for fact in choose(ZepView(zep, writer)):
            # An earlier retraction in this loop may have merged this fact into another, or retracted it.
            with suppress(NotFound, Conflict):
                corrections.retract_fact(writer, now, fact.id)

    now = zep.access.components.now()
    zep.access.write(work)
    zep.access.wait_or_schedule([], wait=True)


def _node(zep: ZepGraph, node: NodeChange, subject: Json, metadata: Json | None = None) -> Episode:
    details = [
        subject.get("subject_type"),
        *(f"{k}: {v}" for k, v in present(**node.attributes or {}).items()),
    ]
    said = node.summary if node.summary and node.summary.strip() else "; ".join(filter(None, details))[:1000]
    fields = {
        "relation": NODE_SUMMARY if said == node.summary else NODE_DETAILS,
        "object": said or subject["subject"],
        "object_is_value": True,
        "text": f"{subject['subject']}: {said}" if said else subject["subject"],
        "cardinality": "single",
        "subject_attributes": node.attributes,
    }
    return _stated(zep, subject | fields, metadata)


def _edge(view: ZepView, edge: NewEdge, replacing: bool) -> Episode:
    relation = known_relation(fold_relation(edge.fact_name))[0]
    if relation in OF_NODES:
        raise InvalidInput(f"fact_name: {edges.edge_name(relation)} is reserved")
    fields = {
        **_end(view, edge.source_node, "subject"),
        **_end(view, edge.target_node, "object"),
        "relation": edge.fact_name,
        "text": edge.fact,
        "valid_from": edge.valid_at,
        "valid_to": edge.invalid_at,
        "cardinality": None if replacing else "many",
        "attributes": (edge.attributes or {})
        | ({} if edges.edge_name(relation) == edge.fact_name else {EDGE_NAME: edge.fact_name}),
    }
    return _stated(view.zep, fields, edge.metadata)


def _end(view: ZepView, end: EdgeEnd, side: str) -> Json:
    fields = {side: end.name, f"{side}_type": end.label, f"{side}_attributes": end.attributes}
    if not end.uuid:
        return fields
    id = nodes.known(view, end.uuid)
    name = next((node["name"] for node in nodes.show(view, [id])), view.zep.full_name or "User")
    return fields | {side: name[:1000], f"{side}_id": id}


def _stated(zep: ZepGraph, fields: Json, metadata: Json | None = None) -> Episode:
    given = present(**fields)
    public = {name: given.pop(name) for name in NewFact.model_fields if name in given}
    return replace(
        parse(NewFact, public).to_record(zep.access.components.now(), **given), metadata=metadata or {}
    )
