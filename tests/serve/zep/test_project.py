"""Ontologies, instructions and the project, through the 4.x SDK."""

from pydantic import Field
from zep_cloud import CustomInstruction, EdgeSourceTarget, EntityType, UserInstruction
from zep_cloud.ontology import EdgeModel, EntityInt, EntityModel, EntityText, build_ontology

from support.zep import refusal


class Restaurant(EntityModel):
    """A place to eat."""

    stars: EntityInt = Field(default=None, description="From one to five.")


class Visit(EdgeModel):
    """The user ate there."""

    dish: EntityText = Field(default=None, description="What they had.")


def test_an_ontology_is_the_graphs_own_and_reads_back(zep, site, user):
    ends = [EdgeSourceTarget(source="User", target="Restaurant")]
    entities, edges = build_ontology({"Restaurant": Restaurant}, {"VISITED": (Visit, ends)})
    assert zep.graph.get_ontology(user.graph_uuid).inherited
    zep.graph.set_ontology(user.graph_uuid, entity_types=entities, edge_types=edges)
    told = [
        CustomInstruction(name="menus", text="Read them.\n## Closely"),
        CustomInstruction(name="b", text="B"),
    ]
    zep.graph.set_instructions(user.graph_uuid, instructions=told)

    got = zep.graph.get_ontology(user.graph_uuid)
    assert (got.entity_types, got.edge_types, got.inherited) == (entities, edges, False)
    assert zep.graph.get_instructions(user.graph_uuid).instructions == told
    ours = site.memory.graph(user.graph_uuid).ontology()
    assert (ours.relations["VISITED"].objects, "Read them." in ours.instructions) == (("Restaurant",), True)
    keyed = [EntityType(name="Order", description="An order.", identity_properties=["number"])]
    assert refusal(zep.graph.set_ontology, user.graph_uuid, entity_types=keyed) == (400, "not_supported")
    assert zep.graph.set_ontology(user.graph_uuid, inherited=True).entity_types == []


def test_a_graph_inherits_from_the_project(zep, user):
    entities, _ = build_ontology({"Restaurant": Restaurant})
    diet = [UserInstruction(name="diet", text="What can they not eat?")]
    zep.project.set_ontology(entity_types=entities)
    zep.project.set_instructions(instructions=[CustomInstruction(name="tone", text="Be literal.")])
    zep.project.set_user_summary_instructions(instructions=diet)
    assert zep.project.update(default_time_zone="Asia/Tokyo") == zep.project.get()
    try:
        assert (
            zep.graph.get_ontology(user.graph_uuid).entity_types
            == zep.project.get_ontology().entity_types
            == entities
        )
        assert (
            zep.graph.get_instructions(user.graph_uuid).instructions
            == zep.project.get_instructions().instructions
        )
        inherited = zep.user.get_summary_instructions(user.uuid_)
        assert (inherited.instructions, inherited.inherited) == (diet, True)
        own = zep.user.set_summary_instructions(
            user.uuid_, instructions=[UserInstruction(name="pets", text="Any?")]
        )
        assert (own.instructions[0].name, own.inherited) == ("pets", False)
        assert zep.graph.episode.add(user.graph_uuid, data="Hello.").episode.reference_time.endswith("+09:00")
    finally:
        zep.project.set_ontology()
        zep.project.set_instructions()
        zep.project.set_user_summary_instructions()
        zep.project.update(default_time_zone=None)
