"""Whom or what a clause is about."""

from hitherto.ingest.extractors.base import EntityRef
from hitherto.ingest.extractors.rules.coreference import FIRST_PERSON, GENDERS, CoreferenceState, is_user
from hitherto.text.english.clauses import Clause
from hitherto.text.english.noun_phrases import noun_phrases


def subjects_of(clause: Clause, names: CoreferenceState) -> list[EntityRef]:
    """Each of "Lars and Mina" is a subject. There are none if any is unknown, or nothing in particular."""
    if clause.actor is None:
        return [names.speaker] if clause.verb is None and not names.in_chat else []
    if clause.understood:
        return [names.speaker] if names.in_chat and not names.asked_about else []
    joined = "and" in {token.word for token in clause.subject}
    phrases = [p for p in noun_phrases(clause.subject) if not p.preposition] if joined else [clause.actor]
    found = [names.refer(phrase) for phrase in phrases]
    return [subject for subject in found if subject] if all(found) else []


def topic_of(clause: Clause, previous: EntityRef | None, names: CoreferenceState) -> EntityRef:
    """Whom a clause tells of, however loosely it is put. `previous` is the topic of the clause before it."""
    actor = None if clause.actor is None or clause.actor.preposition else clause.actor
    if (
        any(token.word in FIRST_PERSON for token in clause.subject if token.tag == "pronoun")
        and names.in_chat
    ):
        return (clause.understood and names.asked_about) or names.speaker
    if (
        actor
        and clause.real
        and (actor.name or actor.pronoun in GENDERS or names.person(actor) or is_user(actor))
    ):
        return names.refer(actor) or names.speaker
    if not clause.wording.isdisjoint(FIRST_PERSON):
        return names.speaker
    if named := names.introduced if not actor else None:
        return named
    if person := next(filter(None, map(names.antecedent, _pronouns_for_others(clause))), None):
        return person.name
    return previous or names.speaker


def main_topic(clauses: list[Clause], topics: dict[Clause, EntityRef], names: CoreferenceState) -> EntityRef:
    """The topic of the first clause that states something, and not of a request that leads up to it."""
    stated = [c for c in clauses if c.real and (c.subject or topics[c] != names.speaker)]
    return topics[stated[0]] if stated else names.speaker


def _pronouns_for_others(clause: Clause) -> list[str]:
    """A bare "collects stamps" leaves out a "he" or a "she"."""
    verb = clause.verb
    if verb and clause.real and not clause.subject and verb.main.form == "s" and verb.lemma != "be":
        return ["she", "he"]
    return [token.word for token in clause.tokens if token.word in GENDERS and token.tag == "possessive"]


def quoted_voice(before: list[Clause], names: CoreferenceState) -> CoreferenceState | None:
    """In quoted speech "I" is whoever is being quoted, if we can tell."""
    if not before or not names.people:
        return None
    person = names.people[-1].name
    if before[-1].verb_is("reports") and before[-1].real:
        own = before[-1].actor is not None and before[-1].actor.pronoun in FIRST_PERSON
        return None if own else CoreferenceState(person)
    senders = [
        clause.actor if clause.verb_is("reports") and clause.real else clause.after("from")
        for clause in before
    ]
    return CoreferenceState(person) if any(each and names.refer(each) == person for each in senders) else None
