"""Every route under /api, the most used first."""

from fastapi import APIRouter

from hitherto.serve.http.dependencies import ReadMemory
from hitherto.serve.zep.v2 import graph, items, project, threads, users
from hitherto.serve.zep.v4 import items as items4
from hitherto.serve.zep.v4 import project as project4
from hitherto.serve.zep.v4 import search as search4
from hitherto.serve.zep.v4 import threads as threads4
from hitherto.serve.zep.v4 import users as users4
from hitherto.serve.zep.wire import make_router
from hitherto.services.zep.fields import ZepError


def _unsupported(memory: ReadMemory) -> None:
    # Not 501: the SDKs would send it again, and zep-ingest stops using batches only after a 404.
    raise ZepError(
        "this route is not supported by Hitherto; docs/guides/zep.md lists those that are", status=404
    )


def _rest(version: str) -> APIRouter:
    rest = make_router(version)
    methods = ["GET", "POST", "PUT", "PATCH", "DELETE"]
    rest.add_api_route("/{rest:path}", _unsupported, methods=methods, include_in_schema=False)
    return rest


_MODULES = (search4, threads4, items4, users4, project4, graph, threads, items, users, project)
ROUTERS = (*(module.router for module in _MODULES), _rest("v4"), _rest("v2"))
