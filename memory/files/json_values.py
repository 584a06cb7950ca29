"""The values of a JSON or JSON Lines file, with the lines that they are on."""

import json
import re
from collections.abc import Iterator
from typing import Any

from hitherto.files.reading import InputFile

_SPACE = re.compile(r"[\s\x1e]*")
_STRUCTURE = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{}\n]')


class JsonValues:
    """Each value with its line: one after another, or the items of an array."""

    def __init__(self, text: str, source: InputFile) -> None:
        self._text, self._source = text, source
        self._decoder = json.JSONDecoder(object_pairs_hook=self._keep)
        self._objects: list[dict[str, Any]] = []  # those of the latest value, in the order that they close
        self._start = (0, 1)  # its place and line
        self._lines: dict[int, int] = {}
        self._at, self._line = 0, 1

    def __iter__(self) -> Iterator[tuple[int, Any]]:
        while self._next():
            if self._take("["):
                yield from self._items()
            else:
                yield self._value()
                self._take(",")

    def line_of(self, part: dict[str, Any]) -> int:
        """Where an object inside the latest value opens."""
        if not self._lines:
            (start, line), opened, objects = self._start, [], iter(self._objects)
            for mark in _STRUCTURE.finditer(self._text, start, self._at):
                line += mark[0] == "\n"
                if mark[0] == "{":
                    opened.append(line)
                elif mark[0] == "}":
                    self._lines[id(next(objects))] = opened.pop()
        return self._lines[id(part)]

    def _keep(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        self._objects.append(_object(pairs))
        return self._objects[-1]

    def _items(self) -> Iterator[tuple[int, Any]]:
        while not self._take("]"):
            yield self._value()
            if not self._take(",") and self._next() != "]":
                raise self._source.error(self._line, "is not JSON: a comma or a closing ] is missing")

    def _value(self) -> tuple[int, Any]:
        self._next()
        line = self._line
        self._objects, self._start, self._lines = [], (self._at, line), {}
        try:
            value, end = self._decoder.raw_decode(self._text, self._at)
        except json.JSONDecodeError as error:
            # A line that is cut short is noticed only on the next.
            seen = (
                f"line {error.lineno}, column {error.colno}"
                if error.lineno > line
                else f"column {error.colno}"
            )
            cause = f"{error.msg[:1].lower()}{error.msg[1:].removesuffix(' at')} at {seen}"
            raise self._source.error(line, f"is not JSON: {cause}") from None
        except (ValueError, RecursionError) as error:
            cause = str(error) if isinstance(error, ValueError) else "is nested too deeply"
            raise self._source.error(line, cause) from None
        self._move(end)
        return line, value

    def _next(self) -> str:
        if space := _SPACE.match(self._text, self._at):
            self._move(space.end())
        return self._text[self._at : self._at + 1]

    def _take(self, mark: str) -> bool:
        if found := self._next() == mark:
            self._at += 1
        return found

    def _move(self, end: int) -> None:
        self._line += self._text.count("\n", self._at, end)
        self._at = end


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if found.setdefault(key, value) != value:
            raise ValueError(f"an object has the key {key[:80]!r} twice")
    return found
