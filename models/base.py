"""What the back ends share: lazy loading, safe input text, and the embedders' base class."""

import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Generic, TypeVar

import numpy as np

from hitherto import tracing
from hitherto.errors import ConfigurationError, Unavailable
from hitherto.models.prefixes import conventions, vector_name
from hitherto.models.protocols import Floats
from hitherto.models.spec import Spec

T = TypeVar("T")

# Tokenizers read all of a text before they cut it. Real text has about four characters a token.
_CHARACTERS_A_TOKEN = 16


class Lazy(Generic[T]):
    """Loads once, on first use. A failed load is tried again, and a loaded value takes no lock."""

    def __init__(self, load: Callable[[], T]) -> None:
        self._load = load
        self._lock = threading.Lock()
        self._value: T | None = None
        self._outage: Unavailable | None = None

    def __call__(self) -> T:
        value = self._value
        return self._first() if value is None else value

    def _first(self) -> T:
        known = self._outage
        with self._lock:
            if (value := self._value) is not None:
                return value
            # Callers who waited through a failed attempt share it, or each would add its own timeout.
            if self._outage is not known:
                raise Unavailable(str(self._outage))
            try:
                value = self._value = self._load()
            except Unavailable as error:
                self._outage = error
                raise
            return value

    def forget(self) -> None:
        self._value = None


def readable(text: str, max_tokens: int) -> str:
    """Bounded, never empty, and free of lone surrogates: tokenizers and servers refuse those."""
    return text[: max_tokens * _CHARACTERS_A_TOKEN].encode(errors="replace").decode() or " "


def default_threads() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(4, cores or 1)


def relevance(logits: Floats) -> Floats:
    """A cross-encoder has one output, or two: irrelevant, then relevant."""
    return logits[:, 0] if logits.shape[1] == 1 else logits[:, 1] - logits[:, 0]


class BaseEmbedder(ABC):
    """Prefixes, shortening and unit length, done here so that every back end does them alike."""

    def __init__(self, spec: Spec) -> None:
        self.name = vector_name(spec)
        self._spec = spec
        self._conventions = conventions(spec)

    def embed(self, texts: Sequence[str]) -> Floats:
        if not texts:
            return np.empty((0, self._spec.dimensions or 0), dtype=np.float32)
        prefix, limit = self._conventions.document_prefix, self._conventions.max_tokens
        with self._span(len(texts)):
            rows = self._shorten(self._encode([readable(prefix + text, limit) for text in texts]))
        unit: Floats = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
        return unit

    def embed_query(self, text: str) -> Floats:
        query = readable(self._conventions.query_prefix + text, self._conventions.max_tokens)
        with self._span(1):
            vector = self._shorten(self._encode_one(query))
        unit: Floats = vector / max(float(vector @ vector) ** 0.5, 1e-12)
        return unit

    @abstractmethod
    def _encode(self, texts: list[str]) -> Floats:
        """One row for each text, in order, of any length."""

    def _encode_one(self, text: str) -> Floats:
        vector: Floats = self._encode([text])[0]
        return vector

    def _span(self, inputs: int) -> AbstractContextManager[tracing.Span]:
        return tracing.model_span("embeddings", self._spec.model, inputs, remote=bool(self._spec.url))

    def _shorten(self, vectors: Floats) -> Floats:
        wanted = self._spec.dimensions
        if wanted is None:
            return vectors
        if wanted > vectors.shape[-1]:
            raise ConfigurationError(f"{self._spec.model} has {vectors.shape[-1]} dimensions, not {wanted}.")
        return vectors[..., :wanted]
