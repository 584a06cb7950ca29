"""Writes a payload's value as a person would: money in its currency, and times as dates."""

from datetime import datetime
from decimal import Decimal, InvalidOperation
from typing import Any

from hitherto.ingest.mappings.schema import FieldRule
from hitherto.text.dates import in_words, parse_time
from hitherto.text.records import moment_in_words, record_line

_SYMBOLS = {"USD": "$", "GBP": "£", "EUR": "€", "JPY": "¥", "INR": "₹"}
# Digits after the point where there are not two, as Stripe counts them. It gives ISK and UGX two.
_DIGITS = {
    **dict.fromkeys(("BIF", "CLP", "DJF", "GNF", "JPY", "KMF", "KRW", "MGA"), 0),
    **dict.fromkeys(("PYG", "RWF", "VND", "VUV", "XAF", "XOF", "XPF"), 0),
    **dict.fromkeys(("BHD", "JOD", "KWD", "OMR", "TND"), 3),
}
_MAX_AMOUNT = 10**18


def spelled(value: Any) -> str:
    if isinstance(value, dict | list):
        return record_line(value)
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value).strip()


def written(value: Any, rule: FieldRule, currency: str, utc_offset: int) -> str:
    """A value that is not of the rule's type is kept as it came."""
    text = spelled(value)
    if not text:
        return ""
    if rule.type == "lowercase":
        text = text.lower().replace("_", " ")
    elif rule.type in ("date", "time") and (time := parse_time(text, utc_offset)):
        text = _date(time, utc_offset) if rule.type == "date" else moment_in_words(time, utc_offset)
    elif rule.type in ("money", "cents"):
        text = _money(text, currency.upper(), rule.type == "cents")
    return f"{text} {rule.unit}" if rule.unit else text


def _date(time: datetime, utc_offset: int) -> str:
    """Systems write a bare date as midnight in some zone. It must not slip into the day before."""
    offset = time.utcoffset()
    is_bare = offset is not None and not (time.hour or time.minute or time.second)
    return in_words(
        time, "day", int(offset.total_seconds()) if offset is not None and is_bare else utc_offset
    )


def _money(text: str, currency: str, in_cents: bool) -> str:
    try:
        amount = Decimal(text)
    except InvalidOperation:
        return text
    if not amount.is_finite() or amount.copy_abs() > _MAX_AMOUNT:
        return text
    if not currency:
        return f"{text} in the currency's smallest unit" if in_cents else text
    digits = _DIGITS.get(currency, 2)
    amount = amount.scaleb(-digits) if in_cents else amount
    # A price for each unit can be a fraction of a cent.
    number = f"{abs(amount):,.{digits if round(amount, digits) == amount else 6}f}"
    sign = "-" * (amount < 0)
    return f"{sign}{_SYMBOLS[currency]}{number}" if currency in _SYMBOLS else f"{sign}{number} {currency}"
