"""The extractor that reads with a language model: one call for a batch, and at most one to settle it."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from hitherto.errors import ConfigurationError, Unavailable
from hitherto.graph.ids import derive_id
from hitherto.graph.records import Episode
from hitherto.ingest.extractor import Draft, Known, Name, Reading
from hitherto.ingest.llm.caller import Caller
from hitherto.ingest.llm.calls import PieceReader
from hitherto.ingest.llm.drafts import Drafter
from hitherto.ingest.llm.endings import EndingQuestions
from hitherto.ingest.llm.entities import EntityQuestions
from hitherto.ingest.llm.likeness import Likeness
from hitherto.ingest.llm.pieces import cut
from hitherto.ingest.llm.prompt import is_readable
from hitherto.ingest.llm.questions import Question, settle
from hitherto.ingest.llm.spares import Spares
from hitherto.ingest.llm.vocabulary import NOTE, Vocabulary
from hitherto.ingest.ontology import Ontology
from hitherto.models.language import LanguageModel
from hitherto.models.protocols import Embedder


class LlmExtractor:
    batch_size = 12

    def __init__(self, model: LanguageModel, embedder: Embedder) -> None:
        self.version = f"llm-1:{model.name}"
        self._model = model
        self._embedder = embedder
        self._word_likeness = Likeness(embedder)  # relations and types recur from batch to batch
        self._spares = Spares()

    def version_in(self, known: Known) -> str:
        """Another ontology makes another reading, which re-extraction must not pass over."""
        declared = _ontology(known).model_dump(mode="json", exclude_defaults=True)
        digest = derive_id(json.dumps(declared, sort_keys=True))[:8]
        return f"{self.version}+{digest}" if declared else self.version

    def read(self, episodes: Sequence[Episode], known: Known) -> Reading:
        caller = Caller(self._model, known, self._spares)
        try:
            return self._read(episodes, known, caller)
        except (Unavailable, ConfigurationError):
            self._spares.keep(caller.answers)
            raise

    def _read(self, episodes: Sequence[Episode], known: Known, caller: Caller) -> Reading:
        ontology = _ontology(known)
        vocabulary = Vocabulary(known.note(NOTE), ontology)
        pieces = (piece for episode in episodes if is_readable(episode) for piece in cut(episode))
        findings = PieceReader(caller, known, ontology, vocabulary.commonest()).read(pieces)
        drafter = Drafter(ontology, vocabulary, known)
        entries = [entry for finding in findings if (entry := drafter.draft(finding))]
        if not entries:
            return Reading()

        likeness = Likeness(self._embedder)
        entities = EntityQuestions([entry.draft for entry in entries], known, likeness)
        endings = EndingQuestions(entries, known, vocabulary, likeness)
        # In order of what it costs to leave one unasked.
        questions: list[Question[Any]] = [
            *endings.questions(outright=True),
            *entities.questions,
            *vocabulary.questions(self._word_likeness),
            *endings.questions(outright=False),
        ]
        if unasked := len(questions) - settle(questions, caller):
            known.count(unasked_questions=unasked)
        vocabulary.take_answers()
        return Reading(
            drafts=[_retype(entities.apply(draft), vocabulary) for draft in endings.drafts()],
            decisions=vocabulary.decisions(episodes[-1].recorded_at),
            notes=vocabulary.notes(),
        )


def _ontology(known: Known) -> Ontology:
    return Ontology.parse(known.note("ontology")).over(Ontology.parse(known.project_note("ontology")))


def _retype(draft: Draft, vocabulary: Vocabulary) -> Draft:
    """Give each type the name that was just settled for it."""
    subject, object = draft.subject, draft.object
    return replace(
        draft,
        subject=replace(subject, type=vocabulary.type(subject.type)),
        object=replace(object, type=vocabulary.type(object.type)) if isinstance(object, Name) else object,
    )
