"""Episodes and messages: storing, choosing and showing them."""

import json
import re
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from hitherto.graph.records import Episode, Mention
from hitherto.ingest.pipeline.batch import EXTRACT
from hitherto.ingest.transcripts import TURNS
from hitherto.schemas.requests import Fields
from hitherto.schemas.validation import Input, Time
from hitherto.services.queries import show_episodes
from hitherto.services.zep import tasks
from hitherto.services.zep.fields import Json, Short, ZepError, present, reserving
from hitherto.services.zep.filters import ZepFilters
from hitherto.services.zep.graphs import ZepGraph
from hitherto.services.zep.paging import Listing, T, Take, ThreadListing, sortable
from hitherto.services.zep.view import ZepView, only, open_view

ZEP_KEY = "_zep"  # the key in an episode's metadata for Zep's fields that have no equivalent here
_ROLES = ("user", "assistant", "system", "tool")
_SPEAKER = re.compile(rf"(\w[\w .'-]{{0,60}}?) ?(?:\(({'|'.join(_ROLES)})\))?: ")
_MAX_NAME_WORDS = 3  # words

Metadata = Annotated[Fields, reserving(ZEP_KEY, EXTRACT, TURNS)]


class MetadataChange(Input):
    metadata: Metadata | None = Field(None, description="Merged with what is there. Null removes a key.")


class Data(Input):
    data: str
    type: Literal["text", "json", "message"] | None = None
    metadata: Metadata | None = None
    source_description: Short | None = None
    document_id: Short | None = None
    reference_time: Time | None = None


def check_strict(strict: bool | None) -> None:
    if strict:
        raise ZepError("strict_ontology: is not supported for one request; set `strict` in the /v1 ontology")


def add_data(zep: ZepGraph, items: Sequence[Data], key: str | None) -> tuple[list[Json], Json]:
    """The new episodes, and the task that reads them."""
    ids = tasks.episode_ids(zep, "graph.add", key, len(items))
    zep.graph.add_episodes(
        [_episode(zep, item) | {"id": id} for id, item in zip(ids, items, strict=True)], wait=False
    )
    with open_view(zep) as view:
        return show(view, ids), tasks.show(view, tasks.task_of(ids[0]))


def local_time(zep: ZepGraph, given: datetime | None) -> datetime | None:
    """The time in the user's zone, which decides what "yesterday" meant, unless it has its own offset."""
    zone = None if given and given.utcoffset() else zep.zone()
    return (given or zep.access.components.now()).astimezone(zone) if zone else given


def with_zep_fields(metadata: Json | None, **own: str | bool | None) -> Json:
    return (metadata or {}) | present(**{ZEP_KEY: present(**own) or None})


def find(view: ZepView, uuid: str) -> str:
    return only(view.chosen(Episode, [uuid]), uuid)


def get(zep: ZepGraph, uuid: str) -> Json:
    with open_view(zep) as view:
        return show(view, [find(view, uuid)])[0]


def update(zep: ZepGraph, uuid: str, change: MetadataChange) -> Json:
    with open_view(zep) as view:
        id = find(view, uuid)
    zep.graph.update_episode(id, change.metadata or {})
    return get(zep, uuid)


def delete(zep: ZepGraph, uuid: str) -> None:
    with open_view(zep) as view:
        id = find(view, uuid)
    zep.graph.delete_episode(id, wait=False)


def select(view: ZepView, filters: ZepFilters) -> set[str] | None:
    """The ids of the episodes that pass the filters on sources. None if there are no such filters."""
    found = set(view.chosen(Episode, filters.episode_uuids)) if filters.episode_uuids else None
    if uuids := filters.mentioned_node_uuids:
        found = {*mentioning(view, view.nodes(uuids)), *view.chosen(Episode, uuids)}
    if filters.metadata_filters:
        rows = view.reader.rows(Episode, ["id", "metadata"], "", None, **present(id=found))
        found = {id for id, metadata in rows if filters.metadata_filters.passes(json.loads(metadata))}
    return found


def mentioning(view: ZepView, nodes: Collection[str]) -> set[str]:
    parts = {part for node in nodes for part in view.decisions.entity_parts(node)}
    return {id for (id,) in view.reader.rows(Mention, ["episode"], entity=parts)}


def listing(zep: ZepGraph, filters: ZepFilters, order_by: str, take: Take[T]) -> T:
    with open_view(zep) as view:
        return take(_listing(view, order_by, id=select(view, filters)))


def thread_listing(zep: ZepGraph, thread: str, take: Take[T]) -> T:
    with open_view(zep) as view:
        return take(ThreadListing(view.reader, thread, lambda ids: show(view, ids)))


def document_listing(zep: ZepGraph, document: str, take: Take[T]) -> T:
    with open_view(zep) as view:
        rows = view.reader.rows(Episode, ["id", "metadata"])
        ids = {
            id for id, metadata in rows if _zep_fields(json.loads(metadata)).get("document_id") == document
        }
        return take(_listing(view, id=ids))


def _listing(view: ZepView, order_by: str = "created_at", **where: set[str] | None) -> Listing:
    rows = view.reader.rows(Episode, ["sequence", "id"], "", None, **present(**where))
    keys = [(view.chosen_uuid(id) if order_by == "uuid" else sortable(place), id) for place, id in rows]
    return Listing.by_id(keys, lambda ids: show(view, ids))


def show(view: ZepView, ids: Sequence[str]) -> list[Json]:
    stored, found = view.reader.by_id(Episode, ids), []
    names = view.thread_names(episode.thread for episode in stored.values() if episode.thread)
    for episode in show_episodes(view.reader, [stored[id] for id in ids if id in stored]):
        own, is_fact = _zep_fields(episode.metadata), episode.kind == "fact"
        fields = present(
            uuid=view.chosen_uuid(episode.id),
            thread_uuid=episode.thread and view.chosen_uuid(episode.thread),
            thread_id=names.get(episode.thread or ""),
            content=json.loads(episode.content).get("text", episode.content) if is_fact else episode.content,
            source="fact_triple" if is_fact else episode.kind,
            source_description=own.get("source_description"),
            document_id=own.get("document_id"),
            role=own.get("role", episode.role),
            role_name=None if own.get("unnamed") else episode.speaker,
            metadata={
                name: value
                for name, value in episode.metadata.items()
                if name not in (ZEP_KEY, EXTRACT, TURNS)
            },
            processed=episode.state == "done",
            reference_time=episode.at,
            created_at=episode.recorded_at,
        )
        found.append(view.owners | fields)
    return found


def as_message(episode: Json) -> Json:
    kept = ("uuid", "thread_uuid", "content", "metadata", "processed", "reference_time", "created_at")
    own = present(role=episode.get("role", "user"), name=episode.get("role_name"))
    return {name: episode[name] for name in kept if name in episode} | own


def _episode(zep: ZepGraph, item: Data) -> Json:
    fields = {
        "kind": item.type or "text",
        "content": item.data,
        "at": local_time(zep, item.reference_time),
        "metadata": with_zep_fields(
            item.metadata, source_description=item.source_description, document_id=item.document_id
        ),
    }
    return fields | _speaker_and_role(zep, item.data) if item.type == "message" else fields


def _speaker_and_role(zep: ZepGraph, message: str) -> Json:
    """A message outside a thread starts with its speaker: "Mia (user): ", "Mia: " or "user: "."""
    own = {"speaker": zep.full_name}
    if not (said := _SPEAKER.match(message)):
        return own
    name, role, words = said[1], said[2], said[1].split()
    if role:
        return {"speaker": name, "role": role}
    if name.lower() in _ROLES:
        return own if name.lower() == "user" else {"role": name.lower()}
    is_name = len(words) <= _MAX_NAME_WORDS and not any(word[0].islower() for word in words)
    return {"speaker": name} if is_name and name != zep.profile.get("first_name") else own


def _zep_fields(metadata: Json) -> Json:
    own = metadata.get(ZEP_KEY)
    return own if isinstance(own, dict) else {}
