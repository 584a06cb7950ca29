"""Printing for people and for programs."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime

from pydantic_core import to_jsonable_python
from rich import box
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Table
from rich.text import Text

from hitherto import Fact, Hit
from hitherto.text.dates import end_in_words, in_words
from hitherto.text.precision import Precision

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_PIPE_WIDTH = 160


def printable(text: str) -> str:
    """Replace control characters, so that stored text cannot send commands to the terminal."""
    return _CONTROL.sub("\ufffd", text.replace("\r\n", "\n"))


def print_json(value: object) -> None:
    print(json.dumps(to_jsonable_python(value), indent=2))


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in columns:
        table.add_column(column, overflow="fold")
    for row in rows:
        table.add_row(*(Text("" if cell is None else printable(str(cell))) for cell in row))
    console = Console()
    if not console.is_terminal:
        console.width = max(console.width, _PIPE_WIDTH)
    console.print(table if table.rows else "(nothing)")


def day(time: datetime | None, precision: Precision | None = None) -> str:
    """A time in words, in its own zone."""
    if time is None:
        return ""
    offset = time.utcoffset()
    return in_words(time, precision or "day", int(offset.total_seconds()) if offset else 0)


def until(fact: Fact | Hit) -> str:
    """A fact's end in words, no more exactly than it was given."""
    if fact.valid_to is None:
        return ""
    return end_in_words(fact.valid_to, fact.end_precision, bool(fact.end_inclusive))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function to call with how much is done, and out of how much. Shown only on a terminal."""
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
