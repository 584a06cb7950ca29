"""Lets the queries of one graph run side by side, as long as they read the same version of it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from hitherto.graph.stores.base import GraphInfo, Reader, Store

_may_wait = ContextVar("may_wait", default=True)


class WouldWait(BaseException):
    """The query would have to wait for an index, and was told not to. Like a cancellation, it is no error."""


@contextmanager
def without_waiting() -> Iterator[None]:
    """Within this, a query raises `WouldWait` rather than load an index, update one, or wait for either."""
    token = _may_wait.set(False)
    try:
        yield
    finally:
        _may_wait.reset(token)


def may_wait() -> bool:
    return _may_wait.get()


def about_to_wait() -> None:
    if not _may_wait.get():
        raise WouldWait


class Gate:
    """All who are inside have one version.

    So an index is either at that version, and nobody changes it, or behind, and nobody reads it.
    """

    def __init__(self) -> None:
        self._changed = threading.Condition(threading.Lock())
        self._version: GraphInfo | None = None
        self._inside = 0

    @contextmanager
    def read(self, store: Store, graph: str) -> Iterator[Reader]:
        while True:
            before = self._version
            with store.read(graph) as reader:
                if self._enter(reader.graph, before):
                    try:
                        yield reader
                    finally:
                        self._leave()
                    return
            about_to_wait()
            with self._changed:
                while self._inside and self._version is before:
                    self._changed.wait()

    def _enter(self, version: GraphInfo, before: GraphInfo | None) -> bool:
        with self._changed:
            if version != self._version:
                # If the gate moved on while the store was being opened, the indexes may be ahead of it.
                if self._inside or self._version is not before:
                    return False
                self._version = version
            self._inside += 1
            return True

    def _leave(self) -> None:
        with self._changed:
            self._inside -= 1
            if not self._inside:
                self._changed.notify_all()
