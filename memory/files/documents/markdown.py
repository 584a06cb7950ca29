"""Writes the parts of a document as Markdown, so that its own text is never taken for markup."""

import re
from collections.abc import Iterable, Sequence

from hitherto.ingest.passages import MAX_HEADING_LENGTH
from hitherto.ingest.pipeline.chunking import split_text

# So that a passage and the line that cites it fit in one chunk.
_BLOCK_LENGTH = 560
_MARKUP = re.compile(r"^(?=[ \t]*(?:#{1,6}[ \t]|```|~~~))", re.MULTILINE)


def one_line(text: str) -> str:
    return " ".join(text.replace("\xad", "").split())


def heading(level: int, text: str) -> str:
    """One that is too long to cite is cut short, and given whole below."""
    text = one_line(text)
    if len(text) <= MAX_HEADING_LENGTH:
        return text and f"{'#' * min(level, 6)} {text}"
    return f"{heading(level, split_text(text, MAX_HEADING_LENGTH - 1)[0] + '…')}\n\n{paragraph(text)}"


def paragraph(text: str) -> str:
    lines = "\n".join(filter(None, map(one_line, text.splitlines())))
    return _MARKUP.sub(r"\\", "\n\n".join(split_text(lines, _BLOCK_LENGTH)))


def table(rows: Iterable[Sequence[str]]) -> str:
    """A long table is cut into several, each under the header, so that every passage names its columns."""
    filled = [cells for row in rows if any(cells := [one_line(cell).replace("|", "¦") for cell in row])]
    used = sorted({place for cells in filled for place, cell in enumerate(cells) if cell})
    # Above the header, a row of one cell is a title.
    start = next((n for n, cells in enumerate(filled) if sum(map(bool, cells)) > 1), len(filled))
    blocks = [paragraph(" ".join(cells)) for cells in filled[:start]]
    if not filled[start:]:
        return document(blocks)
    header, *body = (f"| {' | '.join(c[n] for n in used if n < len(c))} |" for c in filled[start:])
    top = f"{header}\n|{' --- |' * (header.count('|') - 1)}"
    blocks.append(top if body else header)
    for line in body:
        # A very wide header is not repeated for every row, or it would outweigh the table.
        if blocks[-1] != top and len(blocks[-1]) + len(line) > max(_BLOCK_LENGTH, 2 * len(top)):
            blocks.append(top)
        blocks[-1] += f"\n{line}"
    return document(blocks)


def document(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks))


def numbered(numbers: Sequence[int]) -> str:
    """Such as "2, 5-9"."""
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][1] == number - 1:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    return ", ".join(f"{first}-{last}" if last > first else str(first) for first, last in runs)
