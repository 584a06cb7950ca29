"""Transcripts in plain text: lines of `Name: words`, or a line with a name and a time above each turn."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta

from hitherto.files.chats.captions import read_captions
from hitherto.files.chats.speakers import speaker_of
from hitherto.files.chats.turns import Turn, duration, preamble_rows, time_in_name, turn_rows
from hitherto.files.chats.whatsapp import read_chat
from hitherto.files.fields import ROLES
from hitherto.files.reading import InputFile, Row
from hitherto.files.times import FileTimeParser
from hitherto.text.dates.written import is_date

_CLOCK = r"(?P<clock>\d\d?:\d\d(?::\d\d)?)(?:\.\d{1,3})?(?: ?(?P<half>[AaPp])[Mm])?"
_NAME = r"(?P<name>[^:：\t]{1,60}?)"
_COLON = r"(?: ?:[*_]{0,2}(?:\s+|$)|：)"
_OPENINGS = [
    re.compile(pattern)
    for pattern in (
        rf"{_CLOCK}\s+From\s+{_NAME}(?:\s+[Tt]o\s+[^:]{{1,60}})?\s*:\s*",  # Zoom's chat
        rf"[\[(]?{_CLOCK}[\])]?(?: [–-])?\s+{_NAME}{_COLON}",
        rf"{_NAME} ?[\[(]{_CLOCK}[\])][*_]{{0,2}}(?:{_COLON}|$)",
        rf"{_NAME}\s+{_CLOCK}$",  # Teams and Otter
        rf"{_NAME}{_COLON}",
    )
]
_PERSONAL = re.compile(
    r"\bI\b|(?i:\b(?:i['’]\w+|me|my|we|our|you|your|hi|hello|hey|thanks|yes|yeah|ok)(?![\w-]))|\?(?!\S)|？"
)
_SENTENCE = re.compile(r"(?:\S \S.*[.!]|[。！])$")
_DATE_LINE = re.compile(r"[#*\s]*(?:(?i:date|when|recorded|started)\W{1,4})?(.*?)[*\s]*")
_HEADING = re.compile(r"#{1,6} |```")
_FIELD = re.compile(r"[\w-]{1,30}(?: [\w-]{1,30})?: ")
_MAX_LINES = 10  # of a turn, on average
_MAX_PREAMBLE = 15  # lines above the first turn


@dataclass(frozen=True)
class _Opening:
    line: int
    name: str
    role: str | None
    clock: str | None
    half: str | None
    rest: str


def read_transcript(
    text: str, source: InputFile, start: datetime | None = None, with_dates: bool = True
) -> list[Row] | None:
    """The messages of any conversation that is kept as text, or None if it is not one.

    `start` is when it began, for one that says so neither in its text nor in its name. Without
    `with_dates`, those that it gives are passed over.
    """
    start, text = time_in_name(source) or start, re.sub("[\xa0\u202f\u2009]", " ", text)
    rows = read_captions(text, start, source)
    rows = read_chat(text, source, with_dates) if rows is None else rows
    return _read_turns(text.split("\n"), start, source, with_dates) if rows is None else rows


def _read_turns(
    lines: list[str], start: datetime | None, source: InputFile, with_dates: bool
) -> list[Row] | None:
    openings = _speakers_only([found for n, line in enumerate(lines) if (found := _opening(n, line.strip()))])
    if len(openings) < 2:
        return None
    ends = [*(opening.line for opening in openings[1:]), len(lines)]
    said = [[o.rest, *lines[o.line + 1 : end]] for o, end in zip(openings, ends, strict=True)]
    turns = [
        Turn(o.line + 1, o.name, "\n".join(s).strip(), o.role) for o, s in zip(openings, said, strict=True)
    ]
    preamble = [line.strip() for line in lines[: openings[0].line] if line.strip()]
    if len(preamble) > _MAX_PREAMBLE or not _is_conversation(turns, openings):
        return None
    start = (_stated_start(preamble, source) if with_dates else None) or start
    if _set_offsets(turns, openings) and start:
        start = start.replace(hour=0, minute=0, second=0, microsecond=0)
    source.note(f"read as a conversation of {_named(turns)}; --format text reads it as prose")
    return [*preamble_rows(preamble, start), *turn_rows([turn for turn in turns if turn.text], start, source)]


def _opening(number: int, line: str) -> _Opening | None:
    if ":" not in line[:100] and "：" not in line[:100]:
        return None
    for pattern in _OPENINGS:
        if (found := pattern.match(line[:200])) and (speaker := speaker_of(found["name"])):
            clock, half = (found.groupdict().get(key) for key in ("clock", "half"))
            return _Opening(number, *speaker, clock, half, line[found.end() :])
    return None


def _speakers_only(openings: list[_Opening]) -> list[_Opening]:
    """Leaves out lines inside a turn that only look like the start of another."""
    if 2 * sum(bool(opening.clock) for opening in openings) > len(openings):
        return [opening for opening in openings if opening.clock]
    counts = Counter(opening.name for opening in openings)
    # An assistant's answers are full of lists such as "Paris: three days".
    strict = any(ROLES.get(name.lower()) == "assistant" for name in counts)
    names_stand_alone = 2 * sum(not opening.rest for opening in openings) > len(openings)

    def speaks(opening: _Opening) -> bool:
        if opening.name.lower() in ROLES or opening.role or counts[opening.name] > 1:
            return True
        doubtful = strict or opening.name.islower() or not (opening.rest or names_stand_alone)
        return not doubtful or opening is openings[0] or bool(_PERSONAL.search(opening.rest))

    return [opening for opening in openings if not opening.clock or opening.rest if speaks(opening)]


def _is_conversation(turns: list[Turn], openings: list[_Opening]) -> bool:
    """A form, a glossary or a file of settings has words before colons too."""
    counts = Counter(opening.name.lower() for opening in openings)
    roles = {ROLES.get(name) for name in counts if name != "model"}  # which is more often a setting
    if {"user", "assistant"} <= roles and any(" " in turn.text for turn in turns):
        return True
    further = [line for turn in turns for line in turn.text.split("\n")[1:] if line.strip()]
    if any(map(_HEADING.match, further)) or len(further) > _MAX_LINES * len(turns):
        return False  # a document that quotes a few lines
    if 2 * sum(bool(_FIELD.match(line)) for line in further) > len(turns):
        return False  # the names are some of a form's many fields
    personal = sum(bool(_PERSONAL.search(turn.text[:300])) for turn in turns)
    sentences = sum(bool(_SENTENCE.search(turn.text[-100:])) or "?" in turn.text for turn in turns)
    alternates = len(counts) > 1 and len(turns) >= 1.5 * len(counts)
    if alternates or all(opening.clock for opening in openings):
        return 4 * personal >= len(turns) or 2 * sentences >= len(turns)
    # With nobody who speaks twice, most of the turns must open like speech.
    opening_words = sum(bool(_PERSONAL.search(turn.text.partition("\n")[0][:300])) for turn in turns)
    return 2 * opening_words >= len(turns) and sum(turn.text.count("\n\n") for turn in turns) <= len(turns)


def _stated_start(preamble: list[str], source: InputFile) -> datetime | None:
    for line in preamble:
        if len(line) < 100 and (found := _DATE_LINE.fullmatch(line)) and is_date(found[1]):
            return FileTimeParser(source, [found[1]]).read(found[1], 1)
    return None


def _set_offsets(turns: list[Turn], openings: list[_Opening]) -> bool:
    """Returns whether the times are those of a clock. A recording's begin like 00:07 or 1:30."""
    leading = [opening.clock.partition(":")[0] for opening in openings if opening.clock]
    is_time_of_day = (
        bool(leading) and len(leading[0]) == 2 and leading[0] != "00" and max(map(int, leading)) < 24
    )
    on_the_clock = is_time_of_day or any(opening.half for opening in openings)
    days, last = timedelta(), timedelta()
    for turn, opening in zip(turns, openings, strict=True):
        if not opening.clock:
            continue
        offset = duration(
            f"{opening.clock}:00" if on_the_clock and opening.clock.count(":") == 1 else opening.clock
        )
        if opening.half:
            offset = offset % timedelta(hours=12) + timedelta(hours=12 * (opening.half in "Pp"))
        if on_the_clock and last - offset > timedelta(hours=12):
            days += timedelta(days=1)  # past midnight
        turn.offset, last = days + offset, offset
    return on_the_clock


def _named(turns: list[Turn]) -> str:
    names = list(dict.fromkeys(turn.speaker or "" for turn in turns))
    return ", ".join(names[:10]) + (f" and {len(names) - 10} more" if len(names) > 10 else "")
