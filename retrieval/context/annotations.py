"""Warnings in a context block: that a passage states an ended or doubted fact, or a fact changes often."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta

import numpy as np

from hitherto.graph.records import Chunk, Claim, Fact
from hitherto.graph.stores.rows import from_micros
from hitherto.graph.timeline.recompute import facts_around
from hitherto.graph.timeline.slots import SlotReader
from hitherto.graph.timeline.support import with_own
from hitherto.retrieval.index.cache import IndexView
from hitherto.retrieval.index.claims import ClaimIndex
from hitherto.retrieval.index.table import among, keys
from hitherto.retrieval.query import Query

_EDGE = 40  # characters from either end of a quotation, to find one that spans two chunks
_UNITS = {"day": timedelta(days=1), "hour": timedelta(hours=1), "minute": timedelta(minutes=1)}


def unsettled_facts(view: IndexView, query: Query, chunks: Sequence[Chunk]) -> dict[str, list[Fact]]:
    """By chunk id, the facts that it states and that are ended, retracted or in doubt at the query's time."""
    by_episode = defaultdict(list)
    for claim, fact in _unsettled(view, query, {chunk.episode for chunk in chunks}):
        by_episode[claim.episode].append((claim.quote, fact))
    return {
        chunk.id: list({fact.id: fact for quote, fact in stated if _states(chunk, quote, fact)}.values())
        for chunk in chunks
        if (stated := by_episode.get(chunk.episode))
    }


def _unsettled(view: IndexView, query: Query, episodes: set[str]) -> list[tuple[Claim, Fact]]:
    index = view.index(ClaimIndex)
    rows = np.flatnonzero(among(index["episode"], keys(episodes)) & index.known(query.known_at))
    if query.known_at is None:
        start, end, doubted = (index.take(name, rows) for name in ("valid_from", "valid_to", "doubted_from"))
        rows = rows[(index["fact"][rows] != 0) & ((np.minimum(end, doubted) <= query.time) | (start == end))]
    claims = view.reader.by_id(Claim, index.ids(rows))
    if not claims:
        return []
    if query.known_at is None:
        facts = view.reader.find(Fact, id=set(index.ids(rows, "fact_id")))
    else:
        facts = facts_around(view.reader, claims.values(), query.request.known_at)
    found = sorted((fact for fact in facts if _is_unsettled(fact, query.as_of)), key=lambda fact: fact.text)
    found = with_own(view.reader, found, claims.values()) if query.known_at is None else found
    return [(claims[id], fact) for fact in found for id in fact.claims if id in claims]


def _is_unsettled(fact: Fact, time: datetime) -> bool:
    """A plan that was called off counts even before the day that it was due."""
    ended = fact.valid_to is not None and fact.valid_to <= time
    return ended or fact.never_held or fact.is_doubted_at(time)


def _states(chunk: Chunk, quote: str, fact: Fact) -> bool:
    """Whether the chunk has the quotation. A record's line does not quote its JSON, but has the value."""
    has_value = chunk.kind == "json" and fact.object[:_EDGE].rstrip(".") in chunk.text
    return has_value or quote[:_EDGE] in chunk.text or quote[-_EDGE:] in chunk.text


def live_note(view: IndexView, fact: Fact, query: Query) -> str:
    """What to append to the fact's line; nothing unless its relation is volatile."""
    if not view.decisions().is_volatile(fact.relation) or not fact.holds_at(query.as_of):
        return ""
    times = [from_micros(time) for (time,) in view.reader.rows(Claim, ["valid_from"], id=fact.claims)]
    if fact.unlisted and max(times) > query.as_of:
        slot = SlotReader(view.reader, view.decisions(), (fact.subject_id, fact.relation), [fact.object_id])
        times += slot.last_stated(query.as_of, query.request.known_at)
    age = query.as_of - max((time for time in times if time <= query.as_of), default=fact.valid_from)
    return f" [{_in_words(age)} old and changes often: check the live source]"


def _in_words(age: timedelta) -> str:
    for unit, length in _UNITS.items():
        if count := age // length:
            return f"{count} {unit}{'' if count == 1 else 's'}"
    return "under a minute"
