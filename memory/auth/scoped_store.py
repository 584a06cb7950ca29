"""The store, limited to one caller. All interfaces use it, so none skips a check or the audit log."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, cast

from hitherto.auth import audit
from hitherto.auth.roles import Principal
from hitherto.components import Components
from hitherto.errors import NotFound
from hitherto.graph.stores.base import GraphInfo, Reader, T, Writer


def scoped(components: Components, caller: Principal) -> Components:
    """The same components, with a store that is limited to the caller's project, role and graphs."""
    return cast(Components, _ScopedComponents(components, caller))


class _ScopedComponents:
    def __init__(self, components: Components, caller: Principal) -> None:
        self._components = components
        self.store = _ScopedStore(components, caller)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._components, name)


class _ScopedStore:
    """Has only those methods of `Store` that are about one project."""

    def __init__(self, components: Components, caller: Principal) -> None:
        self._store = components.store
        self._audit_days = components.settings.audit_days
        self._caller = caller

    def create_graph(self, project: str, name: str, embedder: str) -> GraphInfo:
        self._caller.require("writer")
        self._check(project, name)
        return self._store.create_graph(project, name, embedder)

    def find_graph(self, project: str, name: str) -> GraphInfo | None:
        self._check(project, name)
        return self._store.find_graph(project, name)

    def graphs(self, project: str | None = None) -> list[GraphInfo]:
        graphs = self._store.graphs(self._caller.project) if project in (None, self._caller.project) else []
        return [graph for graph in graphs if self._caller.may_use(graph.name)]

    def delete_graph(self, graph: str) -> None:
        self._caller.require("writer")
        with self.read(graph) as reader:
            name = reader.graph.name
        event = audit.AuditEvent("graph.delete", name)
        audit.record_ahead(self._store, self._caller.project, self._caller.actor, event, self._audit_days)
        self._store.delete_graph(graph)

    @contextmanager
    def read(self, graph: str) -> Iterator[Reader]:
        with self._store.read(graph) as reader:
            self._check(reader.graph.project, reader.graph.name)
            yield reader

    def write(self, graph: str, work: Callable[[Writer], T]) -> T:
        def audited(writer: Writer) -> T:
            self._check(writer.graph.project, writer.graph.name)
            result = work(writer)
            for event in audit.events_of(writer):
                log.add(writer, event)
            return result

        self._caller.require("writer")
        log = audit.AuditLog(self._store, self._caller.project, self._caller.actor, self._audit_days)
        return self._store.write(graph, audited)

    def purge(self, force: bool = False) -> None:
        self._store.purge(force)

    def _check(self, project: str, name: str) -> None:
        if project != self._caller.project:
            raise NotFound("there is no such graph")
        # Names that start with a slash are the project's internal graphs, which callers cannot name.
        if not name.startswith("/"):
            self._caller.require_graph(name)
