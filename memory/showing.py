"""Digests and procedures as callers see them."""

from collections.abc import Iterable
from datetime import datetime

from hitherto.graph import digests
from hitherto.graph.procedures import PREFIX
from hitherto.graph.records import Digest, Fact
from hitherto.graph.store import Reader
from hitherto.summary_types import Procedure, Sentence, Summary


def show_summaries(reader: Reader, stored: Iterable[Digest], now: datetime) -> list[Summary]:
    """Without those that have nothing to say now."""
    shown = [(digest, sentences) for digest in stored if (sentences := digests.shown(digest, now))]
    behind = iter(digests.episodes_behind(reader, [s for _, sentences in shown for s in sentences]))
    return [_show(digest, sentences, [next(behind) for _ in sentences]) for digest, sentences in shown]


def show_procedure(fact: Fact) -> Procedure:
    when = fact.attributes.get("when")
    when = when if isinstance(when, str) else None
    return Procedure(
        name=fact.relation.removeprefix(PREFIX),
        text=fact.text.removeprefix(f"When {when}: "),
        when=when,
        valid_from=fact.valid_from,
        valid_to=fact.valid_to,
        fact=fact.id,
        episodes=list(fact.episodes),
    )


def _show(digest: Digest, sentences: list[digests.Sentence], episodes: list[list[str]]) -> Summary:
    named = (id for sentence in sentences for id in sentence.entities)
    return Summary(
        id=digest.id,
        kind=digest.kind,
        title=digests.title_of(sentences),
        text=digests.body_of(sentences),
        sentences=[
            Sentence(text=sentence.text, label=sentence.label, episodes=own, facts=list(sentence.facts))
            for sentence, own in zip(sentences, episodes, strict=True)
            if sentence.label != "title"
        ],
        episodes=list(dict.fromkeys(id for own in episodes for id in own)),
        entities=list(dict.fromkeys(named)),
        began=digest.began,
        at=digest.at,
        recorded_at=digest.recorded_at,
    )
