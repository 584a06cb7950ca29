"""How an operation reaches the store and the workers, on behalf of one caller."""

from collections.abc import Callable, Collection, Iterable
from contextlib import AbstractContextManager, suppress
from typing import Any

from hitherto import metrics
from hitherto.auth.redaction import redact, redact_episodes
from hitherto.auth.roles import Principal
from hitherto.auth.scoped_store import scoped
from hitherto.components import Components
from hitherto.errors import ConfigurationError, NotFound, Unavailable
from hitherto.graph import records
from hitherto.graph.notes import PROJECT_GRAPH, read_project_note, write_project_note
from hitherto.graph.stores.base import GraphInfo, Reader, T, Writer
from hitherto.ingest.delete import remove_episodes
from hitherto.ingest.mappings.library import Mappings, project_mappings
from hitherto.ingest.pipeline.embedding import fill_vectors
from hitherto.ingest.queue.backlog import check_backlog
from hitherto.ingest.queue.enqueue import accept
from hitherto.ingest.queue.ordering import in_given_order
from hitherto.ingest.summaries.staleness import follow_changes
from hitherto.schemas import responses
from hitherto.schemas.requests import Metadata
from hitherto.schemas.validation import checked_name


class ProjectAccess:
    """The caller's project. `components` enforces the caller's rights; `unscoped` reaches every project."""

    def __init__(self, components: Components, caller: Principal) -> None:
        self.caller = caller
        self.name = caller.project
        self.unscoped = components
        self.components = scoped(components, caller)

    def graph(self, name: str) -> "GraphAccess":
        graph = GraphAccess(self.components, self.name, name)
        self.caller.require_graph(name)
        return graph

    def read_note(self, id: str) -> dict[str, Any]:
        return read_project_note(self.components.store, self.name, id)

    def write_note(self, id: str, value: dict[str, Any]) -> None:
        write_project_note(self.components.store, self.name, records.Note(id=id, value=value))

    def delete_note(self, id: str) -> None:
        store = self.components.store
        if graph := store.find_graph(self.name, PROJECT_GRAPH):
            store.write(graph.id, lambda writer: writer.remove(records.Note, id=id))


class GraphAccess:
    """One graph, which need not exist yet."""

    def __init__(self, components: Components, project: str, name: str) -> None:
        self.components = components
        self.project = project
        self.name = checked_name("graph", name)

    def info(self) -> GraphInfo:
        if found := self.components.store.find_graph(self.project, self.name):
            return found
        raise NotFound(f"there is no graph {self.name!r}")

    def create(self) -> GraphInfo:
        """Create the graph, unless it exists."""
        return self.components.store.create_graph(self.project, self.name, self.components.embedder.name)

    def ids_with(self, others: Iterable[str]) -> list[str]:
        """The ids of this graph and of the others, which are named."""
        names = dict.fromkeys([self.name, *others])
        return [GraphAccess(self.components, self.project, name).info().id for name in names]

    def read(self) -> AbstractContextManager[Reader]:
        return self.components.store.read(self.info().id)

    def write(self, work: Callable[[Writer], T]) -> T:
        """Run `work` in a transaction, and queue a rebuild of the summaries that it outdates."""

        def followed(writer: Writer) -> T:
            result = work(writer)
            follow_changes(writer)
            return result

        return self.components.store.write(self.info().id, followed)

    def queue(self, work: Callable[[Writer], T]) -> T:
        """Run `work`, which accepts episodes, in a transaction. Creates the graph if need be."""
        with metrics.timed("queue"):
            return self.components.store.write(self.create().id, work)

    def redacted(self, given: Metadata) -> Metadata:
        if not self.components.settings.redact:
            return given
        return given.model_copy(update={"metadata": redact(given.metadata)})

    def redacted_episodes(self, episodes: list[records.Episode]) -> list[records.Episode]:
        return redact_episodes(episodes) if self.components.settings.redact else episodes

    def mappings_for(self, episodes: list[records.Episode]) -> Mappings | None:
        has_json = any(episode.kind == "json" for episode in episodes)
        return project_mappings(self.components.store, self.project) if has_json else None

    def accept(
        self, writer: Writer, episodes: list[records.Episode], mappings: Mappings | None = None
    ) -> list[records.Episode]:
        """Store and queue the episodes that are new, and return them."""
        check_backlog(writer, len(episodes), self.components.settings.max_backlog)
        self.components.retriever.snapshots.note_added(writer.graph.id, len(episodes))
        return accept(writer, in_given_order(episodes), mappings)

    def enqueue(self, episodes: list[records.Episode], wait: bool) -> responses.Added:
        """Store episodes and queue them for extraction. Creates the graph if need be."""
        episodes = self.redacted_episodes(episodes)
        mappings = self.mappings_for(episodes)
        new = self.queue(lambda writer: self.accept(writer, episodes, mappings))
        ids = [episode.id for episode in episodes]
        self.wait_or_schedule(ids, wait)
        return responses.Added(ids=ids, added=len(new))

    def remove(self, episodes: Collection[str] | Callable[[Writer], Collection[str]], wait: bool) -> None:
        """Delete these episodes, or those that a function picks in the same transaction."""
        graph, store = self.info(), self.components.store
        removal = store.write(
            graph.id, lambda w: remove_episodes(w, episodes(w) if callable(episodes) else episodes)
        )
        # The deletion is valid without these vectors. An entity gets one when it is next mentioned.
        with suppress(Unavailable, ConfigurationError):
            fill_vectors(store, graph.id, self.components.embedder_for(graph.embedder), removal.entities)
        try:
            self.wait_or_schedule(removal.requeued, wait, bulk=True)
        finally:
            if wait:
                store.purge()

    def wait_or_schedule(self, episodes: Collection[str], wait: bool, bulk: bool = False) -> None:
        """Wait until these episodes and the pending summaries are done, or leave them to the workers.

        Summaries queued by a bulk import are waited for only with `bulk`.
        """
        if wait:
            self.components.pool.wait(self.info().id, episodes, bulk=bulk)
        else:
            self.components.pool.start()
