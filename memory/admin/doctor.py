"""Tries each configured part once, and says what to change. It writes to no graph."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from hitherto.components import has_no_store, make_extractor, open_store
from hitherto.errors import ConfigurationError, ExtractionFailed, HithertoError, Unavailable
from hitherto.graph.records import Claim, Entity, Episode, Fact
from hitherto.models.judge.model import OnnxJudge
from hitherto.models.llm import make_language_model
from hitherto.models.llm_openai import OpenAiCompatibleModel
from hitherto.models.protocols import Floats
from hitherto.models.settings import make_embedder, make_previous_embedder, make_reranker
from hitherto.settings import Settings

_QUESTION, _ANSWER, _UNRELATED = (
    "Where does Noor live?",
    "Noor lives in Lisbon.",
    "The invoice was paid late.",
)
_MESSAGE = "I live in Lisbon."
_OTHER_MODEL = "Choose a more capable model in HITHERTO_LLM_MODEL."


@dataclass(frozen=True, slots=True)
class Finding:
    part: str
    ok: bool
    detail: str
    seconds: float


def examine(settings: Settings) -> Iterator[Finding]:
    """A part that fails does not keep the others from being tried."""
    settings = settings.model_copy(update={"llm_retries": min(settings.llm_retries, 1)})
    yield _try("store", _store, settings, "HITHERTO_STORE" if settings.store else "HITHERTO_DATA")
    yield _try("embedder", _embedder, settings, "HITHERTO_EMBEDDER")
    if settings.previous_embedder:
        yield _try("previous embedder", _previous_embedder, settings, "HITHERTO_PREVIOUS_EMBEDDER")
    yield _try("reranker", _reranker, settings, "HITHERTO_RERANKER")
    yield _try("language model", _language_model, settings, "HITHERTO_LLM_URL and HITHERTO_LLM_MODEL")


def _try(part: str, check: Callable[[Settings], str], settings: Settings, variable: str) -> Finding:
    start = time.monotonic()
    try:
        ok, detail = True, check(settings)
    except HithertoError as error:
        ok, detail = False, str(error)
        if "HITHERTO_" not in detail:
            server = ", and that its server is running" if isinstance(error, Unavailable) else ""
            detail = f"{detail.rstrip('.')}. Check {variable}{server}."
    return Finding(part, ok, detail, round(time.monotonic() - start, 3))


def _store(settings: Settings) -> str:
    if has_no_store(settings):
        return _room_for_a_store(settings.data.expanduser())
    # A server is asked to create its tables, since lacking the right to is a fault worth finding.
    with closing(open_store(settings, create=bool(settings.store))) as store:
        if problems := store.problems():
            raise ConfigurationError("; ".join(problems))
        # A project's own records are kept in a graph that has no embedder.
        used = [graph.embedder for graph in store.graphs() if graph.embedder]
        where = store.describe()
    embedders = filter(None, (make_embedder(settings), make_previous_embedder(settings)))
    if missing := set(used) - {embedder.name for embedder in embedders}:
        raise ConfigurationError(
            f"Some graphs have vectors from {', '.join(sorted(missing))}. Name that model in"
            " HITHERTO_EMBEDDER or HITHERTO_PREVIOUS_EMBEDDER, or move them with `hitherto reembed`."
        )
    return f"{where}, with {len(used):,} graph{'' if len(used) == 1 else 's'}."


def _room_for_a_store(folder: Path) -> str:
    nearest = next(each for each in (folder, *folder.absolute().parents) if os.path.lexists(each))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise ConfigurationError(f"There is no store in {folder}, and none can be made there.")
    return f"There is no store in {folder} yet. The first write will make one."


def _embedder(settings: Settings) -> str:
    embedder = make_embedder(settings)
    return f"{embedder.name}, with {len(embedder.embed_query(_QUESTION)):,} dimensions."


def _previous_embedder(settings: Settings) -> str:
    previous = {"embedder": settings.previous_embedder, "embedder_key": settings.previous_embedder_key}
    return _embedder(settings.model_copy(update=previous))


def _reranker(settings: Settings) -> str:
    reranker = make_reranker(settings)
    if reranker is None:
        return "None is set."
    unrelated, answer = reranker.score(_QUESTION, [_UNRELATED, _ANSWER])
    if answer <= unrelated:
        raise ConfigurationError(
            "It did not rank an answer above an unrelated text. Choose another model in HITHERTO_RERANKER."
        )
    return "It ranks an answer above an unrelated text."


def _language_model(settings: Settings) -> str:
    """Runs the extractor itself, since a server may take a simple request and refuse that one."""
    model = make_language_model(settings)
    if model is None:
        return "None is set, so the built-in extractor reads episodes."
    now = datetime.now(UTC)
    episode = Episode(
        id="doctor", kind="message", role="user", speaker="Noor", content=_MESSAGE, at=now, recorded_at=now
    )
    try:
        claims = make_extractor(model, _NullEmbedder(), OnnxJudge()).extract([episode], _EmptyGraph()).claims
    except ExtractionFailed as error:
        raise error if "HITHERTO_" in str(error) else ExtractionFailed(f"{error} {_OTHER_MODEL}") from None
    if not claims:
        raise ExtractionFailed(f'{model.name} answers, but read no fact in "{_MESSAGE}" {_OTHER_MODEL}')
    notes = model.notes() if isinstance(model, OpenAiCompatibleModel) else []
    return " ".join([f"{model.name} read a fact from a message.", *notes])


class _NullEmbedder:
    """Finds nothing alike. It stands in so that a broken embedder is not blamed on the language model."""

    name = "null"

    def embed(self, texts: Sequence[str]) -> Floats:
        return np.zeros((len(texts), 1), dtype=np.float32)

    def embed_query(self, text: str) -> Floats:
        return np.zeros(1, dtype=np.float32)


class _EmptyGraph:
    def earlier(self, episode: Episode, count: int) -> list[Episode]:
        return []

    def entities(self, name: str) -> list[Entity]:
        return []

    def similar_entities(self, text: str, limit: int) -> list[Entity]:
        return []

    def similar_facts(self, text: str, limit: int) -> list[Fact]:
        return []

    def later_claims(self, text: str, since: datetime, limit: int) -> list[Claim]:
        return []

    def note(self, id: str) -> dict[str, Any]:
        return {}

    def project_note(self, id: str) -> dict[str, Any]:
        return {}

    def count(self, **amounts: int) -> None:
        pass
