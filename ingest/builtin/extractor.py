"""The built-in extractor."""

from collections.abc import Sequence

from hitherto.graph.records import Episode
from hitherto.ingest.extractor import Draft, Known, Name, Reading
from hitherto.models.protocols import Embedder


class BuiltinExtractor:
    version = "builtin-1"
    batch_size = 64

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder

    def read(self, episodes: Sequence[Episode], known: Known) -> Reading:
        reading = Reading()
        for episode in episodes:
            if episode.kind == "json":
                from hitherto.ingest.builtin.records import read_records

                reading.drafts += read_records(episode, known, lambda text, speaker: [])
            elif episode.content.startswith("I live in "):
                place = episode.content.removeprefix("I live in ").rstrip(".")
                reading.drafts.append(
                    Draft(
                        episode=episode.id,
                        subject=Name(episode.voice or "User"),
                        relation="lives in",
                        object=Name(place),
                        text=f"{episode.voice} lives in {place}.",
                        quote=episode.content,
                        cardinality="single",
                        current=True,
                    )
                )
        return reading
