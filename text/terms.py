"""Turns text into search terms. A term is kept as its hash, so that an index holds no words."""

import re
import unicodedata
from array import array
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.resources import files

import numpy as np
import Stemmer
from numpy.typing import NDArray

from hitherto.text.hashing import stable_hash
from hitherto.text.lexicon import sections

# Scripts that put no spaces between words, and Hangul, which joins particles to them.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Myanmar, Khmer
    "\u3041-\u30fa\u30fc\u3400-\u9fff\U00020000-\U0003134f\uac00-\ud7af"  # kana, Han, Hangul
)
# To `re`, the vowel signs of Indic scripts are not letters.
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0970-\u0dff])"
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u064b-\u065f]")
_MAX_WORD_LENGTH = 64
_MAX_TERMS = 256


@cache
def _word_pattern() -> re.Pattern[str]:
    # "C++", "C#" and "R&D" are words of their own.
    return re.compile(rf"([{_UNSPACED}]+)|([a-z]&[a-z]\b|{_LETTER}+(?:\+\+|#(?!\w))?)")


def _data(name: str) -> str:
    return files("hitherto.text").joinpath("data", name).read_text(encoding="utf-8")


@cache
def stop_words() -> frozenset[str]:
    return frozenset(_data("stop_words.txt").split())


@cache
def _stop_words_of(languages: tuple[str, ...]) -> frozenset[str]:
    lists = sections("stop_words_by_language") if languages else {}
    return stop_words() | {_fold(word) for language in languages for word in lists.get(language, ())}


def _stemmers(languages: tuple[str, ...]) -> Iterator[Stemmer.Stemmer]:
    for language in languages:
        with suppress(KeyError):  # Snowball has none for Chinese, for one
            yield Stemmer.Stemmer(language, 0)


@cache
def _regular() -> dict[str, str]:
    lines = map(str.split, _data("irregular_forms.txt").splitlines())
    return {form: base for base, *forms in lines for form in forms}


def words(text: str) -> list[str]:
    """Without case or accents. An unspaced script gives each character, and each pair."""
    folded = text.lower() if text.isascii() else _fold(text)
    if folded.isascii() and folded.isalnum():  # most tokens
        return [folded[:_MAX_WORD_LENGTH]]
    found = []
    for run, word in _word_pattern().findall(folded):
        if run:
            found += [*run, *(run[i : i + 2] for i in range(len(run) - 1))]
        else:
            found.append(word[:_MAX_WORD_LENGTH])
    return found


def _fold(text: str) -> str:
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold()))


class Terms(dict[str, bytes]):
    """Finds the terms of texts, and caches each token's. Use one for a single job in a single thread.

    A message is too short to tell its language by, so a word gives its stem in English and in each of
    `languages`, and two words match if any of those agree.
    """

    def __init__(self, languages: tuple[str, ...] = ()) -> None:
        self._stemmer = Stemmer.Stemmer("english", 0)
        self._others = list(_stemmers(languages))

    def __missing__(self, token: str) -> bytes:
        english = self.of_words(words(token))
        others = [term for term in self.in_other_languages(token) if term not in english]
        self[token] = terms = array("q", english + others).tobytes()
        return terms

    def in_other_languages(self, text: str, skip: frozenset[str] = frozenset()) -> list[int]:
        """These stemmers go by accents, so those are dropped only afterwards."""
        if not self._others:
            return []
        found = (word for _, word in _word_pattern().findall(unicodedata.normalize("NFKC", text).lower()))
        kept = [word[:_MAX_WORD_LENGTH] for word in found if word and _fold(word) not in skip]
        return list(
            dict.fromkeys(stable_hash(_fold(s.stemWord(word))) for word in kept for s in self._others)
        )

    def of_words(self, found: Iterable[str]) -> list[int]:
        regular = _regular()
        return [stable_hash(self._stemmer.stemWord(regular.get(word, word))) for word in found]

    def of(self, text: str) -> NDArray[np.int64]:
        return np.frombuffer(b"".join(map(self.__getitem__, text.split())), np.int64)


def query_terms(text: str, languages: tuple[str, ...] = ()) -> list[int]:
    """The distinct terms that carry meaning. A stop word counts in capitals ("IT"), or if all are."""
    found = words(text)
    capitals = set() if text.isupper() else {word.lower() for word in re.findall(r"\b[A-Z]{2,5}\b", text)}
    skip, terms = _stop_words_of(languages), Terms(languages)
    meaningful = [word for word in found if word not in skip or word in capitals]
    english = terms.of_words(dict.fromkeys(meaningful or found))
    return list(dict.fromkeys(english + terms.in_other_languages(text, skip)))[:_MAX_TERMS]
