"""The built-in extractor."""

from collections.abc import Sequence

from hitherto.graph.records import Episode
from hitherto.ingest.builtin.cast import Cast
from hitherto.ingest.builtin.grammar.sentences import sentences
from hitherto.ingest.builtin.prose import read_prose
from hitherto.ingest.builtin.records import read_records
from hitherto.ingest.builtin.turns import read_message
from hitherto.ingest.extractor import Draft, Known, Name, Reading
from hitherto.models.protocols import Embedder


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
    return prose(episode.content, Name(episode.speaker, "person") if episode.speaker else None)
