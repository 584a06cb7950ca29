"""Walks a JSON document and finds its records."""

from dataclasses import replace

from hitherto.graph.records import Episode
from hitherto.ingest.extractors.base import EntityRef, ExtractedClaim, ExtractionContext
from hitherto.ingest.extractors.json.actions import EventReader
from hitherto.ingest.extractors.json.envelopes import unwrap_record
from hitherto.ingest.extractors.json.events import RecordEvent, refusal
from hitherto.ingest.extractors.json.identity import Identity, find_subject, looks_like_id, own_identity
from hitherto.ingest.extractors.json.known_records import KnownRecords
from hitherto.ingest.extractors.json.list_events import read_membership
from hitherto.ingest.extractors.json.patches import new_values
from hitherto.ingest.extractors.json.references import is_prose, linked
from hitherto.ingest.extractors.json.times import RecordTime, read_times
from hitherto.ingest.extractors.json.tree import Node, best, format_fields, parse
from hitherto.ingest.extractors.json.values import FieldReader
from hitherto.ingest.extractors.json.verbalise import ClaimWriter, CurrentRecord, ReadProse
from hitherto.ingest.extractors.json.words import nouns, parties, singular, words


def read_records(episode: Episode, context: ExtractionContext, read_prose: ReadProse) -> list[ExtractedClaim]:
    """The claims in a JSON episode.

    `read_prose` extracts from a field's text, as said by the given speaker.
    """
    root = parse(episode.content)
    if root is None:
        return read_prose(episode.content, None)
    records = KnownRecords(context)
    claims = ClaimWriter(episode, read_prose, records.keep)
    _RecordWalker(episode, claims, records).read(root, RecordEvent(), RecordTime())
    return claims.all


class _RecordWalker:
    def __init__(self, episode: Episode, claims: ClaimWriter, records: KnownRecords) -> None:
        self._episode, self._claims, self._records = episode, claims, records
        self._values = FieldReader(episode, claims, records, self._read_nested)
        self._actions = EventReader(claims, records, self._values)

    def read(self, node: Node, event: RecordEvent, when: RecordTime, kind: str = "") -> None:
        """Read a value that is not inside any record."""
        if node.kind == "array":
            for item in node.children:
                self.read(item, event, when, kind)
        elif node.kind == "object":
            self._read_object(node, event, when, kind)
        elif is_prose(node):
            self._claims.prose(None, when, node)

    def _read_object(
        self, node: Node, event: RecordEvent, when: RecordTime, kind: str, outer: CurrentRecord | None = None
    ) -> None:
        unwrapped = unwrap_record(node)
        event, kind = unwrapped.event if unwrapped.event.name else event, unwrapped.kind or kind
        if event.action == "idle":
            return
        fields = new_values(unwrapped.fields, event)
        event = refusal(event, fields, changes=fields != unwrapped.fields)
        dated, undated = read_times(fields, when, event, self._episode)
        if read_membership(self._values, undated, event, dated, kind):
            return
        if event.ends and not event.nouns and (remark := _remark_beside_record(undated)):
            self._read_object(remark, event, dated, remark.label)
            return
        identity = _subject(node, undated, kind, event)
        if outer and not (identity and identity.id):
            when, fields = read_times(fields, when, event, self._episode, is_term=True)
            self._actions.read(replace(outer, when=when), fields, event)
        elif identity:
            self._read_record(identity, fields, event, when)
        else:
            self._read_nameless(node, undated, event, dated, kind)

    def _read_nested(self, node: Node, outer: CurrentRecord, identity: Identity | None) -> None:
        when = RecordTime(outer.when.start, None, outer.when.precision)
        if identity is None:
            self._read_object(node, RecordEvent(), when, "", outer)
        else:
            body = None if identity.body is node else identity.body
            fields = new_values(unwrap_record(node).fields, RecordEvent())
            self._read_record(replace(identity, body=body), fields, RecordEvent(), when)

    def _read_record(
        self, identity: Identity, fields: list[Node], event: RecordEvent, when: RecordTime
    ) -> None:
        if identity.body:  # {"customer": {"id": ...}, "tier": "Gold"}: the tier is the customer's
            beside = [field for field in fields if field is not identity.body]
            labels = {field.label for field in beside}
            inside = new_values(unwrap_record(identity.body).fields, event)
            fields = [field for field in inside if field.label not in labels] + beside
        naming = {(field.start, field.end) for field in identity.fields}
        fields = [field for field in fields if (field.start, field.end) not in naming]
        when, fields = read_times(fields, when, event, self._episode, _is_term(identity, fields, event))
        record = self._current_record(_within_namespace(identity, fields), fields, when)
        if identity.id and identity.name and not event.ends and event.action != "refuse":
            self._claims.named(record, identity.name, identity.fields[-1].quote)
        self._actions.read(record, fields, event)

    def _current_record(self, identity: Identity, fields: list[Node], when: RecordTime) -> CurrentRecord:
        subject, customer = self._records.name(identity), linked(fields, "customers")
        is_person = subject.type in parties()
        speaker = linked(fields, "authors") if is_person else linked(fields, "authors", "customers", "people")
        changes_hands = subject.type not in ("", *words("transactions", "terms"))
        voice = subject if is_person or subject.type in ("", "account") else None
        return CurrentRecord(
            subject,
            when,
            # A thing changes hands, and its other facts must not go on naming the old holder.
            customer=self._records.name(customer) if customer and not changes_hands else None,
            voice=self._records.name(speaker) if speaker else voice,
        )

    def _read_nameless(
        self, node: Node, fields: list[Node], event: RecordEvent, when: RecordTime, kind: str
    ) -> None:
        """Nothing in the object names a record, so it holds records, or is named by its own key."""
        holders = [f for f in fields if f.kind == "object" or any(item.children for item in f.children)]
        if node.key and len(holders) < len(fields) and not any(f.kind == "array" for f in holders):
            self._read_record(_named_by_key(node, kind), fields, event, when)
            return
        for field in holders:
            label = singular(field.label)
            is_entry = field.kind == "object" and bool(node.key) and label not in nouns()
            self.read(field, event, when, kind if is_entry or label in words("batches") else label)
        if holders or all(field.label == "status" for field in fields):
            return
        record = CurrentRecord(EntityRef(self._episode.speaker or "the record"), when)
        if event.name or node.depth:  # one of several entries, which must not end each other
            self._claims.happened(record, event.name or kind or "entry", format_fields(fields), node.quote)
        else:
            self._values.read(record, fields)


def _subject(node: Node, fields: list[Node], kind: str, event: RecordEvent) -> Identity | None:
    if _is_keyed(node):
        return own_identity(fields, kind) or _named_by_key(node, kind)
    found = find_subject(fields, kind, event, guess=singular(node.label) == node.label)
    # "First Aid", awarded to many, is not a record with one holder: the event is in its holder's life.
    shared = found and not found.id and found.kind not in (*parties(), *words("things", "transactions"))
    if shared and event.nouns and event.action not in ("change", "update"):
        return linked(fields, "customers", "people") or found
    return found


def _remark_beside_record(fields: list[Node]) -> Node | None:
    """In {"action": "deleted", "issue": {…}, "comment": {"id": …}}, it is the comment that goes."""
    remarks = (f for f in fields if f.label in words("remarks") and best(f.children, words("strong id")))
    return next(remarks, None)


def _is_keyed(node: Node) -> bool:
    """Whether the object's key is a record's id or name, as in {"Room 4": {"heating": "off"}}."""
    if looks_like_id(node.key) or node.key.isdigit():
        return True
    stands_out = node.key[:1].isupper() and all(child.key[:1].islower() for child in node.children)
    return stands_out and node.label not in nouns()


def _named_by_key(node: Node, kind: str) -> Identity:
    key, kind = node.key[:120], kind if kind != singular(node.label) else ""
    return (
        Identity(kind, id=key)
        if looks_like_id(key) or key.isdigit()
        else Identity(kind, name=key.replace("_", " "))
    )


def _is_term(identity: Identity, fields: list[Node], event: RecordEvent) -> bool:
    """Whether a start and an end say when the other fields hold, as for a lease or a posting abroad."""
    labels = {field.label for field in fields}
    if "from" in labels or event.action == "change" or words("terms").keys() & {identity.kind, event.noun}:
        return True
    bounded = bool(labels & words("start").keys()) and bool(labels & words("end").keys())
    return bounded and identity.kind in parties()


def _within_namespace(identity: Identity, fields: list[Node]) -> Identity:
    namespace = next((field.text[:120] for field in fields if field.label == "namespace"), "")
    return replace(identity, id=f"{namespace}/{identity.name}") if namespace and identity.name else identity
