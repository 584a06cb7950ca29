"""Fills a context block: best first, within one budget, and without saying one thing twice."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from hitherto.graph import summaries
from hitherto.graph.procedures import is_procedure
from hitherto.graph.records import Chunk, Fact, SummaryRecord
from hitherto.graph.relations import OWN_WORDS
from hitherto.retrieval.context import render
from hitherto.retrieval.context.budget import BlockItem, ContextBudget
from hitherto.retrieval.context.candidates import MIN_SCORE_SHARE, Candidates
from hitherto.retrieval.context.deduplicate import (
    facts_for_passages,
    gist,
    is_courtesy,
    own_words_by_episode,
    unquoted,
    without_greeting,
)
from hitherto.retrieval.index.chunk_features import last_question
from hitherto.retrieval.index.sources import SourceKind
from hitherto.retrieval.index.table import key
from hitherto.retrieval.query import Query
from hitherto.retrieval.ranking.fusion import ScoredHit
from hitherto.retrieval.scopes.summaries import KINDS
from hitherto.text.records import without_json
from hitherto.text.terms import query_terms

# Shares of the budget for what is always included. The user summary gets more after a greeting.
_PROCEDURES, _USER, _USER_ALONE = 0.2, 0.15, 0.5
# What each kind of source is sure of, if its best hit is as good as any. A weaker kind gets less.
_SHARES = {SourceKind.CONVERSATION: 0.4, SourceKind.DOCUMENT: 0.15, SourceKind.RECORD: 0.15}
_MAX_OCCASIONS = 3  # on which the same words are shown
_MAX_QUESTION_LENGTH = 250
_LINE_START = 40  # about the length of a passage's speaker and date
_SECTIONS = {kind: section for section, kind in KINDS.items()} | {
    "entity": "entities",
    "user": "user_summary",
}


class ContextBuilder:
    def __init__(self, candidates: Candidates, query: Query, block: ContextBudget, exclude: set[str]) -> None:
        self._candidates = candidates
        self._query = query
        self._block = block
        self._facts: set[str] = set()
        self._episodes = set(exclude)  # episodes whose text is already in the prompt
        self._quoted: dict[str, list[str]] = defaultdict(list)  # by episode: what summaries quote of it
        self._passages: dict[str, list[str]] = defaultdict(list)
        self._texts: set[str] = set()
        self._summaries: set[str] = set()
        self._fact_items: dict[str, BlockItem] = {}
        self._passage_items: dict[str, BlockItem] = {}  # by chunk id
        self._excerpts: set[str] = set()  # the chunks of which only the closing question is shown
        self._days: dict[str, set[date]] = defaultdict(set)  # by gist: when the passages shown were said
        self._records: dict[str, tuple[BlockItem, Fact]] = {}  # by subject: its line, and the last fact on it
        self._record_terms: dict[int, set[int]] = defaultdict(set)  # by a subject's key: those of its lines
        self._own_words = own_words_by_episode(candidates.found)
        self._in_passages: set[str] = set()

    def compose(self) -> None:
        """Add items, best first. Once one does not fit, only items that score nearly as well may follow."""
        candidates, block, least = self._candidates, self._block, None
        evidence = candidates.evidence(bool(self._query.recipe.rerankers))
        found = facts_for_passages(evidence) if block.wants("facts") else evidence
        self._add_procedures()
        # Words that may come with their passage, or with their date, are not also put in a summary.
        passages = (item.record for item in evidence if isinstance(item.record, Chunk))
        self._in_passages = {fact.id for chunk in passages for fact in self._own_words_in(chunk)}
        self._add_user(found)
        for summary in candidates.latest:
            self._add_summary(summary, block.room)
        offered = self._add_shares(found)
        # A template's own facts come before the summaries that could say them too.
        for item in sorted(
            found, key=lambda item: bool(block.placeholders) and isinstance(item.record, SummaryRecord)
        ):
            if id(item) in offered or (least is not None and item.score < least):
                continue
            if not self._offer(item) and least is None and not isinstance(item.record, SummaryRecord):
                least = MIN_SCORE_SHARE * item.score

    def _add_shares(self, found: Sequence[ScoredHit]) -> set[int]:
        """Give each kind of source room for its best hits, so that a larger kind cannot crowd it out."""
        by_source: dict[SourceKind, list[ScoredHit]] = defaultdict(list)
        for item in found:
            if not isinstance(item.record, SummaryRecord):
                by_source[item.source].append(item)
        offered: set[int] = set()
        for source, own in by_source.items() if len(by_source) > 1 and found[0].score > 0 else ():
            floor = self._block.room - _SHARES[source] * self._block.budget * own[0].score / found[0].score
            for item in own:
                if self._block.room <= floor or item.score < MIN_SCORE_SHARE * own[0].score:
                    break
                self._offer(item)
                offered.add(id(item))
        return offered

    def _offer(self, found: ScoredHit) -> bool:
        """False only if it is wanted and does not fit."""
        record, graph = found.record, found.view.graph.id
        if isinstance(record, SummaryRecord):
            return self._add_summary(
                record, self._block.room, found.hit.text if record.kind == "entity" else ""
            )
        if isinstance(record, Chunk):
            return self._adds_nothing(graph, record) or self._add_exchange(graph, record)
        assert isinstance(record, Fact)
        note = self._note_on(graph, record)
        if not note and self._is_in_a_passage(record, found.hit.quote or "", found.source):
            return True
        if (sequel := self._candidates.sequels.get((graph, record.id))) and self._block.wants("ended_facts"):
            note += render.ending_note(sequel.words)
            # Shown alone, an ended fact would pass for the latest that is known.
            if not self._add_successors(graph, record, found.source):
                return False
        return self._add_fact(record, note, found.source)

    def _note_on(self, graph: str, fact: Fact) -> str:
        key = graph, fact.id
        return self._candidates.notes[key] + render.doubt_note(self._candidates.marks.get(key, ()))

    def _add_successors(self, graph: str, fact: Fact, source: SourceKind) -> bool:
        """Add the facts that hold in place of an ended one, unless a template wants only some relations."""
        sequel, placeholder = (
            self._candidates.sequels.get((graph, fact.id)),
            self._block.placeholders.get("facts"),
        )
        wanted = sequel.facts if sequel and not (placeholder and placeholder.types) else []
        return all(self._add_fact(new, self._note_on(graph, new), source) for new in wanted)

    def _add_procedures(self) -> None:
        """Add procedures up to their share of the budget. One that is too long competes by rank instead."""
        floor = self._block.room - _PROCEDURES * self._block.budget
        for fact in self._candidates.procedures:
            if self._block.room - len(fact.text) >= floor:
                self._add_fact(fact)

    def _add_user(self, found: Sequence[ScoredHit]) -> None:
        """Add the user summary, without the facts that answer the query: those are shown with their dates."""
        candidates, block = self._candidates, self._block
        if candidates.user:
            least = MIN_SCORE_SHARE * found[0].score if found and not candidates.is_greeting else math.inf
            typed = "facts" in block.placeholders and block.placeholders["facts"].types
            asked = {
                item.record.id for item in found if block.wants("facts") and (typed or item.score >= least)
            }
            share = _USER_ALONE if candidates.is_greeting or block.placeholders else _USER
            self._add_summary(
                candidates.user, min(int(share * block.budget), block.room), leave=asked, cut=True
            )

    def _add_fact(self, fact: Fact, note: str = "", source: SourceKind = SourceKind.CONVERSATION) -> bool:
        ended = fact.valid_to is not None and fact.valid_to <= self._query.as_of
        section = "ended_facts" if ended else "procedures" if is_procedure(fact) else "facts"
        if fact.id in self._facts or not self._block.wants(section):
            return True
        is_field = source == SourceKind.RECORD and section == "facts" and fact.relation != OWN_WORDS
        if is_field and not note and not self._block.placeholders:  # a template's limit counts facts
            return self._add_field(fact)
        if len(fact.text) >= self._block.room:  # a line is longer than its text, and writing one takes time
            return False
        line = (
            render.procedure_line(fact)
            if section == "procedures"
            else render.fact_line(fact, self._query.as_of)
        )
        if line + note not in self._texts:
            if not self._block.add(item := BlockItem(section, fact.id, line + note, len(self._facts))):
                return False
            self._fact_items[fact.id] = item
        if section == "procedures":  # it is in its source's own words
            self._quoted[fact.episodes[0]].append(f"“{' '.join(fact.text.split())}”")
        self._facts.add(fact.id)
        self._texts.add(line + note)
        return True

    def _add_field(self, fact: Fact) -> bool:
        """The facts of one record share a line."""
        old, previous = self._records.get(fact.subject_id, (None, fact))
        if old is None:
            item = BlockItem("facts", fact.id, render.fact_line(fact, self._query.as_of), len(self._facts))
        else:
            line = old.line + render.fact_beside(fact, previous, self._query.as_of)
            item = replace(old, line=line, also=(*old.also, fact.id))
        if not self._block.replace([old] if old else [], item):
            return False
        self._records[fact.subject_id] = item, fact
        self._record_terms[key(fact.subject_id)].update(query_terms(fact.text))
        self._facts.add(fact.id)
        return True

    def _is_in_a_passage(self, fact: Fact, quote: str, source: SourceKind) -> bool:
        """Whether the block quotes it, and its line would add no date, end or name to that."""
        if source == SourceKind.RECORD and not self._block.placeholders and fact.valid_to is None:
            lines = (text for id in self._passages.keys() & set(fact.episodes) for text in self._passages[id])
            if any(fact.object.rstrip(".") in line for line in lines):
                return True
        plain = fact.precision == "said" and fact.valid_to is None and fact.cardinality != "single"
        if not (plain and quote):
            return False
        passages, quoted = (texts.get(fact.episodes[0], ()) for texts in (self._passages, self._quoted))
        parts = (quote, fact.subject, fact.object)
        return any(all(part in text for part in parts) for text in passages) or any(
            quote in q for q in quoted
        )

    def _adds_nothing(self, graph: str, chunk: Chunk) -> bool:
        """Whether it is a repeat, or a record whose line in the block already has what the query asks."""
        days = self._days[gist(chunk)]
        # The same words on another day tell of another occasion, which a document's do not.
        if chunk.at.date() in days or len(days) >= (1 if chunk.kind == "text" else _MAX_OCCASIONS):
            return chunk.id not in self._excerpts
        shown = self._record_terms.get(self._candidates.subjects[graph].get(chunk.id, 0))
        if not shown or self._query.periods:  # a record's state at some time is not that of its other line
            return False
        return set(self._query.terms).intersection(query_terms(chunk.text)) <= shown

    def _add_exchange(self, graph: str, chunk: Chunk) -> bool:
        """Add a passage. A short answer comes with its question, and a short question with its answer."""
        paired = self._candidates.exchanges[graph]
        question, answer = paired.questions.get(chunk.id), paired.answers.get(chunk.id)
        if question is None and is_courtesy(chunk.text):
            return True
        if question and question.id not in self._passage_items:
            is_long = len(question.text) > _MAX_QUESTION_LENGTH
            asked = replace(question, text=f"…{last_question(question.text)}") if is_long else question
            if len(asked.text) + len(chunk.text) + 2 * _LINE_START >= self._block.room:
                return False
            if not self._add_passage(graph, asked):
                return False
            self._excerpts |= {question.id} if is_long else set()
        added = self._add_passage(graph, chunk)
        if added and answer:
            self._add_passage(graph, answer)
        return added

    def _add_passage(self, graph: str, chunk: Chunk) -> bool:
        excerpt = [self._passage_items[chunk.id]] if chunk.id in self._excerpts else []
        if (chunk.id in self._passage_items and not excerpt) or not self._block.wants("episodes"):
            return True
        said, text = gist(chunk), chunk.text
        if chunk.kind == "json" or chunk.role == "tool":  # earlier releases stored a record's chunks as JSON
            text = without_json(text, chunk.utc_offset)
        if quotations := self._quoted.get(chunk.episode):
            text = unquoted(text, quotations)
        if not text or (text != chunk.text and is_courtesy(text)):
            return True
        chunk = replace(chunk, text=without_greeting(text) if chunk.kind == "message" else text)
        # A fact that is only a sentence of this passage gives up its line.
        repeated = {fact.id for fact in self._own_words_in(chunk)}
        lines = [*excerpt, *(self._fact_items[id] for id in repeated if id in self._fact_items)]
        if len(chunk.text) >= self._block.room + sum(len(item.line) for item in lines):
            return False
        line = self._passage_line(graph, chunk, self._fact_items.keys() - repeated)
        item = BlockItem("episodes", chunk.episode, line, (chunk.at, chunk.sequence, chunk.position))
        if not self._block.replace(lines, item):
            return False
        for id in repeated:
            self._fact_items.pop(id, None)
        self._facts |= repeated
        self._episodes.add(chunk.episode)
        self._days[said].add(chunk.at.date())
        self._excerpts.discard(chunk.id)
        self._passage_items[chunk.id] = item
        self._passages[chunk.episode].append(chunk.search_text)
        if subject := self._candidates.subjects[graph].get(chunk.id):
            self._record_terms[subject].update(query_terms(chunk.text))
        source = SourceKind.RECORD if chunk.kind == "json" else SourceKind.CONVERSATION
        for fact in self._candidates.unsettled.get((graph, chunk.id), ()):
            self._add_successors(graph, fact, source)
        return True

    def _passage_line(self, graph: str, chunk: Chunk, with_a_line: set[str]) -> str:
        """A mark has its later words, unless they stand beside the fact already."""
        facts = self._candidates.unsettled.get((graph, chunk.id), ())
        marks = {
            f.id: self._candidates.marks.get((graph, f.id), []) for f in facts if f.id not in with_a_line
        }
        return render.passage_line(chunk, self._query.as_of, facts, marks)

    def _own_words_in(self, chunk: Chunk) -> list[Fact]:
        facts = self._own_words.get(chunk.episode, ())
        return [fact for fact in facts if fact.object in " ".join(chunk.text.split())]

    def _add_summary(
        self,
        summary: SummaryRecord,
        room: int,
        name: str = "",
        leave: set[str] | None = None,
        cut: bool = False,
    ) -> bool:
        """Add the sentences that the block does not have yet. With `cut`, add as many of those as fit."""
        section = _SECTIONS[summary.kind]
        if summary.id in self._summaries or not self._block.wants(section):
            return True
        sentences = [
            s
            for s in summaries.visible_sentences(summary, self._query.as_of)
            if self._is_news(s, summary, leave or set())
        ]
        while any(sentence.label != "title" for sentence in sentences):
            id = summary.subject if summary.kind == "entity" else summary.id
            item = BlockItem(
                section,
                id,
                render.summary_line(summary, sentences, name),
                summary.at if summary.kind == "topic" else 0,
            )
            if self._block.cost(item) <= room and self._block.add(item):
                self._note(summary, sentences)
                return True
            if not cut and sentences[-1].label != "evidence":
                return False
            del sentences[-1]
        return True

    def _is_news(self, sentence: summaries.SourcedSentence, summary: SummaryRecord, leave: set[str]) -> bool:
        if sentence.label == "title" or (summary.kind == "observation" and sentence.label != "evidence"):
            return True
        told = any(
            sentence.text[:40] in text for id in sentence.episodes for text in self._quoted.get(id, ())
        )
        shown = sentence.episodes and self._episodes.issuperset(sentence.episodes)
        # A problem or an outcome keeps its place in the story, even if a fact says the same.
        stated = (
            not sentence.label
            and sentence.facts
            and all(id in self._facts or id in leave for id in sentence.facts)
        )
        deferred = not sentence.episodes and not self._in_passages.isdisjoint(sentence.facts)
        return not (told or shown or stated or deferred)

    def _note(self, summary: SummaryRecord, sentences: list[summaries.SourcedSentence]) -> None:
        self._summaries.add(summary.id)
        for sentence in sentences:
            if sentence.label != "title" and (summary.kind != "observation" or sentence.label == "evidence"):
                # A caveat is only a hint. The fact's own line has the dates and the later words.
                self._facts.update(() if sentence.caveat(self._query.as_of) else sentence.facts)
                for episode in sentence.episodes:
                    self._quoted[episode].append(sentence.text)
