"""One call to a chat model: adds the context block before it, and stores the new messages after it."""

import asyncio
from collections.abc import Hashable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from hitherto.chat.formats import Body, Format, Responses
from hitherto.errors import Conflict, NotFound, Unavailable
from hitherto.graph.ids import derive_id
from hitherto.schemas.chat_messages import Message, as_mapping, read_message
from hitherto.schemas.requests import MAX_BATCH_SIZE, MAX_EPISODE_LENGTH, ContextOptions
from hitherto.services import search
from hitherto.services.threads import QUERY_MESSAGES, query_of
from hitherto.text.clean import clean

if TYPE_CHECKING:
    from hitherto.graph_api import Graph

# Tool results can be whole files or pages, and would crowd out what people said.
_MAX_TOOL_RESULT_LENGTH = 4000


@dataclass(frozen=True)
class Chat:
    """Where a chat's memory is, and how to use it."""

    graph: "Graph"
    timeout: float
    thread: str | None = None
    speaker: str | None = None
    context: ContextOptions = field(default_factory=ContextOptions)


class Turn:
    """Nothing that goes wrong with the memory is raised from here."""

    def __init__(self, chat: Chat, format: Format, request: Body) -> None:
        self.format = format
        self._chat, self._request = chat, request
        self._state, self._graph_key = chat.graph._chat_state()
        self.tolerated = self._state.failures.tolerated
        self._history: list[Message] = []
        with self.tolerated("store"):
            self._history = self._read(format.history(request))[-MAX_BATCH_SIZE:]

    def with_memory(self) -> Body:
        """The request to send: a copy with the block, or else the request itself."""
        with self.tolerated("recall"):
            try:
                return self._with(self._start_recall().result(self._chat.timeout))
            except TimeoutError:
                raise self._too_slow() from None
        return self._request

    async def with_memory_async(self) -> Body:
        with self.tolerated("recall"):
            try:
                async with asyncio.timeout(self._chat.timeout):
                    return self._with(await asyncio.wrap_future(self._start_recall()))
            except TimeoutError:
                raise self._too_slow() from None
        return self._request

    def finish(self, reply: list[Any], reply_id: Any) -> None:
        """Store the history and the reply in the background."""
        with self.tolerated("store"):
            messages = [*self._history, *self._read(reply)][-MAX_BATCH_SIZE:]
            if messages and reply_id and isinstance(self.format, Responses):
                # The next request may name this reply instead of sending the history.
                messages[-1] = messages[-1] | {"id": derive_id("response", clean(str(reply_id)))}
            if messages:
                self._state.write(self._graph_key, lambda: self._store(messages))

    def _read(self, messages: list[Any]) -> list[Message]:
        """System prompts are the app's words, and are not kept."""
        read = [piece for message in messages for piece in read_message(message) if piece["role"] != "system"]
        for message in read:
            limit = _MAX_TOOL_RESULT_LENGTH if message["role"] == "tool" else MAX_EPISODE_LENGTH
            message["content"] = message["content"].strip()[:limit]
            if message["role"] == "user" and self._chat.speaker:
                message.setdefault("speaker", self._chat.speaker)
        return read

    def _with(self, block: str) -> Body:
        return self.format.with_block(self._request, block) if block else self._request

    def _too_slow(self) -> Unavailable:
        return Unavailable(f"the memory did not answer within {self._chat.timeout:g} s")

    def _start_recall(self) -> Future[str]:
        return self._state.read(self._recall)

    def _recall(self) -> str:
        """The calls of one tool loop get the same block, so that each finds the one before in the cache."""
        asked = max((n + 1 for n, m in enumerate(self._history) if m["role"] == "user"), default=0)
        if not asked:
            return ""
        history = self._history[:asked]
        key = self._graph_key, self._chat.context.model_dump_json(), hash(tuple(map(self._key, history)))
        block = self._state.blocks.get(key) if asked < len(self._history) else None
        if block is None:
            self._state.wait(self._graph_key, self._chat.timeout / 4)  # for a turn that has just ended
            self._state.blocks.put(key, block := self._context(history))
        return block

    def _context(self, history: list[Message]) -> str:
        graph, options = self._chat.graph, self._chat.context
        spoken = [(m["role"], m["content"]) for m in reversed(history) if m["role"] != "tool"]
        in_prompt = filter(None, (self._state.episodes.get(self._key(message)) for message in history))
        changes = {
            "query": options.query or query_of(spoken[:QUERY_MESSAGES], len(spoken) <= QUERY_MESSAGES),
            "speaker": options.speaker or history[-1].get("speaker"),
            "exclude": [*options.exclude, *in_prompt][-MAX_BATCH_SIZE:],
        }
        request = options.model_copy(update=clean(changes))
        with suppress(NotFound):
            return graph._call(search.context, request).text
        if not (options.graphs or options.template):
            return ""  # a new user
        # A new user still reads the shared graphs. If one of those is what is missing, this raises again.
        graph.update()
        return graph._call(search.context, request).text

    def _store(self, messages: list[Message]) -> None:
        graph, thread = self._chat.graph, self._chat.thread or self._providers_thread()
        add = (graph.thread(thread) if thread else graph).add_messages
        try:
            added = add(messages, wait=False)
        except Conflict:  # a server that gives every response the same id
            added = add([*messages[:-1], messages[-1] | {"id": None}], wait=False)
        if len(added.ids) == len(messages):  # otherwise some had been deleted
            for message, id in zip(messages, added.ids, strict=True):
                self._state.episodes.put(self._key(message), id)

    def _providers_thread(self) -> str | None:
        """The thread of a chat whose history the provider keeps."""
        conversation, previous = map(self._request.get, ("conversation", "previous_response_id"))
        if isinstance(conversation := as_mapping(conversation).get("id", conversation), str):
            return conversation
        if isinstance(previous, str):
            with suppress(NotFound):
                return self._chat.graph.episode(derive_id("response", clean(previous))).thread
        return None

    def _key(self, message: Message) -> Hashable:
        return self._graph_key, hash((message["role"], message.get("speaker"), message["content"]))
