"""Builds the components from the settings, and wires them together."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from hitherto import trace_export
from hitherto.chat.state import ChatState
from hitherto.errors import ConfigurationError
from hitherto.graph.relations import known_relation
from hitherto.graph.stores.base import Store
from hitherto.graph.stores.sqlite.opening import is_absent
from hitherto.graph.stores.sqlite.store import STORE_FILE, SqliteStore
from hitherto.ingest.extractors.base import Extractor
from hitherto.ingest.extractors.explicit import ExplicitFactExtractor
from hitherto.ingest.extractors.json import read_mapped
from hitherto.ingest.extractors.procedures.instructions import extract_instructions
from hitherto.ingest.extractors.rules.extractor import BuiltinExtractor
from hitherto.ingest.invalidation.learned import LearnedInvalidator
from hitherto.ingest.pipeline.stages import Stages
from hitherto.ingest.queue.pool import WorkerPool
from hitherto.ingest.queue.worker import Worker
from hitherto.ingest.resolution.exact import ExactResolver
from hitherto.ingest.summaries.summariser import IncrementalSummariser
from hitherto.models.judge.model import OnnxJudge
from hitherto.models.llm import LanguageModel, make_language_model
from hitherto.models.protocols import Embedder, Judge, Reranker
from hitherto.models.settings import make_embedder, make_previous_embedder, make_reranker
from hitherto.recent_values import RecentValues
from hitherto.retrieval.retriever import Retriever
from hitherto.settings import Settings
from hitherto.text.iso_time import to_utc


class Components:
    """Each component is built from the settings, unless one is given."""

    def __init__(
        self,
        settings: Settings,
        clock: Callable[[], datetime] | None = None,
        store: Store | None = None,
        embedder: Embedder | None = None,
        previous_embedder: Embedder | None = None,
        reranker: Reranker | None = None,
        extractor: Extractor | None = None,
    ) -> None:
        trace_export.start()
        self.settings = settings
        self.chats = ChatState()
        self.window_starts = RecentValues[Any](10_000, 86_400)  # see services/message_window.py
        self._clock = clock or (lambda: datetime.now(UTC))
        self.language_model = make_language_model(settings)
        self.embedder = embedder or make_embedder(settings)
        self._previous_embedder = previous_embedder or make_previous_embedder(settings)
        self.reranker = reranker or make_reranker(settings)
        judge = OnnxJudge()
        self.extractor = extractor or make_extractor(self.language_model, self.embedder, judge)
        self.uses_mappings = extractor is None  # a caller's own extractor is given every episode
        self.store = store or open_store(settings)
        self.retriever = Retriever(
            self.store, self.embedder_for, self.reranker, settings, lambda name: known_relation(name)[0]
        )
        stages = Stages(
            extractor=self.extractor,
            fact_extractor=ExplicitFactExtractor(),
            extract_instructions=extract_instructions,
            read_mapped=read_mapped if self.uses_mappings else None,
            resolver=ExactResolver(),
            invalidator=LearnedInvalidator(judge, self.embedder_for),
        )
        worker = Worker(
            self.store, self.retriever, stages, self.embedder_for, self.now, settings.lease_seconds
        )
        summariser = IncrementalSummariser(self.store, self.embedder_for, self.language_model, self.now)
        self.pool = WorkerPool(worker, summariser, settings.workers)

    def now(self) -> datetime:
        return to_utc(self._clock())

    def embedder_for(self, name: str) -> Embedder:
        for embedder in (self.embedder, self._previous_embedder):
            if embedder and embedder.name == name:
                return embedder
        raise ConfigurationError(
            f"this graph's vectors were made by {name}, but the embedder is {self.embedder.name}: "
            "run `hitherto reembed` to move it, "
            "or name its model in HITHERTO_EMBEDDER or HITHERTO_PREVIOUS_EMBEDDER"
        )


def has_no_store(settings: Settings) -> bool:
    """Whether the settings name a data folder in which no store was ever begun."""
    return settings.store is None and is_absent(settings.data.expanduser() / STORE_FILE)


def open_store(settings: Settings, create: bool = True) -> Store:
    """Without `create`, a folder or a PostgreSQL schema that holds no store is refused."""
    if settings.store is None:
        return SqliteStore(settings.data.expanduser() / STORE_FILE, create)
    url = settings.store.get_secret_value()
    credentials = settings.store_user, settings.store_password.get_secret_value()
    if url.startswith("bolt"):
        from hitherto.graph.stores.memgraph.store import MemgraphStore

        return MemgraphStore(url, *credentials)
    if url.startswith(("postgresql:", "postgres:")):
        try:
            from hitherto.graph.stores.postgres.store import PostgresStore
        except ImportError as error:
            raise ConfigurationError("a PostgreSQL store needs: pip install 'hitherto[postgres]'") from error
        return PostgresStore(url, *credentials, create)
    raise ConfigurationError(
        "setting store: must be a postgresql:// or bolt:// URL; for SQLite, set data to a folder instead"
    )


def make_extractor(model: LanguageModel | None, embedder: Embedder, judge: Judge) -> Extractor:
    if model is None:
        return BuiltinExtractor(judge)
    from hitherto.ingest.extractors.llm.extractor import LlmExtractor

    return LlmExtractor(model, embedder)
