"""Records as flat rows of text, numbers and bytes, the same for every store.

A time is whole microseconds since 1970 in UTC. Tuples and dicts are JSON text. A flag is 0 or 1.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import fields
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar, get_args, get_origin

from hitherto.graph.records import Record

R = TypeVar("R", bound=Record)
Row = tuple[Any, ...]
_Decode = Callable[[Any], Any]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_COLUMNS: dict[type[Record], tuple[str, ...]] = {}
_FILLERS: dict[type[Record], list[tuple[Callable[[Record, Any], None], _Decode | None]]] = {}


def to_micros(time: datetime) -> int:
    return (time - _EPOCH) // _MICROSECOND


def from_micros(micros: int) -> datetime:
    return _EPOCH + timedelta(0, 0, micros)


def encode(value: Any) -> Any:
    if isinstance(value, str):
        return value
    if isinstance(value, datetime):
        return to_micros(value)
    if isinstance(value, tuple | dict):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return int(value) if isinstance(value, bool) else value


def columns(kind: type[Record]) -> tuple[str, ...]:
    if kind not in _COLUMNS:
        _COLUMNS[kind] = tuple(field.name for field in fields(kind))
    return _COLUMNS[kind]


def to_row(record: Record) -> Row:
    return tuple(encode(getattr(record, name)) for name in columns(type(record)))


def from_row(kind: type[R], row: Sequence[Any]) -> R:
    # Several times quicker than the constructor of a frozen class, and every search makes a record a hit.
    record = object.__new__(kind)
    for (put, decode), value in zip(_fillers(kind), row, strict=True):
        put(record, value if decode is None or value is None else decode(value))
    return record


def _fillers(kind: type[Record]) -> list[tuple[Callable[[Record, Any], None], _Decode | None]]:
    """For each field, what sets its slot and what decodes its value."""
    if kind not in _FILLERS:
        _FILLERS[kind] = [(getattr(kind, field.name).__set__, _decoder(field.type)) for field in fields(kind)]
    return _FILLERS[kind]


def _decoder(hint: Any) -> _Decode | None:
    if datetime in (hint, *get_args(hint)):
        return from_micros
    if get_origin(hint) is tuple:
        return lambda text: () if text == "[]" else tuple(json.loads(text))
    if get_origin(hint) is dict:
        return lambda text: {} if text == "{}" else json.loads(text)
    return bool if hint is bool else None
