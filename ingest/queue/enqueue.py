"""Stage 1: stores episodes and queues them."""

from collections.abc import Sequence
from dataclasses import replace

from hitherto.errors import Conflict
from hitherto.graph.records import Episode, Job, Thread
from hitherto.graph.stores.base import Writer
from hitherto.ingest.mappings.library import Mappings
from hitherto.ingest.pipeline.chunking import chunk_episode
from hitherto.ingest.queue import spans


def accept(writer: Writer, episodes: Sequence[Episode], mappings: Mappings | None = None) -> list[Episode]:
    """Store the episodes that are new, and return them. They can be found by keyword at once."""
    seen = writer.by_id(Episode, (episode.id for episode in episodes))
    last = writer.rows(Job, ["sequence"], order="-sequence", limit=1)
    sequence = last[0][0] if last else 0
    new = []
    for episode in episodes:
        if episode.id not in seen:
            sequence += 1
            seen[episode.id] = replace(episode, sequence=sequence)
            new.append(seen[episode.id])
        elif (seen[episode.id].kind, seen[episode.id].content) != (episode.kind, episode.content):
            raise Conflict(f"id: {episode.id} is already an episode with other content")
    writer.put(new)
    writer.put(chunk for episode in new for chunk in chunk_episode(episode, mappings))
    writer.put(
        Job(id=e.id, sequence=e.sequence, state="embedded" if e.kind == "fact" else "new") for e in new
    )
    _update_threads(writer, new)
    spans.note_queued(writer.graph.id, [episode.sequence for episode in new])
    return new


def _update_threads(writer: Writer, episodes: Sequence[Episode]) -> None:
    times = {episode.thread: episode.recorded_at for episode in episodes if episode.thread}
    stored = writer.by_id(Thread, times)
    writer.put(
        replace(stored[id], updated_at=now)
        if id in stored
        else Thread(id=id, recorded_at=now, updated_at=now)
        for id, now in times.items()
    )
