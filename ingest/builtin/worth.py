"""Whether a clause that fits no known relation still says something worth keeping."""

from hitherto.ingest.builtin.cast import FIRST_PERSON, GENDERS
from hitherto.ingest.builtin.grammar.clauses import Clause
from hitherto.ingest.builtin.grammar.phrases import Phrase
from hitherto.ingest.builtin.lexicon import words
from hitherto.ingest.builtin.timing import Aspect, first_date
from hitherto.ingest.builtin.triples import Scene

_HEARER = {"you", "your", "yours", "yourself"}
_CHANGED = {"these days", "nowadays", "instead", "from now on"}
_POINTING = {"this", "that", "these", "those", "such"}


def is_worth_keeping(scene: Scene, kind: Aspect) -> bool:
    clause, verb = scene.clause, scene.clause.verb
    if not clause.wording.isdisjoint(_HEARER) or _dangles(clause):
        return False
    specific = any(t.tag in {"name", "number", "contact"} for t in clause.rest)
    if verb is None:
        short = 1 < len(clause.rest) < 9 and all(token.tag != "verb" for token in clause.rest)
        return specific and short and (clause.says("instead") or "now" in clause.wording)
    if verb.negated and not _is_telling_denial(clause):
        return False
    if verb.lemma in words("verbs", "feelings") and verb.passive:
        return False
    if any(t.word == "can" for t in verb.tokens) and verb.lemma not in words("verbs", "abilities"):
        return False
    own = scene.personal or bool(clause.actor and clause.actor.owner)
    if own and not clause.wording.isdisjoint(_CHANGED) and _has_substance(clause):
        return not clause.verb_is("passing")
    if not scene.personal:
        return _of_thing(scene, specific)
    dated = any(token.tag == "date" for token in clause.tokens)
    if kind == "plan" or clause.verb_is("intend"):
        return (specific or dated or verb.lemma == "plan") and (specific or _has_substance(clause))
    if verb.lemma == "be":
        return _describes(clause, specific)
    if clause.verb_is("passing") and not _is_literal(clause, specific, dated):
        return False
    if verb.lemma == "live" or "new job" in clause.wording:
        return bool(clause.phrases) and clause.phrases[0].head not in {"life", "moment", "world", "dream"}
    return specific or _has_substance(clause) or (dated and verb.done) or _is_pastime(clause)


def _dangles(clause: Clause) -> bool:
    """Whether it leans on something that was said, or shown, elsewhere."""
    first = clause.phrases[0] if clause.phrases else None
    if first is None or first.name:
        return False
    if first.pronoun:
        told = any(p.name for p in clause.phrases) or not clause.wording.isdisjoint(_CHANGED)
        return first.pronoun not in {*FIRST_PERSON, *GENDERS} and not told
    anchored = any(token.tag in {"name", "date"} for token in clause.tokens)
    points = first.determiner in _POINTING or not clause.wording.isdisjoint({"following", "like this"})
    return points and not (anchored and clause.verb and clause.verb.done)


def _is_telling_denial(clause: Clause) -> bool:
    verb = clause.verb
    assert verb is not None
    if "never" in clause.wording:
        return verb.perfect and verb.lemma != "be" or clause.after("to") is not None
    habits = {
        "eat",
        "drink",
        "drive",
        "own",
        "speak",
        "smoke",
        "use",
        "like",
        "have",
        "play",
        "wear",
        "work",
        "live",
    }
    return verb.tense == "present" and not verb.perfect and verb.lemma in habits


def _of_thing(scene: Scene, specific: bool) -> bool:
    clause, actor = scene.clause, scene.clause.actor
    assert clause.verb is not None and actor is not None
    if clause.verb.tense == "future" and not specific or clause.verb_is("passing") and not specific:
        return False
    identified = actor.name is not None or actor.core[-1].tag == "number"
    if not scene.cast.in_chat:
        return specific or (identified or actor.pronoun in {"it", "i"}) and _has_substance(clause)
    if actor.owner and clause.verb.lemma == "be" and clause.rest:
        aims = actor.head in {"goal", "dream", "plan", "aim", "job"} and clause.rest[0].tag == "to"
        if (aims and _has_substance(clause)) or clause.rest[0].word in words("nouns", "colours"):
            return True
    if actor.head in words("nouns", "vague") and not identified:
        return specific and actor.owner is not None
    if actor.owner and any(t.tag == "name" for t in clause.subject) and first_date(clause):
        return True
    if identified:
        return (
            specific
            or (clause.verb.lemma != "be" or clause.phrases[:1] and clause.phrases[0].preposition)
            and _has_substance(clause)
        )
    happened = (
        actor.owner is not None and clause.verb.done and clause.verb.lemma not in {"be", "have", "make"}
    )
    kept = (
        actor.owner is not None
        and clause.verb.lemma == "be"
        and clause.after("in", "at")
        and _has_substance(clause)
    )
    return specific or bool(kept) or (happened and any(token.tag == "date" for token in clause.tokens))


def _describes(clause: Clause, specific: bool) -> bool:
    said = [token for token in clause.rest if token.tag not in {"adverb", "filler", "date"}]
    if not said:
        return False
    if any(
        token.word in words("nouns", "traits") or token.word in words("nouns", "marital")
        for token in said[:2]
    ):
        return True
    if said[0].word in words("nouns", "tastes"):
        return specific or _has_substance(clause)
    if said[0].tag in {"adjective", "verb"} and clause.after("") is None:
        return specific and any(token.tag in {"number", "date"} for token in clause.rest)
    if said[0].tag == "preposition":
        return specific or (
            said[0].word in {"on", "in"} and _is_concrete(clause.phrases[0]) if clause.phrases else False
        )
    of_speaker = clause.actor is not None and clause.actor.pronoun in {"i", "we"}
    role = clause.after("")
    return role is not None and (specific or _is_concrete(role)) and (of_speaker or not _is_praise(role))


def _is_praise(role: Phrase) -> bool:
    return any(token.word in words("nouns", "praise") for token in role.tokens)


def _is_literal(clause: Clause, specific: bool, dated: bool) -> bool:
    """Whether a verb that is mostly of the mind tells of a deed here: "saw Dune on Friday"."""
    verb = clause.verb
    assert verb is not None
    if verb.lemma not in words("verbs", "also deeds"):
        return False
    return specific or (verb.done and (dated or _has_substance(clause)) and verb.lemma not in {"say", "tell"})


def _is_pastime(clause: Clause) -> bool:
    """ "I love hiking", "I smoke"."""
    verb = clause.verb
    assert verb is not None
    doing = [token.lemma for token in clause.rest[:2] if token.form == "ing"] or [verb.lemma]
    return doing[0] in words("verbs", "pastimes")


def _has_substance(clause: Clause) -> bool:
    return any(map(_is_concrete, clause.phrases[:2]))


def _is_concrete(phrase: Phrase) -> bool:
    return phrase.noun is not None and phrase.head not in words("nouns", "vague")
