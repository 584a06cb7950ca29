"""The date and time that open a line of a chat, as a phone in any locale writes them."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, timezone
from itertools import pairwise
from typing import get_args

from hitherto.files.reading import InputFile
from hitherto.text.dates.written import DateOrder
from hitherto.text.lexicon import headings

_DATE = r"(?P<a>\d{1,4})(?P<mark>[./-]) ?(?P<b>\d\d?)[./-] ?(?P<c>\d{1,4})(?!\d)"
_CLOCK = r"(?P<hour>\d\d?)(?:[:.]| ?h ?)(?P<minute>\d\d)(?:[:.](?P<second>\d\d)(?:\.\d{1,6})?)?"
_AFTER = r"(?P<after>[^\d\[\]:–-]{0,22}?)(?P<zone>[+-]\d\d:?\d\d)?"
_DATE_FIRST = rf"{_DATE}(?P<before>[^\d\[\]:]{{1,22}}){_CLOCK}{_AFTER}"
_SPELLED = r"(?P<spelled>(?:\d\d? [A-Za-z]{3,9}\.?,?|[A-Za-z]{3,9}\.? \d\d?,?) \d{4})"
# The first that fits a file is used for all of it, since a message may quote lines of another layout.
LAYOUTS = [
    re.compile(pattern)
    for pattern in (
        rf"\[{_DATE_FIRST}\]:? (?:- )?",  # iOS
        rf"{_DATE_FIRST} [–-] ",  # Android
        rf"{_DATE}(?P<before>,? ){_CLOCK}(?P<after> ?[AaPp]\.? ?[Mm]\.?|)(?P<zone>): ",  # iOS, before 2018
        rf"\[(?P<before>[^\d\[\]:]{{0,8}}){_CLOCK}{_AFTER}, {_DATE}\] ",  # copied from WhatsApp on a computer
        rf"\[?{_SPELLED}(?P<before>,? (?:at )?){_CLOCK}{_AFTER}(?:\]| [–-]) ",
        rf"{_DATE}(?P<before>,? |T){_CLOCK}(?P<after> ?[AaPp][Mm]|Z|)(?P<zone>[+-]\d\d:?\d\d)?[ \t]+",
    )
]
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_BUDDHIST_ERA = 543


@dataclass(frozen=True)
class Stamp:
    line: int
    found: re.Match[str]

    def day(self, order: DateOrder) -> date | None:
        try:
            return date(*self._numbers(order))
        except ValueError:
            return None

    def _numbers(self, order: DateOrder) -> tuple[int, int, int]:
        if spelled := self.found.groupdict().get("spelled"):
            numbers = [int(digits) for digits in re.findall(r"\d+", spelled)]
            return numbers[1], _MONTHS.index(re.sub(r"[^a-z]", "", spelled.lower())[:3]) + 1, numbers[0]
        a, b, c = self.found.group("a", "b", "c")
        # A year of four digits at the front leaves no doubt, whatever the option says.
        written, month, day = {"dmy": (c, b, a), "mdy": (c, a, b), "ymd": (a, b, c)}[
            "ymd" if len(a) == 4 else order
        ]
        year = int(written) + (2000 if len(written) == 2 else 0)
        if year < 1970:
            raise ValueError
        return year - _BUDDHIST_ERA if year > 2500 else year, int(month), int(day)

    def clock(self, source: InputFile) -> time:
        words = re.sub(
            r"[.,;،、]|(?<=\b[ap]\.) (?=m\.)", "", " ".join(self.found.group("before", "after")).lower()
        )
        known = headings("day_periods")
        periods = {known.get(word) for word in words.split()} - {"filler"}
        hour, minute, second = (int(part or 0) for part in self.found.group("hour", "minute", "second"))
        zone = timezone(timedelta()) if "utc" in periods else None
        periods -= {"utc"}
        if None in periods and hour <= 12:
            cause = "has a word that may mean morning or afternoon: export it with a 24-hour clock"
            raise source.error(self.line, f"{self.found[0].strip(' -:[]')!r} {cause}")
        if hour <= 12 and (period := next(iter(periods), None)):
            afternoon = {"am": False, "pm": True, "noon": not 6 <= hour < 12, "night": 6 <= hour < 12}[period]
            hour = hour % 12 + 12 * afternoon
        try:
            offset = self.found["zone"] and time.fromisoformat(f"00:00{self.found['zone']}").tzinfo
            return time(hour, minute, second, tzinfo=offset or zone or source.options.zone)
        except ValueError:
            raise source.error(self.line, f"{self.found[0].strip(' -:[]')!r} is not a time") from None


def read_stamps(stamps: list[Stamp], source: InputFile) -> list[datetime]:
    days = _days(stamps, source)
    return [datetime.combine(day, stamp.clock(source)) for day, stamp in zip(days, stamps, strict=True)]


def _days(stamps: list[Stamp], source: InputFile) -> list[date]:
    given = source.options.date_order
    orders: tuple[DateOrder, ...] = (given,) if given else get_args(DateOrder)
    readings = {order: [stamp.day(order) for stamp in stamps] for order in orders}
    whole = {order: list(filter(None, days)) for order, days in readings.items() if all(days)}
    if not whole:
        stamp = stamps[max(days.index(None) for days in readings.values())]
        cause = (
            f"does not fit --date-order {given}" if given else "is not a day in the order of those above it"
        )
        raise source.error(stamp.line, f"{stamp.found[0].strip(' -:[]')!r} {cause}")
    # A chat runs forwards.
    backwards = {order: sum(later < day for day, later in pairwise(days)) for order, days in whole.items()}
    whole = {order: days for order, days in whole.items() if backwards[order] == min(backwards.values())}
    if len({tuple(days) for days in whole.values()}) > 1:
        whole = _usual(whole, stamps[0], source)
    if len({tuple(days) for days in whole.values()}) > 1:
        place = next(n for n in range(len(stamps)) if len({days[n] for days in whole.values()}) > 1)
        choices = (f"--date-order {o} for {days[place].day} {days[place]:%B %Y}" for o, days in whole.items())
        written = stamps[place].found[0].strip(" -:[]")
        raise source.error(stamps[place].line, f"{written!r} is ambiguous: give {', or '.join(choices)}")
    return next(iter(whole.values()))


def _usual(
    readings: dict[DateOrder, list[date]], first: Stamp, source: InputFile
) -> dict[DateOrder, list[date]]:
    """Few locales put a year of two digits first, and few put the month first between dots."""
    unusual = {"ymd", "mdy"} if first.found["mark"] == "." else {"ymd"}
    usual = {order: days for order, days in readings.items() if order not in unusual} or readings
    if len(usual) == 1:
        day = next(iter(usual.values()))[0]
        source.note(f"its first day was read as {day.day} {day:%B %Y}; --date-order reads it another way")
    return usual
