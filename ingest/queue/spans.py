"""Joins the worker's spans to the requests that queued its episodes. Nothing is stored for this.

A worker in another process starts a trace of its own. Its span and the request's then share the graph's id
and the episodes' sequence numbers, by which one can be found from the other.
"""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

from hitherto import tracing
from hitherto.graph.records import Job

_SUMMARIES = "summaries"


def note_queued(graph: str, sequences: Sequence[int]) -> None:
    if sequences:
        with tracing.span("hitherto.queued", _attributes(graph, sequences)):
            tracing.hand_over((graph, sequence) for sequence in sequences)


@contextmanager
def batch(graph: str, jobs: Sequence[Job]) -> Iterator[tracing.Span]:
    """In the trace of the batch's first request, and linked to its other requests."""
    embeds, sequences = jobs[0].state == "new", [job.sequence for job in jobs]
    origins = tracing.take_over(((graph, sequence) for sequence in sequences), keep=embeds)
    name = "hitherto.embed_batch" if embeds else "hitherto.read_batch"
    with tracing.span(name, _attributes(graph, sequences), origins=origins) as span:
        if not embeds:
            tracing.hand_over([(graph, _SUMMARIES)])
        yield span


def after_latest_batch(graph: str) -> AbstractContextManager[None]:
    """For the summaries that are rebuilt in the background."""
    return tracing.resumed(tracing.take_over([(graph, _SUMMARIES)]))


def _attributes(graph: str, sequences: Sequence[int]) -> tracing.Attributes:
    return {
        "hitherto.graph.id": graph,  # random, unlike its name
        "hitherto.episodes": len(sequences),
        "hitherto.sequence.first": min(sequences),
        "hitherto.sequence.last": max(sequences),
    }
