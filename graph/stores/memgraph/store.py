"""Graphs in Memgraph, shared safely between threads, processes and machines.

A `read` is a snapshot in Memgraph. On a server that is only read-committed, rows may be newer than the
revision but never older, because the revision is read first. An index converges all the same: it meets those
rows again in the change feed.
"""

import hashlib
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any, get_args
from weakref import WeakValueDictionary

from hitherto.errors import ConfigurationError, NotFound, Unavailable
from hitherto.graph.records import KINDS, Job, Record, SummaryTask, SummaryTaskKind
from hitherto.graph.stores.base import GraphInfo, Reader, Store, T, Writer, new_graph
from hitherto.graph.stores.memgraph import schema
from hitherto.graph.stores.memgraph.bolt import Bolt, WriteConflict, retry
from hitherto.graph.stores.memgraph.nodes import MemgraphReader, MemgraphWriter
from hitherto.graph.stores.memgraph.relationships import node

_DELETE_BATCH = 2000
_BY_ID = "MATCH (g:`Graph` {id: $graph})"
_INFO = "RETURN g.id, g.project, g.name, g.embedder, g.epoch, g.revision"


class MemgraphStore(Store):
    def __init__(self, url: str, user: str = "", password: str = "") -> None:
        """`user` and `password` take the place of any in the URL."""
        self._bolt = Bolt(url, user, password)
        # Threads take one lock for each graph. Between processes, the server's conflict detection decides.
        self._writing: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._choosing_lock = threading.Lock()
        try:
            self._prepare()
            self._delete_leftovers()
        except BaseException:
            self.close()
            raise

    def describe(self) -> str:
        return "Memgraph"

    def create_graph(self, project: str, name: str, embedder: str) -> GraphInfo:
        def attempt() -> GraphInfo:
            if found := self.find_graph(project, name):
                return found
            graph = new_graph(project, name, embedder)
            properties = ", ".join(f"{field}: ${field}" for field in asdict(graph))
            with self._bolt.transaction(write=True) as run:
                run(f"CREATE (:`Graph` {{{properties}}})", **asdict(graph))
            return graph

        return retry(attempt)

    def find_graph(self, project: str, name: str) -> GraphInfo | None:
        statement = f"UNWIND [$name] AS name MATCH (g:`Graph` {{project: $project, name: name}}) {_INFO}"
        return next((GraphInfo(*row) for row in self._bolt.run(statement, project=project, name=name)), None)

    def graphs(self, project: str | None = None) -> list[GraphInfo]:
        condition = "g.id IS NOT NULL" if project is None else "g.project = $project"
        rows = self._bolt.run(f"MATCH (g:`Graph`) WHERE {condition} {_INFO}", project=project)
        return sorted((GraphInfo(*row) for row in rows), key=lambda graph: (graph.project, graph.name))

    def waiting_graphs(self) -> list[str]:
        return self._graphs_having(Job, "state", ["new", "embedded"])

    def graphs_with_summary_tasks(self) -> list[str]:
        return self._graphs_having(SummaryTask, "kind", get_args(SummaryTaskKind))

    def delete_graph(self, graph: str) -> None:
        # The graph goes at once, and its records after it: one transaction could exceed the server's memory.
        with self._lock(graph):
            self._bolt.commit(f"{_BY_ID} CREATE (:`DeletedGraph` {{id: $graph}}) DELETE g", graph=graph)
        self._delete_leftovers()

    @contextmanager
    def read(self, graph: str) -> Iterator[Reader]:
        with self._bolt.transaction(write=False) as run:
            yield MemgraphReader(run, _graph(run(f"{_BY_ID} {_INFO}", graph=graph)))

    def write(self, graph: str, work: Callable[[Writer], T]) -> T:
        with self._lock(graph):
            return retry(lambda: self._write(graph, work))

    def close(self) -> None:
        self._bolt.close()

    def _graphs_having(self, kind: type[Record], field: str, values: Sequence[str]) -> list[str]:
        # A graph that is being deleted may still have records.
        rows = self._bolt.run(
            f"UNWIND $values AS wanted MATCH (n:{schema.label(kind)} {{`{field}`: wanted}}) "
            "WITH DISTINCT n.graph AS id MATCH (g:`Graph` {id: id}) RETURN g.id",
            values=list(values),
        )
        return [graph for (graph,) in rows]

    def _write(self, graph: str, work: Callable[[Writer], T]) -> T:
        info = None
        try:
            with self._bolt.transaction(write=True) as run:
                info = _graph(run(f"{_BY_ID} SET g.revision = g.revision + 1 {_INFO}", graph=graph))
                writer = MemgraphWriter(run, info)
                result = work(writer)
                writer.finish()
            return result
        except Unavailable:
            raise
        except Exception as error:
            # A read-committed server finds a conflict only at commit, so `work` may have tripped over another
            # writer's changes.
            if info and self._bolt.run(f"{_BY_ID} RETURN g.revision", graph=graph) != [[info.revision - 1]]:
                raise WriteConflict("the graph is busy with other writers") from error
            raise

    def _lock(self, graph: str) -> threading.Lock:
        with self._choosing_lock:
            return self._writing.setdefault(graph, threading.Lock())

    def _prepare(self) -> None:
        definitions = schema.definitions()
        digest = hashlib.sha256("\n".join(definitions).encode()).hexdigest()
        found = self._bolt.run("MATCH (s:`Hitherto` {id: 'store'}) RETURN s.`format`, s.digest")
        if found and found[0][0] > schema.FORMAT:
            raise ConfigurationError(
                f"this store has format {found[0][0]}, and this release reads up to {schema.FORMAT}: "
                "upgrade Hitherto"
            )
        # Each definition waits for every writer, so a replica that joins a busy store does not repeat them.
        if found != [[schema.FORMAT, digest]]:
            for definition in definitions:
                self._bolt.run(definition)
            self._bolt.run(
                "MERGE (s:`Hitherto` {id: 'store'}) SET s.`format` = $number, s.digest = $digest",
                number=schema.FORMAT,
                digest=digest,
            )

    def _delete_leftovers(self) -> None:
        """Delete the records of deleted graphs, including any that an interrupted process left behind."""
        for (graph,) in self._bolt.run("MATCH (d:`DeletedGraph`) WHERE d.id IS NOT NULL RETURN d.id"):
            for kind in reversed(KINDS):
                statement = f"MATCH {node('n', kind)} WITH n LIMIT $limit DETACH DELETE n RETURN count(*)"
                while self._bolt.commit(statement, graph=graph, limit=_DELETE_BATCH) != [[0]]:
                    pass
            self._bolt.run("MATCH (d:`DeletedGraph` {id: $graph}) DELETE d", graph=graph)


def _graph(rows: list[list[Any]]) -> GraphInfo:
    if rows:
        return GraphInfo(*rows[0])
    raise NotFound("the graph no longer exists")
