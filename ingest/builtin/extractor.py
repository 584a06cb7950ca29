"""The built-in extractor."""

from collections.abc import Sequence
from functools import cache

from hitherto.graph.records import Episode
from hitherto.ingest.builtin.cast import Cast
from hitherto.ingest.builtin.grammar.sentences import sentences
from hitherto.ingest.builtin.prose import read_prose
from hitherto.ingest.builtin.records import read_records
from hitherto.ingest.builtin.tables import read_tables
from hitherto.ingest.builtin.turns import people_in, read_message
from hitherto.ingest.extractor import Draft, Known, Name, Reading
from hitherto.models.protocols import Embedder

_LONGEST_NOTE = 300


class BuiltinExtractor:
    """Reads English prose by its grammar and JSON by its structure."""

    version = "builtin-1"
    batch_size = 1  # so that each episode is read with the entities of those before it

    def __init__(self, embedder: Embedder | None = None) -> None:
        """Reading needs no embedder. Only the matching of cues does, which comes after."""

    def read(self, episodes: Sequence[Episode], known: Known) -> Reading:
        return Reading([draft for episode in episodes for draft in _read(episode, known)])


def _read(episode: Episode, known: Known) -> list[Draft]:
    def prose(text: str, speaker: Name | None) -> list[Draft]:
        return read_prose(sentences(text), episode, Cast(speaker))

    if episode.kind == "json":
        return read_records(episode, known, prose)
    if episode.kind == "message":
        return read_message(episode, known)
    author = Name(episode.speaker, "person") if episode.speaker else None
    # A short note may go on from the one before it. A document introduces its own people.
    turns = 3 if len(episode.content) <= _LONGEST_NOTE else 0
    cast = Cast(author, cache(lambda: people_in(known.earlier(episode, turns))))
    return [*read_prose(sentences(episode.content), episode, cast), *read_tables(episode)]
