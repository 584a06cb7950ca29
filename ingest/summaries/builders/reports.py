"""Picks out the incidents that are first-hand reports of new trouble.

Incidents are stored generously, and judged here, so that those which a graph already holds are judged too.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from hitherto.graph.records import SummaryRecord
from hitherto.graph.summaries import sentences_of
from hitherto.ingest.summaries.builders.base import BuildContext
from hitherto.ingest.summaries.builders.occasions import Occasion
from hitherto.ingest.summaries.builders.trouble_classifier import trouble_classifier
from hitherto.ingest.summaries.turns import Turn, TurnLine, is_imperative, line_fields, read_turns
from hitherto.models.protocols import Floats
from hitherto.text.cues import cue
from hitherto.text.dates import find_dates, in_words
from hitherto.text.words import WORD

# What is added to the classifier's score for the wording, or for the concern in the assistant's reply.
_BY_TROUBLE_WORD, _BY_COMPLAINT, _BY_CONCERN = 0.4, 0.2, 0.5
_DOUBTFUL = -0.1  # a report this uncertain is left out, however like the others it is
_RECENT = timedelta(days=14)  # trouble that is dated before this is recalled, not reported
_HEADING = re.compile(r"^#{1,6} ", re.MULTILINE)
_FIRST_PERSON = re.compile(r"\b(?:I|me|my|we|our)\b", re.IGNORECASE)
# What stands just before a word of trouble that is denied or foreseen, or that both sides already know of.
_NOT_NEWS = re.compile(
    r"(?:(?:\bnot|n['’]t|\bnever|\bno longer|\bwill|['’]ll|\bmay|\bshould)(?: be| been)?"
    r"|\b(?:about|for|of|regarding) (?:the|that|my|our)) $",
    re.IGNORECASE,
)
_REFERENCE = re.compile(r"#\d+|\b(?:issue|ticket|case|bug|incident) (?:[A-Z]+-)?\d+", re.IGNORECASE)
_FIELD = re.compile(r'"([^"\\]{1,60})"\s{0,9}:\s{0,9}(?:"((?:[^"\\]|\\.){1,300})"|(\d+))')
_IDENTIFIER = re.compile(r"(?!\d{4}-\d\d-\d\d)\S*\d\S*")


@dataclass(frozen=True, eq=False)
class Report(Occasion):
    text: str
    vector: Floats
    certainty: float  # above 0, it is more likely a report than not


def read_reports(context: BuildContext, incidents: Sequence[SummaryRecord]) -> list[Report]:
    """Oldest first. A record that passes through several stages is reported once."""
    vectors = context.vectors([incident.id for incident in incidents])
    quotes = {incident.id: sentences_of(incident)[0] for incident in incidents if incident.id in vectors}
    turns = read_turns(context.reader, [quote.episodes[0] for quote in quotes.values()])
    by_episode = {turn.first.episode: turn for turn in turns}
    classifier, records = trouble_classifier(context.embedder), _Records()
    found = []
    for incident in sorted((i for i in incidents if i.id in quotes), key=lambda i: (i.at, i.id)):
        quote, vector, at = quotes[incident.id], vectors[incident.id], incident.at
        if not (turn := by_episode.get(quote.episodes[0])):
            continue
        line = TurnLine(quote.text[1:-1], turn.first)
        is_report = turn.first.kind == "json" or (_is_first_hand(line, turn) and _is_news(line))
        certainty = classifier.score(vector) + max(
            _BY_TROUBLE_WORD * bool(line.trouble),
            _BY_COMPLAINT * line.complains,
            _BY_CONCERN * (quote.label == "problem"),
        )
        if is_report and not records.repeats(turn) and certainty > _DOUBTFUL:
            dated = replace(quote, text=f"{quote.text} ({in_words(at, 'day')})")
            found.append(Report(at, incident.subject, at, dated, line.text, vector, certainty))
    return found


def _is_first_hand(line: TurnLine, turn: Turn) -> bool:
    """A manual tells what can go wrong. A note that tells what did has a writer or a date."""
    if turn.first.kind == "message" and turn.first.role != "tool":
        return not _HEADING.search(turn.text) or bool(_FIRST_PERSON.search(line.text))
    if _HEADING.search(turn.text) or len(turn.chunks) > 1:
        return False
    return bool(_FIRST_PERSON.search(line.text) or find_dates(line.text, turn.at))


def _is_news(line: TurnLine) -> bool:
    """Whether the trouble is stated, and not asked about, denied, foreseen or recalled."""
    if len(WORD.findall(line.text)) < 2:
        return False
    if not line.trouble and line.says("how often") and line.says("done") and not line.says("not done"):
        return False  # a notice of a routine job
    before = line.text[: line.trouble.start()] if line.trouble else ""
    clause = re.split(r"[,;:]|\b(?:but|because)\b", before)[-1]
    if _NOT_NEWS.search(before) or cue("request").search(clause) or is_imperative(clause):
        return False
    dates = [d for d in find_dates(line.text, line.turn.at) if "since" not in line.text[: d.end].lower()]
    return not dates or any(line.turn.at - date.earliest < _RECENT for date in dates)


@dataclass(frozen=True)
class _Record:
    identifiers: frozenset[str]
    stage: frozenset[str]  # what it says has happened, such as "opened"
    troubles: frozenset[str]  # the values that tell of trouble

    def continues(self, earlier: "_Record") -> bool:
        if self.stage == earlier.stage and self.troubles & self.stage:
            return False  # the event is itself the trouble, and it has happened again
        shared = self.identifiers & earlier.identifiers
        if shared and shared in (self.identifiers, earlier.identifiers):
            return True
        # A ticket keeps its title from stage to stage, while each notice of it may have an id of its own.
        titled_alike = bool((self.troubles & earlier.troubles) - self.stage)
        return titled_alike and bool(shared or not self.identifiers)


class _Records:
    """The tickets, orders and the like that have been met so far."""

    def __init__(self) -> None:
        self._records: dict[str, _Record] = {}  # by episode
        self._references: dict[str, str] = {}  # the first episode that gave each

    def repeats(self, turn: Turn) -> bool:
        """Whether it tells of the same record as an earlier turn."""
        episode = turn.first.episode
        if turn.first.kind != "json":
            given = (reference.split()[-1].strip("#") for reference in _REFERENCE.findall(turn.text))
            return bool({self._references.setdefault(number, episode) for number in given} - {episode})
        record = _record(turn.text)
        repeated = any(map(record.continues, self._records.values()))
        self._records[episode] = record
        return repeated


def _record(text: str) -> _Record:
    identifiers, stage, troubles = set(), set(), set()
    stored_as_json = [(key, value or number) for key, value, number in _FIELD.findall(text)]
    for key, value in stored_as_json or line_fields(text):
        name, words = _spaced(key), _spaced(value)
        numbered = value.isdigit() and cue("identifying field").search(name)
        if numbered or key == "record" or (_IDENTIFIER.fullmatch(value) and not value.isdigit()):
            identifiers.add(value)
            continue
        if cue("event field").fullmatch(name):
            stage.add(value)
        if cue("trouble").search(words) or cue("trouble").fullmatch(name):
            troubles.add(value)
    return _Record(frozenset(identifiers), frozenset(stage - {""}), frozenset(troubles - {""}))


def _spaced(name: str) -> str:
    return re.sub(r"[_.]|(?<=[a-z])(?=[A-Z])", " ", name)
