"""A parsed request: its terms, its times, and whom it asks about."""

import re
from collections.abc import Callable
from datetime import datetime
from functools import cached_property

from hitherto.errors import Unavailable
from hitherto.graph.stores.rows import to_micros
from hitherto.models.protocols import Embedder, Floats
from hitherto.retrieval.index.table import NEVER
from hitherto.retrieval.recipes import Recipe
from hitherto.retrieval.requests import Filters, Request
from hitherto.text.dates import find_dates
from hitherto.text.terms import query_terms

_MAX_QUERY_LENGTH = 4000  # characters; no model takes more, and a date further in is not what is asked about
_FIRST_PERSON = re.compile(r"\b(?:i|my|me|mine|myself)\b", re.IGNORECASE)
_RECALLS_YOU = re.compile(
    r"\b(?:(?:did|have|had|were) you|your"
    r"|you(?:'ve| have| had)? (?:\w{2,20}ed|said|told|g[ai]ven?|wrote|sent|made))\b",
    re.IGNORECASE,
)
_NO_FILTERS = Filters()


class Query:
    def __init__(
        self,
        request: Request,
        recipe: Recipe,
        now: datetime,
        embedder_for: Callable[[str], Embedder],
        languages: tuple[str, ...],
        vector: Floats | None = None,
    ) -> None:
        self.request = request
        self.recipe = recipe
        self.filters = request.filters or _NO_FILTERS
        self.text = request.query.strip()[:_MAX_QUERY_LENGTH]
        self.terms = query_terms(request.query, languages)
        self.as_of = request.as_of or request.known_at or now
        self.time = to_micros(self.as_of)
        self.known_at = to_micros(request.known_at) if request.known_at else None
        self.degraded: list[str] = []
        self._embedder_for = embedder_for
        self._given = vector
        self._vectors: dict[str, Floats | None] = {}

    def vector(self, embedder: str) -> Floats | None:
        """The query's vector, or None if the recipe uses none or the embedder is unavailable."""
        if embedder not in self._vectors:
            self._vectors[embedder] = self._embed(embedder) if self._given is None else self._given
        return self._vectors[embedder]

    @cached_property
    def periods(self) -> list[tuple[int, int]]:
        """The stretches of time that the query names."""
        spans = find_dates(self.text, self.as_of)[:8]
        return [
            (
                -NEVER // 2 if span.role == "until" else to_micros(span.earliest),
                NEVER // 2 if span.role == "since" else to_micros(span.latest),
            )
            for span in spans
        ]

    @cached_property
    def first_person(self) -> bool:
        return bool(_FIRST_PERSON.search(self.text))

    @property
    def recalls_you(self) -> bool:
        """It asks what the assistant said or did, which "Can you suggest a book?" does not."""
        return bool(_RECALLS_YOU.search(self.text))

    def _embed(self, embedder: str) -> Floats | None:
        if "vector" not in self.recipe.methods or not self.text:
            return None
        try:
            return self._embedder_for(embedder).embed_query(self.text)
        except Unavailable:
            self.degraded[:] = ["embedder"]
            return None
