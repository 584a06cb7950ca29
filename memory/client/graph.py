"""`Graph`, over HTTP."""

import time
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Concatenate
from urllib.parse import quote

from hitherto.chat.state import ChatState
from hitherto.client.connection import Connection
from hitherto.graph_api import Graph, P, Progress, R
from hitherto.schemas.responses import Status
from hitherto.services.access import GraphAccess
from hitherto.services.operations import GRAPH
from hitherto.text.clean import clean

_POLL_SECONDS = 0.25


class RemoteGraph(Graph):
    """A graph whose operations run on a server."""

    def __init__(self, connection: Connection, name: str) -> None:
        super().__init__(name)
        self._connection = connection
        self._path = GRAPH.format(graph=quote(self.name, safe=""))

    def _call(
        self, operation: Callable[Concatenate[GraphAccess, P], R], /, *args: P.args, **kwargs: P.kwargs
    ) -> R:
        self._order_after_chats(operation)
        return self._connection.call(operation, self.name, args, kwargs)

    def _chat_state(self) -> tuple[ChatState, Hashable]:
        return self._connection.chats, self.name

    def _wait(self, progress: Progress | None) -> None:
        # Poll for most of the wait, since a proxy may cut off a long request.
        while (status := self.status()).pending and not status.outage:
            if progress:
                progress(status.pending)
            time.sleep(_POLL_SECONDS)
        self._connection.request(object, "POST", f"{self._path}/wait")
        if progress:
            progress(0)

    def export(self) -> Iterator[str]:
        return self._connection.lines(f"{self._path}/export")

    def restore(self, lines: Iterable[str | bytes]) -> Status:
        raw = (clean(line).encode() if isinstance(line, str) else line for line in lines)
        content = (line.rstrip(b"\r\n") + b"\n" for line in raw)
        return self._connection.request(
            Status, "POST", f"{self._path}/import", content, media_type="application/x-ndjson"
        )
