"""Builds each entity from its mentions, so that removing a mention undoes what it added."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from datetime import datetime

from hitherto.graph.ids import derive_id, fold_name, name_id
from hitherto.graph.records import Alias, Entity, Mention, Vector
from hitherto.graph.stores.base import Between, Reader, Writer

_NEIGHBOURS = 4
_FEW = 200  # with more mentions to remove than this, it is quicker not to check each


def fold_mentions(entities: dict[str, Entity], mentions: Iterable[Mention]) -> dict[str, Entity]:
    """The mentioned entities, with these mentions applied."""
    folded: dict[str, Entity] = {}
    for mention in sorted(mentions, key=_order):
        before = folded.get(mention.entity) or entities.get(mention.entity) or _blank(mention)
        folded[mention.entity] = _with(before, mention)
    return folded


def name_ids(entity: Entity) -> set[str]:
    """The `name_id` of the entity's name, its key and each alias."""
    return {name_id(name) for name in (entity.name, entity.key, *entity.aliases) if name}


def add_mentions(writer: Writer, mentions: Collection[Mention]) -> None:
    stored = writer.by_id(Entity, (mention.entity for mention in mentions))
    writer.put(mentions)
    _save(writer, stored, stored | fold_mentions(stored, mentions))


def remove_mentions(writer: Writer, mentions: Collection[Mention]) -> None:
    """An entity is deleted when its last mention is."""
    stored = writer.by_id(Entity, (mention.entity for mention in mentions))
    writer.remove(Mention, id=[mention.id for mention in mentions])
    changed: dict[str, Entity] = {}
    for mention in (mention for mention in mentions if mention.entity in stored):
        entity = stored[mention.entity]
        if len(mentions) > _FEW or (entity.id not in changed and not _added_nothing(writer, entity, mention)):
            changed[entity.id] = entity
    _save(writer, changed, fold_mentions({}, writer.find(Mention, entity=changed.keys())))


def _added_nothing(reader: Reader, entity: Entity, gone: Mention) -> bool:
    """Whether the mention only repeated others, so that the entity's many mentions need not be read again."""
    if gone.name != entity.name or gone.episode == entity.named_by or gone.at <= entity.at:
        return False
    near = reader.find(Mention, "-at", _NEIGHBOURS, entity=entity.id, at=Between(high=gone.at))
    near += reader.find(Mention, "at", _NEIGHBOURS, entity=entity.id, at=Between(gone.at))
    sides = {_order(other) < _order(gone) for other in near if _description(other) == _description(gone)}
    # The first mention gives a type or a key, and the last gives an attribute's value.
    return True in sides and (False in sides or not gone.attributes)


def _order(mention: Mention) -> tuple[datetime, datetime, str, str]:
    return mention.recorded_at, mention.at, mention.episode, mention.id


def _description(mention: Mention) -> tuple[object, ...]:
    return mention.name, mention.type, mention.key, mention.aliases, mention.attributes


def _save(writer: Writer, stored: dict[str, Entity], fresh: dict[str, Entity]) -> None:
    renamed = [id for id in stored | fresh if _names(stored.get(id)) != _names(fresh.get(id))]
    writer.remove(Entity, id=stored.keys() - fresh.keys())
    writer.put(entity for entity in fresh.values() if entity != stored.get(entity.id))
    writer.remove(Alias, entity=stored.keys() & renamed)
    writer.remove(Vector, owner=stored.keys() & renamed)
    writer.put(
        Alias(id=derive_id("alias", id, name), name_id=name, entity=id)
        for id in fresh.keys() & renamed
        for name in name_ids(fresh[id])
    )


def _names(entity: Entity | None) -> tuple[str, str] | None:
    return None if entity is None else (entity.search_text, entity.key)


def _blank(mention: Mention) -> Entity:
    return Entity(
        id=mention.entity,
        name=mention.name,
        named_by=mention.episode,
        at=mention.at,
        recorded_at=mention.recorded_at,
    )


def _with(entity: Entity, mention: Mention) -> Entity:
    if _renames(entity, mention):
        entity = replace(
            entity, name=mention.name, named_by=mention.episode, aliases=(entity.name, *entity.aliases)
        )
    others = {fold_name(name): name for name in reversed((*entity.aliases, mention.name, *mention.aliases))}
    others.pop(fold_name(entity.name), None)
    return replace(
        entity,
        aliases=tuple(sorted(others.values())),
        at=min(entity.at, mention.at),
        type=entity.type or mention.type,
        key=entity.key or mention.key,
        attributes=entity.attributes | mention.attributes,
    )


def _renames(entity: Entity, mention: Mention) -> bool:
    """A record's own name field wins. Otherwise "Ana Ruiz" beats "Ana", which beats "Mia's sister"."""
    if mention.name == entity.name:
        return False
    if mention.key:
        name, key = fold_name(mention.name), fold_name(mention.key)
        return name not in key and key not in name
    return not entity.key and _fullness(mention.name) > _fullness(entity.name)


def _fullness(name: str) -> tuple[bool, int]:
    return "'s " not in fold_name(name), sum(word[:1].isupper() for word in name.split())
