"""Adds the episodes of files to a graph, in as many batches as it takes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import TypeVar

from hitherto import Conflict, ExtractionFailed, Graph, NotFound
from hitherto.errors import Overloaded
from hitherto.files.episodes import FileEpisode, Lookup, StoredEpisode, id_taken
from hitherto.schemas.requests import MAX_BATCH_SIZE

T = TypeVar("T")

_BATCH_CHARACTERS = 1_000_000  # so that a batch is also a request of modest size


def store_entries(graph: Graph, entries: Sequence[FileEpisode]) -> int:
    """Queue the episodes, and return how many were new. If one's id is taken, none is stored."""
    stored = _lookup(graph)
    entries = [entry.unstored(stored) for entry in entries]
    parts = _batches(entries)
    if len(parts) > 1:
        # Each batch is all or none, so find id conflicts before the first batch is stored.
        # Sending again what is stored changes nothing, and is refused if the content differs.
        for batch in _batches([entry for entry in entries if entry.has_own_id and stored(entry.id)]):
            _add(graph, batch)
    return sum(_add(graph, batch) for batch in parts or [[]])


def batches(items: Iterable[T], size: Callable[[T], int]) -> Iterator[list[T]]:
    batch: list[T] = []
    characters = 0
    for item in items:
        if batch and (len(batch) == MAX_BATCH_SIZE or characters + size(item) > _BATCH_CHARACTERS):
            yield batch
            batch, characters = [], 0
        batch.append(item)
        characters += size(item)
    if batch:
        yield batch


def when_there_is_room(graph: Graph, write: Callable[[], T]) -> T:
    """Run a write. If the graph's backlog is full, wait until it has been processed and try again."""
    try:
        return write()
    except Overloaded:
        with suppress(ExtractionFailed):  # a failed episode must not stop the rest of the load
            graph.wait()
        return write()


def _batches(entries: Sequence[FileEpisode]) -> list[list[FileEpisode]]:
    return list(batches(entries, lambda entry: len(entry.episode.content)))


def _add(graph: Graph, batch: Sequence[FileEpisode]) -> int:
    try:
        episodes = [entry.episode for entry in batch]
        return when_there_is_room(graph, partial(graph.add_episodes, episodes, wait=False)).added
    except Conflict as error:
        named = str(error).split()[1:2]
        if entry := next((entry for entry in batch if entry.id in named), None):
            raise id_taken(entry, f"in {graph.name}") from None
        raise


def _lookup(graph: Graph) -> Lookup:
    @cache
    def is_empty() -> bool:
        try:
            return not graph.status().episodes
        except NotFound:
            return True

    def stored(id: str) -> StoredEpisode | None:
        try:
            return None if is_empty() else graph.episode(id)
        except NotFound:
            return None

    return stored
