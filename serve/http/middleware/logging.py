"""Gives each request an id, logs it, counts it in the metrics, and answers unhandled errors with 500."""

import asyncio
import logging
import random
import re
import time
from http import HTTPMethod

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hitherto.auth.audit import request_id
from hitherto.errors import Unavailable
from hitherto.serve.http.errors import error_response, reply
from hitherto.serve.http.metrics import Metrics
from hitherto.serve.http.middleware.auth import MEMORY
from hitherto.serve.logs import describe_error
from hitherto.services import hosting

log = logging.getLogger("hitherto.requests")

_GIVEN_ID = re.compile(r"[A-Za-z0-9-]{8,64}")
POLLED = ("/readyz", "/healthz", "/metrics")
_METHODS = frozenset(HTTPMethod.__members__)


class LoggingMiddleware:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app = app
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        id, began, status = _id(scope), time.perf_counter(), 0

        async def stamp(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), (b"x-request-id", id.encode())]
            await send(message)

        token = request_id.set(id)
        try:
            await self._app(scope, receive, stamp)
        except asyncio.CancelledError:
            if not status:
                await error_response(Unavailable("the server is stopping"))(scope, receive, stamp)
            raise
        except Exception as error:
            # Not raised again: whatever runs this app would log the message, which may quote a user.
            log.error("a request failed", extra={"fields": describe_error(error)})
            if not status:
                message = f"something went wrong in the server; its log says where, under {id}"
                await reply(500, "internal", message)(scope, receive, stamp)
        finally:
            self._note(scope, status, time.perf_counter() - began)
            request_id.reset(token)
        return None

    def _note(self, scope: Scope, status: int, seconds: float) -> None:
        method, route = method_and_route(scope)
        self._metrics.requested(method, route, status, seconds)
        level = logging.WARNING if status >= 500 else logging.DEBUG if route in POLLED else logging.INFO
        if log.isEnabledFor(level):
            fields = {"method": method, "route": route, "status": status, "ms": round(seconds * 1000, 2)}
            if memory := scope.get(MEMORY):
                caller = hosting.caller_of(memory)
                fields |= {"project": caller.project, "actor": caller.actor}
            log.log(level, "request", extra={"fields": fields})


def method_and_route(scope: Scope) -> tuple[str, str]:
    """The route's pattern and never the URL, which can name a user or an entity."""
    method = scope["method"] if scope["method"] in _METHODS else "OTHER"
    return method, getattr(scope.get("route"), "path", "")


def _id(scope: Scope) -> str:
    given = Headers(scope=scope).get("x-request-id", "")
    return given if _GIVEN_ID.fullmatch(given) else f"{random.getrandbits(64):016x}"
