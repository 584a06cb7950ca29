"""What one `Memory` or `Client` keeps for its chats: turns that wait to be stored, and recent results."""

import atexit
import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

from hitherto import metrics
from hitherto.errors import HithertoError, Overloaded
from hitherto.recent_values import RecentValues

log = logging.getLogger("hitherto.chat")

Step = Literal["recall", "store"]

_MAX_READS, _MAX_WAITING_TURNS = 64, 1000
_CLOSE_SECONDS = 30.0
_CONSEQUENCES = {"recall": "a chat went on without its memory", "store": "a chat's turn was not stored"}


class Failures:
    """Logs and counts what went wrong with the memory, which must not reach the chat."""

    def __init__(self) -> None:
        self.counts = dict.fromkeys(_CONSEQUENCES, 0)
        self._lock = threading.Lock()

    @contextmanager
    def tolerated(self, step: Step) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # another library's message may quote a user
            self.report(step, str(error) if isinstance(error, HithertoError) else type(error).__name__)

    def report(self, step: Step, cause: str) -> None:
        with self._lock:
            self.counts[step] += 1
        metrics.count("failures", f"chat_{step}")
        log.warning("%s: %s", _CONSEQUENCES[step], cause)


@dataclass
class _Write:
    work: Callable[[], None]
    queued_at: float = field(default_factory=time.monotonic)
    done: threading.Event = field(default_factory=threading.Event)


class ChatState:
    """Its threads are daemons and last only while there is work, so a hung store cannot hold up an exit."""

    def __init__(self) -> None:
        self.failures = Failures()
        self.blocks = RecentValues[str](1000, 300)  # by turn, for the further calls of its tool loop
        self.episodes = RecentValues[str](20_000, 86_400)  # by message: the id that it is stored under
        self._reads = threading.BoundedSemaphore(_MAX_READS)
        self._waiting: dict[Hashable, deque[_Write]] = {}  # the first of each is under way
        self._changed = threading.Condition()

    def read(self, work: Callable[[], str]) -> Future[str]:
        """Run `work` on a thread, which the caller is free to stop waiting for."""
        if not self._reads.acquire(blocking=False):
            raise Overloaded(f"{_MAX_READS} earlier calls are still waiting for the memory")
        context = copy_context()  # so that its spans join the caller's
        future: Future[str] = Future()
        future.set_running_or_notify_cancel()

        def run() -> None:
            try:
                future.set_result(context.run(work))
            except Exception as error:
                future.set_exception(error)
            finally:
                self._reads.release()

        threading.Thread(target=run, name="hitherto-recall", daemon=True).start()
        return future

    def write(self, graph: Hashable, work: Callable[[], None]) -> None:
        """Run `work` in the background, after the graph's earlier writes."""
        work = partial(copy_context().run, work)  # the audit log names the request
        with self._changed:
            if sum(map(len, self._waiting.values())) >= _MAX_WAITING_TURNS:
                raise Overloaded(f"{_MAX_WAITING_TURNS:,} earlier turns are still waiting to be stored")
            if graph not in self._waiting:
                threading.Thread(target=self._drain, args=[graph], name="hitherto-store", daemon=True).start()
            if not self._waiting:
                atexit.register(self.close)
            self._waiting.setdefault(graph, deque()).append(_Write(work))

    def wait(self, graph: Hashable, max_age: float | None = None) -> None:
        """Return once the turns that are now waiting are stored, or the oldest has waited `max_age` seconds.

        So neither a graph that never falls silent nor a store that cannot be written holds up the caller.
        """
        with self._changed:
            if not (writes := self._waiting.get(graph)):
                return
            age, last = time.monotonic() - writes[0].queued_at, writes[-1]
        last.done.wait(None if max_age is None else max_age - age)

    def close(self) -> None:
        with self._changed:
            if not self._changed.wait_for(lambda: not self._waiting, _CLOSE_SECONDS):
                log.warning("gave up waiting for the latest turns of %d graphs", len(self._waiting))

    def _drain(self, graph: Hashable) -> None:
        with self._changed:
            writes = self._waiting[graph]
        while True:
            with self.failures.tolerated("store"):
                writes[0].work()
            with self._changed:
                writes.popleft().done.set()
                if not writes:
                    del self._waiting[graph]
                    if not self._waiting:
                        atexit.unregister(self.close)
                    self._changed.notify_all()
                    return
