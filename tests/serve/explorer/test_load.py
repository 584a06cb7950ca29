"""The page gives up on a slow read when the user moves on, which must not pile work up in the server."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor

from hitherto.serve.http.routes import explorer
from hitherto.services.explorer import timeline
from support.explorer import plain_memory
from support.server import client_of

PATIENCE = 60


def test_a_graphs_reads_take_turns_and_an_abandoned_one_is_never_begun(tmp_path, monkeypatch):
    memory = plain_memory(tmp_path)
    for name in ("large", "small"):
        memory.graph(name).add("Mia | grows | Figs")
    begun, arrived, resume, read_axis = [], threading.Semaphore(0), threading.Event(), timeline.read_axis

    def slowly(graph):
        if graph.name == "large":
            begun.append(graph)
            arrived.release()
            assert resume.wait(PATIENCE)
        return read_axis(graph)

    monkeypatch.setattr(timeline, "read_axis", slowly)
    path, turns = "/v1/graphs/large/explorer/axis", explorer._READS_AT_ONCE
    with client_of(memory) as api, ThreadPoolExecutor(turns) as pool:
        try:
            slow = [pool.submit(api.get, path) for _ in range(turns)]
            assert all(arrived.acquire(timeout=PATIENCE) for _ in slow)
            for _ in range(5):
                with socket.create_connection((api.base_url.host, api.base_url.port), PATIENCE) as page:
                    page.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
                    page.shutdown(socket.SHUT_WR)
                    assert page.recv(1) == b""  # the server has seen it leave
            for other in ("small/explorer/axis", "large/explorer/pulse"):
                assert api.get(f"/v1/graphs/{other}").status_code == 200
        finally:
            resume.set()
        assert [each.result().status_code for each in slow] == [200] * turns
        assert api.get(path).status_code == 200
    assert len(begun) == turns + 1
