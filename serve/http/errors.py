"""One shape for every error."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from hitherto import errors
from hitherto.graph.text import clean
from hitherto.validation import describe

_KINDS: dict[type[errors.HithertoError], tuple[int, str]] = {
    errors.InvalidInput: (422, "invalid_input"),
    errors.NotFound: (404, "not_found"),
    errors.Conflict: (409, "conflict"),
    errors.ConfigurationError: (409, "configuration"),
    errors.ExtractionFailed: (502, "extraction_failed"),
    errors.Overloaded: (429, "overloaded"),
    errors.Unavailable: (503, "unavailable"),
}


class Problem(BaseModel):
    code: str
    message: str


class ErrorReply(BaseModel):
    error: Problem


RESPONSES: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": ErrorReply, "description": "The request was refused, and nothing of it stored."},
    "5XX": {"model": ErrorReply, "description": "A store or a model failed."},
}


def install(app: FastAPI) -> None:
    app.exception_handler(errors.HithertoError)(_ours)
    app.exception_handler(RequestValidationError)(_invalid)
    app.exception_handler(HTTPException)(_plain)
    app.exception_handler(Exception)(_unexpected)


def reply(status: int, code: str, message: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"error": {"code": code, "message": clean(message)}}, status, headers)


async def _ours(_: Request, error: errors.HithertoError) -> JSONResponse:
    status, code = next(_KINDS[kind] for kind in type(error).__mro__ if kind in _KINDS)
    return reply(status, code, str(error), {"Retry-After": "5"} if status in (429, 503) else None)


async def _invalid(_: Request, error: RequestValidationError) -> JSONResponse:
    first = error.errors()[0]
    if first["type"] == "json_invalid":
        message = f"body: is not JSON: {first['ctx']['error']} at character {first['loc'][-1]}"
    elif isinstance(first.get("input"), bytes):
        message = "body: send JSON, with the header Content-Type: application/json"
    else:
        message = describe([{**problem, "loc": problem["loc"][1:] or ["body"]} for problem in error.errors()])
    return reply(422, "invalid_input", message)


async def _plain(_: Request, error: HTTPException) -> JSONResponse:
    return reply(error.status_code, HTTPStatus(error.status_code).name.lower(), error.detail, error.headers)


async def _unexpected(_: Request, __: Exception) -> JSONResponse:
    return reply(500, "internal", "something went wrong in the server; its log says where")
