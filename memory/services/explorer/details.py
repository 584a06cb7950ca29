"""The selected entity and the selected fact, each with the decisions about it that can be undone."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from hitherto.errors import NotFound
from hitherto.graph.records import Decision, Entity, Episode, Fact
from hitherto.graph_api import Graph
from hitherto.schemas import responses
from hitherto.schemas.requests import Label, Times
from hitherto.services.explorer.corrections import corrections_of
from hitherto.services.explorer.view import Counts, ShownFact, Standing, View, by_relation, label, viewing
from hitherto.services.queries import facts_of, read_entities, show_entities

_MAX_GROUPS = 200
_MAX_ITEMS = 8  # of one relation


class EntityQuery(Times):
    entity: Label


class Item(BaseModel):
    id: str
    label: str
    standing: Standing
    doubted: bool


class Group(BaseModel):
    relation: str
    incoming: bool
    counts: Counts
    items: list[Item] = Field(description="The first few, true ones first.")


class Merge(BaseModel):
    decision: str
    name: str = Field(description="Of the entity that was merged in.")


class EntityDetails(responses.Entity):
    counts: Counts
    groups: list[Group]
    merges: list[Merge]


class FactQuery(Times):
    id: Label


class Ruling(BaseModel):
    decision: str
    kind: Literal["retraction", "confirmation", "dismissal", "corrected", "correction"]
    recorded_at: datetime
    fact: str | None = Field(None, description="The other fact of a correction.")


class FactDetails(ShownFact):
    rulings: list[Ruling]


def read_entity(graph: Graph, query: EntityQuery) -> EntityDetails:
    with viewing(graph, query) as view:
        id = view.entity(query.entity)
        parts = view.reader.by_id(Entity, view.decisions.entity_parts(id))
        if query.as_of or query.known_at:  # a summary tells of the present
            entity = show_entities(parts.values(), view.decisions)[0]
        else:
            entity = read_entities(view.reader, parts.values(), view.time)[0]
        facts = sorted(view.facts_about(id), key=view.interest)
        names = view.names(facts)
        groups = [
            Group(
                relation=relation,
                incoming=incoming,
                counts=view.count(own),
                items=[
                    Item(
                        id=f.id,
                        label=label(f, id, names),
                        standing=view.standing(f),
                        doubted=view.is_doubted(f),
                    )
                    for f in own[:_MAX_ITEMS]
                ],
            )
            for (relation, incoming), own in by_relation(facts, id).items()
        ]
        groups.sort(key=lambda group: (group.incoming, -group.counts.true, group.relation))
        merges = view.reader.find(Decision, "recorded_at", kind="merge", subject=parts.keys(), undone_at=None)
        return EntityDetails(
            **dict(entity),
            counts=view.count(facts),
            groups=groups[:_MAX_GROUPS],
            merges=[]
            if query.known_at
            else [Merge(decision=m.id, name=parts[m.subject].name) for m in merges],
        )


def read_fact(graph: Graph, query: FactQuery) -> FactDetails:
    with viewing(graph, query) as view:
        found = view.facts_with({query.id})
        if not found:
            raise NotFound(
                "that fact was not known then" if query.known_at else "that fact is not in the graph"
            )
        fact = view.records(found)[0]
        rulings = (
            [] if query.known_at else [*_origin(view, fact), *_retraction(view, fact), *_marks(view, fact)]
        )
        return FactDetails(**dict(view.show(found)[0]), rulings=rulings)


def _origin(view: View, fact: Fact) -> list[Ruling]:
    """The corrections that stated it."""
    times = {episode.at for episode in view.reader.find(Episode, id=fact.episodes, kind="fact")}
    made = view.reader.find(Decision, kind="retraction", recorded_at=times, undone_at=None)
    episodes = corrections_of(view.reader, [decision.id for decision in made])
    rulings = []
    for decision in (decision for decision in made if episodes.get(decision.id) in fact.episodes):
        old = view.reader.find(Fact, subject_id=fact.subject_id, ended_by=decision.id)
        rulings.append(_ruling(decision, "correction", old))
    return rulings


def _retraction(view: View, fact: Fact) -> list[Ruling]:
    decision = view.reader.get(Decision, fact.ended_by)
    if decision is None:
        return []
    if episode := corrections_of(view.reader, [decision.id]).get(decision.id):
        return [_ruling(decision, "corrected", facts_of(view.reader, episode))]
    return [_ruling(decision, "retraction", [])]


def _marks(view: View, fact: Fact) -> list[Ruling]:
    """What was ruled about the later words that put it in doubt."""
    subjects, objects = map(view.decisions.entity_parts, (fact.subject_id, fact.object_id))
    kinds, relations = ("confirmation", "dismissal"), view.decisions.synonyms(fact.relation)
    made = view.reader.find(
        Decision,
        "recorded_at",
        kind=kinds,
        subject=subjects,
        target=objects,
        relation=relations,
        undone_at=None,
    )
    return [
        _ruling(decision, decision.kind, [])
        for decision in made
        if decision.kind == "dismissal" or fact.ended_by in decision.claims
    ]


def _ruling(decision: Decision, kind: str, others: list[Fact]) -> Ruling:
    fields = {"decision": decision.id, "kind": kind, "recorded_at": decision.recorded_at}
    return Ruling.model_validate(fields | {"fact": others[0].id if others else None})
