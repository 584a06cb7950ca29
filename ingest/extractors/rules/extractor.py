"""The built-in extractor."""

from collections.abc import Sequence
from functools import cache

from hitherto.graph.records import Episode
from hitherto.ingest.extractors.base import EntityRef, ExtractedClaim, ExtractionContext, ExtractionResult
from hitherto.ingest.extractors.json import read_records
from hitherto.ingest.extractors.rules.coreference import CoreferenceState
from hitherto.ingest.extractors.rules.read_ahead import ReadAhead
from hitherto.ingest.extractors.rules.read_message import people_in, read_message
from hitherto.ingest.extractors.rules.read_prose import read_prose
from hitherto.ingest.extractors.rules.read_tables import read_tables
from hitherto.models.protocols import Judge
from hitherto.text.english.sentences import sentences

_MAX_NOTE_LENGTH = 300


class BuiltinExtractor:
    """Reads English prose with a small model and a grammar, and JSON by its structure."""

    version = "builtin-2"
    batch_size = 1  # so that each episode is read with the entities of those before it

    def __init__(self, judge: Judge) -> None:
        self._judge = judge

    def read_ahead(self, episodes: Sequence[Episode]) -> "BuiltinExtractor":
        """An extractor for these episodes, with the slowest part of their reading done."""
        return BuiltinExtractor(ReadAhead(self._judge, episodes))

    def extract(self, episodes: Sequence[Episode], context: ExtractionContext) -> ExtractionResult:
        return ExtractionResult([claim for episode in episodes for claim in self._read(episode, context)])

    def _read(self, episode: Episode, context: ExtractionContext) -> list[ExtractedClaim]:
        def prose(text: str, speaker: EntityRef | None) -> list[ExtractedClaim]:
            return read_prose(sentences(text), episode, CoreferenceState(speaker), self._judge)

        if episode.kind == "json":
            return read_records(episode, context, prose)
        if episode.kind == "message":
            return read_message(episode, context, self._judge)
        author = EntityRef(episode.speaker, "person") if episode.speaker else None
        # A short note may go on from the one before it. A document introduces its own people.
        turns = 3 if len(episode.content) <= _MAX_NOTE_LENGTH else 0
        names = CoreferenceState(author, cache(lambda: people_in(context.earlier(episode, turns))))
        return [*read_prose(sentences(episode.content), episode, names, self._judge), *read_tables(episode)]
