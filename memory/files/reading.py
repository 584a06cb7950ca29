"""What every format's reader is given, and what it returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from typing import Any, Literal

from hitherto.errors import InvalidInput
from hitherto.text.dates.written import DateOrder

Format = Literal["json", "csv", "text"]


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

    def error(self, place: int | str, cause: object) -> InvalidInput:
        return InvalidInput(f"{self.where(place)}: {cause}")

    def where(self, place: int | str) -> str:
        return f"{self.name}, line {place}"

    def note(self, text: str) -> None:
        if (note := f"{self.name}: {text}") not in self.notes:
            self.notes.append(note)


@dataclass
class Row:
    """An episode's fields, as the file spells their values."""

    place: int | str  # its line, and its item number if several rows share that line
    fields: dict[str, Any]
    chat: int = 0  # numbers the conversations of a file that gives them no names
    title: str = ""  # of a paragraph: the line that stands before it in its episode
    lines: tuple[str, ...] = ()  # of a paragraph, to which more may be added later
