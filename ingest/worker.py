"""Does one batch of a graph's queued work at a time."""

import logging
import threading
import traceback
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime

from hitherto import meters
from hitherto.errors import ConfigurationError, HithertoError, NotFound, Unavailable
from hitherto.graph.records import Chunk, Job, Note
from hitherto.graph.store import Store, Writer
from hitherto.ingest import queue
from hitherto.ingest.batch import Batch
from hitherto.ingest.cues import CueMatcher
from hitherto.ingest.embedding import embed_records, put_vectors, unembedded
from hitherto.ingest.extractor import Extractor
from hitherto.ingest.queue import Shift
from hitherto.ingest.view import Finder, GraphView
from hitherto.models.protocols import Embedder

log = logging.getLogger(__name__)

# An extractor that reads one episode at a time is cheap, and would spend longer committing than reading.
_SHARED_COMMIT = 32

_Commit = Callable[[Writer], None]


@dataclass
class Worker:
    store: Store
    finder: Finder
    extractor: Extractor
    matcher: CueMatcher
    embedder_for: Callable[[str], Embedder]
    clock: Callable[[], datetime]
    lease_seconds: float

    def step(self, graph: str) -> bool:
        """Work on the graph's next batch; False if there is none, or another worker has the graph.

        An outage or a wrong setting is noted in the graph and raised. The episodes go on waiting.
        """
        shift = self._begin(graph)
        if shift is None:
            return False
        view = GraphView(self.store, self.finder, shift.graph, shift.episodes)
        try:
            with self._renewing(shift):
                commit = self._embed(shift) if shift.jobs[0].state == "new" else self._read(shift, view)
                self._end(shift, view, commit)
            meters.count("episodes", "embedded" if shift.jobs[0].state == "new" else "read", len(shift.jobs))
        except queue.Stale:
            self._end(shift, view, lambda writer: queue.give_back(writer, shift))
        except (Unavailable, ConfigurationError) as error:
            outage = str(error)
            meters.count("failures", "outage")
            self._end(shift, view, lambda writer: queue.give_back(writer, shift, outage))
            raise
        except (KeyboardInterrupt, SystemExit):
            self._end(shift, view, lambda writer: queue.give_back(writer, shift))
            raise
        except NotFound:
            raise
        except Exception as error:
            cause = _cause(error)
            meters.count("failures", "batch")
            self._end(shift, view, lambda writer: queue.fail(writer, shift, cause))
        return True

    def _begin(self, graph: str) -> Shift | None:
        with self.store.read(graph) as reader:
            if queue.is_leased(reader) or not reader.rows(Job, ["id"], limit=1, state=queue.WAITING):
                return None
        size = self.extractor.batch_size if self.extractor.batch_size > 1 else _SHARED_COMMIT
        owner = uuid.uuid4().hex
        return self.store.write(graph, lambda writer: queue.begin(writer, owner, self.lease_seconds, size))

    def _embed(self, shift: Shift) -> _Commit:
        embedder = self.embedder_for(shift.graph.embedder)
        with self.store.read(shift.graph.id) as reader:
            chunks = unembedded(
                reader, embedder.name, reader.find(Chunk, episode=[job.id for job in shift.jobs])
            )
        with meters.timed("embed_episodes"):
            vectors = embed_records(embedder, chunks)

        def commit(writer: Writer) -> None:
            queue.finish(writer, shift)
            put_vectors(writer, chunks, vectors)
            writer.put(
                replace(job, state="embedded", tried=False, attempts=0, error="") for job in shift.jobs
            )

        return commit

    def _read(self, shift: Shift, view: GraphView) -> _Commit:
        batch = Batch(view, shift.episodes, shift.jobs)
        with meters.timed("extract"):
            batch.prepare(self.extractor, self.matcher, self.embedder_for(shift.graph.embedder))

        def commit(writer: Writer) -> None:
            queue.finish(writer, shift)
            batch.commit(writer, self.clock())
            writer.remove(Note, id=queue.OUTAGE)

        return commit

    def _end(self, shift: Shift, view: GraphView, commit: _Commit) -> None:
        def work(writer: Writer) -> None:
            commit(writer)
            queue.add_usage(writer, view.usage)

        with meters.timed("commit"):
            self.store.write(shift.graph.id, work)
        for name, amount in view.usage.items():
            meters.count("usage", name, amount)

    @contextmanager
    def _renewing(self, shift: Shift) -> Iterator[None]:
        """Keep the lease through a slow model call, so that it can be short and lapse soon after a crash."""
        over = threading.Event()

        def renew() -> None:
            while not over.wait(self.lease_seconds / 3):
                with suppress(HithertoError):
                    self.store.write(shift.graph.id, lambda w: queue.renew(w, shift, self.lease_seconds))

        threading.Thread(target=renew, name="hitherto-lease", daemon=True).start()
        try:
            yield
        finally:
            over.set()


def _cause(error: Exception) -> str:
    # An arbitrary error's message may quote the episode, so the log gets only where it happened.
    log.warning(
        "a batch failed with %s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
    )
    return str(error) if isinstance(error, HithertoError) else f"{type(error).__name__}: {error}"[:500]
