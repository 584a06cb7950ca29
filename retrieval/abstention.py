"""Whether anything that is known bears on a query."""

import math

from hitherto.retrieval.index import Index
from hitherto.retrieval.matching import Search
from hitherto.retrieval.ranking import Found

_LOOKED_AT = 5


def confidence(search: Search, kind: type[Index], found: list[Found]) -> float:
    return 1 / (1 + math.exp(-8 * (strength(search, kind, found) - 0.5))) if found else 0.0


def strength(search: Search, kind: type[Index], found: list[Found]) -> float:
    """How well the best hits match, on a scale that does not depend on what else the graph holds."""
    best = 0.0
    for item in found[:_LOOKED_AT]:
        match = search.match(kind, item.view)
        keyword = 0.0 if match.keyword is None else float(match.keyword[item.row])
        asked, stored = search.query.vector(item.view.graph.embedder), match.index.unit_vector(item.row)
        cosine = keyword if asked is None or stored is None else float(asked @ stored)
        best = max(best, cosine + 0.5 * keyword)
    return best
