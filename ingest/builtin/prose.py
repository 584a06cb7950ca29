"""Reads a passage of English, clause by clause."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from hitherto.graph.records import Episode
from hitherto.ingest.builtin.attributes import introduction
from hitherto.ingest.builtin.cast import FIRST_PERSON, Cast
from hitherto.ingest.builtin.grammar.clauses import Clause
from hitherto.ingest.builtin.grammar.mood import is_request
from hitherto.ingest.builtin.grammar.parser import parse
from hitherto.ingest.builtin.grammar.phrases import noun_phrases
from hitherto.ingest.builtin.grammar.sentences import Sentence
from hitherto.ingest.builtin.lexicon import words
from hitherto.ingest.builtin.statements import draft, drafts
from hitherto.ingest.builtin.timing import When, settle_dates, share_dates
from hitherto.ingest.builtin.triples import Scene
from hitherto.ingest.extractor import Draft, Name

_NEARBY = 4  # clauses on either side


def read_prose(passage: Iterable[Sentence], episode: Episode, cast: Cast, asked: str = "") -> list[Draft]:
    clauses = [clause for sentence in passage for clause in parse(sentence, episode.local_time)]
    clauses = _in_earnest(clauses) if cast.in_chat else clauses
    for clause in clauses:
        settle_dates(clause, episode.local_time)
    share_dates(clauses, episode.local_time)
    found: list[Draft] = []
    for place, clause in enumerate(clauses):
        nearby = clauses[max(0, place - _NEARBY) : place + _NEARBY + 1]
        voice = (
            _quoted_voice(clauses[max(0, place - 2 * _NEARBY) : place], cast)
            if clause.sentence.quoted
            else cast
        )
        if voice is None:
            continue
        subject = _subject(clause, voice) if clause.real else None
        stated = drafts(Scene(clause, subject, voice, nearby, asked), episode) if subject else []
        found += stated
        if not any(draft.ends for draft in stated):
            found += _introductions(clause, voice, episode, stated)
        voice.meet(clause)
    return list({(d.subject.text, d.relation, d.text, d.ends): d for d in found}.values())


def _in_earnest(clauses: list[Clause]) -> list[Clause]:
    """Without what follows "pretend" or "translate this", or comes just before "only joking"."""
    kept: list[Clause] = []
    for clause in clauses:
        bidden = clause.verb is None or is_request(clause) or not clause.real or "us" in clause.wording
        if bidden and (clause.says("pretence") or clause.says("specimen")):
            break
        if clause.says("jest") and len(clause.tokens) <= 3 and not _is_followed(clause, clauses):
            del kept[-_NEARBY:]
        kept.append(clause)
    return kept


def _is_followed(clause: Clause, clauses: list[Clause]) -> bool:
    """ "I wish" takes back what was said only if it ends the sentence."""
    return "wish" in clause.wording and not clause.sentence.text.rstrip(".!) ").lower().endswith("wish")


def _quoted_voice(before: list[Clause], cast: Cast) -> Cast | None:
    """In quoted speech "I" is whoever is being quoted, if we can tell."""
    told = [clause for clause in before if not clause.sentence.quoted][-1:]
    if not told or not told[0].verb_is("reports") or not cast.people:
        return None
    own = told[0].actor is not None and told[0].actor.pronoun in FIRST_PERSON
    return None if own or not told[0].real else Cast(cast.people[-1].name)


def _subject(clause: Clause, cast: Cast) -> Name | None:
    actor = clause.actor
    if actor is None:
        has_contact = any(token.tag == "contact" for token in clause.rest)
        return cast.speaker if clause.verb is None or has_contact else None
    if clause.understood:
        return cast.speaker if cast.in_chat or (cast.topic and clause.verb and clause.verb.done) else None
    if any(
        phrase.pronoun in {"i", "me"} and not phrase.preposition for phrase in noun_phrases(clause.subject)
    ):
        return cast.speaker
    if clause.says("to me") and any(token.tag == "contact" for token in clause.rest):
        return cast.speaker
    if name := cast.refer(actor):
        return name
    # Chat drops the "my" of "rent is 900 now".
    given = any(token.tag in {"name", "number", "contact"} for token in clause.rest)
    bare = actor.determiner in {"", "all"} and not actor.pronoun and actor.noun is not None
    over = clause.verb_is("cease") or (clause.verb and clause.verb.passive and clause.verb_is("end"))
    return Name(actor.text) if bare and (given or over or "gone" in clause.wording) else None


def _introductions(clause: Clause, cast: Cast, episode: Episode, stated: list[Draft]) -> Iterator[Draft]:
    """ "My sister Ana" is a fact in itself, even inside a question."""
    if "if" in clause.link_words:
        return
    for phrase in noun_phrases(clause.tokens):
        person = cast.person(phrase)
        if person is None or not person.named or person.owner is None:
            continue
        triple = introduction(person.owner, person.role, person.name)
        bygone = any(token.word in words("nouns", "former") for token in phrase.core)
        if not any(draft.relation == triple.relation for draft in stated):
            yield draft(replace(triple, cardinality="event") if bygone else triple, clause, episode, When())
