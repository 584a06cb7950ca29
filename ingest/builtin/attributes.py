"""Clauses that give the value of an attribute: "my dentist is Dr Roy", "the rent went up to 900"."""

from dataclasses import replace

from hitherto.ingest.builtin.cast import entity, label, value
from hitherto.ingest.builtin.grammar.phrases import Phrase, is_companion, noun_phrases
from hitherto.ingest.builtin.grammar.tokens import Token, spell
from hitherto.ingest.builtin.lexicon import words
from hitherto.ingest.builtin.relations import known_relation
from hitherto.ingest.builtin.triples import Scene, Triple, slot
from hitherto.ingest.extractor import Name


def contact(scene: Scene) -> list[Triple]:
    """An email address or a phone number tells its own relation."""
    clause = scene.clause
    found = [t.text for t in clause.rest if t.tag == "contact" and not t.text.startswith("http")]
    if not found or not scene.cast.in_chat or clause.actor and (clause.actor.owner or clause.actor.name):
        return []
    if not (clause.wording & {"me", "my", "i", "us", "new"} or scene.hints("instead")):
        return []
    relation = "email" if "@" in found[-1] else "phone number"
    kind = next((f"{word} " for word in ("work", "office", "billing") if word in clause.wording), "")
    text = f"{scene.cast.speaker.text}'s {kind}{relation} is {found[-1]}."
    return [Triple(scene.cast.speaker, kind + relation, found[-1], "single", text)]


def stated(scene: Scene) -> list[Triple]:
    """ "My desk is 14", "the deadline for Mossgate is 3 May", and the other way round."""
    clause, verb = scene.clause, scene.clause.verb
    if verb is None or verb.lemma not in {"be", "call", "name", "become", "remain", "set"}:
        return []
    left, right = noun_phrases(clause.subject), clause.phrases
    if not left or not right or (verb.lemma in {"call", "name", "set"} and not verb.passive):
        return []
    if not right[0].preposition and right[0].noun and right[0].definite:
        person = scene.cast.antecedent(left[0].pronoun)
        if person and person.named and is_companion(right[0].head):
            return _attribute(scene, right, Phrase((Token(person.name.text, tag="name"),)))
        if _is_name(left[0]):
            return _attribute(scene, right, left[0])
    about_someone = is_companion(left[0].head) and (right[0].preposition or not _is_name(right[0]))
    if left[0].noun is None or about_someone or left[0].core[-1].tag == "number":
        return []
    given = right[0].name or right[0].number or right[0].core[-1].tag == "contact"
    given = given and clause.rest.index(right[0].tokens[0]) <= 3 and clause.rest[0].tag != "to"
    usual = known_relation(label(left[0]).lower())[1] == "single" and clause.after("", "by") is right[0]
    usual = usual and left[0].head not in words("nouns", "vague") - {"job"} and left[0].owner is not None
    return _attribute(scene, left, right[0]) if given or usual else []


def listed(scene: Scene) -> list[Triple]:
    """A line of a document such as "Owner: Dana Wolfe"."""
    clause, phrases = scene.clause, scene.clause.phrases
    if clause.verb or scene.cast.in_chat or not scene.cast.topic or len(phrases) != 2:
        return []
    colon = clause.rest[len(phrases[0].tokens) :][:1]
    if spell(colon) != ":" or phrases[0].number or not (phrases[1].name or phrases[1].number):
        return []
    told = spell(clause.rest[len(phrases[0].tokens) + 1 :])
    text = f"The {phrases[0].text.lower()} of {scene.cast.topic.text} is {told}."
    return [replace(triple, text=text) for triple in _attribute(scene, phrases[:1], phrases[1])]


def changed(scene: Scene) -> list[Triple]:
    """ "I swapped my car for a Tessiko", "the rent went up to 900", "Ines took over as chair"."""
    clause = scene.clause
    if clause.verb_is("replace") == "take over" or clause.verb and clause.verb.lemma in {"appoint", "elect"}:
        role = clause.after("as") or next(iter(clause.phrases), None)
        if role is None or role.noun is None or clause.actor is None or not _is_name(clause.actor):
            return []
        return _attribute(scene, clause.phrases[clause.phrases.index(role) :], clause.actor)
    new = new_value(scene)
    if not clause.verb_is("replace") or new is None or not (new.name or new.number):
        return []
    thing = clause.after("")
    if thing and thing.pronoun == "it":
        thing = scene.cast.thing
    things = [thing] if thing else [] if scene.personal else noun_phrases(clause.subject)
    if (
        not things
        or things[0].noun is None
        or things[0].head in words("nouns", "vague") - {"job", "plan", "number"}
    ):
        return []
    if clause.verb and clause.verb.lemma in {"move", "migrate", "port", "shift", "transfer"} and new.name:
        # What is moved is somewhere new, but is not itself something new.
        return [] if known_relation(things[0].head)[1] == "many" else _attribute(scene, things, new)
    return _attribute(scene, things, new)


def new_value(scene: Scene) -> Phrase | None:
    clause = scene.clause
    exchanged = clause.verb and clause.verb.lemma in {"swap", "trade", "exchange", "replace"}
    order = ("for", "with", "by", "to") if exchanged else ("to", "onto", "into", "at", "with")
    return next(filter(None, map(clause.after, order)), None)


def _is_name(phrase: Phrase) -> bool:
    return phrase.name is not None and phrase.noun is None


def _attribute(scene: Scene, phrases: list[Phrase], given: Phrase) -> list[Triple]:
    """`phrases` name the attribute, and perhaps what it belongs to."""
    attribute, noun = phrases[0], phrases[0].noun
    if noun is None or any(token.word in words("nouns", "former") for token in attribute.core):
        return []
    owner, qualifier = _owner(scene, phrases)
    if owner is None:
        return []
    relation = label(attribute).lower()
    if attribute.core[-1] is noun:
        relation = relation.removesuffix(noun.word) + noun.lemma
    held = entity(given.name.text) if given.name and not given.number else _amount(scene, given)
    if noun.lemma == "name" and (named := _naming(scene, attribute, held)):
        return named
    if relation in {"job", "work"} and given.name:
        relation = "works at"
    triple = slot(owner, f"{relation} {qualifier}".strip(), held)
    plural = noun.plural and not scene.clause.verb_is("replace")
    return [replace(triple, cardinality="many" if plural or not is_single(relation) else "single")]


def is_single(attribute: str) -> bool:
    """Whether one has one of these at a time."""
    head = attribute.rpartition(" ")[2]
    if attribute.startswith(("favourite ", "favorite ", "main ", "primary ", "only ", "preferred ")):
        return True
    if is_companion(head):
        return head in words("nouns", "sole") or (head != attribute and head in words("nouns", "occupations"))
    return head not in words("nouns", "plural by nature")


def _owner(scene: Scene, phrases: list[Phrase]) -> tuple[Name | None, str]:
    """Whose attribute it is, and the words that tell it from others of its kind."""
    attribute, cast = phrases[0], scene.cast
    of = next(
        (p for p in phrases[1:2] if p.preposition in {"of", "for", "at", "on", "in"} and not p.pronoun), None
    )
    if attribute.owner:
        return cast.refer(attribute.owner), f"{of.preposition} {label(of).lower()}" if of else ""
    if of and (of.name or of.owner):
        return cast.refer(of), ""
    if attribute.determiner not in {"the", ""}:
        return None, ""
    return cast.speaker, f"{of.preposition} {label(of).lower()}" if of else ""


def _amount(scene: Scene, given: Phrase) -> Name | str:
    if given.number and given.noun is None and given.name is None:
        return spell(given.core)
    return value(given)


def _naming(scene: Scene, attribute: Phrase, name: Name | str) -> list[Triple]:
    """ "Her name is Nockle" tells who the cat is."""
    whose = attribute.owner
    person = (scene.cast.antecedent(whose.pronoun) or scene.cast.person(whose)) if whose else None
    if person is None or person.owner is None or not isinstance(name, Name):
        return []
    return [introduction(person.owner, person.role, name)]


def introduction(owner: Name, role: str, name: Name) -> Triple:
    triple = slot(owner, role.lower(), name)
    text = f"{name.text} is {owner.text}'s {role}."
    return replace(triple, cardinality="single" if is_single(role.lower()) else "many", text=text)
