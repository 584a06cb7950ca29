"""The mappings that a project uses: its own, and those that ship with this package."""

import json
from functools import cache, lru_cache
from importlib.resources import files

from hitherto.graph.notes import PROJECT_GRAPH
from hitherto.graph.records import Note
from hitherto.graph.stores.base import Between, Store
from hitherto.ingest.mappings.schema import EventMapping

NOTE_PREFIX = "mapping/"

Mappings = dict[str, EventMapping]  # by name, in the order in which they are tried


def project_mappings(store: Store, project: str) -> Mappings:
    """The project's own come first, and replace any shipped mapping of the same name."""
    own = own_mappings(store, project)
    return own | {name: mapping for name, mapping in shipped_mappings().items() if name not in own}


def own_mappings(store: Store, project: str) -> Mappings:
    if (graph := store.find_graph(project, PROJECT_GRAPH)) is None:
        return {}
    with store.read(graph.id) as reader:
        notes = reader.find(Note, "id", id=Between(NOTE_PREFIX, f"{NOTE_PREFIX}~"))
    return {note.id.removeprefix(NOTE_PREFIX): _parsed(note.value["json"]) for note in notes}


def to_note(mapping: EventMapping) -> dict[str, str]:
    """As text, since the order of fields and events matters and a store need not keep that of keys."""
    return {"json": json.dumps(mapping.model_dump(mode="json", exclude_defaults=True))}


@cache
def shipped_mappings() -> Mappings:
    paths = sorted((files(__package__) / "data").iterdir(), key=lambda path: path.name)
    return {path.name.removesuffix(".json"): _parsed(path.read_text("utf-8")) for path in paths}


@lru_cache(256)
def _parsed(text: str) -> EventMapping:
    return EventMapping.model_validate_json(text)
