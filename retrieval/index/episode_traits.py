"""What the rows of an index take from their episodes: its kind, and the metadata that ranking reads."""

import json
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hitherto.graph.records import Episode
from hitherto.graph.stores.base import Between, Reader
from hitherto.retrieval.index.table import Array, key

_SOME_METADATA = Between('{"', "{#")  # as stored: any object but "{}"


class EpisodeTraits:
    """With `whole`, every episode is read once, which is quicker than looking up each batch."""

    def __init__(self, reader: Reader, whole: bool) -> None:
        self._reader = reader
        self._whole = whole

    def kinds(self, episodes: Sequence[str]) -> list[str]:
        """Each is "json", "text", or "" for any other."""
        kinds = self._all_kinds if self._whole else self._kinds(id=set(episodes))
        return [kinds.get(id, "") for id in episodes]

    def ageing(self, episodes: Sequence[str], spoken: ArrayLike) -> dict[str, Array]:
        """Columns for the kind of content, which sets a half-life, and its importance."""
        kinds = np.where(spoken, key("conversation"), key("reference"))
        importance = np.zeros(len(episodes), np.float32)
        given = self._all_metadata if self._whole else self._metadata(id=set(episodes))
        for row, episode in enumerate(episodes if given else ()):
            kind, weight = given.get(episode, (None, None))
            if isinstance(kind, str):
                kinds[row] = key(kind)
            if isinstance(weight, int | float) and weight > 0:
                importance[row] = min(weight, 1)
        return {"content_kind": kinds, "importance": importance}

    @cached_property
    def _all_kinds(self) -> dict[str, str]:
        return self._kinds()

    @cached_property
    def _all_metadata(self) -> dict[str, tuple[Any, Any]]:
        return self._metadata()

    def _kinds(self, **where: Any) -> dict[str, str]:
        kinds: dict[str, str] = {}
        for batch in self._reader.scan(Episode, ("id", "kind"), kind=("json", "text"), **where):
            kinds.update(batch)
        return kinds

    def _metadata(self, **where: Any) -> dict[str, tuple[Any, Any]]:
        found = {}
        for batch in self._reader.scan(Episode, ("id", "metadata"), metadata=_SOME_METADATA, **where):
            for id, text in batch:
                if '"content_kind"' in text or '"importance"' in text:
                    given = json.loads(text)
                    found[id] = given.get("content_kind"), given.get("importance")
        return found
