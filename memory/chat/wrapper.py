"""Gives memory to a client of the `openai` or `anthropic` package. Neither is imported.

Every call of such a client ends in its `request` method, with the path and the body. Wrapping that one method
covers `create`, `parse`, `stream` and their raw forms, and the caller gets the SDK's own objects back.
"""

import inspect
from collections.abc import Callable
from copy import copy
from typing import Any, TypeVar

from hitherto.chat.formats import AnthropicMessages, Body, ChatCompletions, Format, Responses, rereadable
from hitherto.chat.reply_reader import ReplyReader
from hitherto.chat.turn import Chat, Turn
from hitherto.errors import InvalidInput
from hitherto.schemas.chat_messages import as_mapping

C = TypeVar("C")

_FORMATS: dict[str, Format] = {
    "/chat/completions": ChatCompletions(),
    "/responses": Responses(),
    "/v1/messages": AnthropicMessages(),
}


def wrap(client: C, chat: Chat) -> C:
    if not {kind.__module__.partition(".")[0] for kind in type(client).__mro__} & {"openai", "anthropic"}:
        raise InvalidInput("client: must be a client of the openai or anthropic package")
    if not hasattr(client, "request"):
        raise InvalidInput("client: must be the client itself, such as OpenAI(), and not a part of it")
    wrapped: C = _wrapped_copy(client, chat)
    return wrapped


def _wrapped_copy(client: Any, chat: Chat, **options: Any) -> Any:
    # The class's own method, so that wrapping a wrapped client replaces its memory instead of adding to it.
    wrapped = type(client).copy(client, **options)
    is_async = inspect.iscoroutinefunction(wrapped.request)
    wrapped.request = (_async_request if is_async else _request)(wrapped.request, chat)
    wrapped.copy = wrapped.with_options = lambda **more: _wrapped_copy(wrapped, chat, **more)
    return wrapped


def _request(send: Callable[..., Any], chat: Chat) -> Callable[..., Any]:
    def request(cast_to: Any, options: Any, *args: Any, **kwargs: Any) -> Any:
        if (turn := _begin(chat, options)) is None:
            return send(cast_to, options, *args, **kwargs)
        return _watched(turn, send(cast_to, _with_body(options, turn.with_memory()), *args, **kwargs))

    return request


def _async_request(send: Callable[..., Any], chat: Chat) -> Callable[..., Any]:
    async def request(cast_to: Any, options: Any, *args: Any, **kwargs: Any) -> Any:
        if (turn := _begin(chat, options)) is None:
            return await send(cast_to, options, *args, **kwargs)
        body = await turn.with_memory_async()
        return _watched(turn, await send(cast_to, _with_body(options, body), *args, **kwargs))

    return request


def _begin(chat: Chat, options: Any) -> Turn | None:
    format = _FORMATS.get(options.url.partition("?")[0])
    if format is None or options.method.lower() != "post" or not isinstance(options.json_data, dict):
        return None
    return Turn(chat, format, rereadable(options.json_data))


def _with_body(options: Any, body: Body) -> Any:
    changed = copy(options)
    changed.json_data = body
    return changed


def _watched(turn: Turn, result: Any) -> Any:
    """The result is a parsed reply, or else a stream or a raw response, which holds the HTTP response."""
    with turn.tolerated("store"):
        if fields := as_mapping(result):
            turn.finish(turn.format.reply(fields), fields.get("id"))
        else:
            _watch(turn, getattr(result, "http_response", None) or result.response)
    return result


def _watch(turn: Turn, response: Any) -> None:
    reader = ReplyReader(turn, response.headers.get("content-type", ""))
    if response.is_stream_consumed:
        reader.feed(response.content)
        reader.finish()
        return
    pieces, async_pieces = response.iter_bytes, response.aiter_bytes
    response.iter_bytes = lambda *args, **kwargs: reader.watch(pieces(*args, **kwargs))
    response.aiter_bytes = lambda *args, **kwargs: reader.watch_async(async_pieces(*args, **kwargs))
