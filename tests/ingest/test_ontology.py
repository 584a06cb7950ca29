import json
from collections.abc import Callable
from datetime import date
from enum import Enum
from typing import ClassVar, Literal

import pytest
from pydantic import BaseModel, Field

from hitherto import InvalidInput, Ontology
from hitherto.ingest.ontology import Attribute


class Rig(Enum):
    SLOOP = "sloop"
    KETCH = "ketch"


class Person(BaseModel):
    pass


class Vessel(BaseModel):
    """Anything
    that floats."""

    berths: int | None = Field(None, description="Places to sleep.")
    rig: Rig | None = None
    launched: date
    ports: list[str]
    tender: "Vessel | None" = None


class Skippers(BaseModel):
    cardinality: ClassVar = "single"
    subjects: ClassVar = [Person]
    objects: ClassVar = Vessel

    rank: Literal["master", "mate"]


AS_JSON = {
    "entities": {
        "Person": {},
        "Vessel": {
            "description": "Anything that floats.",
            "attributes": {
                "berths": {"type": "integer", "description": "Places to sleep."},
                "rig": {"choices": ["sloop", "ketch"]},
                "launched": "date",
                "ports": "array",
                "tender": "object",
            },
        },
    },
    "relations": {
        "Skippers": {
            "cardinality": "single",
            "subjects": ["Person"],
            "objects": ["Vessel"],
            "attributes": {"rank": {"choices": ["master", "mate"]}},
        }
    },
}


def test_classes_and_json_declare_the_same_ontology():
    ontology = Ontology.from_models([Person, Vessel], [Skippers])
    assert ontology == Ontology.parse(AS_JSON) == Ontology.parse(json.dumps(AS_JSON))
    assert Ontology.parse(ontology.model_dump(mode="json")) == ontology


def test_classes_can_be_given_other_names():
    ontology = Ontology.from_models({"Sailor": Person, "Boat": Vessel}, {"SAILS": Skippers})
    assert (ontology.relations["SAILS"].subjects, ontology.relations["SAILS"].objects) == (
        ("Sailor",),
        ("Boat",),
    )


@pytest.mark.parametrize(
    ("value", "says"),
    [
        ("{", "not JSON"),
        ([], "valid dictionary"),
        ({"entitys": {}}, "entitys"),
        ({"entities": {"Boat": {"attributes": {"crew": "int"}}}}, "entities.Boat.attributes.crew.type"),
        (
            {"entities": {"Boat": {"attributes": {"n": {"type": "integer", "choices": ["1"]}}}}},
            "only a string",
        ),
        ({"entities": {"": {}}}, "1 to 60"),
        ({"relations": {"WORKS_AT": {}, "works at": {}}}, "the same relation"),
        ({"relations": {"sails": {"objects": ["Boat"]}}}, "'Boat', which is not a declared entity type"),
        ({"relations": {"sails": {"cardinality": "one"}}}, "'single', 'many' or 'event'"),
        ({"strict": True}, "at least one"),
        ({"instructions": "x" * 5000}, "4000"),
    ],
)
def test_a_mistake_is_named(value, says):
    with pytest.raises(InvalidInput, match=says):
        Ontology.parse(value)


class Hook(BaseModel):
    call: Callable[[], None]


class Forgetful(BaseModel):
    cardinality: str = "single"


@pytest.mark.parametrize(
    ("entities", "relations", "says"),
    [
        ([dict], [], "not a Pydantic model"),
        ([Hook], [], "JSON cannot hold"),
        ([], [Forgetful], "ClassVar"),
        ([Person], [Skippers], "'Vessel'"),
    ],
)
def test_a_mistake_in_a_class_is_named(entities, relations, says):
    with pytest.raises(InvalidInput, match=says):
        Ontology.from_models(entities, relations)


def test_a_graphs_ontology_lies_over_its_projects():
    project = Ontology.parse(AS_JSON | {"strict": True, "instructions": "Metric units."})
    both = Ontology.parse({"relations": {"SKIPPERS": {}}, "instructions": "No weather."}).over(project)
    assert (list(both.entities), list(both.relations), both.strict) == (
        ["Person", "Vessel"],
        ["SKIPPERS"],
        False,
    )
    assert both.instructions == "Metric units.\nNo weather."
    assert Ontology(instructions="No weather.").over(project).strict


@pytest.mark.parametrize(
    ("type", "good", "converted", "bad"),
    [
        ("integer", "4", 4, 4.5),
        ("boolean", "yes", True, "perhaps"),
        ("string", 4, "4", {}),
        ("array", [1], [1], "1"),
    ],
)
def test_attributes_take_their_type(type, good, converted, bad):
    assert Attribute(type=type).convert(good) == converted
    with pytest.raises(ValueError, match="valid"):
        Attribute(type=type).convert(bad)


@pytest.mark.parametrize("attributes", [{"a" * 9000: "string"}, {"a": {"choices": ["a" * 9000]}}])
def test_no_name_in_an_ontology_can_fill_the_prompt(attributes):
    with pytest.raises(InvalidInput, match="at most 200 characters") as raised:
        Ontology.parse({"entities": {"Boat": {"attributes": attributes}}})
    assert len(str(raised.value)) < 400
