"""Has the current extractor read what another one read before."""

from hitherto.graph.records import Job
from hitherto.graph.store import Writer
from hitherto.ingest import stated
from hitherto.ingest.queue import requeue


def requeue_unread(writer: Writer, version: str) -> list[str]:
    """Each job keeps the version that last read it, so a second run takes up only what is left."""
    jobs = writer.find(Job, state=["done", "failed"])
    return requeue(writer, [job for job in jobs if job.extractor not in (version, stated.VERSION)])
