"""Reads the fields of a record whose subject is settled."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from hitherto.graph.ids import fold_name
from hitherto.graph.records import Episode
from hitherto.ingest.builtin.records.changes import new_values
from hitherto.ingest.builtin.records.drafting import Drafts, Topic, relation_of
from hitherto.ingest.builtin.records.envelopes import open_record, plain
from hitherto.ingest.builtin.records.events import Event
from hitherto.ingest.builtin.records.identity import (
    Identity,
    find_subject,
    looks_like_id,
    nested_identity,
    split_label,
)
from hitherto.ingest.builtin.records.nodes import Node, spell
from hitherto.ingest.builtin.records.recall import Recall
from hitherto.ingest.builtin.records.times import When, read_times
from hitherto.ingest.builtin.records.words import nouns, parties, singular, words
from hitherto.ingest.extractor import Name


def is_prose(field: Node) -> bool:
    if field.kind != "string":
        return False
    expected = singular(field.label.rpartition(" ")[2]) in words("prose", "remarks")
    return field.text.count(" ") >= (2 if expected else 4 if field.text.endswith((".", "!")) else 11)


def reference(field: Node, owner: str = "") -> tuple[str, Identity] | None:
    """The relation and the entity that a field points to, unless it holds a plain value."""
    stem, part = split_label(field.label)
    kind = singular(stem)
    if kind in words("roles"):  # a manager's number is that of an employee or user
        kind = owner if owner in words("people") else "user"
    if field.kind == "object":
        found, label = nested_identity(field, singular(field.label)), field.label
        if found and found.kind in words("roles"):
            found = replace(found, kind=kind if found.id else "")
        return (label, found) if found else None
    if not field.is_scalar or kind not in nouns() or len(field.text) > 120 or part == "number":
        return None
    if part == "id" or (kind in parties() and looks_like_id(field.text)):
        return stem, Identity(kind, id=field.text)
    if field.kind == "string" and (part == "name" or kind in parties()) and not is_prose(field):
        return stem, Identity("" if singular(stem) in words("roles") else kind, name=field.text)
    return None


def references(fields: list[Node], owner: str) -> dict[Node, tuple[str, Identity]]:
    """What each field points to. "owner_id" and "owner_name" point to one entity."""
    found = {field: link for field in fields if (link := reference(field, owner))}
    ids = {label: identity for label, identity in found.values() if identity.id}
    names = {label: identity.name for label, identity in found.values() if identity.name}
    return {
        field: (label, replace(ids[label], name=names.get(label, "")) if label in ids else identity)
        for field, (label, identity) in found.items()
    }


@dataclass(frozen=True, slots=True)
class Values:
    episode: Episode
    drafts: Drafts
    recall: Recall
    # Reads a nested object as a record: of this identity if one is given, else perhaps of the topic.
    read_record: Callable[[Node, Topic, Identity | None], None]

    def read(self, topic: Topic, fields: list[Node], path: str = "") -> None:
        links, linked = references(fields, topic.subject.type), set()
        for field in fields:
            if field not in links:
                self._value(topic, field.named(f"{path} {field.label}"[-200:].strip()))
            elif links[field][0] not in linked:
                label, identity = links[field]
                linked.add(label)
                self._link(topic, f"{path} {label}".strip(), identity, field)

    def change_members(self, topic: Topic, field: Node, adds: bool) -> None:
        """Add to a list, or take from it, the value or values of this field."""
        for item in field.children if field.kind == "array" else (field,):
            if adds:
                self._item(topic, item.named(field.label))
            elif item.kind != "null":
                self._remove(topic, item.named(singular(field.label)))

    def _value(self, topic: Topic, field: Node) -> None:
        label = field.label
        if change := _membership(label):
            if field.children:
                return self.change_members(topic, field.named(change[0]), change[1])
            if field.kind == "string" and label.split()[0] != "last" and not field.text[0].isdigit():
                return self.change_members(topic, field.named(change[0]), change[1])
        if field.kind == "null":
            self._clear(topic, field)
        elif field.kind == "array":
            self._list(topic, field)
        elif field.kind == "object":
            self._nested(topic, field, [])
        else:
            self._scalar(topic, field)
        return None

    def _scalar(self, topic: Topic, field: Node) -> None:
        is_remark = singular(field.label) in words("remarks")
        if is_prose(field) and self.drafts.prose(topic, topic.when, field) and is_remark:
            return  # a copy of the words would outlive the facts in them
        if is_remark or field.label in words("repeatable"):
            self.drafts.include(topic, field.label, field.text, field.quote)
        else:
            self.drafts.state(topic, field.label, field.text, field.quote)

    def _clear(self, topic: Topic, field: Node) -> None:
        stem = split_label(field.label)[0]
        label = stem if singular(stem) in nouns() else field.label
        held = {relation for relation, _ in self.recall.values(topic.subject)}
        parts = {r for r in held if r.startswith(label + " ") or r == singular(label)}
        # Under a name that has held a value of its own, a longer name is another field and not a part.
        for relation in sorted({label} | (set() if relation_of(label) in held else parts)):
            self.drafts.end(topic, relation, None, field.quote)

    def _nested(self, topic: Topic, node: Node, used: list[str]) -> None:
        fields = new_values(
            [plain(f) for f in node.children if f.label not in words("bookkeeping", "secrets")], Event()
        )
        when, fields = read_times(fields, topic.when, Event(), self.episode, is_term=bool(used))
        self.read(replace(topic, when=when), [f for f in fields if f.label not in used], node.label)

    def _link(self, topic: Topic, label: str, identity: Identity, field: Node) -> None:
        body = identity.body
        when = read_times(list(body.children), topic.when, Event(), self.episode, True)[0] if body else None
        dated = replace(topic, when=when) if when and not identity.id else topic
        write = self.drafts.include if singular(label) in words("remarks") else self.drafts.state
        write(dated, label, self.recall.name(identity), field.quote)
        if body and (identity.id or singular(body.label) in parties()):
            self.read_record(body, topic, identity)
        elif body:  # the seats in "plan": {"name": "Pro", "seats": 5} are this account's, not the plan's
            self._nested(topic, body.named(label), [name.label for name in identity.fields])

    def _list(self, topic: Topic, field: Node) -> None:
        items, one = field.children, singular(field.label)
        if items and all(item.kind == "literal" for item in items) and not one.endswith(" id"):
            return self.drafts.state(topic, one, field.spelled, field.quote)  # in numbers, order counts
        if one.rpartition(" ")[2] in words("batches") and all(item.kind == "object" for item in items):
            for item in items:
                self.read_record(item.named(field.label), topic, None)
            return None
        if one not in words("remarks"):
            starts = [self._period(topic, item)[0].start for item in items]
            first = min(filter(None, starts), default=topic.when.start)
            whole = replace(topic, when=replace(topic.when, start=first))
            self.drafts.end(whole, one.removesuffix(" id"), None, field.quote)
        for item in items:
            self._item(topic, item.named(field.label))
        return None

    def _period(self, topic: Topic, item: Node) -> tuple[When, list[Node]]:
        if item.kind != "object":
            return topic.when, []
        return read_times(
            open_record(item).fields, replace(topic.when, firm=True), Event(), self.episode, True
        )

    def _item(self, topic: Topic, item: Node) -> None:
        label, one = item.label, singular(item.label)
        if item.kind == "object":
            return self._member(topic, item)
        if link := reference(item.named(one), topic.subject.type):
            label = link[0] + "s" * (one != label) if link[0] != one else label
            self.drafts.include(topic, label, self.recall.name(link[1]), item.quote)
        elif item.kind != "null" and not (is_prose(item) and self.drafts.prose(topic, topic.when, item)):
            self.drafts.include(topic, label, item.spelled, item.quote)
        return None

    def _member(self, topic: Topic, item: Node) -> None:
        """An object in a list. What is true of it only in this list is part of the listed value."""
        when, fields = self._period(topic, item)
        one, dated = singular(item.label), replace(topic, when=when)
        if one in words("remarks"):
            author = next((who for _, who in references(fields, "").values()), None)
            dated = replace(dated, voice=self.recall.name(author)) if author else dated
            return self.read(
                dated,
                [f.named(one) for f in fields if f.kind == "string" and is_prose(f)]
                or [replace(item, label=one, kind="literal", text=spell(fields), children=())],
            )
        identity = find_subject(fields, one, Event()) if fields else None
        if identity is None:
            return self.drafts.include(dated, item.label, spell(fields) or item.spelled, item.quote)
        name = self.recall.name(identity)
        details = [f for f in fields if f not in identity.fields and f is not identity.body]
        if one in parties() or (identity.id and not any(f.label in words("of the link") for f in details)):
            own = [f for f in details if f.label not in words("of the link")]
            self.read_record(identity.body or replace(item, children=tuple(own)), topic, identity)
            details = [f for f in details if f.label in words("of the link")]
        self.drafts.include(
            dated, item.label, f"{name.text} ({spell(details)})" if details else name, item.quote
        )
        return None

    def _remove(self, topic: Topic, item: Node) -> None:
        link = reference(item, topic.subject.type)
        if link is None and item.kind == "object":
            found = find_subject(open_record(item).fields, item.label, Event())
            link = (item.label, found) if found else None
        label = link[0] if link else item.label.removesuffix(" id")
        value: Name | str = self.recall.name(link[1]) if link else spell(item.children) or item.spelled
        self.drafts.end(topic, label, value, item.quote)
        # The list may go by another name than its item does, and may hold the item with details.
        text = fold_name(value if isinstance(value, str) else value.text)
        if label in words("people") and label != "member":
            self.drafts.end(topic, "member", value, item.quote)
        for relation, held in self.recall.values(topic.subject):
            if fold_name(held).startswith(text + " ("):
                self.drafts.end(topic, relation, held, item.quote)
            elif (
                fold_name(held) == text and relation != label and relation not in words("roles", "qualities")
            ):
                self.drafts.end(topic, relation, value, item.quote)


def _membership(label: str) -> tuple[str, bool] | None:
    """("tags", True) for "added_tags" or "tags_to_add"; False where it takes away."""
    (first, _, tail), (head, _, last) = label.partition(" "), label.rpartition(" ")
    for verb, rest in ((last, head.removesuffix(" to")), (first, tail)):
        if rest and verb in ("add", "added", "remove", "removed", "granted", "revoked") and rest != "by":
            return rest, verb in words("add")
    return None
