"""A small cache that threads can share."""

import threading
import time
from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, TypeVar

V = TypeVar("V")


class RecentValues(Generic[V]):
    """A cache with a limit on its size, and on the age of what it returns."""

    def __init__(self, size: int, seconds: float) -> None:
        self._size, self._seconds = size, seconds
        self._values: OrderedDict[Hashable, tuple[float, V]] = OrderedDict()
        self._lock = threading.RLock()

    def get(self, key: Hashable) -> V | None:
        with self._lock:
            until, value = self._values.get(key, (0.0, None))
        return value if until > time.monotonic() else None

    def put(self, key: Hashable, value: V) -> None:
        with self._lock:
            self._values[key] = time.monotonic() + self._seconds, value
            self._values.move_to_end(key)
            if len(self._values) > self._size:
                self._values.popitem(last=False)
