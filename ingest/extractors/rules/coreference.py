"""Who and what a passage speaks of, so that "she", "it" and "my sister" can be given names."""

import re
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from hitherto.ingest.extractors.base import EntityRef
from hitherto.text.english.clauses import Clause
from hitherto.text.english.morphology import lemmas
from hitherto.text.english.noun_phrases import Phrase, is_companion, noun_phrases
from hitherto.text.english.tokens import Token, spell
from hitherto.text.lexicon import words

FIRST_PERSON = frozenset({"i", "me", "my", "mine", "myself", "we", "us", "our", "ours", "ourselves"})
GENDERS = {"he": "men", "him": "men", "his": "men", "she": "women", "her": "women"}
_REMEMBERED = 12
_LONGEST_PHRASE = 16
_VERSION = re.compile(r" v?\d+(?:\.\d+)+$")


@dataclass(frozen=True, slots=True)
class Person:
    """A person or a pet."""

    name: EntityRef
    gender: str = ""  # "men" or "women", if the words tell
    role: str = ""  # what they are to their owner: "sister", "chess coach"
    owner: EntityRef | None = None
    named: bool = True
    sentence: str = ""  # the last one that named them


class CoreferenceState:
    def __init__(self, speaker: EntityRef | None, earlier: Callable[[], Iterable[Person]] = tuple) -> None:
        """`earlier` gives the people of the turns before, latest last. It is called only at need."""
        self.in_chat = speaker is not None
        self._speaker = speaker
        self.people: deque[Person] = deque(maxlen=_REMEMBERED)
        self._thing: EntityRef | None = None  # what "it" means in a document
        self.topic: EntityRef | None = None  # the first thing named
        self.hearers: set[str] = set()  # the names of the others in the conversation
        # Whom the last clause ended on, as in "a present for my son Tom". A remark with no subject goes on
        # about them. After a request, even "just moved to York" does.
        self.introduced: EntityRef | None = None
        self.asked_about: EntityRef | None = None
        self._earlier = earlier

    @property
    def speaker(self) -> EntityRef:
        """Who "we" are, and whose "the budget" is. A document speaks for the thing that it is about."""
        return self._speaker or self.topic or EntityRef("The author")

    def refer(self, phrase: Phrase) -> EntityRef | None:
        """The entity that a phrase stands for; None if that is unknown, or if it is nothing in particular."""
        if phrase.pronoun:
            return self.pronoun(phrase.pronoun)
        if is_user(phrase):
            return self._speaker or EntityRef("User", "person")
        if person := self.person(phrase):
            return person.name
        if _is_tangled(phrase):
            return None
        if phrase.name and not (phrase.owner and (phrase.noun or phrase.determiner == "my")):
            return entity(phrase.text)
        if phrase.owner:
            owner = self.refer(phrase.owner)
            return EntityRef(f"{owner.text}'s {label(phrase)}") if owner else None
        numbered = phrase.noun is not None and phrase.core[-1].tag == "number"
        return EntityRef(phrase.text) if numbered or phrase.determiner == "the" else None

    def pronoun(self, word: str) -> EntityRef | None:
        if word in FIRST_PERSON:
            return self.speaker
        if word in {"it", "its"}:
            return self._thing
        person = self.antecedent(word)
        return person.name if person else None

    def antecedent(self, pronoun: str) -> Person | None:
        if pronoun not in GENDERS:
            return None
        return _latest(self.people, GENDERS[pronoun]) or _latest(self._earlier(), GENDERS[pronoun])

    def introduced_by(self, pronoun: str) -> str:
        """The sentence that named the person whom this pronoun means; "" if there is none."""
        person = self.antecedent(pronoun)
        return person.sentence if person else ""

    def person(self, phrase: Phrase) -> Person | None:
        """The person or pet in "my sister", "my sister Ana" or "a cat called Tom"."""
        noun, name = phrase.noun, phrase.name
        if noun is None or noun.plural or not is_companion(noun.lemma) or _is_tangled(phrase):
            return None
        owner = self.refer(phrase.owner) if phrase.owner else None
        role = label(Phrase(phrase.tokens[: phrase.tokens.index(noun) + 1]))
        gender = next((kind for kind in ("women", "men") if noun.lemma in words("nouns", kind)), "")
        if name and (name.start > noun.start or phrase.tokens[0] is name) and phrase.core[-1] is name:
            kind = "animal" if noun.lemma in words("nouns", "animals") else "person"
            return Person(entity(name.text, kind), gender, role, owner)
        own = phrase.determiner in {"a", "an"} or (self.in_chat and gender and len(phrase.tokens) == 1)
        whose = owner or (self.speaker if own else None)
        if whose is None:
            return None
        return self._relative(whose, role, gender) or Person(
            EntityRef(f"{whose.text}'s {role}"), gender, role, whose, named=False
        )

    def _relative(self, owner: EntityRef, role: str, gender: str) -> Person | None:
        """ "My wife" is the one who was named a moment ago. "My friend" may well be another."""
        known = [*self._earlier(), *self.people] if gender else []
        fitting = {p.name.text: p for p in known if p.named and (p.owner, p.role) == (owner, role)}
        return fitting.popitem()[1] if len(fitting) == 1 else None

    def meet(self, clause: Clause) -> None:
        """Take note of a clause, once it has been read."""
        phrases = noun_phrases(clause.tokens)
        # A pronoun most often means the subject, so that is noted last.
        for phrase in sorted(phrases, key=lambda phrase: phrase == clause.actor):
            if person := self._person_in(phrase, clause):
                self._add(replace(person, sentence=clause.sentence.text), clause)
        last = self.person(phrases[-1]) if phrases and phrases[-1].tokens[-1] is clause.tokens[-1] else None
        if clause.subject or last:
            self.introduced = last.name if last and last.named and not clause.subject else None
            self.asked_about = self.introduced if not clause.real else None
        if self.topic is None and any(map(_is_about_user, phrases[:1])):
            self.topic = EntityRef("User", "person")
        first = next((p for p in (phrases[:1] if clause.verb else phrases) if p.name), None)
        if self.topic is None and first and first.name and not (clause.verb and first.preposition):
            self.topic = entity(_VERSION.sub("", first.name.text))
        # In chat, "it" is too often something else than the last subject.
        if not self.in_chat and clause.actor and clause.actor.pronoun != "it":
            self._thing = self.refer(clause.actor) if clause.actor.name else None

    def _person_in(self, phrase: Phrase, clause: Clause) -> Person | None:
        if _is_about_user(phrase):
            return Person(self._speaker or EntityRef("User", "person"))
        if (
            phrase.determiner in {"a", "an"}
            and not phrase.name
            and (phrase.preposition or not _is_had(clause))
        ):
            return None  # "I watched a dentist" does not make him the speaker's dentist
        return self.person(phrase) or self._named(phrase, clause)

    def _named(self, phrase: Phrase, clause: Clause) -> Person | None:
        """A bare name may be a person's, unless it is a place or the hearer's."""
        if phrase.name is None or len(phrase.tokens) > 1 or phrase.name.title:
            return None
        if phrase.preposition not in {"", "with", "from", "by", "for"}:
            return None
        if not clause.verb and " " not in phrase.name.text:
            return None
        title = phrase.name.word.split()[0]
        gender = next((kind for kind in ("women", "men") if title in words("nouns", kind)), "")
        return Person(entity(phrase.name.text), gender)

    def _add(self, person: Person, clause: Clause) -> None:
        last = self.people[-1] if self.people else None
        same = next((known for known in self.people if known.name.text == person.name.text), None)
        if same:
            person = replace(same, sentence=person.sentence)
        elif (
            last
            and last.named != person.named
            and not (last if last.named else person).role
            and clause.verb
            and clause.verb.lemma in {"be", "call", "name"}
        ):
            # "My sister is Ana" speaks of one person.
            described, named = (person, last) if last.named else (last, person)
            person = replace(described, name=named.name, named=True)
            self.people.pop()
        self.people.append(person)


def is_user(phrase: Phrase) -> bool:
    """An agent's notes call the person that they are about "the user"."""
    return spell(phrase.tokens).lower() in {"user", "the user"}


def _is_about_user(phrase: Phrase) -> bool:
    return is_user(phrase) or bool(phrase.owner and is_user(phrase.owner) and phrase.head == "name")


def _is_had(clause: Clause) -> bool:
    return clause.verb is not None and clause.verb.lemma in {"have", "get", "own", "adopt", "be"}


def _is_tangled(phrase: Phrase) -> bool:
    """Nobody follows a longer chain than "my sister's son's teacher's dog"."""
    return len(phrase.tokens) > _LONGEST_PHRASE or sum(token.tag == "'s" for token in phrase.tokens) > 3


def _latest(people: Iterable[Person], gender: str) -> Person | None:
    fitting = [person for person in people if person.gender in {gender, ""}]
    return max(
        reversed(fitting), key=lambda person: (person.gender == gender, bool(person.role)), default=None
    )


def entity(text: str, type: str = "") -> EntityRef:
    """A name, which can be found again by its first word if that is no ordinary word."""
    first, *others = text.split()
    if others and others[-1].lower() in words("nouns", "organisations"):
        type = type or "organisation"
    is_title = first.lower() in words("grammar", "abbreviations")
    proper = len(others) in {1, 2} and all(word.istitle() for word in (first, *others))
    return EntityRef(text, type, (first,) if proper and not is_title and not lemmas(first.lower()) else ())


def label(phrase: Phrase) -> str:
    """What a phrase calls its thing, without words that make no difference."""
    kept: list[Token] = [token for token in phrase.core if token.word not in words("nouns", "incidental")]
    return spell(kept or phrase.core)


def value(phrase: Phrase) -> EntityRef | str:
    """A phrase as the object of a fact."""
    name = phrase.name
    if name and (phrase.core[-1] is name or phrase.noun is None):
        return entity(name.text)
    return phrase.text
