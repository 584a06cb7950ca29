"""The turns of a transcript as rows, dated from the start of the conversation if that is known."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import PurePath

from hitherto.files.reading import InputFile, Row

_ZOOM_NAME = re.compile(r"GMT(\d{8})-(\d{6})")
_DAY_IN_NAME = re.compile(r"(?<!\d)((?:19|20)\d\d-[01]\d-[0-3]\d)(?:[ _T](\d\d)[.:_-](\d\d))?")


@dataclass
class Turn:
    line: int
    speaker: str | None
    text: str
    role: str | None = None
    offset: timedelta | None = None  # from the start, or else from midnight


def turn_rows(turns: list[Turn], start: datetime | None, source: InputFile) -> list[Row]:
    if start is None:
        source.note("names no day, so it is dated now: put one such as 2025-03-04 in the file's name")
    rows, offset = [], timedelta()
    for turn in turns:
        offset = offset if turn.offset is None else turn.offset
        fields = {
            # As a message, words of an unknown speaker would be the user's.
            "kind": "message" if turn.speaker or source.options.speaker else "text",
            "content": turn.text,
            "speaker": turn.speaker and turn.speaker[:200],
            "role": turn.role,
            "at": start and start + offset,
            "metadata": {} if turn.offset is None else {"offset": str(turn.offset).partition(".")[0]},
        }
        rows.append(Row(turn.line, {key: value for key, value in fields.items() if value is not None}, 1))
    return rows


def preamble_rows(lines: list[str], start: datetime | None) -> list[Row]:
    """What stands above the first turn, such as a title, is nobody's words."""
    fields = {"kind": "text", "content": "\n".join(lines).strip()}
    return [Row(1, fields | ({"at": start} if start else {}), 1)] if fields["content"] else []


def time_in_name(source: InputFile) -> datetime | None:
    name = PurePath(source.name).name
    with suppress(ValueError):
        if zoom := _ZOOM_NAME.search(name):
            return datetime.fromisoformat(f"{zoom[1]}T{zoom[2]}").replace(tzinfo=UTC)
        if day := _DAY_IN_NAME.search(name):
            written = datetime.fromisoformat(f"{day[1]}T{day[2] or '00'}:{day[3] or '00'}")
            return written.replace(tzinfo=source.options.zone)
    return None


def duration(written: str) -> timedelta:
    """Of 1:02:03.5, or of 02:03."""
    parts = reversed(written.replace(",", ".").split(":"))
    return timedelta(seconds=sum(float(part) * 60**place for place, part in enumerate(parts)))
