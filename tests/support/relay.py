import socket
import threading
from contextlib import closing, suppress
from urllib.parse import urlsplit


class Relay:
    """Passes a loopback port on to the server, until it is cut."""

    def __init__(self, url):
        self._server, self._links, self.up = urlsplit(url), [], True
        self._listener = socket.create_server(("127.0.0.1", 0))
        credentials = "".join(self._server.netloc.rpartition("@")[:2])
        self.url = f"bolt://{credentials}127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        self.up = False
        while self._links:
            with closing(self._links.pop()) as link, suppress(OSError):
                link.shutdown(socket.SHUT_RDWR)

    def close(self):
        self._links.append(self._listener)
        self.cut()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                if not self.up:
                    client.close()
                    continue
                server = socket.create_connection((self._server.hostname, self._server.port or 7687))
                self._links += [client, server]
                for ends in [(client, server), (server, client)]:
                    threading.Thread(target=self._pump, args=ends, daemon=True).start()

    def _pump(self, source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)
