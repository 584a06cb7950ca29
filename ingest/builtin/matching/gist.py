"""What the matcher compares in a claim and a fact."""

import re
from dataclasses import dataclass
from typing import Literal

from hitherto.graph.records import Claim, Fact
from hitherto.ingest.builtin.grammar.morphology import root
from hitherto.ingest.builtin.grammar.phrases import is_companion
from hitherto.ingest.builtin.lexicon import sections
from hitherto.ingest.builtin.relations import known_relation
from hitherto.ingest.builtin.topics import content_words, topics

Shape = Literal["email", "number", "name", "words"]

_DATE = re.compile(
    r"\b(?:on|in|since|until|from|as of) (?:the week of )?(?:\d{1,2} )?(?:[A-Za-z]{3,9} )?(?:19|20)\d\d\b"
)
_NAME = re.compile(r"\b[A-Z][\w'-]*")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")


@dataclass(frozen=True, slots=True)
class Gist:
    subject_id: str
    owner: str  # the "Ana" of "Ana's car", or the subject itself
    thing: frozenset[str]  # the words of the subject, less its owner
    relation: str
    verb: str
    text: str  # without the owner and the dates
    words: frozenset[str]
    held: frozenset[str]  # the words of the object
    names: frozenset[str]
    numbers: frozenset[str]
    topics: frozenset[str]
    slot: str  # the relation, if it is a common one that holds one object
    shape: Shape

    @property
    def of_companion(self) -> bool:
        return any(map(is_companion, self.thing))


def gist(record: Claim | Fact) -> Gist:
    owner, owns, thing = record.subject.partition("'s ")
    text = _DATE.sub("", record.text).replace(f"{owner}'s", "").replace(owner, "").strip(" .:")
    names, numbers = names_in(text), frozenset(_NUMBER.findall(text))
    relation, cardinality = known_relation(record.relation)
    slot = relation if cardinality == "single" else ""
    said = topics(f"{_NAME.sub('', text)} {record.relation}") | ({relation} & sections("topics").keys())
    return Gist(
        subject_id=record.subject_id,
        owner=owner,
        thing=frozenset(content_words(thing if owns else owner)),
        relation=relation,
        verb=root(relation.removeprefix("is ").removeprefix("was ").partition(" ")[0]),
        text=text,
        words=frozenset(content_words(f"{text} {record.relation} {record.object}")),
        held=frozenset(content_words(record.object)),
        names=names,
        numbers=numbers,
        topics=frozenset({slot} if slot in sections("topics") else said),
        slot=slot,
        shape=_shape(record.object, names, numbers),
    )


def names_in(text: str) -> frozenset[str]:
    return frozenset(content_words(" ".join(_NAME.findall(text))))


def numbers_in(text: str) -> frozenset[str]:
    return frozenset(_NUMBER.findall(text))


def _shape(object: str, names: frozenset[str], numbers: frozenset[str]) -> Shape:
    if "@" in object:
        return "email"
    if names_in(object) and not object[0].isdigit():
        return "name"
    return "number" if numbers else "name" if names else "words"
