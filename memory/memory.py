"""`Memory`: a store of graphs, and the models that read and search them, in this process."""

import os
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any, Concatenate, Unpack

from hitherto import trace_export, tracing
from hitherto.admin.backup import back_up
from hitherto.admin.export import export_lines
from hitherto.admin.maintenance import MaintenanceThread
from hitherto.admin.reembed import reembed_store
from hitherto.admin.restore import import_lines
from hitherto.admin.spool import spooled
from hitherto.auth.roles import Principal
from hitherto.chat.state import ChatState
from hitherto.components import Components
from hitherto.errors import HithertoError, Unavailable
from hitherto.graph.stores.base import Store
from hitherto.graph_api import Graph, P, Progress, R
from hitherto.ingest.extractors.base import Extractor
from hitherto.ingest.queue.backlog import Backlog, BacklogMonitor
from hitherto.memory_api import BaseMemory
from hitherto.models.protocols import Embedder, Reranker
from hitherto.schemas.responses import Health, Status
from hitherto.services.access import GraphAccess, ProjectAccess
from hitherto.settings import SettingArguments, read_settings


class Memory(BaseMemory):
    """Keeps its graphs in the folder `data`, by default the user's data folder.

    Any setting can be given by name, and otherwise comes from its `HITHERTO_*` variable. `embedder`,
    `reranker` and `extractor` also take an object of your own. `clock` gives the recording time, so that a
    test can replay months. One `Memory` can be shared between threads, and one folder between processes.
    """

    def __init__(
        self,
        data: str | os.PathLike[str] | None = None,
        *,
        store: str | Store | None = None,
        embedder: str | Embedder | None = None,
        previous_embedder: str | Embedder | None = None,
        reranker: str | Reranker | None = None,
        extractor: Extractor | None = None,
        clock: Callable[[], datetime] | None = None,
        **settings: Unpack[SettingArguments],
    ) -> None:
        given: dict[str, Any] = {
            "store": store,
            "embedder": embedder,
            "previous_embedder": previous_embedder,
            "reranker": reranker,
            "extractor": extractor,
        }
        # A string is a setting, from which the component is built. Anything else is the component itself.
        names = {name: value for name, value in given.items() if isinstance(value, str)}
        objects = {name: value for name, value in given.items() if name not in names}
        self._components = Components(read_settings(data=data, **names, **settings), clock, **objects)
        self._maintenance = MaintenanceThread(self._components)
        self._monitor = BacklogMonitor(self._components.settings.stuck_seconds)
        caller = Principal(self._components.settings.project, "local", operator=True)
        self._access = ProjectAccess(self._components, caller)

    def _call(
        self, operation: Callable[Concatenate[ProjectAccess, P], R], /, *args: P.args, **kwargs: P.kwargs
    ) -> R:
        with _span(operation.__name__):
            return operation(self._access, *args, **kwargs)

    def graph(self, name: str) -> Graph:
        return LocalGraph(self._access.graph(name))

    def backup(self, folder: str | os.PathLike[str]) -> int:
        return back_up(self._components.store, Path(folder))

    def reembed(self, progress: Callable[[int, int], None] | None = None) -> int:
        with _span("reembed"):
            return reembed_store(self._components.store, self._components.embedder, progress)

    def start(self) -> None:
        self._components.pool.start()
        self._maintenance.start()

    def warm_up(self) -> None:
        with suppress(Unavailable):
            self._components.embedder.embed_query("ready")

    def health(self) -> Health:
        problems = set() if self._components.pool.alive else {"a worker thread has stopped"}
        try:
            problems.update(self._components.store.problems())
            backlog = self._backlog()
            problems |= backlog.outages
            if backlog.stuck_graphs:
                seconds = self._components.settings.stuck_seconds
                problems.add(f"a graph's queue has not moved for {seconds:g} s")
        except HithertoError as error:
            problems.add(str(error))
        return Health(status="degraded" if problems else "ok", problems=sorted(problems))

    def chat_failures(self) -> dict[str, int]:
        return dict(self._components.chats.failures.counts)

    def close(self) -> None:
        self._components.chats.close()
        self._maintenance.stop()
        self._components.pool.stop()
        self._components.retriever.snapshots.save(closing=True)
        self._components.store.close()
        trace_export.flush()

    def _backlog(self) -> Backlog:
        return self._monitor.look(self._components.store, self._components.now())


class LocalGraph(Graph):
    """A graph whose operations run in this process."""

    def __init__(self, access: GraphAccess) -> None:
        super().__init__(access.name)
        self._access = access

    def _call(
        self, operation: Callable[Concatenate[GraphAccess, P], R], /, *args: P.args, **kwargs: P.kwargs
    ) -> R:
        with _span(operation.__name__):
            self._order_after_chats(operation)
            return operation(self._access, *args, **kwargs)

    def _chat_state(self) -> tuple[ChatState, Hashable]:
        return self._access.components.chats, (self._access.project, self.name)

    def _wait(self, progress: Progress | None) -> None:
        with _span("wait"):
            self._access.components.pool.wait(self._access.info().id, progress=progress, bulk=True)

    def export(self) -> Iterator[str]:
        # An open transaction would keep deleted text in the store for as long as the reader took.
        return spooled(export_lines(self._access.components.store, self._access.info().id))

    def restore(self, lines: Iterable[str | bytes]) -> Status:
        with _span("restore"):
            import_lines(self._access.components.store, self._access.project, self.name, lines)
        self._access.components.retriever.snapshots.note_added(self._access.info().id)
        return self.status()


def _span(operation: str) -> AbstractContextManager[tracing.Span]:
    return tracing.span(f"hitherto.{operation}")


def project_access(memory: Memory) -> ProjectAccess:
    """For the services that mix public methods with transactions of their own."""
    return memory._access


def graph_access(graph: Graph) -> GraphAccess:
    assert isinstance(graph, LocalGraph)
    return graph._access
