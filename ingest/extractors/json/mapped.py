"""Writes the records that a mapping found as claims."""

import json
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from hitherto.graph.joins import SOURCE, join_alias, join_attributes
from hitherto.graph.records import Episode
from hitherto.ingest.extractors.base import EntityRef, ExtractedClaim
from hitherto.ingest.extractors.json.known_records import KnownRecords
from hitherto.ingest.extractors.json.times import RecordTime
from hitherto.ingest.extractors.json.verbalise import ClaimWriter, CurrentRecord, relation_of
from hitherto.ingest.extractors.json.words import singular
from hitherto.ingest.mappings.apply import MappedField, MappedRecord, RecordRef
from hitherto.ingest.pipeline.graph_view import GraphView

_QUOTE_LENGTH = 200


def read_mapped(episode: Episode, records: Iterable[MappedRecord], view: GraphView) -> list[ExtractedClaim]:
    writer = _MappedWriter(episode, view)
    for record in records:
        if record.action != "ignore":
            writer.write(record)
    return writer.claims.all


class _MappedWriter:
    def __init__(self, episode: Episode, view: GraphView) -> None:
        self._content, self._view, self._known = episode.content, view, KnownRecords(view)
        self.claims = ClaimWriter(episode, lambda text, speaker: [], self._known.keep)

    def write(self, mapped: MappedRecord) -> None:
        record, quote, before = self._current(mapped), self._quote(mapped.ref.id), len(self.claims.all)
        name, stated = mapped.ref.name, mapped.stated
        if mapped.action in ("end", "delete"):
            for relation in sorted(self._ended(mapped, record)):
                self.claims.end(record, relation, None, quote)
        for field in stated:
            if field.label == mapped.rule.belongs_to:
                self._field(replace(record, customer=None), field, mapped)
            else:
                self._field(record, field, mapped)
        # Without a claim, a record that only has a name would not be stored.
        if name and len(self.claims.all) == before and mapped.action == "update":
            self.claims.named(record, name, self._quote(name))
        if mapped.action in ("happen", "end", "delete"):
            by = f"by {mapped.actor}" if mapped.actor else ""
            self.claims.happened(record, mapped.event or mapped.action, by, quote)

    def _current(self, mapped: MappedRecord) -> CurrentRecord:
        subject = self._entity(mapped.ref)
        return CurrentRecord(
            subject,
            RecordTime(mapped.time, precision="moment") if mapped.time else RecordTime(),
            customer=self._entity(mapped.owner) if mapped.owner else None,
            label=mapped.ref.title(self._joined_name(subject)),
        )

    def _joined_name(self, subject: EntityRef) -> str:
        """A record that goes by its email address borrows the name of the one that it was joined to."""
        sharing = self._view.entities(subject.text) if "@" in subject.text else []
        own = next((entity.id for entity in sharing if entity.key == subject.key), "")
        parts = self._view.decisions.entity_parts(own) if own and len(sharing) > 1 else ()
        return next((e.name for e in sharing if e.id in parts and "@" not in e.name), subject.text)

    def _ended(self, mapped: MappedRecord, record: CurrentRecord) -> set[str]:
        over = {
            label
            for label, rule in mapped.rule.fields.items()
            if mapped.action == "delete" or not rule.lasting
        }
        lists = {field.label for field in mapped.fields if field.is_list}
        absent = over - {field.label for field in mapped.fields}  # these may be lists or not
        over = {*(over - lists), *map(singular, over & (lists | absent))}
        if mapped.action == "delete":
            held = self._known.values(record.subject) if mapped.rule.change else ()
            over |= {"name", *(relation for relation, _ in held)}
        return set(map(relation_of, over))

    def _field(self, record: CurrentRecord, field: MappedField, mapped: MappedRecord) -> None:
        values = [self._entity(v) if isinstance(v, RecordRef) else v for v in field.values]
        quote, label = self._quote(field.raw), field.label
        if mapped.action == "remove":
            for value in values:
                self.claims.end(record, singular(label), value, quote)
        elif mapped.action == "add" or field.is_list:
            if mapped.action != "add":
                self.claims.end(record, singular(label), None, quote)
            for value in values:
                self.claims.include(record, label, value, quote)
        elif not values:
            for name in dict.fromkeys((label, singular(label))):  # it may have been a list
                self.claims.end(record, name, None, quote)
        elif values[0] == mapped.ref.name:
            self.claims.state(replace(record, label=mapped.ref.key), label, values[0], quote)
        else:
            self.claims.state(record, label, values[0], quote, quoted=field.rule.type == "text")

    def _entity(self, ref: RecordRef) -> EntityRef:
        """A record that gives no name keeps the one that it had, or goes by its email address or its id."""
        earlier = self._known.declared(ref.key, ref.id, ref.kind)
        joins = [join_alias(*key) for key in ref.join.items()]
        known = earlier.text if earlier and earlier.text not in (earlier.key, ref.id) else ""
        plain = ref.key if ref.id.isdigit() else ref.id
        text = ref.name or known or next((alias for alias in joins if "@" in alias), plain)
        entity = EntityRef(
            text,
            type=ref.kind,
            aliases=tuple(alias for alias in dict.fromkeys((plain, ref.key, *joins)) if alias != text),
            key=earlier.key if earlier else ref.key,
            attributes={SOURCE: ref.source, **join_attributes(ref.join)},
        )
        return self._known.remember(entity)

    def _quote(self, value: Any) -> str:
        """The value as the payload spells it, or else how the payload begins."""
        first = value[0] if isinstance(value, list) and value else value
        spellings = (json.dumps(first, ensure_ascii=escaped).strip('"') for escaped in (False, True))
        found = (text[:_QUOTE_LENGTH] for text in spellings if text and text in self._content)
        return next(found, self._content[:_QUOTE_LENGTH])
