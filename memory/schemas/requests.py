"""The requests of the public interface. These are also the HTTP bodies."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    ConfigDict,
    Field,
    JsonValue,
    ValidationInfo,
    field_validator,
    model_validator,
)

from hitherto.graph.records import Cardinality, Episode, EpisodeKind
from hitherto.ingest.queue.ordering import arrival_id
from hitherto.retrieval.context.template import parse_template
from hitherto.retrieval.requests import ContextRequest, SearchRequest
from hitherto.schemas.chat_messages import read_messages
from hitherto.schemas.validation import End, Id, Input, Name, Time, check_depth, parse

MAX_EPISODE_LENGTH = 2_000_000
MAX_BATCH_SIZE = 1000


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("is empty")
    return text


def _finite(value: dict[str, JsonValue]) -> dict[str, JsonValue]:
    try:
        json.dumps(value, allow_nan=False)
    except ValueError:
        raise ValueError("holds a number that JSON cannot") from None
    return value


def _is_template(text: str) -> str:
    parse_template(text)
    return text


Label = Annotated[str, Field(max_length=1000), AfterValidator(_not_blank)]
FactText = Annotated[str, Field(max_length=10_000), AfterValidator(_not_blank)]
Fields = Annotated[dict[str, JsonValue], AfterValidator(_finite)]


class NewEpisode(Input):
    id: Id | None = Field(None, description="Give one to make a retry safe. Default: a new UUID.")
    kind: Literal["message", "text", "json"] = "message"
    content: Annotated[str, Field(max_length=MAX_EPISODE_LENGTH), AfterValidator(_not_blank)]
    role: Literal["user", "assistant", "system", "tool"] | None = Field(None, description="Default: user.")
    speaker: Annotated[str, Field(max_length=200)] | None = Field(None, description='Who "I" is.')
    thread: Name | None = None
    origin: Annotated[str, Field(max_length=200)] | None = Field(
        None, description="The agent or channel that it came through, such as voice."
    )
    at: Time | None = Field(None, description="When it was said. Without a zone, UTC. Default: now.")
    metadata: Fields = Field(default_factory=dict)

    @field_validator("content", mode="before")
    @classmethod
    def _write_json(cls, content: Any, info: ValidationInfo) -> Any:
        if info.data.get("kind") != "json" or not isinstance(content, dict | list):
            return content
        try:
            return json.dumps(content, ensure_ascii=False, allow_nan=False)
        except (TypeError, ValueError) as error:
            raise ValueError(f"is not JSON: {error}") from None

    @field_validator("content")
    @classmethod
    def _check_json(cls, content: str, info: ValidationInfo) -> str:
        if info.data.get("kind") == "json":
            try:
                check_depth(json.loads(content))
            except json.JSONDecodeError as error:
                raise ValueError(f"is not JSON: {error}") from None
            except RecursionError:
                raise ValueError("is nested too deeply") from None
        return content

    def to_record(self, now: datetime) -> Episode:
        role = self.role or ("user" if self.kind == "message" else "")
        speaker = " ".join((self.speaker or "").split())
        details = {"role": role, "speaker": speaker, "thread": self.thread or "", "metadata": self.metadata}
        details["origin"] = " ".join((self.origin or "").split())
        return new_episode(self.id, self.kind, self.content, self.at or now, now, **details)


class _ValidPeriod(Input):
    valid_from: Time | None = None
    valid_to: End = Field(None, description="Null, or any time in the year 9999, means that it has no end.")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.valid_from and self.valid_to and self.valid_to < self.valid_from:
            raise ValueError("valid_to is before valid_from")
        return self


class NewFact(_ValidPeriod):
    id: Id | None = Field(None, description="The id of the episode that it becomes.")
    subject: Label
    relation: Label
    object: Label
    text: FactText | None = Field(None, description="Default: the three above, in a row.")
    cardinality: Cardinality | None = Field(None, description="Default: the relation's, or else many.")
    subject_type: Label | None = None
    object_type: Label | None = None
    attributes: Fields | None = None
    replaces: list[Id] | None = Field(
        None, max_length=100, description="The ids of facts that end when this one begins."
    )

    @field_validator("subject", "object", mode="before")
    @classmethod
    def _from_number(cls, value: Any) -> Any:
        return json.dumps(value) if isinstance(value, int | float) else value

    def to_record(self, now: datetime, **more: Any) -> Episode:
        fields = self.model_dump(mode="json", exclude={"id"}, exclude_none=True) | more
        return new_episode(self.id, "fact", json.dumps(fields, ensure_ascii=False), now, now)


class Correction(_ValidPeriod):
    """What is left out stays as it was. `valid_to: null` says that the fact still holds."""

    object: Label | None = None
    text: FactText | None = None


class NewEpisodes(Input):
    episodes: list[NewEpisode] = Field(max_length=MAX_BATCH_SIZE)


class NewFacts(Input):
    facts: list[NewFact] = Field(max_length=MAX_BATCH_SIZE)


class Times(Input):
    as_of: Time | None = None
    known_at: Time | None = None


def _example(**body: JsonValue) -> ConfigDict:
    """The body that /docs offers. Without one it would fill every field, `graphs` too, with "string"."""
    return ConfigDict(json_schema_extra={"examples": [body]})


class Search(Input, SearchRequest):
    model_config = _example(query="Where does Mia live?", scope="facts", limit=10)

    as_of: Time | None = Field(None, description="What was true then. Default: `known_at`, or else now.")
    known_at: Time | None = Field(None, description="Use only what had been recorded by then.")


class ContextQuery(Input, ContextRequest):
    model_config = _example(query="Where does Mia live?", max_characters=4000)

    as_of: Time | None = Field(None, description="What was true then. Default: `known_at`, or else now.")
    known_at: Time | None = Field(None, description="Use only what had been recorded by then.")


class ContextOptions(ContextQuery):
    model_config = _example(max_characters=4000)

    query: str = Field("", max_length=100_000, description="Default: the thread's last few messages.")


class Question(Input):
    model_config = _example(question="Where does Mia live?")

    question: Annotated[str, Field(max_length=2000), AfterValidator(_not_blank)]
    as_of: Time | None = Field(None, description="Answer as of then. Default: now.")
    speaker: Annotated[str, Field(max_length=200)] | None = Field(None, description='Who "I" is.')


class ChatMessages(Input):
    model_config = _example(messages=[{"role": "user", "speaker": "Mia", "content": "I live in Leeds."}])

    messages: list[NewEpisode] = Field(
        max_length=MAX_BATCH_SIZE, description="Episodes, or messages as OpenAI and Anthropic have them."
    )

    @field_validator("messages", mode="before")
    @classmethod
    def _from_providers(cls, value: Any) -> Any:
        return read_messages(value) if isinstance(value, list) else value


class NewMessages(ChatMessages):
    context: ContextOptions | None = Field(None, description="Also return the block: true, or its options.")

    @field_validator("context", mode="before", json_schema_input_type=bool | ContextOptions | None)
    @classmethod
    def _from_flag(cls, value: Any) -> Any:
        return {} if value is True else None if value is False else value


class WrapOptions(Input):
    thread: Name | None
    speaker: Annotated[str, Field(max_length=200)] | None
    context: ContextOptions
    timeout: float = Field(gt=0, le=3600)


class Paging(Input):
    limit: int = Field(100, ge=1, le=MAX_BATCH_SIZE)
    after: Name | None = Field(None, description="The `next` of the page before.")


class ListPaging(Input):
    limit: int | None = Field(None, ge=1, le=1_000_000, description="The size of a page. Default: all.")
    after: Id | None = Field(None, description="The id of the last one on the page before.")

    @property
    def is_page(self) -> bool:
        return bool(self.limit or self.after)


class OffsetPaging(Input):
    limit: int | None = Field(None, ge=1, le=1_000_000, description="The size of a page. Default: all.")
    offset: int = Field(0, ge=0, description="How many to skip.")


class FactListing(Times, ListPaging):
    episode: Id | None = Field(None, description="Only the facts that this episode states or ends.")


class EpisodePaging(Paging):
    newest_first: bool = False


class Metadata(Input):
    metadata: Fields = Field(
        default_factory=dict, description="Merged with what is there. Null removes a key."
    )

    @classmethod
    def of(cls, metadata: Mapping[str, Any] | None) -> Self:
        return parse(cls, {"metadata": {} if metadata is None else metadata})

    def merged_into(self, old: dict[str, Any]) -> dict[str, Any]:
        kept = {key: value for key, value in old.items() if key not in self.metadata}
        return kept | {key: value for key, value in self.metadata.items() if value is not None}


class Instructions(Input):
    instructions: dict[Label, Label] = Field(max_length=20, description="What to cover, each under a name.")


class NewProcedure(Input):
    name: Annotated[str, Field(max_length=200), AfterValidator(_not_blank)]
    text: Annotated[str, Field(max_length=8000), AfterValidator(_not_blank)]
    when: Label | None = Field(None, description="What it applies to. Default: always.")


class TemplateText(Input):
    text: Annotated[str, Field(max_length=10_000), AfterValidator(_is_template)]


class NewTemplate(TemplateText):
    name: Id


class Consolidation(Input):
    older_than_days: int = Field(30, ge=0, le=36_500)


def new_episode(
    id: str | None, kind: EpisodeKind, content: str, at: datetime, now: datetime, **details: Any
) -> Episode:
    offset = at.utcoffset()
    return Episode(
        id=id or arrival_id(),
        kind=kind,
        content=content,
        at=at.astimezone(UTC),
        utc_offset=int(offset.total_seconds()) if offset else 0,
        recorded_at=now,
        **details,
    )
