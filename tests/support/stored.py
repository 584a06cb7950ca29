"""Records of any kind, made from its type hints, so that a new kind is tested without a word here."""

from dataclasses import MISSING, fields
from datetime import UTC, datetime, timedelta
from types import NoneType
from typing import Literal, get_args, get_origin

NOON = datetime(2024, 2, 29, 12, tzinfo=UTC)

AWKWARD = [
    "",
    " padded ",
    'O\'Brien said "hi" \\ \\u0041 \\',
    "`}) DETACH DELETE n //",
    "'); DROP TABLE fact; --",
    ":Entity:Fact $graph {id} %s ?",
    "line\r\nbreak\ttab\x1f",
    "日本語 🙂 é e\u0301 \u202e \uffff",
    "null",
    "007",
    "#1:0",
    "[1, 2]",
    '{"a": 1}',
    "2024-02-29T12:00:00Z",
]


def blank(kind, id, /, **values):
    """A record with defaults where it has them, and else the least that will do."""
    required = [each for each in fields(kind) if each.default is MISSING and each.default_factory is MISSING]
    return kind(**{**{each.name: _least(each.type) for each in required}, "id": id, **values})


def filled(kind, id, text):
    """A record with every field set, and no two fields of one type alike."""
    values = {each.name: _most(each.type, text, number) for number, each in enumerate(fields(kind))}
    return kind(**{**values, "id": id})


def comparable(hits):
    """Stores give rows in different orders, and so sums over them differ in their last digits."""
    return [hit.model_dump() | {"score": _Close(hit.score)} for hit in hits]


class _Close(float):
    def __eq__(self, other):
        return abs(self - other) < 1e-4


def _least(hint):
    if get_origin(hint) is Literal:
        return get_args(hint)[0]
    if NoneType in get_args(hint):
        return None
    return NOON if hint is datetime else (get_origin(hint) or hint)()


def _most(hint, text, number):
    if get_origin(hint) is Literal:
        return get_args(hint)[-1]
    if NoneType in get_args(hint):
        return _most(get_args(hint)[0], text, number)
    return {
        str: text + "." * (number - 1),
        int: 2**40 + number,
        float: number + 0.1,
        bool: True,
        bytes: bytes(range(256)) + text.encode(),
        datetime: NOON + timedelta(microseconds=number),
        tuple: (text, str(number)),
        dict: {text: [1, 0.1, 2**70, None, True, {"deep": {"er": [text, [], {}]}}], "number": number},
    }[get_origin(hint) or hint]
