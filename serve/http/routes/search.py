"""The search route. It is written by hand, since it may run on the event loop: see `quick.py`."""

import json
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from starlette.requests import ClientDisconnect

from hitherto import Graph, Results
from hitherto.schemas.requests import Search
from hitherto.schemas.validation import is_name
from hitherto.serve.http.dependencies import ReadGraph, memory_for
from hitherto.serve.http.quick import SearchDispatcher
from hitherto.serve.http.routes.operations import description_of
from hitherto.services import hosting
from hitherto.services.operations import GRAPH
from hitherto.services.search import search as search_graph


class _DirectRoute(APIRoute):
    """Answers a sound request without solving dependencies, which takes a tenth as long as an embedding.

    Any other request goes the usual way, and so gets the usual error.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        usual = super().get_route_handler()

        async def handle(request: Request) -> Response:
            name, body = request.path_params["graph"], None
            if request.headers.get("content-type") == "application/json" and is_name(name):
                with suppress(ValueError, RecursionError, ClientDisconnect):
                    body = Search.model_validate(json.loads(await request.body()))
            if body is None:
                return await usual(request)
            return await search(memory_for(request.scope, "reader").graph(name), body, request)

        return handle


router = APIRouter(prefix=GRAPH, tags=["Reading"], route_class=_DirectRoute)


@router.post("/search", response_model=Results, description=description_of(Graph.search))
async def search(graph: ReadGraph, body: Search, request: Request) -> Response:
    def answer() -> Response:
        results = hosting.run(graph, search_graph, body=body)
        return Response(results.model_dump_json(), media_type="application/json")

    dispatcher: SearchDispatcher = request.app.state.search_dispatcher
    return await dispatcher.run(graph, body, answer)
