"""The model's reply: the JSON schema that constrains it, and its validation."""

import re
from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

from hitherto.graph.records import Cardinality
from hitherto.ingest.ontology import Attribute, Ontology
from hitherto.models.llm import read_json

# Few sizes, because a server compiles and caches a grammar for each schema.
CLAIM_LIMITS = (4, 8, 16, 32, 64)
MAX_PIECES = 24
MAX_NAME_LENGTH = 120
MAX_SENTENCE_LENGTH = 300
VALUE = "value"  # the type of an object that is no entity
OTHER = "other"  # offered under a strict ontology, so that the model need not force a fit

ClaimState = Literal["holds", "began", "planned", "past", "stopped", "denied"]
TimeUnit = Literal["none", "day", "week", "month", "year"]
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")


def _clean(value: Any) -> Any:
    if isinstance(value, dict | list):
        return value  # an echo of the schema, which validation then refuses
    return " ".join(_UNPRINTABLE.sub(" ", str(value)).split())


_CleanText = Annotated[str, BeforeValidator(_clean)]


class _ReplyPart(BaseModel):
    model_config = ConfigDict(frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, value: Any) -> Any:
        return {k: v for k, v in value.items() if v is not None} if isinstance(value, dict) else value


class DateParts(_ReplyPart):
    """What a time expression says, in any language. 0 is a part that it does not give."""

    year: int = 0
    month: int = 0
    day: int = 0
    weekday: int = 0  # Monday is 1
    unit: Annotated[TimeUnit, BeforeValidator(lambda unit: str(unit or "none").removesuffix("s"))] = "none"
    offset: int = 0  # a distance in units: "two weeks ago" is -2
    step: int = 0  # in the calendar: "last week" is -1


class ReportedClaim(_ReplyPart):
    """A claim in the model's words, not yet checked against its episode."""

    episode: int
    quote: _CleanText
    subject: _CleanText
    subject_type: _CleanText = ""
    relation: _CleanText
    object: _CleanText = ""
    object_type: _CleanText = ""
    sentence: _CleanText = ""
    kind: Cardinality = "many"
    state: ClaimState = "holds"
    when: _CleanText = ""
    ahead: bool = False
    until: _CleanText = ""
    when_parts: DateParts = DateParts()
    until_parts: DateParts = DateParts()
    ends: _CleanText = ""
    corrects: bool = False
    subject_who: _CleanText = ""
    object_who: _CleanText = ""
    attributes: dict[str, Any] = {}

    @property
    def is_negative(self) -> bool:
        """Its relation and object are what does not hold."""
        return self.state in ("stopped", "denied")

    @property
    def is_ahead(self) -> bool:
        return self.ahead or self.state == "planned"


class ReportedEntity(_ReplyPart):
    """More about an entity that a claim names."""

    name: _CleanText
    aliases: tuple[_CleanText, ...] = ()
    id: _CleanText = ""
    attributes: dict[str, Any] = {}


class ModelReply(_ReplyPart):
    claims: list[ReportedClaim]
    entities: list[ReportedEntity] = []


def parse_reply(text: str) -> ModelReply:
    """Raises ValueError unless the reply is complete, so that nonsense is never taken for "no claims"."""
    value = read_json(text)
    if isinstance(value, dict) and "claims" not in value and isinstance(value.get("properties"), dict):
        value = value["properties"]  # small models fill the schema in, rather than follow it
    return ModelReply.model_validate({"claims": value} if isinstance(value, list) else value)


def reply_schema(ontology: Ontology, max_claims: int, records: bool) -> dict[str, Any]:
    """Only keywords that xgrammar and llama.cpp both enforce. `records` allows ids and free attributes."""
    types = list(ontology.entities) if ontology.strict else []
    relations = list(ontology.relations) if ontology.strict else []
    required = {
        "episode": {"type": "integer", "minimum": 1, "maximum": MAX_PIECES},
        "quote": _string(MAX_SENTENCE_LENGTH),
        "subject": _string(MAX_NAME_LENGTH),
        "subject_type": _one_of(*types, OTHER) if types else _string(40),
        "relation": _one_of(*relations, OTHER) if relations else _string(60),
        "object": _string(MAX_NAME_LENGTH),
        "object_type": _one_of(*types, VALUE, OTHER) if types else _string(40),
        "sentence": _string(MAX_SENTENCE_LENGTH),
        "kind": _one_of("single", "many", "event"),
        "state": _one_of(*get_args(ClaimState)),
        "when": _string(60),
        "ahead": {"type": "boolean"},
    }
    # Every part is required, since some providers allow a schema only a few optional fields.
    units = _one_of(*get_args(TimeUnit))
    parts = object_of(
        {name: units if name == "unit" else {"type": "integer"} for name in DateParts.model_fields}
    )
    optional = {
        "until": _string(60),
        "when_parts": parts,
        "until_parts": parts,
        "ends": _string(MAX_NAME_LENGTH),
        "corrects": {"type": "boolean"},
        "subject_who": _string(60),
        "object_who": _string(60),
    }
    optional |= _attributes([type.attributes for type in ontology.relations.values()], records)
    about = {"aliases": array_of(_string(MAX_NAME_LENGTH), 8)} | (
        {"id": _string(MAX_NAME_LENGTH)} if records else {}
    )
    about |= _attributes([type.attributes for type in ontology.entities.values()], records)
    return object_of(
        {"claims": array_of(object_of(required, optional), max_claims)},
        {"entities": array_of(object_of({"name": _string(MAX_NAME_LENGTH)}, about), 2 * max_claims)},
    )


def object_of(required: dict[str, Any], optional: dict[str, Any] | None = None) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": required | (optional or {}),
        "required": list(required),
        "additionalProperties": False,
    }


def array_of(items: dict[str, Any], most: int) -> dict[str, Any]:
    return {"type": "array", "items": items, "maxItems": most}


def _string(max_length: int) -> dict[str, Any]:
    return {"type": "string", "maxLength": max_length}


def _one_of(*choices: str) -> dict[str, Any]:
    return {"type": "string", "enum": list(dict.fromkeys(choices))}


def _attributes(declared: list[dict[str, Attribute]], free: bool) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, attribute in (pair for attributes in declared for pair in attributes.items()):
        schema = _attribute(attribute)
        # Where two types disagree about a name, any value is let through and checked afterwards.
        fields[name] = schema if fields.get(name, schema) == schema else {}
    if free:
        return {"attributes": {"type": "object", "additionalProperties": True}}
    return {"attributes": object_of({}, fields)} if fields else {}


def _attribute(attribute: Attribute) -> dict[str, Any]:
    if attribute.choices:
        return _one_of(*attribute.choices)
    if attribute.type in ("string", "date", "datetime"):  # dates are quoted, and worked out by code
        return _string(MAX_SENTENCE_LENGTH)
    return {"type": attribute.type} | ({"additionalProperties": True} if attribute.type == "object" else {})
