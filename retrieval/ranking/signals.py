"""Ranking signals that more than one scope uses: changelog recency, dates, and two-hop bridges."""

import re
from typing import NamedTuple

import numpy as np

from hitherto.retrieval.index.base import some
from hitherto.retrieval.index.claims import ClaimIndex
from hitherto.retrieval.index.table import DAY, Array, Mask, key
from hitherto.retrieval.query import Query

_ASKS = re.compile(r"\b(?:lately|recent(?:ly)?|latest|newest|what(?:['’]s| is) new)\b", re.IGNORECASE)
_CHANGELOG = key("changelog")
_ENTRY, _NEWEST = 1.0, 4.0
_HALVED_AFTER = 10  # entries
_DAYS_AFTER = 7  # people talk about an event in the days after it
_DAYS_BEFORE = 1
_FADED = 5  # halvings, after which a time's nearness to a period hardly counts
_BRIDGE, _SEEDS = 0.5, 2
_BRIDGE_FACTS = 4  # an entity with more is a hub, and passes less to each


def changelog_bonus(query: Query, kinds: Array, at: Array) -> dict[str, Array]:
    """Favour the newest changelog entries if the query asks what is new.

    It goes by order and not by age, since "lately" is a day in one project and a year in another.
    """
    if not _ASKS.search(query.text) or not (entries := kinds == _CHANGELOG).any():
        return {}
    _, newer = np.unique(-at[entries], return_inverse=True)
    bonus = np.zeros(len(at), np.float32)
    bonus[entries] = _ENTRY + _NEWEST * np.exp2(-newer / min(_HALVED_AFTER, (newer.max() + 1) / 2))
    return {"changelog": query.recipe.weight("recency") * bonus}


def said_in(periods: list[tuple[int, int]], at: Array) -> Array:
    """1 for a time within a period, and fading on either side."""
    nearness = np.zeros(len(at), np.float32)
    for start, end in periods:
        early, late = (start - at) / (_DAYS_BEFORE * DAY), (at - end) / (_DAYS_AFTER * DAY)
        distance = np.maximum(early, late).astype(np.float32).clip(0, 30)
        np.maximum(nearness, np.exp2(-distance), out=nearness)
    return nearness


def said_near(periods: list[tuple[int, int]], at: Array) -> Mask:
    """The times to which `said_in` gives more than a trifle."""
    near = np.zeros(len(at), bool)
    for start, end in periods:
        near |= (at >= start - _FADED * _DAYS_BEFORE * DAY) & (at <= end + _FADED * _DAYS_AFTER * DAY)
    return near


def happened_in(periods: list[tuple[int, int]], claims: ClaimIndex, rows: Array | None = None) -> Array:
    """For claims that name their own time: the share of it that lies in a period, or of the period in it."""
    days = claims["about_days"] if rows is None else claims.take("about_days", rows)
    shares, dated = np.zeros(len(days), np.float32), np.flatnonzero(days != 0)
    first = claims.take("about", dated if rows is None else rows[dated])
    length = days[dated].astype(np.int64) * DAY
    for start, end in periods:
        overlap = (np.minimum(first + length, end) - np.maximum(first, start)).clip(min=0)
        shares[dated] = np.maximum(shares[dated], np.sqrt(overlap / length))
    return shares


class Bridge(NamedTuple):
    """A top fact passes part of its score to facts about its object: "Ana's boss is Ben", "Ben lives…"."""

    seed: int  # its row
    score: np.float32
    onward: Array


def bridges(claims: ClaimIndex, scores: Array, allowed: Mask, rows: Array | None = None) -> list[Bridge]:
    """The scores are those of `rows`, or of all."""
    found, scores, facts = [], scores * some(allowed, rows), claims["fact"]
    for _ in range(min(_SEEDS, len(scores))):
        place = int(scores.argmax())
        if scores[place] <= 0:
            break
        seed = place if rows is None else int(rows[place])
        onward = claims.about(int(claims["object"][seed]))
        found.append(Bridge(seed, scores[place], onward[allowed[onward] & (facts[onward] != facts[seed])]))
        scores[place] = 0
    return found


def bridge_bonus(found: list[Bridge], scores: Array, rows: Array | None = None) -> Array:
    """For `rows`, which are in order, or for all."""
    bonus, scores = np.zeros(len(scores), np.float32), scores.copy()
    for seed, score, onward in found:
        if len(onward):
            share = _BRIDGE * min(1, _BRIDGE_FACTS / len(onward))
            places = onward if rows is None else _places(onward, rows)
            bonus[places] = np.maximum(bonus[places], share * (score - scores[places]))
        scores[seed if rows is None else rows.searchsorted(seed)] = 0
    return bonus


def _places(wanted: Array, rows: Array) -> Array:
    return np.flatnonzero(wanted.take(wanted.searchsorted(rows), mode="clip") == rows)
