"""Parses times in the fields of a JSON record. A doubtful value is taken to be no time."""

import re
from datetime import UTC, datetime, timedelta, timezone
from email.utils import parsedate_to_datetime

from hitherto.text.dates.finder import find_dates

# 1990 to 2100. A smaller number is more likely a count or an id.
_EPOCH_SECONDS = (631_152_000, 4_102_444_800)
_EPOCH = re.compile(r"[0-9]{9,19}(?:\.[0-9]+)?")
_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")
CJK_DATE = re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]")
_CLOCK = re.compile(r"(?:,| at| -)? (\d\d?):(\d\d)(?::(\d\d))? ?([ap]m)?", re.IGNORECASE)
_ZONE = re.compile(
    r"(?P<time>.*\d:\d\d(?:\.\d+)?(?: ?[ap]m)?+) ?"
    r"(?:(?:utc|gmt)? ?(?P<sign>[+-])(?P<hours>\d\d??):?(?P<minutes>\d\d)?|\(?(?P<name>[a-z]{1,4})\)?)",
    re.IGNORECASE,
)
# Only names that mean one thing. CST, IST and BST each mean several.
ZONE_HOURS = {"UTC": 0, "GMT": 0, "Z": 0, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9}
ZONE_HOURS |= {"EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}


def parse_time(value: object, utc_offset: int = 0) -> datetime | None:
    """The instant that a field names, or None. A time without a zone is at `utc_offset`.

    It reads ISO 8601, dates with a year that can be read only one way, and Unix time in seconds or in
    milli-, micro- or nanoseconds. A day, month or year stands for its first instant.
    """
    zone = timezone(timedelta(seconds=utc_offset))
    if isinstance(value, str) and _EPOCH.fullmatch(value):
        value = float(value)
    try:
        if isinstance(value, int | float):
            return _from_epoch(value)
        if not isinstance(value, str) or len(value) > 64 or not (time := _from_text(value.strip(), zone)):
            return None
    except (ValueError, OverflowError):
        return None
    # Systems write the first and last years of the calendar for "never".
    return (time if time.tzinfo else time.replace(tzinfo=zone)) if 1 < time.year < 9999 else None


def _from_epoch(number: float) -> datetime | None:
    for scale in (1, 10**3, 10**6, 10**9):
        if _EPOCH_SECONDS[0] <= number / scale < _EPOCH_SECONDS[1]:
            return datetime.fromtimestamp(number / scale, UTC)
    return None


def _from_text(text: str, zone: timezone) -> datetime | None:
    text = CJK_DATE.sub(r"\1-\2-\3", text)
    try:
        time = datetime.fromisoformat(re.sub(" ?(?:UTC|GMT|z)$", "Z", text))
        return None if text.isdigit() and not 1900 <= time.year < 2100 else time
    except ValueError:
        if not _YEAR.search(text):
            return None
    if (zoned := _ZONE.fullmatch(text)) and (own := _zone(zoned)):
        local = _from_text(zoned["time"], own) or _from_mail(f"{zoned['time']} UTC")
        return local.replace(tzinfo=own) if local else None
    return _from_mail(text) or _spelled(text, zone)


def _zone(found: re.Match[str]) -> timezone | None:
    if found["name"]:
        hours = ZONE_HOURS.get(found["name"].upper())
        return None if hours is None else timezone(timedelta(hours=hours))
    offset = timedelta(hours=int(found["hours"]), minutes=int(found["minutes"] or 0))
    return timezone(-offset if found["sign"] == "-" else offset)


def _from_mail(text: str) -> datetime | None:
    """The form of a mail header, whose standard gives a meaning to a few more zones, such as CST."""
    if not re.fullmatch(r"(?:\w{3}, )?\d\d? \w{3} \d{4} [\d:]{5,8} (?:[A-Z]{1,3}T|UTC)", text):
        return None
    time = parsedate_to_datetime(text)
    return time if time.tzinfo else None


def _spelled(text: str, zone: timezone) -> datetime | None:
    clock = _CLOCK.search(text)
    if clock and clock.end() == len(text):
        text = text[: clock.start()]
    spans = find_dates(text, datetime(2000, 1, 1, tzinfo=zone))
    if not spans or spans[0].role != "at" or (spans[0].start, spans[0].end) != (0, len(text)):
        return None
    if not clock:
        return spans[0].earliest
    hour = int(clock[1]) % 12 + 12 * (clock[4].lower() == "pm") if clock[4] else int(clock[1])
    return spans[0].earliest.replace(hour=hour, minute=int(clock[2]), second=int(clock[3] or 0))
