"""Whether a text has a word in some form: inflected, inside a compound, or as a number that is spelt out."""

import re
import unicodedata
from collections.abc import Set

from hitherto.text.dates.vocabulary import NUMBERS
from hitherto.text.quotes import stem, words

_FIGURE = re.compile(r"\d+(?:[.,:]\d+)*")
_THOUSANDS = re.compile(r"(\d+(?:\.\d)?) ?k\b", re.IGNORECASE)
_INEXACT = frozenset(("a", "an", "few", "several"))
_MIN_SHARED, _MAX_ENDING, _MIN_IN_COMPOUND = 3, 2, 4  # letters


def figures(text: str) -> set[str]:
    """The numbers in a text, as bare digits."""
    found = {re.sub(r"\D", "", figure) for figure in _FIGURE.findall(text)}
    found |= {str(round(float(number) * 1000)) for number in _THOUSANDS.findall(text) if len(number) < 9}
    return found | {number for word in words(text) if (number := _number(word))}


def has_form(word: str, source: Set[str]) -> bool:
    """`source` is a text's stems and figures."""
    if (own := stem(word)) in source or _number(word.lower()) in source:
        return True
    if word.isdigit():
        return False
    own = _unaccented(own)
    return any(_is_form(own, _unaccented(other)) for other in source)


def _is_form(word: str, other: str) -> bool:
    root = word[: max(_MIN_SHARED, len(word) - _MAX_ENDING)]
    inflected = len(root) >= _MIN_SHARED and other.startswith(root)
    return word == other or inflected or (len(word) >= _MIN_IN_COMPOUND and word in other)


def _number(word: str) -> str:
    if len(word) == 1 and not word.isdigit() and (value := unicodedata.numeric(word, 0)) >= 1:
        return str(int(value))
    return str(NUMBERS[word]) if word in NUMBERS and word not in _INEXACT else ""


def _unaccented(word: str) -> str:
    if word.isascii():
        return word
    return "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))
