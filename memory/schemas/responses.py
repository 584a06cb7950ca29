"""What callers read from a graph, besides search results. These are also the HTTP replies."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from hitherto.graph.records import Cardinality, DecisionKind, EpisodeKind, Precision
from hitherto.graph.summaries import SentenceLabel
from hitherto.retrieval.results import Context
from hitherto.retrieval.results import Source as Source


class Added(BaseModel):
    ids: list[str] = Field(description="The episodes' ids, in the order given.")
    added: int = Field(description="How many were new.")


class Deleted(BaseModel):
    deleted: str


class Queued(BaseModel):
    queued: int


class Episode(BaseModel):
    id: str
    kind: EpisodeKind
    content: str
    role: str | None
    speaker: str | None
    thread: str | None
    origin: str | None = Field(description="The agent or channel that it came through.")
    at: datetime
    valid_to: datetime | None = Field(None, description="When its document stopped saying it.")
    recorded_at: datetime
    metadata: dict[str, Any]
    state: Literal["pending", "done", "failed"]
    error: str | None = None


class Fact(BaseModel):
    id: str
    text: str
    subject: str
    relation: str
    object: str
    cardinality: Cardinality
    valid_from: datetime = Field(description="In the zone in which it was said.")
    valid_to: datetime | None
    recorded_at: datetime
    superseded_at: datetime | None = Field(description="When we learned of `valid_to`.")
    precision: Precision = Field(description='How exact `valid_from` is; "said" if the source gave no time.')
    end_precision: Precision | None = Field(None, description="How exact `valid_to` is; null if it has none.")
    end_inclusive: bool = Field(
        False, description='`valid_to` comes just after the period that was named: "until March" is 1 April.'
    )
    attributes: dict[str, Any]
    episodes: list[str] = Field(description="Those of `sources`.")
    sources: list[Source] = Field(
        description="Earliest first. Of over ten, the first three and the latest seven."
    )
    source_count: int = Field(0, description="How many sources it has in all.")
    ended_by: Source | None
    retracted: bool = Field(description="It was never true: by a decision, or by the words in `ended_by`.")
    planned: bool = Field(False, description="It tells of a plan, which may not have come about.")
    possibly_outdated: bool = Field(False, description="It stands, but later words put it in doubt.")
    doubted_by: list[Source] = Field(default_factory=list, description="Those later words, earliest first.")
    mentions: list[str] = Field(default_factory=list, description="The names of further entities in it.")


class Entity(BaseModel):
    id: str
    name: str
    type: str | None
    aliases: list[str]
    attributes: dict[str, Any]
    recorded_at: datetime
    summary: str = Field("", description="What is true of it now, in a few sentences.")
    episodes: list[str] = Field(default_factory=list, description="The sources of the summary.")


class FactChange(BaseModel):
    at: datetime = Field(
        description="When it began, happened or ended; otherwise when it was said or decided."
    )
    kind: Literal["began", "happened", "planned", "doubted", "ended", "retracted", "cancelled"]
    recorded_at: datetime = Field(description="When we learned of it.")
    source: Source | None
    fact: Fact


class History(BaseModel):
    entity: Entity
    changes: list[FactChange]


class Decision(BaseModel):
    id: str
    kind: DecisionKind
    description: str
    recorded_at: datetime
    undone_at: datetime | None


class Failure(BaseModel):
    episode: str
    error: str


class Status(BaseModel):
    episodes: int
    pending: int
    failed: int
    facts: int = Field(description="The ended ones too.")
    ended: int
    entities: int
    summarising: int = Field(description="How many summaries are waiting to be brought up to date.")
    embedder: str
    usage: dict[str, int] = Field(
        description="Language model calls and tokens, and claims that were dropped."
    )
    outage: str | None = Field(description="Why the pending episodes are waiting, if something is wrong.")
    failures: list[Failure] = Field(description="The first hundred failed episodes.")


class Health(BaseModel):
    status: Literal["ok", "degraded"]
    problems: list[str]


class SummarySentence(BaseModel):
    text: str
    label: SentenceLabel
    episodes: list[str]
    facts: list[str]


class Summary(BaseModel):
    """Derived text: of an entity, a user, one topic of a thread, an observation, a community or a month."""

    id: str
    kind: Literal["entity", "user", "topic", "observation", "community", "month"]
    title: str
    text: str
    sentences: list[SummarySentence] = Field(description="The text again, with the sources of each sentence.")
    episodes: list[str]
    entities: list[str] = Field(description="The ids of a community's members.")
    began: datetime = Field(description="The time of its earliest source.")
    at: datetime = Field(description="The time of its latest source.")
    recorded_at: datetime


class ThreadSummary(BaseModel):
    thread: str
    text: str = Field(description="A line for each topic. Empty if nothing of substance has been said.")
    topics: list[Summary]


class ThreadInfo(BaseModel):
    id: str
    metadata: dict[str, Any]
    recorded_at: datetime
    updated_at: datetime


class ThreadPage(BaseModel):
    threads: list[ThreadInfo]
    next: str | None = Field(description="Give it as `after` for the next page. Null on the last.")


class EpisodePage(BaseModel):
    episodes: list[Episode]
    next: str | None = Field(description="Give it as `after` for the next page. Null on the last.")


class AddedMessages(Added):
    thread: str | None = Field(None, description="The thread that holds them.")
    context: Context | None = Field(None, description="The thread's block, if it was asked for.")


class Answer(BaseModel):
    text: str
    abstain: bool = Field(description="Nothing that is known answers the question, and `text` says so.")
    facts: list[Fact] = Field(description="The facts that it cites.")
    episodes: list[Episode] = Field(description="The episodes that it cites, and each fact's first source.")
    searches: list[str] = Field(description="The question, and the further queries that the model asked for.")
    degraded: list[str] = Field(default_factory=list, description="Models that its searches did without.")


class Procedure(BaseModel):
    """One version of a standing instruction or a how-to."""

    name: str
    text: str
    when: str | None = Field(description="When it applies. Null: always.")
    valid_from: datetime
    valid_to: datetime | None
    fact: str = Field(description="The id of the fact that it is kept as.")
    episodes: list[str]


class Template(BaseModel):
    name: str
    text: str
