"""Dates in English text and in JSON fields. Pure rules: no clock, locale or model."""

from hitherto.graph.dates.fields import parse_time
from hitherto.graph.dates.finder import DateSpan, find_dates
from hitherto.graph.dates.periods import in_words

__all__ = ["DateSpan", "find_dates", "in_words", "parse_time"]
