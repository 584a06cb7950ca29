"""The chat model behind the proxy. Only the settings choose it, and it gets none of a caller's headers."""

import re
from collections.abc import AsyncIterator
from contextlib import suppress
from http.cookiejar import DefaultCookiePolicy

import anyio
import httpx
from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from hitherto import tracing
from hitherto.errors import ConfigurationError, Unavailable
from hitherto.models.connecting import http_client
from hitherto.settings import Settings

_TIMEOUT = httpx.Timeout(600, connect=10)  # as long as OpenAI's SDKs wait
_KEEP_ALIVE_SECONDS = 50  # with httpx's 5, each turn that a person types would wait for a TLS handshake
# What a client needs in order to read the reply and to back off. Cookies and the operator's account stay out.
_RELAYED = re.compile(rb"content-type|retry-after(-ms)?|x-should-retry|x-ratelimit-.*", re.IGNORECASE)


class Upstream:
    def __init__(self, settings: Settings) -> None:
        self.url = settings.chat_url or settings.llm_url
        # The extraction model's key goes only to the extraction model's server.
        key = settings.chat_key or (None if settings.chat_url else settings.llm_key)
        self._key = key.get_secret_value().strip() if key else ""
        self._client: httpx.AsyncClient | None = None

    def check(self) -> None:
        if not self.url:
            raise ConfigurationError("the server has no chat model: set HITHERTO_CHAT_URL on it")

    def warm_up(self) -> None:
        """Making the client loads certificates and modules, which the first chat should not wait for."""
        with suppress(ConfigurationError):  # a chat will report it
            self._connect()

    async def send(self, method: str, path: str, content: bytes | None = None) -> httpx.Response:
        """The reply, with its body still unread."""
        client = self._connect()
        # Joined by hand, so that a query in the setting, such as an API version, stays at the end.
        url = httpx.URL(self.url)
        url = url.copy_with(path=url.path.rstrip("/") + path)
        # It ends when the reply begins. The model's name is left out, since the caller wrote that.
        with tracing.span(f"{method} {path}", {"http.request.method": method}, "CLIENT") as span:
            request = client.build_request(method, url, content=content, headers=tracing.outside_headers())
            try:
                reply = await client.send(request, stream=True)
            except httpx.RequestError as error:
                cause = type(error).__name__
                raise Unavailable(f"the chat model's server did not answer ({cause})") from None
            span.set({"http.response.status_code": reply.status_code})
            if reply.is_error:
                span.fail(str(reply.status_code))
            return reply

    async def close(self) -> None:
        if self._client:
            await self._client.aclose()

    def _connect(self) -> httpx.AsyncClient:
        self.check()
        if self._client is None:
            # A compressed stream would be held back until a buffer had filled.
            headers = {"Content-Type": "application/json", "Accept-Encoding": "identity"}
            self._client = http_client(
                httpx.AsyncClient,
                self.url,
                headers=headers | ({"Authorization": f"Bearer {self._key}"} if self._key else {}),
                timeout=_TIMEOUT,
                limits=httpx.Limits(max_connections=None, keepalive_expiry=_KEEP_ALIVE_SECONDS),
            )
            # It serves every tenant, so it must not carry a cookie from one call to the next.
            self._client.cookies.jar.set_policy(DefaultCookiePolicy(allowed_domains=[]))
        return self._client


class RelayedResponse(StreamingResponse):
    """Passes on each piece of the upstream's reply as it comes."""

    def __init__(self, reply: httpx.Response, pieces: AsyncIterator[bytes]) -> None:
        # These ask caches, nginx and browsers to leave the reply as it is.
        own = {"Cache-Control": "no-store", "X-Accel-Buffering": "no", "X-Content-Type-Options": "nosniff"}
        super().__init__(pieces, reply.status_code, own)
        self.raw_headers += [(k.lower(), v) for k, v in reply.headers.raw if _RELAYED.fullmatch(k)]
        self._reply = reply

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            # If the caller has gone, this tells the model to stop.
            with anyio.CancelScope(shield=True):
                await self._reply.aclose()
