"""Finds the earlier claims that a passage should be compared with."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from heapq import nlargest

import numpy as np

from hitherto.graph.ids import vector_id
from hitherto.graph.procedures import is_procedure
from hitherto.graph.records import Claim, Fact, Vector
from hitherto.graph.stores.base import Between
from hitherto.graph.timeline.recompute import facts_around
from hitherto.ingest.invalidation.links import TICK
from hitherto.ingest.pipeline.claims import BatchChanges
from hitherto.ingest.pipeline.graph_view import GraphView
from hitherto.models.protocols import Embedder, Floats
from hitherto.text.words import distinctive_words

_SEARCHED = 30  # stored claims fetched for each sentence, some of which will be events
_MAX_RANKED = 256  # enough to get past what one batch has ended
_STEP = 8  # ranked claims whose facts are worked out at a time
# When older words arrive late, every later passage is compared with them if there are few.
_FEW_LATER = 24
_LATER_FOR_EACH = 8
_LATER_ENDINGS = 500


@dataclass(frozen=True, eq=False)
class Passage:
    """Words that may outdate earlier facts, with the claims that were made of them."""

    text: str
    claims: tuple[Claim, ...]

    @property
    def said_at(self) -> datetime:
        return self.claims[0].said_at


@dataclass(frozen=True)
class Candidate:
    old: Claim  # the latest word for `fact` before the passage
    fact: Fact
    new: Claim  # the claim of the passage that is most like it


class CandidateSearch:
    """Claims of the batch and stored claims are ranked alike, so batching does not change the result."""

    def __init__(
        self, view: GraphView, embedder: Embedder, changes: BatchChanges, replaced: Sequence[Claim]
    ) -> None:
        self._view = view
        self._embedder = embedder
        self._fresh = [claim for claim in changes.claims if _lasts(claim)]
        self._unjudged = {c.id: c for c in (*self._fresh, *filter(_lasts, changes.reopened))}
        # A plan that stood called off has not been compared with what arrived meanwhile.
        self._revived = [claim for claim in changes.reopened if claim.planned and claim.cue]
        self._arrival = {claim.id: index for index, claim in enumerate(changes.claims)}
        self._episodes = {claim.episode for claim in (*changes.claims, *replaced)}
        self._rereads = bool(replaced)
        self._unsaved = [*(replace(c, withdrawn_at=c.recorded_at) for c in replaced), *changes.claims]
        self._vectors = {vector.owner: _unit(vector) for vector in changes.vectors}
        self._quotations: dict[str, Floats] = {}
        self._rankings: dict[Passage, list[tuple[Claim, Claim]]] = {}
        self._facts: dict[str, Fact | None] = {}  # by the id of a claim that supports it
        self._by_episode: dict[str, list[Claim]] = defaultdict(list)
        for claim in self._fresh:
            self._by_episode[claim.episode].append(claim)

    def is_fresh(self, claim: Claim) -> bool:
        return claim.id in self._arrival

    def is_unjudged(self, old: Claim, passage: Passage) -> bool:
        """Whether the pair is new. An earlier batch has seen to any other."""
        return (
            old.id in self._unjudged
            or self.is_fresh(passage.claims[0])
            or any(c in self._revived for c in passage.claims)
        )

    def later_passages(self) -> list[Passage]:
        """Stored passages that were said after something in this batch, and may outdate it."""
        if not self._unjudged:
            return []
        since = min(claim.said_at for claim in self._unjudged.values())
        later = self._cued_since(since, _FEW_LATER + 1)
        if len(later) > _FEW_LATER:
            later = [claim for old in self._unjudged.values() for claim in self._similar_later(old)]
            later += self._later_endings(since)
        cues = {(claim.episode, claim.cue) for claim in (*later, *self._revived) if self._is_stored(claim)}
        with self._view.store.read(self._view.graph.id) as reader:
            claims = reader.find(Claim, episode={episode for episode, _ in cues}, withdrawn_at=None)
        claims.sort(key=lambda claim: (claim.episode, claim.position))
        return passages(claim for claim in claims if (claim.episode, claim.cue) in cues)

    def embed(self, claims: Iterable[Claim]) -> None:
        """Embed their quotations. Doing many at once lets them share the cores."""
        if texts := sorted({claim.quote for claim in claims} - self._quotations.keys()):
            self._quotations |= zip(texts, self._embedder.embed(texts), strict=True)

    def candidates(self, passage: Passage) -> Iterator[Candidate]:
        """The facts that were open when the passage was said, most similar first."""
        if passage not in self._rankings:
            self._rankings[passage] = self._rank(passage)
        ranking = self._rankings[passage]
        ranked, seen = {old.id: old for old, _ in ranking}, set()
        for place, (old, new) in enumerate(ranking):
            if old.id not in self._facts:
                self._find_facts([claim for claim, _ in ranking[place : place + _STEP]])
            fact = self._facts[old.id]
            if fact and fact.id not in seen and _could_end(fact, passage):
                seen.add(fact.id)
                latest = max((ranked[id] for id in fact.claims if id in ranked), key=self._order)
                yield Candidate(latest, fact, new)

    def _rank(self, passage: Passage) -> list[tuple[Claim, Claim]]:
        """Earlier claims, each with the claim of the passage that is most like it."""
        # The quotation is the query. A claim's sentence starts with a name that the speaker's others share.
        queries = list({claim.quote: claim for claim in reversed(passage.claims)}.values())
        self.embed(queries)
        pool = [c for episode, own in self._by_episode.items() if episode != queries[0].episode for c in own]
        pool += {c.id: c for query in queries for c in self._similar_stored(query)}.values()
        pool = self._with_vectors([c for c in pool if self._order(c) <= self._order(queries[0])])
        if not pool:
            return []
        asked = np.stack([self._quotations[query.quote] for query in queries])
        cosines = np.stack([self._vectors[claim.id] for claim in pool]) @ asked.T
        # Rounding keeps the order from depending on how the product was summed.
        best, nearest = cosines.max(axis=1).round(5).tolist(), cosines.argmax(axis=1).tolist()
        rows = sorted(range(len(pool)), key=lambda row: (-best[row], pool[row].id))
        return [(pool[row], queries[nearest[row]]) for row in rows[:_MAX_RANKED]]

    def _similar_stored(self, query: Claim) -> list[Claim]:
        vector = self._quotations[query.quote]
        found = self._view.similar_claims(query.quote, _SEARCHED, query.said_at, vector)
        if self._rereads:  # the index still shows what the earlier reading ended
            found += self._view.similar_claims(query.quote, _SEARCHED, vector=vector)
        return [c for c in found if self._is_stored(c) and _lasts(c) and c.episode != query.episode]

    def _find_facts(self, claims: list[Claim]) -> None:
        """The batch's own claims are all done at the first call, since each call goes through them all."""
        seeds = [claim for claim in (*claims, *self._fresh) if claim.id not in self._facts]
        with self._view.store.read(self._view.graph.id) as reader:
            facts = facts_around(reader, seeds, unsaved=self._unsaved)
        self._facts |= dict.fromkeys(claim.id for claim in seeds)
        self._facts |= {id: fact for fact in facts for id in fact.claims}

    def _cued_since(self, since: datetime, limit: int, **where: bool) -> list[Claim]:
        with self._view.store.read(self._view.graph.id) as reader:
            # Every cue but the empty one sorts after a space.
            return reader.find(
                Claim, "said_at", limit, said_at=Between(since + TICK), cue=Between(" "), **where
            )

    def _similar_later(self, old: Claim) -> list[Claim]:
        found = self._view.similar_claims(old.quote, _SEARCHED)
        return [claim for claim in found if claim.cue and claim.said_at > old.said_at][:_LATER_FOR_EACH]

    def _later_endings(self, since: datetime) -> list[Claim]:
        """A claim that only ends something is not in the index, so these are found by their words."""
        words = set().union(*(distinctive_words(claim.text) for claim in self._unjudged.values()))
        found = self._cued_since(since, _LATER_ENDINGS, ends=True)
        return nlargest(_FEW_LATER, found, key=lambda c: len(words & distinctive_words(f"{c.cue} {c.text}")))

    def _is_stored(self, claim: Claim) -> bool:
        return claim.withdrawn_at is None and claim.episode not in self._episodes

    def _order(self, claim: Claim) -> tuple[datetime, int]:
        return claim.said_at, self._arrival.get(claim.id, -1)

    def _with_vectors(self, claims: list[Claim]) -> list[Claim]:
        if lacking := [claim.id for claim in claims if claim.id not in self._vectors]:
            with self._view.store.read(self._view.graph.id) as reader:
                found = reader.find(Vector, id=[vector_id(self._embedder.name, id) for id in lacking])
            self._vectors |= {vector.owner: _unit(vector) for vector in found}
        return [claim for claim in claims if claim.id in self._vectors]


def passages(claims: Iterable[Claim]) -> list[Passage]:
    """Group the claims that have a cue. A cue that holds the claim's quotation is the passage itself."""
    grouped = defaultdict(list)
    for claim in claims:
        if claim.cue:
            grouped[claim.episode, claim.cue if claim.quote in claim.cue else claim.text].append(claim)
    return [Passage(text, tuple(own)) for (_, text), own in grouped.items()]


def _lasts(claim: Claim) -> bool:
    return not claim.ends and claim.cardinality != "event"


def _could_end(fact: Fact, passage: Passage) -> bool:
    """What the passage ended already stays a candidate, so that a second run compares the same pairs."""
    own = {claim.id for claim in passage.claims}
    is_open = fact.valid_to is None or fact.valid_to > max(passage.said_at, fact.valid_from)
    return (is_open or fact.ended_by in own) and own.isdisjoint(fact.claims) and not is_procedure(fact)


def _unit(vector: Vector) -> Floats:
    values = np.frombuffer(vector.data, np.int8).astype(np.float32)
    unit: Floats = values / max(float(np.linalg.norm(values)), 1.0)
    return unit
