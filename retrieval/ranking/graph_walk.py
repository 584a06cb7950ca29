"""Breadth-first search along the facts that a query may see."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hitherto.graph.ids import name_id
from hitherto.graph.records import Alias
from hitherto.retrieval.index.cache import IndexView
from hitherto.retrieval.index.claims import ClaimIndex
from hitherto.retrieval.index.entities import EntityIndex
from hitherto.retrieval.index.table import Array, Mask, among, keys
from hitherto.retrieval.ranking.filters import named_in, naming

_LATEST_EPISODES = 5


@dataclass(frozen=True, slots=True)
class Reach:
    """Nearness is 1 at the start, a half one hop away, and so on; 0 for what was not reached."""

    claims: Array  # nearness by row of the claim index
    entities: list[Array]  # the keys of the entities at each number of hops


def named(view: IndexView, names: Sequence[str]) -> Array:
    """The keys of the entities, or plain values, with these names or ids."""
    name_ids = [name_id(name) for name in names]
    found = [entity for (entity,) in view.reader.rows(Alias, ["entity"], name_id=name_ids)]
    return keys(map(view.decisions().entity, {*found, *names, *name_ids}))


def is_known(view: IndexView, name: str) -> bool:
    """Whether an entity, or a plain value, has this name or id."""
    wanted, entities, claims = named(view, [name]), view.index(EntityIndex), view.index(ClaimIndex)
    return bool(
        among(np.r_[entities["key"][entities["alive"]], claims["object"][claims["alive"]]], wanted).any()
    )


def latest(view: IndexView, edges: Mask) -> Array:
    """The keys of the entities that the latest episodes to give any facts spoke of."""
    claims, rows = view.index(ClaimIndex), np.flatnonzero(edges)
    rows = rows[np.lexsort([claims[name][rows] for name in ("key", "recorded_at", "at")])[::-1]]
    _, firsts = np.unique(claims["episode"][rows], return_index=True)
    recent = edges & among(claims["episode"], claims["episode"][rows[np.sort(firsts)[:_LATEST_EPISODES]]])
    return np.unique(named_in(view, recent))


def walk(view: IndexView, edges: Mask, origins: Array, depth: int) -> Reach:
    claims = view.index(ClaimIndex)
    nearness = np.zeros(len(claims), np.float32)
    rings, seen = [origins], origins
    for hop in range(depth):
        new = naming(view, claims, rings[-1]) & edges & (nearness == 0)
        nearness[new] = 0.5**hop
        rings.append(np.setdiff1d(named_in(view, new), seen))
        seen = np.concatenate([seen, rings[-1]])
    return Reach(nearness, rings)
