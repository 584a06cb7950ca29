"""Runs the worker in background threads, or in the thread of a caller who is waiting for it."""

import logging
import random
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import count

from hitherto.errors import ConfigurationError, ExtractionFailed, HithertoError, NotFound, Unavailable
from hitherto.graph.notes import read_note
from hitherto.graph.records import Job
from hitherto.graph.stores.base import Reader
from hitherto.ingest.queue import jobs, spans
from hitherto.ingest.queue.worker import Worker
from hitherto.ingest.summaries.base import Summariser
from hitherto.ingest.summaries.scheduler import Schedule

log = logging.getLogger(__name__)

_IDLE_SECONDS = 0.25
_POLL_SECONDS, _MAX_POLL_SECONDS = 0.02, 0.5
_MAX_PAUSE = 30.0
_PATIENCE_SECONDS = 20.0
_TURN_SECONDS = 1.0  # the most time for one graph's heavy summary tasks


class WorkerPool:
    def __init__(self, worker: Worker, summariser: Summariser, size: int) -> None:
        """With a size of 0 this process extracts nothing, and waits for other processes to do it."""
        self._worker = worker
        self.summariser = summariser
        self.schedule = Schedule(worker.store)
        self.patience = _PATIENCE_SECONDS  # how long to wait for a sign of another process's worker
        self._size = size
        self._threads: list[threading.Thread] = []
        self._lock = threading.Lock()
        self._busy: set[str] = set()
        self._summarising: set[str] = set()
        self._pauses: dict[str, tuple[float, float]] = {}  # by graph in an outage: how long, and until when
        self._wake = threading.Event()
        self._stopping = threading.Event()

    @property
    def alive(self) -> bool:
        return all(thread.is_alive() for thread in self._threads)

    def start(self) -> None:
        """Start the background threads if need be, and wake them."""
        with self._lock:
            while len(self._threads) < self._size:
                self._threads.append(threading.Thread(target=self._run, name="hitherto-worker", daemon=True))
                self._threads[-1].start()
        self._wake.set()

    def stop(self) -> None:
        """Stop once the current batches have finished."""
        self._stopping.set()
        self._wake.set()
        for thread in self._threads:
            thread.join()

    def wait(
        self,
        graph: str,
        episodes: Collection[str] | None = None,
        progress: Callable[[int], None] | None = None,
        bulk: bool = False,
    ) -> None:
        """Return once these episodes, or all, have been extracted and the summaries are up to date.

        `progress` is called with the number left. Without `bulk`, don't wait for summaries queued by a bulk
        import.
        """
        failed = self._wait_for_extraction(graph, episodes, progress)
        with suppress(Unavailable, ConfigurationError):  # the write is kept; its tasks stay queued
            done = self.summariser.catch_up(graph, bulk)
            if self._size and episodes is None:
                self.summariser.rewrite(graph)
            elif not done:
                self.start()
        _raise_failures(failed)

    def _wait_for_extraction(
        self, graph: str, episodes: Collection[str] | None, progress: Callable[[int], None] | None
    ) -> list[Job]:
        """Return the jobs that failed."""
        store, where = self._worker.store, {} if episodes is None else {"id": episodes}
        began, pause = None, _POLL_SECONDS
        last_left, last_sign = 0, time.monotonic()
        while True:
            with store.read(graph) as reader:
                began = reader.graph.revision if began is None else began
                left = reader.count(Job, state=jobs.WAITING, **where)
                if progress:
                    progress(left)
                if not left:
                    return reader.find(Job, "sequence", None, state="failed", **where)
                _raise_outage(reader, began)
                if not self._size and (left != last_left or jobs.is_leased(reader)):
                    last_left, last_sign = left, time.monotonic()
            if not self._size and time.monotonic() - last_sign > self.patience:
                self._require_a_worker()
                last_sign = time.monotonic()
            if not self._process_inline(graph):
                time.sleep(pause)
                pause = min(1.1 * pause, _MAX_POLL_SECONDS)

    def _require_a_worker(self) -> None:
        """Raise, unless the other processes' workers are only busy with other graphs."""
        store = self._worker.store
        for graph in store.waiting_graphs():
            with suppress(NotFound), store.read(graph) as reader:
                if jobs.is_leased(reader):
                    return
        raise _still_waiting(
            f"HITHERTO_WORKERS is 0 here, and no other process has begun on them in {self.patience:g} s"
        )

    def _process_inline(self, graph: str) -> bool:
        try:
            return self._size > 0 and self._step(graph)
        except (Unavailable, ConfigurationError) as error:
            raise _still_waiting(str(error)) from error

    def _run(self) -> None:
        while not self._stopping.is_set():
            self._wake.clear()
            if not self._round() | self._run_summary_tasks():
                # A large pool polls no more often than a small one, and jitter spreads its threads out.
                self._wake.wait(_IDLE_SECONDS * max(1, self._size / 4) * random.uniform(0.5, 1.5))

    def _round(self) -> bool:
        """One batch for each graph in turn, so that a bulk load does not hold up the others."""
        worked = False
        with suppress(Unavailable):
            for graph in self._worker.store.waiting_graphs():
                if not self._stopping.is_set() and not self._is_paused(graph):
                    worked |= self._try(graph, self._step)
        return worked

    def _run_summary_tasks(self) -> bool:
        """Run the summary tasks of the next graph that is due. False if none is."""
        with suppress(Unavailable):
            if turn := self.schedule.next():
                if not self._is_paused(turn[0]):
                    self._try(turn[0], lambda graph: self._summarise(graph, heavy=turn[1]))
                return True
        return False

    def _summarise(self, graph: str, heavy: bool) -> bool:
        """Heavy tasks get one commit's worth of work, and more only while no query comes."""
        slices, until = count(), time.monotonic() + _TURN_SECONDS

        def keep_going() -> bool:
            may = next(slices) == 0 or (self.schedule.quiet and time.monotonic() < until)
            return may and not self._stopping.is_set()

        with self._exclusive(self._summarising, graph) as mine, spans.after_latest_batch(graph):
            if mine:
                self.summariser.catch_up(graph, bulk=False, keep_going=lambda: not self._stopping.is_set())
            if mine and heavy:
                self.summariser.catch_up(graph, keep_going=keep_going)
                self.summariser.rewrite(graph, keep_going=keep_going)
            return mine

    def _is_paused(self, graph: str) -> bool:
        return self._pauses.get(graph, (0, 0))[1] > time.monotonic()

    def _try(self, graph: str, work: Callable[[str], bool]) -> bool:
        try:
            worked = work(graph)
        except NotFound:
            self._pauses.pop(graph, None)
            return False
        except Exception as error:
            pause = min(2 * self._pauses.get(graph, (0.25, 0))[0], _MAX_PAUSE)
            self._pauses[graph] = pause, time.monotonic() + pause
            cause = str(error) if isinstance(error, HithertoError) else type(error).__name__
            log.warning("graph %s waits %.1f s: %s", graph, pause, cause)
            return False
        if worked:  # if another thread had the graph, the outage may still be on
            self._pauses.pop(graph, None)
        return worked

    def _step(self, graph: str) -> bool:
        with self._exclusive(self._busy, graph) as mine:
            return mine and self._worker.step(graph)

    @contextmanager
    def _exclusive(self, busy: set[str], graph: str) -> Iterator[bool]:
        """Yields True if no other thread is doing this work on the graph."""
        with self._lock:
            mine = graph not in busy
            busy.add(graph)
        try:
            yield mine
        finally:
            if mine:
                busy.discard(graph)


def _raise_failures(failed: list[Job]) -> None:
    if failed:
        others = f" and {len(failed) - 1} more" if len(failed) > 1 else ""
        raise ExtractionFailed(
            f"episode {failed[0].id}{others} could not be read, and can be retried: {failed[0].error}"
        )


def _raise_outage(reader: Reader, since: int) -> None:
    outage = read_note(reader, jobs.OUTAGE)
    # A graph that was imported or restored brings the note along, and counts its revisions afresh.
    if outage.get("epoch") == reader.graph.epoch and outage["revision"] > since:
        raise _still_waiting(outage["message"])


def _still_waiting(cause: str) -> Unavailable:
    return Unavailable(f"the episodes are stored, and will be read when this is mended: {cause}")
