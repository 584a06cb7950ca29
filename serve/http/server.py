"""Runs the app on uvicorn."""

import socket

import uvicorn

from hitherto import ConfigurationError, Memory
from hitherto.serve.http.app import create_app


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise ConfigurationError(f"cannot listen on {host}:{port}: {error.strerror}") from None


def make_server(memory: Memory) -> uvicorn.Server:
    # No access log: a URL can name a user or an entity.
    return uvicorn.Server(uvicorn.Config(create_app(memory), access_log=False, log_level="warning"))
