"""Keeps only what the episodes support: a model may invent, misattribute or copy its instructions."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from hitherto.graph.ids import fold_name
from hitherto.graph.records import Entity, Episode
from hitherto.ingest.extractors.llm.batching import EpisodePiece
from hitherto.ingest.extractors.llm.prompt import Background, label
from hitherto.ingest.extractors.llm.schema import (
    MAX_NAME_LENGTH,
    MAX_SENTENCE_LENGTH,
    ReportedClaim,
    ReportedEntity,
)
from hitherto.ingest.extractors.llm.word_forms import figures, has_form
from hitherto.text.quotes import FILLERS, QuoteSource, raw_words, stems, words

Fault = Literal["quote", "name", "speaker"]

_SELF = frozenset(("i", "me", "my", "myself", "we", "us"))
_PRONOUNS = frozenset(("he", "she", "it", "they", "him", "her", "them", "you", "this", "that", "there"))
_POINTS_BACK = _PRONOUNS | {
    "one",
    "those",
    "these",
    "here",
    "same",
    "too",
    "both",
    "so",
    "did",
    "do",
    "still",
}
_POINTS_BACK |= {"yes", "yeah", "yep", "correct", "right", "exactly", "back", "again"}
_ADDRESSES = frozenset(("you", "your", "yours", "we", "our", "us"))
_ADVICE = re.compile(r"\b(?:could|should|might|would|may want|try|consider|recommend|suggest|how about)\b")
_ENGLISH = frozenset(("the", "and", "my", "with", "have", "you", "this", "that", "it"))
_QUESTION_MARKS = frozenset("?？؟")
_YEAR = re.compile(r"(?:19|20)\d\d")
_FIELD_BREAK = re.compile(r'[,{}\[\]]\s*(?=")')


@dataclass(frozen=True, slots=True)
class GroundedClaim:
    """A claim that its episode supports. Its quotation is now the episode's own wording."""

    episode: Episode
    reported: ReportedClaim
    passage: QuoteSource  # the episode's
    about_subject: ReportedEntity | None
    about_object: ReportedEntity | None


class GroundingChecker:
    """The text that one call showed the model. `passages` is shared between calls, as a cache."""

    def __init__(
        self,
        pieces: Sequence[EpisodePiece],
        background: Background,
        described: Sequence[ReportedEntity],
        passages: dict[str, QuoteSource],
        entities_named: Callable[[str], list[Entity]],
    ) -> None:
        self._entities_named = entities_named
        self._pieces = pieces
        self._background = background
        self._described = {fold_name(entity.name): entity for entity in described}
        self._passages = passages
        self._known_words: dict[str, set[str]] = {}

    def check(self, reported: ReportedClaim) -> GroundedClaim | Fault:
        reported = self._unlabelled(reported)
        piece, quote = self._locate(reported)
        if piece is None:
            return "quote"
        episode, before = piece.episode, self._before(piece)
        others = {e.voice for e in (*before, *(p.episode for p in self._pieces))} - {episode.voice, ""}
        own = self._words(episode.content) | self._words(piece.text) | stems(episode.voice)
        around = own.union(*(self._words(e.content) for e in before), *map(stems, others))
        subject = _name(reported.subject, quote, episode, before)
        object = _name(reported.object, quote, episode, before)
        english = _is_english(reported)
        # A value from an earlier turn counts only if this one points back to it.
        points_back = not english or _points_back(reported, quote, episode, before)
        definite = "the" in words(quote)  # "the free trial" is that of something named before
        object_source = around if points_back or definite or object in others else own
        named = self._is_named(subject, quote, around) or self._is_topic(subject, object, own)
        if not named or not words(reported.relation):
            return "name"
        if object and not self._is_named(object, quote, object_source):
            return "name"
        if not object and not (reported.is_negative or points_back or _states_alone(reported, around)):
            return "name"
        if subject in others and english and not self._speaks_of(subject, quote, piece):
            return "speaker"
        reported = reported.model_copy(update={"quote": quote, "subject": subject, "object": object})
        source = around | stems(f"{subject} {object} {reported.relation}")
        stands = _stands_alone(reported, source, episode.voice)
        sentence = reported.sentence if stands else _plain_sentence(reported, english)
        passage = self._passage(piece.text if piece.record is not None else episode.content)
        about = (self._about(name, passage) for name in (subject, object))
        return GroundedClaim(episode, reported.model_copy(update={"sentence": sentence}), passage, *about)

    def is_from_earlier(self, reported: ReportedClaim) -> bool:
        return any(
            self._passage(episode.content).find(reported.quote) for episode in self._background.earlier
        )

    def _unlabelled(self, reported: ReportedClaim) -> ReportedClaim:
        """A model may copy a known entity as the prompt showed it, with its type."""
        texts = {"subject": reported.subject, "object": reported.object, "sentence": reported.sentence}
        for entity in self._background.entities:
            texts = {field: text.replace(label(entity), entity.name[:80]) for field, text in texts.items()}
        return reported.model_copy(update=texts)

    def _passage(self, text: str) -> QuoteSource:
        if text not in self._passages:
            self._passages[text] = QuoteSource(text)
        return self._passages[text]

    def _words(self, text: str) -> set[str]:
        """The stems and figures of a text."""
        if text not in self._known_words:
            self._known_words[text] = self._passage(text).stems | figures(text)
        return self._known_words[text]

    def _find(self, piece: EpisodePiece, quote: str) -> str:
        """A quotation from a record may leave fields out, or give them in another order."""
        passage = self._passage(piece.text)
        if (found := passage.find(quote)) or piece.record is None:
            return found
        fields = [passage.find(field) for field in _FIELD_BREAK.split(quote) if words(field)]
        return (passage.find("…".join(fields)) or fields[-1]) if fields and all(fields) else ""

    def _locate(self, reported: ReportedClaim) -> tuple[EpisodePiece | None, str]:
        # At its limit, a quotation stops in the middle of a word.
        quote = (
            reported.quote[:-1].rpartition(" ")[0]
            if len(reported.quote) >= MAX_SENTENCE_LENGTH - 1
            else reported.quote
        )
        holders = [piece for piece in self._pieces if self._find(piece, quote)]
        named = self._pieces[reported.episode - 1] if 1 <= reported.episode <= len(self._pieces) else None
        if not any(piece is named for piece in holders):
            # Correct a wrong episode number, if only one episode has these words.
            if len({piece.episode.id for piece in holders}) != 1:
                return None, ""
            named = holders[0]
        assert named is not None
        found = self._find(named, quote)
        if named.record is None:
            return named, found
        return named, self._passage(named.episode.content).find(found) or found

    def _before(self, piece: EpisodePiece) -> list[Episode]:
        place = next(index for index, other in enumerate(self._pieces) if other is piece)
        shown = (*self._background.earlier, *(other.episode for other in self._pieces[:place]))
        return [e for e in shown if e.thread == piece.episode.thread and e.id != piece.episode.id]

    def _is_named(self, name: str, quote: str, source: set[str]) -> bool:
        if fold_name(name) in _PRONOUNS and not _is_title(name, quote):
            return False
        if _is_supported(name, source):
            return True
        # The model may give a known entity's full name, where the text has a part of it or an alias.
        return any(
            any(_is_supported(other, source) for other in (*entity.aliases, *_short_forms(name)))
            and _has_numbers(name, source)
            for entity in self._background.entities
            if fold_name(entity.name) == fold_name(name)
        )

    def _is_topic(self, name: str, object: str, own: set[str]) -> bool:
        """A known thing with no proper name, such as "the allotment", is talked of without being named."""
        if not (name.islower() and object and _is_supported(object, own)):
            return False
        # The prompt lists the entities that are like the text, which one that goes unnamed seldom is.
        return any(entity.type.lower() not in ("person", "") for entity in self._entities_named(name))

    def _speaks_of(self, other: str, quote: str, piece: EpisodePiece) -> bool:
        """Whether a quotation can be about someone else in the conversation."""
        if not piece.episode.voice:
            return True
        quoted = set(words(quote))
        if piece.episode.role == "assistant" and _ADVICE.search(quote.lower()):
            return False
        if quoted & _ADDRESSES or stems(other) & stems(quote):
            return True
        return not quoted & {"i", "my", "me"} and bool(stems(other) & self._passage(piece.text).stems)

    def _about(self, name: str, passage: QuoteSource) -> ReportedEntity | None:
        if (described := self._described.get(fold_name(name))) is None:
            return None
        aliases = [a for a in described.aliases if passage.find(a) and stems(a) - _PRONOUNS - _SELF]
        id = described.id if passage.find(described.id) else ""
        return described.model_copy(update={"aliases": tuple(aliases), "id": id})


def is_given(value: Any, passage: QuoteSource) -> bool:
    """Whether the episode has every part of an attribute's value. An echo of a schema does not."""
    parts = list(_parts(value))
    return bool(parts) and all(passage.find(part) or not words(part) for part in parts)


def _parts(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield name
            yield from _parts(item)
    elif isinstance(value, list):
        for item in value:
            yield from _parts(item)
    elif value is not None:
        yield str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _name(name: str, quote: str, episode: Episode, before: Sequence[Episode]) -> str:
    """Put the speaker's name in place of "I" and "the user"."""
    if len(name) >= MAX_NAME_LENGTH and " " in name:
        name = name.rpartition(" ")[0]
    folded = fold_name(name)
    if folded in _SELF and not _is_title(name, quote) and episode.voice:
        return episode.voice
    if folded == "speaker" and "speaker" not in stems(quote) and episode.voice:
        return episode.voice
    # In "I hired an assistant" the word names nobody in the conversation.
    is_noun = re.search(rf"\b(?:an?|my|our|new)(?: \w+)? {re.escape(folded)}\b", quote.lower())
    for turn in (episode, *reversed(before)):
        if turn.voice and (
            folded == fold_name(turn.voice) or (folded and folded == turn.role and not is_noun)
        ):
            return turn.voice
    if folded.startswith("my ") and name[3:4].islower() and not _is_title(name, quote) and episode.voice:
        return f"{episode.voice}'s {name[3:]}"
    return name


def _is_title(name: str, quote: str) -> bool:
    """Whether capitals make a name of what looks like a pronoun: "IT", or "I watched Us"."""
    if name == "I" or not name[:1].isupper():
        return False
    return name in ("IT", "US") or bool(re.search(rf"\w[ \"'“‘]+{re.escape(name)}\b", quote))


def _is_english(reported: ReportedClaim) -> bool:
    """The relation is always English, so an English sentence is likely to share a word with it."""
    said = f"{reported.sentence} {reported.quote}"
    return bool(stems(reported.relation) & stems(said) or _ENGLISH.intersection(words(said)))


def _points_back(reported: ReportedClaim, quote: str, episode: Episode, before: Sequence[Episode]) -> bool:
    asked = bool(before) and before[-1].voice != episode.voice and _QUESTION_MARKS & set(before[-1].content)
    return bool(asked or reported.is_negative or reported.corrects or _POINTS_BACK.intersection(words(quote)))


def _states_alone(reported: ReportedClaim, source: set[str]) -> bool:
    """With no object to check, the text must have some other word of the claim."""
    said = stems(f"{reported.relation} {reported.sentence}") - stems(reported.subject)
    return any(has_form(word, source) for word in said)


def _is_supported(name: str, source: set[str]) -> bool:
    """Every number and capitalised word must be in the source, and at least half of all the words."""
    parts = [word for word in raw_words(name) if word.lower() not in FILLERS] or raw_words(name)
    missing = _missing(name, parts, source)
    return bool(parts) and all(word.islower() for word in missing) and len(missing) * 2 <= len(parts)


def _missing(text: str, parts: list[str], source: set[str]) -> list[str]:
    counted = figures(text) <= source  # "1,200" may stand for "1200"
    return [word for word in parts if not (word.isdigit() and counted) and not has_form(word, source)]


def _short_forms(name: str) -> list[str]:
    """Each capitalised word of a name; of a description, the noun that ends it."""
    parts = [word for word in raw_words(name) if word.lower() not in FILLERS and not word.isdigit()]
    return [word for word in parts if word[0].isupper()] or parts[-1:]


def _has_numbers(name: str, source: set[str]) -> bool:
    """A name's year may go unsaid, unless the text gives another."""
    undated = not any(map(_YEAR.fullmatch, source))
    return all(
        word in source or (undated and _YEAR.fullmatch(word)) for word in words(name) if word.isdigit()
    )


def _stands_alone(reported: ReportedClaim, source: set[str], voice: str) -> bool:
    """Whether the model's sentence names the claim's ends, and adds no name or figure of its own."""
    sentence = reported.sentence
    # The first word has a capital whether or not it is a name. A short one is mostly an article.
    parts = [w for n, w in enumerate(raw_words(sentence)) if n or len(w) > 3 or w.isdigit()]
    marked = [w for w in parts if (w.isdigit() or w[0].isupper()) and w.lower() not in FILLERS]
    said = stems(sentence) | figures(sentence)
    # What holds of the speaker's boat or project may be worded as something that the speaker does.
    owned = reported.subject_type.lower() not in ("person", "") and voice and sentence.startswith(voice)
    ends = filter(None, map(stems, (voice if owned else reported.subject, reported.object)))
    names_both = all(any(has_form(word, said) for word in end) for end in ends)
    return 0 < len(sentence) < MAX_SENTENCE_LENGTH and names_both and not _missing(sentence, marked, source)


def _plain_sentence(reported: ReportedClaim, english: bool) -> str:
    """The claim's own parts, or the source's words where those would give the wrong language or tense."""
    over = reported.state == "past" and reported.kind != "event"
    if not english or over or reported.state in ("planned", "denied") or not reported.object:
        named = reported.object and not stems(reported.object) & stems(reported.quote)
        return f"{reported.subject}: “{reported.quote}”" + (f" ({reported.object})" if named else "")
    stopped = "no longer " if reported.state == "stopped" else ""
    return f"{reported.subject} {stopped}{reported.relation.replace('_', ' ').lower()} {reported.object}."
