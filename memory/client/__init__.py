"""`Client`: the interface of `Memory`, over HTTP."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Concatenate

from hitherto.client.connection import Connection
from hitherto.client.graph import RemoteGraph
from hitherto.errors import ConfigurationError, Unavailable
from hitherto.graph_api import Graph, P, R
from hitherto.memory import Memory
from hitherto.schemas.responses import Health
from hitherto.services.access import ProjectAccess

# A client can stand in for a `Memory`. `register`, below, says so to isinstance, and this to type checkers.
if TYPE_CHECKING:
    BaseMemory = Memory
else:
    from hitherto.memory_api import BaseMemory


@Memory.register
class Client(BaseMemory):
    """A running server, with the methods, results and errors of `Memory`. Safe to share between threads.

    `key` defaults to HITHERTO_KEY, and decides the project. `timeout` is the longest wait for an answer.
    """

    def __init__(self, url: str, key: str | None = None, *, timeout: float | None = 600) -> None:
        self._connection = Connection(url, key or os.environ.get("HITHERTO_KEY"), timeout)

    def _call(
        self, operation: Callable[Concatenate[ProjectAccess, P], R], /, *args: P.args, **kwargs: P.kwargs
    ) -> R:
        return self._connection.call(operation, None, args, kwargs)

    def graph(self, name: str) -> Graph:
        return RemoteGraph(self._connection, name)

    def backup(self, folder: str | os.PathLike[str]) -> int:
        raise _needs_the_store("backup")

    def reembed(self, progress: Callable[[int, int], None] | None = None) -> int:
        raise _needs_the_store("reembed")

    def start(self) -> None:
        """Does nothing, since the server runs its own workers."""

    def warm_up(self) -> None:
        """Open a connection now, so that a wrong URL shows."""
        self._connection.request(object, "GET", "/readyz")

    def health(self) -> Health:
        try:
            return self._connection.request(Health, "GET", "/healthz")
        except Unavailable as error:
            return Health(status="degraded", problems=[str(error)])

    def chat_failures(self) -> dict[str, int]:
        return dict(self._connection.chats.failures.counts)

    def close(self) -> None:
        """Close the connections. The server keeps running."""
        self._connection.close()


def _needs_the_store(command: str) -> ConfigurationError:
    return ConfigurationError(f"this works on the store itself: run `hitherto {command}` beside the server")
