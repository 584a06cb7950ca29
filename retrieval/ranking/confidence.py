"""Estimates whether the graph holds anything relevant to a query."""

import math

import numpy as np

from hitherto.retrieval.index.base import Index
from hitherto.retrieval.ranking.fusion import ScoredHit
from hitherto.retrieval.ranking.scoring import SearchSession

_LOOKED_AT = 5


def confidence(search: SearchSession, kind: type[Index], found: list[ScoredHit]) -> float:
    return 1 / (1 + math.exp(-8 * (strength(search, kind, found) - 0.5))) if found else 0.0


def strength(search: SearchSession, kind: type[Index], found: list[ScoredHit]) -> float:
    """How well the best hits match, on a scale that does not depend on what else the graph holds."""
    return max([0.0, *strengths(search, kind, found[:_LOOKED_AT])])


def strengths(search: SearchSession, kind: type[Index], found: list[ScoredHit]) -> list[float]:
    """How well each hit matches, on the same scale."""
    values = [0.0] * len(found)
    for view in search.views:
        if places := [place for place, item in enumerate(found) if item.view is view]:
            rows = np.array([found[place].row for place in places])
            match, asked = search.match(kind, view), search.query.vector(view.graph.embedder)
            keywords = [0.0] * len(rows) if match.keywords is None else match.keywords.at(rows).tolist()
            scales = dots = [0.0] * len(rows)
            if asked is not None and match.stats.embedded_count:
                scales, dots = (
                    match.index["scale"][rows].tolist(),
                    (match.index["vector"][rows] @ asked).tolist(),
                )
            for place, keyword, scale, dot in zip(places, keywords, scales, dots, strict=True):
                values[place] = (dot * scale if scale else keyword) + 0.5 * keyword
    return values
