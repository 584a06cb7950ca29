"""The deployments that hold models, and batch what their callers send."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import partial
from itertools import accumulate
from typing import Protocol, runtime_checkable

import numpy as np
from ray import serve

from hitherto import trace_export, tracing
from hitherto.errors import Unavailable
from hitherto.models.onnx.embedder import OnnxEmbedder
from hitherto.models.onnx.reranker import OnnxReranker
from hitherto.models.prefixes import vector_name
from hitherto.models.protocols import Embedder, Floats
from hitherto.models.spec import Spec, parse
from hitherto.models.torch.embedder import TorchEmbedder
from hitherto.models.torch.reranker import TorchReranker
from hitherto.serve.ray.startup import retry_until_available
from hitherto.settings import Settings

Call = tuple[str, list[str]]  # the embedder's name or the query, and the texts


@runtime_checkable
class _PairScorer(Protocol):
    def score_pairs(self, pairs: Sequence[tuple[str, str]]) -> Floats: ...


def hosted_embedders(settings: Settings) -> dict[str, Spec]:
    """By setting. A model that is a server already is called directly, which saves a hop."""
    texts = {"embedder": settings.embedder, "previous_embedder": settings.previous_embedder}
    specs = {setting: parse(text, "embedder") for setting, text in texts.items() if text}
    return {setting: spec for setting, spec in specs.items() if not spec.url}


def hosted_reranker(settings: Settings) -> Spec | None:
    if not settings.reranker or settings.reranker == "llm":
        return None
    spec = parse(settings.reranker, "reranker")
    return None if spec.url else spec


class _Host(ABC):
    def __init__(self, batch: int) -> None:
        trace_export.start()

        async def answer(calls: list[Call], origins: list[tracing.Origin]) -> list[Floats]:
            # A batch serves several traces. It joins the first, and is linked to the others.
            joined = [origin for origin in origins if origin] or [{}]
            with tracing.span("hitherto.model_batch", {"hitherto.calls": len(calls)}, "SERVER", joined):
                return await asyncio.to_thread(self.answer, calls)

        async def alone(call: Call, origin: tracing.Origin) -> Floats:
            return (await answer([call], [origin]))[0]

        # A batch holds the calls that arrived while the last one ran, so a single request never waits.
        self._submit = (
            serve.batch(max_batch_size=batch, batch_wait_timeout_s=0)(answer) if batch > 1 else alone
        )

    async def run(self, head: str, texts: list[str], origin: tracing.Origin | None = None) -> Floats:
        result: Floats = await self._submit((head, texts), origin or {})
        return result

    async def ready(self) -> bool:
        """Answers once the constructor has loaded the model."""
        return True

    @abstractmethod
    def answer(self, calls: list[Call]) -> list[Floats]:
        """One array for each call, in order."""


class EmbedderHost(_Host):
    def __init__(self, specs: Sequence[Spec], batch: int) -> None:
        super().__init__(batch)
        self._embedders = {vector_name(spec): _without_prefix(spec) for spec in reversed(specs)}
        for embedder in self._embedders.values():
            retry_until_available(partial(embedder.embed, ["ready"]))

    async def run(self, head: str, texts: list[str], origin: tracing.Origin | None = None) -> Floats:
        if head not in self._embedders:  # checked here, since an error in a batch fails all its callers
            raise Unavailable(f"this replica has not loaded {head}: every node needs the same settings")
        return await super().run(head, texts, origin)

    def answer(self, calls: list[Call]) -> list[Floats]:
        rows = {}
        for name in {name for name, _ in calls}:
            groups = [texts for wanted, texts in calls if wanted == name]
            rows[name] = iter(_split(self._embedders[name].embed([t for g in groups for t in g]), groups))
        return [next(rows[name]) for name, _ in calls]


class RerankerHost(_Host):
    def __init__(self, spec: Spec, batch: int) -> None:
        super().__init__(batch)
        self._reranker = OnnxReranker(spec) if spec.backend == "onnx" else TorchReranker(spec)
        retry_until_available(partial(self._reranker.score, "ready", ["ready"]))

    def answer(self, calls: list[Call]) -> list[Floats]:
        if not isinstance(self._reranker, _PairScorer):  # an int8 model scores each pair alone anyway
            return [self._reranker.score(query, texts) for query, texts in calls]
        pairs = [(query, text) for query, texts in calls for text in texts]
        return _split(self._reranker.score_pairs(pairs), [texts for _, texts in calls])


def local_embedder(spec: Spec) -> Embedder:
    return OnnxEmbedder(spec) if spec.backend == "onnx" else TorchEmbedder(spec)


def _without_prefix(spec: Spec) -> Embedder:
    return local_embedder(spec.model_copy(update={"document_prefix": ""}))


def _split(rows: Floats, groups: Sequence[Sequence[str]]) -> list[Floats]:
    return np.split(rows, list(accumulate(map(len, groups)))[:-1])
