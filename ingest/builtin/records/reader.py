"""Walks a JSON document, finds its records, and reads each by what its event says happened."""

from dataclasses import replace

from hitherto.graph.records import Episode
from hitherto.ingest.builtin.records.changes import new_values
from hitherto.ingest.builtin.records.drafting import Drafts, ReadProse, Topic, relation_of
from hitherto.ingest.builtin.records.envelopes import open_record
from hitherto.ingest.builtin.records.events import Event
from hitherto.ingest.builtin.records.identity import Identity, find_subject, looks_like_id, split_label
from hitherto.ingest.builtin.records.nodes import Node, parse, spell
from hitherto.ingest.builtin.records.recall import Recall, Seen
from hitherto.ingest.builtin.records.times import When, read_times
from hitherto.ingest.builtin.records.values import Values, is_prose, references
from hitherto.ingest.builtin.records.words import nouns, parties, singular, words
from hitherto.ingest.extractor import Draft, Known, Name


def read_records(
    episode: Episode, known: Known, read_prose: ReadProse, seen: Seen | None = None
) -> list[Draft]:
    """The drafts in a JSON episode. Pass one `seen` for a whole batch, so that its records know each other."""
    root = parse(episode.content)
    if root is None:
        return read_prose(episode.content, None)
    reader = _Reader(episode, Drafts(episode, read_prose), Recall(known, seen or Seen()))
    reader.read(root, Event(), When())
    return reader.drafts.all


class _Reader:
    def __init__(self, episode: Episode, drafts: Drafts, recall: Recall) -> None:
        self.drafts, self._episode, self._recall = drafts, episode, recall
        self._values = Values(episode, drafts, recall, self._read_nested)

    def read(self, node: Node, event: Event, when: When, kind: str = "") -> None:
        """Read a value that stands under no record."""
        if node.kind == "array":
            for item in node.children:
                self.read(item, event, when, kind)
        elif node.kind == "object":
            count = len(self.drafts.all)
            self._read_object(node, event, when, kind)
            self._recall.keep(self.drafts.all[count:])
        elif is_prose(node):
            self.drafts.prose(None, when, node)

    def _read_object(
        self, node: Node, event: Event, when: When, kind: str, outer: Topic | None = None
    ) -> None:
        opened = open_record(node)
        event, kind = opened.event if opened.event.name else event, opened.kind or kind
        if event.action == "idle":
            return
        fields = new_values(opened.fields, event)
        if event.action in ("add", "remove", "delete") and self._read_membership(fields, event, when, kind):
            return
        identity = find_subject(read_times(fields, when, event, self._episode)[1], kind, event, outer is None)
        if outer and not (
            identity and identity.id and not opened.event.name.startswith(outer.subject.type or " ")
        ):
            when, fields = read_times(fields, when, event, self._episode, is_term=True)
            self._read_fields(replace(outer, when=when), fields, event)
        elif identity:
            self._read_record(identity, fields, event, when)
        else:
            self._read_nameless(node, fields, event, when, kind)

    def _read_nested(self, node: Node, outer: Topic, identity: Identity | None) -> None:
        when = When(outer.when.start, None, outer.when.precision)
        if identity is None:
            return self._read_object(node, Event(), when, "", outer)
        fields = new_values(open_record(node).fields, Event())
        return self._read_record(replace(identity, body=None), fields, Event(), when)

    def _read_record(self, identity: Identity, fields: list[Node], event: Event, when: When) -> None:
        if identity.body:  # {"customer": {"id": ...}, "tier": "Gold"}: the tier is the customer's
            beside = [field for field in fields if field is not identity.body]
            labels = {field.label for field in beside}
            inside = new_values(open_record(identity.body).fields, event)
            fields = [field for field in inside if field.label not in labels] + beside
        naming = {(field.start, field.end) for field in identity.fields}
        fields = [field for field in fields if (field.start, field.end) not in naming]
        identity = _within_namespace(identity, fields)
        is_term = identity.kind in words("terms") or event.noun in words("terms") or event.action == "change"
        when, fields = read_times(fields, when, event, self._episode, is_term or _is_spell(identity, fields))
        topic = self._topic(identity, fields, when)
        if identity.id and identity.name and not event.ends:
            named = replace(topic, subject=topic.subject, when=replace(when, end=None))
            self.drafts.named(named, identity.name, identity.fields[-1].quote if identity.fields else "")
        self._read_fields(topic, fields, event)

    def _topic(self, identity: Identity, fields: list[Node], when: When) -> Topic:
        subject = self._recall.name(identity)
        people = dict(references(fields, identity.kind).values())
        customer = next((who for label, who in people.items() if label in words("customers")), None)
        speakers = ("author", *words("customers", "people"), "requester", "reporter", "sender")
        voice = next((people[label] for label in speakers if label in people), None)
        is_person = (
            identity.kind in parties() or subject.type in parties() or identity.kind in ("", "account")
        )
        return Topic(
            subject,
            when,
            customer=self._recall.name(customer) if customer else None,
            voice=self._recall.name(voice) if voice else subject if is_person else None,
        )

    def _read_fields(self, topic: Topic, fields: list[Node], event: Event) -> None:
        kind = topic.subject.type
        is_about_subject = not event.nouns or event.noun == kind.rpartition(" ")[2] or not kind
        if event.ends:
            return self._read_ending(topic, fields, event, is_about_subject)
        if _is_occasion(event, kind):
            for field in filter(is_prose, fields):
                self.drafts.prose(topic, topic.when, field)
            return self.drafts.happened(topic, event.name, spell(fields), event.quote)
        self._values.read(topic, fields)
        if (
            event.action == "status"
            and is_about_subject
            and not any(f.label in ("status", "state") for f in fields)
        ):
            self.drafts.state(topic, "status", event.verb, event.quote)
        elif event.name and not fields and event.action != "update":
            self.drafts.happened(topic, event.name, "", event.quote)
        return None

    def _read_ending(self, topic: Topic, fields: list[Node], event: Event, of_subject: bool) -> None:
        """A deletion or cancellation: the fields in it are what is over, not news."""
        lasting = [f for f in fields if is_prose(f) or f.label.endswith("reason")]
        over = {
            split_label(f.label)[0] if f.is_scalar else singular(f.label) for f in fields if f not in lasting
        }
        held = {relation for relation, _ in self._recall.values(topic.subject)}
        if of_subject:
            over |= held
        else:  # "subscription.cancelled" for a customer leaves the rest of the customer alone
            over = (
                (over - words("handle").keys())
                | {event.noun}
                | ({"plan"} if event.noun == "subscription" else set())
            )
            over |= {relation for relation in held if event.noun in relation.split()}
        spared = () if event.action == "delete" and of_subject else ("name", *words("customers"))
        for relation in sorted({relation_of(label) for label in over} - {*spared, "status"}):
            self.drafts.end(topic, relation, None, event.quote)
        status = next(
            (f.text for f in fields if f.label == "status" and f.text and event.action == "cancel"), ""
        )
        self.drafts.state(
            topic, "status" if of_subject else f"{event.noun} status", status or event.verb, event.quote
        )
        self._values.read(topic, lasting)

    def _read_membership(self, fields: list[Node], event: Event, when: When, kind: str) -> bool:
        """Read "member_added" and its like, if the fields name both the member and what holds it."""
        when, fields = read_times(fields, when, event, self._episode)
        fields = [field for field in fields if field.label not in words("roles") or event.names(field.label)]
        members = [field for field in fields if singular(split_label(field.label)[0]) == event.noun]
        if (
            not members
            and event.action != "delete"
            and (event.noun in parties() or event.noun not in nouns())
        ):
            members = [f for f in fields if singular(split_label(f.label)[0]) in words("people", "customers")]
        others = [field for field in fields if field not in members]
        if any(split_label(field.label)[1] == "id" or field.kind == "object" for field in members):
            # The plain name beside "device_id" is the device's.
            others = [field for field in others if field.label not in words("name")]
        nouns_left = tuple(noun for noun in event.nouns if noun != event.noun or not members)
        holder = find_subject(
            others, kind if kind != event.noun else "", Event(nouns=nouns_left), guess=False
        )
        if holder is None or (event.action == "delete" and event.noun in nouns()):
            return False
        if not members and event.action == "remove" and event.noun not in ("", holder.kind):
            members = [
                f for f in others if f not in holder.fields and f is not holder.body and not is_prose(f)
            ][:1]
        topic = Topic(self._recall.name(holder), when)
        links = references(members, holder.kind)
        for field in members[:1] if len(set(links.values())) == 1 else members:
            self._values.change_members(topic, field, event.action == "add")
        return bool(members)

    def _read_nameless(self, node: Node, fields: list[Node], event: Event, when: When, kind: str) -> None:
        """Nothing in the object names a record, so it holds records, or is named by its own key."""
        when, fields = read_times(fields, when, event, self._episode)
        holders = [f for f in fields if f.kind == "object" or any(item.children for item in f.children)]
        if (
            node.key
            and (len(holders) < len(fields) or looks_like_id(node.key))
            and not self._holds_records(holders)
        ):
            is_id = looks_like_id(node.key) or node.key.isdigit()
            identity = Identity(
                kind if kind != node.label else "",
                id=node.key[:120] * is_id,
                name=node.key[:120] * (not is_id),
            )
            return self._read_record(identity, fields, event, when)
        for field in holders:
            label = singular(field.label)
            by_key = field.kind == "object" and node.key and label not in nouns()
            self.read(field, event, when, kind if by_key or label in words("batches") else label)
        if fields and not holders:
            topic = Topic(Name(self._episode.speaker or kind or "the record"), when)
            if event.name:
                self.drafts.happened(topic, event.name, spell(fields), event.quote)
            elif any(field.label != "status" for field in fields):
                self._values.read(topic, fields)
        return None

    @staticmethod
    def _holds_records(holders: list[Node]) -> bool:
        return any(field.kind == "array" for field in holders)


def _is_occasion(event: Event, kind: str) -> bool:
    """Whether the fields describe one occasion in someone's life, such as a purchase with no id of its own."""
    if event.action in ("change", "update") or event.names(kind) or kind not in (*parties(), "account"):
        return False
    return any(word in words("happenings") for word in (*event.nouns, event.verb))


def _is_spell(identity: Identity, fields: list[Node]) -> bool:
    """{"employee": "Ada", "office": "Oslo", "from": ..., "to": ...} says when Ada was in that office."""
    labels = {field.label for field in fields}
    bounded = bool(labels & words("start").keys()) and bool(labels & words("end").keys())
    return "from" in labels or (bounded and identity.kind in parties())


def _within_namespace(identity: Identity, fields: list[Node]) -> Identity:
    namespace = next((field.text for field in fields if field.label == "namespace" and field.text), "")
    return (
        replace(identity, id=f"{namespace[:120]}/{identity.name}")
        if namespace and identity.name
        else identity
    )
