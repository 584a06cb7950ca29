"""What the readers of conversations share."""

import unicodedata
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from hitherto.files.fields import fold
from hitherto.files.reading import FormerEpisode, InputFile, Row

NOTICES = "system notices"
TEXTLESS = "messages with no text"
ATTACHMENTS = "attachments"


def message(
    place: int | str,
    text: str,
    speaker: str | None,
    at: datetime | str | None,
    chat_name: str,
    *,
    is_bot: bool = False,
    former: FormerEpisode | None = None,
    **metadata: Any,
) -> Row:
    """The role is always given, so that a person who is called Ai or Agent keeps their name."""
    fields = {
        "content": text,
        "role": "assistant" if is_bot else "user",
        "speaker": speaker and speaker[:200],
        "at": at,
        "metadata": {key: value for key, value in metadata.items() if value},
    }
    given = {key: value for key, value in fields.items() if value is not None}
    return Row(place, given, 1, chat_name=chat_name, former=former)


def with_text(rows: Iterable[Row], source: InputFile) -> list[Row]:
    rows = list(rows)
    kept = [row for row in rows if row.fields["content"].strip()]
    source.left_out[TEXTLESS] += len(rows) - len(kept)
    return kept


def unix_time(seconds: float | str, source: InputFile) -> datetime:
    return datetime.fromtimestamp(float(seconds), source.options.zone)


def type_of(value: object) -> str:
    """One spelling of a message's type, for an export that has been through another tool."""
    return fold(unicodedata.normalize("NFKC", str(value)))


def first_of(items: object) -> dict[str, Any]:
    """The first object of a list, by which an export is recognised."""
    return items[0] if isinstance(items, list) and items and isinstance(items[0], dict) else {}


def link(label: str, url: str) -> str:
    address = url.removeprefix("mailto:").removeprefix("tel:")
    return label if label and label in address else f"{label} ({address})" if label else address
