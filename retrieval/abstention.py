"""Whether anything that is known bears on a query."""

import math

from hitherto.retrieval.index import Index
from hitherto.retrieval.matching import Search
from hitherto.retrieval.ranking import Found


def confidence(search: Search, kind: type[Index], found: list[Found]) -> float:
    best = 0.0
    for item in found[:5]:
        match = search.match(kind, item.view)
        keyword = 0.0 if match.keyword is None else float(match.keyword[item.row])
        embedded = match.cosine is not None and match.index["scale"][item.row]
        cosine = float(match.cosine[item.row]) if match.cosine is not None and embedded else keyword
        best = max(best, 1 / (1 + math.exp(-8 * (cosine + 0.5 * keyword - 0.45))))
    return best
