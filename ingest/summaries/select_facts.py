"""Reads the facts about entities at a bounded cost, and picks the most informative."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import get_args

from hitherto.graph.mentions import claims_mentioning
from hitherto.graph.procedures import is_procedure
from hitherto.graph.records import Cardinality, Fact
from hitherto.graph.relations import known_relation
from hitherto.graph.stores.base import Reader
from hitherto.graph.summaries import SourcedSentence
from hitherto.ingest.summaries.builders.base import BuildContext
from hitherto.text.lexicon import sections
from hitherto.text.words import keywords

_FACTS_PER_ENTITY = (
    100  # of an entity's facts: the latest of each cardinality, and some in which it is the object
)
_MAX_FACTS_PER_QUERY = 4000
_MAX_SENTENCE_LENGTH = 300


def facts_about(context: BuildContext, entities: Sequence[str]) -> dict[str, list[Fact]]:
    unread = [entity for entity in entities if entity not in context.facts]
    context.facts.update((entity, []) for entity in unread)
    own, incoming = (_read(context.reader, field, unread) for field in ("subject_id", "object_id"))
    for fact in (fact for fact in own if not is_procedure(fact)):
        context.facts[fact.subject_id].append(fact)
    for fact in (fact for fact in incoming if fact.object_id != fact.subject_id):
        context.facts[fact.object_id].append(fact)
    for fact in _mentioning(context, unread):
        for entity in set(unread).intersection(fact.mentions):
            context.facts[entity].append(fact)
    return context.facts


def lasting(facts: Sequence[Fact], context: BuildContext) -> list[Fact]:
    """The facts without ended ones, and without volatile ones, which would need a warning.

    Those that have yet to begin are kept, since a summary is not made again when only time passes.
    """
    not_over = (f for f in facts if f.valid_to is None or f.valid_to > max(context.now, f.valid_from))
    return [f for f in not_over if not context.decisions.is_volatile(f.relation) and not only_names(f)]


def only_names(fact: Fact) -> bool:
    """Whether the fact only gives another form of a name, as "Tom Reyes is Tom" does."""
    one, other = (set(name.lower().split()) for name in (fact.subject, fact.object))
    return fact.text.rstrip(".") == f"{fact.subject} is {fact.object}" and (one <= other or other <= one)


def most_informative(
    facts: Sequence[Fact], most: int, about: str = "", given: Sequence[Fact] = (), news: bool = False
) -> list[Fact]:
    """Defining facts first, then recurring themes. A second fact on one matter comes only after the others.

    `about` is the entity that they should be about, and `given` have been chosen already. With `news`, what
    happened counts for more than what lasts.
    """
    terms = {fact.id: _terms(fact) for fact in (*facts, *given)}
    themes = Counter(term for fact in facts for term in terms[fact.id])
    newest = sorted(facts, key=lambda fact: (fact.valid_from, fact.id), reverse=True)
    worth = {
        fact.id: _worth(fact, about, news) + _theme(terms[fact.id], themes) - place / len(facts) / 2
        for place, fact in enumerate(newest)
    }
    chosen, put_off = list(given), list[Fact]()
    for fact in sorted((fact for fact in newest if fact not in given), key=lambda fact: -worth[fact.id]):
        if len(chosen) >= most:
            break
        (put_off if _adds_little(fact, chosen, terms) else chosen).append(fact)
    return [*chosen, *put_off][:most]


def fact_sentence(fact: Fact) -> SourcedSentence:
    text = " ".join(fact.text.split())
    text = text if len(text) <= _MAX_SENTENCE_LENGTH else f"{text[:_MAX_SENTENCE_LENGTH].rsplit(' ', 1)[0]}…"
    return SourcedSentence(f"{text}." if text[-1:].isalnum() else text).citing([fact])


def _terms(fact: Fact) -> set[str]:
    """The keywords of the fact's relation and object, without the relation's verb."""
    return keywords(f"{fact.relation.partition(' ')[2]} {fact.object}")


def _adds_little(fact: Fact, chosen: list[Fact], terms: dict[str, set[str]]) -> bool:
    if _cardinality(fact) == "single":
        return False
    own = [other for other in chosen if other.subject_id == fact.subject_id]
    vague = not terms[fact.id] and fact.object.islower()
    crowded = sum(other.relation == fact.relation for other in chosen) >= 3
    return vague or crowded or any(terms[fact.id] & terms[other.id] for other in own)


def _theme(terms: set[str], themes: Counter[str]) -> float:
    return min(math.log(max((themes[term] for term in terms), default=1)), 2.5)


def _cardinality(fact: Fact) -> Cardinality:
    """A job or a home defines someone even when it was stated in a way that allows a second."""
    return known_relation(fact.relation)[1] if fact.cardinality == "many" else fact.cardinality


def _worth(fact: Fact, about: str, news: bool) -> float:
    worth = math.log(fact.occasions) + 0.5 * (not fact.object.islower())
    if news:
        worth += 2 * (fact.precision != "said") + 2 * (_cardinality(fact) == "single")
    elif _cardinality(fact) == "event":
        worth -= 1
    else:
        worth += 4 * (_cardinality(fact) == "single") + 0.7 * (
            f"many: {fact.relation}" in sections("relations")
        )
    # Out of its conversation, a sentence reads well only if it names its subject, and only once.
    stands_alone = fact.text.count(fact.subject) == 1 or fact.subject.islower()
    return worth - 4 * (not stands_alone) - 2 * (about not in ("", fact.subject_id))


def _mentioning(context: BuildContext, entities: Sequence[str]) -> list[Fact]:
    decisions = context.decisions
    parts = {part for entity in entities for part in decisions.entity_parts(entity)}
    claims = claims_mentioning(context.reader, parts, _FACTS_PER_ENTITY)
    triples = sorted({(*decisions.slot(claim), decisions.entity(claim.object_id)) for claim in claims})
    fields = ("subject_id", "relation", "object_id")
    return context.reader.find_each(Fact, (dict(zip(fields, triple, strict=True)) for triple in triples))


def _read(reader: Reader, field: str, entities: Sequence[str]) -> list[Fact]:
    """Many entities in one query, unless a hub is among them."""
    if not entities:
        return []
    limit = min(_MAX_FACTS_PER_QUERY, _FACTS_PER_ENTITY * len(entities))
    if len(reader.rows(Fact, ["id"], "", limit, **{field: entities})) < limit:
        return reader.find(Fact, "", None, **{field: entities})
    if len(entities) > 1:
        half = len(entities) // 2
        return _read(reader, field, entities[:half]) + _read(reader, field, entities[half:])
    if field == "object_id":
        return reader.find(Fact, "", _FACTS_PER_ENTITY, object_id=entities, valid_to=None)
    kinds = get_args(Cardinality)
    return [
        f
        for kind in kinds
        for f in reader.find(Fact, "-valid_from", _FACTS_PER_ENTITY, subject_id=entities, cardinality=kind)
    ]
