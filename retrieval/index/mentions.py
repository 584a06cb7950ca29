"""The further entities that facts name. It is loaded only by a search that walks or filters by entity."""

import json
from collections.abc import Collection, Iterator, Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from hitherto.graph.mentions import NOT_EMPTY
from hitherto.graph.records import Fact
from hitherto.graph.stores.base import Reader
from hitherto.retrieval.index.base import Columns, Index
from hitherto.retrieval.index.episode_traits import EpisodeTraits
from hitherto.retrieval.index.table import Array, among, keys
from hitherto.text.terms import Terms


class MentionIndex(Index):
    """A row is a fact and one of its `mentions`."""

    kind = Fact
    fields = ("mentions",)
    where: ClassVar[Mapping[str, Any]] = {"mentions": NOT_EMPTY}
    types: ClassVar[Mapping[str, Any]] = {"entity": np.int64}

    def facts_naming(self, entities: Array) -> Array:
        """Keys in, keys out."""
        facts: Array = self["key"][among(self["entity"], entities) & self["alive"]]
        return facts

    def named_by(self, facts: Array) -> Array:
        entities: Array = self["entity"][among(self["key"], facts) & self["alive"]]
        return entities

    def _read(self, reader: Reader, ids: Collection[str] | None) -> Iterator[Columns]:
        for read in super()._read(reader, ids):
            named = zip(read["id"], map(json.loads, read["mentions"]), strict=True)
            if pairs := [(fact, entity) for fact, entities in named for entity in entities]:
                yield {"id": [fact for fact, _ in pairs], "entity": [entity for _, entity in pairs]}

    def _columns(self, read: Columns, episodes: EpisodeTraits) -> Mapping[str, ArrayLike]:
        return {"entity": keys(read["entity"])}

    def _terms(self, read: Columns, terms: Terms) -> list[Array]:
        return [np.zeros(0, np.int64)] * len(read["id"])
