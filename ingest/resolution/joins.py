"""Finds the records of other senders that a batch's records are to be joined with."""

from collections import Counter
from itertools import combinations

from hitherto.graph.ids import derive_id
from hitherto.graph.joins import SOURCE, join_alias, join_keys
from hitherto.graph.records import Decision, Entity
from hitherto.ingest.pipeline.graph_view import GraphView


def find_joins(view: GraphView) -> list[Decision]:
    """Every pair is joined, so that deleting one of three records leaves the other two joined."""
    joins = {}
    for name, value in sorted({key for e in view.mentioned.values() for key in join_keys(e.attributes)}):
        named = view.named(join_alias(name, value))
        holders = [entity for entity in named if (name, value) in join_keys(entity.attributes)]
        # A key that one sender gives to two records, such as a shared mailbox, identifies neither.
        counts = Counter(map(_sender, holders))
        for pair in combinations((entity for entity in holders if counts[_sender(entity)] == 1), 2):
            target, subject = sorted(pair, key=_precedence)
            id = derive_id("join", *sorted((subject.id, target.id)))
            joins[id] = Decision(
                id=id,
                kind="merge",
                subject=subject.id,
                target=target.id,
                relation=name,
                recorded_at=target.recorded_at,
            )
    return list(joins.values())


def _sender(entity: Entity) -> str:
    """Records that no mapping read are taken to have one sender for each kind."""
    return str(entity.attributes.get(SOURCE, entity.type))


def _precedence(entity: Entity) -> tuple[bool, object, str]:
    """The joined entity goes by the name of its oldest part that has one."""
    return entity.name == entity.key or "@" in entity.name, entity.at, entity.id
