"""A graph at two times. Every count on the page is made here, from all the facts that it covers."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

from hitherto.errors import NotFound
from hitherto.graph.mentions import claims_mentioning
from hitherto.graph.records import Cardinality, Claim, Entity, Fact
from hitherto.graph.stores.base import Between, Reader
from hitherto.graph.stores.rows import Row, encode, to_micros
from hitherto.graph.timeline.intervals import timeline
from hitherto.graph.timeline.recompute import facts_around, read_decisions
from hitherto.graph.timeline.retract_links import is_retract_link
from hitherto.graph_api import Graph
from hitherto.memory import graph_access
from hitherto.schemas import responses
from hitherto.schemas.requests import Times
from hitherto.services.queries import named_entity, show_facts

Standing = Literal["true", "ended", "later", "retracted"]
STANDINGS: tuple[Standing, ...] = ("true", "ended", "later", "retracted")  # in order of interest


class Brief(NamedTuple):
    """Part of a fact, still encoded, since decoding whole records would take most of a request's time."""

    id: str
    subject_id: str
    relation: str
    object_id: str
    object: str
    text: str
    cardinality: Cardinality
    valid_from: int
    valid_to: int | None
    recorded_at: int
    ended_by: str
    doubted_from: int | None
    mentions: str

    @property
    def mentioned(self) -> list[str]:
        return [] if self.mentions == "[]" else list(json.loads(self.mentions))

    @property
    def named(self) -> set[str]:
        """The ids of all that it names. The object's may be that of a plain value."""
        return {self.subject_id, self.object_id, *self.mentioned}


class Counts(BaseModel):
    true: int = 0
    ended: int = 0
    later: int = 0
    retracted: int = 0
    doubted: int = Field(0, description="Those of the true ones that are possibly outdated.")


class ShownFact(responses.Fact):
    subject_id: str
    object_id: str | None = Field(description="Null if the object is a plain value.")
    standing: Standing


@contextmanager
def viewing(graph: Graph, times: Times) -> Iterator["View"]:
    access = graph_access(graph)
    with access.read() as reader:
        yield View(reader, times.as_of or times.known_at or access.components.now(), times.known_at)


class View:
    """Facts as known now are read from the store. As known earlier, they are computed from the claims."""

    def __init__(self, reader: Reader, time: datetime, known_at: datetime | None) -> None:
        self.reader = reader
        self.time = time
        self.known_at = known_at
        self.decisions = read_decisions(reader, known_at)
        self._micros = to_micros(time)
        self._computed: dict[str, Fact] = {}
        self._retracted: set[str] = set()

    @cached_property
    def every_fact(self) -> list[Brief]:
        if self.known_at is None:
            return self._stored()
        claims = self.reader.find(Claim, recorded_at=Between(high=self.known_at))
        return self._from_records(timeline(claims, self.decisions, self.known_at))

    def facts_about(self, entity: str) -> list[Brief]:
        """Those that have it as their subject or object, or mention it."""
        parts = self.decisions.entity_parts(entity)
        claims = claims_mentioning(self.reader, parts)
        if self.known_at is None:
            found = self._stored(subject_id=entity) + self._stored(object_id=entity)
            found += self._from_records(facts_around(self.reader, claims))
        else:
            claims += self.reader.find(Claim, subject_id=parts) + self.reader.find(Claim, object_id=parts)
            found = self._from_records(facts_around(self.reader, claims, self.known_at))
        return list({fact.id: fact for fact in found if entity in fact.named}.values())

    def facts_with(self, ids: Collection[str]) -> list[Brief]:
        if self.known_at is None:
            return self._stored(id=ids)
        own = [id for fact in self.reader.find(Fact, id=ids) for id in fact.claims]
        near = self._from_records(facts_around(self.reader, self.reader.find(Claim, id=own), self.known_at))
        # A fact that was known then may since have become part of another.
        found = near if {fact.id for fact in near}.issuperset(ids) else self.every_fact
        return [fact for fact in found if fact.id in ids]

    def entity(self, name: str, even_if_later: bool = False) -> str:
        """The id of the entity with this id, name or alias, after merges."""
        found = named_entity(self.reader, name)
        if self.known_at and found.recorded_at > self.known_at and not even_if_later:
            raise NotFound("that entity was not yet known then")
        return self.decisions.entity(found.id)

    def name(self, entity: str) -> str:
        return named_entity(self.reader, entity).name

    def names(self, facts: Iterable[Brief]) -> dict[str, str]:
        """By id, of the entities that these facts name. A plain value is not among them."""
        ids = {id for fact in facts for id in fact.named}
        return distinct_names(self.reader.rows(Entity, ["id", "name", "key"], id=ids))

    def standing(self, fact: Brief) -> Standing:
        if fact.id in self._retracted:
            return "retracted"
        if self._micros < fact.valid_from:
            return "later"
        return "true" if fact.valid_to is None or self._micros < fact.valid_to else "ended"

    def is_doubted(self, fact: Brief) -> bool:
        marked = fact.doubted_from is not None and fact.doubted_from <= self._micros
        return marked and self.standing(fact) == "true"

    def count(self, facts: Collection[Brief]) -> Counts:
        standings: Counter[str] = Counter(map(self.standing, facts))
        return Counts(**standings, doubted=sum(map(self.is_doubted, facts)))

    def interest(self, fact: Brief) -> tuple[int, int, str]:
        """A key that sorts true facts first, and then those that began nearest to the time."""
        return STANDINGS.index(self.standing(fact)), abs(self._micros - fact.valid_from), fact.id

    def records(self, facts: Sequence[Brief]) -> list[Fact]:
        known = self._computed | self.reader.by_id(Fact, (f.id for f in facts if f.id not in self._computed))
        return [known[fact.id] for fact in facts]

    def show(self, facts: Sequence[Brief]) -> list[ShownFact]:
        names, replies = self.names(facts), show_facts(self.reader, self.records(facts), self.time)
        return [
            ShownFact(
                **dict(shown),
                subject_id=fact.subject_id,
                object_id=fact.object_id if fact.object_id in names else None,
                standing=self.standing(fact),
            )
            for fact, shown in zip(facts, replies, strict=True)
        ]

    def _stored(self, **where: object) -> list[Brief]:
        rows = self.reader.rows(Fact, Brief._fields, "", None, **where)
        return self._noting_retractions(list(map(Brief._make, rows)))

    def _from_records(self, facts: list[Fact]) -> list[Brief]:
        self._computed |= {fact.id: fact for fact in facts}
        briefs = [Brief._make(encode(getattr(fact, field)) for field in Brief._fields) for fact in facts]
        return self._noting_retractions(briefs)

    def _noting_retractions(self, facts: list[Brief]) -> list[Brief]:
        """A fact that covers no time was retracted, unless an ordinary claim ended it as it began."""
        empty = [fact for fact in facts if fact.valid_to == fact.valid_from]
        enders = self.reader.by_id(Claim, (fact.ended_by for fact in empty))
        ordinary = {id for id, claim in enders.items() if not is_retract_link(claim)}
        self._retracted |= {fact.id for fact in empty if fact.ended_by not in ordinary}
        return facts


def distinct_names(entities: Sequence[Row]) -> dict[str, str]:
    """From rows of id, name and key. Records of one name, such as tickets, are told apart by their keys."""
    uses = Counter(name for _, name, _ in entities)
    return {id: f"{name} ({key})" if key and uses[name] > 1 else name for id, name, key in entities}


def by_relation(facts: Iterable[Brief], entity: str) -> dict[tuple[str, bool], list[Brief]]:
    """An entity's facts, by their relation and by whether something else is their subject."""
    groups: dict[tuple[str, bool], list[Brief]] = {}
    for fact in facts:
        groups.setdefault((fact.relation, fact.subject_id != entity), []).append(fact)
    return groups


def label(fact: Brief, entity: str, names: dict[str, str]) -> str:
    """What a fact says, for a list that already names the entity and the relation."""
    if entity == fact.subject_id:
        return (names.get(fact.object_id) or fact.object or fact.text)[:300]
    return (names.get(fact.subject_id, fact.text) if entity == fact.object_id else fact.text)[:300]
