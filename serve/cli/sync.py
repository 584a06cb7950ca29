"""Commands that sync a folder, check a draft, and mark a relation as volatile."""

import os
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from hitherto import InvalidInput
from hitherto.files.reading import parse_zone
from hitherto.serve.cli.ingest import DayOrder, Encoding, Waits, Zone, print_notes, wait_with_bar
from hitherto.serve.cli.options import DEFAULT_GRAPH, AsOf, Data, GraphName, Json
from hitherto.serve.cli.output import counted, day, print_json, printable, until
from hitherto.serve.cli.query import noting_unread
from hitherto.serve.cli.target import Url, open_memory
from hitherto.serve.files.git import Repository
from hitherto.serve.files.syncing import DOCUMENTS, Folder, sync_folder
from hitherto.services.draft_check.check import Outdated

commands = typer.Typer()

_MAX_KINDS = 40


@commands.command()
def sync(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="A folder of documents.")],
    graph: GraphName = DEFAULT_GRAPH,
    name: Annotated[
        str | None, typer.Option(help="Tells it from other folders in the graph. Default: its own name.")
    ] = None,
    include: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help=f"Default: {', '.join(DOCUMENTS)}.")
    ] = None,
    exclude: Annotated[list[str] | None, typer.Option(metavar="GLOB", help="Files or folders.")] = None,
    git: Annotated[
        bool, typer.Option(help="In a repository, use its commits, dates and ignore rules.")
    ] = True,
    commits: Annotated[int, typer.Option(min=0, help="How many of the newest commits to read.")] = 1000,
    encoding: Encoding = None,
    date_order: DayOrder = None,
    timezone: Zone = "UTC",
    wait: Waits = True,
    data: Data = None,
    url: Url = None,
    json: Json = False,
) -> None:
    """Keep a graph in step with a folder and its git commits. Safe to stop and run again."""
    # Links are not followed for the name: git-sync, for one, points a fixed link at a new folder each time.
    name = name or Path(os.path.normpath(folder.absolute())).name or "root"
    if "/" in name or not name.isprintable() or len(name) > 255:
        raise InvalidInput("--name: must be short, printable and without a slash")
    repository = Repository.around(folder) if git else None
    source = Folder(
        folder,
        name,
        include or DOCUMENTS,
        exclude or (),
        encoding,
        repository,
        commits,
        parse_zone(timezone),
        date_order,
    )
    with open_memory(data, url, create=True) as memory:
        target = memory.graph(graph)
        report = sync_folder(target, source)
        print_notes([*report.unread, *_skipped(report.skipped), *report.notes])
        if wait:
            wait_with_bar(target)
    if json:
        print_json(asdict(report))
    else:
        documents = f"{report.added:,} added, {report.changed:,} changed, {report.removed:,} removed"
        changelog = f" {counted(report.commits, 'new commit')}." if repository else ""
        chats = f" {counted(report.messages, 'new message')}." if report.messages else ""
        print(f"Documents: {documents}, {report.unchanged:,} unchanged.{changelog}{chats}")
    if report.unread:
        raise typer.Exit(1)


@commands.command()
def check(
    draft: Annotated[str, typer.Argument(help="What is about to be said; - for standard input.")],
    graph: GraphName = DEFAULT_GRAPH,
    listener: Annotated[str | None, typer.Option(metavar="NAME", help='Who "you" is.')] = None,
    as_of: AsOf = None,
    data: Data = None,
    url: Url = None,
    json: Json = False,
) -> None:
    """List a draft's sentences that rest on an ended fact, and exit with 1 if there are any.

    Those that rest on a possibly outdated fact are listed too, and do not change the exit status.
    """
    text = sys.stdin.buffer.read().decode("utf-8-sig", "replace") if draft == "-" else draft
    with open_memory(data, url) as memory:
        found = noting_unread(memory.graph(graph)).check(text, listener=listener, as_of=as_of)
    if json:
        print_json(found)
    else:
        explained = map(_explained, [*found.outdated, *found.possibly_outdated])
        print(printable("\n\n".join(explained)) or "Nothing rests on an ended fact.")
    if found.outdated:
        raise typer.Exit(1)


@commands.command()
def volatile(
    relation: Annotated[str, typer.Argument(help="Such as balance.")],
    graph: GraphName = DEFAULT_GRAPH,
    off: Annotated[bool, typer.Option("--off", help="Take the mark away.")] = False,
    data: Data = None,
    url: Url = None,
) -> None:
    """Mark a relation as changing often, so that the context block says to check the live source."""
    with open_memory(data, url, create=True) as memory:
        print(printable(f"{memory.graph(graph).set_volatile(relation, not off).description}."))


def _skipped(paths: list[str]) -> list[str]:
    """A repository has thousands of source files, so those of one kind are counted."""
    kinds: dict[str, list[str]] = {}
    for path in paths:
        kinds.setdefault(Path(path).suffix.lower() or path, []).append(path)
    named = [each[0] if len(each) == 1 else f"{len(each):,} *{kind}" for kind, each in kinds.items()]
    listed = ", ".join(named[:_MAX_KINDS]) + (", and more" if named[_MAX_KINDS:] else "")
    return [f"skipped {counted(len(paths), 'file')} that --include does not name: {listed}"] if paths else []


def _explained(outdated: Outdated) -> str:
    fact = outdated.fact
    if fact.possibly_outdated:
        later = (f'  said {day(source.said_at)}: "{source.quote}"' for source in fact.doubted_by)
        return "\n".join([outdated.sentence, f"  possibly outdated: {fact.text}", *later])
    ending = "retracted" if fact.retracted else f"ended {until(fact)}"
    lines = [f"  {ending}: {fact.text}", *(f"  now: {new.text}" for new in outdated.replaced_by)]
    return "\n".join([outdated.sentence, *lines])
