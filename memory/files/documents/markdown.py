"""Writes the parts of a document as Markdown, so that its own text is never taken for markup."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise

from hitherto.files.tables import units_in
from hitherto.ingest.passages import MAX_HEADING_LENGTH
from hitherto.ingest.pipeline.chunking import split_text

# So that a passage and the line that cites it fit in one chunk.
_BLOCK_LENGTH = 560
_SAMPLE = 40  # rows by which a header is judged
_RAISED = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_MARKUP = re.compile(r"^(?=[ \t]*(?:#{1,6}[ \t]|```|~~~))", re.MULTILINE)


def one_line(text: str) -> str:
    return " ".join(text.replace("\xad", "").split())


def raised(text: str) -> str:
    """A superscript. Written plainly, the power in 10⁶ would join the number before it."""
    return text.translate(_RAISED) if re.fullmatch(r"[\d+−, -]+", text) else text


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
    filled = [[cells[place] for place in used[: bisect_left(used, len(cells))]] for cells in filled]
    titles, filled = _split_titles(filled)
    blocks = [paragraph(" ".join(cells)) for cells in titles]
    if not filled:
        return document(blocks)
    header, *body = (f"| {' | '.join(cells)} |" for cells in _with_one_header(filled))
    top = f"{header}\n|{' --- |' * (header.count('|') - 1)}"
    blocks.append(top if body else header)
    for line in body:
        # A very wide header is not repeated for every row, or it would outweigh the table.
        if blocks[-1] != top and len(blocks[-1]) + len(line) > max(_BLOCK_LENGTH, 2 * len(top)):
            blocks.append(top)
        blocks[-1] += f"\n{line}"
    return document(blocks)


def _split_titles(rows: list[list[str]]) -> tuple[list[list[str]], list[list[str]]]:
    """Above the header may stand a title, or a label and its value."""
    width = max(map(len, rows), default=0)

    def is_title(cells: list[str]) -> bool:
        return sum(map(bool, cells)) < 2 or (width > 2 and cells[0].endswith(":") and not any(cells[2:]))

    start = next((number for number, cells in enumerate(rows) if not is_title(cells)), len(rows))
    return rows[:start], rows[start:]


def _with_one_header(rows: list[list[str]]) -> list[list[str]]:
    """A row of groups above the columns' names, and a row of units below them, become part of those."""
    width = max(map(len, rows))
    header, *body = ([*cells, *[""] * (width - len(cells))] for cells in rows[:_SAMPLE])
    header_rows, grouped = 1, any(left and not cell for left, cell in pairwise(header))
    if grouped and body[1:] and all(body[0][1:]) and not any(cell[:1].isdigit() for cell in body[0]):
        groups: Iterable[str] = accumulate(header, lambda left, cell: cell or left)
        header = [f"{group} {name}".strip() for group, name in zip(groups, body.pop(0), strict=True)]
        header_rows += 1
    if units := units_in([{str(place): cell for place, cell in enumerate(cells)} for cells in body]):
        header = [f"{name} ({units[str(n)]})" if str(n) in units else name for n, name in enumerate(header)]
        header_rows += 1
    return [header, *rows[header_rows:]]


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
