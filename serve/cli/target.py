"""Whether a command works on a store of its own or through a server."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from hitherto import Client, InvalidInput, Memory
from hitherto.services.hosting import is_absent, open_existing, scratch_memory

Url = Annotated[
    str | None,
    typer.Option(
        metavar="ADDRESS", help="Use this server, with the key in HITHERTO_KEY. Default: HITHERTO_URL."
    ),
]


def open_memory(
    data: Path | None, url: str | None, project: str | None = None, create: bool = False
) -> Memory:
    """Only a command that adds something may create a store, or a mistyped folder would pass for one."""
    if server := _server(data, url):
        return Client(server)
    return Memory(data, project=project) if create else open_existing(data, project)


@contextmanager
def open_memory_if_any(data: Path | None, url: str | None) -> Iterator[Memory]:
    """For a command that is of use before anything is stored. It gets an empty memory then."""
    absent = not _server(data, url) and is_absent(data)
    with scratch_memory() if absent else open_memory(data, url) as memory:
        yield memory


def _server(data: Path | None, url: str | None) -> str | None:
    if data and url:
        raise InvalidInput("give --data or --url, not both")
    # An explicit --data takes precedence over HITHERTO_URL.
    return url or (None if data else os.environ.get("HITHERTO_URL"))
