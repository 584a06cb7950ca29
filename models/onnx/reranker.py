"""A cross-encoder on ONNX Runtime: the fast way to rerank on a CPU."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from hitherto import tracing
from hitherto.errors import ConfigurationError
from hitherto.models.base import Lazy, default_threads, readable, relevance
from hitherto.models.onnx.encoder import OnnxModel, spread
from hitherto.models.protocols import Floats
from hitherto.models.spec import Spec


class OnnxReranker:
    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._max_tokens = spec.max_tokens or 256  # time grows with length, and a query is waiting
        self._model = Lazy(self._load)

    def score(self, query: str, texts: Sequence[str]) -> Floats:
        if not texts:
            return np.empty(0, dtype=np.float32)
        run = partial(self._model().run, readable(query, self._max_tokens))
        passages = [readable(text, self._max_tokens) for text in texts]
        with tracing.model_span("rerank", self._spec.model, len(texts)):
            logits = np.array(
                spread(run, passages, self._spec.threads or default_threads()), dtype=np.float32
            )
        return relevance(logits)

    def _load(self) -> OnnxModel:
        model = OnnxModel(self._spec, self._max_tokens)
        if model.run("a", "a").shape not in ((1,), (2,)):
            raise ConfigurationError(f"{self._spec.model} is not a reranker: it gives no score for a pair.")
        return model
