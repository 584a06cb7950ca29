"""The background thread that enforces retention, purges the store's files and saves large indexes."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from hitherto.admin.retention import enforce_retention
from hitherto.auth.roles import Principal
from hitherto.components import Components
from hitherto.errors import HithertoError
from hitherto.services.access import ProjectAccess

log = logging.getLogger(__name__)

# After a task, pause this many times as long as it ran, so that it uses at most 2% of the time.
_PAUSE_FACTOR = 50


@dataclass
class _PeriodicTask:
    do: Callable[[], None]
    seconds: float
    due: float = 0


class MaintenanceThread:
    def __init__(self, components: Components) -> None:
        self._components = components
        self._tasks = [
            _PeriodicTask(self._expire, 600),
            _PeriodicTask(lambda: components.store.purge(force=True), 2),
            _PeriodicTask(lambda: components.retriever.snapshots.save(closing=False), 5),
        ]
        self._lock = threading.Lock()
        self._stopping = threading.Event()
        self._thread: threading.Thread | None = None

    def start(self) -> None:
        with self._lock:
            # A process without workers leaves maintenance to other processes too.
            if self._thread is None and self._components.settings.workers:
                self._thread = threading.Thread(target=self._run, name="hitherto-maintenance", daemon=True)
                self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._thread:
            self._thread.join()

    def _run(self) -> None:
        while not self._stopping.is_set():
            for task in self._tasks:
                if task.due <= time.monotonic():
                    _attempt(task)
            self._stopping.wait(min(task.due for task in self._tasks) - time.monotonic())

    def _expire(self) -> None:
        for project in {graph.project for graph in self._components.store.graphs()}:
            audited = ProjectAccess(self._components, Principal(project, "retention"))
            enforce_retention(audited, lambda: not self._stopping.is_set())


def _attempt(task: _PeriodicTask) -> None:
    began = time.monotonic()
    try:
        task.do()
    except Exception as error:
        log.warning(
            "upkeep is put off: %s", error if isinstance(error, HithertoError) else type(error).__name__
        )
    ended = time.monotonic()
    task.due = ended + max(task.seconds, min(_PAUSE_FACTOR * (ended - began), 3600))
