"""The entity and relation types that a user declares for a project or a graph."""

import json
import re
from collections.abc import Iterable, Mapping
from datetime import date, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, TypeAdapter, ValidationError
from pydantic import model_validator as validator

from hitherto.errors import InvalidInput
from hitherto.graph.ids import fold_relation
from hitherto.graph.records import Cardinality

AttributeType = Literal["string", "integer", "number", "boolean", "date", "datetime", "array", "object"]
_PYTHON_TYPES: dict[str, Any] = {
    "string": str, "integer": int, "number": float, "boolean": bool,
    "date": date, "datetime": datetime, "array": list, "object": dict,
}  # fmt: skip
_Word = Annotated[str, Field(max_length=200)]
_Models = Iterable[type[BaseModel]] | Mapping[str, type[BaseModel]]


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)


class Attribute(_Part):
    type: AttributeType = "string"
    description: str = Field("", max_length=500)
    choices: tuple[_Word, ...] = Field((), max_length=100)

    @validator(mode="before")
    @classmethod
    def _from_type_name(cls, value: Any) -> Any:
        return {"type": value} if isinstance(value, str) else value

    @validator(mode="after")
    def _check_choices(self) -> Self:
        if self.choices and self.type != "string":
            raise ValueError("only a string can have choices")
        return self

    def convert(self, value: Any) -> Any:
        """The value as JSON of this type. Raises ValueError if it is not one."""
        if self.choices:
            return self.choices[[choice.casefold() for choice in self.choices].index(str(value).casefold())]
        adapter = TypeAdapter(_PYTHON_TYPES[self.type], config=ConfigDict(coerce_numbers_to_str=True))
        return adapter.dump_python(adapter.validate_python(value), mode="json")


class EntityType(_Part):
    description: str = Field("", max_length=500)
    attributes: dict[_Word, Attribute] = Field({}, max_length=30)


class RelationType(_Part):
    description: str = Field("", max_length=500)
    attributes: dict[_Word, Attribute] = Field({}, max_length=30)
    cardinality: Cardinality = "many"
    subjects: tuple[str, ...] = Field((), max_length=100)  # entity types; none allows any
    objects: tuple[str, ...] = Field((), max_length=100)


class Ontology(_Part):
    entities: dict[str, EntityType] = Field({}, max_length=100)
    relations: dict[str, RelationType] = Field({}, max_length=100)
    strict: bool = False  # drop what fits no declared type
    instructions: str = Field("", max_length=4000)

    @validator(mode="after")
    def _check_names(self) -> Self:
        _check_distinct("entity type", self.entities)
        _check_distinct("relation", self.relations)
        declared = {fold_relation(name) for name in self.entities}
        for name, relation in self.relations.items():
            for end in (*relation.subjects, *relation.objects):
                if fold_relation(end) not in declared:
                    raise ValueError(f"relation {name!r} names {end!r}, which is not a declared entity type")
        if self.strict and not self.entities and not self.relations:
            raise ValueError("a strict ontology needs at least one entity type or relation")
        return self

    @classmethod
    def parse(cls, value: "Ontology | Mapping[str, Any] | str | bytes") -> "Ontology":
        """From JSON, as text or already decoded. Raises `InvalidInput`."""
        try:
            return cls.model_validate(json.loads(value) if isinstance(value, str | bytes) else value)
        except ValidationError as error:
            problems = (
                ": ".join(
                    filter(None, [".".join(map(str, e["loc"]))[:200], e["msg"].removeprefix("Value error, ")])
                )
                for e in error.errors()[:5]
            )
            raise InvalidInput(f"Invalid ontology: {'; '.join(problems)}.") from None
        except (ValueError, RecursionError) as error:
            raise InvalidInput(f"The ontology is not JSON: {error}.") from None

    @classmethod
    def from_models(
        cls, entities: _Models = (), relations: _Models = (), *, strict: bool = False, instructions: str = ""
    ) -> "Ontology":
        """From Pydantic classes: the docstring describes the type, and the fields are its attributes.

        A relation's class may set the class variables `cardinality`, `subjects` and `objects`.
        """
        named = _named(entities)
        names = {model: name for name, model in named.items()}
        return cls.parse(
            {
                "entities": {name: _describe(model) for name, model in named.items()},
                "relations": {
                    name: _describe_relation(model, names) for name, model in _named(relations).items()
                },
                "strict": strict,
                "instructions": instructions,
            }
        )

    def over(self, base: "Ontology") -> "Ontology":
        """A graph's ontology laid over its project's: both sets of types, and both instructions."""
        return self.model_copy(
            update={
                "entities": _overlay(base.entities, self.entities),
                "relations": _overlay(base.relations, self.relations),
                "strict": self.strict if self.entities or self.relations else base.strict,
                "instructions": "\n".join(filter(None, [base.instructions, self.instructions])),
            }
        )


def _check_distinct(what: str, names: Iterable[str]) -> None:
    seen: dict[str, str] = {}
    for name in names:
        if len(name) > 60 or not name.isprintable() or not re.search(r"[^\W_]", name):
            raise ValueError(f"the name of each {what} must be 1 to 60 printable characters, with a letter")
        if (other := seen.setdefault(fold_relation(name), name)) != name:
            raise ValueError(f"{other!r} and {name!r} are the same {what}")


def _overlay(base: Mapping[str, Any], top: Mapping[str, Any]) -> dict[str, Any]:
    replaced = {fold_relation(name) for name in top}
    return {name: value for name, value in base.items() if fold_relation(name) not in replaced} | dict(top)


def _named(models: _Models) -> dict[str, type[BaseModel]]:
    pairs = models.items() if isinstance(models, Mapping) else [("", model) for model in models]
    named: dict[str, type[BaseModel]] = {}
    for name, model in pairs:
        if not (isinstance(model, type) and issubclass(model, BaseModel)):
            raise InvalidInput(f"Invalid ontology: {model!r} is not a Pydantic model class.")
        if named.setdefault(name or model.__name__, model) is not model:
            raise InvalidInput(f"Invalid ontology: two classes are named {model.__name__}.")
    return named


def _describe(model: type[BaseModel]) -> dict[str, Any]:
    try:
        schema = model.model_json_schema(by_alias=False)
    except PydanticUserError:
        raise InvalidInput(f"Invalid ontology: {model.__name__} has a field that JSON cannot hold.") from None
    definitions = schema.get("$defs", {})
    schema = _resolve(schema, definitions)
    fields = schema.get("properties", {}).items()
    return {
        "description": " ".join(schema.get("description", "").split()),
        "attributes": {name: _attribute(field, definitions) for name, field in fields},
    }


def _describe_relation(model: type[BaseModel], names: Mapping[Any, str]) -> dict[str, Any]:
    described = _describe(model)
    if misplaced := {"cardinality", "subjects", "objects"} & model.model_fields.keys():
        raise InvalidInput(f"Invalid ontology: annotate {model.__name__}.{min(misplaced)} as a ClassVar.")
    for side in ("subjects", "objects"):
        ends = getattr(model, side, ())
        ends = [ends] if isinstance(ends, str | type) else ends
        described[side] = [names.get(end) or getattr(end, "__name__", end) for end in ends]
    return described | {"cardinality": getattr(model, "cardinality", "many")}


def _resolve(schema: dict[str, Any], definitions: Mapping[str, Any]) -> dict[str, Any]:
    """Look through `X | None` and references."""
    schema = next((option for option in schema.get("anyOf", ()) if option.get("type") != "null"), schema)
    return dict(definitions[schema["$ref"].rpartition("/")[2]]) if "$ref" in schema else schema


def _attribute(field: dict[str, Any], definitions: Mapping[str, Any]) -> dict[str, Any]:
    schema = _resolve(field, definitions)
    type = {"date": "date", "date-time": "datetime"}.get(
        schema.get("format", ""), schema.get("type", "string")
    )
    choices = schema.get("enum", [schema["const"]] if "const" in schema else []) if type == "string" else []
    return {"type": type, "description": field.get("description", ""), "choices": choices}
