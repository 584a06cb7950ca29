"""A question about what has changed lately is answered by the newest matching entries of a changelog."""

import re

import numpy as np

from hitherto.retrieval.index import Index
from hitherto.retrieval.query import Query
from hitherto.retrieval.table import Array

_ASKS = re.compile(r"\b(?:lately|recent(?:ly)?|latest|newest|what(?:['’]s| is) new)\b", re.IGNORECASE)
_ENTRY, _NEWEST = 1.0, 4.0
_HALVED_AFTER = 10  # entries


def changelog_bonus(query: Query, index: Index, rows: Array) -> dict[str, Array]:
    """By order and not by age: "lately" is a day in one project and a year in another."""
    entries = index["content_kind"][rows] == hash("changelog")
    if not entries.any() or not _ASKS.search(query.text):
        return {}
    _, newer = np.unique(-index["at"][rows[entries]], return_inverse=True)
    bonus = np.zeros(len(rows), np.float32)
    bonus[entries] = _ENTRY + _NEWEST * np.exp2(-newer / min(_HALVED_AFTER, (newer.max() + 1) / 2))
    return {"changelog": query.recipe.weight("recency") * bonus}
