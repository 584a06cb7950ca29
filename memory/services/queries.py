"""Looks up stored records, and converts them to the response models: with names, sources and state."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import islice

from hitherto.errors import InvalidInput, NotFound
from hitherto.graph import summaries
from hitherto.graph.ids import fold_name, name_id
from hitherto.graph.marks import read_marks
from hitherto.graph.notes import read_note
from hitherto.graph.records import Alias, Claim, Entity, Episode, Fact, Job, SummaryRecord, SummaryTask
from hitherto.graph.stores.base import Between, Reader
from hitherto.graph.summaries import summary_id
from hitherto.graph.timeline.decisions import Decisions
from hitherto.graph.timeline.intervals import in_order, timeline
from hitherto.graph.timeline.recompute import facts_around, read_decisions
from hitherto.graph.timeline.retract_links import is_retract_link
from hitherto.graph.timeline.support import every_claim, first_and_latest
from hitherto.ingest.queue import jobs as queue
from hitherto.retrieval.results import Source, source_of
from hitherto.schemas import responses
from hitherto.schemas.requests import MAX_BATCH_SIZE, FactListing, ListPaging, OffsetPaging
from hitherto.schemas.responses import Summary, SummarySentence
from hitherto.services.access import GraphAccess
from hitherto.services.operations import operation
from hitherto.text.clean import clean


@operation("GET /facts", "reader")
def list_facts(graph: GraphAccess, asked: FactListing) -> list[responses.Fact]:
    with graph.read() as reader:
        held = (fact for fact in _facts(reader, asked) if asked.as_of is None or fact.holds_at(asked.as_of))
        facts = list(islice(held, asked.limit))
        return show_facts(reader, facts, asked.as_of or asked.known_at or graph.components.now())


@operation("GET /facts/{id}", "reader")
def get_fact(graph: GraphAccess, id: str) -> responses.Fact:
    with graph.read() as reader:
        return show_facts(reader, [find_fact(reader, id)], graph.components.now())[0]


@operation("GET /facts/{id}/sources", "reader")
def list_sources(graph: GraphAccess, id: str, paging: OffsetPaging) -> list[Source]:
    with graph.read() as reader:
        claims = every_claim(reader, find_fact(reader, id))[paging.offset :]
    return list(map(source_of, claims[: paging.limit]))


@operation("GET /entities", "reader")
def list_entities(graph: GraphAccess, paging: ListPaging) -> list[responses.Entity]:
    with graph.read() as reader:
        if not paging.is_page:
            return read_entities(reader, reader.every(Entity), graph.components.now())
        entities = reader.find(Entity, "id", id=_entity_page(reader, paging))
        return sorted(read_entities(reader, entities, graph.components.now()), key=lambda entity: entity.id)


@operation("GET /entity", "reader")
def get_entity(graph: GraphAccess, entity: str) -> responses.Entity:
    with graph.read() as reader:
        parts = read_decisions(reader).entity_parts(named_entity(reader, entity).id)
        return read_entities(reader, reader.find(Entity, id=parts), graph.components.now())[0]


def _facts(reader: Reader, asked: FactListing) -> Iterable[Fact]:
    """Oldest first. A page is in order of id, which the store can start reading anywhere."""
    after, known_at = asked.after or "", asked.known_at
    if asked.is_page and not (known_at or asked.episode):
        size = MAX_BATCH_SIZE if asked.as_of else min(asked.limit or MAX_BATCH_SIZE, MAX_BATCH_SIZE)
        return reader.every(Fact, after, size)
    claims = reader.find(Claim, episode=asked.episode) if asked.episode else []
    if asked.episode:
        own = {claim.id for claim in claims}
        facts = [
            f for f in facts_around(reader, claims, known_at) if own.intersection((*f.claims, f.ended_by))
        ]
    elif known_at:
        facts = timeline(reader.every(Claim), read_decisions(reader, known_at), known_at)
    else:
        facts = in_order(reader.every(Fact))
    return sorted((f for f in facts if f.id > after), key=lambda fact: fact.id) if asked.is_page else facts


def _entity_page(reader: Reader, paging: ListPaging) -> set[str]:
    """The ids of a page's entities, and of those merged into them. A merged one goes by its group's id."""
    after, decisions = paging.after or "", read_decisions(reader)
    merged = decisions.merged_entities()
    enough = paging.limit and paging.limit + len(merged) + 1
    rows = reader.rows(Entity, ["id"], "id", enough, id=Between(after)) + reader.rows(
        Entity, ["id"], id=merged
    )
    shown = sorted(id for id in {decisions.entity(id) for (id,) in rows} if id > after)[: paging.limit]
    return {part for id in shown for part in decisions.entity_parts(id)}


def find_fact(reader: Reader, id: str) -> Fact:
    if fact := reader.get(Fact, clean(id)):
        return fact
    raise NotFound(f"there is no fact {id!r}")


def find_episode(reader: Reader, id: str) -> Episode:
    if episode := reader.get(Episode, clean(id)):
        return episode
    raise NotFound(f"there is no episode {id!r}")


def facts_of(reader: Reader, episode: str) -> list[Fact]:
    return [
        fact for fact in facts_around(reader, reader.find(Claim, episode=episode)) if episode in fact.episodes
    ]


def show_facts(reader: Reader, facts: Sequence[Fact], time: datetime) -> list[responses.Fact]:
    """With the marks that stand at `time`."""
    claims = reader.by_id(Claim, (id for f in facts for id in (*first_and_latest(f.claims), f.ended_by)))
    entities = reader.by_id(Entity, (id for fact in facts for id in (fact.subject_id, *fact.mentions)))
    marks = read_marks(reader, facts, time)
    return [_show_fact(fact, claims, entities, marks.get(fact.id, [])) for fact in facts]


def named_entity(reader: Reader, name: str) -> Entity:
    """The entity with this id, name or alias, before any merge."""
    name = clean(name)
    ids = {name} | {alias.entity for alias in reader.find(Alias, name_id=name_id(name))}
    found = reader.find(Entity, id=ids)
    found = [entity for entity in found if fold_name(entity.name) == fold_name(name)] or found
    decisions = read_decisions(reader)
    if len({decisions.entity(entity.id) for entity in found}) > 1:
        choices = ", ".join(f"{entity.name} ({entity.id})" for entity in found[:10])
        raise InvalidInput(f"entity: {name!r} could be any of {choices}")
    if not found:
        raise NotFound(f"there is no entity called {name!r}")
    return found[0]


def show_entities(entities: Iterable[Entity], decisions: Decisions) -> list[responses.Entity]:
    """Entities that were merged are shown as one, so the caller must pass all of them."""
    groups: dict[str, list[Entity]] = {}
    for entity in sorted(entities, key=lambda entity: decisions.entity(entity.id) != entity.id):
        groups.setdefault(decisions.entity(entity.id), []).append(entity)
    return sorted((_show_entity(id, parts) for id, parts in groups.items()), key=lambda e: (e.name, e.id))


def read_entities(reader: Reader, entities: Iterable[Entity], now: datetime) -> list[responses.Entity]:
    """As `show_entities`, and with each entity's summary."""
    shown = {entity.id: entity for entity in show_entities(entities, read_decisions(reader))}
    stored = reader.by_id(SummaryRecord, (summary_id("entity", id) for id in shown))
    for summary in show_summaries(reader, stored.values(), now):
        entity = shown[stored[summary.id].subject]
        entity.summary, entity.episodes = summary.text, summary.episodes
    return list(shown.values())


def show_episodes(reader: Reader, episodes: Sequence[Episode]) -> list[responses.Episode]:
    jobs = reader.by_id(Job, (episode.id for episode in episodes))
    return [_show_episode(episode, jobs[episode.id]) for episode in episodes]


def read_status(reader: Reader, now: datetime) -> responses.Status:
    pending = reader.count(Job, state=queue.WAITING)
    failed = reader.find(Job, order="sequence", limit=100, state="failed")
    return responses.Status(
        episodes=reader.count(Episode),
        pending=pending,
        failed=reader.count(Job, state="failed"),
        facts=reader.count(Fact),
        ended=reader.count(Fact, valid_to=Between(high=now)),
        entities=reader.count(Entity),
        summarising=reader.count(SummaryTask),
        embedder=reader.graph.embedder,
        usage=read_note(reader, queue.USAGE),
        outage=read_note(reader, queue.OUTAGE).get("message") if pending else None,
        failures=[responses.Failure(episode=job.id, error=job.error) for job in failed],
    )


def _show_fact(
    fact: Fact, claims: dict[str, Claim], entities: dict[str, Entity], marks: list[Claim]
) -> responses.Fact:
    ender, subject = claims.get(fact.ended_by), entities.get(fact.subject_id)
    shown = [claims[id] for id in first_and_latest(fact.claims) if id in claims]
    return responses.Fact(
        id=fact.id,
        text=fact.text,
        subject=subject.name if subject else fact.subject,
        relation=fact.relation,
        object=fact.object,
        cardinality=fact.cardinality,
        valid_from=fact.local_start,
        valid_to=fact.local_end,
        recorded_at=fact.recorded_at,
        superseded_at=fact.superseded_at,
        precision=fact.precision,
        end_precision=fact.end_precision,
        end_inclusive=fact.end_inclusive,
        attributes=fact.attributes,
        episodes=list(dict.fromkeys(claim.episode for claim in shown)),
        sources=list(map(source_of, shown)),
        source_count=fact.claim_count,
        ended_by=source_of(ender) if ender else None,
        retracted=bool(fact.ended_by) and (ender is None or is_retract_link(ender)),
        planned=fact.planned,
        possibly_outdated=bool(marks),
        doubted_by=list(map(source_of, marks)),
        mentions=[entities[id].name for id in fact.mentions if id in entities],
    )


def _show_entity(id: str, parts: list[Entity]) -> responses.Entity:
    names = {name for part in parts for name in (part.name, *part.aliases)}
    return responses.Entity(
        id=id,
        name=parts[0].name,
        type=next((part.type for part in parts if part.type), None),
        recorded_at=min(part.recorded_at for part in parts),
        aliases=sorted(names - {parts[0].name}),
        attributes={name: value for part in reversed(parts) for name, value in part.attributes.items()},
    )


def _show_episode(episode: Episode, job: Job) -> responses.Episode:
    return responses.Episode(
        id=episode.id,
        kind=episode.kind,
        content=episode.content,
        role=episode.role or None,
        speaker=episode.speaker or None,
        thread=episode.thread or None,
        origin=episode.origin or None,
        at=episode.local_time,
        valid_to=episode.valid_to,
        recorded_at=episode.recorded_at,
        metadata=episode.metadata,
        state="done" if job.state == "done" else "failed" if job.state == "failed" else "pending",
        error=job.error or None,
    )


def show_summaries(reader: Reader, stored: Iterable[SummaryRecord], now: datetime) -> list[Summary]:
    """Leaves out a summary that has no visible sentence now."""
    shown = [
        (record, sentences) for record in stored if (sentences := summaries.visible_sentences(record, now))
    ]
    sources = iter(summaries.source_episodes(reader, [s for _, sentences in shown for s in sentences]))
    return [_show(record, sentences, [next(sources) for _ in sentences]) for record, sentences in shown]


def _show(
    record: SummaryRecord, sentences: list[summaries.SourcedSentence], episodes: list[list[str]]
) -> Summary:
    named = (id for sentence in sentences for id in sentence.entities)
    return Summary(
        id=record.id,
        kind=record.kind,
        title=summaries.title_of(sentences),
        text=summaries.body_of(sentences),
        sentences=[
            SummarySentence(
                text=sentence.text, label=sentence.label, episodes=own, facts=list(sentence.facts)
            )
            for sentence, own in zip(sentences, episodes, strict=True)
            if sentence.label != "title"
        ],
        episodes=list(dict.fromkeys(id for own in episodes for id in own)),
        entities=list(dict.fromkeys(named)),
        began=record.began,
        at=record.at,
        recorded_at=record.recorded_at,
    )
