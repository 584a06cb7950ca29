"""The command that reads files into a graph."""

import sys
from typing import Annotated

import typer

from hitherto import Graph
from hitherto.files.fields import parse_columns
from hitherto.files.reading import Format, Options, parse_zone
from hitherto.serve.cli.dry_run import DryRun, TrialMapping, open_target, print_dry_run
from hitherto.serve.cli.options import DEFAULT_GRAPH, Data, GraphName, Json
from hitherto.serve.cli.output import counted, print_json, printable, progress_bar
from hitherto.serve.cli.target import Url
from hitherto.serve.files import read_files
from hitherto.serve.files.storing import store_entries
from hitherto.text.dates.written import DateOrder

commands = typer.Typer()

Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="Such as cp1251. Default: UTF-8, UTF-16 or Windows-1252.")
]
DayOrder = Annotated[DateOrder | None, typer.Option(help="How to read 03/04/2025.")]
Zone = Annotated[str, typer.Option(metavar="ZONE", help="Of times that name none.")]
Waits = Annotated[bool, typer.Option(help="Return once the episodes are read, and not only stored.")]
_MAX_NOTES = 20


@commands.command()
def ingest(
    files: Annotated[
        list[str], typer.Argument(help="Documents, chats, email, tables, JSON, folders or zips; - for stdin.")
    ],
    graph: GraphName = DEFAULT_GRAPH,
    format: Annotated[Format | None, typer.Option(help="Default: by its name, or else its content.")] = None,
    encoding: Encoding = None,
    date_order: DayOrder = None,
    timezone: Zone = "UTC",
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="FIELD=NAME", help="The column or key that holds a field; FIELD= for none."),
    ] = None,
    speaker: Annotated[str | None, typer.Option(metavar="NAME", help='Who "I" is, if not given.')] = None,
    thread: Annotated[str | None, typer.Option(metavar="ID", help="For episodes that name none.")] = None,
    wait: Waits = True,
    dry_run: DryRun = False,
    mapping: TrialMapping = None,
    data: Data = None,
    url: Url = None,
    json: Json = False,
) -> None:
    """Read files into a graph. Nothing is stored unless all of them are sound, and nothing twice."""
    options = Options(
        format, encoding, date_order, parse_zone(timezone), speaker, thread, parse_columns(column or [])
    )
    entries, notes = read_files(files, options)
    print_notes(notes)
    with open_target(data, url, dry_run, mapping) as memory:
        target = memory.graph(graph)
        added = store_entries(target, entries)
        if wait or dry_run:
            wait_with_bar(target)
        if dry_run:
            print_dry_run(target, notes, json)
            return
        status = target.status()
    if json:
        print_json({"added": added, "notes": notes, **status.model_dump()})
    else:
        known = f" ({len(entries) - added:,} there already)" if added < len(entries) else ""
        print(f"Added {counted(added, 'episode')}{known}. {graph} now has {counted(status.facts, 'fact')}.")


def wait_with_bar(graph: Graph) -> None:
    total = graph.status().pending
    with progress_bar(f"Reading {graph.name}") as show:
        graph.wait(lambda left: show(max(total - left, 0), total))


def print_notes(notes: list[str]) -> None:
    more = (
        [f"and {counted(len(notes) - _MAX_NOTES, 'more note')}, which --json lists"]
        if len(notes) > _MAX_NOTES
        else []
    )
    for note in (*notes[:_MAX_NOTES], *more):
        print(f"hitherto: {' '.join(printable(note).split())}", file=sys.stderr)
