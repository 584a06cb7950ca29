"""`Memory`: a store of graphs, and the models that read and search them."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any, Self

from hitherto.errors import HithertoError, Unavailable
from hitherto.graph.notes import PROJECT_GRAPH, read_note, read_project_note, write_project_note
from hitherto.graph.store import GraphInfo
from hitherto.handle import ONTOLOGY, Graph, ontology_note
from hitherto.ingest.ontology import Ontology
from hitherto.ingest.queue import OUTAGE
from hitherto.ingest.reembed import count_records, reembed_graph
from hitherto.outputs import Health
from hitherto.parts import Parts
from hitherto.settings import read_settings

_PARTS = ("store", "embedder", "previous_embedder", "reranker", "extractor")


class Memory:
    """Keeps its graphs in the folder `data`, by default the user's data folder.

    Any setting can be given by name, and otherwise comes from its `HITHERTO_*` variable. `embedder`,
    `reranker` and `extractor` also take an object of your own. `clock` gives the recording time, so that a
    test can replay months. One `Memory` can be shared between threads, and one folder between processes.
    """

    def __init__(
        self,
        data: str | os.PathLike[str] | None = None,
        *,
        clock: Callable[[], datetime] | None = None,
        **settings: Any,
    ) -> None:
        given = {
            name: settings.pop(name) for name in _PARTS if not isinstance(settings.get(name), str | None)
        }
        self._parts = Parts(read_settings(data=data, **settings), clock, **given)
        self._project = "default"

    def graph(self, name: str) -> Graph:
        return Graph(self._parts, self._project, name)

    def graphs(self) -> list[str]:
        return [graph.name for graph in self._graphs(self._project)]

    def ontology(self) -> Ontology:
        """The types and instructions declared for all graphs."""
        return Ontology.parse(read_project_note(self._parts.store, self._project, ONTOLOGY))

    def set_ontology(self, ontology: Ontology | Mapping[str, Any]) -> None:
        write_project_note(self._parts.store, self._project, ontology_note(ontology))

    def reembed(self, progress: Callable[[int, int], None] | None = None) -> int:
        """Move every graph to the current embedder, and return how many moved. Safe to stop and run again.

        `progress` is told how many records are done, and out of how many.
        """
        store, embedder = self._parts.store, self._parts.embedder
        graphs, done, total = self._graphs(None), 0, 0
        moving = [graph for graph in graphs if graph.embedder != embedder.name]
        for graph in moving:
            with store.read(graph.id) as reader:
                total += count_records(reader)

        def advance(count: int) -> None:
            nonlocal done
            done += count
            if progress:
                progress(min(done, total), total)

        # Graphs that have moved are visited too: a killed run may have left their old vectors behind.
        for graph in graphs:
            reembed_graph(store, graph.id, embedder, advance)
        return len(moving)

    def start(self) -> None:
        """Read pending episodes in the background from now on. Adding without `wait` does this too."""
        self._parts.crew.start()

    def warm_up(self) -> None:
        """Load the embedder now, so that the first query does not pay for it and a wrong setting shows."""
        with suppress(Unavailable):
            self._parts.embedder.embed_query("ready")

    def health(self) -> Health:
        """Degraded while the store cannot be reached, or episodes are waiting on a model that cannot."""
        problems = set() if self._parts.crew.alive else {"a worker thread has stopped"}
        try:
            for graph in self._parts.store.waiting_graphs():
                with self._parts.store.read(graph) as reader:
                    problems.add(read_note(reader, OUTAGE).get("message", ""))
        except HithertoError as error:
            problems.add(str(error))
        problems.discard("")
        return Health(status="degraded" if problems else "ok", problems=sorted(problems))

    def close(self) -> None:
        """Finish the batches in hand and close the store. What is still pending waits there."""
        self._parts.crew.stop()
        self._parts.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _graphs(self, project: str | None) -> list[GraphInfo]:
        return [graph for graph in self._parts.store.graphs(project) if graph.name != PROJECT_GRAPH]
