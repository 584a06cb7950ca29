"""Finds the subject, relation and object in a clause."""

from dataclasses import dataclass, replace

from hitherto.graph.records import Cardinality
from hitherto.ingest.builtin.cast import Cast, value
from hitherto.ingest.builtin.grammar.clauses import Clause
from hitherto.ingest.builtin.grammar.morphology import third_person
from hitherto.ingest.builtin.grammar.tokens import spell
from hitherto.ingest.builtin.relations import known_relation
from hitherto.ingest.extractor import Name


@dataclass(frozen=True, slots=True)
class Triple:
    subject: Name
    relation: str
    object: Name | str
    cardinality: Cardinality = "many"
    text: str = ""  # if the clause's own words will not do

    @property
    def object_text(self) -> str:
        return self.object.text if isinstance(self.object, Name) else self.object

    def worded(self) -> "Triple":
        return replace(self, text=f"{self.subject.text} {self.relation} {self.object_text}.")


@dataclass(frozen=True, slots=True)
class Scene:
    """A clause, with what its surroundings say."""

    clause: Clause
    subject: Name
    cast: Cast
    nearby: list[Clause]  # the clauses round it, itself included
    asked: str = ""  # the question that it answers

    @property
    def personal(self) -> bool:
        """Whether the subject is someone, and not something."""
        actor = self.clause.actor
        if actor is None or actor.pronoun:
            return actor is None or actor.pronoun != "it"
        return self.cast.person(actor) is not None or (actor.noun is None and self.cast.in_chat)

    @property
    def context(self) -> str:
        """The words round the clause that may tell its topic. Questions tell little, and names mislead."""
        told = [clause for clause in self.nearby if clause.real]
        return (
            spell(token for clause in told for token in clause.tokens if token.tag != "name")
            + f" {self.asked}"
        )

    def hints(self, markers: str) -> bool:
        return any(clause.says(markers) for clause in self.nearby if clause.real)


def slot(subject: Name, relation: str, object: Name | str) -> Triple:
    name, cardinality = known_relation(relation)
    return Triple(subject, name, object, cardinality)


def plain(scene: Scene) -> Triple:
    """The verb as the relation, and what follows as the object."""
    clause, verb = scene.clause, scene.clause.verb
    rest = [token for token in clause.rest if token.tag not in {"date", "filler", "mark"}]
    phrases = [phrase for phrase in clause.phrases if not phrase.pronoun]
    start = rest.index(phrases[0].tokens[0]) if phrases else len(rest)
    between = [token for token in rest[:start] if token.tag not in {"adverb", "pronoun"}]
    if verb is None or not phrases or len(between) > 3:
        object: Name | str = spell([token for token in rest if token.tag != "adverb"][:12])
        between = []
    else:
        object = value(phrases[0])
    relation = " ".join([_verb_words(clause), *(token.word for token in between)])
    return Triple(scene.subject, known_relation(relation)[0], object or relation)


def _verb_words(clause: Clause) -> str:
    verb = clause.verb
    if verb is None:
        return "reports"
    if verb.passive:
        told = f"{'was' if verb.done else 'is'} {verb.main.word}"
    elif (
        verb.done and verb.main.form != "ing" and verb.phase != "begins" and verb.lemma not in {"be", "have"}
    ):
        told = verb.main.word
    else:
        told = third_person(verb.lemma)
    return f"not {told}" if verb.negated else told
