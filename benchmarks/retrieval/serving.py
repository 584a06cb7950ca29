"""A real server in its own process, and a client with as little overhead as possible."""

import http.client
import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

_HOST = "127.0.0.1"


class Client:
    def __init__(self, port: int) -> None:
        self.port = port
        self._connection = http.client.HTTPConnection(_HOST, port, timeout=3600)

    def call(self, method: str, path: str, body: Any = None) -> Any:
        data = None if body is None else json.dumps(body, default=str).encode()
        self._connection.request(method, path, data, {"Content-Type": "application/json"})
        reply = self._connection.getresponse()
        text = reply.read()
        if reply.status >= 400:
            raise SystemExit(f"{method} {path}: {reply.status} {text.decode()}")
        return json.loads(text or "null")

    def post(self, graph: str, route: str, **body: Any) -> Any:
        return self.call("POST", f"/v1/graphs/{graph}/{route}", body)

    def close(self) -> None:
        self._connection.close()


@contextmanager
def serving(data: Path, reranker: str = "") -> Iterator[Client]:
    with socket.create_server((_HOST, 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "hitherto.serve.cli", "serve", "--data", str(data), "--port", str(port)]
    variables = os.environ | {"HITHERTO_RERANKER": reranker}
    with (
        (data / "server.log").open("w") as log,
        subprocess.Popen(command, env=variables, stderr=log) as server,
    ):
        try:
            with closing(_when_ready(server, port)) as client:
                yield client
        finally:
            server.terminate()


def _when_ready(server: subprocess.Popen[bytes], port: int) -> Client:
    while server.poll() is None:
        client = Client(port)
        with suppress(ConnectionError):
            client.call("GET", "/readyz")
            return client
        time.sleep(0.1)
    raise SystemExit("the server did not start: see server.log beside its store")
