"""The scopes of derived text: threads, observations, communities and months."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from hitherto.graph import summaries
from hitherto.graph.records import Claim, Fact, SummaryKind, SummaryRecord
from hitherto.graph.stores.base import Between
from hitherto.retrieval.index.base import Columns, Index
from hitherto.retrieval.index.cache import IndexView
from hitherto.retrieval.index.claims import ClaimIndex
from hitherto.retrieval.index.episode_traits import EpisodeTraits
from hitherto.retrieval.index.table import Array, Mask, among, keys
from hitherto.retrieval.ranking import filters, signals
from hitherto.retrieval.ranking.fusion import Ranked, Scope, ScoredHit, ScoreParts
from hitherto.retrieval.ranking.graph_walk import Reach
from hitherto.retrieval.ranking.scoring import SearchSession
from hitherto.retrieval.results import Hit
from hitherto.text.terms import Terms

# By the name of a scope, which is also that of a section of the block.
KINDS: dict[str, SummaryKind] = {
    "threads": "topic", "observations": "observation", "communities": "community", "months": "month",
}  # fmt: skip

_DATES, _OF_THE_TIME = 4.0, 0.3
# A summary says less for its length than its passages, so it must match better, and ranks lower. The
# exception is a conclusive one, which adds what no passage says: an outcome, or that a problem recurs.
_MIN_STRENGTH, _MIN_CONCLUSIVE_STRENGTH, _WEIGHT = 0.6, 0.4, 0.45


class SummaryIndex(Index):
    kind = SummaryRecord
    vector_scope = "digest"
    where: ClassVar[Mapping[str, Any]] = {"kind": tuple(KINDS.values())}
    fields = ("kind", "subject", "sentences", "began", "at", "recorded_at")
    types: ClassVar[Mapping[str, Any]] = dict.fromkeys(
        ("kind", "hit", "episode", "fact", "conclusive", "began", "at", "recorded_at"), np.int64
    )

    def _columns(self, read: Columns, episodes: EpisodeTraits) -> Mapping[str, ArrayLike]:
        sentences = list(map(json.loads, read["sentences"]))
        hits = zip(read["kind"], read["subject"], read["id"], strict=True)
        return {
            "kind": keys(read["kind"]),
            "hit": keys(subject if kind == "topic" else id for kind, subject, id in hits),
            # Filters and walks take the first source of each kind to stand for the summary.
            "episode": keys(_first(own, "episodes") for own in sentences),
            "fact": keys(_first(own, "facts") for own in sentences),
            "conclusive": list(map(_is_conclusive, read["kind"], read["subject"], sentences)),
            **{name: read[name] for name in ("began", "at", "recorded_at")},
        }

    def _terms(self, read: Columns, terms: Terms) -> list[Array]:
        return [terms.of(" ".join(s["text"] for s in json.loads(own))) for own in read["sentences"]]


class SummaryScope(Scope):
    """A thread is one hit, with the text of its best topic."""

    index = SummaryIndex
    group = "hit"

    def __init__(self, half_lives: Mapping[str, float], *kinds: SummaryKind) -> None:
        super().__init__(half_lives)
        self._kinds = kinds

    def allowed(self, search: SearchSession, view: IndexView) -> Mask:
        index, query, wanted = view.index(SummaryIndex), search.query, search.query.filters
        mask: Mask = among(index["kind"], keys(self._kinds)) & (index["length"] > 0)
        mask &= filters.within(index["at"], wanted.valid_from) & filters.within(
            index["recorded_at"], wanted.recorded_at
        )
        if query.request.as_of or query.request.known_at:
            mask &= index["at"] <= query.time
        if query.known_at is not None:  # it may quote an episode of an earlier date that came in later
            mask &= index["recorded_at"] <= query.known_at
        if filters.asks_about_facts(wanted) or wanted.entity_types is not None:
            claims = view.index(ClaimIndex)
            passing = claims.known(query.known_at) & filters.fact_kinds(
                view, wanted, claims, view.decisions()
            )
            mask &= among(index["fact"], claims["fact"][passing])
        return mask & filters.from_sources(view, wanted, index["episode"])

    def nearness(self, view: IndexView, reach: Reach) -> Array:
        index, facts = view.index(SummaryIndex), view.index(ClaimIndex)["fact"]
        nearness = np.zeros(len(index), np.float32)
        for level in np.unique(reach.claims[reach.claims > 0]):
            nearness[among(index["fact"], facts[reach.claims == level])] = level
        return nearness

    def add_signals(self, search: SearchSession, view: IndexView, parts: ScoreParts, allowed: Mask) -> None:
        index, query = view.index(SummaryIndex), search.query
        if query.recipe.weight("dates") and query.periods:
            parts["dates"] = _DATES * query.recipe.weight("dates") * _timeliness(search, index)

    def read(self, search: SearchSession, view: IndexView, ranked: Ranked) -> list[ScoredHit]:
        ids = view.index(SummaryIndex).ids(ranked.rows)
        stored, found = view.reader.by_id(SummaryRecord, ids), []
        for id, (row, parts) in zip(ids, ranked, strict=True):
            if id in stored and (
                shown := summaries.visible_sentences(_as_known(search, view, stored[id]), search.query.as_of)
            ):
                hit = _hit(view, stored[id], summaries.text_of(shown), self._sources(view, shown))
                found.append(ScoredHit(hit, stored[id], parts, hit.text, view, row))
        return found

    def _sources(self, view: IndexView, sentences: list[summaries.SourcedSentence]) -> list[str]:
        return list(
            dict.fromkeys(id for own in summaries.source_episodes(view.reader, sentences) for id in own)
        )


class BlockSummaryScope(SummaryScope):
    """For the context block: each topic is its own hit, scored by its absolute strength of match."""

    group = "key"

    def __init__(
        self, half_lives: Mapping[str, float], *kinds: SummaryKind, however_weak: bool = False
    ) -> None:
        super().__init__(half_lives, *kinds)
        self._however_weak = however_weak

    def allowed(self, search: SearchSession, view: IndexView) -> Mask:
        least = np.where(view.index(SummaryIndex)["conclusive"], _MIN_CONCLUSIVE_STRENGTH, _MIN_STRENGTH)
        return super().allowed(search, view) & (self._however_weak | (_strengths(search, view) >= least))

    def best(
        self, search: SearchSession, view: IndexView, parts: ScoreParts, allowed: Mask, limit: int
    ) -> list[ScoredHit]:
        weights = np.where(view.index(SummaryIndex)["conclusive"], 1, _WEIGHT)
        return super().best(
            search, view, {"match": weights * _strengths(search, view).clip(0.01)}, allowed, limit
        )

    def _sources(self, view: IndexView, sentences: list[summaries.SourcedSentence]) -> list[str]:
        return []


def _as_known(search: SearchSession, view: IndexView, summary: SummaryRecord) -> SummaryRecord:
    """Without the endings and marks that were learned after `known_at`."""
    if (known_at := search.query.request.known_at) is None:
        return summary
    sentences = summaries.sentences_of(summary)
    facts = view.reader.find(Fact, id={id for s in sentences if s.until or s.doubted for id in s.facts})
    later = {fact.id for fact in facts if fact.superseded_at and fact.superseded_at > known_at}
    links = {id: fact.id for fact in facts for id in fact.doubted_by}
    known = view.reader.rows(Claim, ["id", "valid_from"], id=links.keys(), recorded_at=Between(high=known_at))
    then = (
        replace(
            sentence,
            until=sentence.until if later.isdisjoint(sentence.facts) else None,
            doubted=min((time for id, time in known if links[id] in sentence.facts), default=None),
        )
        for sentence in sentences
    )
    return summaries.with_sentences(summary, then)


def _strengths(search: SearchSession, view: IndexView) -> Array:
    """As `confidence.strength`, for every row, with a bonus for those from a time that the query names."""
    match, asked = search.match(SummaryIndex, view), search.query.vector(view.graph.embedder)
    keyword = np.zeros(len(match.index), np.float32) if match.keywords is None else match.keywords.at(None)
    cosines = keyword if asked is None else match.index.cosines(asked, match.stats)
    return cosines + 0.5 * keyword + _OF_THE_TIME * _timeliness(search, match.index)


def _timeliness(search: SearchSession, index: Index) -> Array:
    return signals.said_in(search.query.periods, index["began"] // 2 + index["at"] // 2)


def add_summaries(search: SearchSession, entities: Sequence[ScoredHit]) -> None:
    for view in search.views:
        hits = {
            summaries.summary_id("entity", item.hit.id): item.hit for item in entities if item.view is view
        }
        for summary in (
            view.reader.find(SummaryRecord, id=hits.keys()) if search.query.known_at is None else ()
        ):
            hits[summary.id].summary = summaries.body_of(
                summaries.visible_sentences(summary, search.query.as_of)
            )


def _is_conclusive(kind: str, subject: str, sentences: list[dict[str, Any]]) -> bool:
    ended = kind == "topic" and any(sentence.get("label") == "outcome" for sentence in sentences)
    return ended or (kind == "observation" and not subject)


def _first(sentences: list[dict[str, Any]], sources: str) -> str:
    return next((str(id) for sentence in sentences for id in sentence.get(sources, ())), "")


def _hit(view: IndexView, summary: SummaryRecord, text: str, episodes: list[str]) -> Hit:
    thread = summary.subject if summary.kind == "topic" else None
    return Hit(
        id=thread or summary.id,
        text=text,
        score=0,
        episodes=episodes,
        graph=view.graph.name,
        recorded_at=summary.recorded_at,
        at=summary.at,
        thread=thread,
        type=summary.kind,
    )
