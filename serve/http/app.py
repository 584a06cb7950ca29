"""The FastAPI application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.concurrency import run_in_threadpool

from hitherto import Memory
from hitherto.serve.http import decisions, errors, graphs, health, ontology, reading, writing


def create_app(memory: Memory) -> FastAPI:
    """The app runs the memory's workers while it is up, and closes the memory when it stops."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        memory.start()
        yield
        await run_in_threadpool(memory.close)

    app = FastAPI(
        title="Hitherto",
        summary="Self-hosted memory for AI agents.",
        version=version("hitherto"),
        lifespan=lifespan,
        redoc_url=None,
        responses=errors.RESPONSES,
    )
    app.state.memory = memory
    errors.install(app)
    # Routes are tried in order, and search is the one that must be quick.
    for module in (reading, writing, graphs, decisions, ontology, health):
        app.include_router(module.router)
    return app
