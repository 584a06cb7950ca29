"""The extractor that reads with a language model."""

from collections.abc import Sequence

from hitherto.graph.records import Episode
from hitherto.ingest.extractor import Known, Reading
from hitherto.models.language import LanguageModel
from hitherto.models.protocols import Embedder


class LlmExtractor:
    batch_size = 12

    def __init__(self, model: LanguageModel, embedder: Embedder) -> None:
        self.version = f"llm-1:{model.name}"
        self._model = model
        self._embedder = embedder

    def read(self, episodes: Sequence[Episode], known: Known) -> Reading:
        raise NotImplementedError
