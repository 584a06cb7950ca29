"""A server's log: one JSON object a line, on standard error."""

import json
import logging
import traceback
from datetime import UTC, datetime
from typing import Any

from hitherto import tracing
from hitherto.auth.audit import request_id


def log_as_json(level: str) -> None:
    """`level` is for our own loggers. Below warnings, libraries log the URLs and bodies that they handle."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("hitherto").setLevel(level.upper())
    logging.captureWarnings(True)


def first_of(error: BaseException) -> BaseException:
    """Unwrap an exception group, which a task group such as the MCP library's raises."""
    return first_of(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


def describe_error(error: BaseException) -> dict[str, Any]:
    """The error's type and where it was raised. The message is left out, since it may quote a user."""
    error = first_of(error)
    frames = traceback.extract_tb(error.__traceback__)
    return {"error": type(error).__name__, "at": [f"{f.filename}:{f.lineno} {f.name}" for f in frames]}


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if id := request_id.get():
            line["request_id"] = id
        if span := tracing.origin():
            line["trace_id"] = span["traceparent"].split("-")[1]
        if record.exc_info and record.exc_info[1]:
            line |= describe_error(record.exc_info[1])
        return json.dumps(line | getattr(record, "fields", {}), default=str)
