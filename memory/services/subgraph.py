"""A part of a graph to draw: all of a small graph, or the facts near one entity of a large one."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain

from pydantic import BaseModel, Field

from hitherto.graph.records import Claim, Entity, Fact
from hitherto.graph.stores.base import Between, Reader
from hitherto.graph.stores.rows import Row
from hitherto.graph.timeline.intervals import timeline
from hitherto.graph.timeline.recompute import facts_around, read_decisions
from hitherto.graph_api import Graph
from hitherto.memory import graph_access
from hitherto.schemas import responses
from hitherto.schemas.requests import Label
from hitherto.schemas.validation import Input, Time
from hitherto.services.queries import named_entity, show_entities, show_facts

_MAX_CLAIMS = 5000  # that one step reads
_MAX_COUNTED_CLAIMS = 100_000  # claims whose ids alone are read, to find the best-connected entity
_MAX_FACTS_PER_NEIGHBOUR = 4  # so that one busy neighbour does not fill the drawing
_ENDS = ("subject_id", "object_id")


class NeighbourhoodQuery(Input):
    entity: Label | None = Field(None, description="The centre: a name, alias or id.")
    known_at: Time | None = Field(None, description="Use only what had been recorded by then.")
    limit: int = Field(120, ge=1, le=1000, description="The most facts.")


class Edge(responses.Fact):
    subject_id: str
    object_id: str = Field(description="Not among the entities if the object is a plain value.")


class Neighbourhood(BaseModel):
    centre: str | None = Field(description="An entity's id. Null if this is the whole graph.")
    cut: bool = Field(description="The centre has older facts than those given.")
    entities: list[responses.Entity]
    facts: list[Edge] = Field(description="The ended and retracted ones too.")


class ExplorerView(Neighbourhood):
    now: datetime = Field(description="By the server's clock.")
    may_write: bool = Field(description="Whether the caller may change this graph.")


def explorer_view(graph: Graph, query: NeighbourhoodQuery, may_write: bool) -> ExplorerView:
    access = graph_access(graph)
    with access.read() as reader:
        found = read_neighbourhood(reader, query, access.components.now())
    return ExplorerView(**dict(found), now=access.components.now(), may_write=may_write)


def read_neighbourhood(reader: Reader, query: NeighbourhoodQuery, now: datetime) -> Neighbourhood:
    walk = _Walk(reader, query.known_at, query.limit, query.known_at or now)
    if query.entity is not None:
        centre = walk.decisions.entity(named_entity(reader, query.entity).id)
    elif (whole := walk.whole()) is not None:
        return walk.show(whole, None, cut=False)
    else:
        centre = walk.best_connected()
    own, cut = walk.own_facts(centre)
    return walk.show(own + walk.further_facts(centre, own), centre, cut)


@dataclass
class _Walk:
    """Follows claims and not stored facts, so that it can compute the facts for any `known_at`."""

    reader: Reader
    known_at: datetime | None
    limit: int
    time: datetime  # at which marks are shown

    def __post_init__(self) -> None:
        self.decisions = read_decisions(self.reader, self.known_at)

    def whole(self) -> list[Fact] | None:
        """Every fact, unless there are too many."""
        if len(self._rows(["id"], _MAX_CLAIMS + 1)) > _MAX_CLAIMS:
            return None
        claims = self.reader.find(Claim, recorded_at=Between(high=self.known_at))
        facts = timeline(claims, self.decisions, self.known_at)
        return facts if len(facts) <= self.limit else None

    def best_connected(self) -> str:
        pairs = set(self._rows(_ENDS, _MAX_COUNTED_CLAIMS))
        degrees = Counter(map(self.decisions.entity, chain.from_iterable(pairs)))
        # A subject is always an entity; an object may be a plain value.
        entities = {self.decisions.entity(subject) for subject, _ in pairs}
        entities.update(self.reader.by_id(Entity, dict(degrees.most_common(100))))
        return max(entities, key=lambda id: (degrees[id], id))

    def own_facts(self, centre: str) -> tuple[list[Fact], bool]:
        """The latest facts about the centre, and whether any were left out."""
        links, cut = self._links([centre])
        found = self._facts(list(links.values())[: self.limit])
        own = [fact for fact in found if centre in (fact.subject_id, fact.object_id)]
        return own[: self.limit], cut or max(len(links), len(own)) > self.limit

    def further_facts(self, centre: str, own: list[Fact]) -> list[Fact]:
        """A few facts about each neighbour, in turn, while there is room."""
        room = self.limit - len(own)
        ends = {end for fact in own for end in (fact.subject_id, fact.object_id)} - {centre}
        near = set(self.reader.by_id(Entity, ends)) if room else set()
        taken: Counter[str] = Counter()
        turns = {}
        for (subject, _, object), claim in self._links(near)[0].items():
            neighbour = subject if subject in near else object
            if centre not in (subject, object) and taken[neighbour] < _MAX_FACTS_PER_NEIGHBOUR:
                taken[neighbour] += 1
                turns[claim] = taken[neighbour]
        found = self._facts(sorted(turns, key=turns.__getitem__)[:room])
        joined = (({fact.subject_id, fact.object_id}, fact) for fact in found)
        return [fact for ends, fact in joined if ends & near and centre not in ends][:room]

    def show(self, facts: list[Fact], centre: str | None, cut: bool) -> Neighbourhood:
        ids = {end for fact in facts for end in (fact.subject_id, fact.object_id)} | {centre or ""}
        entities = self.reader.find(Entity, id=self._merged_ids(ids))
        edges = [
            Edge(**dict(shown), subject_id=fact.subject_id, object_id=fact.object_id)
            for fact, shown in zip(facts, show_facts(self.reader, facts, self.time), strict=True)
        ]
        return Neighbourhood(
            centre=centre, cut=cut, entities=show_entities(entities, self.decisions), facts=edges
        )

    def _links(self, entities: Collection[str]) -> tuple[dict[tuple[str, str, str], str], bool]:
        """One claim for each triple that names these entities, latest first; and whether any were cut."""
        fields = ("valid_from", "id", "subject_id", "relation", "object_id")
        where = {"ends": False, **({} if self.known_at else {"withdrawn_at": None})}
        sides = [
            self._rows(fields, _MAX_CLAIMS, "-valid_from", **where, **{end: self._merged_ids(entities)})
            for end in _ENDS
        ]
        links: dict[tuple[str, str, str], str] = {}
        for _, id, subject, relation, object in sorted(chain(*sides), reverse=True):
            links.setdefault((self.decisions.entity(subject), relation, self.decisions.entity(object)), id)
        return links, _MAX_CLAIMS in map(len, sides)

    def _facts(self, claims: list[str]) -> list[Fact]:
        """Latest first."""
        return facts_around(self.reader, self.reader.find(Claim, id=claims), self.known_at)[::-1]

    def _merged_ids(self, entities: Iterable[str]) -> set[str]:
        return {part for entity in entities for part in self.decisions.entity_parts(entity)}

    def _rows(self, fields: Sequence[str], limit: int, order: str = "", **where: object) -> list[Row]:
        known = {"recorded_at": Between(high=self.known_at)} if self.known_at else {}
        return self.reader.rows(Claim, fields, order, limit, **known, **where)
