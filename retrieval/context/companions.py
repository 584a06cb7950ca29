"""What a hit needs beside it to be understood: a short answer's question, and an ended fact's successor."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import get_args

import numpy as np

from hitherto.graph.records import Cardinality, Chunk, Claim, Fact
from hitherto.graph.timeline.recompute import facts_around
from hitherto.retrieval.context.deduplicate import is_courtesy
from hitherto.retrieval.index.cache import IndexView
from hitherto.retrieval.index.chunks import ChunkIndex
from hitherto.retrieval.index.claims import ClaimIndex
from hitherto.retrieval.index.table import among, keys
from hitherto.retrieval.query import Query
from hitherto.retrieval.ranking.fusion import Scope, ScoredHit
from hitherto.retrieval.ranking.scoring import SearchSession
from hitherto.retrieval.requests import ContextRequest

_SHORT = 80  # characters: a message this short leans on the one before it, or is only a question
_BRIEF_ANSWER = 300  # a longer answer has words enough to be found by itself
_MAX_CHANGES = 8  # that are followed from an ended fact to what holds now
_MAX_SUCCESSORS = 3
_MAX_BEGUN_AT_ONCE = 100


@dataclass
class Exchanges:
    """By the id of a passage's chunk."""

    questions: dict[str, Chunk] = field(default_factory=dict)
    answers: dict[str, Chunk] = field(default_factory=dict)


@dataclass
class Sequel:
    """What followed an ended fact: the facts that hold in its place, or else the words that ended it."""

    facts: list[Fact] = field(default_factory=list)
    words: Claim | None = None


def exchanges(
    search: SearchSession, view: IndexView, scope: Scope, passages: Sequence[ScoredHit]
) -> Exchanges:
    """The question before each short message, and the answer after each short question."""
    short = {item.row: item.record for item in passages if _is_short_message(item.record)}
    if not short:
        return Exchanges()
    index, rows = view.index(ChunkIndex), np.array(list(short))
    before, asks = index.layout.before, index["asks"]
    replies = np.flatnonzero(among(before, rows[asks[rows]].tolist())).tolist()
    pairs = [(int(before[row]), row) for row in {*short, *replies} if before[row] >= 0 and asks[before[row]]]
    allowed, request = index.known(search.query.known_at) & scope.allowed(search, view), search.query.request
    if isinstance(request, ContextRequest) and request.exclude:
        allowed &= ~among(index["episode"], keys(request.exclude))
    if request.filters and request.filters.ids is not None:
        allowed &= among(index["episode"], keys(request.filters.ids))
    ids = [index.ids(np.array(pair)) for pair in pairs if allowed[list(pair)].all()]
    chunks, found = view.reader.by_id(Chunk, (id for pair in ids for id in pair)), Exchanges()
    for question, answer in ((chunks[q], chunks[a]) for q, a in ids if q in chunks and a in chunks):
        if _is_exchange(question, answer):
            found.questions |= {answer.id: question} if len(answer.text) <= _SHORT else {}
            found.answers |= {question.id: answer} if len(question.text) <= _SHORT else {}
    return found


def _is_short_message(record: object) -> bool:
    return isinstance(record, Chunk) and record.kind == "message" and len(record.text) <= _SHORT


def _is_exchange(question: Chunk, answer: Chunk) -> bool:
    two_people = (question.speaker, question.role) != (answer.speaker, answer.role)
    spoken = question.kind == answer.kind == "message"
    return spoken and two_people and len(answer.text) <= _BRIEF_ANSWER and not is_courtesy(question.text)


def record_subjects(view: IndexView, passages: Sequence[ScoredHit]) -> dict[str, int]:
    """By chunk id: the key of the entity that a record's line is about, if the episode has one line."""
    records = [item for item in passages if isinstance(item.record, Chunk) and item.record.kind == "json"]
    if not records:
        return {}
    chunks, claims = view.index(ChunkIndex), view.index(ClaimIndex)
    layout = chunks.layout
    alone = {
        chunks["episode"][i.row]: i.record.id for i in records if layout.chunks[layout.episode_of[i.row]] == 1
    }
    rows = np.flatnonzero(among(claims["episode"], list(alone)) & claims["alive"] & (claims["fact"] != 0))
    counts = Counter(zip(claims["episode"][rows].tolist(), claims["subject"][rows].tolist(), strict=True))
    return {alone[episode]: subject for (episode, subject), _ in reversed(counts.most_common())}


def sequel(view: IndexView, query: Query, fact: Fact) -> Sequel:
    """Follows one change after another, since the value that came next may have ended too."""
    for _ in range(_MAX_CHANGES):
        ender = view.reader.get(Claim, fact.ended_by) if fact.ended_by not in fact.claims else None
        if ender is None:
            break
        said = view.reader.get(Claim, ender.link_of) or ender if ender.link_of else ender
        following = _following(view, query, fact, said)
        if standing := [other for other in following if other.holds_at(query.as_of)]:
            return Sequel(standing[:_MAX_SUCCESSORS])
        if not following:
            return Sequel(words=said if said.speaker and said.said_at <= query.as_of else None)
        fact = following[0]
    return Sequel()


def _following(view: IndexView, query: Query, fact: Fact, said: Claim) -> list[Fact]:
    # Most often one value has simply replaced another, and the stored facts show that.
    if query.known_at is None and (successor := _only_successor(view, fact)) and said.id in successor.claims:
        return [successor]
    around = facts_around(view.reader, [said], query.request.known_at)
    return [other for other in around if other.id != fact.id and _follows(other, fact, said)]


def _only_successor(view: IndexView, fact: Fact) -> Fact | None:
    """The next fact of a single-valued slot, if no other begins there at the same moment."""
    if fact.cardinality != "single" or fact.never_held:
        return None
    # Given the relation too, SQLite would choose an index in which it has to scan the slot.
    where = {"subject_id": fact.subject_id, "cardinality": get_args(Cardinality), "valid_from": fact.valid_to}
    begun = view.reader.rows(Fact, ["id", "relation"], "", _MAX_BEGUN_AT_ONCE, **where)
    ids = [id for id, relation in begun if relation == fact.relation]
    return view.reader.get(Fact, ids[0]) if len(ids) == 1 and len(begun) < _MAX_BEGUN_AT_ONCE else None


def _follows(other: Fact, fact: Fact, said: Claim) -> bool:
    """A record's new list ends the old items with one claim, and states the new ones with others."""
    in_its_slot = (other.subject_id, other.relation) == (fact.subject_id, fact.relation)
    return said.id in other.claims or (in_its_slot and other.valid_from == fact.valid_to)
