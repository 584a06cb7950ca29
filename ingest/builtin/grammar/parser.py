"""The parser's steps, in order."""

from datetime import datetime

from hitherto.ingest.builtin.grammar.clauses import Clause
from hitherto.ingest.builtin.grammar.ellipsis import complete
from hitherto.ingest.builtin.grammar.grouping import clauses
from hitherto.ingest.builtin.grammar.idioms import read_idioms
from hitherto.ingest.builtin.grammar.mood import mark_unreal
from hitherto.ingest.builtin.grammar.sentences import Sentence
from hitherto.ingest.builtin.grammar.tagger import tag
from hitherto.ingest.builtin.grammar.tokens import tokenize


def parse(sentence: Sentence, said: datetime, formal: bool = False) -> list[Clause]:
    """A `formal` text leaves out no articles, and its "must" is a rule and not a guess."""
    found = clauses(sentence, tag(read_idioms(tokenize(sentence.text, said)), formal))
    for clause in found if formal else ():
        if clause.verb and clause.verb.tokens[0].word in {"must", "shall"}:
            clause.verb.tense = "present"
    mark_unreal(found)
    completed: list[Clause] = []
    for clause in found:
        completed.append(complete(clause, completed[-1] if completed else None))
    return completed
