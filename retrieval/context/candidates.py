"""Collects every kind of hit for a context block while the graphs are open, and scores them on one scale."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace

from hitherto.graph.marks import read_marks
from hitherto.graph.procedures import is_procedure
from hitherto.graph.records import Chunk, Claim, Fact, SummaryRecord
from hitherto.retrieval.context import pinned
from hitherto.retrieval.context.annotations import live_note, unsettled_facts
from hitherto.retrieval.context.budget import ContextBudget
from hitherto.retrieval.context.companions import Exchanges, Sequel, exchanges, record_subjects, sequel
from hitherto.retrieval.context.exclude import BlockFactScope, BlockPassageScope
from hitherto.retrieval.context.weak_matches import SCALE, without_weak
from hitherto.retrieval.index.cache import IndexView
from hitherto.retrieval.index.chunks import ChunkIndex
from hitherto.retrieval.index.claims import ClaimIndex
from hitherto.retrieval.index.sources import SourceKind
from hitherto.retrieval.ranking.confidence import confidence, strength, strengths
from hitherto.retrieval.ranking.fusion import Scope, ScoredHit
from hitherto.retrieval.ranking.scoring import SearchSession
from hitherto.retrieval.scopes.facts import FactScope
from hitherto.retrieval.scopes.summaries import KINDS, BlockSummaryScope, SummaryIndex

MIN_SCORE_SHARE = 0.5  # the share of a better item's score that an item needs

# Characters of budget for each candidate that is fetched, by kind.
_PER_FACT, _PER_ENDED_FACT, _PER_PASSAGE, _PER_SUMMARY = 250, 1500, 150, 1500
_MIN_CANDIDATES, _MAX_CANDIDATES = 3, 1000
_SAVED_BY_RERANKING = 3
_MAX_SEQUELS = 12  # ended facts whose successors are looked up


@dataclass
class Candidates:
    found: list[ScoredHit] = field(default_factory=list)
    unsettled: dict[tuple[str, str], list[Fact]] = field(default_factory=dict)  # by graph id and chunk id
    notes: dict[tuple[str, str], str] = field(default_factory=dict)  # by graph id and fact id
    marks: dict[tuple[str, str], list[Claim]] = field(default_factory=dict)  # likewise
    sequels: dict[tuple[str, str], Sequel] = field(default_factory=dict)  # likewise
    exchanges: dict[str, Exchanges] = field(default_factory=dict)  # by graph id
    subjects: dict[str, dict[str, int]] = field(default_factory=dict)  # by graph id, then a record's chunk
    confidence: float = 0.0
    is_greeting: bool = False  # the query is a greeting, and asks nothing
    user: SummaryRecord | None = None
    procedures: list[Fact] = field(default_factory=list)
    latest: list[SummaryRecord] = field(default_factory=list)
    weak: set[int] = field(default_factory=set)  # the `id` of each hit that matches too weakly to be shown

    def evidence(self, reranked: bool) -> list[ScoredHit]:
        """The hits to show. A reranker can save a weak match by putting it among the first."""
        first = _SAVED_BY_RERANKING if reranked else 0
        return [item for place, item in enumerate(self.found) if place < first or id(item) not in self.weak]


class CandidateFinder:
    def __init__(
        self, half_lives: Mapping[str, float], relations: Callable[[Sequence[str]], list[str]]
    ) -> None:
        self._relations = relations
        self._true, self._ended = BlockFactScope(half_lives, "true"), FactScope(half_lives, "ended")
        self._passages = BlockPassageScope(half_lives)
        # A community says nothing that its facts do not, and is left to templates.
        self._any_summaries = BlockSummaryScope(half_lives, "topic", "observation", "month")
        self._by_section = {
            name: BlockSummaryScope(half_lives, kind, however_weak=True) for name, kind in KINDS.items()
        }

    def gather(self, search: SearchSession, block: ContextBudget) -> Candidates:
        query, request = search.query, search.query.request
        candidates = Candidates(is_greeting=pinned.is_greeting(query.text))
        passage_groups = [
            (part, self._find(self._passages, part, block, "episodes", _PER_PASSAGE))
            for part in (search.by_source(ChunkIndex) if block.wants("episodes") else ())
        ]
        with_passages = any(found for _, found in passage_groups)
        fact_groups = [
            (part, self._facts(part, block, with_passages, not candidates.is_greeting))
            for part in search.by_source(ClaimIndex)
        ]
        # Summaries describe only the present and mix sources, so `known_at` and filters rule them out.
        derived = request.known_at is None and request.filters is None
        if block.wants("procedures"):
            ranked = [item for _, found in fact_groups for item in found]
            candidates.procedures = pinned.procedures(search, ranked, derived)
        if derived:
            candidates.user = pinned.user(
                search, candidates.is_greeting or "user_summary" in block.placeholders
            )
            candidates.latest = pinned.latest(search) if candidates.is_greeting else []
        # What matches "hi" does so by chance, or is another "hi".
        if not (candidates.is_greeting and candidates.user and not block.placeholders):
            for part, found in fact_groups:
                wanted = [item for item in found if not _is_idle_procedure(item, candidates, search)]
                _include(candidates, part, self._true, wanted)
        facts = sorted(candidates.found, key=lambda item: -item.score)
        for part, found in () if candidates.is_greeting and candidates.latest else passage_groups:
            _include(candidates, part, self._passages, found)
        candidates.found.sort(key=lambda item: -item.score)
        # A template, a filter, a walk and an empty query each ask for more than the best matches.
        if query.text and not (block.placeholders or request.filters or "graph" in query.recipe.methods):
            kept = without_weak(candidates.found, bool(query.periods))
            candidates.weak = set(map(id, candidates.found)) - set(map(id, kept))
        for view in search.views:
            self._annotate(candidates, search, view)
        if derived:
            candidates.found += pinned.entities(search, self._leads(search, block, facts), block)
            candidates.found += self._summaries(search, block)
        candidates.found.sort(key=lambda item: -item.score)
        return candidates

    def _annotate(self, candidates: Candidates, search: SearchSession, view: IndexView) -> None:
        """Read what the builder may need beside this graph's hits, since it runs once the graph is closed."""
        query, graph = search.query, view.graph.id
        unwanted = () if query.recipe.rerankers else candidates.weak
        found = [item for item in candidates.found if item.view is view and id(item) not in unwanted]
        paired = candidates.exchanges[graph] = exchanges(search, view, self._passages, found)
        candidates.subjects[graph] = record_subjects(view, found)
        chunks = [item.record for item in found if isinstance(item.record, Chunk)]
        chunks += [*paired.questions.values(), *paired.answers.values()]
        facts, stated = [item.record for item in found if isinstance(item.record, Fact)], list[Fact]()
        for chunk, own in unsettled_facts(view, query, chunks).items() if chunks else ():
            candidates.unsettled[graph, chunk] = own
            stated += own
        ended = {f.id: f for f in (*facts, *stated) if f.valid_to and f.valid_to <= query.as_of}
        # What replaced a fact may come from an episode that the filters rule out.
        for fact in list(ended.values())[:_MAX_SEQUELS] if query.request.filters is None else ():
            candidates.sequels[graph, fact.id] = sequel(view, query, fact)
            facts += candidates.sequels[graph, fact.id].facts
        for fact in facts:
            candidates.notes[graph, fact.id] = live_note(view, fact, query)
        for marked, links in read_marks(view.reader, [*facts, *stated], query.as_of).items():
            # The mark stays under filters, but not the later words, which they may rule out.
            hidden = query.request.filters is not None
            candidates.marks[graph, marked] = [replace(link, quote="") for link in links] if hidden else links

    def _facts(
        self, search: SearchSession, block: ContextBudget, with_passages: bool, asks: bool
    ) -> list[ScoredHit]:
        # With no passages to share the budget, facts can fill it.
        characters = _PER_FACT if with_passages else _PER_FACT // 4
        facts = self._find(self._true, search, block, "facts", characters)
        if not block.wants("facts") and block.wants("procedures"):
            facts = self._true.find(search, _limit(block.budget, _PER_FACT))
        ended = self._find(self._ended, search, block, "ended_facts", _PER_ENDED_FACT) if asks else []
        best = max((item.score for item in facts + ended), default=0)
        return facts + [item for item in ended if item.score >= MIN_SCORE_SHARE * best or block.placeholders]

    def _leads(self, search: SearchSession, block: ContextBudget, facts: list[ScoredHit]) -> list[ScoredHit]:
        """The facts from which to pick entities. A template's own facts may be too few, or filtered."""
        return (
            self._true.find(search, _limit(block.budget, _PER_FACT))
            if "entities" in block.placeholders
            else facts
        )

    def _find(
        self, scope: Scope, search: SearchSession, block: ContextBudget, section: str, characters: int
    ) -> list[ScoredHit]:
        if not block.wants(section):
            return []
        placeholder = block.placeholders.get(section)
        if placeholder and placeholder.types:
            search = replace(search, query=copy(search.query))
            relations = self._relations(placeholder.types)
            search.query.filters = search.query.filters.model_copy(update={"relations": relations})
        return scope.find(
            search, max(_limit(block.budget, characters), (placeholder and placeholder.limit) or 0)
        )

    def _summaries(self, search: SearchSession, block: ContextBudget) -> list[ScoredHit]:
        """A template gets the best of each kind that it names."""
        if not any(len(view.index(SummaryIndex)) for view in search.views):
            return []
        scopes = self._by_section if block.placeholders else {"threads": self._any_summaries}
        found = [
            i for name, scope in scopes.items() for i in self._find(scope, search, block, name, _PER_SUMMARY)
        ]
        for item in found:
            item.parts = {name: SCALE * part for name, part in item.parts.items()}
        return found


def _is_idle_procedure(item: ScoredHit, candidates: Candidates, search: SearchSession) -> bool:
    fact = item.record
    in_force = isinstance(fact, Fact) and is_procedure(fact) and fact.holds_at(search.query.as_of)
    return in_force and fact not in candidates.procedures


def _limit(budget: int, characters: int) -> int:
    return min(max(budget // characters, _MIN_CANDIDATES), _MAX_CANDIDATES)


def _include(candidates: Candidates, search: SearchSession, scope: Scope, found: list[ScoredHit]) -> None:
    """Add hits, rescaled by how well the best of them match, since each kind of hit has its own scale."""
    if not found:
        return
    found.sort(key=lambda item: -item.score)
    candidates.confidence = max(candidates.confidence, confidence(search, scope.index, found))
    factor = SCALE * max(strength(search, scope.index, found), 0.01) / max(found[0].score, 1)
    for item, own in zip(found, strengths(search, scope.index, found), strict=True):
        item.parts = {name: factor * part for name, part in item.parts.items()}
        item.source, item.strength = SourceKind(item.view.index(scope.index)["source"][item.row]), own
    candidates.found += found
