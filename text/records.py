"""JSON records in words: which fields are worth keeping, and the readable line that stands for a record."""

import json
import re
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone
from functools import lru_cache
from typing import Any

from hitherto.text.clean import clean
from hitherto.text.dates import in_words, parse_time
from hitherto.text.lexicon import words

_URL = re.compile(r"[a-z][a-z+]{1,15}://\S*|git@\S+|/(?:v\d+|api)/\S+")
_HEX = re.compile(r"(?:\w{3,6}[:=])?[0-9a-f]{32,}")
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|[-_./:@]")
_EPOCH = re.compile(r"\d{10}(?:\d{3})?")
_PAIR = re.compile(r'"([^"\\]{1,60})"\s*:\s*("(?:[^"\\]|\\.)*+"?|\[[^\[\]{}]*+\]|[-\w.]++)')
_FEW_FIELDS = 12  # in a record this small, an empty or false field is news
_MAX_LABEL_LENGTH = 120


def load(content: str) -> Any:
    """The JSON's value, or None. A number that is not whole is kept as it is spelled."""
    try:
        return json.loads(content, parse_float=str, strict=False)
    except (ValueError, RecursionError):
        return None


@lru_cache(4096)
def spaced(key: str) -> str:
    """ "payment failed" for "payment_failed" or "paymentFailed"."""
    return " ".join(_WORD_BREAK.sub(" ", key).lower().split()) or key


def is_plumbing(label: str, value: str) -> bool:
    """Whether the field is for machines: bookkeeping, a secret, a URL or a hash."""
    last = label.rpartition(" ")[2]
    if label in words("records", "bookkeeping") or label in words("records", "secrets"):
        return True
    if last in ("url", "urls", "uri", "href") or _URL.fullmatch(value):
        return "website" not in label
    if last in words("records", "identifiers"):
        return False
    return bool(_HEX.fullmatch(value)) or (last in words("records", "hashes") and len(value) > 15)


def readable_value(label: str, value: str, utc_offset: int) -> str:
    """A Unix time as a date, and anything else as it is."""
    parts = label.split()
    if _EPOCH.fullmatch(value) and not words("records", "times").isdisjoint(parts):
        time = None if parts[-1] in words("records", "identifiers") else parse_time(value)
        return moment_in_words(time, utc_offset) if time else value
    return value


def moment_in_words(time: datetime, utc_offset: int) -> str:
    """The day, and the time of day unless it is midnight."""
    local, day = time.astimezone(timezone(timedelta(seconds=utc_offset))), in_words(time, "day", utc_offset)
    return f"{day} at {local:%H:%M %Z}" if local.hour or local.minute else day


def record_line(value: Any, utc_offset: int = 0) -> str:
    """A record as "label: value; label: value", without its plumbing."""
    fields = [field for field in _fields(value) if not is_plumbing(*field[1:])]
    if len(fields) > _FEW_FIELDS:
        fields = [field for field in fields if field[2] not in ("none", "false")]
    pieces = (
        f"{parent} {label}: {readable_value(label, text, utc_offset)}".lstrip(" :")
        for parent, label, text in fields
    )
    return str(clean(" ".join("; ".join(pieces).split())))


def without_json(text: str, utc_offset: int = 0) -> str:
    """A record's line for JSON, or for a piece that was cut out of some. Other text stays as it is."""
    if text[:1] in ("{", "[") and isinstance(value := load(text), dict | list):
        return record_line(value, utc_offset)
    pairs = list(_PAIR.finditer(text))
    if 3 * sum(len(pair[0]) for pair in pairs) < len(" ".join(text.split())):
        return text
    values = (load(pair[2]) or load(f'{pair[2]}"') or pair[2].strip('"') for pair in pairs)
    return record_line([{pair[1]: value} for pair, value in zip(pairs, values, strict=True)], utc_offset)


def _fields(record: Any) -> Iterator[tuple[str, str, str]]:
    """Each plain value, with the labels of the object around it and of its own field."""
    waiting = [("", "", record)]
    while waiting:
        parent, label, value = waiting.pop()
        if not isinstance(value, dict | list):
            yield parent, label, _spelled(value)
        elif is_plumbing(label, ""):
            continue
        elif isinstance(value, dict):
            around = parent if label in words("records", "plain wrappers") else label
            waiting += [(around, spaced(key[:_MAX_LABEL_LENGTH]), value[key]) for key in reversed(value)]
        elif any(isinstance(item, dict | list) for item in value):
            waiting += [(parent, label, item) for item in reversed(value)]
        else:
            kept = (text for text in map(_spelled, value) if not is_plumbing(label, text))
            yield parent, label, ", ".join(kept) or "none"


def _spelled(value: Any) -> str:
    if value is None or value == "":
        return "none"
    return str(value).lower() if isinstance(value, bool) else str(value)
