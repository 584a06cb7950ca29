"""Episodes as the builders read them: who said which sentences, and when."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from hitherto.graph.procedures import is_procedure
from hitherto.graph.records import Chunk, Fact
from hitherto.graph.stores.base import Between, Reader
from hitherto.graph.summaries import SentenceLabel, SourcedSentence
from hitherto.text.cues import cue, without
from hitherto.text.dates import parse_time
from hitherto.text.english.morphology import lemmas
from hitherto.text.english.sentences import sentences
from hitherto.text.phrases import is_plain_verb
from hitherto.text.words import keyword, keywords

_CHUNKS = 2  # a long message makes its point early, and must cost no more than a short one
_MAX_SENTENCE_LENGTH = 240
# Earlier releases stored a record's chunks as JSON.
_JSON_TEXT = re.compile(r'"([^"\\]{1,60})"\s{0,9}:\s{0,9}"((?:[^"\\]|\\.){1,300})"')
_ON_A_DAY = re.compile(r" ?\bon \d\d? \w+ \d{4}$")
_MARKUP = re.compile(r"[{}<>=|`#\[]")
_CODE = re.compile(r"\S*\d\S*")


@dataclass(eq=False)
class TurnLine:
    """One sentence of a turn."""

    text: str
    turn: Chunk
    facts: list[Fact] = field(default_factory=list)  # those that it states
    english: bool = True

    @cached_property
    def terms(self) -> set[str]:
        return keywords(self.text)

    @cached_property
    def trouble(self) -> re.Match[str] | None:
        return None if self.says("no trouble") else cue("trouble").search(self.text)

    @cached_property
    def complains(self) -> bool:
        """Whether it is a complaint, which counts as a problem only when said to an assistant."""
        return self.says("complaint") and not self.says("no trouble") and not self.says("no complaint")

    @cached_property
    def asks(self) -> bool:
        return self.text.endswith("?") or self.says("request")

    @cached_property
    def advises(self) -> bool:
        if not self.by_assistant or self.says("courtesy"):
            return False
        if self.text.endswith("?"):
            return self.says("suggestion") and not self.says("enquiry")
        return self.says("advice") or any(map(is_imperative, self.text.split(", ")[:2]))

    @property
    def by_assistant(self) -> bool:
        return self.turn.role == "assistant"

    @property
    def instructs(self) -> bool:
        return any(map(is_procedure, self.facts))

    def says(self, name: str) -> bool:
        return cue(name).search(self.text) is not None

    def affirms(self, name: str) -> bool:
        """Whether the cue is stated as a fact: "it is refunded", but not "once it is refunded"."""
        match = None if self.text.endswith("?") else cue(name).search(self.text)
        return match is not None and not cue("supposing").search(self.text, 0, match.start())

    def quoted(self, label: SentenceLabel = "", voiced: bool = True) -> SourcedSentence:
        text = (
            self.text
            if len(self.text) <= _MAX_SENTENCE_LENGTH
            else f"{self.text[:_MAX_SENTENCE_LENGTH].rsplit(' ', 1)[0]}…"
        )
        voice = self.turn.speaker or self.turn.role.title()
        said = f"“{text}” ({voice})" if voice and voiced else f"“{text}”"
        return SourcedSentence(said, label, [self.turn.episode]).citing(self.facts)


@dataclass(eq=False)
class Turn:
    chunks: list[Chunk]

    @property
    def first(self) -> Chunk:
        return self.chunks[0]

    @property
    def at(self) -> datetime:
        return self.first.at

    @property
    def text(self) -> str:
        return "\n".join(chunk.text for chunk in self.chunks)

    @cached_property
    def lines(self) -> list[TurnLine]:
        text = self.text
        if self.first.kind == "json":
            return [TurnLine(said, self.first)] if (said := _in_words(text)) else []
        found = [TurnLine(" ".join(sentence.text.split()), self.first) for sentence in sentences(text)]
        # Sentences are told apart only in English; other prose is still worth quoting.
        return found or (
            [] if _MARKUP.search(text) else [TurnLine(" ".join(text.split()), self.first, english=False)]
        )


def read_turns(reader: Reader, episodes: Sequence[str]) -> list[Turn]:
    """In order of arrival, without system messages and passages that their document has dropped."""
    turns: dict[str, Turn] = {}
    chunks = reader.find(Chunk, episode=episodes, position=Between(high=_CHUNKS - 1), valid_to=None)
    for chunk in sorted(chunks, key=lambda chunk: (chunk.sequence, chunk.position)):
        if chunk.role != "system":
            turns.setdefault(chunk.episode, Turn([])).chunks.append(chunk)
    return list(turns.values())


def is_imperative(clause: str) -> bool:
    verb, *rest = without("lead-in", clause).lower().split() or [""]
    if not lemmas(verb) and rest[:1] in (["the"], ["your"]):  # a technical verb, such as "reindex"
        return bool(keyword(verb)) and not cue("auxiliary").search(clause)
    # In "Ticket 12 is open" the first word is a noun.
    return len(rest) > 1 and is_plain_verb(verb) and not cue("auxiliary").search(" ".join([verb, *rest[:2]]))


def _in_words(record: str) -> str:
    """A record's text values, without ids and times. A key is kept if it names trouble, like "error"."""
    fields = [(label.rpartition(" ")[2], value) for label, value in line_fields(record)]
    values = (
        f"{key}: {value}" if cue("trouble").fullmatch(key) and value != "none" else value
        for key, value in _JSON_TEXT.findall(record) or fields
        if not _CODE.fullmatch(value)
    )
    return "; ".join(" ".join(re.sub(r"_|(?<=[a-z])\.(?=[a-z])|\\.", " ", value).split()) for value in values)


def line_fields(line: str) -> list[tuple[str, str]]:
    """The labels and values in a record's line, without flags and times."""
    pieces = line.split("; ")
    fields = [piece.rpartition(": ")[::2] for piece in pieces[:1]]
    if not fields[0][0].islower():  # a mapping's line begins with the record's title, and then the event
        fields = [("record", fields[0][0]), ("event", _ON_A_DAY.sub("", fields[0][1]))]
    fields += [piece.partition(": ")[::2] if ": " in piece else ("", piece) for piece in pieces[1:]]
    return [
        (label, value)
        for label, value in fields
        if value not in ("", "true", "false", "none") and (value.isdigit() or not parse_time(value))
    ]
