"""Reads a reply as its bytes pass by, whether it is one JSON document or a stream of events."""

import json
import re
from collections.abc import AsyncIterator, Iterator
from typing import Any

from hitherto.chat.formats import Body
from hitherto.chat.turn import Turn
from hitherto.schemas.chat_messages import as_mapping

_LINE_END = re.compile(rb"\r\n|\r|\n")
_LAST_EVENTS = ("message_stop", "response.completed", "response.incomplete")


class ReplyReader:
    """Finishes the turn once: at the reply's end, or with what has come if the caller stops reading."""

    def __init__(self, turn: Turn, content_type: str) -> None:
        self._turn = turn
        self._streamed = "event-stream" in content_type
        self._unread = bytearray()
        self._text: list[str] = []
        self._id: Any = None
        self._finished = False

    def watch(self, pieces: Iterator[bytes]) -> Iterator[bytes]:
        try:
            for piece in pieces:
                self.feed(piece)
                yield piece
        finally:
            self.finish()

    async def watch_async(self, pieces: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
        try:
            async for piece in pieces:
                self.feed(piece)
                yield piece
        finally:
            self.finish()

    def feed(self, piece: bytes) -> None:
        self._unread += piece
        if self._streamed and _LINE_END.search(piece):
            *lines, rest = _LINE_END.split(self._unread)
            self._unread = bytearray(rest)
            with self._turn.tolerated("store"):
                for line in lines:
                    self._read_line(line)

    def finish(self) -> None:
        if self._finished:
            return
        self._finished = True
        with self._turn.tolerated("store"):
            if self._streamed:
                self._read_line(bytes(self._unread))
                self._turn.finish([{"role": "assistant", "content": "".join(self._text)}], self._id)
            else:
                body = _parse(bytes(self._unread))
                self._turn.finish(self._turn.format.reply(body), body.get("id"))

    def _read_line(self, line: bytes) -> None:
        if line.startswith(b"data:"):
            data = line.removeprefix(b"data:").strip()
            event = _parse(data)
            self._text.append(self._turn.format.delta(event))
            self._id = as_mapping(event.get("response")).get("id", self._id)
            # The SDKs stop reading here, so the end of the bytes may never be seen.
            if data == b"[DONE]" or event.get("type") in _LAST_EVENTS:
                self.finish()


def _parse(data: bytes) -> Body:
    try:
        return as_mapping(json.loads(data))
    except ValueError:
        return {}
