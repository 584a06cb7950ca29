"""Facts, entities and episodes that hold some words. Unlike a ranked search, these give matches only."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from hitherto.graph.ids import fold_name
from hitherto.graph.records import Entity, Episode, Fact, Job
from hitherto.graph.stores.base import Between
from hitherto.graph_api import Graph
from hitherto.schemas import responses
from hitherto.schemas.requests import Label, Times
from hitherto.services.explorer.scene import MENTIONS
from hitherto.services.explorer.view import Brief, Counts, ShownFact, Standing, View, distinct_names, viewing
from hitherto.services.queries import show_episodes

_MAX_RELATIONS = 300
_MAX_ENTITIES = 16
_EXCERPT = 280  # characters
_EPISODES_AT_ONCE = 200
_ACCENTS = re.compile("[\u0300-\u036f]")

_Words = Annotated[str, Field(max_length=1000, description="Each must occur, in any case.")]
_ORDERS: dict[str, Callable[[Brief], Any]] = {
    "latest": lambda fact: (-fact.valid_from, fact.id),
    "earliest": lambda fact: (fact.valid_from, fact.id),
    "learned": lambda fact: (-fact.recorded_at, -fact.valid_from, fact.id),
}


class TableQuery(Times):
    words: _Words = ""
    id: list[Label] = Field([], max_length=100, description="Only these.")
    entity: Label | None = None
    relation: Label | None = None
    standing: Standing | Literal["doubted"] | None = None
    order: Literal["latest", "earliest", "learned"] = "latest"
    page: int = Field(1, ge=1, description="One beyond the last gives the last.")
    size: int = Field(50, ge=1, le=100)


class Table(BaseModel):
    entity: str | None = Field(description="Its name.")
    relations: list[tuple[str, int]] = Field(description="The commonest, before that filter.")
    counts: Counts = Field(description="Before that filter.")
    total: int
    page: int
    facts: list[ShownFact]


class NameQuery(Times):
    words: _Words = ""


class Name(BaseModel):
    id: str
    name: str
    type: str | None


class Names(BaseModel):
    total: int
    entities: list[Name] = Field(description="A whole name first, and then those with the most facts.")


class EpisodeQuery(Times):
    words: _Words = ""
    before: int | None = Field(None, ge=0, lt=2**62, description="The `next` of the page before.")
    size: int = Field(25, ge=1, le=100)


class EpisodeExcerpts(BaseModel):
    episodes: list[responses.Episode] = Field(description="Latest to arrive first, each cut short.")
    next: int | None


def list_facts(graph: Graph, query: TableQuery) -> Table:
    with viewing(graph, query) as view:
        entity = view.entity(query.entity) if query.entity else None
        if query.id:
            facts = view.facts_with(set(query.id))
        else:
            facts = view.facts_about(entity) if entity else view.every_fact
        facts = _facts_holding(view, facts, query.words)
        relations = Counter(fact.relation for fact in facts)
        facts = [fact for fact in facts if _has_relation(fact, query.relation)]
        kept = sorted((f for f in facts if _stands(view, f, query.standing)), key=_ORDERS[query.order])
        page = min(query.page, max(len(kept) - 1, 0) // query.size + 1)
        return Table(
            entity=view.name(entity) if entity else None,
            relations=sorted(relations.items(), key=lambda item: (-item[1], item[0]))[:_MAX_RELATIONS],
            counts=view.count(facts),
            total=len(kept),
            page=page,
            facts=view.show(kept[(page - 1) * query.size : page * query.size]),
        )


def list_entities(graph: Graph, query: NameQuery) -> Names:
    holds, whole = _matcher(query.words), fold_name(query.words)
    with viewing(graph, query) as view:
        known = Between(high=query.known_at)
        rows = view.reader.rows(Entity, ["id", "name", "type", "aliases", "key"], recorded_at=known)
        sizes = Counter(id for ends in view.reader.rows(Fact, ["subject_id", "object_id"]) for id in ends)
    found = {
        view.decisions.entity(id)
        for id, name, _, aliases, key in rows
        if not query.words or holds(" ".join([name, key, *json.loads(aliases)]))
    }
    shown = distinct_names([(id, name, key) for id, name, _, _, key in rows])
    kept = [(id, shown[id], type) for id, _, type, *_ in rows if id in found]
    kept.sort(key=lambda row: (fold_name(row[1]) != whole, -sizes[row[0]], row[1]))
    names = [Name(id=id, name=name, type=type or None) for id, name, type in kept[:_MAX_ENTITIES]]
    return Names(total=len(kept), entities=names)


def list_episodes(graph: Graph, query: EpisodeQuery) -> EpisodeExcerpts:
    holds, before = _matcher(query.words), query.before
    found: list[Episode] = []
    with viewing(graph, query) as view:
        known = Between(high=query.known_at)
        size = _EPISODES_AT_ONCE if query.words or query.known_at else query.size + 1
        while len(found) <= query.size:
            span = Between(0, None if before is None else before - 1)
            if not (jobs := view.reader.rows(Job, ["id", "sequence"], "-sequence", size, sequence=span)):
                break
            episodes = view.reader.find(Episode, "-sequence", id=[id for id, _ in jobs], recorded_at=known)
            found += [
                e for e in episodes if holds(f"{e.speaker} {e.thread} {e.content}") or e.id == query.words
            ]
            before = jobs[-1][1]
        page = found[: query.size]
        shown = show_episodes(view.reader, page)
    for episode in shown:
        episode.content = excerpt(episode, query.words)
    return EpisodeExcerpts(episodes=shown, next=page[-1].sequence if len(found) > len(page) else None)


def excerpt(episode: responses.Episode, words: str = "") -> str:
    """The start of an episode, or the part with the first of these words. A stated fact is a sentence."""
    text = episode.content
    if episode.kind == "fact":
        fact = json.loads(text)
        text = fact.get("text") or f"{fact['subject']} {fact['relation']} {fact['object']}."
    place = text.lower().find(words.lower().split()[0]) if words.strip() else 0
    start = place - _EXCERPT // 4 if place > _EXCERPT * 3 // 4 else 0
    return "…" * (start > 0) + text[start : start + _EXCERPT] + "…" * (start + _EXCERPT < len(text))


def _facts_holding(view: View, facts: list[Brief], words: str) -> list[Brief]:
    if not words.strip():
        return facts
    holds, names = _matcher(words), view.names(facts)
    named = (" ".join(names.get(id, "") for id in fact.named) for fact in facts)
    return [
        f for f, more in zip(facts, named, strict=True) if holds(f"{f.text} {f.relation} {f.object} {more}")
    ]


def _has_relation(fact: Brief, relation: str | None) -> bool:
    return relation in (None, fact.relation) or (relation == MENTIONS and bool(fact.mentioned))


def _stands(view: View, fact: Brief, standing: str | None) -> bool:
    return view.is_doubted(fact) if standing == "doubted" else standing in (None, view.standing(fact))


def _matcher(words: str) -> Callable[[str], bool]:
    wanted = _folded(words).split()
    return lambda text: not wanted or all(map(_folded(text).__contains__, wanted))


def _folded(text: str) -> str:
    """Without case or accents, so that "zoe" finds "Zoë"."""
    text = text.replace("’", "'").casefold()
    return text if text.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
