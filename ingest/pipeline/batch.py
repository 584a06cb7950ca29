"""Turns a batch of episodes into facts: slow work outside any transaction, then one commit."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from hitherto import metrics
from hitherto.graph.entities import add_mentions, remove_mentions
from hitherto.graph.joins import add_joins, forget_joins
from hitherto.graph.notes import read_note
from hitherto.graph.records import Claim, Decision, Dependency, Entity, Episode, Job, Mention, Vector
from hitherto.graph.relations import OWN_WORDS
from hitherto.graph.stores.base import Writer
from hitherto.graph.timeline.recompute import rebuild_facts, refresh_facts
from hitherto.ingest.documents import with_source_ends
from hitherto.ingest.extractors.base import (
    EntityRef,
    ExtractedClaim,
    ExtractionResult,
    Extractor,
    read_ahead,
    run_extractor,
)
from hitherto.ingest.invalidation.extracted import link_verdicts
from hitherto.ingest.mappings.apply import MappedPayload, map_episode, unmapped_part, version_of
from hitherto.ingest.pipeline.claims import BatchChanges, add_claims
from hitherto.ingest.pipeline.embedding import Embeddable, embed_records, put_vectors, unembedded
from hitherto.ingest.pipeline.graph_view import GraphView
from hitherto.ingest.pipeline.own_words import own_words
from hitherto.ingest.pipeline.stages import Stages
from hitherto.ingest.queue.jobs import Stale
from hitherto.ingest.reextract import version_for
from hitherto.ingest.resolution.joins import find_joins
from hitherto.ingest.summaries.staleness import follow_changes, note_extracted
from hitherto.models.protocols import Embedder

# False in an episode's metadata: it can be searched, and gives no claims.
EXTRACT = "_extract"


class Batch:
    def __init__(
        self, stages: Stages, view: GraphView, episodes: Sequence[Episode], jobs: Sequence[Job]
    ) -> None:
        self._stages = stages
        self._view = view
        self._episodes = episodes
        self._jobs = {job.id: job for job in jobs}
        self._done: dict[str, Job] = {}
        self._changes = BatchChanges()
        self._extracted = ExtractionResult()
        self._joins: list[Decision] = []
        self._entities: list[Embeddable] = []
        self._entity_vectors: list[Vector] = []

    def prepare(self, embedder: Embedder) -> None:
        relinked = [job for job in self._jobs.values() if job.relink]
        self._done |= {job.id: _finished(job, job.extractor) for job in relinked}
        unread = [episode for episode in self._episodes if episode.id not in self._done]
        if unread and unread[0].kind == "fact":
            explicit = self._stages.fact_extractor
            versions = {episode.id: explicit.version for episode in unread}
            self._add(unread, explicit.extract(unread, self._view).claims, versions)
        else:
            unread = list(map(own_words, unread))
            extractor = read_ahead(self._stages.extractor, _readable(unread))
            for start in range(0, len(unread), extractor.batch_size):
                self._extract(extractor, unread[start : start + extractor.batch_size])
        with self._view.store.read(self._view.graph.id) as reader:
            replaced = reader.find(Claim, episode=self._extracted_before(), withdrawn_at=None)
            self._changes.reopened = reader.find(
                Claim, episode=[job.id for job in relinked], withdrawn_at=None
            )
            mentioned = list(self._view.mentioned.values())
            stored = reader.by_id(Entity, self._view.mentioned)
            lacking = {entity.id for entity in unembedded(reader, embedder.name, mentioned)}
        self._joins = find_joins(self._view)
        self._changes.vectors = embed_records(embedder, self._changes.claims)
        with metrics.timed("invalidate"):
            self._stages.invalidator.invalidate(self._view, self._changes, replaced)
            link_verdicts(self._view, self._changes)
        renamed = {e.id for e in mentioned if e.id not in stored or e.search_text != stored[e.id].search_text}
        self._entities = [e for e in mentioned if e.id in lacking or e.id in renamed or replaced]
        self._entity_vectors = embed_records(embedder, self._entities)

    def commit(self, writer: Writer, now: datetime) -> None:
        self._check_sources(writer)
        done = [replace(job, read_at=job.read_at or now) for job in self._done.values()]
        stamps = {job.id: job.read_at or now for job in done}
        gone = self._retire_old_claims(writer, now)
        claims = [replace(c, recorded_at=stamps.get(c.episode, now)) for c in self._changes.claims]
        claims = with_source_ends(writer, claims)
        writer.put(
            [*claims, *self._changes.dependencies, *self._changes.vectors, *done, *self._extracted.notes]
        )
        add_mentions(
            writer, [replace(m, recorded_at=stamps[m.episode]) for m in self._changes.mentions.values()]
        )
        put_vectors(writer, self._entities, self._entity_vectors)
        if self._extracted.decisions:
            writer.put(replace(decision, recorded_at=now) for decision in self._extracted.decisions)
            rebuild_facts(
                writer, relations={n for d in self._extracted.decisions for n in (d.subject, d.target)}
            )
        refresh_facts(writer, [*gone, *claims])
        add_joins(writer, [replace(join, recorded_at=now) for join in self._joins])
        # This also drops a new join whose other record was deleted while the batch was being read.
        forget_joins(writer, {*(claim.subject_id for claim in gone), *(join.subject for join in self._joins)})
        note_extracted(writer, self._episodes)
        follow_changes(writer)

    def _extract(self, extractor: Extractor, episodes: Sequence[Episode]) -> None:
        said = _readable(episodes)
        version = version_for(extractor, self._view)
        payloads = {episode.id: self._payloads(episode) for episode in episodes}
        mapped = [claim for episode in said for claim in self._mapped(episode, payloads[episode.id])]
        said = [rest for episode in said if (rest := unmapped_part(episode, payloads[episode.id]))]
        result = run_extractor(extractor, said, self._view) if said else ExtractionResult()
        # The extractor's claims come first, because its verdicts name them by position.
        instructions = self._stages.extract_instructions(said, self._view)
        claims = [*(result.claims if result.verdicts else _without(instructions, result.claims))]
        claims += [*mapped, *instructions]
        for episode in episodes:
            self._view.show(episode.id, f"{episode.voice} {episode.content}")
        self._add(episodes, claims, {id: version_of(own, version) for id, own in payloads.items()})
        self._changes.verdicts += result.verdicts
        self._extracted.decisions += result.decisions
        self._extracted.notes += result.notes

    def _payloads(self, episode: Episode) -> list[MappedPayload]:
        wanted = episode.kind == "json" and self._stages.read_mapped
        return map_episode(episode, self._view.mappings) if wanted else []

    def _mapped(self, episode: Episode, payloads: list[MappedPayload]) -> list[ExtractedClaim]:
        read, records = self._stages.read_mapped, [record for each in payloads for record in each.records]
        return read(episode, records, self._view) if read and records else []

    @metrics.timed("resolve")
    def _add(
        self, episodes: Sequence[Episode], claims: Sequence[ExtractedClaim], versions: dict[str, str]
    ) -> None:
        claims = [claim.cleaned() for claim in claims]
        parts = (part for claim in claims for part in (claim.subject, claim.object, *claim.mentions))
        names = [part for part in parts if isinstance(part, EntityRef)]
        self._view.look_up(text for name in names for text in (name.text, name.key) if text)
        by_episode = defaultdict(list)
        for claim in claims:
            by_episode[claim.episode].append(claim)
        for episode in episodes:
            job = self._done[episode.id] = _finished(self._jobs[episode.id], versions[episode.id])
            add_claims(self._changes, episode, job, by_episode[episode.id], self._view, self._stages.resolver)

    def _extracted_before(self) -> list[str]:
        return [job.id for job in self._jobs.values() if job.reading and not job.relink]

    def _check_sources(self, writer: Writer) -> None:
        """Raise `Stale` if an episode or a source was deleted meanwhile: its text must not come back."""
        sources = {dependency.source for dependency in self._changes.dependencies}
        sources |= {claim.episode for claim in self._changes.claims}
        same = writer.by_id(Episode, self._jobs) == {episode.id: episode for episode in self._episodes}
        if not same or writer.count(Episode, id=sources) < len(sources):
            raise Stale
        # A deletion takes names out of the vocabulary, and the batch's copy of it would put them back.
        written = {note.id for note in self._extracted.notes}
        if any(id in written and read_note(writer, id) != seen for id, seen in self._view.notes_read.items()):
            raise Stale

    def _retire_old_claims(self, writer: Writer, now: datetime) -> list[Claim]:
        """Withdraw or remove the episodes' earlier claims, and return them.

        Another extractor's claims are withdrawn, and stay visible to `known_at`. The same extractor runs
        again only after a deletion, which also changes the past, so its claims are removed.
        """
        again = self._extracted_before()
        old = writer.find(Claim, episode=again, withdrawn_at=None)
        removed = {claim.id for claim in old if claim.extractor == self._done[claim.episode].extractor}
        writer.remove(Claim, id=removed)
        writer.remove(Vector, owner=removed)
        writer.remove(Dependency, episode=again, claim=removed)
        writer.put(replace(claim, withdrawn_at=now) for claim in old if claim.id not in removed)
        remove_mentions(writer, writer.find(Mention, episode=again))
        return old


def _without(instructions: Sequence[ExtractedClaim], claims: list[ExtractedClaim]) -> list[ExtractedClaim]:
    """A sentence that is kept as an instruction need not be kept in the speaker's own words too."""
    kept = {(each.episode, each.quote) for each in instructions}
    return [c for c in claims if c.relation != OWN_WORDS or (c.episode, c.quote) not in kept]


def _readable(episodes: Sequence[Episode]) -> list[Episode]:
    return [e for e in episodes if e.content and e.metadata.get(EXTRACT) is not False]


def _finished(job: Job, version: str) -> Job:
    if job.extractor != version:
        read_at = None if job.reading else job.read_at  # a replay gives the time of the first reading
        job = replace(job, reading=job.reading + 1, extractor=version, read_at=read_at)
    return replace(job, state="done", tried=False, attempts=0, error="", relink=False)
