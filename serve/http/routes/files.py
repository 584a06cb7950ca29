"""The route that takes a file, as the body itself or in a form."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field
from starlette.datastructures import UploadFile

from hitherto import InvalidInput
from hitherto.schemas.files import AddedFile, FileOptions
from hitherto.schemas.validation import parse
from hitherto.serve.http.dependencies import WriteGraph
from hitherto.services import hosting
from hitherto.services.operations import GRAPH
from hitherto.services.sources import files

router = APIRouter(prefix=GRAPH, tags=["Writing"])

_BYTES = {"type": "string", "format": "binary"}
_FORM = {"type": "object", "properties": {"file": _BYTES}, "required": ["file"]}
_BODY = {
    "required": True,
    "content": {"application/octet-stream": {"schema": _BYTES}, "multipart/form-data": {"schema": _FORM}},
}


class _FileQuery(FileOptions):
    wait: bool = Field(False, description="Answer once its facts can be found.")


@router.post(
    "/files",
    openapi_extra={"requestBody": _BODY},
    responses={202: {"model": AddedFile, "description": "Stored, and queued to be read."}},
)
async def add_file(
    graph: WriteGraph, query: Annotated[_FileQuery, Query()], request: Request, response: Response
) -> AddedFile:
    """Read a document, a chat's export, email, a table or a zip of them. All of it is stored, or none."""
    name, data = await _file(request)
    options = parse(FileOptions, query.model_dump(exclude={"wait"}) | {"name": query.name or name})
    response.status_code = 200 if query.wait else 202
    return await run_in_threadpool(
        hosting.run, graph, files.add_file, body=data, options=options, wait=query.wait
    )


async def _file(request: Request) -> tuple[str | None, bytes]:
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        return None, await request.body()
    async with request.form() as form:
        parts = [part for _, part in form.multi_items()]
        if len(parts) != 1 or not isinstance(parts[0], UploadFile):
            raise InvalidInput("body: a form must hold one file and nothing else; options go in the query")
        return parts[0].filename or None, await parts[0].read()
