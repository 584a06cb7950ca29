"""Parses a language model's rewrite of summaries, and keeps only the sentences that are faithful."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from hitherto.graph.records import SummaryRecord
from hitherto.graph.summaries import SourcedSentence, sentences_of
from hitherto.models.llm import read_json
from hitherto.text.clean import clean
from hitherto.text.words import content_words

_MAX_SENTENCE_LENGTH = 400


_NAME_OR_NUMBER = re.compile(r"(?<![.!?:\"“] )(?<!^)\b[A-Z][\w-]+|\b\w*\d\w*")


_CAUSE = re.compile(r"\b(?:caus\w+|because|due to|le[ad]+s? to|result\w*|trigger\w*|therefore|owing)\b", re.I)
_REASON = re.compile(
    r"\b(?:thanks to|(?:that'?s|that is|which is) why|so that|cos|cuz)\b|, (?:so|since|as) ", re.I
)


def parse_answers(reply: str) -> list[dict[str, Any]]:
    """A reply that cannot be read counts as an empty one: asking again would cost more than it is worth."""
    try:
        value = clean(read_json(reply))
    except ValueError:
        return []
    items = value.get("sentences") if isinstance(value, dict) else value
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def with_prose(summaries: list[SummaryRecord], answers: list[dict[str, Any]]) -> Iterator[SummaryRecord]:
    shown = {word for summary in summaries for s in sentences_of(summary) for word in content_words(s.text)}
    for number, summary in enumerate(summaries, 1):
        sentences, prose, used = sentences_of(summary), [], set[int]()
        for answer in (answer for answer in answers if answer.get("summary") == number):
            notes = _notes(answer.get("notes"), sentences)
            text = " ".join(answer["text"].split()) if isinstance(answer.get("text"), str) else ""
            if (
                notes
                and used.isdisjoint(n.key for n in notes)
                and _is_faithful(text, notes, sentences, shown)
            ):
                used.update(note.key for note in notes)
                is_title = notes[0].label == "title"
                needs = {"needs": [s.key for s in sentences if _shares_words(s, text)]} if is_title else {}
                prose.append({"text": text.rstrip("." * is_title), "covers": [n.key for n in notes], **needs})
        yield replace(summary, prose=tuple(prose))


def _notes(numbers: object, sentences: list[SourcedSentence]) -> list[SourcedSentence]:
    if not isinstance(numbers, list) or not all(type(n) is int and 0 < n <= len(sentences) for n in numbers):
        return []
    notes = [sentences[number - 1] for number in sorted(set(numbers))]
    if titles := [note for note in notes if note.label == "title"]:
        return titles
    return notes if len({note.label for note in notes}) == 1 else []


def _shares_words(sentence: SourcedSentence, text: str) -> bool:
    return not content_words(text).isdisjoint(content_words(sentence.text))


def _is_faithful(
    text: str, notes: list[SourcedSentence], summary: list[SourcedSentence], shown: set[str]
) -> bool:
    """Whether the text adds no name, number or cause, and takes nothing from a note that it does not cite."""
    source = " ".join(note.text for note in (summary if notes[0].label == "title" else notes))
    words, allowed = content_words(text), content_words(source)
    names = content_words(" ".join(_NAME_OR_NUMBER.findall(text)))
    grounded = (
        names <= allowed and (words - allowed).isdisjoint(shown) and 2 * len(words & allowed) >= len(words)
    )
    return (
        0 < len(text) <= _MAX_SENTENCE_LENGTH
        and grounded
        and not (_CAUSE.search(text) and not (_CAUSE.search(source) or _REASON.search(source)))
    )
