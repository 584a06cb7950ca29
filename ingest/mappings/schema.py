"""The format of a mapping. docs/guides/json-events.md explains it with examples."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from hitherto.ingest.mappings.paths import checked_path

Path = Annotated[str, Field(min_length=1, max_length=1000), AfterValidator(checked_path)]
_Label = Annotated[str, Field(min_length=1, max_length=80)]
_JoinKeys = Annotated[dict[_Label, Path], Field(max_length=10)]

Action = Literal["update", "happen", "add", "remove", "end", "delete", "ignore"]


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)


class FieldRule(_Part):
    """A field that is worth keeping. A bare path stands for a rule with only that."""

    path: Path
    type: Literal["value", "lowercase", "text", "date", "time", "money", "cents"] = "value"
    currency: Path | None = Field(None, description="For money and cents: the currency's three-letter code.")
    unit: _Label | None = Field(None, description='Written after the value, such as "kg".')
    link: _Label | None = Field(None, description="The value is the id of a record of this kind.")
    name: Path | None = Field(None, description="The linked record's name.")
    join: _JoinKeys = Field({}, description="The linked record's join keys.")
    lasting: bool = Field(False, description='It outlives an event whose action is "end".')

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, value: Any) -> Any:
        return {"path": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.type in ("money", "cents")) != bool(self.currency):
            raise ValueError("the types money and cents need a currency, and no other type takes one")
        if (self.name or self.join) and not self.link:
            raise ValueError("only a link takes a name or join keys")
        if self.link and (self.type != "value" or self.unit):
            raise ValueError("a link takes no type or unit")
        return self


class ChangeRule(_Part):
    """Where an event gives the name of one field, and its new value."""

    field: Path
    value: Path


class RecordRule(_Part):
    """One kind of record. `when` and `each` start at the payload, and the other paths at the record."""

    kind: _Label
    id: Path
    when: Path | None = Field(None, description="The rule applies only if this is true.")
    each: Path = Field("@", description="The record's object, or a list of such objects.")
    kind_from: Path | None = Field(None, description="Gives the kind, if the payload names it.")
    name: Path | None = None
    join: _JoinKeys = Field({}, description="Records of other senders with an equal key are the same entity.")
    fields: dict[_Label, FieldRule] = Field({}, max_length=100)
    belongs_to: _Label | None = Field(None, description="The link field that each sentence also names.")
    change: ChangeRule | None = None
    events: dict[_Label, Action] = Field(
        {}, max_length=100, description="What each event does; * matches any text. Default: update."
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.belongs_to and not (self.belongs_to in self.fields and self.fields[self.belongs_to].link):
            raise ValueError("belongs_to must name one of the fields that is a link")
        return self


class EventMapping(_Part):
    """What one sender's payloads mean. Every path is a JMESPath expression."""

    match: Path = Field(description="True for this sender's payloads.")
    source: _Label | None = Field(
        None, description="The sender, as facts name it. Default: the mapping's name."
    )
    event: Path | None = Field(None, description="The event's name.")
    time: Path | None = Field(None, description="When it happened. Default: the episode's time.")
    actor: Path | None = Field(None, description="Who did it.")
    records: tuple[RecordRule, ...] = Field((), max_length=50)
    otherwise: Literal["guess", "ignore"] = Field(
        "guess", description="What to do with a matching payload to which no rule applies."
    )
