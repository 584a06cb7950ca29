"""Which key or column is which field of an episode."""

import difflib
import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from hitherto.errors import InvalidInput
from hitherto.files.reading import InputFile, Row
from hitherto.schemas.requests import NewEpisode
from hitherto.text.dates.written import is_date

# Other names for each field, best first.
_OTHER_NAMES = {
    "content": "text message body messagetext messagecontent messagebody utterance msg",
    "speaker": "speakername author authorname sender sendername from username user name who",
    "thread": "threadid conversationid conversation sessionid session chatid",
    "at": "timestamp datetime sentat createdat createtime created sent date time when ts",
    "id": "episodeid messageid",
}
NAMES = {field: [field, *_OTHER_NAMES.get(field, "").split()] for field in NewEpisode.model_fields}
ROLES = {
    **dict.fromkeys(("user", "human", "customer"), "user"),
    **dict.fromkeys(("assistant", "ai", "bot", "model", "agent", "gpt"), "assistant"),
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("tool", "function"), "tool"),
}
# A record's other times, such as when it was created, need not be when it was written.
_RECORD_TIMES = ("at", "timestamp", "datetime", "date")
_CLOCK = re.compile(r"\d\d?[:.]\d\d.{0,20}|\d\d? ?[ap]m", re.IGNORECASE)


def fold(key: str) -> str:
    """One spelling for "Sent At", "sent_at" and "sentAt"."""
    return re.sub(r"[\W_]", "", key.casefold())


def parse_columns(given: Iterable[str]) -> dict[str, str]:
    pairs = [choice.partition("=") for choice in given]
    if not all(field in NAMES and equals for field, equals, _ in pairs):
        raise InvalidInput(f"--column: must be FIELD=NAME, where FIELD is one of {', '.join(NAMES)}")
    return {field: name for field, _, name in pairs}


def match_keys(keys: Iterable[str], source: InputFile) -> dict[str, str]:
    """For each field, the key that holds it."""
    chosen = source.options.columns
    folded = {fold(key): key for key in keys}
    found = {field: folded[fold(key)] for field, key in chosen.items() if key and fold(key) in folded}
    free = {name: key for name, key in folded.items() if key not in found.values()}
    for field in NAMES.keys() - chosen.keys():
        if key := next((free[name] for name in NAMES[field] if name in free), None):
            found[field] = key
    return found


def is_episode(keys: Iterable[str], source: InputFile) -> bool:
    """Whether these are the keys of an episode, and not of a business record."""
    keys = list(keys)
    found = match_keys(keys, source)
    others = {fold(key) for key in keys if key not in found.values()} - {"time"}
    if "content" not in found:
        return any(_misspelt_field(name) == "content" for name in others) or (not others and "role" in found)
    named = fold(found["content"]) == "content" or "content" in source.options.columns
    return named or not others or "role" in found or "speaker" in found


def to_row(values: Mapping[str, Any], place: int | str, source: InputFile) -> Row:
    """A key that is no field becomes metadata."""
    if len({fold(key) or key for key in values}) < len(values):
        raise source.error(place, "two keys differ only in their letter case or spacing")
    keys = match_keys(values, source)
    fields = {field: values[key] for field, key in keys.items() if _is_given(values[key])}
    others = {key: value for key, value in values.items() if key not in keys.values() and _is_given(value)}
    _join_clock(fields, others)
    _refuse_likely_fields(keys, others, place, source)
    if "content" not in keys:
        raise source.error(place, "has no content: --column content=NAME says which key holds it")
    if others:
        source.note(f"kept as metadata: {', '.join(sorted(others)[:10])}")
        fields["metadata"] = others | _metadata(fields.get("metadata", {}), place, source)
    elif "metadata" in fields:
        fields["metadata"] = _metadata(fields["metadata"], place, source)
    return Row(place, fields)


def record_row(values: Mapping[str, Any], place: int | str, source: InputFile) -> Row:
    source.note(
        "items with no content field were read as JSON records; for messages, give --column content=NAME"
    )
    folded = {fold(key): value for key, value in values.items()}
    chosen = source.options.columns.get("at")
    times = (folded[name] for name in _RECORD_TIMES if is_time(name, folded.get(name)))
    at = next(times, None) if chosen is None else chosen and folded.get(fold(chosen))
    fields = {"kind": "json", "content": dict(values), **({"at": at} if at else {})}
    _join_clock(fields, dict(values))
    return Row(place, fields)


def is_time(key: str, value: Any) -> bool:
    """A number is a time only under a key that says so."""
    counts = fold(key) in _RECORD_TIMES and re.fullmatch(
        r"([3-6]\d{4}|(19|20)\d{6}|1\d{9,18})(\.\d+)?", str(value)
    )
    return bool(counts) or is_date(value)


def _is_given(value: Any) -> bool:
    return value is not None and not (isinstance(value, str) and not value.strip())


def _join_clock(fields: dict[str, Any], others: dict[str, Any]) -> None:
    """Spreadsheets often keep the date and the time of day apart."""
    key = next((key for key in others if fold(key) == "time"), None)
    if key and "at" in fields and ":" not in str(fields["at"]) and _CLOCK.fullmatch(str(others[key]).strip()):
        fields["at"] = f"{fields['at']} {others.pop(key)}"


def _misspelt_field(name: str) -> str | None:
    close = difflib.get_close_matches(name, ["content", "speaker", "thread", "timestamp"], 1, 0.85)
    return close[0] if close and name not in ("context", "comment") else None


def _refuse_likely_fields(
    keys: Mapping[str, str], others: Mapping[str, Any], place: int | str, source: InputFile
) -> None:
    """Keeping these as metadata would quietly lose who spoke, or date every episode today."""
    settled = {*keys, *source.options.columns}
    for key, value in others.items():
        field = _misspelt_field(fold(key)) or (
            "timestamp" if "at" not in settled and is_date(value) else None
        )
        field = "at" if field == "timestamp" else field
        if field and field not in settled:
            options = f"--column {field}={key!r} if it is, or --column {field}= if not"
            raise source.error(place, f"{key!r} may be the field {field!r}: give {options}")


def _metadata(value: Any, place: int | str, source: InputFile) -> dict[str, Any]:
    try:
        found = json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        found = None
    if not isinstance(found, dict):
        raise source.error(place, "metadata: must be a JSON object")
    return found
