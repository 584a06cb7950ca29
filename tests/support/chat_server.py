"""A server on loopback that speaks OpenAI's chat completions and responses, and Anthropic's messages."""

import json
import threading
from http.server import BaseHTTPRequestHandler

from support.loopback import LoopbackServer

WORDS = ["Très ", "bien."]
REPLY = "".join(WORDS)


class ChatServer(LoopbackServer):
    """It says REPLY, unless `script` holds a status and a body. A stream pauses while `go_on` is clear,
    and that of the model "broken" is cut off after its first event."""

    def __init__(self):
        self.bodies, self.headers, self.script, self.sent = [], [], [], b""
        self.go_on = threading.Event()
        self.go_on.set()
        super().__init__(_Handler)

    def __exit__(self, *_):
        self.go_on.set()
        super().__exit__()


def completion(message):
    choice = {"index": 0, "message": message, "finish_reason": "stop"}
    return {"id": "c", "object": "chat.completion", "created": 0, "model": "m", "choices": [choice]}


def _chat(_):
    whole = completion({"role": "assistant", "content": REPLY})
    chunks = [{"index": 0, "delta": {"role": "assistant", "content": word}} for word in WORDS]
    chunks.append({"index": 0, "delta": {}, "finish_reason": "stop"})
    return whole, [*(whole | {"object": "chat.completion.chunk", "choices": [c]} for c in chunks), "[DONE]"]


def _responses(number):
    part = {"type": "output_text", "text": REPLY, "annotations": []}
    item = {"type": "message", "id": "msg", "role": "assistant", "status": "completed", "content": [part]}
    whole = {"id": f"resp_{number}", "object": "response", "model": "m", "output": [item]}
    place = {"output_index": 0, "content_index": 0, "item_id": "msg", "sequence_number": 0, "logprobs": []}
    return whole, [
        {"type": "response.created", "response": whole | {"output": []}},
        {"type": "response.output_item.added", "item": item | {"content": []}, **place},
        {"type": "response.content_part.added", "part": part | {"text": ""}, **place},
        *({"type": "response.output_text.delta", "delta": word, **place} for word in WORDS),
        {"type": "response.completed", "response": whole, "sequence_number": 0},
    ]


def _anthropic(_):
    usage, part = {"input_tokens": 1, "output_tokens": 1}, {"type": "text", "text": REPLY}
    whole = {"id": "msg", "type": "message", "role": "assistant", "content": [part], "usage": usage}
    deltas = ({"type": "text_delta", "text": word} for word in WORDS)
    return whole, [
        {"type": "message_start", "message": whole | {"content": []}},
        {"type": "content_block_start", "index": 0, "content_block": part | {"text": ""}},
        *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


_ROUTES = {"/v1/chat/completions": _chat, "/v1/responses": _responses, "/v1/messages": _anthropic}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send(200, {"object": "list", "data": [{"id": "m", "object": "model"}]})

    def do_POST(self):
        owner, body = self.server.owner, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        owner.bodies.append(body)
        owner.headers.append({name.lower(): value for name, value in self.headers.items()})
        whole, events = _ROUTES[self.path.partition("?")[0]](len(owner.bodies))
        if owner.script or not body.get("stream"):
            self._send(*(owner.script.pop(0) if owner.script else (200, whole)))
            return
        broken = body.get("model") == "broken"
        self._begin(200, "text/event-stream", {"Content-Length": "99999"} if broken else {})
        for event in events[:1] if broken else events:
            name = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
            data = event if isinstance(event, str) else json.dumps(event, ensure_ascii=False)
            self._write(f"{name}data: {data}\n\n".encode())
            owner.go_on.wait(60)

    def _send(self, status, body):
        self._begin(status, "application/json")
        self._write(json.dumps(body, indent=1).encode())

    def _begin(self, status, content_type, more=()):
        self.server.owner.sent = b""
        self.send_response(status)
        for header in {
            "Content-Type": content_type,
            "Retry-After": "7",
            "Set-Cookie": "a=b",
            **dict(more),
        }.items():
            self.send_header(*header)
        self.end_headers()

    def _write(self, content):
        self.server.owner.sent += content
        try:
            self.wfile.write(content)
        except ConnectionError:
            self.close_connection = True  # the client has stopped reading

    def log_message(self, *_):
        pass
