"""What callers read of threads, derived text and procedures. These are also the HTTP replies."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from hitherto.graph.digests import Label
from hitherto.outputs import Added, Episode
from hitherto.retrieval.results import Context


class Sentence(BaseModel):
    text: str
    label: Label
    episodes: list[str]
    facts: list[str]


class Summary(BaseModel):
    """Derived text: of an entity, a user, one topic of a thread, an observation, a community or a month."""

    id: str
    kind: Literal["entity", "user", "topic", "observation", "community", "month"]
    title: str
    text: str
    sentences: list[Sentence] = Field(description="The text again, with the sources of each sentence.")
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
    context: Context | None = Field(None, description="The thread's block, if it was asked for.")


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
