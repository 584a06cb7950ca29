"""Models that remember their answers on disk, so that stores and ablations are cheap to make again.

Nothing that is timed uses them.
"""

import sqlite3
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from hitherto.models.protocols import Embedder, Floats, Reranker


class _Answers:
    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._lock = threading.Lock()
        self._file = sqlite3.connect(path, 60, isolation_level=None, check_same_thread=False)
        self._file.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;"
            "CREATE TABLE IF NOT EXISTS answer (question TEXT PRIMARY KEY, value BLOB)"
        )

    def get(self, question: str, compute: Callable[[], Floats]) -> Floats:
        with self._lock:
            row = self._file.execute("SELECT value FROM answer WHERE question = ?", [question]).fetchone()
            if row is None:
                row = (compute().astype(np.float32).tobytes(),)
                self._file.execute("INSERT OR REPLACE INTO answer VALUES (?, ?)", [question, *row])
        return np.frombuffer(row[0], np.float32)


class RememberingEmbedder:
    def __init__(self, embedder: Embedder, path: Path) -> None:
        self.name = embedder.name
        self._embedder, self._answers = embedder, _Answers(path)

    def embed(self, texts: Sequence[str]) -> Floats:
        return np.array([self._embed(text) for text in texts], np.float32)

    def embed_query(self, text: str) -> Floats:
        return self._answers.get(f"{self.name} query {text}", lambda: self._embedder.embed_query(text))

    def _embed(self, text: str) -> Floats:
        return self._answers.get(f"{self.name} text {text}", lambda: self._embedder.embed([text])[0])


class RememberingReranker:
    def __init__(self, reranker: Reranker, name: str, path: Path) -> None:
        self._reranker, self._name, self._answers = reranker, name, _Answers(path)

    def score(self, query: str, texts: Sequence[str]) -> Floats:
        return np.array([self._score(query, text) for text in texts], np.float32)

    def _score(self, query: str, text: str) -> float:
        return float(
            self._answers.get(f"{self._name} {query}\n{text}", lambda: self._reranker.score(query, [text]))[0]
        )
