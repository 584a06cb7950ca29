"""Requests to an embedding or reranking server, with its failures sorted by what can be done."""

import time
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from hitherto import tracing
from hitherto.errors import ConfigurationError, Unavailable
from hitherto.models.base import Lazy
from hitherto.models.connecting import http_client
from hitherto.models.protocols import Floats

if TYPE_CHECKING:
    import httpx

QUERY_SECONDS = 10.0
BULK_SECONDS = 120.0
_PAUSES = (0.1, 0.4, None)  # brief, as a query may be waiting; the worker has a longer back-off of its own
_MIN_CUT_LENGTH = 64


class Refused(ConfigurationError):
    """The server will not take this request, though it might take a smaller one."""


class ModelServer:
    """An embedding or reranking server.

    Errors never include a reply's body, since servers quote their input.
    """

    def __init__(self, url: str, key: str | None) -> None:
        if key and not (key.isascii() and key.isprintable()):
            raise ConfigurationError(f"The key for {url} must be printable ASCII.")
        self.url = url
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._client = Lazy(self._connect)

    def ask(self, path: str, body: Any = None, seconds: float = QUERY_SECONDS) -> Any:
        """POST the body, or GET without one, and return the reply's JSON."""
        reply = self._send(path, body, seconds)
        if not reply.is_success:
            raise self._failure(path, reply)
        try:
            return reply.json()
        except ValueError:
            raise self.garbled() from None

    def numbers(self, read: Callable[[], Any], count: int, rank: int) -> Floats:
        """What `read` picks from a reply, checked to be `count` finite scores (rank 1) or vectors (2)."""
        try:
            values = np.array(read(), dtype=np.float32)
        except (LookupError, TypeError, ValueError):
            raise self.garbled() from None
        if values.ndim != rank or len(values) != count or not values.size or not np.isfinite(values).all():
            raise self.garbled()
        return values

    def garbled(self) -> Unavailable:
        return Unavailable(f"The model server at {self.url} sent a reply that does not fit its API.")

    def _connect(self) -> "httpx.Client":
        import httpx

        # With no cap on connections, a query never waits for one that a bulk job holds.
        client = http_client(
            httpx.Client, self.url, headers=self._headers, limits=httpx.Limits(max_connections=None)
        )
        weakref.finalize(self, client.close)
        return client

    def _send(self, path: str, body: Any, seconds: float) -> "httpx.Response":
        import httpx

        method = "GET" if body is None else "POST"
        timeout = httpx.Timeout(seconds, connect=5)
        for pause in _PAUSES:
            try:
                reply = self._client().request(
                    method, self.url + path, json=body, timeout=timeout, headers=tracing.outside_headers()
                )
                if reply.status_code not in (429, 502, 503, 504):
                    break
            except httpx.RequestError as error:
                if pause is None or isinstance(error, httpx.TimeoutException):
                    problem = type(error).__name__
                    raise Unavailable(
                        f"The model server at {self.url} did not answer ({problem})."
                    ) from error
            time.sleep(pause or 0)
        return reply

    def _failure(self, path: str, reply: "httpx.Response") -> Exception:
        status = reply.status_code
        said = f"The model server answered {status} at {self.url}{path}."
        # llama.cpp reports an overlong input as its own failure.
        if status in (400, 413, 422) or (status == 500 and "too large" in reply.text):
            return Refused(f"{said} Check the model's name, and see the server's log.")
        if status in (401, 403):
            return ConfigurationError(f"{said} Check the key.")
        if status >= 500 or status in (408, 424, 429):
            return Unavailable(said)
        return ConfigurationError(f"{said} Check the URL and the model's name.")


def in_batches(send: Callable[[list[str]], Floats], texts: list[str], size: int) -> Floats:
    return np.concatenate([_fitted(send, texts[n : n + size]) for n in range(0, len(texts), size)])


def _fitted(send: Callable[[list[str]], Floats], texts: list[str]) -> Floats:
    """Servers do not report all their limits, so halve a refused batch, and shorten a refused text."""
    try:
        return send(texts)
    except Refused:
        if len(texts) == 1 and len(texts[0]) <= _MIN_CUT_LENGTH:
            raise
    if len(texts) == 1:
        return _fitted(send, [texts[0][: len(texts[0]) * 2 // 3]])
    return in_batches(send, texts, (len(texts) + 1) // 2)


def by_index(items: Any, field: str) -> list[Any]:
    """A field of each item in the order of the inputs. A repeated or missing index raises KeyError."""
    found = {item["index"]: item[field] for item in items}
    return [found[n] for n in range(len(items))]
