"""The scope of facts."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Literal

import numpy as np

from hitherto.graph.ids import name_id
from hitherto.graph.marks import read_marks
from hitherto.graph.records import Claim, Entity, Fact
from hitherto.graph.stores.rows import encode
from hitherto.graph.timeline.recompute import facts_around, read_decisions
from hitherto.graph.timeline.support import first_and_latest
from hitherto.retrieval.index.base import some
from hitherto.retrieval.index.cache import IndexView
from hitherto.retrieval.index.claims import ClaimIndex
from hitherto.retrieval.index.table import Array, Mask, among, keys, times
from hitherto.retrieval.ranking import filters, signals
from hitherto.retrieval.ranking.fusion import Ranked, Scope, ScoredHit, ScoreParts, top_rows, total
from hitherto.retrieval.ranking.graph_walk import Reach
from hitherto.retrieval.ranking.scoring import SearchSession
from hitherto.retrieval.ranking.shortlist import Bonus, shortlisted
from hitherto.retrieval.results import Hit, source_of

_DATES, _SPEAKER = 4.0, 1.5
_INSTANTS = ("said", "moment")

Wanted = Literal["asked", "true", "ended"]


class FactScope(Scope):
    """`wanted` selects the facts that the request asks for, only true facts, or only ended ones."""

    index = ClaimIndex
    group = "fact"

    def __init__(self, half_lives: Mapping[str, float], wanted: Wanted = "asked") -> None:
        super().__init__(half_lives)
        self._wanted = wanted

    def allowed(self, search: SearchSession, view: IndexView) -> Mask:
        claims, query = view.index(ClaimIndex), search.query
        if query.known_at is None:
            mask = self._passing(search, view, claims)
        else:  # facts as of `known_at` are computed later, so filter only by the claims' start
            mask = np.ones(len(claims), bool) if query.filters.valid_from else claims["about"] <= query.time
        sources = filters.from_sources(view, query.filters, claims["episode"])
        return mask if sources is True else mask & sources

    def nearness(self, view: IndexView, reach: Reach) -> Array:
        return reach.claims

    def add_signals(self, search: SearchSession, view: IndexView, parts: ScoreParts, allowed: Mask) -> None:
        claims, query = view.index(ClaimIndex), search.query
        parts |= _Signals(search, view).of(None)
        if query.recipe.weight("bridges") and query.text and query.known_at is None:
            scores = total(parts, len(claims))
            bonus = signals.bridge_bonus(signals.bridges(claims, scores, allowed), scores)
            parts["bridges"] = query.recipe.weight("bridges") * bonus

    def scored(self, search: SearchSession, view: IndexView, allowed: Mask, limit: int) -> list[ScoredHit]:
        match, recipe = search.match(ClaimIndex, view), search.query.recipe
        # A walk gives a score to every row, and a rank depends on them all.
        if not match.is_large or "graph" in recipe.methods or recipe.fusion == "rank":
            return super().scored(search, view, allowed, limit)
        own = _Signals(search, view)
        rows, parts = shortlisted(match, allowed, limit, recipe.weight("bridges"), own.bonuses(), own.of)
        top = top_rows(total(parts, len(rows)), match.index[self.group][rows], limit)
        parts = {name: part[top] for name, part in parts.items()}
        return self.read(search, view, self.order(search, match.index, rows[top], parts, limit, self.group))

    def best(
        self, search: SearchSession, view: IndexView, parts: ScoreParts, allowed: Mask, limit: int
    ) -> list[ScoredHit]:
        if search.query.known_at is None:
            return super().best(search, view, parts, allowed, limit)
        return self._as_then_known(search, view, parts, allowed, limit)

    def read(self, search: SearchSession, view: IndexView, ranked: Ranked) -> list[ScoredHit]:
        ids = view.index(ClaimIndex).ids(ranked.rows, "fact_id")
        facts = view.reader.by_id(Fact, ids)
        return _found(
            view,
            search.query.as_of,
            [(facts[id], *scored) for id, scored in zip(ids, ranked, strict=True) if id in facts],
        )

    def _passing(self, search: SearchSession, view: IndexView, facts: filters.Cells) -> Mask:
        query = search.query
        decisions = (
            view.decisions()
            if query.known_at is None
            else read_decisions(view.reader, query.request.known_at)
        )
        ended = query.request.include_ended if self._wanted == "asked" else self._wanted == "ended"
        mask = filters.fact_kinds(view, query.filters, facts, decisions) & filters.fact_times(
            query, facts, ended
        )
        if self._wanted == "ended":
            mask &= filters.reached(facts, "valid_to", query.time)
            rows = np.flatnonzero(mask)  # a retracted fact was never true
            mask[rows] = filters.cells(facts, "valid_from", rows) < filters.cells(facts, "valid_to", rows)
        elif self._wanted == "true":
            mask &= ~filters.reached(facts, "valid_to", query.time)
        return mask

    def _as_then_known(
        self, search: SearchSession, view: IndexView, parts: ScoreParts, allowed: Mask, limit: int
    ) -> list[ScoredHit]:
        """Rank the claims in force at `known_at`, and run the timeline function on the best ones' slots."""
        index, size = view.index(ClaimIndex), 2 * limit
        fact_of: dict[str, Fact | None] = {}
        while True:
            ranked = self.rank(search, view, parts, allowed, size, "key")
            claims = index.ids(ranked.rows)
            fact_of |= self._facts_of_claims(search, view, {id for id in claims if id not in fact_of})
            best: dict[str, tuple[Fact, int, dict[str, float]]] = {}
            for id, scored in zip(claims, ranked, strict=True):
                if fact := fact_of.get(id):
                    best.setdefault(fact.id, (fact, *scored))
            if len(best) >= limit or len(claims) < size:
                return _found(view, search.query.as_of, list(best.values())[:limit])
            size *= 4

    def _facts_of_claims(
        self, search: SearchSession, view: IndexView, ids: set[str]
    ) -> dict[str, Fact | None]:
        """The fact that each claim supported at `known_at`, or None if the filters reject it."""
        claims = view.reader.by_id(Claim, ids).values()
        facts = facts_around(view.reader, claims, search.query.request.known_at) if claims else []
        passing = self._passing(search, view, _cells(facts)).tolist()
        return {
            id: fact if ok else None for fact, ok in zip(facts, passing, strict=True) for id in fact.claims
        }


class _Signals:
    """Dates and the speaker: the signals that a claim has by itself."""

    def __init__(self, search: SearchSession, view: IndexView) -> None:
        query, weight = search.query, search.query.recipe.weight
        self._claims = view.index(ClaimIndex)
        self._dates, self._speaker = _DATES * weight("dates"), _SPEAKER * weight("speaker")
        self._periods = query.periods if self._dates else []
        self._askers = _askers(view, query.request.speaker) if self._speaker and query.first_person else None

    def of(self, rows: Array | None) -> ScoreParts:
        parts = {"dates": self._timeliness(rows)} if self._periods else {}
        if self._askers is not None:
            own = among(some(self._claims["subject"], rows), self._askers)
            parts["speaker"] = own * np.float32(self._speaker)
        return parts

    def bonuses(self) -> Iterator[Bonus]:
        claims = self._claims
        if self._periods:
            rows = np.flatnonzero(
                signals.said_near(self._periods, claims["at"]) | (claims["about_days"] != 0)
            )
            yield rows, self._timeliness(rows)
        for asker in () if self._askers is None else set(self._askers.tolist()):
            yield claims.about(asker), self._speaker

    def _timeliness(self, rows: Array | None) -> Array:
        claims = self._claims
        days = claims["about_days"] if rows is None else claims.take("about_days", rows)
        said = signals.said_in(self._periods, some(claims["at"], rows)) * (days == 0)
        timeliness: Array = self._dates * (said + signals.happened_in(self._periods, claims, rows))
        return timeliness


def _askers(view: IndexView, speaker: str | None) -> Array:
    """The keys of those whom "I" may mean. Whoever speaks as the user has a user summary."""
    users = [] if speaker else view.users()
    return keys(map(view.decisions().entity, [name_id(speaker or "User"), *users]))


def _cells(facts: list[Fact]) -> dict[str, Array]:
    named = {"fact": "id", "subject": "subject_id", "relation": "relation", "object": "object_id"}
    timed = {name: name for name in ("valid_from", "valid_to", "superseded_at")} | {
        "fact_recorded_at": "recorded_at"
    }
    return {
        **{column: keys(getattr(fact, field) for fact in facts) for column, field in named.items()},
        **{column: times(encode(getattr(fact, field)) for fact in facts) for column, field in timed.items()},
    }


def _found(
    view: IndexView, time: datetime, best: list[tuple[Fact, int, dict[str, float]]]
) -> list[ScoredHit]:
    said, named = view.reader.look_up(
        (Claim, ("id", "quote", "speaker"), {fact.claims[0] for fact, _, _ in best}),
        (Entity, ("id", "name"), {fact.subject_id for fact, _, _ in best}),
    )
    sources = {id: rest for id, *rest in said}
    names: dict[str, str] = dict(named)
    marks, found = read_marks(view.reader, (fact for fact, _, _ in best), time), []
    for fact, row, parts in best:
        quote, speaker = sources.get(fact.claims[0], ("", ""))
        hit = Hit(
            id=fact.id,
            text=fact.text,
            score=0,
            episodes=first_and_latest(fact.episodes),
            source_count=fact.claim_count,
            graph=view.graph.name,
            speaker=speaker,
            quote=quote,
            subject=names.get(fact.subject_id, fact.subject),
            relation=fact.relation,
            object=fact.object,
            # A day, month or year must keep its zone, or it may read as the one before.
            valid_from=fact.valid_from if fact.precision in _INSTANTS else fact.local_start,
            valid_to=fact.valid_to if fact.end_precision in _INSTANTS else fact.local_end,
            recorded_at=fact.recorded_at,
            superseded_at=fact.superseded_at,
            precision=fact.precision,
            end_precision=fact.end_precision,
            end_inclusive=fact.end_inclusive,
            planned=fact.planned,
            possibly_outdated=fact.id in marks,
            doubted_by=list(map(source_of, marks.get(fact.id, ()))),
        )
        found.append(ScoredHit(hit, fact, parts, fact.text, view, row, mentions=fact.occasions))
    return found
