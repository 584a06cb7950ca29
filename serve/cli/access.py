"""Commands for keys and the audit log."""

import sys
from typing import Annotated, Any

import typer

from hitherto import Client, InvalidInput
from hitherto.serve.cli.options import AnyGraph, Data, Json, Project
from hitherto.serve.cli.output import print_json, print_table
from hitherto.serve.cli.target import Url, open_memory

commands = typer.Typer()
keys = typer.Typer(help="Make, list and revoke API keys.")
commands.add_typer(keys, name="keys")

_TIME = "%Y-%m-%d %H:%M:%S"


@keys.command()
def create(
    role: Annotated[str, typer.Option(help="reader, writer or admin.")] = "writer",
    graph: Annotated[
        list[str] | None,
        typer.Option(
            "--graph", "-g", help="Only this graph, or all that begin like 'team-*'. Can be repeated."
        ),
    ] = None,
    name: Annotated[str, typer.Option(help="What the key is for.")] = "",
    project: Project = None,
    data: Data = None,
    url: Url = None,
    json: Json = False,
) -> None:
    """Make a key and print it, once. From the first one on, every request needs a key."""
    given: dict[str, Any] = {"role": role, "name": name, "graphs": graph or None, "project": project}
    with open_memory(data, url, create=True) as memory:
        key = memory.create_key(**given)
    if json:
        print_json(key)
    else:
        print(f"Made the {key.role} key {key.id} for {key.project}. It is not shown again.", file=sys.stderr)
        print(key.secret)


@keys.command("list")
def list_keys(data: Data = None, url: Url = None, json: Json = False) -> None:
    """Every project's keys, without their secrets."""
    with open_memory(data, url) as memory:
        found = memory.keys()
    if json:
        return print_json(found)
    rows = [
        (key.id, key.project, key.role, " ".join(key.graphs or ["all"]), key.name, key.revoked_at)
        for key in found
    ]
    return print_table(
        ("Id", "Project", "Role", "Graphs", "Name", "Revoked (UTC)"),
        [(*row, revoked and revoked.strftime(_TIME)) for *row, revoked in rows],
    )


@keys.command()
def revoke(
    id: Annotated[str, typer.Argument(help="The key's id.")], data: Data = None, url: Url = None
) -> None:
    """Revoke a key. Running servers refuse it from then on."""
    with open_memory(data, url) as memory:
        print(f"Revoked {memory.revoke_key(id).id}.")


@commands.command()
def audit(
    graph: AnyGraph = None,
    episode: Annotated[str | None, typer.Option(help="Only what wrote or deleted this episode.")] = None,
    before: Annotated[str | None, typer.Option(help="Only entries before the one with this id.")] = None,
    limit: Annotated[int, typer.Option(help="How many entries.")] = 100,
    project: Project = None,
    data: Data = None,
    url: Url = None,
    json: Json = False,
) -> None:
    """A project's writes, deletions and key changes, newest first."""
    with open_memory(data, url, project) as memory:
        if project and isinstance(memory, Client):
            raise InvalidInput("--project: on a server, the key chooses the project")
        entries = memory.audit(graph=graph, episode=episode, before=before, limit=limit)
    if json:
        return print_json(entries)
    return print_table(
        ("Time (UTC)", "By", "Action", "Count", "Graph or key", "Request"),
        [(e.at.strftime(_TIME), e.actor, e.action, e.count, e.graph or e.key, e.request) for e in entries],
    )
