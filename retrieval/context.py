"""Chooses what goes into a context block: every kind of hit, ranked together, within one budget."""

from collections.abc import Mapping
from dataclasses import dataclass

from hitherto.graph.records import Chunk, Entity, Fact
from hitherto.retrieval import lines
from hitherto.retrieval.abstention import confidence
from hitherto.retrieval.block import Block, Item
from hitherto.retrieval.episodes import Passages
from hitherto.retrieval.facts import Facts
from hitherto.retrieval.matching import Search
from hitherto.retrieval.query import Query
from hitherto.retrieval.ranking import Found
from hitherto.retrieval.requests import ContextRequest


@dataclass
class Material:
    found: list[Found]
    confidence: float


class Composer:
    def __init__(self, half_lives: Mapping[str, float]) -> None:
        self._scopes = [Facts(half_lives, "true"), Facts(half_lives, "ended"), Passages(half_lives)]

    def gather(self, search: Search, request: ContextRequest) -> Material:
        found, sure = [], 0.0
        for scope, limit in zip(self._scopes, (15, 3, 25), strict=True):
            own = scope.find(search, limit)
            sure = max(sure, confidence(search, scope.index, own))
            found += own
        return Material(sorted(found, key=lambda item: -item.score), sure)

    def compose(self, material: Material, query: Query, budget: int) -> Block:
        block = Block(budget)
        for item in material.found:
            record = item.record
            if isinstance(record, Fact):
                ended = record.valid_to is not None and record.valid_to <= query.as_of
                block.add(
                    Item("ended_facts" if ended else "facts", record.id, lines.fact_line(record, query.as_of))
                )
            elif isinstance(record, Chunk):
                order = (record.at, record.sequence, record.position)
                block.add(Item("episodes", record.episode, lines.passage_line(record, record.text), order))
            elif isinstance(record, Entity):
                block.add(Item("entities", record.id, lines.entity_line(record)))
        return block
