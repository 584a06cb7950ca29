"""Times in a request, which must be ISO 8601. Importing this does not load the date parser.

The two lenient parsers are in `dates`. They differ from this one, and from each other, in what they do with
a doubtful value: `timestamps` takes a JSON field for no time at all, and `written` reports it to the user.
"""

from contextlib import suppress
from datetime import UTC, date, datetime
from typing import Any


def parse_iso(value: Any) -> datetime:
    """A time from ISO 8601 text, a date or a datetime. Raises ValueError."""
    if isinstance(value, date):
        value = value.isoformat()
    try:
        time = datetime.fromisoformat(value)
    except (TypeError, ValueError):
        raise ValueError("must be an ISO 8601 time, such as 2025-04-28T09:00:00+02:00") from None
    return checked_time(time)


def parse_end(value: Any) -> datetime | None:
    """As `parse_iso`. Many systems write the calendar's last year for "no end", and that is None too."""
    if isinstance(value, date):
        value = value.isoformat()
    if isinstance(value, str) and value.startswith("9999"):
        with suppress(ValueError):
            datetime.fromisoformat(value)
            return None
    return None if value is None else parse_iso(value)


def checked_time(time: datetime) -> datetime:
    """The time, in UTC if it names no zone. Raises ValueError if a change of zone could overflow its year."""
    if not 2 <= time.year <= 9998:
        raise ValueError("the year must be from 2 to 9998")
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def to_utc(time: datetime) -> datetime:
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
