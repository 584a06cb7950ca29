"""Markdown and text. A paragraph is an episode, so a file that grows keeps the episodes that it had."""

import re
from collections.abc import Iterator
from pathlib import PurePath

from hitherto.files.reading import InputFile, Row
from hitherto.ingest.passages import MAX_BLOCK_LENGTH, sections
from hitherto.ingest.pipeline.chunking import split_text
from hitherto.text.dates.written import is_date

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n((?:\w[\w -]*:.*\n)(?:.*\n){0,100}?)---[ \t]*(?:\n|$)")
_SETTING = re.compile(r"""^(date|title):[ \t]*["']?(.*?)["']?$""", re.MULTILINE | re.IGNORECASE)
_DAY = re.compile(r"(?:19|20)\d\d-[01]\d-[0-3]\d")


def read_prose(text: str, source: InputFile) -> list[Row]:
    """Its time is a heading that is a date, else `date` in its front matter, else a date in its name."""
    front = _FRONT_MATTER.match(text)
    settings = {key.lower(): value.strip() for key, value in _SETTING.findall(front[1] if front else "")}
    named = _DAY.search(PurePath(source.name).name)
    written = settings.get("date") or (named[0] if named and is_date(named[0]) else None)
    rows = []
    start, line = 0, 1
    for headings, blocks in sections(text[front.end() :] if front else text):
        trail = dict.fromkeys(filter(None, [settings.get("title"), *headings]))
        title = f"# {' › '.join(trail)}" if trail else ""
        heading = next(filter(is_date, reversed(headings)), None)
        for lines in _paragraphs(blocks) if blocks else [()]:
            found = max(text.find(lines[0], start), start) if lines else start
            start, line = found, line + text.count("\n", start, found)
            fields = {"kind": "text", "content": paragraph(title, lines)}
            place = line if heading or "date" not in settings else 1
            rows.append(
                Row(place, fields | ({"at": at} if (at := heading or written) else {}), 0, title, lines)
            )
    return rows


def paragraph(title: str, lines: tuple[str, ...]) -> str:
    return "\n".join([title, "", *lines]).strip()


def _paragraphs(blocks: list[str]) -> Iterator[tuple[str, ...]]:
    lines: list[str] = []
    size = 0
    for block in filter(lambda block: any(map(str.isalnum, block)), blocks):
        # What ends in a colon introduces what follows.
        if lines and not lines[-1].endswith(":"):
            yield tuple(lines)
            lines, size = [], 0
        for line in block.split("\n"):
            for piece in split_text(line, MAX_BLOCK_LENGTH) if len(line) > MAX_BLOCK_LENGTH else [line]:
                if lines and size + len(piece) > MAX_BLOCK_LENGTH:
                    yield tuple(lines)
                    lines, size = [], 0
                lines.append(piece)
                size += len(piece) + 1
    if lines:
        yield tuple(lines)
