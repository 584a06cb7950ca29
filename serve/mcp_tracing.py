"""A span for each MCP message, in the trace that its `_meta` names.

It stands in for the SDK's own, which records the names, ids and error messages that a caller can fill.
"""

from collections.abc import Collection
from typing import Any

from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.types import CallToolResult

from hitherto import tracing

_METHODS = ("initialize", "ping", "server/discover", "tools/call", "tools/list")


class McpTracing:
    def __init__(self, tools: Collection[str]) -> None:
        self._tools = list(tools)

    async def __call__(self, ctx: ServerRequestContext[Any, Any], call_next: CallNext) -> HandlerResult:
        method = ctx.method if ctx.method in _METHODS else "other"
        name, attributes = method, {"mcp.method.name": method}
        if method == "tools/call" and (tool := (ctx.params or {}).get("name")) in self._tools:
            name = f"{method} {tool}"
            attributes |= {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": str(tool)}
        with tracing.span(name, attributes, "SERVER", _origins(dict(ctx.meta or {}))) as span:
            result = await call_next(ctx)
            match result:
                case CallToolResult(is_error=True) | {"isError": True}:
                    span.fail("tool_error")
            return result


def _origins(meta: dict[str, Any]) -> list[tracing.Origin]:
    """The caller's span, and then that of the HTTP request which brought the message."""
    caller = {name: meta[name] for name in tracing.ORIGIN_HEADERS if isinstance(meta.get(name), str)}
    return [caller, tracing.origin()] if "traceparent" in caller else []
