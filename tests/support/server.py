import os
import re
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import httpx

from hitherto.serve.http.server import listen, make_server


@contextmanager
def serving(memory):
    """A real server on a free loopback port. Yields its URL, and closes the memory."""
    server = make_server(memory)
    with listen("127.0.0.1", 0) as socket:
        thread = threading.Thread(target=server.run, args=([socket],), daemon=True)
        thread.start()
        while thread.is_alive() and not server.started:
            time.sleep(0.01)
        try:
            yield f"http://127.0.0.1:{socket.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def client_of(memory):
    """A client of such a server."""
    with serving(memory) as url, httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
        yield client


def bearer(key):
    return {"Authorization": f"Bearer {getattr(key, 'secret', key)}"}


@contextmanager
def server_process(data, *options, **variables):
    """`hitherto serve` in a process of its own. Yields the process and its URL; its log is `data`/log."""
    command = [sys.executable, "-m", "hitherto.serve.cli", "serve", "--data", data, "--port", "0", *options]
    log = data / "log"
    with log.open("w") as file, subprocess.Popen(command, stderr=file, env=os.environ | variables) as process:
        try:
            while not (found := re.search(r"http://127\.0\.0\.1:\d+(?=\D)", log.read_text())):
                assert process.poll() is None, log.read_text()
                time.sleep(0.05)
            yield process, found[0]
        finally:
            process.kill()
