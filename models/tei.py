"""An embedder and a reranker on Hugging Face's Text Embeddings Inference server."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from pydantic import BaseModel, PositiveInt, ValidationError

from hitherto import tracing
from hitherto.errors import ConfigurationError, Unavailable
from hitherto.models.base import BaseEmbedder, Lazy, readable
from hitherto.models.http import BULK_SECONDS, QUERY_SECONDS, ModelServer, by_index, in_batches
from hitherto.models.prefixes import short_name
from hitherto.models.protocols import Floats
from hitherto.models.spec import Spec, is_folder


class _Info(BaseModel):
    model_id: str
    model_type: dict[str, Any]
    max_input_length: PositiveInt
    max_client_batch_size: PositiveInt
    max_concurrent_requests: PositiveInt = 512


class _Tei:
    def __init__(self, spec: Spec, key: str | None, kind: str) -> None:
        self.server = ModelServer(spec.url, key)
        self.info = Lazy(self._check)
        self._spec = spec
        self._kind = kind

    def batch(self) -> int:
        info = self.info()
        # Each input counts as one concurrent request.
        most = min(info.max_client_batch_size, info.max_concurrent_requests)
        return min(most, self._spec.batch or most)

    def post(self, path: str, body: dict[str, Any], seconds: float) -> Any:
        try:
            # The default for `truncate` depends on the server's release and flags.
            return self.server.ask(path, {**body, "truncate": True}, seconds)
        except Unavailable:
            self.info.forget()  # what comes back may serve another model
            raise

    def _check(self) -> _Info:
        try:
            info = _Info.model_validate(self.server.ask("/info"))
        except ValidationError:
            raise ConfigurationError(f"{self.server.url} is not a TEI server.") from None
        serves = f"The TEI server at {self.server.url} serves {info.model_id}"
        if self._kind not in info.model_type:
            raise ConfigurationError(f"{serves}, which is no {self._kind} model.")
        # A server that was started on a folder reports the folder, which says nothing of the model.
        expected = self._spec.model
        if expected and not is_folder(info.model_id) and short_name(info.model_id) != short_name(expected):
            raise ConfigurationError(f"{serves}, not {expected}.")
        return info


class TeiEmbedder(BaseEmbedder):
    def __init__(self, spec: Spec, key: str | None = None) -> None:
        super().__init__(spec)
        self._tei = _Tei(spec, key, "embedding")

    def _encode(self, texts: list[str]) -> Floats:
        return in_batches(partial(self._send, BULK_SECONDS), texts, self._tei.batch())

    def _encode_one(self, text: str) -> Floats:
        vector: Floats = in_batches(partial(self._send, QUERY_SECONDS), [text], self._tei.batch())[0]
        return vector

    def _send(self, seconds: float, texts: list[str]) -> Floats:
        reply = self._tei.post("/embed", {"inputs": texts, "normalize": True}, seconds)
        return self._tei.server.numbers(lambda: reply, len(texts), rank=2)


class TeiReranker:
    def __init__(self, spec: Spec, key: str | None = None) -> None:
        self._tei = _Tei(spec, key, "reranker")
        self._model = spec.model

    def score(self, query: str, texts: Sequence[str]) -> Floats:
        if not texts:
            return np.empty(0, dtype=np.float32)
        with tracing.model_span("rerank", self._model, len(texts), remote=True):
            limit = self._tei.info().max_input_length
            send = partial(self._send, readable(query, limit))
            return in_batches(send, [readable(text, limit) for text in texts], self._tei.batch())

    def _send(self, query: str, texts: list[str]) -> Floats:
        reply = self._tei.post("/rerank", {"query": query, "texts": texts, "raw_scores": True}, QUERY_SECONDS)
        return self._tei.server.numbers(lambda: by_index(reply, "score"), len(texts), rank=1)
