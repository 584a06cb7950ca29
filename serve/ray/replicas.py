"""The deployments that hold a `Memory`: one answers requests, and one reads the queue."""

import asyncio
from contextlib import suppress
from typing import Any

from fastapi import FastAPI

from hitherto import HithertoError, Memory, meters
from hitherto.serve.http.app import create_app
from hitherto.serve.logs import log_as_json
from hitherto.serve.ray.affinity import Announcer
from hitherto.serve.ray.arguments import Arguments, ModelPool
from hitherto.serve.ray.hosts import hosted_embedders
from hitherto.serve.ray.links import Link, ServedEmbedder, ServedReranker
from hitherto.serve.ray.metrics import RayMetrics
from hitherto.serve.ray.scaling import WANTED
from hitherto.settings import read_settings

# On a cold start the first searches should not be by keyword; in an outage a new replica must still start.
_MODEL_START_SECONDS = 90


class Query:
    """It does no ingestion: a request that waits polls the store."""

    async def __init__(self, arguments: Arguments, embedder: Any, reranker: Any, _ingest: Any) -> None:
        """Serve deploys only what is bound to the ingress, which is all that `_ingest` is for."""
        # A link blocks, which Serve forbids on a replica's event loop.
        self._memory = await asyncio.to_thread(_query_memory, arguments, embedder, reranker)

    def __serve_build_asgi_app__(self) -> FastAPI:
        app = create_app(self._memory)
        app.add_middleware(Announcer)
        return app


class Ingest:
    """It gets no requests: the store is the queue, and a lease keeps a graph to one worker."""

    async def __init__(self, arguments: Arguments, embedder: Any) -> None:
        self._memory = await asyncio.to_thread(_ingest_memory, arguments, embedder)
        self._memory.start()

    def check_health(self) -> None:
        """Only what a restart would mend: another replica would meet the same store and the same models."""
        if not self._memory._parts.crew.alive:
            raise RuntimeError("a worker thread has stopped")

    async def record_autoscaling_stats(self) -> dict[str, float]:
        parts = self._memory._parts
        with suppress(HithertoError):
            return {WANTED: len(await asyncio.to_thread(parts.store.waiting_graphs)) / parts.settings.workers}
        return {}

    async def __del__(self) -> None:
        if hasattr(self, "_memory"):
            await asyncio.to_thread(self._memory.close)


def _query_memory(arguments: Arguments, embedder: Any, reranker: Any) -> Memory:
    given = arguments.overrides() | _embedders(arguments, arguments.embedder, embedder) | {"workers": 0}
    if arguments.reranker and reranker is not None:
        given["reranker"] = ServedReranker(_link("reranker", arguments.reranker, reranker))
    return _open(given)


def _ingest_memory(arguments: Arguments, embedder: Any) -> Memory:
    return _open(arguments.overrides() | _embedders(arguments, arguments.bulk_embedder, embedder))


def _open(given: dict[str, Any]) -> Memory:
    memory = Memory(**given)
    log_as_json(memory._parts.settings.log_level)
    meters.listeners.append(RayMetrics())
    memory.warm_up()
    return memory


def _embedders(arguments: Arguments, pool: ModelPool | None, handle: Any) -> dict[str, Any]:
    if pool is None or handle is None:
        return {}
    link = _link("embedder", pool, handle)
    specs = hosted_embedders(read_settings(**arguments.overrides()))
    return {setting: ServedEmbedder(spec, link) for setting, spec in specs.items()}


def _link(role: str, pool: ModelPool, handle: Any) -> Link:
    link = Link(role, handle, pool.timeout_seconds)
    link.wait_until_up(_MODEL_START_SECONDS)
    return link
