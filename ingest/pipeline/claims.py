"""Turns what an extractor returned into claim, mention and dependency records."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from hitherto.graph.ids import derive_id, fold_relation, name_id
from hitherto.graph.records import ANY_OBJECT, Claim, Dependency, Episode, Fact, Job, Mention, Vector
from hitherto.ingest.extractors.base import EntityRef, ExtractedClaim, ExtractedVerdict
from hitherto.ingest.pipeline.graph_view import GraphView
from hitherto.ingest.resolution.base import Resolver
from hitherto.text.iso_time import to_utc
from hitherto.text.words import IDENTIFIER, distinctive_words


@dataclass
class BatchChanges:
    """What a batch will add to the graph."""

    claims: list[Claim] = field(default_factory=list)
    mentions: dict[str, Mention] = field(default_factory=dict)
    dependencies: list[Dependency] = field(default_factory=list)
    sure_endings: list[tuple[Claim, Fact]] = field(default_factory=list)
    verdicts: list[ExtractedVerdict] = field(default_factory=list)
    reopened: list[Claim] = field(default_factory=list)  # stored claims to compare with later words again
    vectors: list[Vector] = field(default_factory=list)  # of the asserting claims


def add_claims(
    changes: BatchChanges,
    episode: Episode,
    job: Job,
    extracted_claims: Sequence[ExtractedClaim],
    view: GraphView,
    resolver: Resolver,
) -> None:
    """`job` is as it will be stored when the batch commits."""
    claims = []
    for position, extracted in enumerate(extracted_claims):
        subject_id = _mention(changes, extracted.subject, episode, view, resolver)
        if isinstance(extracted.object, EntityRef):
            object, object_id = (
                extracted.object.text,
                _mention(changes, extracted.object, episode, view, resolver),
            )
        else:
            object, object_id = (
                extracted.object or "",
                ANY_OBJECT if extracted.object is None else name_id(extracted.object),
            )
        named = dict.fromkeys(_mention(changes, name, episode, view, resolver) for name in extracted.mentions)
        claim = Claim(
            id=derive_id("claim", episode.id, job.reading, position),
            episode=episode.id,
            position=position,
            subject=extracted.subject.text,
            subject_id=subject_id,
            relation=fold_relation(extracted.relation),
            object=object,
            object_id=object_id,
            text=extracted.text,
            quote=extracted.quote,
            said_at=episode.at,
            valid_from=to_utc(extracted.valid_from or episode.at),
            valid_to=to_utc(extracted.valid_to) if extracted.valid_to else None,
            recorded_at=episode.recorded_at,
            cardinality=extracted.cardinality,
            ends=extracted.ends,
            current=extracted.current,
            cue=extracted.cue.strip(),
            precision=extracted.precision,
            last_period=extracted.last_period,
            utc_offset=_offset(extracted, episode),
            speaker=episode.voice,
            extractor=job.extractor,
            attributes=extracted.attributes,
            in_reply=extracted.in_reply,
            planned=extracted.planned,
            mentions=tuple(id for id in named if id not in (subject_id, object_id)),
        )
        claims.append(claim)
        changes.sure_endings += [(claim, fact) for fact in extracted.ends_facts]
    changes.claims += claims
    changes.dependencies += _dependencies(episode, claims, extracted_claims, view)


def dependency(claim: Claim, source: str) -> Dependency:
    return Dependency(
        id=derive_id("reliance", claim.id, source), source=source, episode=claim.episode, claim=claim.id
    )


def _mention(
    changes: BatchChanges, name: EntityRef, episode: Episode, view: GraphView, resolver: Resolver
) -> str:
    entity = resolver.resolve(name, view)
    id = derive_id("mention", episode.id, entity, name.text)
    before = changes.mentions.get(id)
    mention = Mention(
        id=id,
        episode=episode.id,
        entity=entity,
        name=name.text,
        at=episode.at,
        recorded_at=episode.recorded_at,
        type=name.type or (before.type if before else ""),
        key=name.key or (before.key if before else ""),
        aliases=tuple(dict.fromkeys((before.aliases if before else ()) + name.aliases)),
        attributes=(before.attributes if before else {}) | name.attributes,
    )
    if mention != before:
        changes.mentions[id] = mention
        view.mention(mention)
    return entity


def _dependencies(
    episode: Episode, claims: Sequence[Claim], extracted: Sequence[ExtractedClaim], view: GraphView
) -> Iterator[Dependency]:
    """ "She works at Hallow" becomes "Ondrea works at Hallow" only thanks to an earlier episode.

    Any word of a claim that its own episode lacks is traced to where the extractor last saw it.
    """
    if not claims or episode.kind == "fact":
        return
    own = {word.casefold() for word in IDENTIFIER.findall(f"{episode.voice} {episode.content}")}
    names = [" ".join(name.text for name in each.mentions) for each in extracted]
    borrowed = {
        c.id: distinctive_words(f"{c.text} {c.subject} {c.object} {c.cue} {names[c.position]}") - own
        for c in claims
    }
    missing = set().union(*borrowed.values())
    sources: dict[str, str] = {}
    for source, text in reversed(view.shown.items()):
        if source != episode.id and missing:
            found = missing & set(IDENTIFIER.findall(text.casefold()))
            sources |= dict.fromkeys(found, source)
            missing -= found
    for claim in claims:
        yield from (
            dependency(claim, source) for source in {sources[w] for w in borrowed[claim.id] if w in sources}
        )


def _offset(extracted: ExtractedClaim, episode: Episode) -> int:
    """The zone in which the claim's date was given, so that it is displayed as the same day."""
    offset = extracted.valid_from.utcoffset() if extracted.valid_from else None
    return episode.utc_offset if offset is None else int(offset.total_seconds())
