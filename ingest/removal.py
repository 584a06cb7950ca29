"""Deletes episodes, and undoes all that they caused."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from hitherto.graph.entities import remove_mentions
from hitherto.graph.records import Chunk, Claim, Decision, Entity, Episode, Job, Mention, Reliance, Vector
from hitherto.graph.slots import refresh_facts
from hitherto.graph.store import Writer
from hitherto.ingest.derived.changes import follow_changes, note_leaving
from hitherto.ingest.queue import requeue
from hitherto.ingest.traces import forget_vocabulary, with_restatements


@dataclass(frozen=True)
class Removal:
    requeued: set[str]  # episodes that drew on the deleted ones, to be read again without them
    entities: list[Entity]  # those that remain, and may have lost a name and with it their vector


def remove_episodes(writer: Writer, ids: Collection[str]) -> Removal:
    ids = with_restatements(writer, ids)
    reliances = [reliance for reliance in writer.find(Reliance, source=ids) if reliance.episode not in ids]
    borrowers = writer.find(Claim, id={reliance.claim for reliance in reliances})
    requeued = {claim.episode for claim in borrowers}
    borrowed = {claim.id for claim in borrowers}
    borrowers += [claim for claim in writer.find(Claim, episode=requeued) if claim.link_of in borrowed]
    claims = [*writer.find(Claim, episode=ids), *borrowers]
    mentions = [*writer.find(Mention, episode=ids), *_mentions_by(writer, borrowers)]

    note_leaving(writer, ids)
    chunks = [id for (id,) in writer.rows(Chunk, ["id"], episode=ids)]
    writer.remove(Vector, owner=[*chunks, *(claim.id for claim in claims)])
    writer.remove(Chunk, id=chunks)
    writer.remove(Claim, id=[claim.id for claim in claims])
    writer.remove(Reliance, episode=[*ids, *requeued], claim=[claim.id for claim in claims])
    writer.remove(Job, id=ids)
    writer.remove(Episode, id=ids)
    remove_mentions(writer, mentions)
    _forget_retractions(writer, ids)
    refresh_facts(writer, claims)
    forget_vocabulary(writer, claims, mentions)
    follow_changes(writer)
    requeue(writer, writer.find(Job, id=requeued))
    return Removal(requeued, writer.find(Entity, id={mention.entity for mention in mentions}))


def _mentions_by(writer: Writer, claims: list[Claim]) -> list[Mention]:
    named = {(c.episode, entity) for c in claims if not c.link_of for entity in (c.subject_id, c.object_id)}
    mentions = writer.find(Mention, episode={episode for episode, _ in named})
    return [mention for mention in mentions if (mention.episode, mention.entity) in named]


def _forget_retractions(writer: Writer, ids: Collection[str]) -> None:
    for decision in writer.find(Decision, kind="retraction"):
        left = tuple(episode for episode in decision.episodes if episode not in ids)
        if not left:
            writer.remove(Decision, id=decision.id)
        elif left != decision.episodes:
            writer.put([replace(decision, episodes=left)])
