"""Periods of the calendar, and how to say them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, timezone
from typing import Literal

from dateutil.relativedelta import relativedelta

from hitherto.text.dates.vocabulary import MONTH_NAMES
from hitherto.text.precision import Precision

DateRole = Literal["at", "since", "until", "during"]


@dataclass(frozen=True, slots=True)
class Period:
    earliest: datetime
    latest: datetime
    precision: Precision
    role: DateRole | None = None  # set when the words settle it, whatever preposition comes first
    floating: bool = False  # it recurs, so which occurrence is meant was a guess
    weak: bool = False  # the words are a date only where one is expected, as after a preposition


def midnight(time: datetime) -> datetime:
    return time.replace(hour=0, minute=0, second=0, microsecond=0)


def days(start: datetime, count: int = 1) -> Period:
    start = midnight(start)
    return Period(start, start + timedelta(count), "week" if count > 2 else "day")


def months(anchor: datetime, year: int, month: int, count: int = 1, precision: Precision = "month") -> Period:
    start = datetime(year, month, 1, tzinfo=anchor.tzinfo)
    return Period(start, start + relativedelta(months=count), precision)


def day_of(anchor: datetime, year: int, month: int, day: int) -> Period:
    return days(datetime(year, month, day, tzinfo=anchor.tzinfo))


def calendar_unit(anchor: datetime, unit: str, step: int) -> Period:
    """The week, weekend, month, quarter or year that is `step` away from the anchor's."""
    if unit in ("week", "weekend"):
        monday = anchor + timedelta(7 * step - anchor.weekday())
        return days(monday, 7) if unit == "week" else days(monday + timedelta(5), 2)
    length = {"month": 1, "quarter": 3, "year": 12}[unit]
    year, month = divmod(((anchor.year * 12 + anchor.month - 1) // length + step) * length, 12)
    return months(anchor, year, month + 1, length, "year" if unit == "year" else "month")


def recurrence(make: Callable[[int], Period], anchor: datetime, which: str) -> Period:
    """Choose one occurrence of a yearly period; `make` gives the one in a year.

    "past" and "future" accept the one in progress; "last" and "next" do not.
    """
    forward = which in ("next", "future")
    for step in range(-1, 9):  # far enough to find a 29 February
        try:
            period = make(anchor.year + (step if forward else -step))
        except ValueError:
            continue
        edge = period.earliest if which in ("next", "past") else period.latest
        if (edge > anchor) == forward:
            return replace(period, floating=which in ("past", "future"))
    raise ValueError("no such date")


def part_of(period: Period, part: str) -> Period:
    """The early, middle or late third of a period; or its very start or end."""
    start, length = period.earliest, (period.latest - period.earliest).days
    if length < 3:
        return period
    by_months = length > 80
    size = relativedelta(months=round(length / 91)) if by_months else relativedelta(days=length // 3)
    if part in ("start", "beginning", "end"):
        size = relativedelta(months=1) if by_months else relativedelta(days=min(length // 3, 3))
    precision: Precision = "month" if by_months else period.precision
    if part in ("early", "start", "beginning"):
        return replace(period, latest=start + size, precision=precision)
    if part in ("late", "end"):
        return replace(period, earliest=period.latest - size, precision=precision)
    return replace(period, earliest=start + size, latest=period.latest - size, precision=precision)


def end_in_words(end: datetime, precision: Precision | None, inclusive: bool) -> str:
    """In its own zone. An `inclusive` end comes just after the period named: "until March" is 1 April."""
    named = end - timedelta(microseconds=1) if inclusive and precision != "moment" else end
    return in_words(named, precision or "day", int((end.utcoffset() or timedelta()).total_seconds()))


def in_words(time: datetime, precision: Precision, utc_offset: int = 0) -> str:
    """A time, no more exactly than it is known. A winter goes by the year in which it began."""
    try:
        time = time.astimezone(timezone(timedelta(seconds=utc_offset)))
    except OverflowError:  # the first or last day of the calendar
        return in_words(time.replace(tzinfo=timezone(timedelta())), precision)
    if precision == "year":
        return str(time.year)
    if precision == "season":
        season = ("winter", "spring", "summer", "autumn")[time.month % 12 // 3]
        return f"{season} {time.year - (time.month < 3)}"
    if precision == "week":
        return "the week of " + in_words(time - timedelta(time.weekday()), "day", utc_offset)
    month = f"{MONTH_NAMES[time.month - 1]} {time.year}"
    return month if precision == "month" else f"{time.day} {month}"
