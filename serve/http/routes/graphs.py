"""Routes that export a graph, import one, or wait for one."""

import tempfile
from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import chain, islice

import anyio
from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from starlette.types import Message, Receive, Scope, Send

from hitherto import Status
from hitherto.serve.http.dependencies import ReadGraph, WriteGraph
from hitherto.serve.http.middleware import limits
from hitherto.services.operations import GRAPH

router = APIRouter(prefix=GRAPH, tags=["Graphs"])

MAX_IMPORT_BYTES = 2 << 30
_STALLED_SECONDS = 600
_LINES = {"required": True, "content": {"application/x-ndjson": {"schema": {"type": "string"}}}}


class JsonLines(StreamingResponse):
    """Lets go of its lines once the caller has gone, or has stopped reading."""

    media_type = "application/x-ndjson"

    def __init__(self, lines: Iterator[str]) -> None:
        self._blocks = _in_blocks(lines)
        # The first is read now, while an error can still be the reply.
        super().__init__(chain([next(self._blocks, "")], self._blocks))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_in_time(message: Message) -> None:
            with anyio.fail_after(_STALLED_SECONDS):
                await send(message)

        try:
            await super().__call__(scope, receive, send_in_time)
        finally:
            with suppress(ValueError):  # a server that is stopping does not wait for the thread that reads
                self._blocks.close()


@router.get("/export", response_class=JsonLines, status_code=200)
def export(graph: ReadGraph) -> JsonLines:
    """The whole graph, as JSON Lines."""
    return JsonLines(graph.export())


@router.post("/import", openapi_extra={"requestBody": _LINES})
async def import_graph(graph: WriteGraph, request: Request) -> Status:
    """Fill a new graph from an export of up to 2 GiB. No model is called."""
    request.scope[limits.MAX_BYTES] = MAX_IMPORT_BYTES
    with tempfile.TemporaryFile() as file:
        async for piece in request.stream():
            await run_in_threadpool(file.write, piece)
        file.seek(0)
        return await run_in_threadpool(graph.restore, file)


@router.post("/wait")
def wait(graph: WriteGraph) -> Status:
    """Answer once no episode or summary is pending."""
    graph.wait()
    return graph.status()


def _in_blocks(lines: Iterator[str]) -> Generator[str, None, None]:
    # Each piece of a stream costs a switch between threads, so send many lines at once.
    while block := "".join(islice(lines, 500)):
        yield block
