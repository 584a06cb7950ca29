"""Builds extracted claims from the model's grounded claims, and applies the ontology."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from hitherto.graph.ids import fold_name, fold_relation
from hitherto.graph.records import Cardinality
from hitherto.graph.relations import known_relation
from hitherto.ingest.extractors.base import EntityRef, ExtractedClaim, ExtractionContext
from hitherto.ingest.extractors.llm.grounding import GroundedClaim, is_given
from hitherto.ingest.extractors.llm.schema import OTHER, VALUE, ReportedEntity
from hitherto.ingest.extractors.llm.times import date_value, read_span, read_times
from hitherto.ingest.extractors.llm.vocabulary import Vocabulary
from hitherto.ingest.extractors.llm.word_forms import figures
from hitherto.ingest.ontology import Attribute, Ontology, RelationType
from hitherto.text.quotes import stems

# What is over or still to come stays out of its relation's slot, where it would pass for the present.
PAST, PLANNED, PLANNED_END = " (past)", " (planned)", " (planned end)"


@dataclass(slots=True)
class CandidateClaim:
    """A claim, with what is needed to decide which facts it ends."""

    claim: ExtractedClaim
    grounded: GroundedClaim
    relation: str  # the name that stands for it and its synonyms, with no "(past)" or "(planned)"
    is_change: bool  # it may put an end to something else
    is_settled: bool  # its cardinality is declared, well known or a record's, and not just the model's view


class ClaimBuilder:
    def __init__(self, ontology: Ontology, vocabulary: Vocabulary, context: ExtractionContext) -> None:
        self._ontology = ontology
        self._vocabulary = vocabulary
        self._context = context

    def build(self, grounded: GroundedClaim) -> CandidateClaim | None:
        """None if a strict ontology has no place for it."""
        reported, relation = grounded.reported, fold_relation(grounded.reported.relation)
        declared = self._ontology.relations.get(self._vocabulary.declared_relation(relation))
        subject = self._name(reported.subject, reported.subject_type, grounded.about_subject, grounded)
        object = self._object(grounded)
        if self._ontology.strict and not self._is_allowed(subject, object, declared, grounded):
            self._context.count(dropped_claims=1, dropped_for_ontology=1)
            return None
        usual = self._vocabulary.usual_cardinality(relation)
        cardinality = declared.cardinality if declared else _cardinality(reported.kind, usual)
        times = read_times(grounded, cardinality == "event")
        self._learn(relation, cardinality, reported.sentence, subject, object)
        fits = declared if declared and _has_ends(declared, subject, object) else None
        claim = ExtractedClaim(
            episode=grounded.episode.id,
            subject=subject,
            relation=relation,
            object=object,
            text=reported.sentence,
            quote=reported.quote,
            valid_from=times.start,
            valid_to=times.end,
            precision=times.precision,
            last_period=times.last_period,
            cardinality="many" if times.ends and cardinality == "event" else cardinality,
            ends=times.ends,
            current=reported.is_negative or (reported.state == "holds" and cardinality != "event"),
            cue=reported.sentence if reported.is_negative else _cue(grounded),
            attributes=self._attributes(reported.attributes, fits.attributes if fits else {}, grounded),
        )
        plain = reported.state == "holds" and {reported.kind, usual, cardinality} <= {"many", None}
        spell = reported.state == "past" and cardinality != "event"
        head = self._vocabulary.relation(relation)
        # Two figures under one name, such as "budget", may well be for different things.
        well_known = known_relation(head)[1] == "single" and not (isinstance(object, str) and figures(object))
        return CandidateClaim(
            _placed(claim, grounded),
            grounded,
            head,
            is_change=bool(reported.ends) or reported.corrects or not (plain or spell),
            is_settled=bool(declared) or well_known or grounded.episode.kind == "json",
        )

    def _learn(
        self, relation: str, cardinality: Cardinality, sentence: str, *ends: EntityRef | str | None
    ) -> None:
        self._vocabulary.use_relation(relation, cardinality, sentence)
        for end in ends:
            if isinstance(end, EntityRef):
                self._vocabulary.use_type(end.type, end.text)

    def _object(self, grounded: GroundedClaim) -> EntityRef | str | None:
        reported = grounded.reported
        if not reported.object:
            return None
        if date := date_value(grounded):
            return f"{reported.object} ({date})"
        if reported.object_type.lower() in (VALUE, "") and not self._context.entities(reported.object):
            return reported.object
        return self._name(reported.object, reported.object_type, grounded.about_object, grounded)

    def _name(self, text: str, type: str, about: ReportedEntity | None, grounded: GroundedClaim) -> EntityRef:
        type = self._vocabulary.type(type)
        declared = self._ontology.entities.get(type)
        if not declared and type in (VALUE, OTHER):
            type = ""
        if about is None:
            return EntityRef(text, type)
        aliases = tuple(alias for alias in about.aliases if fold_name(alias) != fold_name(text))
        # A bare number identifies a record only among its own kind.
        key = f"{type.lower()} {about.id}".strip() if about.id.isdigit() else about.id
        attributes = self._attributes(about.attributes, declared.attributes if declared else {}, grounded)
        return EntityRef(text, type, aliases, key, attributes=attributes)

    def _is_allowed(
        self,
        subject: EntityRef,
        object: EntityRef | str | None,
        declared: RelationType | None,
        grounded: GroundedClaim,
    ) -> bool:
        if self._ontology.relations and not (declared and _has_ends(declared, subject, object)):
            return False
        # Whoever is speaking need not be declared, or nothing that they say of themselves would be kept.
        names = [
            end
            for end in (subject, object)
            if isinstance(end, EntityRef) and end.text != grounded.episode.voice
        ]
        return not self._ontology.entities or all(name.type in self._ontology.entities for name in names)

    def _attributes(
        self, given: Mapping[str, Any], declared: Mapping[str, Attribute], grounded: GroundedClaim
    ) -> dict[str, Any]:
        kept = {}
        for name, value in given.items():
            if value is None or value == "":
                continue
            try:
                if name in declared:
                    kept[name] = _convert(value, declared[name], grounded)
                elif not self._ontology.strict and is_given({name: value}, grounded.passage):
                    kept[name] = value
                else:
                    raise ValueError("not in the episode")
            except ValueError:
                self._context.count(dropped_attributes=1)
        return kept


def _placed(claim: ExtractedClaim, grounded: GroundedClaim) -> ExtractedClaim:
    """Make of the claim what the timeline needs for a plan, an undated past, or a missing object."""
    reported, now = grounded.reported, grounded.episode.at
    # An ending with no object clears its slot, which is safe only if it stops the one thing there.
    clears = reported.state == "stopped" and claim.cardinality == "single" and not reported.is_ahead
    if claim.object is None and not clears:
        claim = replace(claim, object="")
    if reported.state == "denied":
        return claim
    if date := date_value(grounded):
        return replace(claim, text=_with_date(claim.text, reported.object, date))
    aside = replace(claim, ends=False, current=False)
    if reported.state == "past" and claim.ends and claim.valid_from is None:
        return replace(aside, relation=claim.relation + PAST, cardinality="event")
    coming = claim.valid_from is not None and claim.valid_from > now
    if reported.state == "stopped" and reported.is_ahead and (coming or claim.valid_from is None):
        return replace(aside, relation=claim.relation + PLANNED_END, cardinality="many", planned=True)
    if reported.state == "planned" and claim.valid_from is None:
        return replace(aside, relation=claim.relation + PLANNED, cardinality="many", planned=True)
    if reported.state == "planned" or (coming and not claim.ends):
        return replace(claim, planned=True, current=False)
    return claim


def _with_date(sentence: str, phrase: str, date: str) -> str:
    before, found, after = sentence.partition(phrase)
    return f"{before}{found} ({date}){after}" if found else f"{sentence} ({date})"


def _cardinality(reported: Cardinality, usual: Cardinality | None) -> Cardinality:
    """ "single" only if the model and the graph agree. Otherwise the model is asked what the claim ends."""
    if reported == "event" and usual == "single":
        return "single"
    return "many" if reported == "single" and usual == "many" else reported


def _has_ends(relation: RelationType, subject: EntityRef, object: EntityRef | str | None) -> bool:
    def fits(end: EntityRef | str | None, types: tuple[str, ...]) -> bool:
        type = fold_relation(end.type) if isinstance(end, EntityRef) else ""
        return not types or end is None or type in map(fold_relation, types)

    return fits(subject, relation.subjects) and fits(object, relation.objects)


def _cue(grounded: GroundedClaim) -> str:
    """What the model says that this ends, if the episode speaks of it at all."""
    reported = grounded.reported
    return reported.ends if (stems(reported.ends) - stems(reported.subject)) & grounded.passage.stems else ""


def _convert(value: Any, attribute: Attribute, grounded: GroundedClaim) -> Any:
    if attribute.type in ("date", "datetime"):
        if (span := read_span(str(value), grounded, grounded.reported.is_ahead)) is None:
            raise ValueError("no such time in the episode")
        return attribute.convert(span.earliest.date() if attribute.type == "date" else span.earliest)
    # A choice, a flag or a number ("two", "1,200") is the model's reading of the text, not a copy of it.
    copied = attribute.type in ("string", "array", "object") and not attribute.choices
    if copied and not is_given(value, grounded.passage):
        raise ValueError("not in the episode")
    return attribute.convert(value)
