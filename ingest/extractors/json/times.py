"""Finds the time from which, and until which, a record's fields are true."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from hitherto.graph.records import Episode, Precision
from hitherto.ingest.extractors.json.events import RecordEvent
from hitherto.ingest.extractors.json.tree import Node
from hitherto.ingest.extractors.json.words import words
from hitherto.text.dates import parse_time


@dataclass(frozen=True, slots=True)
class RecordTime:
    start: datetime | None = None  # None: the episode's time
    end: datetime | None = None
    precision: Precision = "said"
    firm: bool = False  # the time of a row's last update does not overrule it
    last_period: Precision | None = None


def read_times(
    fields: list[Node], outer: RecordTime, event: RecordEvent, episode: Episode, is_term: bool = False
) -> tuple[RecordTime, list[Node]]:
    """The time that the fields give, else `outer`; and the fields that are more than a time stamp.

    A start, end or creation date is repeated unchanged in every later copy of a record, so it dates the
    other fields only if the record `is_term`, a thing that lasts from its start to its end.
    """
    found: dict[str, tuple[Node, datetime]] = {}
    rest = []
    for field in _with_periods(fields):
        role = _role(field, event)
        time = parse_time(field.text, episode.utc_offset) if role else None
        if time and (role not in ("date", "occurred") or time <= episode.at + timedelta(1)):
            found.setdefault(role, (field, time))
        elif not (role and field.kind == "null" and (is_term or role not in ("start", "end"))):
            rest.append(field)
    order = ["effective", *["start"] * is_term, "occurred", *["updated"] * (not outer.firm)]
    order += ["date"] * (is_term or bool(event.name)) + ["created"] * (event.action == "create")
    if event.ends:
        order = ["effective", "valid until", "end", *order[1 + is_term :]]
    first = next((role for role in order if role in found), "")
    last = None if event.ends else found.get("valid until") or (found.get("end") if is_term else None)
    when = outer
    if first:
        field, time = found[first]
        precision: Precision = "day" if _is_day(field) else "moment"
        when = replace(outer, start=time, precision=precision, firm=first == "effective" or event.ends)
    if last:
        # A last day is still inside the period.
        whole_day = _is_day(last[0])
        when = replace(when, end=last[1] + timedelta(whole_day), last_period="day" if whole_day else None)
    used = (first, "effective", "occurred", "updated", "end" if last else "")
    return when, rest + [field for role, (field, _) in found.items() if role not in used]


def _role(field: Node, event: RecordEvent) -> str:
    if field.children:
        return ""
    for role in ("effective", "occurred", "updated", "created", "date", "valid until", "start", "end"):
        if field.label in words(role):
            return role
    stem, _, last = field.label.rpartition(" ")
    if "effective" in field.label.split():
        return "effective"
    if last in ("at", "on", "date") and event.ends and stem in words("cancel", "delete", "remove"):
        return "end"
    if last in ("at", "on", "date") and (stem in words("change") or (stem and stem == event.verb)):
        return "occurred"  # "shipped_at" in news of a shipment
    return ""


def _with_periods(fields: list[Node]) -> list[Node]:
    """Opens "validity": {"from": ..., "to": ...}."""
    unwrapped = []
    for field in fields:
        bounds = field.children if field.label in words("period") else ()
        if bounds and all(bound.label in words("start", "end", "valid until") for bound in bounds):
            unwrapped += [
                b.named("valid from" if b.label in words("start") else "valid until") for b in bounds
            ]
        else:
            unwrapped.append(field)
    return unwrapped


def _is_day(field: Node) -> bool:
    return ":" not in field.text and not (len(field.text) > 8 and field.text[:9].isdigit())
