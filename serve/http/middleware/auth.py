"""Authenticates a request before it is routed or read. Only the paths listed here need no key."""

import re
from contextlib import suppress
from functools import lru_cache
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from hitherto import Memory
from hitherto.auth.keys import Keyring
from hitherto.auth.roles import Principal
from hitherto.errors import Forbidden, HithertoError, InvalidInput, Unavailable
from hitherto.serve.http.errors import error_response
from hitherto.serve.http.key_cache import KeyCache
from hitherto.serve.http.middleware.limits import RateLimiter, bounded
from hitherto.services import hosting

MEMORY = "hitherto.memory"  # where a request's scope holds the caller's view of the memory
IN_OUTAGE = "hitherto.in_outage"  # set if the key may be outdated, so that the request must not use the store

OPEN_PATHS = frozenset({"/", "/docs", "/openapi.json", "/readyz", "/healthz"})
OPEN_FOLDER = "/static/"
_CHAT_PATH = re.compile(r"/v1/graphs/[^/]+/(chat/completions|models)")

REMEDY = "make one with `hitherto keys create`, or set HITHERTO_ALLOW_KEYLESS=true"


class AuthMiddleware:
    def __init__(self, app: ASGIApp, memory: Memory, keys: KeyCache) -> None:
        self._app = app
        self._memory = memory
        self._settings = hosting.settings_of(memory)
        self._keys = keys
        self._rates = RateLimiter(self._settings.max_rate)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        if scope["type"] != "http":
            return await send({"type": "websocket.close"})
        headers = Headers(scope=scope)
        try:
            if caller := await self._admit(scope, headers):
                scope[MEMORY] = hosting.for_caller(self._memory, caller)
        except HithertoError as error:
            return await error_response(error)(scope, receive, send)
        return await self._app(scope, bounded(scope, headers, receive, self._settings.max_body_bytes), send)

    async def _admit(self, scope: Scope, headers: Headers) -> Principal | None:
        path = scope["path"].removeprefix(scope.get("root_path", ""))
        is_open = path in OPEN_PATHS or path.startswith(OPEN_FOLDER)
        keyring = await self._keyring_for(scope, path, is_open)
        if keyring.keyless:
            _check_local(scope, headers, self._settings.allow_keyless)
        if is_open:
            with suppress(HithertoError):
                return keyring.identify(_secret(headers))
            return None
        caller = keyring.identify(_secret(headers))
        self._rates.spend(caller.actor)
        # A path is decoded before it is routed, so the id "mia/threads/t" would reach a thread of Mia's.
        if path.startswith("/v1/graphs/") and b"%2f" in (scope.get("raw_path") or b"").lower():
            raise InvalidInput("path: an id cannot hold /, even as %2F")
        return caller

    async def _keyring_for(self, scope: Scope, path: str, is_open: bool) -> Keyring:
        if _CHAT_PATH.fullmatch(path):
            keyring, is_current = await self._keys.for_chat()
            scope[IN_OUTAGE] = not is_current
            return keyring
        try:
            return await self._keys.current()
        except Unavailable:
            if is_open:  # probes must answer in an outage
                return self._keys.last
            raise


@lru_cache(64)
def is_loopback(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return host == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def _secret(headers: Headers) -> str:
    scheme, _, secret = headers.get("authorization", "").partition(" ")
    return secret.strip() if scheme.lower() in ("bearer", "api-key") else ""


def _check_local(scope: Scope, headers: Headers, allow_others: bool) -> None:
    """Without keys, refuse other origins and hosts, or any web page could read and write the memory."""
    host, origin, client = headers.get("host", ""), headers.get("origin"), scope.get("client")
    if origin is not None and origin.partition("://")[2].lower() != host.lower():
        raise Forbidden("a server with no key answers only its own pages")
    if not allow_others and not (is_loopback(_host_name(host)) and (not client or is_loopback(client[0]))):
        raise Forbidden(f"a server with no key answers only as localhost, to its own machine: {REMEDY}")


@lru_cache(64)
def _host_name(host: str) -> str:
    try:
        return "" if "@" in host else urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""
