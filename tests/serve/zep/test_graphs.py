"""Episodes, nodes, edges and observations, through the 4.x SDK."""

import json

import pytest
from zep_cloud import EdgeNodeRef, NodeInput

from support.zep import edge, finished, refusal, say


@pytest.fixture
def team(zep):
    return zep.graph.create(name="Team", description="Who does what").uuid_


def names(nodes):
    return sorted(node.name for node in nodes)


def test_each_type_of_episode_gives_edges_and_takes_them_away(zep, team):
    order = json.dumps({"order_id": "A17", "status": "shipped"})
    sent = {"text": "Ana works at Acme.", "json": order, "message": "Bo (user): I live in Oslo."}
    added = [
        zep.graph.episode.add(
            team, data=data, type=type, source_description="crm", document_id=f"docs/{type}"
        )
        for type, data in sent.items()
    ]
    assert finished(zep, added[-1].task).result.episode_uuid == added[-1].episode.uuid_
    assert added[-1].task.uuid_ in [
        task.uuid_ for task in zep.task.list(status="succeeded", type="graph.add")
    ]
    listed = list(zep.graph.episode.list(team, order="asc"))
    assert [(e.source, e.content, e.source_description, e.processed) for e in listed] == [
        (*pair, "crm", True) for pair in sent.items()
    ]
    assert list(zep.graph.episode.list_for_document(team, "docs/json")) == [listed[1]]
    edges = list(zep.graph.edge.list(team, page_size=2))
    assert {("Ana", "Acme"), ("Bo", "Oslo")} <= {(e.source_node_name, e.target_node_name) for e in edges}
    ends = {uuid for e in edges for uuid in (e.source_node_uuid, e.target_node_uuid)}
    assert {node.uuid_ for node in zep.graph.node.list(team)} == ends
    assert all(zep.graph.node.get(team, uuid).episode_uuids for uuid in ends)

    assert zep.graph.episode.update(team, listed[0].uuid_, metadata={"ok": True}).metadata == {"ok": True}
    finished(zep, zep.graph.episode.delete(team, listed[0].uuid_).task)
    assert "Acme" not in names(zep.graph.node.list(team))


def test_a_value_that_is_stated_often_says_that_its_episodes_are_cut_short(zep, site, team):
    order = {"kind": "json", "content": {"order_id": "A17", "status": "shipped"}}
    site.memory.graph(team).add_episodes(order | {"at": f"2024-01-{day}"} for day in range(10, 22))
    (value,) = (node for node in zep.graph.node.list(team) if node.name == "shipped")
    assert (len(value.episode_uuids), value.episode_uuids_truncated) == (10, True)


def test_a_node_is_added_changed_and_deleted(zep, team):
    nodes = [
        NodeInput(name="Ada", label="Person", summary="Leads the team.", attributes={"desk": 4}),
        NodeInput(name="Lab"),
    ]
    added = zep.graph.node.add(team, nodes=nodes)
    ada = zep.graph.node.get(team, added.nodes[0].uuid_)
    assert (ada.labels, ada.summary, ada.attributes) == (["Entity", "Person"], "Leads the team.", {"desk": 4})
    assert finished(zep, added.task).result.node_uuids == [node.uuid_ for node in added.nodes]
    assert list(zep.graph.edge.list(team)) == list(zep.graph.search_edges(team, query="Ada")) == []

    zep.graph.edge.add(team, edges=[edge(EdgeNodeRef(uuid_=ada.uuid_), "WORKS_IN", "Lab")])
    new = zep.graph.node.update(
        team, ada.uuid_, name="Countess", summary="Retired.", attributes={"desk": None}
    )
    assert (new.uuid_, new.name, new.summary, new.attributes) == (ada.uuid_, "Countess", "Retired.", {})
    assert zep.graph.search_nodes(team, query="Countess").items[0].uuid_ == ada.uuid_

    finished(zep, zep.graph.node.delete(team, ada.uuid_).task)
    assert refusal(zep.graph.node.get, team, ada.uuid_) == (404, "not_found")
    assert (
        names(zep.graph.node.list(team)) == names(zep.graph.search_nodes(team, query="Countess")) == ["Lab"]
    )
    assert list(zep.graph.edge.list(team)) == []


def test_an_edge_keeps_its_name_and_uuid_through_changes(zep, team):
    ada = EdgeNodeRef(name="Ada", labels=["Person"], summary="An engineer.")
    added = zep.graph.edge.add(team, edges=[edge(ada, "EMPLOYED_BY", "Acme", attributes={"grade": 3})])
    uuid = added.edges[0].uuid_
    assert finished(zep, added.task).result.edge_uuid == uuid
    assert zep.graph.node.get(team, added.edges[0].source_node_uuid).summary == "An engineer."
    zep.graph.edge.update(team, uuid, fact="Ada is on Acme's payroll.")
    zep.graph.edge.update(team, uuid, attributes={"grade": None, "remote": True})
    (now,) = zep.graph.edge.list(team)
    assert now == zep.graph.edge.get(team, uuid)
    assert (now.uuid_, now.name, now.fact, now.attributes) == (
        uuid,
        "EMPLOYED_BY",
        "Ada is on Acme's payroll.",
        {"remote": True},
    )

    finished(zep, zep.graph.edge.delete(team, uuid).task)
    assert refusal(zep.graph.edge.get, team, uuid) == (404, "not_found")
    assert list(zep.graph.search_edges(team, query="Acme")) == []


@pytest.mark.parametrize(("deduplicate", "ended"), [(False, None), (True, "2024-01-01T00:00:00Z")])
def test_only_deduplication_ends_an_edge(zep, team, deduplicate, ended):
    homes = [
        edge("Ada", "LIVES_IN", town, valid_at=f"{year}-01-01")
        for year, town in ((2020, "Bath"), (2024, "Ely"))
    ]
    added = zep.graph.edge.add(team, edges=homes, deduplicate=deduplicate)
    assert [one.invalid_at for one in added.edges] == [ended, None]


def test_neighbours_and_subgraphs_follow_direction_and_limits(zep, team):
    acme = EdgeNodeRef(name="Acme", labels=["Company"])
    given = [
        edge("Ada", "KNOWS", "Bo"),
        edge("Cy", "KNOWS", "Ada"),
        edge("Bo", "KNOWS", "Di"),
        edge("Ada", "OWNS", acme),
    ]
    ada = zep.graph.edge.add(team, edges=given).edges[0].source_node_uuid

    def around(**options):
        return names(entry.node for entry in zep.graph.node.list_neighbors(team, ada, page_size=2, **options))

    assert around() == ["Acme", "Bo", "Cy"]
    assert around(direction="in") == ["Cy"]
    assert around(direction="out", filters={"edge_types": ["KNOWS"]}) == ["Bo"]
    assert around(filters={"node_labels": ["Company"]}) == ["Acme"]
    whole = zep.graph.get_subgraph(team, seed_node_uuids=[ada], depth=2)
    assert (len(whole.nodes), len(whole.edges), whole.truncated) == (5, 4, False)
    cut = zep.graph.get_subgraph(team, seed_node_uuids=[ada], max_nodes=2)
    assert (len(cut.nodes), len(cut.edges), cut.truncation_reason) == (2, 1, "max_nodes")
    busiest = zep.graph.node.list(team, order_by="degree").items[0]
    assert (busiest.name, busiest.degree) == ("Ada", 3)


def test_a_clone_goes_its_own_way(zep, team):
    original = zep.graph.edge.add(team, edges=[edge("Ada", "KNOWS", "Bo")]).edges[0]
    cloned = zep.graph.clone(team, request={})
    finished(zep, cloned.task)
    copy = zep.graph.update(cloned.graph.uuid_, name="Copy of it")
    assert (copy.description, list(zep.graph.list(search="copy of"))) == ("Who does what", [copy])
    finished(zep, zep.graph.warm(copy.uuid_).task)
    assert refusal(zep.graph.edge.get, copy.uuid_, original.uuid_) == (404, "not_found")
    finished(zep, zep.graph.delete(team).task)
    (kept,) = zep.graph.edge.list(copy.uuid_)
    assert zep.graph.episode.get(copy.uuid_, kept.episode_uuids[0]).content == original.fact


def test_what_keeps_happening_is_an_observation(zep, site, user):
    for month in (1, 2, 3):
        thread = zep.thread.create(user_uuid=user.uuid_)
        say(zep, thread, "My card payment failed again.", reference_time=f"2025-0{month}-03T09:00:00Z")
    site.memory.graph(user.graph_uuid).wait()
    found = zep.graph.observation.list(user.graph_uuid).items[0]
    assert "payment" in found.summary and len(found.episode_uuids) == 3
    assert zep.graph.observation.get(user.graph_uuid, found.uuid_) == found
    assert found.uuid_ in [
        hit.uuid_ for hit in zep.graph.search_observations(user.graph_uuid, query="payment")
    ]


@pytest.mark.parametrize(
    ("start", "name", "role"),
    [
        ("Carl: ", "Carl", "user"),
        ("helper bot (assistant): ", "helper bot", "assistant"),
        ("assistant: ", None, "assistant"),
        ("User: ", "Mia Park", "user"),
        ("Mia: ", "Mia Park", "user"),
        ("One more thing: ", "Mia Park", "user"),
    ],
)
def test_a_message_outside_a_thread_names_its_speaker(zep, user, start, name, role):
    episode = zep.graph.episode.add(user.graph_uuid, type="message", data=f"{start}I speak Czech.").episode
    assert (episode.role_name, episode.role) == (name, role)


def test_an_edge_keeps_the_attributes_it_is_given_or_is_refused(zep, team):
    attributes = {"_id": "507f1f77", "_name": "row", "ticket": 2**53 + 1}
    (made,) = zep.graph.edge.add(team, edges=[edge("Ana", "OWNS", "Kiln", attributes=attributes)]).edges
    found = zep.graph.edge.get(team, made.uuid_)
    assert (found.name, found.attributes) == ("OWNS", attributes)
    exact = {"property_filters": [{"property_name": "ticket", "operator": "eq", "value": 2**53 + 1}]}
    assert zep.graph.edge.list(team, filters=exact).items == [found]
    for ours in (edge("Ana", "NODE_SUMMARY", "Bo"), edge("Ana", "OWNS", "Bo", attributes={"_zep_id": "1"})):
        assert refusal(zep.graph.edge.add, team, edges=[ours]) == (400, "invalid_request")


def test_a_node_is_found_by_its_summary(zep, team):
    nodes = [
        NodeInput(name="Zed", label="Pet", summary="A big striped cat"),
        NodeInput(name="Quill", label="Tool", summary="The billing service"),
        NodeInput(name="Cate"),
    ]
    zep.graph.node.add(team, nodes=nodes)

    def names(query, **options):
        return [node.name for node in zep.graph.search_nodes(team, query=query, **options)]

    assert names("striped cat")[0] == names("Zed")[0] == "Zed"
    assert names("billing", reranker="rrf")[0] == "Quill"
    assert sorted(names("cat")) == ["Cate", "Quill", "Zed"]
    assert names("striped cat", filters={"node_labels": ["Tool"]}) == ["Quill"]
