"""CSV and TSV: a row is a message, or if no column holds content, a JSON record."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from itertools import islice

from hitherto.files.decoding import plain
from hitherto.files.fields import fold, is_episode, is_time, match_keys, record_row, to_row
from hitherto.files.reading import InputFile, Row
from hitherto.files.times import FileTimeParser
from hitherto.graph.ids import fold_relation
from hitherto.schemas.requests import MAX_EPISODE_LENGTH
from hitherto.text.dates.written import is_date

_DELIMITERS = ",;\t|"
_HINT = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_TOTAL = re.compile(r"(?:grand |sub)?totals?:?", re.IGNORECASE)
_AMOUNT = re.compile(r"(-?(?:\d+|\d{1,3}([., ])\d{3}(?:\2\d{3})*))(?!\2)[.,](\d\d)")
_NUMBER = re.compile(r"[-+−]?[.,]?\d[\d.,' ]*(?:[eE][-+]?\d+)?")
_UNIT = re.compile(r"(?:1/)?\D[^\d]{0,20}(?:[23]\D{0,8})?")
_NO_UNIT = re.compile(r"\(.*\)|\[.*\]|(?i:units?|text|string|name|id|none)")
_SAMPLE = 40  # the header is among this many rows
# Missing values as programs write them. The letter case matters, since Nan and Na are names.
_ABSENT = re.compile(r"(?i:null|#?n/a|\\n|-|)|NaN|nan|NAN")
_ABSENT_IN_A_FIELD = re.compile(rf"{_ABSENT.pattern}|NA|na|(?i:none)")  # in a record, NA may be a region

_Line = tuple[int, list[str]]


def looks_like_table(text: str, source: InputFile) -> bool:
    """For a file whose name does not say: whether it opens with a header that names some of our fields."""
    lines = _sample(text, _delimiter(text, source))[:5]
    return any(len(found := match_keys(cells, source)) > 1 and "content" in found for _, cells in lines)


def read_table(text: str, source: InputFile) -> list[Row]:
    return read_lines(_all_lines(text, _delimiter(text, source), source), source)


def holds_messages(lines: list[_Line], source: InputFile) -> bool:
    """Whether a sheet's header names both words and who said them."""
    found = (match_keys(cells, source) for _, cells in lines[:5])
    named = "content" in source.options.columns
    return any("content" in keys and (named or bool(keys.keys() & {"speaker", "role"})) for keys in found)


def read_lines(lines: list[_Line], source: InputFile) -> list[Row]:
    if not lines:
        return []
    start = _find_header(lines[:_SAMPLE], source)
    header = _check_header(lines[start], source)
    if start:
        source.note(f"the header is on line {lines[start][0]}, and what is above it was left out")
    body = [(line, cells) for line, cells in lines[start + 1 :] if _folded(cells) != _folded(header)]
    values = [(line, _by_column(header, cells, line, source)) for line, cells in body]
    units = units_in([cells for _, cells in values[:_SAMPLE]])
    if units:
        source.note(f"line {values.pop(0)[0]} was read as the units of the columns")
    if is_episode(filter(None, header), source):
        return _messages(values, match_keys(header, source), source)
    return _records(values, units, source)


def units_in(rows: list[dict[str, str]]) -> dict[str, str]:
    """The first row, if it holds only units, such as kg or [m/s], above columns of numbers or dates."""
    given = {name: cell for name, cell in rows[0].items() if not _ABSENT.fullmatch(cell)} if rows[1:] else {}
    numeric = {
        name
        for name in given
        if (cells := [row[name] for row in rows[1:] if not _ABSENT.fullmatch(row[name])])
        and all(_NUMBER.fullmatch(cell) or is_date(cell) for cell in cells)
    }
    others = (cell for name, cell in given.items() if name not in numeric)
    if (
        numeric
        and all(_UNIT.fullmatch(given[name]) for name in numeric)
        and all(map(_NO_UNIT.fullmatch, others))
    ):
        return {name: given[name].strip("()[] ") for name in numeric}
    return {}


def _lines(text: str, delimiter: str, quoting: bool = True, strict: bool = False) -> Iterator[_Line]:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_EPISODE_LENGTH))
    reader = csv.reader(
        io.StringIO(_HINT.sub("\n", text, 1) if _HINT.match(text) else text, newline=""),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=strict,
    )
    line = 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield line, [cell.strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error:
        if strict:
            raise csv.Error(line) from None


def _sample(text: str, delimiter: str) -> list[_Line]:
    return list(islice(_lines(text[:200_000], delimiter), _SAMPLE))


def _all_lines(text: str, delimiter: str, source: InputFile) -> list[_Line]:
    try:
        return list(_lines(text, delimiter, strict=True))
    except csv.Error as error:
        if delimiter == "\t":  # many programs write TSV in which a quotation mark is just a character
            return list(_lines(text, delimiter, quoting=False))
        cause = 'a quoted cell is not closed properly; a quotation mark inside one must be doubled ("")'
        raise source.error(error.args[0], cause) from None


def _delimiter(text: str, source: InputFile) -> str:
    if hint := _HINT.match(text):
        return hint[1]

    def fit(delimiter: str) -> tuple[int, int, int]:
        rows = [cells for _, cells in _sample(text, delimiter)]
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        width, count = next(iter(widths.most_common(1)), (0, 0))
        named = max((len(match_keys(cells, source)) for cells in rows), default=0)
        # A single column has no delimiter, so its commas are only commas.
        return named, count if named != 1 or len(rows[0]) > 1 else len(rows) + 1, width

    return max(_DELIMITERS, key=fit)


def _find_header(lines: list[_Line], source: InputFile) -> int:
    for place, (_, cells) in enumerate(lines):
        found = match_keys(cells, source)
        if "content" in found and (len(found) > 1 or all(len(other) == 1 for _, other in lines)):
            return place
        if sum(map(bool, cells)) > 2 and any(map(is_date, cells)):
            break  # the data has begun
    # A title fills fewer cells than the rows below it.
    filled = [sum(map(bool, cells)) for _, cells in lines]
    usual = Counter(filled[::-1]).most_common(1)[0][0]
    return next(place for place, count in enumerate(filled) if count >= max(usual, min(2, max(filled))))


def _check_header(header: _Line, source: InputFile) -> list[str]:
    line, cells = header
    names = [fold(cell) or cell for cell in cells if cell]
    if any(
        is_date(cell) or len(cell) > 100 or re.search(r" \w+ \w+[.!]$|^[\d.,]{6,}$", cell) for cell in cells
    ):
        raise source.error(line, "this looks like data: add a header row, such as at,speaker,content")
    if twice := next((name for name, count in Counter(names).items() if count > 1), None):
        raise source.error(line, f"two columns are named {twice!r}")
    for field, name in source.options.columns.items():
        if name and fold(name) not in names:
            raise source.error(line, f"--column {field}={name}: the columns are {', '.join(cells)}")
    return cells


def _folded(cells: list[str]) -> list[str]:
    return [fold(cell) for cell in cells if cell]


def _by_column(header: list[str], cells: list[str], line: int, source: InputFile) -> dict[str, str]:
    width = max(place for place, name in enumerate(header) if name) + 1
    if any(cells[width:]):
        cause = "put quotation marks round a cell that holds the delimiter"
        raise source.error(line, f"has more cells than the header's {width}: {cause}")
    if len(cells) == 1 < width:
        cause = "remove it, or put quotation marks round a cell that holds a line break"
        raise source.error(line, f"has one cell, and the header has {width}: {cause}")
    # A column with no name is the row numbers that pandas and R write.
    if any(cell and not name and not cell.isdigit() for name, cell in zip(header, cells, strict=False)):
        raise source.error(line, "has a cell in a column that the header does not name")
    return {name: cell for name, cell in zip(header, [*cells, *[""] * width], strict=False) if name}


def _messages(lines: list[tuple[int, dict[str, str]]], keys: dict[str, str], source: InputFile) -> list[Row]:
    rows: list[Row] = []
    for line, values in lines:
        # "None" and "N/A" are things that people say, so content is kept whatever it is.
        absent = {k for k, v in values.items() if _ABSENT_IN_A_FIELD.fullmatch(v)} - {keys.get("content")}
        given = {k: "" if k in absent else v for k, v in values.items()}
        row = to_row(given, line, source)
        if "at" not in row.fields and rows and "at" in rows[-1].fields:
            row.fields["at"] = rows[-1].fields["at"]
            source.note("a row with no time was given the time of the row above")
        rows.append(row)
    return rows


def _records(lines: list[tuple[int, dict[str, str]]], units: dict[str, str], source: InputFile) -> list[Row]:
    """Dates are rewritten as ISO 8601 here, since only the whole file shows their day and month order."""
    dates = {(name, cell) for _, values in lines for name, cell in values.items() if is_time(name, cell)}
    times = FileTimeParser(source, (cell for _, cell in dates))

    def value(name: str, cell: str, line: int) -> str:
        if (name, cell) not in dates:
            return f"{_amount(plain(cell))} {units.get(name, '')}".strip()
        time = times.read(cell, line)
        midnight = datetime(time.year, time.month, time.day, tzinfo=source.options.zone)
        return time.date().isoformat() if time == midnight else time.isoformat()

    rows = []
    for line, values in lines:
        given = {name: cell for name, cell in values.items() if not _ABSENT.fullmatch(cell)}
        if not given or _TOTAL.fullmatch(next(iter(given.values()))):
            source.note(f"left out line {line}, which is a total or holds nothing")
        else:
            record = {_key(name): value(name, cell, line) for name, cell in given.items()}
            rows.append(record_row(record, line, source))
    return rows


def _amount(cell: str) -> str:
    """1.234,50 and 1,234.50 are one amount. Any other number stays as it is: 1.234 could be either of two."""
    match = _AMOUNT.fullmatch(cell)
    return f"{re.sub('[., ]', '', match[1])}.{match[3]}" if match else cell


def _key(name: str) -> str:
    return fold_relation(plain(name)).replace(" ", "_")
