"""Scores only those rows of a large index that may be among the best.

Every row gets an estimate of one byte: the signs that its vector shares with the query's, plus its keyword
score and its signals on the same scale. The allowed rows with the highest estimates are scored exactly.
"""

import math
from collections.abc import Callable, Iterable

import numpy as np

from hitherto.retrieval.index.claims import ClaimIndex
from hitherto.retrieval.index.signs import MAX_COUNT
from hitherto.retrieval.index.table import Array, Mask
from hitherto.retrieval.ranking import signals
from hitherto.retrieval.ranking.cosines import Cosines
from hitherto.retrieval.ranking.fusion import UNEMBEDDED, ScoreParts, fuse, keyword_scale, total
from hitherto.retrieval.ranking.scoring import IndexMatch

Bonus = tuple[Array, Array | float]  # distinct rows, and what a signal adds to their scores

_ROWS_A_HIT, _ROWS_A_ROOT = 10, 1.0  # a shortlist's size, for each hit and for the root of the index's size
_MAX_ESTIMATE = 255
_MAX_ONWARD = 2000  # a hub with more facts passes next to nothing to each


def shortlisted(
    match: IndexMatch,
    allowed: Mask,
    limit: int,
    bridging: float,
    bonuses: Iterable[Bonus] = (),
    signals_of: Callable[[Array], ScoreParts] = lambda rows: {},
) -> tuple[Array, ScoreParts]:
    """Rows in order, among them those of the best `limit` facts, and their scores.

    `bridging` is that signal's weight. `bonuses` tells what `signals_of` would give, wherever it matters.
    """
    claims = match.index
    assert isinstance(claims, ClaimIndex)
    rows = _candidates(match, claims, allowed, limit, bonuses)
    parts = fuse(match, rows) | signals_of(rows)
    if not bridging:
        return rows, parts
    bridges = signals.bridges(claims, total(parts, len(rows)), allowed & claims.settled, rows)
    reached = [bridge.onward for bridge in bridges if len(bridge.onward) <= _MAX_ONWARD]
    if reached and len(more := _not_among(np.concatenate(reached), rows)):
        theirs, rows = fuse(match, more) | signals_of(more), np.concatenate([rows, more])
        order = rows.argsort(kind="stable")
        rows, parts = rows[order], {n: np.concatenate([part, theirs[n]])[order] for n, part in parts.items()}
    return rows, parts | {"bridges": bridging * signals.bridge_bonus(bridges, total(parts, len(rows)), rows)}


def _not_among(wanted: Array, rows: Array) -> Array:
    missing = wanted[rows.take(rows.searchsorted(wanted), mode="clip") != wanted]
    return np.array(sorted(set(missing.tolist())), np.intp)


def _candidates(
    match: IndexMatch, claims: ClaimIndex, allowed: Mask, limit: int, bonuses: Iterable[Bonus]
) -> Array:
    count = int(np.count_nonzero(allowed))
    wanted = size = _ROWS_A_HIT * limit + int(_ROWS_A_ROOT * math.sqrt(count))
    estimates = None
    while 4 * size < count:
        if estimates is None:
            estimates = _estimates(match, claims, bonuses)
            estimates *= allowed.view(np.uint8)
        rows = _highest(estimates, size)
        # A fact that was said a thousand times has a thousand rows.
        facts = np.sort(claims["fact"][rows])
        if np.count_nonzero(facts[1:] != facts[:-1]) >= wanted // 2:
            return rows
        size *= 4
    return np.flatnonzero(allowed)


def _estimates(match: IndexMatch, claims: ClaimIndex, bonuses: Iterable[Bonus]) -> Array:
    """By row, and at least 1."""
    assert match.cosines and claims.signs
    dimensions, unit = _strongest(match.cosines)
    estimates = claims.signs.agreements(dimensions, match.cosines.vector[dimensions] > 0, len(claims))
    estimates += 1
    waiting = match.stats.embedded_count < match.stats.count
    if waiting:
        estimates[~match.stats.embedded] = len(dimensions) // 2 + 1
    if (keywords := match.keywords) and keywords.scored:
        rows = np.concatenate([found.rows for found in keywords.scored])  # one that comes twice is set twice
        scores = keywords.partial[rows]
        if waiting:
            scores[~match.stats.embedded[rows]] *= UNEMBEDDED
        _raise(estimates, rows, scores * (unit * keyword_scale(match)))
    for rows, bonus in bonuses:
        _raise(estimates, rows, bonus * np.float32(unit))
    return estimates


def _strongest(cosines: Cosines) -> tuple[Array, float]:
    """The dimensions that weigh most in a cosine, and how many more of their signs agree for each point.

    If two normal variables have the correlation r, then the chance that one is positive rises by
    r / sqrt(2 pi) for each standard deviation of the other.
    """
    assert cosines.moments
    vector, spreads = cosines.vector, cosines.moments.spreads
    dimensions = np.sort(np.argsort(-np.abs(vector) * spreads)[:MAX_COUNT])
    variance = max(float(cosines.covariances @ vector), 1e-12)
    slopes = (np.sign(vector) * cosines.covariances / np.maximum(spreads, 1e-6))[dimensions]
    return dimensions, max(float(slopes.sum()) / variance * cosines.spread / math.sqrt(2 * math.pi), 1)


def _raise(estimates: Array, rows: Array, amounts: Array | np.float32) -> None:
    estimates[rows] = np.minimum(estimates[rows] + amounts + np.float32(0.5), _MAX_ESTIMATE)


def _highest(estimates: Array, size: int) -> Array:
    """At least `size` rows, and all that tie with them; never one whose estimate is 0."""
    # The best of each group of rows tells where to cut, without sorting them all.
    group = max(len(estimates) // (8 * size), 1)
    best = estimates[: len(estimates) // group * group].reshape(group, -1).max(axis=0)
    above = np.bincount(best, minlength=_MAX_ESTIMATE + 1)[::-1].cumsum()
    return np.flatnonzero(estimates >= max(_MAX_ESTIMATE - int(above.searchsorted(size)), 1))
