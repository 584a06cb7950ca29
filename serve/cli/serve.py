"""The command that runs the server."""

import sys
from typing import Annotated

import typer

from hitherto import ConfigurationError, Memory
from hitherto.serve.cli.options import Data

commands = typer.Typer()

Ray = Annotated[bool, typer.Option("--ray", help="Run on Ray Serve, in a cluster of this machine alone.")]
Profile = Annotated[
    str | None, typer.Option(metavar="NAME", help="With --ray: cpu (the default), gpu-24gb or gpu-80gb.")
]
RayArgs = Annotated[str | None, typer.Option(metavar="JSON", help="With --ray: changes to the profile.")]


@commands.command()
def serve(
    data: Data = None,
    host: Annotated[
        str, typer.Option(envvar="HITHERTO_HOST", help="The address to listen on.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(envvar="HITHERTO_PORT", min=0, max=65535, help="The port.")] = 8420,
    ray: Ray = False,
    profile: Profile = None,
    ray_args: RayArgs = None,
) -> None:
    """Serve the HTTP interface."""
    # FastAPI takes a while to import, and no other command needs it.
    from hitherto.serve.http.server import listen, make_server

    def announce(port: int) -> None:
        print(f"Serving on http://{host}:{port} (see /docs)", file=sys.stderr, flush=True)

    if ray:
        from hitherto.serve.ray.config import parse_arguments
        from hitherto.serve.ray.local import serve_on_ray

        given = parse_arguments(ray_args or "{}") | ({"profile": profile} if profile else {})
        serve_on_ray(given, data, host, port, announce)
    elif profile or ray_args:
        raise ConfigurationError("--profile and --ray-args need --ray")
    else:
        with listen(host, port) as socket, Memory(data) as memory:
            memory.warm_up()
            announce(socket.getsockname()[1])
            make_server(memory).run([socket])
