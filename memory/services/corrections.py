"""Dated decisions about a graph: merges, synonyms, cardinality, retractions and marks. Each can be undone."""

import re
import uuid
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any, Literal

from hitherto.auth.redaction import redact
from hitherto.errors import Conflict, InvalidInput, NotFound
from hitherto.graph.entity_split import implied_merge
from hitherto.graph.ids import fold_relation
from hitherto.graph.marks import read_marks
from hitherto.graph.records import EPISODE_DECISIONS, Claim, Decision, Entity, Episode, Fact
from hitherto.graph.relations import known_relation
from hitherto.graph.stores.base import Reader, Writer
from hitherto.graph.timeline.recompute import read_decisions, rebuild_facts, refresh_facts
from hitherto.graph.timeline.support import every_claim
from hitherto.ingest.delete import restatement_id
from hitherto.ingest.queue.enqueue import accept
from hitherto.schemas import responses
from hitherto.schemas.requests import Correction, Label, NewFact
from hitherto.schemas.validation import Input, parse
from hitherto.services.access import GraphAccess
from hitherto.services.operations import operation
from hitherto.services.queries import facts_of, find_fact, named_entity, show_facts
from hitherto.text.clean import clean


class Merge(Input):
    entity: Label
    into: Label


class Unmerge(Input):
    entity: Label


class Synonym(Input):
    relation: Label
    means: Label


class RelationCardinality(Input):
    relation: Label
    cardinality: Literal["single", "many"]


class RelationVolatility(Input):
    relation: Label
    volatile: bool = True


@operation("POST /entities/merge", "writer")
def merge(graph: GraphAccess, body: Merge) -> responses.Decision:
    def work(writer: Writer, now: datetime) -> Decision:
        entity, into = named_entity(writer, body.entity), named_entity(writer, body.into)
        if into.id in read_decisions(writer).entity_parts(entity.id):
            raise Conflict(f"{entity.name} and {into.name} are already one entity")
        return _apply(
            writer, Decision(id=_id(), kind="merge", subject=entity.id, target=into.id, recorded_at=now)
        )

    return _decide(graph, work)


@operation("POST /entities/unmerge", "writer")
def unmerge(graph: GraphAccess, body: Unmerge) -> responses.Decision:
    def work(writer: Writer, now: datetime) -> Decision:
        entity = named_entity(writer, body.entity)
        merges = writer.find(Decision, order="-recorded_at", kind="merge", subject=entity.id, undone_at=None)
        merged = merges[0] if merges else implied_merge(writer, entity.id, body.entity)
        if merged is None:
            raise Conflict(f"{entity.name} has not been merged into another entity")
        return undo_decision(writer, now, merged.id)

    return _decide(graph, work)


@operation("POST /relations/synonym", "writer")
def add_synonym(graph: GraphAccess, body: Synonym) -> responses.Decision:
    def work(writer: Writer, now: datetime) -> Decision:
        relation, means = _as_stored(writer, body.relation), _as_stored(writer, body.means)
        if means in read_decisions(writer).synonyms(relation):
            raise Conflict(f"{body.relation!r} and {body.means!r} are already one relation")
        return _apply(
            writer, Decision(id=_id(), kind="synonym", subject=relation, target=means, recorded_at=now)
        )

    return _decide(graph, work)


@operation("POST /relations/cardinality", "writer")
def set_cardinality(graph: GraphAccess, body: RelationCardinality) -> responses.Decision:
    return _set_for_relation(graph, "cardinality", body.relation, body.cardinality)


@operation("POST /relations/volatility", "writer")
def set_volatile(graph: GraphAccess, body: RelationVolatility) -> responses.Decision:
    graph.create()
    return _set_for_relation(graph, "volatility", body.relation, "volatile" if body.volatile else "stable")


@operation("POST /facts/{id}/retract", "writer")
def retract(graph: GraphAccess, id: str) -> responses.Decision:
    return _decide(graph, lambda writer, now: retract_fact(writer, now, id))


@operation("POST /facts/{id}/confirm", "writer")
def confirm(graph: GraphAccess, id: str) -> responses.Decision:
    return _decide(graph, lambda writer, now: _settle_marks(writer, now, id, "confirmation"))


@operation("POST /facts/{id}/dismiss", "writer")
def dismiss(graph: GraphAccess, id: str) -> responses.Decision:
    return _decide(graph, lambda writer, now: _settle_marks(writer, now, id, "dismissal"))


@operation("POST /facts/{id}/correct", "writer")
def correct(graph: GraphAccess, id: str, body: Correction) -> responses.Fact:
    if graph.components.settings.redact:
        body = parse(Correction, redact(body.model_dump(exclude_unset=True)))
    now = graph.components.now()
    episode = graph.write(lambda writer: _retract_and_restate(writer, now, id, body))
    graph.wait_or_schedule([episode.id], wait=True)
    with graph.read() as reader:
        return show_facts(reader, facts_of(reader, episode.id), now)[0]


@operation("GET /decisions", "reader")
def list_decisions(graph: GraphAccess) -> list[responses.Decision]:
    with graph.read() as reader:
        return _show(reader, reader.find(Decision, order="recorded_at"))


@operation("POST /decisions/{id}/undo", "writer")
def undo(graph: GraphAccess, id: str) -> responses.Decision:
    return _decide(graph, lambda writer, now: undo_decision(writer, now, id))


def retract_fact(writer: Writer, now: datetime, fact_id: str) -> Decision:
    fact = find_fact(writer, fact_id)
    if writer.count(Decision, id=fact.ended_by):
        raise Conflict("that fact is already retracted")
    claims = every_claim(writer, fact)
    lead = claims[0]
    decision = Decision(
        id=_id(),
        kind="retraction",
        subject=lead.subject_id,
        target=lead.object_id,
        relation=lead.relation,
        episodes=tuple(dict.fromkeys(claim.episode for claim in claims)),
        extractors=tuple(sorted({claim.extractor for claim in claims})),
        claims=tuple(claim.id for claim in claims),
        recorded_at=now,
    )
    return _apply(writer, decision)


def _settle_marks(
    writer: Writer, now: datetime, fact_id: str, kind: Literal["confirmation", "dismissal"]
) -> Decision:
    """One decision covers every mark that the fact shows now."""
    fact = find_fact(writer, fact_id)
    links = read_marks(writer, [fact], now).get(fact.id)
    if not links:
        raise Conflict("that fact is not marked as possibly outdated")
    decision = Decision(
        id=_id(),
        kind=kind,
        subject=links[0].subject_id,
        target=links[0].object_id,
        relation=links[0].relation,
        episodes=tuple(dict.fromkeys(link.episode for link in links)),
        extractors=tuple(sorted({link.extractor for link in links})),
        claims=tuple(link.id for link in links),
        recorded_at=now,
    )
    return _apply(writer, decision)


def _retract_and_restate(writer: Writer, now: datetime, fact_id: str, given: Correction) -> Episode:
    """Retract a fact, and queue an episode that states the corrected one."""
    if not given.model_fields_set:
        raise InvalidInput("give at least one of object, text, valid_from and valid_to")
    fact = find_fact(writer, fact_id)
    if given.valid_to and fact.cardinality == "event":
        raise InvalidInput("valid_to: an event never ends; retract it if it did not happen")
    is_value = writer.get(Entity, fact.object_id) is None
    episode, retraction = _restated(fact, given, now, is_value), retract_fact(writer, now, fact_id)
    if given.object in (None, fact.object):
        episode = replace(episode, id=restatement_id(retraction.id))
    return accept(writer, [episode])[0]


def undo_decision(writer: Writer, now: datetime, id: str) -> Decision:
    decision = writer.get(Decision, clean(id))
    if decision is None:
        raise NotFound(f"there is no decision {id!r}")
    return decision if decision.undone_at else _apply(writer, replace(decision, undone_at=now))


def _show(reader: Reader, decisions: Sequence[Decision]) -> list[responses.Decision]:
    entities = reader.by_id(Entity, (id for d in decisions for id in (d.subject, d.target)))
    names = {id: entity.name for id, entity in entities.items()}
    return [
        responses.Decision(
            id=d.id,
            kind=d.kind,
            description=_describe(d, names),
            recorded_at=d.recorded_at,
            undone_at=d.undone_at,
        )
        for d in decisions
    ]


def _decide(graph: GraphAccess, work: Callable[[Writer, datetime], Decision]) -> responses.Decision:
    """Make one decision in a transaction, and wait for the summaries that it changes."""
    now = graph.components.now()
    made = graph.write(lambda writer: _show(writer, [work(writer, now)])[0])
    graph.wait_or_schedule([], wait=True)
    return made


def _set_for_relation(
    graph: GraphAccess, kind: Literal["cardinality", "volatility"], name: str, value: str
) -> responses.Decision:
    def work(writer: Writer, now: datetime) -> Decision:
        relation = _as_stored(writer, name)
        for earlier in writer.find(Decision, kind=kind, subject=relation, recorded_at=now, undone_at=None):
            # Two decisions with the same time have no order, so undo the earlier one.
            undo_decision(writer, now, earlier.id)
        return _apply(writer, Decision(id=_id(), kind=kind, subject=relation, target=value, recorded_at=now))

    return _decide(graph, work)


def _as_stored(reader: Reader, relation: str) -> str:
    """The name that a relation is stored under: "cost", for example, is stored as "price"."""
    relation = fold_relation(relation)
    return relation if reader.rows(Claim, ["id"], limit=1, relation=relation) else known_relation(relation)[0]


def _apply(writer: Writer, decision: Decision) -> Decision:
    """Store a decision, and recompute the facts that it affects."""
    before = read_decisions(writer)
    writer.put([decision])
    if decision.kind in EPISODE_DECISIONS:
        refresh_facts(writer, writer.find(Claim, episode=decision.episodes))
    elif decision.kind == "merge":
        rebuild_facts(writer, entities=before.entity_parts(decision.subject) | {decision.target})
    elif decision.kind != "volatility":
        rebuild_facts(writer, relations=before.synonyms(decision.subject) | {decision.target})
    return decision


def _restated(fact: Fact, given: Correction, now: datetime, is_value: bool) -> Episode:
    new_object = given.object not in (None, fact.object)
    text = fact.text
    if given.object and new_object:
        text = _with_object(fact, given.object)
    fields = {
        "subject": fact.subject,
        "relation": fact.relation,
        "object": (given.object or fact.object or fact.text)[:1000],
        "text": (given.text or text)[:10_000] or None,
        "valid_from": given.valid_from or fact.valid_from,
        "valid_to": given.valid_to if "valid_to" in given.model_fields_set else fact.valid_to,
        "cardinality": fact.cardinality,
        "attributes": fact.attributes or None,
    }
    more: dict[str, Any] = {"subject_id": fact.subject_id}
    more |= {} if new_object else {"object_id": fact.object_id}
    more |= {"object_is_value": True} if is_value else {}
    more |= {"planned": True} if fact.planned else {}
    more |= {} if given.valid_from else {"precision": fact.precision}
    same_end = fact.end_inclusive and fields["valid_to"] == fact.valid_to
    more |= {"last_period": fact.end_precision} if same_end else {}
    # Without this, whatever wrongly ended the fact would end its correction too.
    more |= {"current": True} if fact.valid_to and fields["valid_to"] is None else {}
    return parse(NewFact, fields).to_record(now, **more)


def _with_object(fact: Fact, object: str) -> str:
    """The fact's text with its object replaced; "" unless the old object is in it as whole words."""
    places = list(re.finditer(rf"(?<!\w){re.escape(fact.object)}(?!\w)", fact.text)) if fact.object else []
    return f"{fact.text[: places[-1].start()]}{object}{fact.text[places[-1].end() :]}" if places else ""


def _describe(decision: Decision, names: dict[str, str]) -> str:
    subject, target = (names.get(id, "(no longer known)") for id in (decision.subject, decision.target))
    episodes = ", ".join(decision.episodes[:3])
    return {
        "merge": f"{subject} is {target}",
        "synonym": f'"{decision.subject}" means "{decision.target}"',
        "cardinality": f'"{decision.subject}" is {decision.target}-valued',
        "volatility": f'"{decision.subject}" is {decision.target}',
        "retraction": f'what {episodes} said of {subject} ("{decision.relation}") is wrong',
        "confirmation": f'{episodes} did outdate a fact about {subject} ("{decision.relation}")',
        "dismissal": f'{episodes} did not outdate a fact about {subject} ("{decision.relation}")',
    }[decision.kind]


def _id() -> str:
    return str(uuid.uuid4())
