"""An OpenAI-compatible server on loopback, whose answers a test decides."""

import json
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler

from support.loopback import LoopbackServer


@dataclass
class Request:
    body: dict
    headers: dict
    path: str = ""

    @property
    def instructions(self):
        return self.body["messages"][0]["content"]

    @property
    def data(self):
        return self.body["messages"][1]["content"]

    @property
    def schema(self):
        if described := self.body.get("response_format", {}).get("json_schema"):
            return described["schema"]
        return json.loads(self.instructions.splitlines()[-1])

    @property
    def lines(self):
        return [json.loads(line) for line in self.data.splitlines() if line.startswith("{")]

    @property
    def episodes(self):
        return [line for line in self.lines if "episode" in line]

    @property
    def questions(self):
        return [line for line in self.lines if "question" in line]


@dataclass
class Reply:
    """A completion; or, with `body`, any HTTP response."""

    text: str | None = ""
    finish_reason: str = "stop"
    status: int = 200
    body: str | None = None
    headers: dict = field(default_factory=dict)


def error(status, message="no", **headers):
    return Reply(status=status, body=json.dumps({"error": {"message": message}}), headers=headers)


def claim(quote, subject, relation, object, **fields):
    """A claim as a capable model would give it."""
    return {
        "episode": 1,
        "quote": quote,
        "subject": subject,
        "subject_type": "person",
        "relation": relation,
        "object": object,
        "object_type": "thing",
        "sentence": f"{subject} {relation} {object}.",
        "kind": "many",
        "state": "holds",
        "when": "",
        "ahead": False,
    } | fields


def reader(*claims, entities=(), choose=lambda question, option: False):
    """A script that gives each claim for the episodes that hold its quotation, and answers by `choose`."""

    def script(request):
        if request.questions:
            return {"unsure": []} | {
                str(line["question"]): [
                    int(n) for n, option in line["options"].items() if choose(line, option)
                ]
                for line in request.questions
            }
        found = [
            claim | {"episode": line["episode"]}
            for line in request.episodes
            for claim in claims
            if claim["quote"] in (line.get("text") or json.dumps(line["record"], ensure_ascii=False))
        ]
        return {
            "claims": found[: request.schema["properties"]["claims"].get("maxItems")],
            "entities": list(entities),
        }

    return script


class ScriptedLlm(LoopbackServer):
    """Answers from `queue` while it lasts, then from `script`: a `Reply`, a string or JSON, or a function of
    the request that returns one. Like a real server, it keeps to `window` and to the request's `max_tokens`.
    """

    def __init__(self, script=None, window=None, count_tokens=lambda text: len(text) // 4):
        self.script = script or reader()
        self.queue = []
        self.requests = []
        self.window = window
        self.count_tokens = count_tokens
        super().__init__(_Handler, "/v1")

    def prompt_tokens(self, request):
        return self.count_tokens(request.instructions) + self.count_tokens(request.data)

    def post(self, request):
        return self.answer(request) if request.path == "/v1/chat/completions" else error(404)

    def get(self, path):
        return error(404)

    def answer(self, request):
        self.requests.append(request)
        allowed = request.body.get("max_tokens") or request.body.get("max_completion_tokens") or 10**6
        if self.window and self.prompt_tokens(request) + allowed > self.window:
            return error(400, f"This model's maximum context length is {self.window} tokens.")
        reply = self.queue.pop(0) if self.queue else self.script
        reply = reply(request) if callable(reply) else reply
        if not isinstance(reply, Reply):
            reply = Reply(reply if isinstance(reply, str) else json.dumps(reply, separators=(",", ":")))
        if reply.body is not None:
            return reply
        tokens = self.count_tokens(reply.text or "")
        if tokens > allowed:
            reply, tokens = Reply(reply.text[: len(reply.text) * allowed // tokens], "length"), allowed
        message = {"role": "assistant", "content": reply.text}
        body = {
            "choices": [{"index": 0, "message": message, "finish_reason": reply.finish_reason}],
            "usage": {"prompt_tokens": self.prompt_tokens(request), "completion_tokens": tokens},
        }
        return Reply(body=json.dumps(body))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(body, {name.lower(): value for name, value in self.headers.items()}, self.path)
        self._send(self.server.owner.post(request))

    def do_GET(self):
        self._send(self.server.owner.get(self.path))

    def _send(self, reply):
        content = reply.body.encode()
        try:
            self.send_response(reply.status)
            for name, value in {"Content-Type": "application/json", **reply.headers}.items():
                self.send_header(name.replace("_", "-"), value)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)
        except ConnectionError:
            pass  # the client timed out

    def log_message(self, *_):
        pass


def message(content, at="2024-03-01T10:00:00Z", speaker="Edda", **fields):
    return {"kind": "message", "role": "user", "speaker": speaker, "content": content, "at": at} | fields


def spans(graph):
    """Each fact's sentence, with its first day and the day on which it ended."""
    return [
        (fact.text, f"{fact.valid_from:%Y-%m-%d}", fact.valid_to and f"{fact.valid_to:%Y-%m-%d}")
        for fact in graph.facts()
    ]
