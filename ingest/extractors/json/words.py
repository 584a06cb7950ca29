"""The JSON extractor's word lists, and the normal spelling of field names."""

import re
from functools import cache, lru_cache
from importlib.resources import files

from hitherto.graph.ids import fold_relation
from hitherto.text.lexicon import read_sections, sections, split_pairs

_MAX_LABEL_LENGTH = 120  # a label is repeated in the sentence of every field under it


@cache
def _lists() -> dict[str, tuple[str, ...]]:
    folder = files(__package__) / "data"
    return sections("records") | read_sections(
        folder / "fields.txt", folder / "nouns.txt", folder / "verbs.txt"
    )


@cache
def words(*headings: str) -> dict[str, int]:
    """The entries under these headings, each with its position. An earlier entry is preferred."""
    entries = dict.fromkeys(entry for heading in headings for entry in _lists()[heading])
    return {entry: place for place, entry in enumerate(entries)}


@cache
def pairs(heading: str) -> dict[str, str]:
    return split_pairs(_lists()[heading])


def parties() -> dict[str, int]:
    return words("customers", "people", "roles")


def nouns() -> dict[str, int]:
    return words("customers", "people", "roles", "transactions", "terms", "things", "references")


def to_label(key: str) -> str:
    """One spelling for "order_id", "orderID" and "Order-Id"."""
    return _label(key[:_MAX_LABEL_LENGTH])


@lru_cache(4096)
def _label(key: str) -> str:
    spaced = re.sub(r"(?<=[A-Z])(?=[A-Z][a-z]{2})|[-./:@]", " ", key.removesuffix("__c"))
    return fold_relation(spaced).strip() or key.strip() or "value"


def singular(label: str) -> str:
    head, space, word = label.rpartition(" ")
    if word in pairs("irregular plurals"):
        word = pairs("irregular plurals")[word]
    elif word.endswith("ies") and len(word) > 4:
        word = word[:-3] + "y"
    elif word.endswith(("sses", "xes", "ches", "shes")):
        word = word[:-2]
    elif word.endswith("s") and len(word) > 2 and not word.endswith(("ss", "us", "is")):
        word = word[:-1]
    return head + space + word
