"""The FastAPI application."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from anyio.to_thread import current_default_thread_limiter
from fastapi import FastAPI

from hitherto import Memory, metrics
from hitherto.serve.http import docs, errors, mcp
from hitherto.serve.http.key_cache import KeyCache
from hitherto.serve.http.metrics import Metrics
from hitherto.serve.http.middleware.auth import AuthMiddleware
from hitherto.serve.http.middleware.logging import LoggingMiddleware
from hitherto.serve.http.middleware.tracing import TracingMiddleware
from hitherto.serve.http.quick import SearchDispatcher
from hitherto.serve.http.routes import chat, explorer, files, graphs, health, operations, search, tools
from hitherto.serve.http.upstream import Upstream
from hitherto.serve.zep.lazy_routes import ZepRoutes
from hitherto.services import hosting

# Routes are matched in order, so search, where latency matters most, comes first.
_ROUTES = (search, chat, operations, files, graphs, tools, mcp, health, explorer)

# A write that waits holds a thread, and the default of 40 would soon leave none for searches.
_THREADS = 128


def create_app(memory: Memory) -> FastAPI:
    """The app runs the memory's workers while it is up, and closes the memory when it stops."""
    app = FastAPI(
        title="Hitherto",
        summary="Self-hosted memory for AI agents.",
        version=version("hitherto"),
        lifespan=_lifespan,
        docs_url=None,
        redoc_url=None,
        responses=errors.RESPONSES,
        # FastAPI would hand URLs and errors to any OpenTelemetry exporter in the process.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    # This reaches every project. A route gets its caller's view of it from `dependencies`.
    app.state.memory = memory
    app.state.search_dispatcher = SearchDispatcher()
    app.state.upstream = Upstream(hosting.settings_of(memory))
    app.state.keys = KeyCache(memory)
    app.state.metrics = Metrics(memory)
    app.add_middleware(ZepRoutes, app)
    app.add_middleware(AuthMiddleware, memory, app.state.keys)
    app.add_middleware(LoggingMiddleware, app.state.metrics)
    app.add_middleware(TracingMiddleware)
    errors.install(app)
    for module in _ROUTES:
        app.include_router(module.router)
    docs.install(app)
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    current_default_thread_limiter().total_tokens = _THREADS
    metrics.listeners.append(app.state.metrics)
    app.state.memory.start()
    tasks = [asyncio.create_task(health.watch(app.state.memory))]
    if app.state.upstream.url:
        app.state.upstream.warm_up()
        tasks.append(asyncio.create_task(app.state.keys.keep_fresh()))
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await app.state.upstream.close()
        await asyncio.to_thread(app.state.memory.close)
        metrics.listeners.remove(app.state.metrics)
