"""The command that runs the server."""

import os
import sys
from typing import Annotated

import typer

from hitherto import ConfigurationError, Memory
from hitherto.serve.cli.options import Data
from hitherto.serve.logs import log_as_json
from hitherto.settings import read_settings

commands = typer.Typer()

AllowKeyless = Annotated[
    bool, typer.Option("--allow-keyless", help="Let other machines in although no key has been made.")
]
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
    allow_keyless: AllowKeyless = False,
    ray: Ray = False,
    profile: Profile = None,
    ray_args: RayArgs = None,
) -> None:
    """Serve the HTTP interface."""
    # FastAPI takes a while to import, and no other command needs it.
    from hitherto.serve.http.server import check_exposure, listen, run

    def announce(port: int) -> None:
        print(f"Serving on http://{host}:{port} (see /docs)", file=sys.stderr, flush=True)

    if allow_keyless:
        os.environ["HITHERTO_ALLOW_KEYLESS"] = "true"  # where Ray's replicas will also find it
    settings = read_settings(data=data)
    check_exposure(host, settings)
    if ray:
        from hitherto.serve.ray.config import parse_arguments
        from hitherto.serve.ray.local import serve_on_ray

        given = parse_arguments(ray_args or "{}") | ({"profile": profile} if profile else {})
        serve_on_ray(given, data, host, port, announce)
    elif profile or ray_args:
        raise ConfigurationError("--profile and --ray-args need --ray")
    else:
        with listen(host, port) as socket, Memory(data) as memory:
            log_as_json(settings.log_level)
            memory.warm_up()
            announce(socket.getsockname()[1])
            run(memory, socket)
