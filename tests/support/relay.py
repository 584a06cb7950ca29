import socket
import threading
from contextlib import closing, suppress
from urllib.parse import urlsplit


class Relay:
    """Passes a loopback port on to the server, until it is cut."""

    def __init__(self, url):
        self._server, self._links, self.up = urlsplit(url), [], True
        self.lose = None  # an answer that holds these bytes cuts the link instead of arriving
        self._listener = socket.create_server(("127.0.0.1", 0))
        port = self._listener.getsockname()[1]
        credentials = "".join(self._server.netloc.rpartition("@")[:2])
        self.url = self._server._replace(netloc=f"{credentials}127.0.0.1:{port}").geturl()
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
                for ends in [(client, server, False), (server, client, True)]:
                    threading.Thread(target=self._pump, args=ends, daemon=True).start()

    def _pump(self, source, sink, answers):
        with suppress(OSError):
            while data := source.recv(65536):
                if answers and self.lose and self.lose in data:
                    self.cut()
                sink.sendall(data)
