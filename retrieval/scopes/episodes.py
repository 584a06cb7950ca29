"""The scope of episodes."""

import numpy as np

from hitherto.graph.records import Chunk, Episode
from hitherto.retrieval.index.cache import IndexView
from hitherto.retrieval.index.chunk_features import last_question
from hitherto.retrieval.index.chunks import ChunkIndex
from hitherto.retrieval.index.claims import ClaimIndex
from hitherto.retrieval.index.table import Array, Mask, among, keys
from hitherto.retrieval.query import Query
from hitherto.retrieval.ranking import filters
from hitherto.retrieval.ranking.episode_signals import episode_signals, through_claims
from hitherto.retrieval.ranking.fusion import Ranked, Scope, ScoredHit, ScoreParts
from hitherto.retrieval.ranking.graph_walk import Reach
from hitherto.retrieval.ranking.scoring import SearchSession
from hitherto.retrieval.results import Hit
from hitherto.text.dates import in_words


class EpisodeScope(Scope):
    index = ChunkIndex
    group = "episode"

    def allowed(self, search: SearchSession, view: IndexView) -> Mask:
        chunks, query, wanted = view.index(ChunkIndex), search.query, search.query.filters
        mask: Mask = chunks["alive"] & filters.within(chunks["at"], wanted.valid_from)
        mask &= filters.within(chunks["recorded_at"], wanted.recorded_at)
        # With no time asked for, a sender whose clock runs ahead of ours still finds what it just wrote.
        if query.request.as_of or query.request.known_at:
            mask &= chunks["at"] <= query.time
        if not query.request.include_ended:
            mask &= _still_said(chunks, query)
        if wanted.threads is not None:
            mask &= among(chunks["thread"], keys(wanted.threads))
        if wanted.metadata:
            mask &= filters.from_sources(view, wanted, chunks["episode"])
        if filters.asks_about_facts(wanted) or wanted.entity_types is not None:
            claims = view.index(ClaimIndex)
            passing = claims.known(query.known_at) & filters.fact_kinds(
                view, wanted, claims, view.decisions()
            )
            mask &= among(chunks["episode"], claims["episode"][passing])
        return mask

    def nearness(self, view: IndexView, reach: Reach) -> Array:
        chunks, rows = view.index(ChunkIndex), np.flatnonzero(reach.claims)
        return through_claims(chunks, view.index(ClaimIndex)["episode"][rows], reach.claims[rows])

    def add_signals(self, search: SearchSession, view: IndexView, parts: ScoreParts, allowed: Mask) -> None:
        if search.query.text:
            parts |= episode_signals(search, view, parts)

    def add_rerank_context(self, search: SearchSession, view: IndexView, found: list[ScoredHit]) -> None:
        """Prefix each passage with the question that it answers, and with its date if the query names one."""
        chunks = view.index(ChunkIndex)
        before = chunks.layout.before[[item.row for item in found]]
        ids = np.where((before >= 0) & chunks["asks"][before], chunks.ids(before), "").tolist()
        texts: dict[str, str] = dict(view.reader.rows(Chunk, ("id", "text"), id=set(ids) - {""}))
        for item, id in zip(found, ids, strict=True):
            if id in texts:
                item.passage = f"{last_question(texts[id])} {item.passage}"
            if search.query.periods and isinstance(said := item.record, Episode | Chunk):
                item.passage = f"On {in_words(said.at, 'day', said.utc_offset)}: {item.passage}"

    def read(self, search: SearchSession, view: IndexView, ranked: Ranked) -> list[ScoredHit]:
        chunks = view.index(ChunkIndex)
        episode_ids, chunk_ids = chunks.ids(ranked.rows, "episode_id"), chunks.ids(ranked.rows)
        episodes = view.reader.by_id(Episode, episode_ids)
        counts = chunks.layout.chunks[chunks.layout.episode_of[ranked.rows]].tolist()
        records = {episode.id for episode in episodes.values() if episode.kind == "json"}
        # Any other episode with one chunk is that chunk.
        pieces = [
            id
            for id, episode, count in zip(chunk_ids, episode_ids, counts, strict=True)
            if count > 1 or episode in records
        ]
        passages: dict[str, str] = dict(view.reader.rows(Chunk, ("id", "text"), id=pieces))
        return [
            _found(view, episode, passages.get(chunk_id, episode.content), *scored)
            for episode_id, chunk_id, scored in zip(episode_ids, chunk_ids, ranked, strict=True)
            if (episode := episodes.get(episode_id))
        ]


class PassageScope(EpisodeScope):
    """Chunks, perhaps several of one episode, for the context block. A long episode is never read whole."""

    group = "key"

    def read(self, search: SearchSession, view: IndexView, ranked: Ranked) -> list[ScoredHit]:
        ids = view.index(ChunkIndex).ids(ranked.rows)
        chunks = view.reader.by_id(Chunk, ids)
        found = []
        for id, (row, parts) in zip(ids, ranked, strict=True):
            if chunk := chunks.get(id):
                hit = Hit(id=chunk.episode, text=chunk.text, score=0, episodes=[chunk.episode], at=chunk.at)
                found.append(ScoredHit(hit, chunk, parts, chunk.search_text, view, row))
        return found


def _still_said(chunks: ChunkIndex, query: Query) -> Mask:
    """False for a passage that its document has dropped."""
    said: Mask = chunks["valid_to"] > query.time
    return said if query.known_at is None else said | (chunks["superseded_at"] > query.known_at)


def _found(view: IndexView, episode: Episode, passage: str, row: int, parts: dict[str, float]) -> ScoredHit:
    hit = Hit(
        id=episode.id,
        text=episode.content,
        score=0,
        episodes=[episode.id],
        graph=view.graph.name,
        speaker=episode.voice,
        quote=passage,
        at=episode.at,
        recorded_at=episode.recorded_at,
        valid_to=episode.valid_to,
        superseded_at=episode.superseded_at,
        thread=episode.thread,
        type=episode.kind,
    )
    return ScoredHit(
        hit, episode, parts, f"{episode.speaker}: {passage}" if episode.speaker else passage, view, row
    )
