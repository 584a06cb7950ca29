"""A fact's claims, which may be thousands. It lists a few, and a `Support` ties each other one to it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from hitherto.graph.records import Claim, Fact, Support
from hitherto.graph.stores.base import Reader

T = TypeVar("T")

FIRST, LATEST = 3, 7


@dataclass(frozen=True, slots=True)
class Computed:
    """A fact, with those of its claims that were read to compute it."""

    fact: Fact
    claims: Sequence[Claim]
    resumes: Fact | None = None  # the stored fact that stands in for the claims that were not read

    def supports(self) -> list[Support]:
        listed = set(self.fact.claims)
        return [Support(id=claim.id, fact=self.fact.id) for claim in self.claims if claim.id not in listed]


def first_and_latest(items: Sequence[T]) -> list[T]:
    return list(items) if len(items) <= FIRST + LATEST else [*items[:FIRST], *items[-LATEST:]]


def listing(fact: Fact, claims: Iterable[Claim]) -> Fact:
    """The fact with these claims of its own listed too, between the first and the latest."""
    listed = set(fact.claims)
    more = {claim.id: claim.episode for claim in claims if claim.id not in listed}
    if not more:
        return fact
    episodes = (*fact.episodes[:FIRST], *more.values(), *fact.episodes[FIRST:])
    return replace(
        fact,
        claims=(*fact.claims[:FIRST], *more, *fact.claims[FIRST:]),
        episodes=tuple(dict.fromkeys(episodes)),
        unlisted=fact.unlisted - len(more),
    )


def with_own(reader: Reader, facts: Sequence[Fact], claims: Iterable[Claim]) -> list[Fact]:
    """The stored facts, each listing those of these claims that it has."""
    own: dict[str, list[Claim]] = defaultdict(list)
    if any(fact.unlisted for fact in facts):
        by_id = {claim.id: claim for claim in claims}
        for id, fact in reader.rows(Support, ["id", "fact"], id=by_id.keys()):
            own[fact].append(by_id[id])
    return [listing(fact, own[fact.id]) for fact in facts]


def every_claim(reader: Reader, fact: Fact) -> list[Claim]:
    """All the claims of a stored fact, earliest first."""
    unlisted = reader.rows(Support, ["id"], fact=fact.id) if fact.unlisted else []
    claims = reader.find(Claim, id=[*fact.claims, *(id for (id,) in unlisted)])
    return sorted(claims, key=lambda claim: (claim.id != fact.claims[0], claim.order))
