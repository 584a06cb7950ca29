"""Turns the fields of a record into claims, once its subject is known."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from hitherto.graph.ids import fold_name
from hitherto.graph.records import Episode
from hitherto.ingest.extractors.base import EntityRef
from hitherto.ingest.extractors.json.envelopes import is_noise, plain, unwrap_record
from hitherto.ingest.extractors.json.events import RecordEvent
from hitherto.ingest.extractors.json.identity import Identity, find_subject, split_label
from hitherto.ingest.extractors.json.known_records import KnownRecords
from hitherto.ingest.extractors.json.patches import new_values
from hitherto.ingest.extractors.json.references import is_prose, link, linked, links
from hitherto.ingest.extractors.json.times import RecordTime, read_times
from hitherto.ingest.extractors.json.tree import Node, format_fields
from hitherto.ingest.extractors.json.verbalise import ClaimWriter, CurrentRecord, relation_of
from hitherto.ingest.extractors.json.words import nouns, parties, singular, words
from hitherto.text.records import readable_value

_MAX_PATH_LENGTH = 200


@dataclass(frozen=True, slots=True)
class FieldReader:
    episode: Episode
    claims: ClaimWriter
    records: KnownRecords
    # Reads a nested object as a record: of this identity if one is given, else perhaps of the topic.
    read_record: Callable[[Node, CurrentRecord, Identity | None], None]

    def read(self, record: CurrentRecord, fields: list[Node], path: str = "") -> None:
        targets, done = links(fields, record.subject.type), set()
        for field in fields:
            label, identity = targets.get(field, (field.label, None))
            label = f"{path} {label}"[-_MAX_PATH_LENGTH:].strip()
            if identity is None:
                self._value(record, field.named(label))
            elif label not in done:
                done.add(label)
                self._link(record, label, identity, field)

    def change_members(self, record: CurrentRecord, field: Node, adds: bool) -> None:
        """Add to a list, or take from it, the value or values of this field."""
        for item in field.children if field.kind == "array" else (field,):
            if is_noise(item):
                continue
            if adds:
                self._item(record, item.named(field.label))
            elif item.kind != "null":
                self._remove(record, item.named(singular(field.label)))

    def _value(self, record: CurrentRecord, field: Node) -> None:
        if change := _membership(field):
            self.change_members(record, field.named(change[0]), change[1])
        elif field.kind == "null":
            self._clear(record, field)
        elif field.kind == "array":
            self._list(record, field)
        elif field.kind == "object":
            self._nested(record, field, [])
        else:
            self._scalar(record, field)

    def _scalar(self, record: CurrentRecord, field: Node) -> None:
        is_remark = singular(field.label) in words("remarks")
        if is_prose(field):
            told = self.claims.prose(record, record.when, field)
            if told and (is_remark or field.label.endswith("reason")):
                return  # a verbatim copy would remain after its facts had ended
            if not is_remark and field.text.endswith((".", "!")):
                self.claims.state(record, field.label, field.text, field.quote, quoted=True)
                return
        if is_remark or field.label in words("repeatable"):
            self.claims.include(record, field.label, field.text, field.quote)
        else:
            value = readable_value(field.label, field.text, self.episode.utc_offset)
            self.claims.state(record, field.label, value, field.quote)

    def _clear(self, record: CurrentRecord, field: Node) -> None:
        stem = split_label(field.label)[0]
        label = stem if singular(stem) in nouns() else field.label
        held = {relation for relation, _ in self.records.values(record.subject)}
        parts = {r for r in held if r.startswith(label + " ") or r == singular(label)}
        # Under a name that has held a value of its own, a longer name is another field and not a part.
        for relation in sorted({label} | (set() if relation_of(label) in held else parts)):
            self.claims.end(record, relation, None, field.quote)

    def _nested(self, record: CurrentRecord, node: Node, naming: list[str]) -> None:
        given = [plain(f) for f in node.children if not is_noise(f)]
        fields = new_values(given, RecordEvent())
        when, fields = read_times(fields, record.when, RecordEvent(), self.episode, is_term=bool(naming))
        self.read(replace(record, when=when), [f for f in fields if f.label not in naming], node.label)

    def _link(self, record: CurrentRecord, label: str, identity: Identity, field: Node) -> None:
        body, dated = identity.body, record
        if body and not identity.id:
            dated = replace(record, when=self._period(record, body)[0])
        self.claims.state(dated, label, self.records.name(identity), field.quote)
        if body and (identity.id or singular(body.label) in parties()):
            self.read_record(body, record, identity)
        elif body:  # the seats in "plan": {"name": "Pro", "seats": 5} are this account's, not the plan's
            self._nested(record, body.named(label), [name.label for name in identity.fields])

    def _list(self, record: CurrentRecord, field: Node) -> None:
        items, one = field.children, singular(field.label)
        if items and all(item.kind == "literal" for item in items) and not one.endswith(" id"):
            self.claims.state(record, field.label, field.spelled, field.quote)  # in numbers, order counts
        elif one.rpartition(" ")[2] in words("batches") and all(item.kind == "object" for item in items):
            for item in items:
                self.read_record(item, record, None)
        else:
            if one not in words("remarks"):
                starts = [self._period(record, item)[0].start for item in items]
                when = replace(record.when, start=min(filter(None, starts), default=record.when.start))
                self.claims.end(replace(record, when=when), one.removesuffix(" id"), None, field.quote)
            self.change_members(record, field, adds=True)

    def _period(self, record: CurrentRecord, item: Node) -> tuple[RecordTime, list[Node]]:
        if item.kind != "object":
            return record.when, []
        outer = replace(record.when, firm=True)
        return read_times(unwrap_record(item).fields, outer, RecordEvent(), self.episode, is_term=True)

    def _item(self, record: CurrentRecord, item: Node) -> None:
        label, one = item.label, singular(item.label)
        if item.kind == "object":
            when, fields = self._period(record, item)
            read = self._remark if one in words("remarks") else self._member
            read(replace(record, when=when), item, fields)
        elif target := link(item.named(one), record.subject.type):
            label = target[0] + "s" * (one != label) if target[0] != one else label
            self.claims.include(record, label, self.records.name(target[1]), item.quote)
        elif item.kind != "null" and not (is_prose(item) and self.claims.prose(record, record.when, item)):
            self.claims.include(record, label, item.spelled, item.quote)

    def _remark(self, record: CurrentRecord, item: Node, fields: list[Node]) -> None:
        if author := linked(fields, "roles", "customers", "people"):
            record = replace(record, voice=self.records.name(author))
        claimed = [self.claims.prose(record, record.when, field) for field in fields if is_prose(field)]
        if fields and not any(claimed):
            self.claims.include(record, item.label, format_fields(fields), item.quote)

    def _member(self, record: CurrentRecord, item: Node, fields: list[Node]) -> None:
        """An object in a list. What is true of it only in this list is part of the listed value."""
        one = singular(item.label)
        identity = find_subject(fields, one, RecordEvent())
        if identity is None:
            self.claims.include(record, item.label, format_fields(fields) or item.spelled, item.quote)
            return
        name = self.records.name(identity)
        details = [f for f in fields if f not in identity.fields and f is not identity.body]
        own = [f for f in details if f.label not in words("of the link")]
        if one in parties() or (identity.id and len(own) == len(details)):
            self.read_record(replace(item, children=tuple(own)), record, identity)
            details = [f for f in details if f.label in words("of the link")]
        value = f"{name.text} ({format_fields(details)})" if details else name
        self.claims.include(record, item.label, value, item.quote)

    def _remove(self, record: CurrentRecord, item: Node) -> None:
        target = link(item, record.subject.type)
        if target is None and (found := find_subject(unwrap_record(item).fields, item.label, RecordEvent())):
            target = item.label, found
        label = target[0] if target else item.label.removesuffix(" id")
        value: EntityRef | str = (
            self.records.name(target[1]) if target else format_fields(item.children) or item.spelled
        )
        # The list may go by another name than its item does, and may hold the item with details.
        labels = {label, "member"} if label in words("people") else {label}
        text = fold_name(value if isinstance(value, str) else value.text)
        for relation, held in self.records.values(record.subject):
            if fold_name(held).startswith(text + " ("):
                self.claims.end(record, relation, held, item.quote)
            elif fold_name(held) == text and relation not in (*words("roles", "qualities"), "name"):
                labels.add(relation)
        for relation in sorted(labels):
            self.claims.end(record, relation, value, item.quote)


def _membership(field: Node) -> tuple[str, bool] | None:
    """("tags", True) for "added_tags" or "tags_to_add"; False where the field takes away."""
    if field.kind != "array" and (field.kind in ("literal", "null") or field.text[:1].isdigit()):
        return None  # "lines_added": 12, "date_added": "2024-01-01"
    (first, _, tail), (head, _, last) = field.label.partition(" "), field.label.rpartition(" ")
    for verb, rest in ((last, head.removesuffix(" to")), (first, tail)):
        if verb in ("add", "added", "remove", "removed", "granted", "revoked") and rest not in ("", "by"):
            return rest, verb in words("add")
    return None
