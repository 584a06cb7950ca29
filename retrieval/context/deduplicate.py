"""Tells when a passage would add nothing to a context block."""

import re
from collections import defaultdict
from functools import cache

from hitherto.graph.records import Chunk, Fact
from hitherto.graph.relations import OWN_WORDS
from hitherto.retrieval.ranking.fusion import ScoredHit
from hitherto.text.lexicon import sections
from hitherto.text.terms import query_terms, words

_ASIDE = 20  # characters beyond its quotations; a passage with more has something else to say
_MAX_COURTESY = 100  # characters
_ADDRESSED = re.compile(
    r"(?i:\b(?:hi|hey|hello|thanks|thank you|bye|morning|wow|congrats)),? [A-Z]\w+(?=[.,!?]|$)"
)
_SENTENCE = re.compile(r"[^.!?]{1,60}[.!?]+\s+")


def is_courtesy(passage: str) -> bool:
    """Whether the passage is only a greeting, thanks, a nod or an emoji, or is empty."""
    return len(passage) <= _MAX_COURTESY and _is_made_of(passage, "courtesies", "nods")


def without_greeting(message: str) -> str:
    """The message without the courtesies that it opens with."""
    start = 0
    while (sentence := _SENTENCE.match(message, start)) and _is_made_of(sentence[0], "courtesies"):
        start = sentence.end()
    return f"…{message[start:]}" if start else message


def _is_made_of(text: str, *headings: str) -> bool:
    said = "".join(f"{word} " for word in words(_ADDRESSED.sub("hi", text)))
    return _phrases(headings).fullmatch(said) is not None


@cache
def _phrases(headings: tuple[str, ...]) -> re.Pattern[str]:
    phrases = [" ".join(words(phrase)) for name in headings for phrase in sections("courtesies")[name]]
    return re.compile(f"(?:(?:{'|'.join(sorted(phrases, key=len, reverse=True))}) )*+")


def gist(chunk: Chunk) -> str:
    """Equal for passages that repeat each other. A document's passage is compared without its heading."""
    text = chunk.text.partition("\n\n")[2] if chunk.text.startswith("# ") else ""
    return " ".join([chunk.speaker, *(text or chunk.text).casefold().rstrip(".! ").split()])


def own_words_by_episode(found: list[ScoredHit]) -> dict[str, list[Fact]]:
    """The facts among the hits that are a sentence of a passage, under each episode that says them."""
    by_episode = defaultdict(list)
    for fact in (item.record for item in found if isinstance(item.record, Fact)):
        for episode in fact.episodes if fact.relation == OWN_WORDS else ():
            by_episode[episode].append(fact)
    return by_episode


def facts_for_passages(found: list[ScoredHit]) -> list[ScoredHit]:
    """Replace each passage with its facts, if it says no more than they do."""
    by_episode = defaultdict(list)
    for item in found:
        for episode in item.record.episodes[-20:] if isinstance(item.record, Fact) else ():
            by_episode[item.view, episode].append(item)
    kept: dict[int, ScoredHit] = {}
    for item in found:
        facts = by_episode.get((item.view, item.hit.id), []) if isinstance(item.record, Chunk) else []
        if facts and _says_no_more(item, facts):
            for fact in (fact for fact in facts if id(fact) not in kept):
                fact.parts = item.parts
                kept[id(fact)] = fact
        else:
            kept.setdefault(id(item), item)
    return list(kept.values())


def _says_no_more(passage: ScoredHit, facts: list[ScoredHit]) -> bool:
    if len(passage.hit.text) > _ASIDE + sum(len(fact.hit.quote or "") for fact in facts):
        return False
    stated = " ".join(f"{fact.hit.text} {fact.hit.relation}" for fact in facts)
    return set(query_terms(passage.hit.text)) <= set(query_terms(stated))


def unquoted(passage: str, quotations: list[str]) -> str:
    """What is left of a passage once these are cut out of it; "" if that is only a word or two."""
    left = " ".join(passage.split())
    for quotation in quotations:
        left = left.replace(quotation.partition("“")[2].rpartition("”")[0] or left + " ", "…")
    return left if len(left.replace("…", " ").split()) > 2 or "…" not in left else ""
