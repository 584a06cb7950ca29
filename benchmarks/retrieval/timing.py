"""Times calls beside the embedding of their query: a yardstick that carries over between machines."""

import random
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from bench import Bench

_WARM_UP = 5


@dataclass(frozen=True)
class Times:
    """In milliseconds."""

    p50: float
    p95: float
    embedding: float


def queries(bench: Bench, count: int) -> list[str]:
    """LoCoMo's questions, all different, with some more to warm up on."""
    texts = sorted({question.text for chat in bench.chats["LoCoMo"] for question in chat.questions})
    return random.Random(0).sample(texts, count + _WARM_UP)


def elapsed(call: Callable[[str], object], query: str) -> float:
    began = time.perf_counter()
    call(query)
    return 1000 * (time.perf_counter() - began)


def measure(bench: Bench, call: Callable[[str], object], texts: Iterable[str]) -> Times:
    pairs = [(elapsed(call, text), elapsed(bench.embedder.embed_query, text)) for text in texts]
    calls, embeddings = np.array(pairs[_WARM_UP:]).T
    return Times(float(np.median(calls)), float(np.percentile(calls, 95)), float(np.median(embeddings)))
