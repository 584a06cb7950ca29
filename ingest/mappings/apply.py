"""Reads a payload with the first mapping that matches it. The graph plays no part in this."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

from hitherto.graph.ids import derive_id
from hitherto.graph.records import Episode
from hitherto.ingest.mappings.library import Mappings, to_note
from hitherto.ingest.mappings.paths import find, holds, is_null, with_nulls_marked
from hitherto.ingest.mappings.schema import Action, EventMapping, FieldRule, RecordRule
from hitherto.ingest.mappings.units import spelled, written
from hitherto.text.dates import parse_time
from hitherto.text.records import is_plumbing, load, readable_value, spaced

_MAX_NAME_LENGTH = 200
_OPAQUE_ID = re.compile(r"[\w-]{18,}")
_ANY_VALUE = FieldRule(path="@")


@dataclass(frozen=True, slots=True)
class RecordRef:
    source: str
    kind: str
    id: str
    name: str = ""
    join: dict[str, str] = field(default_factory=dict)

    @property
    def key(self) -> str:
        return f"{self.source} {self.kind} {self.id}"

    def title(self, name: str) -> str:
        """How a sentence names it. Beside a name, a long id would only take up room."""
        if not name or name in (self.id, self.key):
            return self.key
        return (
            f"{name} ({self.source} {self.kind})" if _OPAQUE_ID.fullmatch(self.id) else f"{name} ({self.key})"
        )


@dataclass(frozen=True, slots=True)
class MappedField:
    label: str
    rule: FieldRule
    values: tuple[str | RecordRef, ...]  # none if the payload says that it is empty
    is_list: bool = False
    raw: Any = None


@dataclass(frozen=True, slots=True)
class MappedRecord:
    ref: RecordRef
    rule: RecordRule
    action: Action
    event: str  # in words, such as "payment failed"
    actor: str
    time: datetime | None
    fields: tuple[MappedField, ...]

    @property
    def stated(self) -> list[MappedField]:
        """The fields whose values are news, and not merely the last that an ended record had."""
        if self.action in ("end", "delete"):
            return [each for each in self.fields if each.rule.lasting and self.action == "end"]
        return list(self.fields)

    @property
    def owner(self) -> RecordRef | None:
        values = (v for each in self.fields if each.label == self.rule.belongs_to for v in each.values)
        return next((value for value in values if isinstance(value, RecordRef)), None)


@dataclass(frozen=True, slots=True)
class MappedPayload:
    value: Any
    mapping: EventMapping | None = None  # None: it is left to be guessed at
    name: str = ""  # the mapping's
    records: tuple[MappedRecord, ...] = ()


def map_episode(episode: Episode, mappings: Mappings) -> list[MappedPayload]:
    """The episode's one payload, or each of a list, which is how some senders batch their events."""
    value = load(episode.content) if episode.kind == "json" else None
    payloads = value if isinstance(value, list) else [] if value is None else [value]
    return [_map(payload, episode, mappings) for payload in payloads]


def unmapped_part(episode: Episode, payloads: list[MappedPayload]) -> Episode | None:
    """The episode with only what no mapping has read, or None if that is nothing."""
    left = [payload.value for payload in payloads if payload.mapping is None]
    if len(left) == len(payloads):
        return episode
    return replace(episode, content=json.dumps(left, ensure_ascii=False)) if left else None


def version_of(payloads: list[MappedPayload], extractor_version: str) -> str:
    """What to store as the version that read an episode. Re-extraction can then tell if a mapping changed."""
    used = {payload.name: payload.mapping for payload in payloads if payload.mapping}
    if not used:
        return extractor_version
    digest = derive_id(*((name, to_note(mapping)) for name, mapping in sorted(used.items())))[:8]
    guessed = any(payload.mapping is None for payload in payloads)
    return f"mapping-1:{digest}" + f"+{extractor_version}" * guessed


def _map(payload: Any, episode: Episode, mappings: Mappings) -> MappedPayload:
    for name, mapping in mappings.items() if isinstance(payload, dict) else ():
        if holds(mapping.match, payload):
            records = tuple(_records(payload, episode, mapping, mapping.source or name))
            if records or mapping.otherwise == "ignore":
                return MappedPayload(payload, mapping, name, records)
    return MappedPayload(payload)


def _records(payload: Any, episode: Episode, mapping: EventMapping, source: str) -> Iterator[MappedRecord]:
    event, actor = _name(find(mapping.event, payload)), _name(find(mapping.actor, payload))
    time = parse_time(find(mapping.time, payload), episode.utc_offset)
    if time and time > episode.at + timedelta(1):  # an event cannot be heard of before it happens
        time = None
    for rule in mapping.records:
        found = find(rule.each, payload) if rule.when is None or holds(rule.when, payload) else None
        actions = [action for name, action in rule.events.items() if fnmatchcase(event, name)]
        action: Action = actions[0] if actions else "update"
        for item in found if isinstance(found, list) else [found]:
            reader = _RecordReader(item, rule, source, episode.utc_offset)
            if isinstance(item, dict) and (ref := reader.ref()):
                told = _event_in_words(event, ref.kind)
                yield MappedRecord(ref, rule, action, told, actor, time, tuple(reader.fields()))


def _event_in_words(event: str, kind: str) -> str:
    """ "payment failed" for an invoice's "invoice.payment_failed"."""
    told = spaced(event.rpartition(":")[2])
    return f" {told}".partition(f" {kind} ")[2] or told


def _name(value: Any) -> str:
    """A condition that failed, as in "a && b", gives false. That names nothing."""
    is_name = isinstance(value, str | int | float) and not isinstance(value, bool)
    return " ".join(str(value).split())[:_MAX_NAME_LENGTH] if is_name else ""


@dataclass
class _RecordReader:
    given: Any
    rule: RecordRule
    source: str
    utc_offset: int

    def ref(self) -> RecordRef | None:
        rule = self.rule
        kind = spaced(_name(find(rule.kind_from, self._item))) or rule.kind
        return self._ref(kind, find(rule.id, self._item), rule.name, rule.join)

    def fields(self) -> Iterator[MappedField]:
        for label, rule in self.rule.fields.items():
            found = find(rule.path, self._item)
            if found is None and not is_null(rule.path, self._marked):
                continue
            if rule.link and found is False:
                continue
            items = found if isinstance(found, list) else [found]
            values = tuple(filter(None, (self._value(item, rule, len(items) == 1) for item in items)))
            yield MappedField(label, rule, values, isinstance(found, list), found)
        yield from self._undeclared_change()

    @cached_property
    def _changed(self) -> str:
        return _name(find(self.rule.change.field, self.given)) if self.rule.change else ""

    @cached_property
    def _item(self) -> Any:
        """The record. A changed value stands under its own name, where the other paths can find it."""
        if not (self._changed and self.rule.change):
            return self.given
        return {**self.given, self._changed: find(self.rule.change.value, self.given)}

    @cached_property
    def _marked(self) -> Any:
        return with_nulls_marked(self._item)

    def _undeclared_change(self) -> Iterator[MappedField]:
        if self._changed and all(rule.path != self._changed for rule in self.rule.fields.values()):
            label, raw = spaced(self._changed), self._item[self._changed]
            text = readable_value(label, spelled(raw), self.utc_offset)
            if not is_plumbing(label, text):
                yield MappedField(label, _ANY_VALUE, (text,) if text else (), raw=raw)

    def _value(self, value: Any, rule: FieldRule, alone: bool) -> str | RecordRef | None:
        if rule.link:  # one name could not serve several ids
            return self._ref(rule.link, value, rule.name if alone else None, rule.join if alone else {})
        return written(value, rule, _name(find(rule.currency, self._item)), self.utc_offset)

    def _ref(self, kind: str, id: Any, name: str | None, join: dict[str, str]) -> RecordRef | None:
        if not _name(id):
            return None
        keys = {key: value for key, path in join.items() if (value := _name(find(path, self._item)))}
        return RecordRef(self.source, kind, _name(id), _name(find(name, self._item)), keys)
