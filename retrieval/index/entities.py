"""The index of entities, and the labels of episodes that filters ask about."""

import json
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from hitherto.graph.records import Entity, Episode
from hitherto.graph.stores.base import Reader
from hitherto.retrieval.index.base import Columns, Index
from hitherto.retrieval.index.episode_traits import EpisodeTraits
from hitherto.retrieval.index.table import Array, Mask, among, keys
from hitherto.retrieval.requests import COMPARISONS, is_range
from hitherto.text.terms import Terms


class EntityIndex(Index):
    kind = Entity
    vector_scope = "entity"
    has_snapshots = True
    fields = ("name", "aliases", "key", "type", "at", "recorded_at")
    types: ClassVar[Mapping[str, Any]] = dict.fromkeys(("type", "at", "recorded_at"), np.int64)

    def _columns(self, read: Columns, episodes: EpisodeTraits) -> Mapping[str, ArrayLike]:
        return {
            "type": keys(map(str.casefold, read["type"])),
            "at": read["at"],
            "recorded_at": read["recorded_at"],
        }

    def _terms(self, read: Columns, terms: Terms) -> list[Array]:
        rows = zip(read["name"], read["key"], read["type"], map(json.loads, read["aliases"]), strict=True)
        return [np.unique(terms.of(" ".join([*names, *aliases]))) for *names, aliases in rows]


class LabelIndex(Index):
    """A row is an episode, and a term is one field of its metadata with one value, or with any.

    It has no snapshot, so its terms can be Python's own hashes, which are quicker.
    """

    kind = Episode
    fields = ("thread", "metadata")
    types: ClassVar[Mapping[str, Any]] = {"thread": np.int64}

    def having(self, reader: Reader, metadata: Mapping[str, Any]) -> Mask:
        """The episodes with this metadata. A list, stored or wanted, matches on any of its items."""
        mask: Mask = self["alive"].copy()
        for field, value in metadata.items():
            found = np.zeros(len(self), bool)
            found[self.postings.find([hash(field)] if is_range(value) else _labels(field, value)).rows] = True
            mask &= found
        if ranges := {field: bounds for field, bounds in metadata.items() if is_range(bounds)}:
            # Terms are hashes, which have no order, so the values of the episodes that are left are read.
            rows = reader.rows(Episode, ["id", "metadata"], id=self.ids(np.flatnonzero(mask)))
            passing = [id for id, stored in rows if _in_ranges(json.loads(stored), ranges)]
            mask &= among(self["key"], keys(passing))
        return mask

    def _columns(self, read: Columns, episodes: EpisodeTraits) -> Mapping[str, ArrayLike]:
        return {"thread": keys(read["thread"])}

    def _terms(self, read: Columns, terms: Terms) -> list[Array]:
        documents = map(json.loads, read["metadata"])
        labels = (
            [*map(hash, document), *(label for item in document.items() for label in _labels(*item))]
            for document in documents
        )
        return [np.array(found, np.int64) for found in labels]


def _labels(field: str, value: Any) -> list[int]:
    values = value if isinstance(value, list) else [value]
    whole = (int(item) if isinstance(item, float) and item.is_integer() else item for item in values)
    return [hash(json.dumps([field, item], sort_keys=True, default=str)) for item in whole]


def _in_ranges(metadata: Mapping[str, Any], ranges: Mapping[str, Mapping[str, Any]]) -> bool:
    return all(_in_range(metadata.get(field), bounds) for field, bounds in ranges.items())


def _in_range(value: Any, bounds: Mapping[str, Any]) -> bool:
    """Numbers compare with numbers, and text with text. A list is in range if any of its items is."""
    if isinstance(value, list):
        return any(_in_range(item, bounds) for item in value)
    return type(value) in (int, float, str) and all(
        isinstance(value, str) == isinstance(bound, str) and COMPARISONS[name](value, bound)
        for name, bound in bounds.items()
    )
