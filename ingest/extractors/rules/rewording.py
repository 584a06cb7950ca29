"""Rewords one clause as claims with a subject, a relation and an object, where the grammar can."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from hitherto.graph.records import Episode
from hitherto.ingest.extractors.base import ExtractedClaim
from hitherto.ingest.extractors.rules import attributes, relations
from hitherto.ingest.extractors.rules.coreference import GENDERS, CoreferenceState
from hitherto.ingest.extractors.rules.subjects import subjects_of
from hitherto.ingest.extractors.rules.tense import When, first_date, when
from hitherto.ingest.extractors.rules.triples import ClauseContext, Triple, plain
from hitherto.ingest.extractors.rules.verbalise import sentence
from hitherto.models.judge.inputs import Kind
from hitherto.text.english.clauses import Clause
from hitherto.text.english.coordination import split_list
from hitherto.text.english.noun_phrases import noun_phrases
from hitherto.text.english.tokens import Token, spell
from hitherto.text.lexicon import words

# The first that fits decides.
_PATTERNS = (attributes.stated, attributes.listed, relations.labelled, relations.framed, relations.described)
_NEGATIONS = {"neither", "nor", "none", "nobody"}
_DENIALS = {"not", "no", "never", "former", "ex"}
_UNRESOLVED = {"you", "your", "yours", "they", "them", "this", "these", "those", "here", "there"}
_MAX_QUOTE_LENGTH = 300


@dataclass(frozen=True, slots=True)
class Rewording:
    claim: ExtractedClaim
    known_relation: bool = False
    implied: str = (
        ""  # what the relation's name adds to the words: "moved to York" is filed as "lives in York"
    )


def reword(
    clause: Clause, kind: Kind, sentence: Sequence[Clause], names: CoreferenceState, episode: Episode
) -> list[Rewording]:
    """Nothing, if the clause would lose or change its meaning."""
    # In "I got a dog Maria!" the name may be the hearer's.
    if not _is_plainly_parsed(clause) or spell(clause.rest[-1:]) in names.hearers:
        return []
    subjects = subjects_of(clause, names)
    parts = split_list(clause) if kind == "state" and not clause.verb_is("change") else [clause]
    following = sentence[sentence.index(clause) + 1 :][:1]
    alone = len(subjects) == 1 and all(each.is_independent and each.verb for each in (clause, *following))
    found = []
    for context in (ClauseContext(part, subject, names) for subject in subjects for part in parts):
        some = _known(context, kind, episode, shared=len(subjects) > 1)
        if not some and not (alone and _stands_alone(context)):
            return []
        found += some or [
            _rewording(plain(context), context, when(clause, kind, episode.local_time), episode)
        ]
    return [replace(each, claim=replace(each.claim, planned=kind == "plan")) for each in found]


def introductions(
    clause: Clause, names: CoreferenceState, episode: Episode, stated: Sequence[Rewording]
) -> Iterator[Rewording]:
    """ "My sister Ana" is a fact in itself, even inside a question."""
    for phrase in noun_phrases(clause.tokens):
        person = names.person(phrase)
        former = any(token.word in words("nouns", "former") for token in phrase.core)
        if person and phrase.name and person.owner and not former:
            triple = attributes.introduction(person.owner, person.role, person.name)
            if all(each.claim.relation != triple.relation for each in stated):
                yield _rewording(triple, ClauseContext(clause, person.owner, names), When(), episode)


def _is_plainly_parsed(clause: Clause) -> bool:
    """Whether it has none of the forms that the grammar is known to misread."""
    tokens = clause.tokens
    dates = [place for place, token in enumerate(tokens) if token.date]
    # In "Tuesday's game" and "Friday and Saturday nights", a date is part of something else.
    inside = any(
        t.tag in {"noun", "'s"} or t.word in {"s", "and"} for at in dates for t in tokens[at + 1 : at + 2]
    )
    # "'s" may be "is", "has" or a possessive.
    contracted = (
        clause.verb is not None and clause.verb.tokens[0].word == "'s" and clause.verb.main.word != "'s"
    )
    negated = not clause.wording.isdisjoint(_NEGATIONS)
    return clause.real and len(dates) < 2 and not (inside or contracted or negated)


def _known(context: ClauseContext, kind: Kind, episode: Episode, shared: bool) -> list[Rewording]:
    """The clause under a common relation's usual name. Events are kept out of the slots that hold states."""
    clause = context.clause
    if clause.wording & _DENIALS or (clause.verb and clause.verb.phase in {"stops", "used to"}):
        return []
    patterns = [relations.framed] if shared else _PATTERNS
    triples = next(filter(None, (pattern(context) for pattern in patterns)), [])
    arrives = bool(clause.verb_is("change"))
    time = when(clause, "state" if arrives and kind == "event" else kind, episode.local_time)
    unsettled = kind == "plan" and not (time.valid_from or time.valid_to)
    over = clause.verb is not None and clause.verb.tense == "past" and not arrives and not time.valid_to
    if not time.lasts or unsettled or over:
        return []
    found = []
    for triple in triples:
        if time.valid_to or not _is_unqualified(clause):
            triple = replace(triple, cardinality="many")
        rewording = _rewording(triple.worded() if shared else triple, context, time, episode)
        implied = _implied(triple, future=kind == "plan") if triple.inferred else ""
        found.append(replace(rewording, known_relation=True, implied=implied))
    return found


def _is_unqualified(clause: Clause) -> bool:
    """Whether it gives the value and nothing else. Only then does it replace the last one outright.

    After "I also work at Orlo" or "I work at Orlo on Saturdays", the judge decides whether the old job ended.
    """
    verb, span = clause.verb, first_date(clause)
    adverbs = {token.word for token in clause.tokens if token.tag == "adverb"}
    passing = verb is not None and not verb.done and not verb.perfect and not clause.verb_is("change")
    passing = passing and bool((verb and verb.progressive) or (span and span.role == "at"))
    return adverbs <= words("grammar", "plain adverbs") and len(clause.phrases) <= 1 and not passing


def _stands_alone(context: ClauseContext) -> bool:
    """Whether the clause says the same in the third person, away from its conversation."""
    clause = context.clause
    told = any(token.tag not in {"filler", "adverb", "mark"} for token in clause.rest)
    if clause.verb is None or not (told or clause.verb.done) or not clause.wording.isdisjoint(_UNRESOLVED):
        return False
    # "We" may be a team, and another member's "we" must read as the same.
    if clause.wording & {"we", "us", "our"}:
        return False
    pronouns = [token for token in clause.tokens if token.word in {*GENDERS, "it"} and token.tag != "name"]
    resolved = not pronouns or pronouns[0] in clause.subject or _has_antecedent(pronouns[0], clause)
    return resolved and all(token.tag in {"date", "filler", "adverb", "mark"} for token in clause.lead)


def _has_antecedent(pronoun: Token, clause: Clause) -> bool:
    """A pronoun can stay as it is if what it stands for comes earlier in the same clause."""
    before = clause.tokens[: clause.tokens.index(pronoun)]
    return any(token.tag in {"noun", "name"} or token.word in GENDERS for token in before)


def _implied(triple: Triple, future: bool) -> str:
    verb, _, rest = triple.relation.partition(" ")
    told = f"will {verb.removesuffix('s')}" if future else verb
    return f"{triple.subject.text} {told} {rest} {triple.object_text}."


def _rewording(triple: Triple, context: ClauseContext, time: When, episode: Episode) -> Rewording:
    clause = context.clause
    claim = ExtractedClaim(
        episode=episode.id,
        subject=triple.subject,
        relation=triple.relation,
        object=triple.object,
        text=triple.text or sentence(clause, context.names),
        quote=_quote(clause),
        cardinality=triple.cardinality if time.lasts else "event",
        valid_from=time.valid_from,
        valid_to=time.valid_to,
        precision=time.precision,
        last_period=time.last_period,
        current=time.current,
    )
    return Rewording(claim)


def _quote(clause: Clause) -> str:
    text = clause.sentence.text
    placed = [token for token in clause.tokens if token.end]
    if len(text) <= _MAX_QUOTE_LENGTH or not placed:
        return text
    return text[min(token.start for token in placed) : max(token.end for token in placed)]
