"""An operation is a function marked with `@operation`, which gives its route and the role that it needs.

A `Memory` calls the function, a `Client` sends its arguments to the route, and a server builds the route from
the function's signature. So the signature follows these rules:

- The first parameter is a `GraphAccess`, for a route under `/v1/graphs/{graph}`, or a `ProjectAccess`, for a
  route under `/v1`.
- A parameter that the path names is taken from the path, and `body` is the JSON body, or the
  raw one if it is `bytes`. The others are query parameters, and so are the fields of any other
  Pydantic model.
- The return type is the JSON reply.

Arguments arrive already validated, by the public method or by the server.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from pydantic import TypeAdapter

from hitherto.auth.roles import Role
from hitherto.services.access import GraphAccess

F = TypeVar("F", bound=Callable[..., Any])

GRAPH = "/v1/graphs/{graph}"


@dataclass(frozen=True)
class Operation:
    method: str
    path: str
    role: Role
    status: int
    on_graph: bool
    signature: inspect.Signature  # without the first parameter

    @cached_property
    def reply(self) -> TypeAdapter[Any]:
        return TypeAdapter(self.signature.return_annotation)


OPERATIONS: dict[Callable[..., Any], Operation] = {}


def operation(route: str, role: Role, status: int = 200) -> Callable[[F], F]:
    """`route` is a method and a relative path, such as "POST /entities/merge". The function is unchanged."""

    def register(function: F) -> F:
        signature = inspect.signature(function)
        first, *others = signature.parameters.values()
        on_graph = first.annotation is GraphAccess
        method, _, path = route.partition(" ")
        path = (GRAPH if on_graph else "/v1") + path
        OPERATIONS[function] = Operation(
            method, path, role, status, on_graph, signature.replace(parameters=others)
        )
        return function

    return register
