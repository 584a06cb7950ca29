"""Scripted embedding and reranking servers on loopback, with the limits and errors of the real ones."""

import json
import zlib
from http.server import BaseHTTPRequestHandler

import numpy as np

from support.loopback import LoopbackServer

DIMENSIONS = 16


def vector_of(text):
    """What the servers answer for a text, at unit length."""
    vector = np.random.default_rng(zlib.crc32(text.encode())).normal(size=DIMENSIONS)
    return vector / np.linalg.norm(vector)


def score_of(query, text):
    return len(set(query.split()) & set(text.split())) - 0.5


class ScriptedServer(LoopbackServer):
    """Each item of `script` meets one POST: a status and a body, or a function to run first."""

    def __init__(self, key=None):
        self.key = key
        self.script = []
        self.requests, self.headers = [], []
        super().__init__(_Handler)

    @property
    def posted(self):
        return [body for _, body in self.requests if body is not None]

    def respond(self, path, body, size, authorization):
        self.requests.append((path, body))
        if authorization != (self.key and f"Bearer {self.key}"):
            return 401, {"error": "unauthorized"}
        if body is not None and self.script:
            step = self.script.pop(0)
            if not callable(step):
                return step
            step()
        return self.answer(path, body, size)

    def answer(self, path, body, size):
        return 404, {"error": "not found"}


class TeiServer(ScriptedServer):
    def __init__(self, model="acme/embed", kind="embedding", batch=32, payload=2_000_000, key=None):
        super().__init__(key)
        self.model, self.kind, self.batch, self.payload = model, kind, batch, payload

    def answer(self, path, body, size):
        if path == "/info":
            limits = {"max_input_length": 512, "max_client_batch_size": self.batch}
            return 200, {"model_id": self.model, "model_type": {self.kind: {}}, **limits}
        if path not in ("/embed", "/rerank"):
            return super().answer(path, body, size)
        texts = body["inputs" if path == "/embed" else "texts"]
        if size > self.payload:
            return 413, b"Failed to buffer the request body: length limit exceeded"
        if not texts or not all(texts):
            return 400, {"error": "`inputs` cannot be empty", "error_type": "empty"}
        if len(texts) > self.batch or (not body.get("truncate") and max(map(len, texts)) > 2048):
            return 422, {"error": "too many inputs or tokens", "error_type": "Validation"}
        if path == "/embed":
            return 200, [vector_of(text).tolist() for text in texts]
        scores = np.array([score_of(body["query"], text) for text in texts])
        scores = scores if body.get("raw_scores") else 1 / (1 + np.exp(-scores))
        return 200, [{"index": int(n), "score": scores[n]} for n in np.argsort(-scores)]


class OpenAIEmbeddingServer(ScriptedServer):
    def __init__(self, model="acme/embed", batch=2048, characters=100_000, key=None):
        super().__init__(key)
        self.model, self.batch, self.characters = model, batch, characters

    def answer(self, path, body, size):
        if path != "/v1/embeddings" or body["model"] != self.model:
            return super().answer(path, body, size)
        texts = body["input"]
        if len(texts) > self.batch or not all(0 < len(text) <= self.characters for text in texts):
            return 400, {"error": {"message": f"Over the maximum context length: {texts}"}}
        # The API promises an index on each item. It promises no order, and not every server normalises.
        data = [{"index": n, "embedding": (3 * vector_of(text)).tolist()} for n, text in enumerate(texts)]
        usage = {"prompt_tokens": sum(len(text.split()) for text in texts)}
        return 200, {"object": "list", "model": self.model, "data": data[::-1], "usage": usage}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = json.loads(raw) if raw else None
        self.server.owner.headers.append({name.lower(): value for name, value in self.headers.items()})
        status, reply = self.server.owner.respond(self.path, body, len(raw), self.headers["Authorization"])
        if status is None:  # hang up
            return
        content = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    do_GET = do_HEAD = do_POST

    def log_message(self, *_):
        pass
