import threading
import time
from contextlib import contextmanager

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
