"""Turns the time expressions that the model quoted into intervals. The model never does the arithmetic."""

import re
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from hitherto.graph.records import Precision
from hitherto.ingest.extractors.llm.date_parts import period_of
from hitherto.ingest.extractors.llm.grounding import GroundedClaim
from hitherto.ingest.extractors.llm.schema import DateParts
from hitherto.text.dates import DateSpan, find_dates, parse_time
from hitherto.text.quotes import FILLERS, words

_CLOCK = re.compile(r"\d:\d\d|^\d{9}")
_YEAR = re.compile(r"\d{4}")
_NEAR, _FAR = timedelta(days=14), timedelta(days=300)


@dataclass(frozen=True, slots=True)
class ClaimTimes:
    start: datetime | None = None  # None: the episode's time
    end: datetime | None = None
    precision: Precision = "said"
    ends: bool = False  # it is an ending, at `start`
    last_period: Precision | None = None


def read_times(grounded: GroundedClaim, event: bool) -> ClaimTimes:
    reported, now = grounded.reported, grounded.episode.at
    when, until = _bounds(grounded)
    if reported.state == "denied":  # any date is that of what is denied
        return ClaimTimes(ends=True)
    start = _start(when, grounded) if when else None
    if reported.state == "stopped" and reported.is_ahead:
        if until:
            return ClaimTimes(until.latest, None, until.precision, True, until.precision)
        return ClaimTimes(start, None, when.precision if when else "said", True)
    if event and reported.state != "stopped":
        return ClaimTimes(start, None, when.precision if when else "said")
    closing = until or (when if when and when.role == "during" else None)
    end = closing.latest if closing else None
    if end and reported.state in ("past", "stopped"):
        end = min(end, now)
    if reported.state == "past" and when and not end:
        # "In 2015" is the whole interval. "For three years" does not say which three.
        end, start = (min(when.latest, now), start) if when.role == "at" else (None, None)
    if reported.state in ("past", "stopped") and not (start and end and start < end):
        last = until or (when if start else None)
        return ClaimTimes(
            _start(last, grounded) if last else None, None, last.precision if last else "said", True
        )
    named = closing or when
    period = named.precision if named and named.latest == end else None
    if end and end <= (start or now):
        return (
            ClaimTimes(start, None, when.precision) if when else ClaimTimes(end, None, "said", True, period)
        )
    return ClaimTimes(start, end, when.precision if when else "said", last_period=period)


def _bounds(grounded: GroundedClaim) -> tuple[DateSpan | None, DateSpan | None]:
    """When the claim begins or happens, and when it ends."""
    reported, now = grounded.reported, grounded.episode.at
    lasts = reported.state in ("holds", "began") or reported.is_ahead
    when = None if date_value(grounded) else _when(grounded)
    until = read_span(reported.until, grounded, lasts, reported.until_parts)
    if when and when.role == "until":
        when, until = None, until or read_span(reported.when, grounded, lasts)
        if until and _is_particle(until, grounded):
            when, until = replace(until, role="at"), None
    if when and until:
        when = _opening(when, until, grounded)
    if when and reported.state == "planned" and when.precision != "day" and when.earliest < now < when.latest:
        when = None  # "later this year" has not come about, and says no more of when it will
    return when, until


def date_value(grounded: GroundedClaim) -> str:
    """In ISO 8601, the date that is the claim's object, as in "the deadline is Friday"; else ""."""
    object, when = (set(words(text)) - FILLERS for text in (grounded.reported.object, grounded.reported.when))
    is_value = object and when and (when <= object or object <= when)
    if not is_value or not (span := _when(grounded)):
        return ""
    return span.earliest.date().isoformat()[: {"year": 4, "season": 7, "month": 7}.get(span.precision, 10)]


def _when(grounded: GroundedClaim) -> DateSpan | None:
    reported = grounded.reported
    return read_span(reported.when, grounded, reported.is_ahead, reported.when_parts)


def read_span(
    phrase: str, grounded: GroundedClaim, future: bool = False, parts: DateParts | None = None
) -> DateSpan | None:
    """The time that the phrase names, provided that it is the episode's own."""
    if not grounded.passage.find(phrase):
        return None
    episode = grounded.episode
    if _CLOCK.search(phrase) and (moment := parse_time(phrase, episode.utc_offset)):
        return DateSpan(0, len(phrase), "at", moment, moment, "moment")
    span = _read(phrase, grounded.reported.quote, parts, episode.local_time, future)
    if span is None or abs(span.earliest - episode.at) < _FAR or "since" in words(phrase):
        return span
    # A day with no year that is only just on the other side of today is that one, whatever the tense.
    other = _read(phrase, grounded.reported.quote, parts, episode.local_time, not future)
    if other and other.precision == "day" and other.latest - other.earliest <= _NEAR:
        return other if abs(other.earliest - episode.at) <= _NEAR else span
    return span


def _read(phrase: str, quote: str, parts: DateParts | None, said: datetime, future: bool) -> DateSpan | None:
    english = _in_english(phrase, quote, said, future)
    if not (period := period_of(parts, said, future) if parts else None):
        return english
    # The parts cannot say "the end of 2024", so the words count where they narrow the period down.
    inside = english and period.earliest <= english.earliest and english.latest <= period.latest
    if english and inside and english.latest - english.earliest < period.latest - period.earliest:
        return english
    return DateSpan(0, len(phrase), "at", period.earliest, period.latest, period.precision)


def _in_english(phrase: str, quote: str, said: datetime, future: bool) -> DateSpan | None:
    # The sentence may hold the preposition that the model left out: "for" before "three years".
    place = quote.lower().find(phrase.lower())
    around = find_dates(quote, said, future) if place >= 0 else []
    spans = [span for span in around if span.start <= place and place + len(phrase) <= span.end]
    own = find_dates(phrase, said, future)
    # But one end of a range is not the range.
    if own and (not spans or spans[0].role == "during"):
        return own[0]
    return spans[0] if spans else None


def _is_particle(until: DateSpan, grounded: GroundedClaim) -> bool:
    """What still holds has not ended, so in "it went through yesterday" the word belongs to the verb."""
    reported = grounded.reported
    over = reported.state in ("holds", "began") and not reported.until and until.latest <= grounded.episode.at
    return over and bool(grounded.passage.find(f"through {reported.when}"))


def _opening(when: DateSpan, until: DateSpan, grounded: GroundedClaim) -> DateSpan:
    """A start with no year takes it from the end, if the two are a range or would be the wrong way round."""
    reported = grounded.reported
    joined = any(grounded.passage.find(f"{reported.when} {link} {reported.until}") for link in ("-", "to"))
    if when.earliest < until.latest and not (joined and _YEAR.search(reported.until)):
        return when
    again = _read(reported.when, "", reported.when_parts, until.latest - timedelta(seconds=1), False)
    recurs = again and f"{again.earliest:%m%d}" == f"{when.earliest:%m%d}"  # as "tomorrow" does not
    return again if again and recurs else when


def _start(span: DateSpan, grounded: GroundedClaim) -> datetime:
    """ "Today" starts when it was said. At midnight, it would come before what was said that morning."""
    reported, now = grounded.reported, grounded.episode.at
    happened = not reported.is_ahead and (reported.state == "past" or words(reported.when)[:1] == ["by"])
    if happened and span.earliest > now:  # its date is a little out, which makes no plan of it
        return now
    today = span.precision == "day" and span.earliest <= now < span.latest
    return now if today and reported.kind != "event" else span.earliest
