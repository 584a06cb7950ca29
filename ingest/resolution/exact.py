"""Decides which entity a name means. Only exact names count: "Locker 417" is never "Locker 418"."""

from hitherto.graph.ids import derive_id, fold_name, name_id
from hitherto.graph.records import Entity
from hitherto.ingest.extractors.base import EntityRef
from hitherto.ingest.pipeline.graph_view import GraphView


class ExactResolver:
    def resolve(self, name: EntityRef, view: GraphView) -> str:
        if name.entity:
            return name.entity
        if name.key:
            return _by_key(name, view)
        found = view.named(name.text)
        # A name that several entities share is ambiguous, so it gets an entity of its own.
        return _only(_called(name.text, found) or found, view) or name_id(name.text)


def _by_key(name: EntityRef, view: GraphView) -> str:
    found = view.named(name.key)
    same_key = [entity for entity in found if fold_name(entity.key) == fold_name(name.key)]
    # A record takes over what prose has called by its id or its name, but never another record.
    namesakes = _called(name.text, view.named(name.text, unkeyed=True))
    unkeyed = [entity for entity in (*found, *namesakes) if not entity.key]
    return next((entity.id for entity in (*same_key, *unkeyed)), derive_id("key", fold_name(name.key)))


def _called(text: str, entities: list[Entity]) -> list[Entity]:
    return [entity for entity in entities if fold_name(entity.name) == fold_name(text)]


def _only(entities: list[Entity], view: GraphView) -> str:
    """Entities that were merged or joined count as one."""
    if len(entities) < 2:
        return entities[0].id if entities else ""
    return entities[0].id if len({view.decisions.entity(entity.id) for entity in entities}) == 1 else ""
