"""Chooses which earlier facts a claim with a cue ends."""

from collections.abc import Sequence

from hitherto.graph.records import Claim, Fact
from hitherto.models.protocols import Embedder


class CueMatcher:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder

    def choose(self, claim: Claim, candidates: Sequence[Fact]) -> list[Fact]:
        """The candidates that `claim` ends; in doubt, none.

        Candidates are lasting facts about any subject, from other episodes said before it, that are like the
        claim or its cue and still open at its time. The choice must not depend on their order.
        """
        return []
