"""What the form of a passage says, whatever the query: whether it tells something, asks, or names a time."""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np

from hitherto.retrieval.table import Array
from hitherto.retrieval.words import Terms, stop_words

_ENOUGH_TERMS = 20  # beyond this, more words do not make a passage likelier to be wanted
_LAST_SENTENCES = 150  # characters
_NAME = re.compile(r"[a-z] \"?[A-Z][a-z]")
_TIME_WORDS = (
    "yesterday today tonight tomorrow ago last next since recently lately just week weekend month year "
    "monday tuesday wednesday thursday friday saturday sunday"
)


@cache
def _terms_of(words: str | frozenset[str]) -> frozenset[int]:
    return frozenset(Terms().of_words(words.split() if isinstance(words, str) else words))


def traits(texts: Sequence[str], terms: Sequence[Sequence[int]]) -> dict[str, Array]:
    empty, timely, own = _terms_of(stop_words()), _terms_of(_TIME_WORDS), _terms_of("i my me we our")
    distinct = [set(found) for found in terms]
    telling = np.array([min(len(found - empty), _ENOUGH_TERMS) for found in distinct])
    return {
        # 0 for a full sentence or two, and about 3 for "Thanks!".
        "thinness": np.log((1 + _ENOUGH_TERMS) / (1 + telling)),
        "personal": np.array([not own.isdisjoint(found) for found in distinct]),
        "names": np.array([_NAME.search(text) is not None for text in texts]),
        "timed": np.array([not timely.isdisjoint(found) for found in distinct]),
        "asks": np.array([not {"?", "？", "؟"}.isdisjoint(text[-_LAST_SENTENCES:]) for text in texts]),
    }
