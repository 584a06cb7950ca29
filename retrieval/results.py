"""What a caller gets back."""

from datetime import datetime, timedelta, timezone

from pydantic import BaseModel, Field

from hitherto.graph.records import Claim, Precision


class Source(BaseModel):
    """Who said so, where, and in what words."""

    episode: str
    speaker: str | None
    quote: str
    said_at: datetime
    recorded_at: datetime


def source_of(claim: Claim) -> Source:
    return Source(
        episode=claim.episode,
        speaker=claim.speaker or None,
        quote=claim.quote,
        said_at=claim.said_at.astimezone(timezone(timedelta(seconds=claim.utc_offset))),
        recorded_at=claim.recorded_at,
    )


class Hit(BaseModel):
    """A fact, an episode, an entity or derived text. A field that does not apply to its kind is None."""

    id: str
    text: str
    score: float = Field(description="Orders the hits of one search; not comparable between searches.")
    episodes: list[str] = Field(description="The episodes that it comes from; of many, the first and latest.")
    graph: str = Field("", description="The name of the graph that holds it.")
    speaker: str | None = None
    quote: str | None = Field(None, description="A fact's source passage; an episode's best passage.")
    recorded_at: datetime | None = None

    subject: str | None = None
    relation: str | None = None
    object: str | None = None
    valid_from: datetime | None = None
    valid_to: datetime | None = None
    superseded_at: datetime | None = None
    precision: Precision | None = Field(None, description="How exactly the source gave `valid_from`.")
    end_precision: Precision | None = Field(None, description="How exact `valid_to` is; null if it has none.")
    end_inclusive: bool | None = Field(
        None, description='`valid_to` comes just after the period that was named: "until March" is 1 April.'
    )
    source_count: int | None = Field(None, description="How many times a fact was stated.")
    planned: bool | None = Field(None, description="It tells of a plan, which may not have come about.")
    possibly_outdated: bool | None = Field(None, description="It stands, but later words put it in doubt.")
    doubted_by: list[Source] | None = Field(None, description="Those later words, earliest first.")

    at: datetime | None = Field(None, description="An episode's time; an entity's first mention.")
    thread: str | None = None
    type: str | None = Field(None, description="An entity's type; an episode's kind.")
    summary: str | None = Field(None, description="What is true of an entity, in a few sentences.")

    explanation: dict[str, float] | None = Field(None, description="By signal; the parts add up to `score`.")


class _Answer(BaseModel):
    abstain: bool = Field(False, description="Nothing that is known seems to bear on the query.")
    confidence: float = Field(0.0, description="From 0 to 1: what `abstain` is decided by.")
    degraded: list[str] = Field(default_factory=list, description="Models that it had to do without.")


class Results(_Answer):
    hits: list[Hit]


class Context(_Answer):
    text: str = Field(description="The block, ready for a prompt. Empty if nothing is known or nothing fits.")
    facts: list[str] = Field(default_factory=list, description="The ids of the facts in it.")
    episodes: list[str] = Field(default_factory=list, description="The ids of the episodes in it.")
    entities: list[str] = Field(default_factory=list, description="The ids of the entities in it.")
    summaries: list[str] = Field(default_factory=list, description="The ids of the derived texts in it.")
