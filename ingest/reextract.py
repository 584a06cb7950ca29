"""Queues episodes that were extracted by another extractor, or under another ontology or mapping."""

from typing import Protocol, runtime_checkable

from hitherto.graph.records import Chunk, Episode, Job, Vector
from hitherto.graph.stores.base import Writer
from hitherto.ingest.extractors.base import EXPLICIT_VERSION, ExtractionContext, Extractor
from hitherto.ingest.mappings.apply import map_episode, version_of
from hitherto.ingest.mappings.library import Mappings
from hitherto.ingest.pipeline.chunking import chunk_episode
from hitherto.ingest.pipeline.own_words import own_words
from hitherto.ingest.queue.jobs import WAITING, requeue


@runtime_checkable
class _VersionedByGraph(Protocol):
    """An extractor whose version depends on the graph's ontology."""

    def version_in(self, context: ExtractionContext) -> str: ...


def version_for(extractor: Extractor, context: ExtractionContext) -> str:
    return extractor.version_in(context) if isinstance(extractor, _VersionedByGraph) else extractor.version


def requeue_unread(writer: Writer, version: str, mappings: Mappings, uses_mappings: bool) -> list[str]:
    """Queue the episodes that this version has not extracted. A second run queues only what is left."""
    versions, rechunked = {}, set()
    for episode in writer.find(Episode, kind="json"):
        if uses_mappings:
            versions[episode.id] = version_of(map_episode(own_words(episode), mappings), version)
        if _rechunk(writer, episode, mappings):
            rechunked.add(episode.id)
    unread = [
        job
        for job in writer.find(Job)
        if job.id in rechunked or job.extractor not in (versions.get(job.id, version), EXPLICIT_VERSION)
    ]
    # What a stopped run left in the queue is part of this run, which must wait for it too.
    left = [job.id for job in unread if job.state in WAITING and job.extractor]
    again = [job for job in unread if job.state not in WAITING or job.id in rechunked]
    return list(dict.fromkeys(left + requeue(writer, again)))


def _rechunk(writer: Writer, episode: Episode, mappings: Mappings) -> bool:
    """Store the episode's lines as these mappings word them, and say whether that changed any."""
    old, new = writer.find(Chunk, "position", episode=episode.id), chunk_episode(episode, mappings)
    if [chunk.text for chunk in old] == [chunk.text for chunk in new]:
        return False
    writer.remove(Vector, owner=[chunk.id for chunk in old])
    writer.remove(Chunk, id=[chunk.id for chunk in old[len(new) :]])
    writer.put(new)
    return True
