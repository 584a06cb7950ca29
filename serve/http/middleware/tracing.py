"""Gives each request a span, in the trace that its traceparent header names."""

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hitherto import tracing
from hitherto.serve.http.middleware.logging import POLLED, method_and_route


class TracingMiddleware:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if tracing.provider() is None or scope["type"] != "http" or _is_polled(scope):
            return await self._app(scope, receive, send)
        headers = Headers(scope=scope)
        caller = {name: ",".join(headers.getlist(name)) for name in tracing.ORIGIN_HEADERS}
        with tracing.span("HTTP", kind="SERVER", origins=[caller]) as span:

            async def note_status(message: Message) -> None:
                if message["type"] == "http.response.start":
                    span.set({"http.response.status_code": message["status"]})
                    if message["status"] >= 500:
                        span.fail(str(message["status"]))
                await send(message)

            try:
                return await self._app(scope, receive, note_status)
            finally:
                method, route = method_and_route(scope)  # known only once the request has been routed
                span.rename(f"{method} {route}".strip())
                span.set({"http.request.method": method} | ({"http.route": route} if route else {}))


def _is_polled(scope: Scope) -> bool:
    return scope["path"].removeprefix(scope.get("root_path", "")) in POLLED
