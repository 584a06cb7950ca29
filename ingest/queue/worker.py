"""Processes a graph's queue, one batch at a time."""

import logging
import threading
import traceback
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime

from hitherto import metrics, tracing
from hitherto.errors import ConfigurationError, HithertoError, NotFound, Unavailable
from hitherto.graph.records import Chunk, Job, Note
from hitherto.graph.stores.base import Store, Writer
from hitherto.ingest.pipeline.batch import Batch
from hitherto.ingest.pipeline.embedding import embed_records, put_vectors, unembedded
from hitherto.ingest.pipeline.graph_view import GraphView, SimilaritySearch
from hitherto.ingest.pipeline.stages import Stages
from hitherto.ingest.queue import jobs, spans
from hitherto.ingest.queue.jobs import LeasedBatch
from hitherto.models.protocols import Embedder

log = logging.getLogger(__name__)

# An extractor with a batch size of 1 is cheap, so this many episodes share a commit.
_SHARED_COMMIT = 32

_CommitStep = Callable[[Writer], None]


@dataclass
class Worker:
    store: Store
    search: SimilaritySearch
    stages: Stages
    embedder_for: Callable[[str], Embedder]
    clock: Callable[[], datetime]
    lease_seconds: float

    def step(self, graph: str) -> bool:
        """Work on the graph's next batch; False if there is none, or another worker has the graph.

        An outage or a wrong setting is recorded in the graph and raised. The episodes stay queued.
        """
        leased = self._begin(graph)
        if leased is None:
            return False
        with spans.batch(graph, leased.jobs) as span:
            self._process(leased, span)
        return True

    def _process(self, leased: LeasedBatch, span: tracing.Span) -> None:
        view = GraphView(self.store, self.search, leased.graph, leased.episodes)
        try:
            with self._renewing(leased):
                commit = self._embed(leased) if leased.jobs[0].state == "new" else self._extract(leased, view)
                self._end(leased, view, commit)
            metrics.count(
                "episodes", "embedded" if leased.jobs[0].state == "new" else "read", len(leased.jobs)
            )
        except jobs.Stale:
            self._end(leased, view, lambda writer: jobs.give_back(writer, leased))
        except (Unavailable, ConfigurationError) as error:
            outage = str(error)
            metrics.count("failures", "outage")
            self._end(leased, view, lambda writer: jobs.give_back(writer, leased, outage))
            raise
        except (KeyboardInterrupt, SystemExit):
            self._end(leased, view, lambda writer: jobs.give_back(writer, leased))
            raise
        except NotFound:
            raise
        except Exception as error:
            cause = _cause(error)
            span.fail(type(error).__name__)
            metrics.count("failures", "batch")
            self._end(leased, view, lambda writer: jobs.fail(writer, leased, cause))

    def _begin(self, graph: str) -> LeasedBatch | None:
        with self.store.read(graph) as reader:
            if jobs.is_leased(reader) or not reader.rows(Job, ["id"], limit=1, state=jobs.WAITING):
                return None
        batch_size = self.stages.extractor.batch_size
        size = batch_size if batch_size > 1 else _SHARED_COMMIT
        owner = uuid.uuid4().hex
        return self.store.write(graph, lambda writer: jobs.begin(writer, owner, self.lease_seconds, size))

    def _embed(self, leased: LeasedBatch) -> _CommitStep:
        embedder = self.embedder_for(leased.graph.embedder)
        with self.store.read(leased.graph.id) as reader:
            chunks = unembedded(
                reader, embedder.name, reader.find(Chunk, episode=[job.id for job in leased.jobs])
            )
        with metrics.timed("embed_episodes"):
            vectors = embed_records(embedder, chunks)

        def commit(writer: Writer) -> None:
            jobs.finish(writer, leased)
            put_vectors(writer, chunks, vectors)
            writer.put(
                replace(job, state="embedded", tried=False, attempts=0, error="") for job in leased.jobs
            )

        return commit

    def _extract(self, leased: LeasedBatch, view: GraphView) -> _CommitStep:
        batch = Batch(self.stages, view, leased.episodes, leased.jobs)
        with metrics.timed("extract"):
            batch.prepare(self.embedder_for(leased.graph.embedder))

        def commit(writer: Writer) -> None:
            jobs.finish(writer, leased)
            batch.commit(writer, self.clock())
            writer.remove(Note, id=jobs.OUTAGE)

        return commit

    def _end(self, leased: LeasedBatch, view: GraphView, commit: _CommitStep) -> None:
        def work(writer: Writer) -> None:
            commit(writer)
            jobs.add_usage(writer, view.usage)

        with metrics.timed("commit"):
            self.store.write(leased.graph.id, work)
        for name, amount in view.usage.items():
            metrics.count("usage", name, amount)

    @contextmanager
    def _renewing(self, leased: LeasedBatch) -> Iterator[None]:
        """Renew the lease during slow model calls. It can then be short, and expire soon after a crash."""
        over = threading.Event()

        def renew() -> None:
            while not over.wait(self.lease_seconds / 3):
                with suppress(HithertoError):
                    self.store.write(leased.graph.id, lambda w: jobs.renew(w, leased, self.lease_seconds))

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
