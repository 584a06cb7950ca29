"""One fact, passage or entity as one line of a context block."""

import re
from datetime import datetime, timedelta, timezone

from hitherto.graph.dates import find_dates, in_words
from hitherto.graph.records import Chunk, Entity, Fact

_INERT = str.maketrans(
    {
        **dict.fromkeys("<＜﹤", "‹"),
        **dict.fromkeys(">＞﹥", "›"),
        # Control characters, and the marks that reverse the direction of text.
        **dict.fromkeys(
            map(chr, [*range(32), *range(127, 160), *range(0x202A, 0x202F), *range(0x2066, 0x206A)]), " "
        ),
    }
)
_LONGEST_NAME = 80


def inert(text: str) -> str:
    """On one line and with no angle brackets, so that it can neither begin an item nor open or close a section."""
    return " ".join(
        (
            text
            if text.isprintable() and text.isascii() and not _ANGLE.search(text)
            else text.translate(_INERT)
        ).split()
    )


_ANGLE = re.compile("[<>]")


def fact_line(fact: Fact, time: datetime) -> str:
    return f"- {inert(fact.text)} ({_when(fact, time)})"


def _when(fact: Fact, time: datetime) -> str:
    start = in_words(fact.valid_from, fact.precision, fact.utc_offset)
    if fact.valid_to is None:
        if fact.precision == "said":
            return f"said {start}"
        return start if fact.cardinality == "event" else f"since {start}"
    end = in_words(fact.valid_to, "day", fact.utc_offset)
    return (
        f"ended {end}; held from {start}" if fact.valid_to <= time else f"from {start} until it ends on {end}"
    )


def passage_line(chunk: Chunk, text: str, outdated: str = "") -> str:
    voice = inert(chunk.speaker or chunk.role.title())[:_LONGEST_NAME]
    source = f"{voice}, " if voice else ""
    return f"- {source}{in_words(chunk.at, 'day', chunk.utc_offset)}: {_dated(chunk, inert(text))}{outdated}"


def _dated(chunk: Chunk, text: str) -> str:
    """Spell out "yesterday" where it stands, since a reader would otherwise count from today."""
    if chunk.kind == "json":
        return text
    said = chunk.at.astimezone(timezone(timedelta(seconds=chunk.utc_offset)))
    for span in reversed(find_dates(text, said)):
        if not re.search(r"\d{4}", text[span.start : span.end]) and not span.earliest <= said < span.latest:
            text = f"{text[: span.end]} [{in_words(span.earliest, span.precision, chunk.utc_offset)}]{text[span.end :]}"
    return text


def entity_line(entity: Entity) -> str:
    """Empty if a name is all that is known."""
    notes = [entity.type] if entity.type else []
    if entity.aliases:
        notes.append(f"also called {', '.join(entity.aliases[:5])}")
    return f"- {inert(entity.name)}: {inert('; '.join(notes))}" if notes else ""
