"""Runs the app on uvicorn."""

import logging
import signal
import socket
from contextlib import closing

import uvicorn

from hitherto import ConfigurationError, Memory
from hitherto.keys import read_keyring
from hitherto.parts import open_store
from hitherto.serve.http.app import create_app
from hitherto.serve.http.gate import REMEDY, is_loopback
from hitherto.settings import Settings

log = logging.getLogger("hitherto.server")


def check_exposure(host: str, settings: Settings) -> None:
    if is_loopback(host) or settings.allow_keyless:
        return
    with closing(open_store(settings)) as store:
        if read_keyring(store, settings).keyless:
            raise ConfigurationError(
                f"with no key, whoever can reach {host!r} could use everything: {REMEDY}"
            )


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise ConfigurationError(f"cannot listen on {host}:{port}: {error.strerror}") from None


def make_server(memory: Memory) -> uvicorn.Server:
    config = uvicorn.Config(
        create_app(memory),
        access_log=False,  # a URL can name a user or an entity
        log_config=None,
        server_header=False,
        timeout_graceful_shutdown=memory._parts.settings.drain_seconds,
    )
    return uvicorn.Server(config)


def run(memory: Memory, listener: socket.socket) -> None:
    """Until SIGTERM: then it finishes the requests and batches in hand, and returns."""
    server = make_server(memory)
    # Having drained, uvicorn sends the signal again, which by default would make a failure of a clean stop.
    signal.signal(signal.SIGTERM, server.handle_exit)
    server.run([listener])
    log.info("stopped")
