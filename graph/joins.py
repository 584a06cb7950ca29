"""Joins: two senders' records are one entity if they have an equal key, such as an email address.

A mention holds its join keys as attributes, and as aliases by which to look them up. A join is a merge
decision whose `relation` names the key. So it can be undone, and it goes when its evidence is deleted.
"""

from collections.abc import Collection, Mapping
from typing import Any

from hitherto.graph.ids import fold_name
from hitherto.graph.records import Decision, Mention
from hitherto.graph.stores.base import Reader, Writer
from hitherto.graph.timeline.recompute import read_decisions, rebuild_facts

SOURCE = "source"  # the attribute that names a record's sender
_PREFIX = "join "


def join_attributes(keys: Mapping[str, str]) -> dict[str, Any]:
    return {_PREFIX + fold_name(name): fold_name(value) for name, value in keys.items()}


def join_keys(attributes: Mapping[str, Any]) -> set[tuple[str, str]]:
    return {
        (name.removeprefix(_PREFIX), value)
        for name, value in attributes.items()
        if name.startswith(_PREFIX) and isinstance(value, str)
    }


def join_alias(name: str, value: str) -> str:
    """An email address names its owner by itself. Another key could be any number."""
    return value if "@" in value else f"{name} {value}"


def add_joins(writer: Writer, joins: Collection[Decision]) -> None:
    """A join that is stored already stays as it is, so one that was undone does not come back."""
    stored = writer.by_id(Decision, (join.id for join in joins))
    if new := [join for join in joins if join.id not in stored]:
        writer.put(new)
        rebuild_facts(writer, entities={id for join in new for id in (join.subject, join.target)})


def forget_joins(writer: Writer, entities: Collection[str]) -> None:
    """Remove the joins of these entities for which no mentions are left that give an equal key."""
    merges = writer.find(Decision, kind="merge") if entities else []
    joins = [d for d in merges if d.relation and (d.subject in entities or d.target in entities)]
    if lost := [d for d in joins if not _keys(writer, d.subject) & _keys(writer, d.target)]:
        decisions = read_decisions(writer)
        parts = {part for join in lost for part in (*decisions.entity_parts(join.subject), join.target)}
        writer.remove(Decision, id=[join.id for join in lost])
        rebuild_facts(writer, entities=parts)


def _keys(reader: Reader, entity: str) -> set[tuple[str, str]]:
    return {key for mention in reader.find(Mention, entity=entity) for key in join_keys(mention.attributes)}
