"""Reads the files in `data/` as training examples. README.md describes their formats."""

import random
import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from hitherto.models.judge.inputs import KINDS, Utterance, passages
from hitherto.models.settings import ModelSettings, make_embedder

DATA = Path(__file__).with_name("data")
_HELD_OUT = 25  # one scene or conversation in this many is never trained on
_NEIGHBOURS = 3
_UNRELATED = 0.3  # below this cosine, lines of different scenes are taken not to bear on each other

# A label may allow several classes. The loss is on the sum of their probabilities.
_VERDICTS = {
    "R": ("replace",), "E": ("end",), "C": ("retract",), "S": ("restate",),
    "K": ("keep",), "N": ("keep",), "P": ("keep",),
}  # fmt: skip
_STANDS, _OUTDATED = ("keep", "restate"), ("replace", "end", "retract")
# Files with five labels count a correction under R or E, and a restatement under K.
_FIVE_LABELS = {**_VERDICTS, "R": ("replace", "retract"), "E": ("end", "retract"), "K": _STANDS}
_LASTING = ("state", "plan")
_SCENE_KINDS = {
    "O": _LASTING,
    "R": _LASTING,
    "C": _LASTING,
    "E": ("state", "event"),
    "N": ("nothing",),
    "P": ("past", "event"),
}
_OPENERS = ("Hello,", "Hi,", "hey", "ok so", "Thanks,", "oh and", "FYI", "Quick one:", "Sorry,", "um so")
_SINGULAR = re.compile(r"(?i)\b(?:I|im|my)\b")
_SHARED = re.compile(r"(?i)\b(?:we|us|our|you|your|he|she|him|his|her)\b")
_RELATIVES = ("brother", "sister", "father", "mother", "friend", "cousin", "neighbour", "boss")
_NAMES = ("Tom", "Priya", "Daniel", "Aisha", "Marco", "Helen", "Kenji", "Olga", "Sam", "Lucia")
_TAGS = dict(zip("SEFPN", KINDS, strict=True))
_TAGGED = re.compile(r"\[([SEFPN])(\d*)(?:>([\d, ]+))?\] *(.*?)(?= *\[[SEFPN][\d>, ]*\]|$)")
_SPEAKERS = {"Note": "User", "Document": ""}  # an agent's notes reach a graph as the user's messages


@dataclass(frozen=True)
class Pair:
    old: Utterance
    new: Utterance
    labels: tuple[str, ...]
    head: str = "verdict"


@dataclass(frozen=True)
class Passage:
    sentences: tuple[str, ...]
    labels: tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class _Sentence:
    text: str
    kind: str
    number: str
    outdates: frozenset[str]


_Scene = list[tuple[str, Utterance]]
_Chat = list[tuple[str, list[_Sentence]]]  # its passages, each with its speaker


def scene_pairs(held_out: bool = False) -> Iterator[Pair]:
    for name, ((_, old), *later) in _scenes(held_out):
        verdicts = _FIVE_LABELS if name.startswith("five-labels") else _VERDICTS
        yield from (Pair(old, new, verdicts[label]) for label, new in later if label in verdicts)


def unrelated_pairs(count: int, rng: random.Random) -> Iterator[Pair]:
    """News from another scene. Without these, the model learns that any news outdates any statement."""
    scenes = [scene for _, scene in _scenes(held_out=False)]
    for _ in range(count):
        ((_, old), *own), ((_, other), *later) = rng.sample(scenes, 2)
        label, new = rng.choice(later)
        vectors = [_vector(each.text) for each in (other, new)]
        near = [_vector(each.text) for each in (old, *(line for label, line in own if label in "RE"))]
        if label in "REC" and max(a @ b for a in vectors for b in near) < _UNRELATED:
            text = new.text.replace(other.speaker, old.speaker) if other.speaker else new.text
            yield Pair(old, Utterance(old.speaker, text), ("keep",))


def bystander_pairs(count: int, rng: random.Random) -> list[Pair]:
    """A change in one person's life, set against the same statement about another."""
    found = []
    for pair in scene_pairs():
        old, new = pair.old, pair.new
        own = _SINGULAR.search(new.text) and not _SHARED.search(f"{old.text} {new.text}")
        if "keep" in pair.labels or "restate" in pair.labels or old.speaker != new.speaker or not own:
            continue
        if old.speaker and re.match(rf"{re.escape(old.speaker)} [a-z]", old.text):
            other = rng.choice([f"{old.speaker}'s {rng.choice(_RELATIVES)}", rng.choice(_NAMES)])
            found.append(Pair(replace(old, text=old.text.replace(old.speaker, other, 1)), new, ("keep",)))
        if re.match(r"(?i)(?:I|im|my)\b", old.text):
            found.append(Pair(old, replace(new, speaker="Someone"), ("keep",)))
    return rng.sample(found, min(count, len(found)))


def scene_passages(held_out: bool = False) -> Iterator[Passage]:
    """A scene's label tells the kind of a line only if the line is one sentence."""
    for _, scene in _scenes(held_out):
        for label, line in scene:
            asks = label != "N" or len(line.text.split()) < 18  # a long question often states something too
            if label in _SCENE_KINDS and asks and not re.search(r"[.!?] ", line.text):
                yield Passage((line.text,), (_SCENE_KINDS[label],))


def chat_passages(held_out: bool = False) -> Iterator[Passage]:
    for chat in _chats(held_out):
        for _, passage in chat:
            yield Passage(tuple(s.text for s in passage), tuple((s.kind,) for s in passage))


def chat_pairs(held_out: bool = False) -> Iterator[Pair]:
    """Each passage against the statements that it outdates, and against the nearest that it leaves true."""
    for chat in _chats(held_out):
        standing: list[tuple[str, _Sentence]] = []
        for speaker, passage in chat:
            new = Utterance(speaker, " ".join(sentence.text for sentence in passage))
            outdated = frozenset().union(*(sentence.outdates for sentence in passage))
            ended = [(who, old) for who, old in standing if old.number in outdated]
            standing = [each for each in standing if each not in ended]
            yield from (Pair(Utterance(who, old.text), new, _OUTDATED) for who, old in ended)
            yield from (
                Pair(Utterance(who, old.text), new, _STANDS) for who, old in _nearest(standing, passage)
            )
            standing += [(speaker, sentence) for sentence in passage if sentence.kind in _LASTING]


def shuffled_passages(count: int, rng: random.Random) -> Iterator[Passage]:
    """Unrelated sentences side by side. In the chats a message nearly always opens with a greeting."""
    short = [each for each in scene_passages() if len(each.sentences[0].split()) < 12]
    for _ in range(count):
        parts = rng.sample(short, rng.choice((2, 2, 3)))
        sentences = (part.sentences[0] + "." * part.sentences[0][-1].isalnum() for part in parts)
        yield Passage(tuple(sentences), tuple(part.labels[0] for part in parts))


def with_question(example: Pair | Passage, rng: random.Random) -> Pair | Passage:
    """Add an unrelated question, which changes no label. People seldom tell an assistant a fact and stop."""
    question = rng.choice(_questions())
    if isinstance(example, Pair) and _SINGULAR.search(example.old.text) and rng.random() < 0.5:
        asked = f"{example.old.text.rstrip('.')}, {question[0].lower()}{question[1:]}"
        return replace(example, old=replace(example.old, text=asked))
    if isinstance(example, Pair):
        return replace(example, new=replace(example.new, text=f"{example.new.text.rstrip('.')}. {question}"))
    (sentence,), (labels,) = example.sentences, example.labels
    if rng.random() < 0.25:
        sentence = f"{rng.choice(_OPENERS)} {sentence}"
    spliced = f", {question[0].lower()}{question[1:]}"
    return rng.choice([
        Passage((sentence, question), (labels, ("nothing",))),
        Passage((sentence.rstrip(".") + spliced,), (labels,)),
        Passage((sentence.rstrip("."), spliced), (labels, ("nothing",))),  # as the extractor cuts clauses
    ])  # fmt: skip


@cache
def _questions() -> list[str]:
    said = (
        s for chat in _chats(held_out=False) for _, passage in chat for s in passage if s.kind == "nothing"
    )
    return [s.text for s in said if s.text.endswith("?") and 4 < len(s.text.split()) < 12]


def messages() -> Iterator[Utterance]:
    yield from (line for _, scene in _scenes(held_out=False) for _, line in scene)
    for chat in _chats(held_out=False):
        yield from (Utterance(who, " ".join(sentence.text for sentence in passage)) for who, passage in chat)


def rewordings(held_out: bool = False) -> Iterator[Pair]:
    for path in sorted(DATA.glob("rewordings/*.tsv")):
        for line in path.read_text(encoding="utf-8").splitlines():
            label, speaker, source, sentence = line.split("\t")
            if _is_held_out(source) == held_out:
                yield Pair(Utterance(speaker, sentence), Utterance(speaker, source), (label,), "fidelity")


def _nearest(
    standing: list[tuple[str, _Sentence]], passage: Sequence[_Sentence]
) -> list[tuple[str, _Sentence]]:
    asserted = [_vector(sentence.text) for sentence in passage if sentence.kind != "nothing"]
    if not asserted:
        return []
    return sorted(standing, key=lambda old: -max(_vector(old[1].text) @ v for v in asserted))[:_NEIGHBOURS]


def _scenes(held_out: bool) -> Iterator[tuple[str, _Scene]]:
    for name, block in _blocks("scenes", held_out):
        lines = re.findall(r"^([ORECSKNP]) ([^:\n]+): (.+)$", block, re.MULTILINE)
        if len(lines) > 1 and lines[0][0] == "O":
            yield name, [(label, Utterance(_SPEAKERS.get(who, who), text)) for label, who, text in lines]


def _chats(held_out: bool) -> Iterator[_Chat]:
    for _, block in _blocks("chats", held_out):
        chat: _Chat = []
        for speaker, message in re.findall(r"^([^:\n]+): (.+)$", block, re.MULTILINE):
            tagged = [
                _Sentence(text, _TAGS[tag], number, frozenset(re.findall(r"\d+", outdates)))
                for tag, number, outdates, text in _TAGGED.findall(message)
            ]
            following = iter(tagged)
            for passage in passages(sentence.text for sentence in tagged):
                chat.append((_SPEAKERS.get(speaker, speaker), [next(following) for _ in passage]))
        yield chat


def _blocks(folder: str, held_out: bool) -> Iterator[tuple[str, str]]:
    for path in sorted(DATA.glob(f"{folder}/*.txt")):
        blocks = re.split(r"\n\s*\n", path.read_text(encoding="utf-8").strip())
        yield from ((path.name, block) for block in blocks if _is_held_out(block) == held_out)


def _is_held_out(text: str) -> bool:
    return zlib.crc32(text.encode()) % _HELD_OUT == 0


@cache
def _vector(text: str) -> np.ndarray:
    return _embedder().embed_query(text)


@cache
def _embedder():
    return make_embedder(ModelSettings())
