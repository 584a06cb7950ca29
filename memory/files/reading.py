"""What every format's reader is given, and what it returns."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from typing import Any, Literal
from zoneinfo import ZoneInfo

from hitherto.errors import InvalidInput
from hitherto.text.dates.written import DateOrder

Format = Literal["json", "csv", "text"]


class Unreadable(InvalidInput):
    """No option would make the file readable. In a folder or an archive it is skipped, and listed."""


@dataclass(frozen=True)
class Options:
    """The user's options for reading files."""

    format: Format | None = None
    encoding: str | None = None
    date_order: DateOrder | None = None
    zone: tzinfo = UTC
    speaker: str | None = None
    thread: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)  # by episode field; "" if there is none


@dataclass
class InputFile:
    """One file, and what its reader should tell the user about it."""

    name: str
    options: Options
    notes: list[str] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)  # by what they are, in the plural

    def error(self, place: int | str, cause: object) -> InvalidInput:
        return InvalidInput(f"{self.where(place)}: {cause}")

    def where(self, place: int | str) -> str:
        return f"{self.name}, line {place}" if place else self.name

    def refusal(self, cause: str) -> "Unreadable":
        return Unreadable(f"{self.name}: {cause}")

    @contextmanager
    def expecting(self, what: str) -> Iterator[None]:
        """Around the reading of an export, in which any key may be missing or of another type."""
        try:
            yield
        except (ArithmeticError, AttributeError, LookupError, OSError, RecursionError, TypeError, ValueError):
            raise self.error("", f"looks like {what}, but its messages are damaged") from None

    def report(self) -> list[str]:
        counts = ", ".join(f"{what} ({count:,})" for what, count in self.left_out.items() if count)
        return [*self.notes, f"{self.name}: left out {counts}"] if counts else self.notes

    def note(self, text: str) -> None:
        if (note := f"{self.name}: {text}") not in self.notes:
            self.notes.append(note)


@dataclass(frozen=True)
class FormerEpisode:
    """A message as it was stored by releases that read its export as any other JSON."""

    id: str
    content: str
    thread: str | None = None  # needed if the id is unique only in its chat


@dataclass
class Row:
    """An episode's fields, as the file spells their values."""

    place: int | str  # its line, and its item number if several rows share that line
    fields: dict[str, Any]
    chat: int = 0  # numbers the conversations of a file that gives them no names
    title: str = ""  # of a paragraph: the line that stands before it in its episode
    lines: tuple[str, ...] = ()  # of a paragraph, to which more may be added later
    chat_name: str = ""  # names its thread but plays no part in its id, since a chat can be renamed
    former: FormerEpisode | None = None


def parse_zone(name: str) -> tzinfo:
    try:
        if re.fullmatch(r"[+-]\d\d(:?\d\d)?", name):
            return datetime.fromisoformat(f"2000-01-01T00:00{name}").tzinfo or UTC
        return UTC if name.upper() == "UTC" else ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise InvalidInput("--timezone: must be like Europe/Berlin or +02:00") from None
