"""Makes a sentence of a short answer: after "Where do you live?", "Sellowby" says "I live in Sellowby"."""

from datetime import datetime

from hitherto.ingest.builtin.grammar.morphology import past_tense, third_person
from hitherto.ingest.builtin.grammar.parser import parse
from hitherto.ingest.builtin.grammar.phrases import phrase_end
from hitherto.ingest.builtin.grammar.sentences import Sentence
from hitherto.ingest.builtin.grammar.tagger import tag
from hitherto.ingest.builtin.grammar.tokens import Token, spell, tokenize
from hitherto.ingest.builtin.lexicon import words

_OWN = {"you": "I", "your": "my", "yours": "mine"}
_WHERE = {"work": "at", "study": "at", "move": "to", "go": "to", "bank": "with", "shop": "at", "train": "at"}
_LONGEST_ANSWER = 8


def short_answer(sentence: Sentence, said: datetime) -> list[Token]:
    """The words of a reply that only names something; empty for any other reply."""
    if len(sentence.text.split()) > 2 * _LONGEST_ANSWER or sentence.text.endswith("?"):
        return []
    for clause in parse(sentence, said)[:2]:
        bare_it = clause.verb and clause.verb.lemma == "be" and spell(clause.subject) in {"it", "that"}
        tokens = [token for token in clause.rest if token.tag != "filler"]
        if (
            clause.verb and not bare_it and not (clause.understood and clause.verb.tokens[0].end == 0)
        ) or not clause.real:
            return []
        if tokens:
            names = any(
                t.tag in {"name", "number", "contact", "date"}
                or t.tag == "noun"
                and t.lemma not in words("nouns", "vague")
                for t in tokens
            )
            evades = tokens[0].word in {"not", "no", "none", "nothing", "nowhere", "never"}
            return tokens if names and not evades and len(tokens) <= _LONGEST_ANSWER else []
    return []


def restate(question: Sentence, answer: list[Token], said: datetime) -> str:
    """The question as a statement that holds the answer; "" if it is not of a form that allows that."""
    tokens = [
        token for token in tag(tokenize(question.text, said)) if token.tag not in {"mark", "filler", "date"}
    ]
    start = next(
        (at for at, token in enumerate(tokens) if token.word in {"what", "which", "who", "where", "how"}), -1
    )
    helper = next(
        (
            at
            for at, t in enumerate(tokens)
            if at > start and t.word in {"do", "does", "did", "is", "are", "'s", "have", "has"}
        ),
        -1,
    )
    if start < 0 or not 0 < helper - start <= 4 or helper + 1 == len(tokens):
        return ""
    end = phrase_end(tokens, helper + 1)
    subject, tail = (
        tokens[helper + 1 : end],
        [t for t in tokens[end:] if t.word not in {"these", "days", "now", "currently", "nowadays"}],
    )
    asked = [token.word for token in tokens[start:helper]]
    if not subject or len(tail) > 4 or (asked[0] == "how" and asked[1:] not in (["old"], ["much"], ["many"])):
        return ""
    predicate = _predicate(tokens[helper].word, subject, tail)
    if predicate[-1].lower() == "do" or predicate[:1] == ["does"]:
        predicate = ["am" if spell(subject) == "you" else "is"]
    if (
        asked == ["where"]
        and answer[0].tag != "preposition"
        and not (tail and tail[-1].tag in {"preposition", "to"})
    ):
        predicate.append(_WHERE.get(tail[0].lemma if tail else "", "in"))
    if tail and tail[-1].word == answer[0].word:
        predicate.pop()
    return " ".join(_OWN.get(word, word) for word in [*spell(subject).split(), *predicate, spell(answer)])


def _predicate(helper: str, subject: list[Token], tail: list[Token]) -> list[str]:
    said = [token.text for token in tail]
    if helper in {"do", "does", "did"} and said:
        verb = {"do": said[0], "does": third_person(said[0])}.get(helper) or past_tense(said[0])
        return [verb, *said[1:]]
    return [
        "am" if helper == "are" and spell(subject) == "you" else "is" if helper == "'s" else helper,
        *said,
    ]
