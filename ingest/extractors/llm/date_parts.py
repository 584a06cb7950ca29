"""Works out a date from the parts that the model read in a time expression of any language."""

from datetime import datetime, timedelta

from dateutil.relativedelta import relativedelta

from hitherto.ingest.extractors.llm.schema import DateParts
from hitherto.text.dates.periods import Period, calendar_unit, day_of, days, midnight, months, recurrence


def period_of(parts: DateParts, said: datetime, ahead: bool) -> Period | None:
    """None if the parts name no time. `ahead` says which way to look for a date that recurs."""
    try:
        period = _period(parts, said, ahead)
    except (ValueError, OverflowError):  # 31 June; 9999 years ago
        return None
    return period if period and 1 < period.earliest.year <= period.latest.year < 9999 else None


def _period(parts: DateParts, said: datetime, ahead: bool) -> Period | None:
    if parts.year:
        return _in_year(parts, said, parts.year + 2000 * (0 < parts.year < 100))
    if parts.unit != "none" and (period := _relative(parts, said)):
        return period
    if parts.month:
        return recurrence(lambda year: _in_year(parts, said, year), said, "future" if ahead else "past")
    if parts.day or parts.weekday:
        return _nearest_day(parts, said, ahead)
    return None


def _in_year(parts: DateParts, said: datetime, year: int) -> Period:
    if parts.month and parts.day:
        return day_of(said, year, parts.month, parts.day)
    return months(said, year, parts.month) if parts.month else months(said, year, 1, 12, "year")


def _relative(parts: DateParts, said: datetime) -> Period | None:
    """None if the other parts say more, as a month does beside the unit "day"."""
    moved = said + _length(parts.unit) * (parts.offset or parts.step)
    if parts.month:
        return _in_year(parts, said, moved.year) if parts.unit == "year" else None
    if parts.day:
        return day_of(said, moved.year, moved.month, parts.day) if parts.unit == "month" else None
    if 1 <= parts.weekday <= 7:
        return days(moved + timedelta(parts.weekday - moved.isoweekday())) if parts.unit == "week" else None
    if parts.unit == "day" or parts.unit == "none":
        return days(moved)
    if parts.offset:
        return Period(midnight(moved), midnight(moved) + timedelta(1), parts.unit)
    return calendar_unit(said, parts.unit, parts.step)


def _length(unit: str) -> relativedelta:
    if unit in ("day", "week"):
        return relativedelta(days=7 if unit == "week" else 1)
    return relativedelta(months=12 if unit == "year" else 1)


def _nearest_day(parts: DateParts, said: datetime, ahead: bool) -> Period | None:
    """ "The 5th" may be today, but nobody calls today "Monday"."""
    dates = (said + timedelta(n if ahead else -n) for n in range(0 if parts.day else 1, 63))
    fits = (d for d in dates if (d.day == parts.day if parts.day else d.isoweekday() == parts.weekday))
    return next(map(days, fits), None)
