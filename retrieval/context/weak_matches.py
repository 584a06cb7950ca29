"""Leaves out the hits that match too weakly to be evidence. A block may be shorter than its budget."""

from collections import defaultdict

from hitherto.retrieval.index.sources import SourceKind
from hitherto.retrieval.ranking.fusion import ScoredHit

SCALE = 15.0  # brings a strength to about the size of a score, which is what the rerankers expect

_LEAST = 0.15  # a strength below this is chance
_OF_ITS_KIND = 0.25  # the share that a hit needs of the best strength in its own kind of source
_OF_ANOTHER_KIND = 0.55  # and that a document or record needs of the best in any other kind
_NEAR = 0.5
_GUESSING, _GUESSES = 0.35, 10  # if even the best is weaker than this, only so many are shown


def without_weak(found: list[ScoredHit], names_a_time: bool) -> list[ScoredHit]:
    """`found` is best first. A query that names a time can be answered by hits that share no word with it."""
    best: dict[SourceKind, float] = defaultdict(float)
    for item in found:
        best[item.source] = max(best[item.source], item.score / SCALE)
    floors = {source: _floor(source, best) for source in best}
    kept = [item for item in found if _support(item, best[item.source]) >= floors[item.source]]
    if names_a_time:
        return kept or found[:_GUESSES]
    return kept[:_GUESSES] if max(best.values(), default=0) < _GUESSING else kept


def _support(item: ScoredHit, best: float) -> float:
    """Its neighbours and its date count too, but must do much for a hit that does not match by itself."""
    ranked = item.score / SCALE
    return max(item.strength, ranked) if item.strength >= _LEAST or ranked >= _NEAR * best else 0


def _floor(source: SourceKind, best: dict[SourceKind, float]) -> float:
    """What was said is measured only against itself, since people seldom use a manual's words."""
    others = (strength for kind, strength in best.items() if kind != source)
    rival = 0 if source == SourceKind.CONVERSATION else max(others, default=0)
    return max(_LEAST, _OF_ITS_KIND * best[source], _OF_ANOTHER_KIND * rival)
