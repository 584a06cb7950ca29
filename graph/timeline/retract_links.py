"""The part of the timeline function for retract links, which say that something was never true.

A retract link ends nothing. It takes claims out of the slot, so whatever they displaced or ended stands.
"""

from collections import defaultdict
from collections.abc import Iterable

from hitherto.graph.records import Claim
from hitherto.graph.timeline.decisions import Decisions


class RetractLinks:
    """Those of one slot."""

    def __init__(self, claims: Iterable[Claim], decisions: Decisions) -> None:
        self._decisions = decisions
        self._by_object: dict[str, list[Claim]] = defaultdict(list)
        links = (claim for claim in claims if is_retract_link(claim) and not decisions.retraction(claim))
        for link in sorted(links, key=lambda link: (link.said_at, link.id)):
            self._by_object[decisions.entity(link.object_id)].append(link)

    def voiding(self, claim: Claim) -> Claim | None:
        """The first sure link that voids the claim."""
        return next((link for link in self.against(claim) if not link.tentative), None)

    def doubting(self, claims: list[Claim]) -> list[Claim]:
        """The tentative links that would void every one of a fact's claims."""
        links = (link for link in self.against(claims[0]) if link.tentative)
        return [link for link in links if all(_voids(link, claim) for claim in claims)]

    def against(self, claim: Claim) -> list[Claim]:
        links = self._by_object.get(self._decisions.entity(claim.object_id), ())
        return [link for link in links if _voids(link, claim)]


def is_retract_link(claim: Claim) -> bool:
    return claim.ends and claim.verdict == "retract"


def is_event_link(claim: Claim) -> bool:
    """Whether it was made to end an event, which nothing else does."""
    return claim.ends and claim.cardinality == "event" and claim.verdict in ("replace", "end")


def _voids(link: Claim, claim: Claim) -> bool:
    # The words that move an appointment call the old one off, and must not void the new one.
    if claim.said_at > link.said_at or claim.episode == link.episode:
        return False
    if claim.ends:
        return bool(claim.link_of) and claim.valid_from == link.valid_from
    if link.cardinality == "event":
        return claim.valid_from == link.valid_from
    return claim.valid_from >= link.valid_from
