"""A proxy for OpenAI's chat completions, which adds a graph's memory to them."""

import json
from typing import Annotated, Any
from urllib.parse import unquote

from fastapi import APIRouter, Header, Request, Response

from hitherto.chat.formats import ChatCompletions
from hitherto.chat.reply_reader import ReplyReader
from hitherto.chat.turn import Chat, Turn
from hitherto.errors import InvalidInput
from hitherto.schemas.validation import checked_name
from hitherto.serve.http.dependencies import ReadGraph, WriteGraph
from hitherto.serve.http.middleware.auth import IN_OUTAGE
from hitherto.serve.http.upstream import RelayedResponse, Upstream
from hitherto.services import hosting
from hitherto.services.operations import GRAPH

router = APIRouter(prefix=GRAPH, tags=["Chat"])

_EXAMPLE = {"model": "gpt-4o-mini", "messages": [{"role": "user", "content": "Where do I live?"}]}
_BODY = {
    "required": True,
    "content": {"application/json": {"schema": {"type": "object"}, "example": _EXAMPLE}},
}

ThreadHeader = Annotated[
    str | None, Header(description="The thread's id, percent-encoded. Default: worked out from the history.")
]


@router.post("/chat/completions", openapi_extra={"requestBody": _BODY})
async def chat_completions(
    graph: WriteGraph, request: Request, hitherto_thread: ThreadHeader = None
) -> Response:
    """OpenAI's chat completions, from the server's chat model, with this graph as their memory."""
    upstream: Upstream = request.app.state.upstream
    upstream.check()
    thread = checked_name("Hitherto-Thread", unquote(hitherto_thread)) if hitherto_thread else None
    timeout = hosting.settings_of(request.app.state.memory).chat_memory_seconds
    body = _parse(content := await request.body())
    if request.scope.get(IN_OUTAGE):
        failures = hosting.chat_failures_of(request.app.state.memory)
        failures.report("recall", "the store cannot be reached")
        failures.report("store", "the store cannot be reached")
        reply = await upstream.send("POST", "/chat/completions", content)
        return RelayedResponse(reply, reply.aiter_bytes())

    turn = Turn(Chat(graph, timeout, thread), ChatCompletions(), body)
    if (changed := await turn.with_memory_async()) is not body:
        content = json.dumps(changed).encode()
    reply = await upstream.send("POST", "/chat/completions", content)
    pieces = reply.aiter_bytes()
    if reply.is_success:
        pieces = ReplyReader(turn, reply.headers.get("content-type", "")).watch_async(pieces)
    return RelayedResponse(reply, pieces)


@router.get("/models")
async def list_models(_: ReadGraph, request: Request) -> Response:
    """The models that chat completions can name, as the upstream server lists them."""
    reply = await request.app.state.upstream.send("GET", "/models")
    return RelayedResponse(reply, reply.aiter_bytes())


def _parse(content: bytes) -> dict[str, Any]:
    """The rest of the request is the upstream's to judge."""
    try:
        body = json.loads(content)
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise InvalidInput("body: must be a JSON object")
    return body
