"""Episodes as the builders read them: who said which sentences, and when."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from hitherto.graph.digests import Label, Sentence
from hitherto.graph.procedures import is_procedure
from hitherto.graph.records import Chunk, Fact
from hitherto.graph.store import Between, Reader
from hitherto.ingest.builtin.grammar.sentences import sentences
from hitherto.ingest.derived.cues import cue
from hitherto.ingest.derived.terms import telling

_CHUNKS = 2  # a long message makes its point early, and must cost no more than a short one
_LONGEST = 240
_JSON_TEXT = re.compile(r'"([^"\\]{1,60})"\s{0,9}:\s{0,9}"((?:[^"\\]|\\.){1,300})"')
_MARKUP = re.compile(r"[{}<>=|`#\[]")
_CODE = re.compile(r"\S*\d\S*")


@dataclass(eq=False)
class Line:
    """One sentence of a turn."""

    text: str
    turn: Chunk
    facts: list[Fact] = field(default_factory=list)  # those that it states
    english: bool = True

    @cached_property
    def terms(self) -> set[str]:
        return telling(self.text)

    @cached_property
    def trouble(self) -> re.Match[str] | None:
        return None if self.says("no trouble") else cue("trouble").search(self.text)

    @property
    def by_assistant(self) -> bool:
        return self.turn.role == "assistant"

    @property
    def instructs(self) -> bool:
        return any(map(is_procedure, self.facts))

    def says(self, name: str) -> bool:
        return cue(name).search(self.text) is not None

    def quoted(self, label: Label = "", voiced: bool = True) -> Sentence:
        text = self.text if len(self.text) <= _LONGEST else f"{self.text[:_LONGEST].rsplit(' ', 1)[0]}…"
        voice = self.turn.speaker or self.turn.role.title()
        said = f"“{text}” ({voice})" if voice and voiced else f"“{text}”"
        return Sentence(said, label, [self.turn.episode]).resting_on(self.facts)


@dataclass(eq=False)
class Turn:
    chunks: list[Chunk]

    @property
    def first(self) -> Chunk:
        return self.chunks[0]

    @property
    def at(self) -> datetime:
        return self.first.at

    @cached_property
    def lines(self) -> list[Line]:
        text = "\n".join(chunk.text for chunk in self.chunks)
        if self.first.kind == "json":
            return [Line(said, self.first)] if (said := _in_words(text)) else []
        found = [Line(" ".join(sentence.text.split()), self.first) for sentence in sentences(text)]
        # Sentences are told apart only in English; other prose is still worth quoting.
        return found or (
            [] if _MARKUP.search(text) else [Line(" ".join(text.split()), self.first, english=False)]
        )


def read_turns(reader: Reader, episodes: Sequence[str]) -> list[Turn]:
    """In order of arrival, without set-up text, and without what a document no longer says."""
    turns: dict[str, Turn] = {}
    chunks = reader.find(Chunk, episode=episodes, position=Between(high=_CHUNKS - 1), valid_to=None)
    for chunk in sorted(chunks, key=lambda chunk: (chunk.sequence, chunk.position)):
        if chunk.role != "system":
            turns.setdefault(chunk.episode, Turn([])).chunks.append(chunk)
    return list(turns.values())


def _in_words(record: str) -> str:
    """A record's text values, without ids and times. A key is kept if it names trouble, like "error"."""
    values = (
        f"{key}: {value}" if cue("trouble").fullmatch(key) and value != "none" else value
        for key, value in _JSON_TEXT.findall(record)
        if not _CODE.fullmatch(value)
    )
    return "; ".join(" ".join(re.sub(r"_|(?<=[a-z])\.(?=[a-z])|\\.", " ", value).split()) for value in values)
