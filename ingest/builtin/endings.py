"""Clauses that say that something is over."""

from dataclasses import dataclass

from hitherto.ingest.builtin.cast import FIRST_PERSON, GENDERS
from hitherto.ingest.builtin.grammar.clauses import Clause
from hitherto.ingest.builtin.grammar.phrases import Phrase, noun_phrases
from hitherto.ingest.builtin.grammar.tokens import Token, spell
from hitherto.ingest.builtin.lexicon import pairs, words
from hitherto.ingest.builtin.triples import Scene
from hitherto.ingest.extractor import Name


@dataclass(frozen=True, slots=True)
class Ending:
    subject: Name
    verb: str  # in its dictionary form, with its particles
    target: str  # what is over, in words


def is_denial(clause: Clause) -> bool:
    """Whether the clause, put positively, is what has ended: "I no longer drive", "I stopped smoking"."""
    verb = clause.verb
    if verb is None:
        return False
    if verb.phase == "stops":
        return not verb.negated
    ceased = clause.wording & {"no longer", "no more"} or (verb.negated and clause.says("no longer"))
    return bool(ceased) and verb.tense != "past"


def endings(scene: Scene) -> list[Ending]:
    clause, verb = scene.clause, scene.clause.verb
    if verb is None:
        return _fragment(scene)
    if verb.negated or verb.phase or clause.verb_is("end nothing") or not _is_accomplished(clause):
        return []
    return _of_couple(scene) or _of_object(scene) or _of_subject(scene)


def replaced(scene: Scene) -> list[Ending]:
    """What a change names as the old value: "from A to B", "B instead of A", "swapped A for B"."""
    clause = scene.clause
    olds = []
    for phrase in clause.phrases:
        before = spell(clause.rest[: clause.rest.index(phrase.tokens[0])][-2:]).lower()
        if before in {"instead of", "rather than", "place of"}:
            olds.append(phrase)
    if clause.verb and clause.verb_is("replace"):
        exchanged = clause.verb.lemma in {"swap", "trade", "exchange", "replace", "succeed", "supersede"}
        olds += filter(None, [clause.after("from"), clause.after("") if exchanged else None])
        olds += [clause.actor] if exchanged and clause.verb.passive and clause.actor else []
    return [Ending(scene.subject, "replace", old.text) for old in olds if not old.pronoun and not old.owner]


def _is_accomplished(clause: Clause) -> bool:
    verb = clause.verb
    assert verb is not None
    dated = any(token.date for token in clause.tokens)
    unmarked = verb.main.word in {"quit", "cut", "shut", "split", "let", "put"} and verb.tense == "present"
    if verb.tense == "past" and verb.progressive:
        return False
    return (
        verb.done
        or unmarked
        or verb.passive
        and verb.tense == "present"
        or verb.lemma == "be"
        or (dated and (verb.progressive or verb.tense == "future"))
    )


def _fragment(scene: Scene) -> list[Ending]:
    clause = scene.clause
    said = [token for token in clause.rest if token.tag not in {"filler", "date"}]
    size = 1 if said and said[0].word == "no longer" else 2
    opening = spell(said[:size]).lower()
    if opening in {"no more", "no longer", "done with", "finished with"} and 0 < len(said) - size < 5:
        return [Ending(scene.subject, "end", _words(said[size:]))]
    return []


def _of_couple(scene: Scene) -> list[Ending]:
    """ "Sam and I broke up"."""
    clause = scene.clause
    verb = next((f for f in clause.verb_forms if pairs("verbs", "leave by default").get(f) == "partner"), "")
    parties = noun_phrases(clause.subject)
    if (
        not verb
        or not (len(parties) == 2 or parties and parties[0].pronoun in {"we", "they"})
        or clause.after("")
    ):
        return []
    others = [party for party in parties if party.pronoun not in FIRST_PERSON]
    subject = scene.cast.speaker if len(others) < len(parties) else scene.subject
    return [Ending(subject, verb, others[-1].text if others else "partner")]


def _of_object(scene: Scene) -> list[Ending]:
    clause = scene.clause
    verb = max(clause.verb_is("end"), clause.verb_is("may end"), key=len)
    if not verb or clause.verb is None or (clause.verb.passive and not scene.personal):
        return []
    objects = [
        p for p in clause.phrases if p.tokens[0].word not in verb.split() and _is_object(clause, p, verb)
    ]
    if not objects:
        return _by_default(scene)
    first = objects[0]
    if first.pronoun in FIRST_PERSON:  # "they fired me"
        default = pairs("verbs", "leave by default").get(verb)
        return [Ending(scene.cast.speaker, verb, default)] if default else []
    target = _target(scene, first)
    return [Ending(scene.subject, verb, target)] if target else []


def _is_object(clause: Clause, phrase: Phrase, verb: str) -> bool:
    before = [
        t
        for t in clause.rest[: clause.rest.index(phrase.tokens[0])]
        if t.tag not in {"adverb", "date", "filler"}
    ]
    extra = [token.word for token in before if token.word not in verb.split()]
    if verb in words("verbs", "may end") or verb in {"stop", "kick", "go off", "be off", "be over"}:
        return not extra
    return len(extra) < 2 and set(extra) <= {
        "of",
        "from",
        "with",
        "as",
        "on",
        "at",
        "to",
        "off",
        "up",
        "out",
        "by",
    }


def _target(scene: Scene, phrase: Phrase) -> str:
    """An indefinite thing is new to the conversation, so no fact about it can end."""
    clause, cast = scene.clause, scene.cast
    if phrase.pronoun:
        name = cast.pronoun(phrase.pronoun) if phrase.pronoun in GENDERS else None
        thing = cast.thing if phrase.pronoun in {"it", "them", "that"} else None
        return name.text if name else thing.text if thing else ""
    if phrase.determiner in {"a", "an", "some", "another", "no"} or (
        phrase.number and phrase.core[0] is phrase.number
    ):
        return ""
    following = clause.phrases[clause.phrases.index(phrase) + 1 :][:1]
    detail = [
        p
        for p in following
        if p.preposition in {"at", "of", "to", "with", "in", "as"} and (p.name or p.preposition == "of")
    ]
    sold_to = clause.verb is not None and clause.verb.lemma in {"sell", "give", "donate", "return", "lose"}
    detail = [p for p in detail if not (sold_to and p.preposition == "to")]
    owner = phrase.owner.text if phrase.owner and not phrase.owner.pronoun else ""
    return " ".join(filter(None, [owner, phrase.text, *(f"{p.preposition} {p.text}" for p in detail)]))


def _by_default(scene: Scene) -> list[Ending]:
    clause = scene.clause
    defaults = pairs("verbs", "leave by default")
    verb = next((form for form in clause.verb_forms if form in defaults), "")
    gerund = next((token for token in clause.rest[:3] if token.form == "ing"), None)
    if gerund and clause.verb_is("end") and clause.verb and not clause.verb.passive:
        return [
            Ending(
                scene.subject,
                clause.verb_is("end") or "end",
                _words(clause.rest[clause.rest.index(gerund) :]),
            )
        ]
    if not verb or not scene.personal or (verb == "leave" and clause.rest and not clause.says("for good")):
        return []
    return [Ending(scene.subject, verb, defaults[verb])]


def _of_subject(scene: Scene) -> list[Ending]:
    """ "The lease ran out", "Pumblet died", "the van has been sold"."""
    clause, verb = scene.clause, scene.clause.verb
    assert verb is not None
    if scene.personal and (left := _by_default(scene)) and verb.passive:
        return left
    if clause.actor and clause.actor.owner and (what := pairs("nouns", "partings").get(clause.actor.head)):
        whose = scene.cast.refer(clause.actor.owner)
        return [Ending(whose, "end", what)] if whose and (verb.done or "final" in clause.wording) else []
    if verb.lemma == "be" and clause.rest and (state := pairs("verbs", "free of").get(_last_word(clause))):
        return [Ending(scene.subject, "end", state)]
    passive = (clause.verb_is("end") or clause.verb_is("may end")) if verb.passive else ""
    gone = (
        "be gone"
        if verb.main.word == "gone" and not clause.phrases and all(t.tag != "adjective" for t in clause.rest)
        else ""
    )
    ceases = (
        passive
        or gone
        or ("" if clause.after("") and " " not in clause.verb_is("cease") else clause.verb_is("cease"))
    )
    actor = clause.actor
    if (
        not ceases
        or actor is None
        or actor.pronoun in FIRST_PERSON
        or (verb.lemma == "be" and clause.phrases)
    ):
        return []
    target = _target(scene, actor) if actor.pronoun else _words(clause.subject)
    return [Ending(scene.subject, ceases, target)] if target else []


def _last_word(clause: Clause) -> str:
    said = [token.word for token in clause.rest if token.tag not in {"adverb", "date", "filler"}]
    return " ".join(said)


def _words(tokens: list[Token]) -> str:
    kept = [
        token for token in tokens if token.tag not in {"date", "filler", "adverb", "possessive", "determiner"}
    ]
    return spell(kept[:8])
