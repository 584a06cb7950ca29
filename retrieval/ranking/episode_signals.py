"""Ranking signals for episodes, beyond their own words: neighbours, speaker, dates and facts.

Weights are in standard deviations of the cosine, or are shares of another row's score.
docs/reference/benchmarks.md shows what each signal is worth.
"""

from itertools import pairwise

import numpy as np

from hitherto.retrieval.index.cache import IndexView
from hitherto.retrieval.index.chunks import ChunkIndex, ThreadLayout
from hitherto.retrieval.index.claims import ClaimIndex
from hitherto.retrieval.index.table import Array, Mask, among, join, key, keys
from hitherto.retrieval.query import Query
from hitherto.retrieval.ranking import signals
from hitherto.retrieval.ranking.fusion import ScoreParts, fuse, total
from hitherto.retrieval.ranking.scoring import IndexMatch, SearchSession
from hitherto.retrieval.ranking.shortlist import shortlisted

_NEARBY, _ANSWER = 0.3, 0.6
_THREAD_BEST, _THREAD_TERMS = 0.3, 3.0
_OTHER_SPEAKER, _MACHINE = 3.0, 6.0
_SAID, _HAPPENED = 5.0, 2.0
_THIN = 1.5
_FACTS = 0.2
_MAX_PENALTY = 0.6  # the share of a score that a penalty can take, so that matches stay ahead of non-matches
_BEST_CLAIMS = 100


def episode_signals(search: SearchSession, view: IndexView, parts: ScoreParts) -> ScoreParts:
    query, chunks, match = search.query, view.index(ChunkIndex), search.match(ChunkIndex, view)
    layout, weight = chunks.layout, query.recipe.weight
    score = total(parts, len(chunks)) * match.known
    best = _by_episode(layout, score)
    added = {}
    if weight("neighbours"):
        asks = _by_episode(layout, (chunks["asks"] & match.known).astype(np.float32))
        added["neighbours"] = weight("neighbours") * _neighbours(layout, best, asks)[layout.episode_of]
    if weight("facts"):
        added["facts"] = weight("facts") * _facts(search, view)
    score += total(added, len(chunks))
    if weight("speaker"):
        added["speaker"] = _take(score, weight("speaker") * _speaker(query, chunks))
    if weight("substance"):
        added["substance"] = _take(score, weight("substance") * _THIN * chunks["thinness"])
    if weight("thread"):
        added["thread"] = weight("thread") * _thread(layout, best, match)[layout.episode_of]
    if weight("dates") and query.periods:
        added["dates"] = weight("dates") * _dates(search, view)
    return added


def through_claims(chunks: ChunkIndex, episodes: Array, values: Array) -> Array:
    """For each chunk, the greatest value among the claims of its episode."""
    order = np.argsort(-values)
    rows, places = join(chunks["episode"], episodes[order])
    spread = np.zeros(len(chunks), np.float32)
    spread[rows] = values[order[places]]
    return spread


def _by_episode(layout: ThreadLayout, values: Array) -> Array:
    """The greatest among each episode's chunks, and at least 0."""
    best = np.zeros(len(layout.run), np.float32)
    np.maximum.at(best, layout.episode_of, values.astype(np.float32, copy=False))
    return best


def _take(score: Array, penalty: Array) -> Array:
    """Lower `score` in place, and return the change."""
    change: Array = -np.minimum(penalty, _MAX_PENALTY * np.maximum(score, 0))
    score += change
    return change


def _neighbours(layout: ThreadLayout, best: Array, asks: Array) -> Array:
    """A share of the best nearby turn's score. An answer, such as "Rex", also inherits from its question."""
    nearby, answer = np.zeros_like(best), np.zeros_like(best)
    for step in (1, 2):
        same = layout.run[step:] == layout.run[:-step]
        np.maximum(nearby[step:], best[:-step] * same, out=nearby[step:])
        np.maximum(nearby[:-step], best[step:] * same, out=nearby[:-step])
    answer[1:] = np.maximum((best * asks)[:-1] * (layout.run[1:] == layout.run[:-1]) - best[1:], 0)
    return _NEARBY * nearby + _ANSWER * answer


def _thread(layout: ThreadLayout, best: Array, match: IndexMatch) -> Array:
    """How much of the query the whole session covers, since its words are often spread over several turns."""
    count = int(layout.session[-1]) + 1
    sessions = np.zeros(count, np.float32)
    np.maximum.at(sessions, layout.session, _THREAD_BEST * best)
    for found in match.keywords.scored if match.keywords else ():
        places, ends = layout.session[layout.episode_of[found.rows]], found.sizes.cumsum().tolist()
        for start, end in pairwise(sorted({0, *ends})):
            covered = np.zeros(count, np.float32)
            np.maximum.at(covered, places[start:end], found.values[start:end])
            sessions += _THREAD_TERMS * covered
    return sessions[layout.session]


def _speaker(query: Query, chunks: ChunkIndex) -> Array:
    """Penalties, so that documents, which have no speaker, are not put at a disadvantage."""
    named = {name for term in query.terms for name in chunks.speakers.get(term, ())}
    if query.first_person and query.request.speaker:
        named.add(key(query.request.speaker.casefold()))
    theirs = among(chunks["speaker"], named) & chunks["alive"]
    machine: Mask = among(chunks["role"], keys(("assistant", "system", "tool")))
    penalty = np.zeros(len(chunks), np.float32)
    if theirs.any():
        penalty[chunks["speaker"] != 0] = _OTHER_SPEAKER
    # An assistant repeats what it is told, so prefer the user's own message.
    penalty[machine] = 0 if query.recalls_you else _MACHINE
    penalty[theirs] = 0
    return penalty


def _dates(search: SearchSession, view: IndexView) -> Array:
    """Said in the period that the query names, or about something that happened in it."""
    query, chunks = search.query, view.index(ChunkIndex)
    bonus: Array = _SAID * signals.said_in(query.periods, chunks["at"])
    if query.recipe.weight("facts"):
        claims = view.index(ClaimIndex)
        happened = signals.happened_in(query.periods, claims) * search.match(ClaimIndex, view).known
        rows = np.flatnonzero(happened)
        bonus += _HAPPENED * through_claims(chunks, claims["episode"][rows], happened[rows])
    return bonus


def _facts(search: SearchSession, view: IndexView) -> Array:
    """Score episodes by their claims, which are short and have pronouns and dates spelt out."""
    claims, match = view.index(ClaimIndex), search.match(ClaimIndex, view)
    weight, episodes = search.query.recipe.weight("bridges"), claims["episode"]
    if match.is_large:
        rows, parts = shortlisted(match, match.known, _BEST_CLAIMS, weight)
        scores, episodes = total(parts, len(rows)), episodes[rows]
    else:
        scores = total(fuse(match), len(claims)) * match.known
        if weight:
            bridges = signals.bridges(claims, scores, match.known & claims.settled)
            scores += weight * signals.bridge_bonus(bridges, scores)
    least = np.partition(scores, -_BEST_CLAIMS)[-_BEST_CLAIMS] if len(scores) > _BEST_CLAIMS else 0
    best = np.flatnonzero(scores > max(least, 0))
    return _FACTS * through_claims(view.index(ChunkIndex), episodes[best], scores[best] - max(least, 0))
