"""Chooses what goes into a context block: every kind of hit, ranked together, within one budget."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from hitherto.graph.records import Chunk, Fact
from hitherto.retrieval import lines
from hitherto.retrieval.abstention import confidence, strength
from hitherto.retrieval.block import Block, Item
from hitherto.retrieval.episodes import Passages
from hitherto.retrieval.facts import Facts
from hitherto.retrieval.matching import Search
from hitherto.retrieval.outdated import ended_facts
from hitherto.retrieval.query import Query
from hitherto.retrieval.ranking import Found, Scope
from hitherto.retrieval.volatility import live_note

# How many characters of the budget call for one more candidate of each kind.
_A_FACT, _AN_ENDED_FACT, _A_PASSAGE = 250, 1500, 150
_FEWEST, _MOST = 3, 1000
_SCALE = 15.0  # brings a strength to about the size of a score, which is what the rerankers expect
_WORTHY = 0.5  # a share of a better item's score


@dataclass
class Material:
    """What is read while the graphs are open."""

    found: list[Found] = field(default_factory=list)
    ended: dict[tuple[str, str], list[Fact]] = field(default_factory=dict)  # by graph id and chunk id
    notes: dict[tuple[str, str], str] = field(default_factory=dict)  # by graph id and fact id
    confidence: float = 0.0


class Composer:
    def __init__(self, half_lives: Mapping[str, float]) -> None:
        self._true, self._ended = Facts(half_lives, "true"), Facts(half_lives, "ended")
        self._passages = Passages(half_lives)

    def gather(self, search: Search, budget: int) -> Material:
        material = Material()
        passages = self._passages.find(search, _limit(budget, _A_PASSAGE))
        # With no passages to share the budget, facts can fill it.
        facts = self._true.find(search, _limit(budget, _A_FACT if passages else _A_FACT // 4))
        ended = self._ended.find(search, _limit(budget, _AN_ENDED_FACT))
        best = max((item.score for item in facts + ended), default=0)
        facts += [item for item in ended if item.score >= _WORTHY * best]
        _include(material, search, self._true, facts)
        _include(material, search, self._passages, passages)
        for item in facts:
            if isinstance(fact := item.record, Fact):
                material.notes[item.view.graph.id, fact.id] = live_note(item.view, fact, search.query)
        for view in search.views:
            chunks = [
                item.record for item in passages if item.view is view and isinstance(item.record, Chunk)
            ]
            for chunk, over in ended_facts(view, search.query, chunks).items():
                material.ended[view.graph.id, chunk] = over
        material.found.sort(key=lambda item: -item.score)
        return material

    def compose(self, material: Material, query: Query, budget: int) -> Block:
        """Best first. The room that a long item leaves goes only to those that are nearly as good."""
        block, least = Block(budget), None
        for found in material.found:
            if least is not None and found.score < least:
                break
            # A line is longer than its text, and writing one takes time.
            fits = len(found.hit.text) < block.room and block.add(_item(found, material, query))
            if not fits and least is None:
                least = _WORTHY * found.score
        return block


def _limit(budget: int, characters: int) -> int:
    return min(max(budget // characters, _FEWEST), _MOST)


def _include(material: Material, search: Search, scope: Scope, found: list[Found]) -> None:
    """Each kind has its own signals, and so its own scale. Set that by how well its best hits match."""
    found.sort(key=lambda item: -item.score)
    material.confidence = max(material.confidence, confidence(search, scope.index, found))
    if found:
        factor = _SCALE * max(strength(search, scope.index, found), 0.01) / max(found[0].score, 1)
        for item in found:
            item.parts = {name: factor * part for name, part in item.parts.items()}
    material.found += found


def _item(found: Found, material: Material, query: Query) -> Item:
    record = found.record
    if isinstance(record, Chunk):
        line = lines.passage_line(
            record, query.as_of, material.ended.get((found.view.graph.id, record.id), ())
        )
        return Item("episodes", record.episode, line, (record.at, record.sequence, record.position))
    assert isinstance(record, Fact)
    ended = record.valid_to is not None and record.valid_to <= query.as_of
    line = lines.fact_line(record, query.as_of) + material.notes[found.view.graph.id, record.id]
    return Item("ended_facts" if ended else "facts", record.id, line)
