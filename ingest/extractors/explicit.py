"""Facts that a caller states outright. Each is kept as an episode, and needs no language processing."""

import json
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from hitherto.graph.ids import fold_name, fold_relation
from hitherto.graph.procedures import ASSISTANT, ASSISTANT_ID, PREFIX
from hitherto.graph.records import Episode, Fact
from hitherto.graph.relations import known_relation
from hitherto.ingest.extractors.base import (
    EXPLICIT_VERSION,
    EntityRef,
    ExtractedClaim,
    ExtractionContext,
    ExtractionResult,
)
from hitherto.ingest.pipeline.graph_view import GraphView


class ExplicitFactExtractor:
    """Each episode of the kind "fact" is one claim, written as JSON."""

    version = EXPLICIT_VERSION
    batch_size = 1000

    def extract(self, episodes: Sequence[Episode], context: ExtractionContext) -> ExtractionResult:
        return ExtractionResult([_as_procedure(_claim(episode, context), episode) for episode in episodes])


def _claim(episode: Episode, context: ExtractionContext) -> ExtractedClaim:
    fact: dict[str, Any] = json.loads(episode.content)
    relation, cardinality = known_relation(fold_relation(fact["relation"]))
    text = fact.get("text") or f"{fact['subject']} {fold_relation(fact['relation'])} {fact['object']}."
    start, end = (
        datetime.fromisoformat(fact[key]) if key in fact else None for key in ("valid_from", "valid_to")
    )
    return ExtractedClaim(
        episode=episode.id,
        subject=_name(fact, "subject"),
        relation=relation,
        object=fact["object"] if fact.get("object_is_value") else _name(fact, "object"),
        text=text,
        quote=text,
        # With only a past end given, nothing is known to have been true before it.
        valid_from=start or (min(end, episode.at) if end else None),
        valid_to=end,
        precision=fact.get("precision", "moment" if start else "said"),
        last_period=fact.get("last_period"),
        # So that it also outranks a replaced fact that was only learned after this one's start.
        current=fact.get("current", bool(fact.get("replaces")) and end is None),
        planned=fact.get("planned", False),
        cardinality=fact.get("cardinality", cardinality),
        attributes=fact.get("attributes", {}),
        ends_facts=_replaced(fact, relation, context),
    )


def _replaced(fact: dict[str, Any], relation: str, context: ExtractionContext) -> tuple[Fact, ...]:
    """A fact that is only said again is left out, or the new claim would end itself."""
    if not fact.get("replaces"):
        return ()
    assert isinstance(context, GraphView)
    said = fold_name(fact["subject"]), relation, fold_name(fact["object"])
    named = context.facts(fact["replaces"])
    return tuple(
        old for old in named if (fold_name(old.subject), old.relation, fold_name(old.object)) != said
    )


def _name(fact: dict[str, Any], end: str) -> EntityRef:
    type, key, id = (fact.get(f"{end}_{part}", "") for part in ("type", "key", "id"))
    return EntityRef(fact[end], type=type, key=key, entity=id, attributes=fact.get(f"{end}_attributes", {}))


def _as_procedure(claim: ExtractedClaim, episode: Episode) -> ExtractedClaim:
    """The object of a standing instruction is its text, not an entity."""
    if claim.subject.text != ASSISTANT or not claim.relation.startswith(PREFIX):
        return claim
    assistant = EntityRef(ASSISTANT, entity=ASSISTANT_ID)
    ends = json.loads(episode.content).get("ends", False)
    return replace(claim, subject=assistant, object=None if ends else claim.text, ends=ends)
