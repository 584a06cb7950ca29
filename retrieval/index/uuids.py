"""UUIDs as two numbers each: a key, which is evenly spread, and the high half, which gives the UUID back."""

import re
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

_Halves = TypeVar("_Halves", int, NDArray[np.uint64])

_CANONICAL = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_LENGTH, _DASHES = 36, (8, 13, 18, 23)
_BITS = (1 << 64) - 1


def split(text: str) -> tuple[int, int] | None:
    """The key and the high half, or None for any text but a UUID in lower case with its dashes."""
    if not _CANONICAL.fullmatch(text):
        return None
    high, low = divmod(int(text.replace("-", ""), 16), 1 << 64)
    key = low ^ _mixed(high)
    return key - (key >> 63 << 64), high


def split_all(texts: Sequence[str]) -> tuple[NDArray[np.int64], NDArray[np.uint64]] | None:
    """As `split`, many times faster, if all are UUIDs."""
    if set(map(len, texts)) != {_LENGTH}:
        return None
    joined, dashes = "".join(texts), "-" * len(texts)
    digits = joined.replace("-", "")
    if len(digits) != 32 * len(texts) or any(joined[place::_LENGTH] != dashes for place in _DASHES):
        return None
    try:
        data = bytes.fromhex(digits)
    except ValueError:
        return None
    if data.hex() != digits:
        return None
    high, low = np.frombuffer(data, ">u8").astype(np.uint64).reshape(-1, 2).T
    return (low ^ _mixed(high)).view(np.int64), high


def joined(key: int, high: int) -> str:
    digits = f"{high:016x}{(key & _BITS) ^ _mixed(high):016x}"
    return f"{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}"


def _mixed(high: _Halves) -> _Halves:
    """Callers' UUIDs may count up in either half, and must still get different keys."""
    value: Any = (high ^ 0x9E3779B97F4A7C15) * 0xBF58476D1CE4E5B9 & _BITS
    value = (value ^ value >> 31) * 0x94D049BB133111EB & _BITS
    mixed: _Halves = value ^ value >> 29
    return mixed
