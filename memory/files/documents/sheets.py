"""Excel: each sheet is a table under its name, with its cells as Excel shows them."""

import re
import warnings
from collections.abc import Iterator
from datetime import datetime, time
from typing import Any

from hitherto.files.bundles import Allowance
from hitherto.files.documents import markdown
from hitherto.files.documents.libraries import reading, unpacked
from hitherto.files.reading import InputFile, Row
from hitherto.files.tables import holds_messages, read_lines

MAX_CELLS = 2_000_000
_UNCOMPUTED = re.compile(rb"(?:</f>|<f [^<>]*/>)(?:<v ?/>|<v></v>)?</c>")
_CURRENCY = re.compile(r"\[\$([^\]-]+)|(?<!\[)([$£€¥₹])")

_Lines = list[tuple[int, list[str]]]


def read_sheets(data: bytes, source: InputFile, allowance: Allowance) -> str:
    return markdown.document(_table(name, lines) for name, lines in _sheets(data, source, allowance))


def read_workbook(data: bytes, source: InputFile, allowance: Allowance) -> tuple[list[Row], str]:
    """The rows of the sheets that hold messages, as a CSV file's would be read, and the other sheets."""
    rows, tables = [], []
    for name, lines in _sheets(data, source, allowance):
        if holds_messages(lines, source):
            sheet = InputFile(f"{source.name}, sheet {name}", source.options, source.notes, source.left_out)
            rows += read_lines(lines, sheet)
        else:
            tables.append(_table(name, lines))
    return rows, markdown.document(tables)


def _table(name: str, lines: _Lines) -> str:
    return markdown.document([markdown.heading(1, name), markdown.table(cells for _, cells in lines)])


def _sheets(data: bytes, source: InputFile, allowance: Allowance) -> list[tuple[str, _Lines]]:
    with reading("an Excel workbook", source), warnings.catch_warnings(action="ignore", category=UserWarning):
        import openpyxl

        file = unpacked(data, source, allowance)
        uncomputed = len(_UNCOMPUTED.findall(file.getbuffer()))
        source.left_out["formulas whose values were never saved"] += uncomputed
        book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        if hidden := [sheet.title for sheet in book.worksheets if sheet.sheet_state != "visible"]:
            source.note(f"skipped hidden sheets: {', '.join(hidden)}")
        sheets: dict[str, _Lines] = {}
        cells = 0
        for name, number, row in _rows(book):
            if (cells := cells + max(len(row), 1)) > MAX_CELLS:
                raise source.refusal(f"has more than {MAX_CELLS:,} cells: split it, or save it as CSV")
            if any(shown := list(map(_shown, row))):
                sheets.setdefault(name, []).append((number, shown))
        return list(sheets.items())


def _rows(book: Any) -> Iterator[tuple[str, int, Any]]:
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible":
            sheet.reset_dimensions()  # some programs state a size that is too small, or the largest possible
            yield from ((sheet.title, number, row) for number, row in enumerate(sheet.iter_rows(), 1))


def _shown(cell: Any) -> str:
    value = cell.value
    if value is None or cell.data_type == "e":
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(" ", "seconds")
    if isinstance(value, int | float):
        return _number(value, (cell.number_format or "").partition(";")[0])
    # A line break in a cell may be stored with its carriage return spelt out.
    return str(value).replace("_x000D_", "").strip()


def _number(value: float, style: str) -> str:
    """With what its format adds to its meaning, and without rounding."""
    if "%" in re.sub(r'"[^"]*"|\\.', "", style):
        return f"{value * 100:.12g}%"
    digits = str(value) if isinstance(value, int) else f"{value:.15g}"
    if re.fullmatch(r"00+", style):  # a postcode, or an id
        return digits.zfill(len(style))
    if currency := _CURRENCY.search(style):
        digits = f"{value:.2f}" if "0.00" in style and round(value, 2) == value else digits
        symbol = currency[1] or currency[2]
        return (
            f"{digits} {symbol}"
            if symbol.isalpha()
            else re.sub(r"^-?", lambda sign: sign[0] + symbol, digits)
        )
    unit = re.search(r'[0#]\\? ?"([^"]+)"$', style)
    return f"{digits} {unit[1].strip()}" if unit else digits
