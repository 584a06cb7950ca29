"""Mappings for JSON events. They belong to the project, so all of its graphs share them."""

from pydantic import BaseModel, Field

from hitherto.errors import Conflict, NotFound
from hitherto.ingest.mappings.library import NOTE_PREFIX, own_mappings, project_mappings, to_note
from hitherto.ingest.mappings.schema import EventMapping
from hitherto.schemas.responses import Deleted
from hitherto.schemas.validation import Id
from hitherto.services.access import ProjectAccess
from hitherto.services.operations import operation


class NamedMapping(BaseModel):
    name: str
    shipped: bool = Field(description="It comes with Hitherto, and is not the project's own.")
    mapping: EventMapping


@operation("GET /mappings", "reader")
def list_mappings(project: ProjectAccess) -> list[NamedMapping]:
    store = project.components.store
    own = own_mappings(store, project.name)
    return [
        NamedMapping(name=name, shipped=name not in own, mapping=mapping)
        for name, mapping in project_mappings(store, project.name).items()
    ]


@operation("GET /mappings/{name}", "reader")
def get_mapping(project: ProjectAccess, name: str) -> NamedMapping:
    if found := next((each for each in list_mappings(project) if each.name == name), None):
        return found
    raise NotFound(f"there is no mapping {name!r}")


@operation("PUT /mappings/{name}", "admin")
def set_mapping(project: ProjectAccess, name: Id, body: EventMapping) -> NamedMapping:
    project.caller.require("admin")
    project.write_note(NOTE_PREFIX + name, to_note(body))
    return NamedMapping(name=name, shipped=False, mapping=body)


@operation("DELETE /mappings/{name}", "admin")
def delete_mapping(project: ProjectAccess, name: str) -> Deleted:
    project.caller.require("admin")
    if get_mapping(project, name).shipped:
        raise Conflict(f"{name} is shipped with Hitherto: to replace it, set a mapping of the same name")
    project.delete_note(NOTE_PREFIX + name)
    return Deleted(deleted=name)
