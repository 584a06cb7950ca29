"""The explorer: its page and files, and the routes that it reads and writes through."""

import asyncio
from collections.abc import AsyncIterator, Hashable
from functools import cache
from pathlib import PurePosixPath
from typing import Annotated
from weakref import WeakValueDictionary

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from starlette.staticfiles import StaticFiles

from hitherto import Graph
from hitherto.serve.http.dependencies import ReadGraph, ReadMemory, WriteGraph
from hitherto.serve.http.middleware.auth import MEMORY
from hitherto.services import hosting
from hitherto.services.explorer import corrections, details, graphs, lists, scene, timeline
from hitherto.services.operations import GRAPH
from hitherto.services.subgraph import (
    ExplorerView,
    NeighbourhoodQuery,
    explorer_view,
)

router = APIRouter(tags=["Reading"])
# These follow the page from release to release, so they are not part of the published API.
own_routes = APIRouter(include_in_schema=False)
_IN_GRAPH = f"{GRAPH}/explorer"
_READS_AT_ONCE = 3  # of one graph; the page opens with this many

# The system's table of media types is not used, since on Windows it may call a script plain text.
_TYPES = {".css": "text/css", ".js": "text/javascript", ".mjs": "text/javascript", ".svg": "image/svg+xml"}

# The browser itself then refuses any other host, inline code, and every way of turning text into markup.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",  # so that an upgrade never leaves old modules beside new ones
}

_turns: WeakValueDictionary[Hashable, asyncio.Semaphore] = WeakValueDictionary()


async def _in_turn(graph: ReadGraph, request: Request) -> AsyncIterator[Graph]:
    """A read may cover every fact, and goes on after the page has given it up for another.

    So only a few run at once, or a dragged slider would take all the server's threads and memory.
    """
    key = request.app, hosting.identity_of(graph)
    async with _turns.setdefault(key, asyncio.Semaphore(_READS_AT_ONCE)):
        if await request.is_disconnected():
            raise HTTPException(408, "the caller left before its turn came")
        yield graph


GraphInTurn = Annotated[Graph, Depends(_in_turn, scope="function")]


@router.get(f"{GRAPH}/neighbourhood")
def neighbourhood(
    graph: ReadGraph, request: Request, query: Annotated[NeighbourhoodQuery, Query()]
) -> ExplorerView:
    """The facts within two steps of an entity. With none, a small graph whole or a large one's hub."""
    return explorer_view(graph, query, may_write=_may_write(request))


@own_routes.get("/v1/explorer")
def session(memory: ReadMemory, request: Request) -> graphs.Session:
    return graphs.read_session(memory, _may_write(request))


@own_routes.get(f"{_IN_GRAPH}/pulse")
def pulse(graph: ReadGraph) -> graphs.Pulse:
    return graphs.read_pulse(graph)


@own_routes.get(f"{_IN_GRAPH}/scene")
def drawing(graph: GraphInTurn, query: Annotated[scene.SceneQuery, Query()]) -> scene.Scene:
    return scene.read_scene(graph, query)


@own_routes.get(f"{_IN_GRAPH}/axis")
def axis(graph: GraphInTurn) -> timeline.Axis:
    return timeline.read_axis(graph)


@own_routes.get(f"{_IN_GRAPH}/timeline")
def rows(graph: GraphInTurn, query: Annotated[timeline.TimelineQuery, Query()]) -> timeline.Timeline:
    return timeline.read_timeline(graph, query)


@own_routes.get(f"{_IN_GRAPH}/entity")
def entity(graph: GraphInTurn, query: Annotated[details.EntityQuery, Query()]) -> details.EntityDetails:
    return details.read_entity(graph, query)


@own_routes.get(f"{_IN_GRAPH}/fact")
def fact(graph: GraphInTurn, query: Annotated[details.FactQuery, Query()]) -> details.FactDetails:
    return details.read_fact(graph, query)


@own_routes.get(f"{_IN_GRAPH}/facts")
def facts(graph: GraphInTurn, query: Annotated[lists.TableQuery, Query()]) -> lists.Table:
    return lists.list_facts(graph, query)


@own_routes.get(f"{_IN_GRAPH}/entities")
def entities(graph: GraphInTurn, query: Annotated[lists.NameQuery, Query()]) -> lists.Names:
    return lists.list_entities(graph, query)


@own_routes.get(f"{_IN_GRAPH}/episodes")
def episodes(graph: GraphInTurn, query: Annotated[lists.EpisodeQuery, Query()]) -> lists.EpisodeExcerpts:
    return lists.list_episodes(graph, query)


@own_routes.post(f"{_IN_GRAPH}/undo/{{decision}}")
def undo(graph: WriteGraph, decision: str) -> None:
    corrections.undo(graph, decision)


@own_routes.post(f"{_IN_GRAPH}/example")
def example(graph: WriteGraph) -> None:
    graphs.add_example(graph)


router.include_router(own_routes)


@router.get("/", include_in_schema=False)
async def page(request: Request) -> Response:
    return await _send(request, "index.html", "text/html")


@router.get("/static/explorer/{name:path}", include_in_schema=False)
async def file(request: Request, name: str) -> Response:
    if media_type := _TYPES.get(PurePosixPath(name).suffix):
        return await _send(request, name, media_type)
    raise HTTPException(404)


def _may_write(request: Request) -> bool:
    return hosting.caller_of(request.scope[MEMORY]).role != "reader"


async def _send(request: Request, name: str, media_type: str) -> Response:
    reply = await _files().get_response(name, request.scope)
    reply.headers.update({**_HEADERS, "Content-Type": f"{media_type}; charset=utf-8"})
    return reply


@cache
def _files() -> StaticFiles:
    return StaticFiles(packages=[("hitherto.serve", "explorer")])
