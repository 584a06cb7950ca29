"""Times as people and spreadsheets write them in a file. One that can be read in two ways is refused."""

import re
from collections.abc import Callable
from datetime import date, datetime, timedelta, tzinfo
from typing import Literal

from dateutil import parser

from hitherto.text.dates.timestamps import CJK_DATE, ZONE_HOURS, parse_time

DateOrder = Literal["dmy", "mdy", "ymd"]

_NUMERIC = re.compile(r"(?<![\d:./+-])(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:/])")
# Left to dateutil, "03 04 2025" and "03/04-2025" would be read month first without a word.
_LOOSE = re.compile(r"(?<![\w:./+-])(\d\d?)[ /.-]{1,3}(\d\d?)[ /.,-]{1,3}(\d{4})(?!\d)")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_GROUPED = re.compile(r"\d{1,3}(?:[,.' ]\d{3}){3,}")
_UTC_PREFIX = re.compile(r"\b(?:UTC|GMT) ?(?=[+-]\d)")  # dateutil reads GMT+2 as POSIX does: two hours behind
_ZONE_NAME = re.compile(r" \([^()]*\)$|\[[\w/+-]+\]$")
_SHEET_DAYS = (25_569, 73_051)  # 1970 to 2100, as a spreadsheet counts days
MAX_TIME_LENGTH = 80


def parse_written(text: str, zone: tzinfo, choose_day: Callable[[dict[DateOrder, date]], date]) -> datetime:
    """`choose_day` picks among the days that a date such as 03/04/2025 could be.

    Raises `UnclearTime` with the reason, or ValueError or ArithmeticError if the text is no time at all.
    """
    text = _plain(text)
    if len(text) > MAX_TIME_LENGTH:
        raise ValueError
    if re.fullmatch(r"[\d.,]+e\+?\d+", text, re.IGNORECASE):
        raise UnclearTime("has been rounded by a spreadsheet: format the column as a number, and save again")
    text = re.sub(r"\D", "", text) if _GROUPED.fullmatch(text) else text
    if _NUMBER.fullmatch(text):
        time = _from_number(text.replace(",", "."))
        # Unix time names no zone, and "yesterday" depends on one.
        return time.astimezone(zone) if time.tzinfo else time
    if match := _NUMERIC.search(text):
        return _spelled(
            f"{choose_day(_days(match))} {text[: match.start()]} {text[match.end() :].lstrip(',')}"
        )
    return _spelled(text)


def possible_orders(text: str) -> set[DateOrder]:
    """The orders of day, month and year in which the text's numeric date, if it has one, is a real day."""
    return set(_days(match)) if (match := _NUMERIC.search(_plain(text))) else set()


class UnclearTime(ValueError):
    """Its message is written to follow the value in an error."""


def is_date(value: object) -> bool:
    """Whether it plainly spells a day, in whatever order."""
    if not isinstance(value, str) or len(value) > MAX_TIME_LENGTH:
        return False
    if re.fullmatch(r"[-+\d]*[.,]?\d*|\d{8}\D.*", text := _plain(value)) and not re.match(
        r"\d+-\d\d?-", text
    ):
        return False
    if match := _NUMERIC.match(text):
        short_dotted = match[2] == "." and len(match[4]) == 2  # more likely a version
        return bool(_days(match)) and not short_dotted and not re.search(r"[a-z]{3}", text[match.end() :])
    try:
        return bool(re.search(r"(?<!\d)(19|20)\d\d(?!\d)", text) and _spelled(text))
    except (ValueError, ArithmeticError):
        return False


def _plain(text: str) -> str:
    text = " ".join(text.split()).lstrip("'")
    return text if _NUMERIC.search(text) else _LOOSE.sub(r"\1/\2/\3", text)


def _days(match: re.Match[str]) -> dict[DateOrder, date]:
    first, second, third = match[1], match[3], match[4]
    layouts: dict[DateOrder, str] = {"dmy": f"{third} {second} {first}", "mdy": f"{third} {first} {second}"}
    if len(first) == len(third):
        layouts["ymd"] = f"{first} {second} {third}"
    days = {}
    for order, text in layouts.items():
        year, month, day = map(int, text.split())
        try:
            days[order] = date(year if len(third) == 4 else year + (2000 if year < 69 else 1900), month, day)
        except ValueError:
            continue
    return days


def _from_number(text: str) -> datetime:
    if len(text) in (8, 14) and text.isdigit() and text.startswith(("19", "20")):
        return parser.parse(text)
    if _SHEET_DAYS[0] <= float(text) < _SHEET_DAYS[1]:
        return datetime.fromisoformat("1899-12-30") + timedelta(seconds=round(float(text) * 86_400))
    if time := parse_time(float(text)):
        return time
    raise ValueError


def _spelled(text: str) -> datetime:
    text = CJK_DATE.sub(r"\1-\2-\3 ", text)
    text = re.sub(r"\b([ap])\. ?m\.", r"\1m", _ZONE_NAME.sub("", text), flags=re.IGNORECASE)
    text = re.sub(r"(?<= )(\d\d?)\.(\d\d)(?= ?[apAP][mM]|$)", r"\1:\2", _UTC_PREFIX.sub("", text).strip())
    text = re.sub(r" - (?=\d\d?:)", " ", text)
    if re.match(r"\d{4}[/.-](?:1[3-9]|[2-9]\d)", text):
        raise ValueError  # dateutil would swap day and month
    # What is missing would be taken from the default, so two defaults must give the same.
    one, other = (
        parser.parse(text, default=datetime.fromisoformat(default), tzinfos=_offset)
        for default in ("2000-01-01", "2004-03-03")
    )
    if one != other:
        raise ValueError
    one.utcoffset()  # raises if it is a day or more
    return one


def _offset(name: str | None, seconds: int | None) -> int | None:
    if seconds is not None or name is None:
        return seconds
    if name not in ZONE_HOURS:
        raise UnclearTime(f"has a zone, {name}, that could be several: write its offset, such as +01:00")
    return ZONE_HOURS[name] * 3600
