"""`AsyncMemory` and `AsyncClient`: the methods of `Memory` and `Client`, to be awaited.

The core is synchronous, so each call runs on a thread. These have a pool of their own, since writes that wait
would soon fill asyncio's, which also resolves host names.
"""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial, wraps
from itertools import islice
from typing import Any, Concatenate, Protocol, Self, TypeVar

from hitherto.client import Client
from hitherto.graph_api import Graph, P, R
from hitherto.memory import Memory
from hitherto.thread_api import Thread

_Result = TypeVar("_Result", covariant=True)

_POOL = ThreadPoolExecutor(64, thread_name_prefix="hitherto-async")  # it starts a thread only when needed
_LINES_AT_ONCE = 500


class _Method(Protocol[P, _Result]):
    """`Concatenate` cannot describe a method that takes `**unknown`, since `self` might be among those."""

    __name__: str

    def __call__(_, self: Any, *args: P.args, **kwargs: P.kwargs) -> _Result: ...


async def _on_thread(work: Callable[[], R]) -> R:
    return await asyncio.get_running_loop().run_in_executor(_POOL, copy_context().run, work)


def _delegated(method: Callable[Concatenate[Any, P], R]) -> Callable[Concatenate[Any, P], R]:
    """The method, called on `self._sync`. For one that does not block, and so is not awaited."""

    @wraps(method, updated=())
    def call(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> R:
        return method(self._sync, *args, **kwargs)

    return call


def _awaitable(method: _Method[P, R]) -> Callable[Concatenate[Any, P], Coroutine[Any, Any, R]]:
    """The method with the same arguments and docstring, as a coroutine that calls it on `self._sync`."""

    @wraps(method, updated=())
    async def call(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> R:
        # By name, since a local and a remote class each have their own.
        result: R = await _on_thread(partial(getattr(self._sync, method.__name__), *args, **kwargs))
        return result

    return call


class AsyncThread:
    """`Thread`, to be awaited. Get it from `AsyncGraph.thread`."""

    def __init__(self, thread: Thread) -> None:
        self._sync = thread
        self.id = thread.id

    info = _awaitable(Thread.info)
    update = _awaitable(Thread.update)
    add_messages = _awaitable(Thread.add_messages)
    messages = _awaitable(Thread.messages)
    context = _awaitable(Thread.context)
    summary = _awaitable(Thread.summary)
    window = _awaitable(Thread.window)
    delete = _awaitable(Thread.delete)


class AsyncGraph:
    """`Graph`, to be awaited. Get it from `AsyncMemory.graph` or `AsyncClient.graph`."""

    def __init__(self, graph: Graph) -> None:
        self._sync = graph
        self.name = graph.name

    def thread(self, id: str) -> AsyncThread:
        return AsyncThread(self._sync.thread(id))

    async def export(self) -> AsyncIterator[str]:
        """The whole graph, as lines of JSON."""
        lines = await _on_thread(self._sync.export)
        while some := await _on_thread(lambda: list(islice(lines, _LINES_AT_ONCE))):
            for line in some:
                yield line

    wrap = _delegated(Graph.wrap)
    add = _awaitable(Graph.add)
    add_messages = _awaitable(Graph.add_messages)
    add_episodes = _awaitable(Graph.add_episodes)
    add_file = _awaitable(Graph.add_file)
    add_facts = _awaitable(Graph.add_facts)
    episode = _awaitable(Graph.episode)
    episodes = _awaitable(Graph.episodes)
    update_episode = _awaitable(Graph.update_episode)
    delete_episode = _awaitable(Graph.delete_episode)
    retry = _awaitable(Graph.retry)
    reextract = _awaitable(Graph.reextract)
    wait = _awaitable(Graph.wait)
    threads = _awaitable(Graph.threads)
    search = _awaitable(Graph.search)
    context = _awaitable(Graph.context)
    answer = _awaitable(Graph.answer)
    facts = _awaitable(Graph.facts)
    fact = _awaitable(Graph.fact)
    sources = _awaitable(Graph.sources)
    entities = _awaitable(Graph.entities)
    entity = _awaitable(Graph.entity)
    history = _awaitable(Graph.history)
    user_summary = _awaitable(Graph.user_summary)
    summary_instructions = _awaitable(Graph.summary_instructions)
    set_summary_instructions = _awaitable(Graph.set_summary_instructions)
    observations = _awaitable(Graph.observations)
    communities = _awaitable(Graph.communities)
    months = _awaitable(Graph.months)
    consolidate = _awaitable(Graph.consolidate)
    procedures = _awaitable(Graph.procedures)
    set_procedure = _awaitable(Graph.set_procedure)
    end_procedure = _awaitable(Graph.end_procedure)
    blocks = _awaitable(Graph.blocks)
    set_block = _awaitable(Graph.set_block)
    edit_block = _awaitable(Graph.edit_block)
    delete_block = _awaitable(Graph.delete_block)
    documents = _awaitable(Graph.documents)
    put_documents = _awaitable(Graph.put_documents)
    set_volatile = _awaitable(Graph.set_volatile)
    check = _awaitable(Graph.check)
    correct = _awaitable(Graph.correct)
    retract = _awaitable(Graph.retract)
    confirm = _awaitable(Graph.confirm)
    dismiss = _awaitable(Graph.dismiss)
    merge = _awaitable(Graph.merge)
    unmerge = _awaitable(Graph.unmerge)
    add_synonym = _awaitable(Graph.add_synonym)
    set_cardinality = _awaitable(Graph.set_cardinality)
    decisions = _awaitable(Graph.decisions)
    undo = _awaitable(Graph.undo)
    status = _awaitable(Graph.status)
    metadata = _awaitable(Graph.metadata)
    update = _awaitable(Graph.update)
    ontology = _awaitable(Graph.ontology)
    set_ontology = _awaitable(Graph.set_ontology)
    restore = _awaitable(Graph.restore)
    delete = _awaitable(Graph.delete)


class AsyncMemory:
    """`Memory`, to be awaited. It takes the same arguments, and opens the store before it returns."""

    def __init__(self, data: str | os.PathLike[str] | None = None, **options: Any) -> None:
        self._sync = Memory(data, **options)

    def graph(self, name: str) -> AsyncGraph:
        """The graph with this name. The first write creates it."""
        return AsyncGraph(self._sync.graph(name))

    def chat_failures(self) -> dict[str, int]:
        """As `Memory.chat_failures`. It does not block, and so is not awaited."""
        return self._sync.chat_failures()

    graphs = _awaitable(Memory.graphs)
    ontology = _awaitable(Memory.ontology)
    set_ontology = _awaitable(Memory.set_ontology)
    summary_instructions = _awaitable(Memory.summary_instructions)
    set_summary_instructions = _awaitable(Memory.set_summary_instructions)
    templates = _awaitable(Memory.templates)
    template = _awaitable(Memory.template)
    set_template = _awaitable(Memory.set_template)
    delete_template = _awaitable(Memory.delete_template)
    mappings = _awaitable(Memory.mappings)
    mapping = _awaitable(Memory.mapping)
    set_mapping = _awaitable(Memory.set_mapping)
    delete_mapping = _awaitable(Memory.delete_mapping)
    retention = _awaitable(Memory.retention)
    set_retention = _awaitable(Memory.set_retention)
    create_key = _awaitable(Memory.create_key)
    keys = _awaitable(Memory.keys)
    revoke_key = _awaitable(Memory.revoke_key)
    audit = _awaitable(Memory.audit)
    backup = _awaitable(Memory.backup)
    reembed = _awaitable(Memory.reembed)
    start = _awaitable(Memory.start)
    warm_up = _awaitable(Memory.warm_up)
    health = _awaitable(Memory.health)
    close = _awaitable(Memory.close)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class AsyncClient(AsyncMemory):
    """`Client`, to be awaited. It takes the same arguments."""

    def __init__(self, url: str, key: str | None = None, *, timeout: float | None = 600) -> None:
        self._sync = Client(url, key, timeout=timeout)
