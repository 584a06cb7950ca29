"""Deletes episodes, and undoes all that they caused, including corrections that repeat their words."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from hitherto.graph.entities import remove_mentions
from hitherto.graph.ids import derive_id
from hitherto.graph.joins import forget_joins, join_keys
from hitherto.graph.records import (
    EPISODE_DECISIONS,
    Chunk,
    Claim,
    Decision,
    Dependency,
    Entity,
    Episode,
    Fact,
    Job,
    Mention,
    Vector,
)
from hitherto.graph.stores.base import Between, Reader, Writer
from hitherto.graph.timeline.recompute import facts_around, read_decisions, refresh_facts
from hitherto.ingest.forget_vocabulary import forget_vocabulary
from hitherto.ingest.queue.jobs import requeue
from hitherto.ingest.summaries.staleness import follow_changes, note_deleting
from hitherto.ingest.transcripts import with_transcripts


@dataclass(frozen=True)
class Removal:
    requeued: set[str]  # episodes that depended on the deleted ones, to be extracted again
    entities: list[Entity]  # those that remain, and may have lost a name and with it their vector


def remove_episodes(writer: Writer, ids: Collection[str]) -> Removal:
    ids = with_restatements(writer, with_transcripts(writer, ids))
    dependents = _dependents(writer, ids)
    requeued = {claim.episode for claim in dependents}
    claims = [*writer.find(Claim, episode=ids), *dependents]
    ended = _ended_by(writer, claims)
    mentions = [*writer.find(Mention, episode=ids), *_mentions_by(writer, dependents)]

    note_deleting(writer, ids)
    chunks = [id for (id,) in writer.rows(Chunk, ["id"], episode=ids)]
    writer.remove(Vector, owner=[*chunks, *(claim.id for claim in claims)])
    writer.remove(Chunk, id=chunks)
    writer.remove(Claim, id=[claim.id for claim in claims])
    writer.remove(Dependency, episode=[*ids, *requeued], claim=[claim.id for claim in claims])
    writer.remove(Job, id=ids)
    writer.remove(Episode, id=ids)
    remove_mentions(writer, mentions)
    refresh_facts(writer, claims)  # while the decisions still tell which of the claims were retracted
    _forget_decisions(writer, ids)
    _forget_link_rulings(writer, [claim for claim in claims if claim.episode in ids])
    forget_joins(writer, {mention.entity for mention in mentions if join_keys(mention.attributes)})
    forget_vocabulary(writer, claims, mentions)
    follow_changes(writer)
    requeue(writer, writer.find(Job, id=requeued))
    relinked = requeue(writer, _reopened_jobs(writer, ended), relink=True)
    return Removal({*requeued, *relinked}, writer.find(Entity, id={mention.entity for mention in mentions}))


def _dependents(reader: Reader, ids: Collection[str]) -> list[Claim]:
    """The claims of other episodes that took words from these, directly or by way of another claim."""
    found: dict[str, Claim] = {}
    step = _depending_on(reader, ids)
    while step := [claim for claim in step if claim.id not in found and claim.episode not in ids]:
        found |= {claim.id: claim for claim in step}
        lenders = [claim for claim in step if not claim.link_of]
        episodes, lent = (
            {c.episode for c in lenders},
            {id for c in lenders for id in (c.subject_id, c.object_id)},
        )
        step = [c for c in _depending_on(reader, episodes) if lent & {c.subject_id, c.object_id}]
        step += [link for link in reader.find(Claim, episode=episodes) if link.link_of in found]
    return list(found.values())


def _depending_on(reader: Reader, episodes: Collection[str]) -> list[Claim]:
    return reader.find(
        Claim, id={dependency.claim for dependency in reader.find(Dependency, source=episodes)}
    )


def _ended_by(reader: Reader, claims: list[Claim]) -> list[Fact]:
    ids = {claim.id for claim in claims}
    return [fact for fact in facts_around(reader, claims) if fact.ended_by in ids]


def _reopened_jobs(reader: Reader, reopened: list[Fact]) -> list[Job]:
    """Words that were said while a fact stood ended were never compared with it."""
    episodes = {fact.episodes[-1] for fact in reopened}
    since = min((at for (at,) in reader.rows(Episode, ["at"], id=episodes)), default=None)
    if since is None or not reader.rows(Claim, ["id"], limit=1, said_at=Between(since), cue=Between(" ")):
        return []
    return reader.find(Job, id=episodes, state="done")


def _mentions_by(writer: Writer, claims: list[Claim]) -> list[Mention]:
    named = {
        (c.episode, entity)
        for c in claims
        if not c.link_of
        for entity in (c.subject_id, c.object_id, *c.mentions)
    }
    mentions = writer.find(Mention, episode={episode for episode, _ in named})
    return [mention for mention in mentions if (mention.episode, mention.entity) in named]


def _forget_decisions(writer: Writer, ids: Collection[str]) -> None:
    for decision in writer.find(Decision, kind=EPISODE_DECISIONS):
        left = tuple(episode for episode in decision.episodes if episode not in ids)
        if not left:
            writer.remove(Decision, id=decision.id)
        elif left != decision.episodes:
            writer.put([replace(decision, episodes=left)])


def _forget_link_rulings(writer: Writer, deleted: list[Claim]) -> None:
    """A confirmation or dismissal also goes with the last episode that asserted its fact."""
    rulings = writer.find(Decision, kind=("confirmation", "dismissal"))
    if not rulings:
        return
    decisions = read_decisions(writer)
    lost = {(decisions.entity(c.subject_id), decisions.entity(c.object_id)) for c in deleted if not c.ends}
    for ruling in rulings:
        if (decisions.entity(ruling.subject), decisions.entity(ruling.target)) in lost:
            subjects, objects = map(decisions.entity_parts, (ruling.subject, ruling.target))
            left = writer.find(Claim, subject_id=subjects, object_id=objects, ends=False)
            links = writer.count(Claim, id=ruling.claims)
            if not links and not any(decisions.names(ruling, claim) for claim in left):
                writer.remove(Decision, id=ruling.id)


def restatement_id(retraction: str) -> str:
    """The episode of a correction that repeats the object of the fact that it retracts."""
    return derive_id("restatement", retraction)


def with_restatements(reader: Reader, episodes: Collection[str]) -> list[str]:
    """These episodes, and the corrections that only repeat what they said."""
    gone, retractions = set(episodes), reader.find(Decision, kind="retraction")
    while True:
        orphans = {restatement_id(d.id) for d in retractions if gone.issuperset(d.episodes)} - gone
        found = [id for (id,) in reader.rows(Episode, ["id"], id=orphans)]
        if not found:
            return sorted(gone)
        gone.update(found)
