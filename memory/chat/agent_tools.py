"""`remember` and `recall` for a model that calls tools. The MCP server and `Tools` share them."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from pydantic import Field, model_validator

from hitherto.errors import InvalidInput, NotFound
from hitherto.graph_api import Graph
from hitherto.retrieval.context.budget import CLOSING
from hitherto.retrieval.context.render import escape_line
from hitherto.schemas.arguments import parse_arguments
from hitherto.schemas.requests import ContextQuery, NewEpisode, NewFacts
from hitherto.schemas.responses import Fact
from hitherto.schemas.validation import Input

NOTHING = "Nothing is remembered about that."
NOTHING_FOR_NOW = "Nothing was found, but the search was degraded: a model is unavailable. Try again later."
FACTS_HELP = "What you learned, one fact each. These are stored exactly as you give them."
TEXT_HELP = "Whole sentences, for what `facts` does not cover. They are searchable, but may yield no facts."

_MAX_FACTS, _MAX_LISTED = 50, 20
_IDS_OPENING, _IDS_CLOSING = "<fact_ids>\n", "</fact_ids>\n"


class StatedFact(Input):
    subject: str = Field(description="The name of whom or what it is about, and not a pronoun.")
    relation: str = Field(description='A short verb phrase, such as "lives in".')
    object: str = Field(description="A name or a value.", coerce_numbers_to_str=True)
    text: str = Field("", description="The fact as one sentence that stands alone.")
    valid_from: str = Field("", description="When it became true, such as 2025-03-01, if that is known.")
    valid_to: str = Field("", description="When it stopped being true, in the same form, if it has.")
    replaces: list[str] = Field([], description="The ids, from <fact_ids>, of the facts that this one ends.")

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, value: Any) -> Any:
        return {k: v for k, v in value.items() if v not in (None, "")} if isinstance(value, dict) else value


def remember(graph: Graph, text: str | None, facts: Sequence[StatedFact], **fields: Any) -> str:
    """Store them, and say what came of it. `fields` are those of the text's episode."""
    if not (text or facts):
        raise InvalidInput("give facts, text or both")
    if len(facts) > _MAX_FACTS:
        raise InvalidInput(f"facts: give at most {_MAX_FACTS} at once")
    # Everything is validated before anything is stored.
    episode = parse_arguments(NewEpisode, content=text or "-", **fields)
    stated = parse_arguments(NewFacts, facts=[_as_new(fact, episode.at) for fact in facts])
    ids = graph.add_facts(stated.facts).ids if facts else []
    if text:
        ids += graph.add_episodes([episode]).ids
    return _report(graph, ids)


def recall(graph: Graph, query: str, as_of: str | None, max_characters: int = 4000) -> str:
    """The context block, ending with the ids of the facts that match best."""
    parse_arguments(ContextQuery, query=query, as_of=as_of, max_characters=max_characters)
    try:
        hits = graph.search(query, as_of=as_of).hits
        ids = _id_section([f"- {hit.id}: {escape_line(hit.text)}\n" for hit in hits], max_characters // 3)
        found = graph.context(query, as_of=as_of, max_characters=max_characters - len(ids))
    except NotFound:
        return NOTHING
    if not found.text:
        return NOTHING_FOR_NOW if found.degraded else NOTHING
    # Inside the block's own tags, so that the list is not learned from if it is pasted back.
    return f"{found.text.removesuffix(CLOSING)}{ids}{CLOSING}"


def _as_new(fact: StatedFact, said_at: datetime | None) -> dict[str, Any]:
    fields = fact.model_dump(exclude_defaults=True)
    return fields if fact.valid_to else {"valid_from": said_at} | fields


def _id_section(lines: list[str], room: int) -> str:
    while lines and len(section := "".join([_IDS_OPENING, *lines, _IDS_CLOSING])) > room:
        lines = lines[:-1]
    return section if lines else ""


def _report(graph: Graph, episodes: list[str]) -> str:
    facts = {fact.id: fact for id in episodes for fact in graph.facts(episode=id)}.values()
    ended = [fact for fact in facts if fact.ended_by and fact.ended_by.episode in episodes]
    # A fact that is stated often does not show every episode.
    stored = [fact for fact in facts if set(episodes) & set(fact.episodes) or fact not in ended]
    lines = [f"Remembered as episode{'s' * (len(episodes) > 1)} {', '.join(episodes)}."]
    lines += _listed("Facts stored:", stored) or ["No fact was stored, but the text can be searched."]
    return "\n".join(lines + (_listed("Facts ended:", ended) or ["No fact ended."]))


def _listed(title: str, facts: list[Fact]) -> list[str]:
    lines = [f"- {fact.id}: {escape_line(fact.text)}" for fact in facts[:_MAX_LISTED]]
    more = [f"- and {len(facts) - _MAX_LISTED} more"] if len(facts) > _MAX_LISTED else []
    return [title, *lines, *more] if facts else []
