"""What a memory knows about an episode beyond its own words."""

import numpy as np

from hitherto.retrieval import signals
from hitherto.retrieval.cache import View
from hitherto.retrieval.chunk_index import ChunkIndex
from hitherto.retrieval.matching import Search
from hitherto.retrieval.ranking import Parts, total
from hitherto.retrieval.table import Array, among, join


def episode_signals(search: Search, view: View, parts: Parts) -> Parts:
    chunks, query = view.index(ChunkIndex), search.query
    layout = chunks.layout
    own = np.zeros(len(layout.run), np.float32)
    np.maximum.at(own, layout.episode_of, total(parts, len(chunks)) * search.match(ChunkIndex, view).known)
    near, same = np.zeros_like(own), layout.run[1:] == layout.run[:-1]
    near[1:] += 0.3 * own[:-1] * same
    near[:-1] += 0.15 * own[1:] * same
    named = {key for term in query.terms for key in chunks.speakers.get(term, ())}
    found = {"neighbours": near[layout.episode_of]}
    if named:
        found["speaker"] = 2 * among(chunks["speaker"], named)
    elif query.first_person:
        found["speaker"] = 3 * (chunks["role"] == hash("user"))
    if query.periods:
        found["dates"] = 3 * signals.said_in(query.periods, chunks["at"])
    return {name: part * query.recipe.signals.get(name, 1) for name, part in found.items()}


def through_claims(chunks: ChunkIndex, episodes: Array, values: Array) -> Array:
    """For each chunk, the greatest value among the claims of its episode."""
    order = np.argsort(-values)
    rows, places = join(chunks["episode"], episodes[order])
    spread = np.zeros(len(chunks), np.float32)
    spread[rows] = values[order[places]]
    return spread
