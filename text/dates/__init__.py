"""Dates in English text and in JSON fields. Pure rules: no clock, locale or model."""

from hitherto.text.dates.finder import DateSpan, find_dates
from hitherto.text.dates.periods import end_in_words, in_words
from hitherto.text.dates.timestamps import parse_time

__all__ = ["DateSpan", "end_in_words", "find_dates", "in_words", "parse_time"]
