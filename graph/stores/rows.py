"""Records as flat rows of text, numbers and bytes, the same for every store.

A time is whole microseconds since 1970 in UTC. Tuples and dicts are JSON text. A flag is 0 or 1.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import fields
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any, TypeVar, get_args, get_origin

from hitherto.graph.records import Record

R = TypeVar("R", bound=Record)
Row = tuple[Any, ...]
_Decode = Callable[[Any], Any]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_DECODERS: dict[type[Record], list[tuple[str, _Decode]]] = {}


def to_micros(time: datetime) -> int:
    return (time - _EPOCH) // _MICROSECOND


def from_micros(micros: int) -> datetime:
    return _EPOCH + timedelta(microseconds=micros)


def encode(value: Any) -> Any:
    if isinstance(value, str):
        return value
    if isinstance(value, datetime):
        return to_micros(value)
    if isinstance(value, tuple | dict):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return int(value) if isinstance(value, bool) else value


@cache
def columns(kind: type[Record]) -> tuple[str, ...]:
    return tuple(field.name for field in fields(kind))


def to_row(record: Record) -> Row:
    return tuple(encode(getattr(record, name)) for name in columns(type(record)))


def from_row(kind: type[R], row: Sequence[Any]) -> R:
    values = dict(zip(columns(kind), row, strict=True))
    for name, decode in _decoders(kind):
        if values[name] is not None:
            values[name] = decode(values[name])
    return kind(**values)


def _decoders(kind: type[Record]) -> list[tuple[str, _Decode]]:
    if kind not in _DECODERS:
        found = ((field.name, _decoder(field.type)) for field in fields(kind))
        _DECODERS[kind] = [(name, decode) for name, decode in found if decode]
    return _DECODERS[kind]


def _decoder(hint: Any) -> _Decode | None:
    if datetime in (hint, *get_args(hint)):
        return from_micros
    if get_origin(hint) is tuple:
        return lambda text: tuple(json.loads(text))
    if get_origin(hint) is dict:
        return json.loads
    return bool if hint is bool else None
