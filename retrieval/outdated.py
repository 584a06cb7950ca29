"""Finds what a passage says that has since stopped being true, so that a block can mark it."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from hitherto.graph.records import Chunk, Claim, Fact
from hitherto.graph.slots import facts_around
from hitherto.retrieval.cache import View
from hitherto.retrieval.claim_index import ClaimIndex
from hitherto.retrieval.query import Query
from hitherto.retrieval.table import among, keys

_EDGE = 40  # characters; enough of either end of a quotation to find one that two chunks share


def ended_facts(view: View, query: Query, chunks: Sequence[Chunk]) -> dict[str, list[Fact]]:
    """By chunk id, the facts that it states and that had ended, or been retracted, by the query's time."""
    by_episode = defaultdict(list)
    for claim, fact in _ended(view, query, {chunk.episode for chunk in chunks}):
        by_episode[claim.episode].append((claim.quote, fact))
    return {
        chunk.id: list({fact.id: fact for quote, fact in ended if _quotes(chunk, quote)}.values())
        for chunk in chunks
        if (ended := by_episode.get(chunk.episode))
    }


def _ended(view: View, query: Query, episodes: set[str]) -> list[tuple[Claim, Fact]]:
    index = view.index(ClaimIndex)
    rows = np.flatnonzero(among(index["episode"], keys(episodes)) & index.known(query.known_at))
    if query.known_at is None:
        rows = rows[(index["fact"][rows] != 0) & (index["valid_to"][rows] <= query.time)]
    claims = view.reader.by_id(Claim, index["id"][rows].tolist())
    if not claims:
        return []
    if query.known_at is None:
        facts = view.reader.find(Fact, id=set(index["fact_id"][rows].tolist()))
    else:
        facts = facts_around(view.reader, claims.values(), query.request.known_at)
    over = sorted((f for f in facts if f.valid_to and f.valid_to <= query.as_of), key=lambda f: f.text)
    return [(claims[id], fact) for fact in over for id in fact.claims if id in claims]


def _quotes(chunk: Chunk, quote: str) -> bool:
    """A record's quotation may be set out anew, so all of a record is marked."""
    return chunk.kind == "json" or quote[:_EDGE] in chunk.text or quote[-_EDGE:] in chunk.text
