"""Reads the times in one file, and says where in it a bad one is."""

from collections.abc import Iterable
from datetime import date, datetime
from typing import get_args

from hitherto.files.reading import InputFile
from hitherto.text.dates.written import (
    MAX_TIME_LENGTH,
    DateOrder,
    UnclearTime,
    parse_written,
    possible_orders,
)


class FileTimeParser:
    """Reads the times of one file, in which 25/04/2025 settles what 03/04/2025 means."""

    def __init__(self, source: InputFile, values: Iterable[object]) -> None:
        self._source = source
        given = source.options.date_order
        self._orders: set[DateOrder] = {given} if given else set(get_args(DateOrder))
        for value in () if given else values:
            if isinstance(value, str):
                self._orders = self._orders & possible_orders(value) or self._orders

    def read(self, value: object, place: int | str) -> datetime:
        try:
            zone = self._source.options.zone
            time = value if isinstance(value, datetime) else parse_written(str(value), zone, self._day)
        except UnclearTime as error:
            raise self._source.error(place, f"{str(value)[:MAX_TIME_LENGTH]!r} {error}") from None
        except (ValueError, ArithmeticError):
            cause = "is not a time with a day, month and year, such as 2025-04-28 09:00"
            raise self._source.error(place, f"{str(value)[:MAX_TIME_LENGTH]!r} {cause}") from None
        return time if time.tzinfo else time.replace(tzinfo=self._source.options.zone)

    def _day(self, possible: dict[DateOrder, date]) -> date:
        days = {day for order, day in possible.items() if order in self._orders}
        if len(days) == 1:
            return days.pop()
        if not possible:
            raise ValueError
        if not days and self._source.options.date_order:
            raise UnclearTime(f"does not fit --date-order {self._source.options.date_order}")
        if not days:
            raise UnclearTime(
                "is in a file whose dates put day and month in different orders: see --date-order"
            )
        choices = (
            f"--date-order {o} for {d.day} {d:%B %Y}" for o, d in possible.items() if o in self._orders
        )
        raise UnclearTime(f"is ambiguous: give {', or '.join(choices)}")
