"""Within a write, drops summary sentences whose source has changed, and queues tasks to rebuild them."""

import json
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

from hitherto.graph.ids import name_id
from hitherto.graph.records import Citation, Decision, Entity, Episode, Fact, SummaryRecord, SummaryTask
from hitherto.graph.stores.base import Writer
from hitherto.graph.summaries import (
    SourcedSentence,
    replace_summaries,
    sentences_of,
    source_checksum,
    summary_id,
    with_sentences,
)
from hitherto.graph.timeline.recompute import read_decisions
from hitherto.ingest.summaries.tasks import add_tasks, new_task, read_counters, task_for, write_counters

# Communities are found afresh when this share of the facts has changed, so their cost per fact stays flat.
_RECLUSTER = 0.05
# With more facts than this, a community that goes stale in between is rebuilt alone, from the same members.
_LARGE_GRAPH = 500
_MAX_UNWORDED = 1000


def follow_changes(writer: Writer) -> None:
    """Call this last in any write that may have changed an episode, a fact or an entity."""
    facts, entities = writer.touched(Fact), writer.touched(Entity)
    due = _drop_stale_sentences(writer, writer.touched(Episode), facts, entities)
    if facts or entities:
        due += _entity_tasks(writer, _named_in_facts(writer, id=facts) | entities)
        due += [new_task("user"), *_count_changes(writer, len(facts))]
    for decision in writer.find(Decision, id=writer.touched(Decision), kind="volatility"):
        named = _named_in_facts(writer, relation=read_decisions(writer).relation(decision.subject))
        due += [*_entity_tasks(writer, named), new_task("user"), new_task("communities")]
    add_tasks(writer, due)


def note_extracted(writer: Writer, episodes: Collection[Episode]) -> None:
    told = [episode for episode in episodes if episode.kind != "fact"]
    if told:
        threads = [new_task("thread", e.thread, e.sequence, e.sequence) for e in told]
        voices = {summary_id("user", name_id(e.voice)) for e in told if e.role == "user"}
        newcomer = writer.count(SummaryRecord, id=voices) < len(voices)
        add_tasks(writer, threads + [new_task("user")] * newcomer)
        write_counters(writer, unworded=min(read_counters(writer).unworded + len(told), _MAX_UNWORDED))


def note_deleting(writer: Writer, ids: Collection[str]) -> None:
    """Call this before episodes are deleted: even one that no sentence cites has shaped its topic."""
    rows = writer.rows(Episode, ["thread", "sequence"], id=ids)
    threads = [new_task("thread", thread, sequence, sequence) for thread, sequence in rows if thread]
    add_tasks(writer, [*threads, new_task("user")])


def _named_in_facts(writer: Writer, **where: Any) -> set[str]:
    rows = writer.rows(Fact, ["mentions", "subject_id", "object_id"], **where)
    return {id for mentions, *ends in rows for id in (*ends, *json.loads(mentions))}


def _entity_tasks(writer: Writer, ids: set[str]) -> list[SummaryTask]:
    return [new_task("entity", id) for (id,) in writer.rows(Entity, ["id"], id=ids)]


def _count_changes(writer: Writer, count: int) -> Iterator[SummaryTask]:
    counters = read_counters(writer)
    write_counters(writer, changed=counters.changed + count)
    if counters.changed + count > _RECLUSTER * counters.clustered:
        yield new_task("communities")


def _drop_stale_sentences(
    writer: Writer, episodes: set[str], facts: set[str], entities: set[str]
) -> list[SummaryTask]:
    citing = {id for (id,) in writer.rows(Citation, ["digest"], source=episodes | facts | entities)}
    summaries = writer.find(SummaryRecord, id=citing)
    cited = [sentence for summary in summaries for sentence in sentences_of(summary)]
    sources = _Sources(writer, episodes, cited)
    large = any(s.kind == "community" for s in summaries) and read_counters(writer).clustered > _LARGE_GRAPH
    revised = [(summary, sources.revise(summary, large)) for summary in summaries]
    changed = [(old, new) for old, new in revised if new != old]
    # An empty topic stays, since it tells where in its thread the next one begins.
    left = [new for _, new in changed if new.sentences or new.kind == "topic"]
    replace_summaries(writer, [old for old, _ in changed], left)
    return [
        new_task("communities", old.id) if large and old.kind == "community" else task_for(old)
        for old, _ in changed
    ]


class _Sources:
    """The current state of the sources that some sentences cite."""

    def __init__(self, writer: Writer, changed_episodes: set[str], sentences: list[SourcedSentence]) -> None:
        self._episodes = changed_episodes
        self._facts = writer.by_id(Fact, (id for sentence in sentences for id in sentence.facts))
        self._entities = writer.by_id(Entity, (id for sentence in sentences for id in sentence.entities))

    def revise(self, summary: SummaryRecord, keep_members: bool) -> SummaryRecord:
        sentences = sentences_of(summary)
        kept = [s.citing([self._facts[id] for id in s.facts]) for s in sentences if self._stands(s)]
        if len(kept) == len(sentences):
            return with_sentences(summary, kept)
        # Drop a whole observation, since it counts its evidence. Drop prose, which any sentence may have
        # shaped.
        kept = [] if summary.kind == "observation" else kept
        if keep_members and summary.kind == "community" and not self._stands(sentences[0]):
            kept.insert(0, self._blanked(sentences[0]))
        return replace(with_sentences(summary, kept), prose=(), worded=False)

    def _blanked(self, title: SourcedSentence) -> SourcedSentence:
        """A community's title without its words. It still lists the members that are left."""
        members = {id: source_checksum(self._entities[id]) for id in title.entities if id in self._entities}
        return SourcedSentence("", "title", entities=members)

    def _stands(self, sentence: SourcedSentence) -> bool:
        facts = all(
            id in self._facts and source_checksum(self._facts[id]) == s for id, s in sentence.facts.items()
        )
        named = sentence.entities.items()
        entities = all(id in self._entities and source_checksum(self._entities[id]) == s for id, s in named)
        return facts and entities and self._episodes.isdisjoint(sentence.episodes)
