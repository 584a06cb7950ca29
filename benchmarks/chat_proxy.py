"""Measures what the chat proxy adds to the time of the first token, beside the time of a context call.

The model is a local stub that answers at once, so the difference is all the proxy's. The server runs in a
process of its own, on a temporary store that holds one LoCoMo conversation. The two kinds of call alternate
in a random order, on the same graph, and each leaves a turn to be read, so a busy machine slows both alike.
"""

import argparse
import http.client
import json
import os
import random
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle
from pathlib import Path
from statistics import median
from typing import Any

sys.path.insert(0, str(Path(__file__).parent / "retrieval"))
from conversations import read_chats
from serving import Client, serving

_GRAPH, _WARM_UP = "chat", 5
_EVENTS = b'data: {"choices": [{"index": 0, "delta": {"content": "Noted."}}]}\n\ndata: [DONE]\n\n'


class _Model(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(_EVENTS)))
        self.end_headers()
        self.wfile.write(_EVENTS)

    def log_message(self, *_: Any) -> None:
        pass


def _first_byte(connection: http.client.HTTPConnection, path: str, body: Any) -> float:
    """Milliseconds until the reply's body begins."""
    data, began = json.dumps(body).encode(), time.perf_counter()
    connection.request("POST", path, data, {"Content-Type": "application/json"})
    reply = connection.getresponse()
    reply.read(1)
    taken = time.perf_counter() - began
    reply.read()
    if reply.status != 200:
        raise SystemExit(f"{path} answered {reply.status}")
    return 1000 * taken


def _measure(
    api: Client, model_port: int, texts: Iterator[str], turns: int, paused: bool
) -> dict[str, float]:
    """Median milliseconds, by kind of call. If `paused`, each turn has been read before the next call."""
    server, model = (http.client.HTTPConnection("127.0.0.1", port) for port in (api.port, model_port))
    kinds = ["proxied", "context"] * turns
    random.Random(0).shuffle(kinds)
    times, path = defaultdict(list), f"/v1/graphs/{_GRAPH}"
    for kind in ["proxied", "context"] * _WARM_UP + kinds:
        asked = {"role": "user", "content": next(texts)}
        if kind == "proxied":
            request = {"model": "stub", "stream": True, "messages": [asked]}
            times["direct"].append(_first_byte(model, "/v1/chat/completions", request))
            times[kind].append(_first_byte(server, f"{path}/chat/completions", request))
        else:
            times[kind].append(_first_byte(server, f"{path}/context", {"query": asked["content"]}))
            api.post(_GRAPH, "messages", messages=[asked, {"role": "assistant", "content": "Noted."}])
        if paused:
            api.post(_GRAPH, "wait")
    return {kind: median(taken[_WARM_UP:]) for kind, taken in times.items()}


def _report(api: Client, model_port: int, questions: list[str], turns: int) -> None:
    texts = cycle(questions)
    for title, paused in (("Each turn is read before the next", True), ("Turns come back to back", False)):
        times = _measure(api, model_port, texts, turns, paused)
        added = times["proxied"] - times["direct"]
        print(
            f"{title}: the proxy adds {added:.1f} ms, and a context call takes {times['context']:.1f} ms "
            f"({added / times['context']:.2f} times)"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with locomo/ in it")
    parser.add_argument("--turns", type=int, default=60)
    arguments = parser.parse_args()
    # A developer's own store or models must not be written to, or measured.
    for name in [name for name in os.environ if name.startswith("HITHERTO_")]:
        del os.environ[name]
    chat = read_chats(arguments.data)["LoCoMo"][0]
    with ThreadingHTTPServer(("127.0.0.1", 0), _Model) as model, tempfile.TemporaryDirectory() as folder:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        os.environ["HITHERTO_CHAT_URL"] = f"http://127.0.0.1:{model.server_port}/v1"
        with serving(Path(folder)) as api:
            api.post(_GRAPH, "episodes?wait=true", episodes=chat.episodes)
            _report(api, model.server_port, [question.text for question in chat.questions], arguments.turns)
        model.shutdown()


if __name__ == "__main__":
    main()
