"""Commands for the mappings that say what JSON events mean."""

import json
import sys
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Annotated, Any

import typer

from hitherto import InvalidInput, Memory
from hitherto.serve.cli.options import Data, Json
from hitherto.serve.cli.output import print_json, print_table
from hitherto.serve.cli.target import Url, open_memory, open_memory_if_any

commands = typer.Typer()
mappings = typer.Typer(help="Say what a sender's JSON events mean.")
commands.add_typer(mappings, name="mappings")

Name = Annotated[str, typer.Argument(help="The mapping's name.")]


@mappings.command("list")
def list_mappings(data: Data = None, url: Url = None, json: Json = False) -> None:
    """The project's mappings and the shipped ones, in the order in which they are tried."""
    with _open_to_read(data, url) as memory:
        found = memory.mappings()
    if json:
        return print_json(found)
    kinds = (", ".join(dict.fromkeys(rule.kind for rule in each.mapping.records)) for each in found)
    return print_table(
        ("Name", "From", "Records"),
        [(e.name, "shipped" if e.shipped else "project", k) for e, k in zip(found, kinds, strict=True)],
    )


@mappings.command()
def show(name: Name, data: Data = None, url: Url = None) -> None:
    """Print a mapping as JSON, ready to be edited and set."""
    with _open_to_read(data, url) as memory:
        print_json(memory.mapping(name).mapping.model_dump(mode="json", exclude_defaults=True))


@mappings.command("set")
def set_mapping(
    name: Name,
    file: Annotated[str, typer.Argument(help="The mapping, as JSON; - for stdin.")],
    data: Data = None,
    url: Url = None,
) -> None:
    """Store a mapping. It applies to new episodes, and to stored ones after `hitherto reextract`."""
    mapping = read_mapping(file)
    with open_memory(data, url, create=True) as memory:
        print(f"Stored the mapping {memory.set_mapping(name, mapping).name}.")


@mappings.command()
def delete(name: Name, data: Data = None, url: Url = None) -> None:
    """Delete one of the project's mappings. A shipped one of the same name applies again."""
    with open_memory(data, url) as memory:
        memory.delete_mapping(name)
    print(f"Deleted the mapping {name}.")


def _open_to_read(data: Path | None, url: str | None) -> AbstractContextManager[Memory]:
    """The shipped mappings need no store. A folder that is named must hold one."""
    return open_memory(data, url) if data else open_memory_if_any(data, url)


def read_mapping(file: str) -> Any:
    try:
        return json.loads(sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes())
    except OSError as error:
        raise InvalidInput(f"{file}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{file}: is not JSON: {error}") from None
