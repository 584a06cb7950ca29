"""Writes a record's fields as claims, each with a sentence."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from hitherto.graph.records import Cardinality, Episode
from hitherto.graph.relations import known_relation
from hitherto.ingest.extractors.base import EntityRef, ExtractedClaim
from hitherto.ingest.extractors.json.times import RecordTime
from hitherto.ingest.extractors.json.tree import Node
from hitherto.ingest.extractors.json.words import singular, words

ReadProse = Callable[[str, EntityRef | None], list[ExtractedClaim]]

_NOT_A_NOUN = re.compile(r"^(?:is|has) | (?:to|by|at|on|in)$")
_MAX_VALUE_LENGTH = 500  # in a sentence; the object keeps the whole value


@dataclass(frozen=True, slots=True)
class CurrentRecord:
    """The record whose fields are being read."""

    subject: EntityRef
    when: RecordTime
    customer: EntityRef | None = None  # whom it is for
    voice: EntityRef | None = None  # who says "I" in its prose
    label: str = ""  # how sentences name it, if a mapping has settled that

    @property
    def title(self) -> str:
        """The subject's name, with its id or its customer, so that a search for any of them finds it."""
        name = self.subject
        if self.label:
            return f"{self.label} for {self.customer.text}" if self.customer else self.label
        id = name.key if f" {name.type}" in f" {name.key}" else f"{name.type} {name.key}".strip()
        if name.key and name.text != name.key:
            return f"{name.text} ({id})" if len(name.key) < 24 else name.text
        if name.key:
            return f"{id} for {self.customer.text}" if self.customer else id
        return name.text


def relation_of(label: str) -> str:
    if label in ("phone", "telephone"):
        return "phone number"
    return known_relation(label)[0] if label in words("shared") else label


class ClaimWriter:
    def __init__(
        self, episode: Episode, read_prose: ReadProse, on_claim: Callable[[ExtractedClaim], None]
    ) -> None:
        self.all: list[ExtractedClaim] = []
        self._episode, self._read_prose, self._on_claim = episode, read_prose, on_claim

    def state(
        self, record: CurrentRecord, label: str, value: EntityRef | str, quote: str, quoted: bool = False
    ) -> None:
        """The field has this value and no other."""
        title = (replace(record, customer=None) if label in words("customers") else record).title
        is_noun = label.isascii() and value not in ("true", "false") and not _NOT_A_NOUN.search(label)
        text = f"The {label} of {title} is" if is_noun else f"{title}, {label}:"
        shown = f'"{_shown(value)}"' if quoted else _shown(value)
        self._add(record, relation_of(label), value, f"{text} {shown}", quote, "single")

    def named(self, record: CurrentRecord, name: str, quote: str) -> None:
        unnamed = CurrentRecord(
            replace(record.subject, text=record.subject.key), replace(record.when, end=None)
        )
        text = f"The name of {unnamed.title} is {name}"
        self._add(replace(record, when=unnamed.when), "name", name, text, quote, "single")

    def include(self, record: CurrentRecord, label: str, value: EntityRef | str, quote: str) -> None:
        """The field has this value among others."""
        one = singular(label)
        text = f"The {label} of {record.title} include" if one != label else f"{record.title}, {label}:"
        self._add(record, relation_of(one), value, f"{text} {_shown(value)}", quote, "many")

    def happened(
        self, record: CurrentRecord, event: str, details: str, quote: str, lasting: str = ""
    ) -> None:
        """One occasion. Under a `lasting` relation, a later event can end it."""
        text = f"{record.title}: {event}" + (f" ({_shown(details)})" if details else "")
        self._add(record, lasting or event, details or event, text, quote, "many" if lasting else "event")

    def end(self, record: CurrentRecord, label: str, value: EntityRef | str | None, quote: str) -> None:
        """The field no longer has this value; with None, any value."""
        what = f"its earlier {label}" if value is None else f"the {label} {_shown(value)}"
        record = replace(record, when=replace(record.when, end=None))
        self._add(
            record, relation_of(label), value, f"{record.title} no longer has {what}", quote, "many", True
        )

    def prose(self, record: CurrentRecord | None, when: RecordTime, field: Node) -> bool:
        """Read a field as prose, and say whether it held any claim."""
        voice = EntityRef(self._episode.speaker) if self._episode.speaker else None
        claims = self._read_prose(field.text, (record and record.voice) or voice)
        written = field.source[field.start : field.end]
        for claim in claims:
            if claim.valid_from is None and when.start is not None:
                claim = replace(claim, valid_from=when.start, precision=when.precision, current=False)
            self.all.append(replace(claim, quote=_as_written(claim.quote, written) or field.quote))
        return bool(claims)

    def _add(
        self,
        record: CurrentRecord,
        relation: str,
        object: EntityRef | str | None,
        text: str,
        quote: str,
        cardinality: Cardinality,
        ends: bool = False,
    ) -> None:
        when, said = record.when, self._episode.at
        if text.startswith((f"{record.subject.type} ", "the record")):
            text = text[0].upper() + text[1:]
        # A period that was over before we heard of it has no known start; it did hold at its end.
        start = when.start or (min(said, when.end) if when.end else None)
        self.all.append(
            ExtractedClaim(
                episode=self._episode.id,
                subject=record.subject,
                relation=relation,
                object=object,
                text=text if text.endswith((".", "!", "?", "。", '."', '!"')) else text + ".",
                quote=quote,
                valid_from=start,
                valid_to=None if cardinality == "event" else when.end,
                precision=when.precision,
                last_period=when.last_period if when.end and cardinality != "event" else None,
                cardinality=cardinality,
                ends=ends,
                # A record with a time of its own may have been delivered late, and says nothing of today.
                current=start is None and cardinality != "event",
            )
        )
        self._on_claim(self.all[-1])


def _shown(value: EntityRef | str) -> str:
    text = value if isinstance(value, str) else value.text
    return text if len(text) <= _MAX_VALUE_LENGTH else text[:_MAX_VALUE_LENGTH] + "…"


def _as_written(passage: str, written: str) -> str:
    """A passage of a string, with the escapes that the source gave it."""
    if "\\" not in written:
        return passage
    spellings = (json.dumps(passage, ensure_ascii=escaped)[1:-1] for escaped in (False, True))
    return next((spelling for spelling in spellings if spelling in written), "")
