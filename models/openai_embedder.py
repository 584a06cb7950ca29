"""An embedder behind an OpenAI-compatible URL: vLLM, Ollama, llama.cpp or a hosted API."""

from contextlib import suppress
from functools import partial

from hitherto import tracing
from hitherto.models.base import BaseEmbedder
from hitherto.models.http import BULK_SECONDS, QUERY_SECONDS, ModelServer, by_index, in_batches
from hitherto.models.protocols import Floats
from hitherto.models.spec import Spec


class OpenAIEmbedder(BaseEmbedder):
    def __init__(self, spec: Spec, key: str | None = None) -> None:
        super().__init__(spec)
        self._server = ModelServer(spec.url, key)

    def _encode(self, texts: list[str]) -> Floats:
        return in_batches(partial(self._send, BULK_SECONDS), texts, self._spec.batch or 32)

    def _encode_one(self, text: str) -> Floats:
        vector: Floats = in_batches(partial(self._send, QUERY_SECONDS), [text], 1)[0]
        return vector

    def _send(self, seconds: float, texts: list[str]) -> Floats:
        # `dimensions` is not sent: many servers refuse it, and cutting a vector here gives the same.
        body = {"model": self._spec.model, "input": texts, "encoding_format": "float"}
        reply = self._server.ask("/embeddings", body, seconds)
        with suppress(LookupError, TypeError, ValueError, OverflowError):  # not every server counts them
            tracing.add("gen_ai.usage.input_tokens", int(reply["usage"]["prompt_tokens"]))
        return self._server.numbers(lambda: by_index(reply["data"], "embedding"), len(texts), rank=2)
