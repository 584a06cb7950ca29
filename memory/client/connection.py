"""Requests to a server, with its errors raised as the library would raise them."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import cache
from typing import Any, TypeVar
from urllib.parse import quote

import httpx
from pydantic import BaseModel, TypeAdapter, ValidationError

from hitherto import errors, trace_export, tracing
from hitherto.chat.state import ChatState
from hitherto.models.connecting import http_client
from hitherto.schemas.validation import ID_PATTERN, Input
from hitherto.services.operations import OPERATIONS
from hitherto.text.clean import clean

T = TypeVar("T")

_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)
_PLACEHOLDER = re.compile(r"(\w+)/\{(\w+)\}")  # such as episodes/{id}
_CONNECT_SECONDS = 10
_BY_CODE = {"configuration": errors.ConfigurationError, "extraction_failed": errors.ExtractionFailed}
_BY_STATUS = {
    401: errors.Unauthorized,
    403: errors.Forbidden,
    404: errors.NotFound,
    409: errors.Conflict,
    429: errors.Overloaded,
}


class Connection:
    def __init__(self, url: str, key: str | None, timeout: float | None) -> None:
        key = (key or "").strip()
        if not re.fullmatch(r"[!-~]*", key):
            raise errors.ConfigurationError("the key holds a character that cannot go in an HTTP header")
        base_url = _checked_url(url)
        trace_export.start()
        self.chats = ChatState()
        self._http = http_client(
            httpx.Client,
            str(base_url),
            base_url=base_url,
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=httpx.Timeout(timeout, connect=_CONNECT_SECONDS),
        )

    def call(
        self, function: Callable[..., T], graph: str | None, args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> T:
        """Send an operation's arguments to its route. `services/operations.py` says where each one goes."""
        operation = OPERATIONS[function]
        arguments = dict(operation.signature.bind(*args, **kwargs).arguments)
        if operation.on_graph:
            arguments["graph"] = graph
        path = _PLACEHOLDER.sub(lambda found: _segment(found[1], arguments.pop(found[2])), operation.path)
        body = arguments.pop("body", None)
        reply: type[T] = operation.signature.return_annotation
        route = {"http.request.method": operation.method, "url.template": operation.path}
        with tracing.span(f"{operation.method} {operation.path}", route, "CLIENT"):
            if isinstance(body, bytes):
                return self.request(
                    reply, operation.method, path, body, _query(arguments), "application/octet-stream"
                )
            content = None if body is None else json.dumps(clean(_fields(body))).encode()
            return self.request(reply, operation.method, path, content, _query(arguments))

    def request(
        self,
        reply: type[T],
        method: str,
        path: str,
        content: bytes | Iterable[bytes] | None = None,
        query: Mapping[str, Any] | None = None,
        media_type: str = "application/json",
    ) -> T:
        with self._open(
            method, path, content=content, params=query, headers={"Content-Type": media_type}
        ) as response:
            try:
                answer: T = _adapter(reply).validate_json(response.read())
            except ValidationError:
                raise self._not_hitherto() from None
        return answer

    def lines(self, path: str) -> Iterator[str]:
        """Stream the lines of a reply. An error is raised at once, not when the first line is read."""

        def stream() -> Iterator[str]:
            with self._open("GET", path) as response:
                yield ""
                yield from (f"{line}\n" for line in response.iter_lines())

        next(lines := stream())
        return lines

    def close(self) -> None:
        self.chats.close()
        self._http.close()
        trace_export.flush()

    @contextmanager
    def _open(
        self, method: str, path: str, headers: Mapping[str, str] | None = None, **options: Any
    ) -> Iterator[httpx.Response]:
        if self._http.is_closed:
            raise errors.Unavailable("the client is closed")
        headers = {**(headers or {}), **tracing.origin()}
        try:
            with self._http.stream(method, path, headers=headers, **options) as response:
                if not response.is_success:
                    raise self._error_of(response)
                yield response
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise errors.Unavailable(f"cannot reach {self._http.base_url}: {error}") from error
        except httpx.RequestError as error:
            raise errors.Unavailable(
                f"{self._http.base_url} did not finish its answer ({type(error).__name__}), "
                "so a write may or may not be stored: send it again with the same ids"
            ) from error
        except httpx.InvalidURL:
            raise errors.InvalidInput("the arguments are too long for a URL") from None

    def _error_of(self, response: httpx.Response) -> errors.HithertoError:
        status = response.status_code
        try:
            problem = json.loads(response.read())["error"]
            code, message = str(problem["code"]), str(problem["message"])
        except (ValueError, LookupError, TypeError):
            # A proxy may answer in the server's place.
            if status < 500 and status not in (401, 403, 413, 429):
                return self._not_hitherto()
            code, message = "", f"{self._http.base_url} answered HTTP {status}"
        otherwise = errors.InvalidInput if status < 500 else errors.Unavailable
        return (_BY_CODE.get(code) or _BY_STATUS.get(status, otherwise))(message)

    def _not_hitherto(self) -> errors.HithertoError:
        return errors.ConfigurationError(f"{self._http.base_url} does not answer as a Hitherto server does")


def _segment(collection: str, id: str) -> str:
    """An id as part of a path. An invalid id is NotFound, since in a URL it could reach another route."""
    if collection in ("graphs", "threads"):  # validated when the `Graph` or `Thread` was made
        return f"{collection}/{quote(id, safe='')}"
    if not (isinstance(id, str) and re.fullmatch(ID_PATTERN, id)):
        raise errors.NotFound(f"there is no {collection.removesuffix('s')} {id!r}")
    return f"{collection}/{id}"


def _fields(model: BaseModel) -> dict[str, Any]:
    # In a request, leaving a field out can mean something other than sending its default.
    return model.model_dump(mode="json", exclude_unset=isinstance(model, Input))


def _query(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """A model gives one parameter for each field. A parameter that is None is left out."""
    query: dict[str, Any] = {}
    for name, value in arguments.items():
        if isinstance(value, BaseModel):
            query |= _fields(value)
        else:
            query[name] = value.isoformat() if isinstance(value, datetime) else value
    return {name: clean(value) for name, value in query.items() if value is not None}


def _checked_url(url: str) -> httpx.URL:
    try:
        parsed = httpx.URL(url)
    except (httpx.InvalidURL, TypeError):
        parsed = httpx.URL()
    # Messages repeat the URL, so it may hold no secret.
    if parsed.scheme not in ("http", "https") or not parsed.host or parsed.userinfo or parsed.query:
        raise errors.ConfigurationError(
            "the URL must look like http://localhost:8420, with no password in it"
        )
    return parsed
