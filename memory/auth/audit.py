"""The audit log: who changed what, and when. It outlives deleted data, so it stores names only as hashes."""

import hashlib
import logging
import secrets
from collections.abc import Collection, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import count, islice
from typing import Annotated

from pydantic import BaseModel, Field

from hitherto import metrics
from hitherto.errors import HithertoError
from hitherto.graph.notes import PROJECT_GRAPH
from hitherto.graph.records import KINDS, Decision, Episode, Note, Record, Vector
from hitherto.graph.stores.base import Between, Reader, Store, Writer
from hitherto.schemas.validation import Id, Input, Name

log = logging.getLogger(__name__)

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

_MAX_EPISODES_PER_ENTRY = 1000
_PAGE = 500
_PRUNE_EVERY = 100  # writes
_opened, _written = count(), count()  # the second keeps entries of one instant in order


class AuditEntry(BaseModel):
    id: str = Field(description="Give it as `before` for the next page.")
    at: datetime
    actor: str = Field(description='The id of a key, or "admin-key", "keyless", "local" or "retention".')
    request: str | None = Field(description="The request's id, as in the server's log.")
    action: str = Field(description='Such as "episode.write", "graph.delete" or "key.revoke".')
    graph: str | None = Field(description="Null once it is deleted, unless it is the graph asked for.")
    count: int = Field(description="How many records of that kind.")
    key: str | None = Field(description="The id of the key that was made or revoked.")


class AuditQuery(Input):
    graph: Name | None = Field(None, description="Only this graph's entries, even if it is deleted.")
    episode: Id | None = Field(None, description="Only those that wrote or deleted this episode.")
    before: Annotated[str, Field(max_length=64)] | None = Field(None, description="An entry's id.")
    limit: int = Field(100, ge=1, le=1000)


@dataclass(frozen=True, slots=True)
class AuditEvent:
    action: str
    graph: str = ""
    count: int = 1
    episodes: Collection[str] = ()
    key: str | None = None


def events_of(writer: Writer) -> list[AuditEvent]:
    """A transaction's events, for the first kind of record that it changed. The rest are side effects."""
    kinds: tuple[type[Record], ...] = (Episode, Decision, *KINDS)
    for kind in kinds:
        if kind is not Vector and (ids := writer.touched(kind)):
            kept = {id for (id,) in writer.rows(kind, ["id"], id=ids)}
            name, graph = kind.stored_as.lower(), writer.graph.name
            return [
                AuditEvent(f"{name}.{verb}", graph, len(some), some if kind is Episode else ())
                for verb, some in (("delete", ids - kept), ("write", kept))
                if some
            ]
    return []


class AuditLog:
    """A project's log, for one actor. Open it before the transaction whose changes it is to record."""

    def __init__(self, store: Store, project: str, actor: str, days: float) -> None:
        self._project, self._actor = project, actor
        self._home = store.create_graph(_home(project), PROJECT_GRAPH, "") if days else None
        # Entries do not raise the revision, and a graph that has none is taken to be empty.
        if self._home and (next(_opened) % _PRUNE_EVERY == 0 or not self._home.revision):
            oldest = _stamp(datetime.now(UTC) - timedelta(days=days))
            store.write(self._home.id, lambda writer: writer.remove(Note, id=Between(high=oldest)))

    def add(self, writer: Writer, event: AuditEvent) -> None:
        """The entry is committed with the change itself, so a crash cannot keep one without the other."""
        if self._home is None:
            return
        now = datetime.now(UTC)
        value = {
            "at": now.isoformat(),
            "actor": self._actor,
            "request": request_id.get(),
            "action": event.action,
            "graph": _hash(self._project, event.graph),
            "count": event.count,
            "key": event.key,
            "episodes": [_hash(self._project, id) for id in islice(event.episodes, _MAX_EPISODES_PER_ENTRY)],
        }
        id = f"{_stamp(now)}-{next(_written) % 10**6:06}{secrets.token_hex(4)}"
        writer.append_to(self._home, Note(id=id, value=value))


def record_ahead(store: Store, project: str, actor: str, event: AuditEvent, days: float) -> None:
    """For deleting a graph, which is no one transaction. It goes ahead even if its entry cannot be written,
    since it may be what frees a full disk."""
    if not days:
        return
    try:
        entries = AuditLog(store, project, actor, days)
        home = store.create_graph(_home(project), PROJECT_GRAPH, "")
        store.write(home.id, lambda writer: entries.add(writer, event))
    except HithertoError as error:
        metrics.count("failures", "audit")
        log.error("%s by %s is missing from the audit log: %s", event.action, actor, error)


def read_entries(store: Store, project: str, query: AuditQuery) -> list[AuditEntry]:
    """The newest first."""
    home = store.find_graph(_home(project), PROJECT_GRAPH)
    if home is None:
        return []
    known = [query.graph] if query.graph else [graph.name for graph in store.graphs(project)]
    names = {_hash(project, name): name for name in known if name != PROJECT_GRAPH}
    episode = query.episode and _hash(project, query.episode)
    with store.read(home.id) as reader:
        entries = (
            AuditEntry.model_validate(note.value | {"id": note.id, "graph": names.get(note.value["graph"])})
            for note in _backwards(reader, query.before)
            if not query.graph or note.value["graph"] in names
            if not episode or episode in note.value["episodes"]
        )
        return list(islice(entries, query.limit))


def _backwards(reader: Reader, before: str | None) -> Iterator[Note]:
    while page := [n for n in reader.find(Note, "-id", _PAGE, id=Between(high=before)) if n.id != before]:
        yield from page
        before = page[-1].id


def _home(project: str) -> str:
    # A separate project, so that no caller's scoped store can reach the log.
    return f"{project}/audit"


def _stamp(time: datetime) -> str:
    return time.strftime("%Y%m%d%H%M%S%f")


def _hash(project: str, name: str) -> str:
    return hashlib.sha256(f"{project}/{name}".encode()).hexdigest()[:16]
