"""API keys. The store keeps only a hash of each, which is enough since a key is long and random."""

import hashlib
import secrets
import time
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Self

from pydantic import BaseModel, Field, model_validator

from hitherto.auth import audit
from hitherto.auth.roles import Principal, Role
from hitherto.errors import Forbidden, NotFound, Unauthorized
from hitherto.graph.notes import PROJECT_GRAPH
from hitherto.graph.records import Note
from hitherto.graph.stores.base import GraphInfo, Reader, Store, Writer
from hitherto.schemas.validation import Id, Input, NameOrPrefix
from hitherto.settings import Settings
from hitherto.text.clean import clean

# A server caches the keys for this long, and creating or revoking one waits as long before it returns.
# So every replica has seen a change by the time that it returns, and few requests need to read the store.
TRUST_SECONDS = 0.2

_HOME = "/keys"  # a project whose name no caller can use


class KeyRequest(Input):
    role: Role = "writer"
    name: str = Field("", max_length=200, description="What the key is for.")
    graphs: list[NameOrPrefix] | None = Field(
        None, min_length=1, max_length=1000, description='Names, or beginnings like "team-*". Default: all.'
    )
    project: Id | None = Field(None, description="Default: yours. Only the operator may name another.")

    @model_validator(mode="after")
    def _no_limited_admin(self) -> Self:
        if self.graphs and self.role == "admin":
            raise ValueError("an admin key cannot be limited to graphs, since it could make one that is not")
        return self


class Key(BaseModel):
    id: str
    project: str
    role: Role
    name: str
    graphs: list[str] | None
    created_at: datetime
    revoked_at: datetime | None = None


class NewKey(Key):
    secret: str = Field(repr=False, description="The key itself. It is never shown again.")


@dataclass(frozen=True, slots=True)
class Keyring:
    """A snapshot of the keys."""

    read_at: float = float("-inf")
    version: GraphInfo | None = None
    callers: dict[str, Principal] = field(default_factory=dict)  # by hash
    keyless: Principal | None = None  # who every caller is, until the first key is made

    @property
    def trusted(self) -> bool:
        return time.monotonic() - self.read_at < TRUST_SECONDS

    def identify(self, secret: str) -> Principal:
        if caller := self.keyless or self.callers.get(_hash(secret)):
            return caller
        raise Unauthorized(
            "this key is not known, or has been revoked"
            if secret
            else "send a key, in the header Authorization: Bearer KEY (a command reads HITHERTO_KEY)"
        )


def read_keyring(store: Store, settings: Settings, last: Keyring | None = None) -> Keyring:
    began = time.monotonic()
    home = store.find_graph(_HOME, PROJECT_GRAPH)
    if last and home and last.version == home:
        return replace(last, read_at=began)
    keys = _stored(store, home)
    callers = {hash: _caller(key) for hash, key in keys.items() if not key.revoked_at}
    if settings.admin_key:
        hash = _hash(settings.admin_key.get_secret_value())
        callers[hash] = Principal(settings.project, "admin-key", operator=True)
    # Revoked keys count, or revoking the last one would open the server to all.
    keyless = None if keys or callers else Principal(settings.project, "keyless", operator=True)
    return Keyring(began, home, callers, keyless)


def create_key(store: Store, settings: Settings, caller: Principal, given: KeyRequest) -> NewKey:
    caller.require("admin")
    project = given.project or caller.project
    if not _manages(caller, project):
        raise Forbidden("only the operator can make a key for another project")
    id = secrets.token_hex(6)
    secret = f"hto_{id}_{secrets.token_hex(24)}"
    key = Key(**given.model_dump(exclude={"project"}), id=id, project=project, created_at=datetime.now(UTC))
    _save(store, settings, caller, "key.create", _hash(secret), key)
    return NewKey(**key.model_dump(), secret=secret)


def list_keys(store: Store, caller: Principal) -> list[Key]:
    caller.require("admin")
    keys = _stored(store, store.find_graph(_HOME, PROJECT_GRAPH)).values()
    return sorted((key for key in keys if _manages(caller, key.project)), key=lambda key: key.created_at)


def revoke_key(store: Store, settings: Settings, caller: Principal, id: str) -> Key:
    caller.require("admin")
    for hash, key in _stored(store, store.find_graph(_HOME, PROJECT_GRAPH)).items():
        if key.id == clean(id) and _manages(caller, key.project):
            key.revoked_at = key.revoked_at or datetime.now(UTC)
            _save(store, settings, caller, "key.revoke", hash, key)
            return key
    # The message leaves out the id, since the caller may have given the secret by mistake.
    raise NotFound("there is no key with that id")


def _save(store: Store, settings: Settings, caller: Principal, action: str, hash: str, key: Key) -> None:
    """Store the key with its audit entry, and wait until every process goes by it."""
    log = audit.AuditLog(store, key.project, caller.actor, settings.audit_days)

    def work(writer: Writer) -> None:
        writer.put([_note(hash, key)])
        log.add(writer, audit.AuditEvent(action, key=key.id))

    store.write(store.create_graph(_HOME, PROJECT_GRAPH, "").id, work)
    time.sleep(TRUST_SECONDS)


def _manages(caller: Principal, project: str) -> bool:
    return caller.operator or caller.project == project


def _caller(key: Key) -> Principal:
    return Principal(key.project, key.id, key.role, None if key.graphs is None else tuple(key.graphs))


def _stored(store: Store, home: GraphInfo | None) -> dict[str, Key]:
    if home is None:
        return {}
    with store.read(home.id) as reader:
        return _read(reader)


def _read(reader: Reader) -> dict[str, Key]:
    return {note.id: Key.model_validate(note.value) for note in reader.find(Note)}


def _note(hash: str, key: Key) -> Note:
    return Note(id=hash, value=key.model_dump(mode="json"))


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
