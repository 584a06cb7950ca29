"""What routes are handed. These are coroutines so that FastAPI does not spend a thread on them."""

from typing import Annotated

from fastapi import Depends, Path, Query, Request

from hitherto import Graph, Memory
from hitherto.validation import ID_PATTERN

GRAPH = "/v1/graphs/{graph}"


async def _memory(request: Request) -> Memory:
    memory: Memory = request.app.state.memory
    return memory


TheMemory = Annotated[Memory, Depends(_memory)]


async def _graph(memory: TheMemory, graph: Annotated[str, Path(pattern=ID_PATTERN)]) -> Graph:
    return memory.graph(graph)


TheGraph = Annotated[Graph, Depends(_graph)]
Wait = Annotated[bool, Query(description="Answer only once the work that follows from this is done.")]
