"""A server's copy of the API keys."""

import asyncio
import time
from contextlib import suppress

from hitherto import Memory
from hitherto.auth.keys import TRUST_SECONDS, Keyring
from hitherto.errors import HithertoError, Unavailable
from hitherto.services import hosting

_UNREACHABLE = "the store cannot be reached, so no key can be checked"
_RETRY_SECONDS = 1


class KeyCache:
    """Use it only on the event loop."""

    def __init__(self, memory: Memory) -> None:
        self.last = Keyring()
        self._memory = memory
        self._settings = hosting.settings_of(memory)
        self._refreshing_since = float("inf")

    async def current(self) -> Keyring:
        """The keys, with every change that has returned to its caller. Raises `Unavailable`."""
        return self.last if self.last.trusted else await self._read()

    async def for_chat(self) -> tuple[Keyring, bool]:
        """The keys, and whether they are current. Early in an outage, they are those from before it."""
        patience = self._settings.chat_memory_seconds
        # If the store is known to hang, another read would only hold a thread and delay the chat.
        if self.last.trusted or time.monotonic() - self._refreshing_since < patience:
            with suppress(Unavailable, TimeoutError):
                async with asyncio.timeout(patience):
                    return await self.current(), True
        if time.monotonic() - self.last.read_at > self._settings.chat_grace_seconds:
            raise Unavailable(_UNREACHABLE)
        return self.last, False

    async def keep_fresh(self) -> None:
        """Otherwise an idle server would enter an outage with keys that had been revoked long before."""
        while True:
            self._refreshing_since, pause = time.monotonic(), TRUST_SECONDS / 2
            try:
                await self._read()
            except Unavailable:
                pause = _RETRY_SECONDS
            self._refreshing_since = float("inf")
            await asyncio.sleep(pause)

    async def _read(self) -> Keyring:
        try:
            # Use asyncio's thread pool, since the routes' threads may all be busy.
            keyring = await asyncio.to_thread(hosting.read_keys, self._memory, self.last)
        except HithertoError:
            # The cause names paths and hosts, so it is left to /healthz.
            raise Unavailable(_UNREACHABLE) from None
        self.last = max(self.last, keyring, key=lambda each: each.read_at)  # reads can overtake each other
        return self.last
