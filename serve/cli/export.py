"""Commands that export, import and back up."""

import codecs
import io
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from hitherto import InvalidInput
from hitherto.admin.restore import read_header
from hitherto.serve.cli.options import DEFAULT_GRAPH, Data, GraphName, Json
from hitherto.serve.cli.output import counted, print_json
from hitherto.serve.cli.target import Url, open_memory

commands = typer.Typer()


@commands.command()
def export(
    graph: GraphName = DEFAULT_GRAPH,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: standard output.")
    ] = None,
    data: Data = None,
    url: Url = None,
) -> None:
    """Write a whole graph as JSON Lines."""
    with open_memory(data, url) as memory:
        lines = (line.encode() for line in memory.graph(graph).export())
        if output and str(output) != "-":
            _save(lines, output)
        else:
            _print(lines)


@commands.command("import")
def import_(
    file: Annotated[str, typer.Argument(help="An export, or - for standard input.")],
    graph: Annotated[
        str | None, typer.Option("--graph", "-g", help="The new graph's name. Default: the one in the file.")
    ] = None,
    data: Data = None,
    url: Url = None,
    json: Json = False,
) -> None:
    """Make a graph from an export. No model is called."""
    try:
        with _open(file) as lines, open_memory(data, url, create=True) as memory:
            first = next((line for line in lines if line.strip()), "")
            name = graph or read_header(first).name
            status = memory.graph(name).restore(chain([first], lines))
    except OSError as error:
        raise InvalidInput(f"{file}: {error.strerror}") from None
    except UnicodeError:
        raise InvalidInput(f"{file}: is not UTF-8") from None
    if json:
        return print_json(status)
    return print(f"{name}: {counted(status.episodes, 'episode')}, {counted(status.facts, 'fact')}.")


@commands.command()
def backup(
    folder: Annotated[Path, typer.Argument(help="A new folder. To restore, give it as --data.")],
    data: Data = None,
) -> None:
    """Copy the whole store, every project and key included. A server may keep running."""
    with open_memory(data, None) as memory:
        print(f"Copied {counted(memory.backup(folder), 'graph')} to {folder}.")


def _print(lines: Iterable[bytes]) -> None:
    try:
        sys.stdout.buffer.writelines(lines)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InvalidInput(f"standard output: {error.strerror}") from None


def _save(lines: Iterable[bytes], output: Path) -> None:
    # Write to a temporary file, so that a failed export keeps the old one. A device is written directly.
    direct = output.exists() and not output.is_file()
    target = output if direct else Path(os.path.realpath(output))  # a link stays a link
    partial = target if direct else target.with_name(f"{target.name}.partial")
    try:
        with partial.open("wb") as file:
            file.writelines(lines)
        if not direct:
            partial.replace(target)
    except OSError as error:
        raise InvalidInput(f"{output}: {error.strerror}") from None
    finally:
        if not direct:
            with suppress(OSError):
                partial.unlink()


def _open(file: str) -> io.TextIOWrapper:
    raw = io.BufferedReader(io.FileIO(sys.stdin.fileno(), closefd=False) if file == "-" else io.FileIO(file))
    # Windows PowerShell redirects output as UTF-16.
    wide = raw.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return io.TextIOWrapper(raw, "utf-16" if wide else "utf-8-sig")
