"""The LLM extractor: one call to extract a batch, and at most one more for follow-up questions."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from hitherto.errors import ConfigurationError, Unavailable
from hitherto.graph.ids import derive_id
from hitherto.graph.records import Episode
from hitherto.ingest.extractors.base import EntityRef, ExtractedClaim, ExtractionContext, ExtractionResult
from hitherto.ingest.extractors.llm.batching import cut
from hitherto.ingest.extractors.llm.calls import ModelSession
from hitherto.ingest.extractors.llm.claims import ClaimBuilder
from hitherto.ingest.extractors.llm.ending_questions import EndingQuestions
from hitherto.ingest.extractors.llm.entity_questions import EntityQuestions
from hitherto.ingest.extractors.llm.multiple_choice import Question, ask_questions
from hitherto.ingest.extractors.llm.prompt import is_readable
from hitherto.ingest.extractors.llm.response_cache import ResponseCache
from hitherto.ingest.extractors.llm.retry import PieceReader
from hitherto.ingest.extractors.llm.vocabulary import NOTE, Vocabulary
from hitherto.ingest.ontology import Ontology
from hitherto.models.llm import LanguageModel
from hitherto.models.protocols import Embedder
from hitherto.models.similarity import Similarity


class LlmExtractor:
    batch_size = 16

    def __init__(self, model: LanguageModel, embedder: Embedder) -> None:
        self.version = f"llm-2:{model.name}"
        self._model = model
        self._embedder = embedder
        self._word_similarity = Similarity(embedder)  # relations and types recur from batch to batch
        self._cache = ResponseCache()

    def version_in(self, context: ExtractionContext) -> str:
        """The version includes the ontology, so that re-extraction notices when it changes."""
        declared = _ontology(context).model_dump(mode="json", exclude_defaults=True)
        digest = derive_id(json.dumps(declared, sort_keys=True))[:8]
        return f"{self.version}+{digest}" if declared else self.version

    def extract(self, episodes: Sequence[Episode], context: ExtractionContext) -> ExtractionResult:
        session = ModelSession(self._model, context, self._cache)
        try:
            return self._read(episodes, context, session)
        except (Unavailable, ConfigurationError):
            self._cache.keep(session.answers)
            raise

    def _read(
        self, episodes: Sequence[Episode], context: ExtractionContext, session: ModelSession
    ) -> ExtractionResult:
        ontology = _ontology(context)
        vocabulary = Vocabulary(context.note(NOTE), ontology)
        pieces = (piece for episode in episodes if is_readable(episode) for piece in cut(episode))
        grounded_claims = PieceReader(session, context, ontology, vocabulary.commonest()).read(pieces)
        builder = ClaimBuilder(ontology, vocabulary, context)
        candidates = [candidate for grounded in grounded_claims if (candidate := builder.build(grounded))]
        if not candidates:
            return ExtractionResult()

        similarity = Similarity(self._embedder)
        entities = EntityQuestions(candidates, context, similarity)
        endings = EndingQuestions(candidates, context, vocabulary, similarity, self.version)
        # Most important first, since one call may not have room for all.
        questions: list[Question[Any]] = [
            *endings.questions(urgent=True),
            *entities.questions,
            *vocabulary.questions(self._word_similarity),
            *endings.questions(urgent=False),
        ]
        if unasked := len(questions) - ask_questions(questions, session):
            context.count(unasked_questions=unasked)
        vocabulary.take_answers()
        return ExtractionResult(
            claims=[
                _retype(entities.apply(place, claim), vocabulary)
                for place, claim in enumerate(endings.claims())
            ],
            verdicts=endings.verdicts(),
            decisions=vocabulary.decisions(episodes[-1].recorded_at),
            notes=vocabulary.notes(),
        )


def _ontology(context: ExtractionContext) -> Ontology:
    return Ontology.parse(context.note("ontology")).over(Ontology.parse(context.project_note("ontology")))


def _retype(claim: ExtractedClaim, vocabulary: Vocabulary) -> ExtractedClaim:
    """Replace each entity type with the synonym that was just chosen for it."""
    subject, object = claim.subject, claim.object
    return replace(
        claim,
        subject=replace(subject, type=vocabulary.type(subject.type)),
        object=replace(object, type=vocabulary.type(object.type))
        if isinstance(object, EntityRef)
        else object,
    )
