"""The index behind episodes. A row is a chunk."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from hitherto.graph.records import Chunk
from hitherto.retrieval.index.base import Columns
from hitherto.retrieval.index.centred import CentredIndex
from hitherto.retrieval.index.chunk_features import chunk_features
from hitherto.retrieval.index.episode_traits import EpisodeTraits
from hitherto.retrieval.index.sources import source_kinds
from hitherto.retrieval.index.table import DAY, Array, Ids, key, keys, times
from hitherto.text.terms import Terms, stop_words, words

_PAUSE = DAY // 2


@dataclass(frozen=True, slots=True)
class ThreadLayout:
    """The live episodes, numbered thread by thread in order of arrival, so that neighbours are adjacent."""

    episode_of: Array  # by row
    before: Array  # by row: the chunk that comes just before it in its thread, or -1
    chunks: Array  # this and the rest by episode
    run: Array  # numbers the threads, and each document that is in none
    session: Array  # numbers the sessions: stretches of a thread between long pauses


class ChunkIndex(CentredIndex):
    kind = Chunk
    vector_scope = "chunk"
    fields = (
        "episode", "position", "text", "kind", "at", "recorded_at", "sequence",
        "role", "speaker", "thread", "valid_to", "superseded_at",
    )  # fmt: skip
    types: ClassVar[Mapping[str, Any]] = {
        **dict.fromkeys(("thread", "speaker", "role", "content_kind"), np.int64),
        **dict.fromkeys(("at", "recorded_at", "sequence", "valid_to", "superseded_at"), np.int64),
        "episode_id": Ids("episode"),
        "position": np.int32,
        "loose": bool,  # a document or record outside any thread
        **dict.fromkeys(("importance", "thinness"), np.float32),
        "asks": bool,
    }

    def __init__(self, languages: tuple[str, ...]) -> None:
        super().__init__(languages)
        self.speakers: dict[int, set[int]] = defaultdict(set)  # by a term of their name
        self._layout: ThreadLayout | None = None

    @property
    def nbytes(self) -> int:
        return super().nbytes + 36 * len(self) + 350 * len(self.speakers)

    @property
    def layout(self) -> ThreadLayout:
        if self._layout is None:
            self._layout = self._lay_out()
        return self._layout

    def parts(self) -> dict[str, dict[str, Array]]:
        pairs = [(term, speaker) for term, speakers in self.speakers.items() for speaker in speakers]
        return super().parts() | {"speakers": {"pairs": np.array(pairs, np.int64)}}

    def restore(self, parts: Mapping[str, Mapping[str, Array]]) -> None:
        super().restore(parts)
        for term, speaker in parts["speakers"]["pairs"].tolist():
            self.speakers[term].add(speaker)

    def _derive_from(self, whole: Self) -> None:
        super()._derive_from(whole)
        left = set(np.unique(self["speaker"]).tolist())
        self.speakers.update({term: own & left for term, own in whole.speakers.items() if own & left})

    def _remove(self, ids: Collection[str]) -> None:
        super()._remove(ids)
        self._layout = None

    def _columns(self, read: Columns, episodes: EpisodeTraits) -> Mapping[str, ArrayLike]:
        terms = Terms()
        for speaker in set(read["speaker"]):
            for term in terms.of_words(word for word in words(speaker) if word not in stop_words()):
                self.speakers[term].add(key(speaker.casefold()))
        self._layout = None
        spoken, threads = keys(read["kind"]) == key("message"), keys(read["thread"])
        return {
            **{name: read[name] for name in ("at", "recorded_at", "sequence", "position")},
            **{name: times(read[name]) for name in ("valid_to", "superseded_at")},
            "episode_id": read["episode"],
            "thread": threads,
            "speaker": keys(map(str.casefold, read["speaker"])),
            "role": keys(read["role"]),
            "source": source_kinds(read["kind"], read["speaker"]),
            "loose": ~spoken & (threads == 0),
            **episodes.ageing(read["episode"], spoken),
        }

    def _terms(self, read: Columns, terms: Terms) -> list[Array]:
        return [terms.of(f"{name} {text}") for name, text in zip(read["speaker"], read["text"], strict=True)]

    def _text_columns(self, read: Columns, texts: list[Array]) -> Mapping[str, ArrayLike]:
        return {**super()._text_columns(read, texts), **chunk_features(read["text"], texts)}

    def _lay_out(self) -> ThreadLayout:
        rows = np.flatnonzero(self["alive"])
        rows = rows[np.lexsort([self[name][rows] for name in ("position", "sequence", "loose", "thread")])]
        starts = _changes(self["episode"][rows])
        first = rows[starts]
        episode_of = np.zeros(len(self), np.intp)
        episode_of[rows] = np.cumsum(starts) - 1
        apart, at = _changes(self["thread"][first]) | self["loose"][first], self["at"][first]
        paused = np.abs(np.diff(at, prepend=at[:1])) > _PAUSE
        before = np.full(len(self), -1, np.int32)
        before[rows[1:]] = rows[:-1]
        before[first[apart]] = -1
        chunks = np.bincount(episode_of[rows])
        return ThreadLayout(episode_of, before, chunks, np.cumsum(apart), np.cumsum(apart | paused))


def _changes(values: Array) -> Array:
    changes = np.ones(len(values), bool)
    changes[1:] = values[1:] != values[:-1]
    return changes
