"""What is drawn: entities and the links between them, with plain values folded into their subjects."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from pydantic import BaseModel, Field

from hitherto.graph.records import Entity, Fact
from hitherto.graph_api import Graph
from hitherto.schemas.requests import Label, Times
from hitherto.services.explorer.view import Brief, Counts, Standing, View, by_relation, label, viewing

MENTIONS = "mentions"  # the relation of a link to an entity that a fact only names

_MAX_WHOLE = 5000  # in a graph with more facts than this, only the centre's are drawn
_MAX_NODES = 36
_CROWD = 6  # a relation with more entities than this is bundled, but for a few
_UNBUNDLED, _UNBUNDLED_IF_OPEN = 2, 8
_MAX_HUBS = 3
_HUB = 10  # the facts that earn an entity a place, however far it is from the centre
_MAX_PARALLEL_EDGES = 2
_VALUE_LINES = 4


class SceneQuery(Times):
    entity: Label | None = Field(None, description="The centre. Default: the entity with the most facts.")
    open: str | None = Field(None, description="The id of a bundle to draw more of.")


class ValueLine(BaseModel):
    """A subject's true plain values of one relation."""

    relation: str
    count: int
    label: str = Field(description="The latest.")
    fact: str


class Node(BaseModel):
    id: str
    name: str
    standing: Standing = Field(description="The best among its facts.")
    values: int = Field(description="How many of its true facts have a plain value.")
    lines: list[ValueLine]


class Bundle(BaseModel):
    """Stands for the entities of one crowded relation that are not drawn."""

    id: str
    entity: str
    relation: str
    incoming: bool
    type: str = Field(description="Theirs, if they have one.")
    standing: Standing
    size: int
    true: int


class Edge(BaseModel):
    source: str
    target: str
    relations: list[str]
    standing: Standing
    doubted: bool
    count: int
    fact: str = Field(description="The most interesting of its facts.")


class Scene(BaseModel):
    centre: str | None
    only: str | None = Field(description="The centre's name, if the counts are those of its facts alone.")
    counts: Counts
    entities: int = Field(description="How many could be drawn.")
    nodes: list[Node | Bundle] = Field(description="Any number of the first ones make a drawing.")
    edges: list[Edge]


def read_scene(graph: Graph, query: SceneQuery) -> Scene:
    with viewing(graph, query) as view:
        centre = view.entity(query.entity, even_if_later=True) if query.entity else None
        if centre and len(view.reader.rows(Fact, ["id"], limit=_MAX_WHOLE + 1)) > _MAX_WHOLE:
            facts, only = view.facts_about(centre), view.name(centre)
        else:
            facts, only = view.every_fact, None
        held = [fact for fact in facts if view.standing(fact) != "retracted"]
        centre = centre or _busiest(view, held or facts)
        drawing = _Drawing(view, held if len(held) <= _MAX_WHOLE else [f for f in held if centre in f.named])
        nodes = list(drawing.grow(centre, query.open)) if centre else []
        return Scene(
            centre=centre,
            only=only,
            counts=view.count(facts),
            entities=len(drawing.names)
            if len(held) <= _MAX_WHOLE and not only
            else view.reader.count(Entity),
            nodes=nodes,
            edges=list(drawing.edges({node.id for node in nodes})),
        )


def _busiest(view: View, facts: list[Brief]) -> str | None:
    """A subject is always an entity, and wins a tie. An object may be a plain value."""
    subjects = Counter(fact.subject_id for fact in facts)
    sizes = subjects + Counter(fact.object_id for fact in facts)
    entities = {*subjects, *view.reader.by_id(Entity, dict(sizes.most_common(100)))}
    return max(entities, key=lambda id: (sizes[id], subjects[id], id), default=None)


@dataclass(frozen=True)
class _Link:
    source: str
    relation: str
    target: str
    fact: Brief


class _Drawing:
    def __init__(self, view: View, facts: list[Brief]) -> None:
        self.view = view
        self.names = view.names(facts)
        self.types: dict[str, str] = dict(view.reader.rows(Entity, ["id", "type"], id=self.names.keys()))
        self.facts: dict[str, list[Brief]] = defaultdict(list)  # by entity, the most interesting first
        self.links: dict[str, list[_Link]] = defaultdict(list)  # by the entity at either end
        for fact in sorted(facts, key=view.interest):
            for entity in sorted(id for id in fact.named if id in self.names):
                self.facts[entity].append(fact)
                if entity != fact.subject_id:
                    relation = fact.relation if entity == fact.object_id else MENTIONS
                    link = _Link(fact.subject_id, relation, entity, fact)
                    self.links[link.source].append(link)
                    self.links[link.target].append(link)

    def grow(self, centre: str, opened: str | None) -> Iterator[Node | Bundle]:
        """Best first: near the centre, true at the time, and with many facts of its own."""
        order = count()
        waiting: list[tuple[float, int, int, str | Bundle]] = [(float("-inf"), next(order), 0, centre)]
        waiting += [(-size, next(order), 0, hub) for hub, size in self._hubs()]
        waiting += [(-len(self.facts[each]) / 100, next(order), 4, each) for each in self._apart_from(centre)]
        heapq.heapify(waiting)
        drawn: set[str] = set()
        while waiting and len(drawn) < _MAX_NODES:
            _, _, depth, item = heapq.heappop(waiting)
            if isinstance(item, Bundle):
                drawn.add(item.id)
                yield item
            elif item not in drawn and item in self.names:
                drawn.add(item)
                yield self._node(item)
                for worth, near in self._around(item, depth, drawn, opened):
                    heapq.heappush(waiting, (-worth / 3 ** (depth + 1), next(order), depth + 1, near))

    def edges(self, drawn: set[str]) -> Iterator[Edge]:
        pairs: dict[tuple[str, str], dict[str, list[Brief]]] = defaultdict(lambda: defaultdict(list))
        for link in (
            link for entity in sorted(drawn) for link in self.links[entity] if link.source == entity
        ):
            if link.target in drawn:
                pairs[link.source, link.target][link.relation].append(link.fact)
        for ends, relations in pairs.items():
            if len(relations) > _MAX_PARALLEL_EDGES:
                yield self._edge(*ends, relations)
            else:
                yield from (self._edge(*ends, {relation: facts}) for relation, facts in relations.items())

    def _hubs(self) -> list[tuple[str, int]]:
        """The few of whom most is known, such as a conversation's speakers, and how much."""
        sizes = Counter({id: sum(f.subject_id == id for f in own) for id, own in self.facts.items()})
        return [(entity, size) for entity, size in sizes.most_common(_MAX_HUBS) if size >= _HUB]

    def _apart_from(self, centre: str) -> Iterator[str]:
        """The busiest entity of each part that the centre is not joined to."""
        seen = self._part(centre)
        for entity in sorted(self.names, key=lambda id: (-len(self.facts[id]), id)):
            if entity not in seen:
                seen |= self._part(entity)
                yield entity

    def _part(self, entity: str) -> set[str]:
        part, edge = {entity}, {entity}
        while edge := {end for near in edge for k in self.links[near] for end in (k.source, k.target)} - part:
            part |= edge
        return part

    def _around(
        self, entity: str, depth: int, drawn: set[str], opened: str | None
    ) -> Iterator[tuple[float, str | Bundle]]:
        """What could be drawn next to an entity, and what each is worth."""
        for (relation, incoming, type), standings in self._groups(entity, drawn).items():
            id = f"{entity} {incoming:d} {type} {relation}"
            others = sorted(
                standings, key=lambda other: (standings[other] != "true", -len(self.facts[other]))
            )
            room = _CROWD if len(others) <= _CROWD else 0 if depth else _UNBUNDLED
            room, boost = (_UNBUNDLED_IF_OPEN, 1e6) if id == opened else (room, 1.0)
            for place, other in enumerate(others[:room]):
                # Every relation gets its first entity drawn before any gets a second of the same size.
                worth = len(self.facts[other]) ** 0.5 / (1 + place)
                yield boost * worth * (3 if standings[other] == "true" else 1), other
            if rest := [standings[other] for other in others[room:]]:
                bundle = Bundle(
                    id=id,
                    entity=entity,
                    relation=relation,
                    incoming=incoming,
                    type=type,
                    standing=rest[0],
                    size=len(rest),
                    true=rest.count("true"),
                )
                yield boost * 2 * len(rest), bundle

    def _groups(self, entity: str, drawn: set[str]) -> dict[tuple[str, bool, str], dict[str, Standing]]:
        """The undrawn neighbours and how their links stand, by relation, direction and type."""
        groups: dict[tuple[str, bool, str], dict[str, Standing]] = defaultdict(dict)
        for link in self.links[entity]:
            incoming = link.target == entity
            if (other := link.source if incoming else link.target) not in drawn:
                group = groups[link.relation, incoming, self.types[other]]
                group.setdefault(other, self.view.standing(link.fact))
        return groups

    def _node(self, entity: str) -> Node:
        own = self.facts[entity]
        plain = (fact for fact in own if fact.subject_id == entity and fact.object_id not in self.names)
        values = [fact for fact in plain if self.view.standing(fact) == "true"]
        groups = sorted(by_relation(values, entity).values(), key=len, reverse=True)[:_VALUE_LINES]
        lines = [
            ValueLine(relation=f.relation, count=1 + len(more), label=label(f, entity, self.names), fact=f.id)
            for f, *more in groups
        ]
        standing = self.view.standing(own[0])
        return Node(id=entity, name=self.names[entity], standing=standing, values=len(values), lines=lines)

    def _edge(self, source: str, target: str, relations: dict[str, list[Brief]]) -> Edge:
        facts = [fact for group in relations.values() for fact in group]
        standing = self.view.standing(facts[0])
        # A label must not name a relation that has ended on a line that is drawn as true.
        alike = [name for name, group in relations.items() if self.view.standing(group[0]) == standing]
        return Edge(
            source=source,
            target=target,
            relations=alike,
            standing=standing,
            doubted=self.view.is_doubted(facts[0]),
            count=len(facts),
            fact=facts[0].id,
        )
