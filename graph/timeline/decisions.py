"""Look-up tables for the decisions in force at a given time."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from hitherto.graph.records import Cardinality, Claim, Decision

Slot = tuple[str, str]  # subject id and relation, after merges and synonyms


class Decisions:
    def __init__(self, decisions: Iterable[Decision] = (), known_at: datetime | None = None) -> None:
        standing = [d for d in decisions if in_force_at(d.recorded_at, d.undone_at, known_at)]
        standing.sort(key=lambda decision: (decision.recorded_at, decision.id))
        self._entities = _Groups(d for d in standing if d.kind == "merge")
        self._relations = _Groups(d for d in standing if d.kind == "synonym")
        self._single = {
            self.relation(d.subject): d.target == "single" for d in standing if d.kind == "cardinality"
        }
        self._volatile = {
            self.relation(d.subject): d.target == "volatile" for d in standing if d.kind == "volatility"
        }
        self._retractions: dict[str, list[Decision]] = defaultdict(list)
        self._link_rulings: dict[str, list[Decision]] = defaultdict(list)
        for decision in standing:
            by_episode = self._retractions if decision.kind == "retraction" else self._link_rulings
            for episode in decision.episodes:
                by_episode[episode].append(decision)
        self._confirmed = {id: d.recorded_at for d in standing if d.kind == "confirmation" for id in d.claims}

    def entity(self, id: str) -> str:
        """The entity that this one is merged into, or itself."""
        return self._entities.head(id)

    def entity_parts(self, id: str) -> set[str]:
        """Every entity that is merged with this one, itself included."""
        return self._entities.members(id)

    def merged_entities(self) -> set[str]:
        """Every entity that is merged with another."""
        return self._entities.names()

    def relation(self, name: str) -> str:
        return self._relations.head(name)

    def synonyms(self, name: str) -> set[str]:
        return self._relations.members(name)

    def slot(self, claim: Claim) -> Slot:
        return self.entity(claim.subject_id), self.relation(claim.relation)

    def cardinality(self, claim: Claim) -> Cardinality:
        single = self._single.get(self.relation(claim.relation))
        if single is None or claim.cardinality == "event":
            return claim.cardinality
        return "single" if single else "many"

    def is_volatile(self, relation: str) -> bool:
        return self._volatile.get(self.relation(relation), False)

    def retraction(self, claim: Claim) -> Decision | None:
        return next(iter(self.retractions(claim)), None) if claim.episode in self._retractions else None

    def retractions(self, claim: Claim) -> list[Decision]:
        return [d for d in self._retractions.get(claim.episode, ()) if self._retracts(d, claim)]

    def is_confirmed(self, link: Claim) -> bool:
        """Whether a confirmation names this very link, which then counts even once it is withdrawn."""
        return link.id in self._confirmed

    def graded(self, claim: Claim) -> Claim | None:
        """A confirmed link as a sure one, None for a dismissed link, and any other claim as it is."""
        rulings = self._link_rulings.get(claim.episode, ()) if claim.link_of else ()
        latest = next((d for d in reversed(rulings) if self.names(d, claim)), None)
        if latest is None:
            return claim
        return replace(claim, tentative=False) if latest.kind == "confirmation" else None

    def learned_at(self, cause: Claim | Decision) -> datetime:
        """When we learned of the end that it causes. For a confirmed link, that is when it was confirmed."""
        return max(cause.recorded_at, self._confirmed.get(cause.id, cause.recorded_at))

    def names(self, decision: Decision, claim: Claim) -> bool:
        """Whether the claim has the subject, relation and object that the decision is about."""
        # Another extractor may word the relation otherwise, and the decision must outlive that.
        same_relation = self.relation(decision.relation) == self.relation(claim.relation)
        return (
            self.entity(decision.subject) == self.entity(claim.subject_id)
            and self.entity(decision.target) == self.entity(claim.object_id)
            and (same_relation or claim.extractor not in decision.extractors)
        )

    def _retracts(self, decision: Decision, claim: Claim) -> bool:
        return claim.link_of in decision.claims if claim.ends else self.names(decision, claim)


def in_force_at(recorded_at: datetime, dropped_at: datetime | None, known_at: datetime | None) -> bool:
    """Whether a claim or decision was in force at `known_at`; None means now."""
    if known_at is None:
        return dropped_at is None
    return recorded_at <= known_at and (dropped_at is None or known_at < dropped_at)


class _Groups:
    """Groups of names that decisions have joined. A decision that would make a cycle changes nothing."""

    def __init__(self, decisions: Iterable[Decision]) -> None:
        self._heads: dict[str, str] = {}
        self._members: dict[str, set[str]] = {}
        for decision in decisions:
            head = self.head(decision.target)
            members = self.members(decision.subject) | self.members(head)
            self._members[head] = members
            self._heads.update(dict.fromkeys(members, head))

    def names(self) -> set[str]:
        return set(self._heads)

    def head(self, name: str) -> str:
        return self._heads.get(name, name)

    def members(self, name: str) -> set[str]:
        return self._members.get(self.head(name), {name})
