"""An embedder and a reranker that call their deployments, and fail as any other model does."""

import concurrent.futures
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from ray.exceptions import RayError, RayTaskError, TaskCancelledError
from ray.serve.exceptions import BackPressureError, RayServeException

from hitherto import tracing
from hitherto.errors import HithertoError, Overloaded, Unavailable
from hitherto.models.base import BaseEmbedder
from hitherto.models.protocols import Embedder, Floats
from hitherto.models.spec import Spec

_FAILURES = (RayError, RayServeException, TimeoutError, ConnectionError)
_FAILURES_IN_A_ROW = 2
_REST_SECONDS = 1.0
_TEXTS_A_CALL = 256


class DeploymentClient:
    """Calls one deployment. While that is down, one call at a time waits for it and the rest fail at once."""

    def __init__(self, role: str, handle: Any, timeout: float) -> None:
        self._role = role
        self._handle = handle
        self._timeout = timeout
        self._failures = 0
        self._next_try = 0.0

    def __call__(self, *arguments: Any) -> Floats:
        if self._failures >= _FAILURES_IN_A_ROW:
            if time.monotonic() < self._next_try:
                raise Unavailable(f"the {self._role} is not answering")
            self._next_try = time.monotonic() + self._timeout
        try:
            call = self._handle.run.remote(*arguments, tracing.origin())
            result: Floats = _result(call, self._timeout)
        except BackPressureError:
            raise Overloaded(f"the {self._role} has too much to do") from None
        except (TaskCancelledError, concurrent.futures.CancelledError):
            raise Unavailable("the request was cancelled") from None  # our own client hung up
        except _FAILURES as error:
            if isinstance(error, RayTaskError) and isinstance(error.cause, HithertoError):
                raise error.cause from None  # Ray's wrapper puts a traceback in the message
            self._failures += 1
            self._next_try = time.monotonic() + _REST_SECONDS
            raise Unavailable(f"the {self._role} did not answer ({type(error).__name__})") from None
        self._failures = 0
        return result

    def wait_until_up(self, seconds: float) -> None:
        with suppress(*_FAILURES):
            _result(self._handle.ready.remote(), seconds)


class ServedEmbedder(BaseEmbedder):
    """Prefixes are added on this side, so that a host can put queries and documents in one batch."""

    def __init__(self, spec: Spec, link: DeploymentClient) -> None:
        super().__init__(spec)
        self._link = link

    def _encode(self, texts: list[str]) -> Floats:
        starts = range(0, len(texts), _TEXTS_A_CALL)
        return np.concatenate([self._link(self.name, texts[n : n + _TEXTS_A_CALL]) for n in starts])


class SplitEmbedder:
    """One model in two places. A query replica also embeds texts to store, which must not delay queries."""

    def __init__(self, queries: Embedder, documents: Embedder) -> None:
        self.name = queries.name
        self._queries = queries
        self._documents = documents

    def embed(self, texts: Sequence[str]) -> Floats:
        return self._documents.embed(texts)

    def embed_query(self, text: str) -> Floats:
        return self._queries.embed_query(text)


class ServedReranker:
    def __init__(self, link: DeploymentClient) -> None:
        self._link = link

    def score(self, query: str, texts: Sequence[str]) -> Floats:
        return self._link(query, list(texts)) if texts else np.empty(0, dtype=np.float32)


def _result(response: Any, seconds: float) -> Any:
    try:
        return response.result(timeout_s=seconds)
    except TimeoutError:
        response.cancel()  # or it would keep its place in the queue
        raise
