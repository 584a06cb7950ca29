"""Search and context blocks over a store."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Literal

from hitherto.graph.store import Store
from hitherto.models.protocols import Embedder, Reranker
from hitherto.retrieval.requests import ContextRequest, SearchRequest
from hitherto.retrieval.results import Context, Results
from hitherto.retrieval.settings import RetrievalSettings


class Retriever:
    def __init__(
        self,
        store: Store,
        embedder_for: Callable[[str], Embedder],
        reranker: Reranker | None,
        options: RetrievalSettings,
    ) -> None:
        self._store = store

    def search(self, graph_ids: Sequence[str], request: SearchRequest, now: datetime) -> Results:
        raise NotImplementedError

    def context(self, graph_ids: Sequence[str], request: ContextRequest, now: datetime) -> Context:
        raise NotImplementedError

    def similar(self, graph_id: str, scope: Literal["claim", "entity"], text: str, limit: int) -> list[str]:
        return []

    def forget(self, graph_id: str) -> None:
        """Drop a graph's index."""
