"""Timings and counts from the core. They are discarded unless a server in this process listens.

A timed stage is also a span, if tracing is on.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, Protocol

from hitherto import tracing

Counter = Literal["failures", "usage", "index_cache", "episodes"]


class Listener(Protocol):
    def timed(self, stage: str, seconds: float) -> None: ...

    def counted(self, counter: Counter, kind: str, amount: int) -> None: ...


listeners: list[Listener] = []


@contextmanager
def timed(stage: str) -> Iterator[None]:
    began = time.perf_counter()
    try:
        with tracing.span(f"hitherto.stage.{stage}"):
            yield
    finally:
        for listener in listeners:
            listener.timed(stage, time.perf_counter() - began)


def count(counter: Counter, kind: str, amount: int = 1) -> None:
    """`kind` must be a fixed word: a name from a caller would leak between tenants, and is unbounded."""
    for listener in listeners:
        listener.counted(counter, kind, amount)
