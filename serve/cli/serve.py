"""The command that runs the server."""

import sys
from typing import Annotated

import typer

from hitherto import Memory
from hitherto.serve.cli.options import Data

commands = typer.Typer()


@commands.command()
def serve(
    data: Data = None,
    host: Annotated[
        str, typer.Option(envvar="HITHERTO_HOST", help="The address to listen on.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(envvar="HITHERTO_PORT", min=0, max=65535, help="The port.")] = 8420,
) -> None:
    """Serve the HTTP interface."""
    # FastAPI takes a while to import, and no other command needs it.
    from hitherto.serve.http.server import listen, make_server

    with listen(host, port) as socket, Memory(data) as memory:
        memory.warm_up()
        print(f"Serving on http://{host}:{socket.getsockname()[1]} (see /docs)", file=sys.stderr, flush=True)
        make_server(memory).run([socket])
