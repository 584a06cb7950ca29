"""Cuts a document into passages, so that an edit changes few of them and each makes sense alone."""

import re
from collections.abc import Iterator

from hitherto.ingest.pipeline.chunking import CHUNK_CHARACTERS, split_text

_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")


_FENCE = re.compile(r"[ \t]*(`{3,}|~{3,})([^`]*)$")


MAX_HEADING_LENGTH = 120


MAX_BLOCK_LENGTH = 4000


def passages(name: str, text: str) -> list[str]:
    """Whole paragraphs, each group under a line that names the document and its headings."""
    found = []
    for headings, blocks in sections(text):
        title = " › ".join([" ".join(name.split()), *headings])
        found += [f"# {title}\n\n{body}".strip() for body in _grouped(blocks, CHUNK_CHARACTERS - len(title))]
    return list(dict.fromkeys(found))


def sections(text: str) -> Iterator[tuple[list[str], list[str]]]:
    trail: dict[int, str] = {}
    blocks: list[str] = []
    for block in _blocks(text):
        heading = _HEADING.fullmatch(block)
        if not heading or len(heading[2]) > MAX_HEADING_LENGTH:
            blocks.append(block)
            continue
        level = len(heading[1])
        # A heading with nothing under it would otherwise be lost.
        if blocks or level <= max(trail, default=0):
            yield list(trail.values()), blocks
        trail = {above: title for above, title in trail.items() if above < level} | {level: heading[2]}
        blocks = []
    if blocks or trail:
        yield list(trail.values()), blocks


def _blocks(text: str) -> Iterator[str]:
    """Headings, paragraphs and fenced code, with line endings and trailing spaces normalised."""
    lines: list[str] = []
    fence = ""
    for line in map(str.rstrip, text.splitlines()):
        if not fence and (not line or _HEADING.match(line)):
            yield from filter(None, ["\n".join(lines), line])
            lines = []
            continue
        lines.append(line)
        if mark := _FENCE.match(line):
            closes = mark[1].startswith(fence) and not mark[2]
            fence = mark[1] if not fence else "" if closes else fence
    if lines:
        yield "\n".join(lines)


def _grouped(blocks: list[str], size: int) -> Iterator[str]:
    group = ""
    for block in blocks:
        for piece in split_text(block, MAX_BLOCK_LENGTH) if len(block) > MAX_BLOCK_LENGTH else [block]:
            # What ends in a colon introduces what follows.
            room = MAX_BLOCK_LENGTH if group.endswith(":") else size - 6
            if group and len(group) + len(piece) > room:
                yield group
                group = ""
            group = f"{group}\n\n{piece}" if group else piece
    yield group
