"""A model that reads facts itself, and says which old ones they replace."""

import json
import re

import pytest

from hitherto import Tools
from hitherto.chat.agent_tools import recall
from hitherto.text.context_block import without_blocks

OWNS = {"subject": "Mia", "relation": "owns", "object": "a canoe", "valid_from": "2024-01-01"}
SOLD = {"subject": "Mia", "relation": "parted with", "object": "her boat", "valid_from": "2025-03-01"}


@pytest.fixture
def tools(graph):
    graph.add_facts([OWNS])
    return Tools(graph)


def canoe(graph):
    return next(fact for fact in graph.facts() if "canoe" in fact.object)


def test_a_fact_ends_the_one_that_it_replaces(graph, tools):
    (id,) = re.findall(r"- (\S+): Mia owns", tools.call("search_memory", {"query": "Does Mia own a canoe?"}))
    reply = tools.call("remember", {"facts": [SOLD | {"replaces": [id], "text": None}]})
    stored, ended = reply.split("Facts ended:")
    assert "her boat" in stored and "canoe" not in stored and id in ended
    assert canoe(graph).valid_to.date().isoformat() == "2025-03-01"
    graph.delete_episode(canoe(graph).ended_by.episode)
    assert canoe(graph).valid_to is None


@pytest.mark.parametrize(("old", "new"), [("drives", "drives"), ("keeps", "keeps"), ("owns", "sold")])
def test_a_fact_replaces_one_that_was_learned_after_it_began(graph, clock, old, new):
    clock.set("2025-06-01")
    graph.add_facts([{"subject": "Mia", "relation": old, "object": "a Fiat"}])
    clock.set("2025-06-02")
    fact = {"subject": "Mia", "relation": new, "object": "a Saab", "valid_from": "2025-03-01"}
    reply = Tools(graph).call("remember", {"facts": [fact | {"replaces": [graph.facts()[0].id]}]})
    assert "Fiat" in reply.partition("Facts ended:")[2]
    assert [fact.object for fact in graph.facts(as_of="2025-06-03")] == ["a Saab"]


def test_a_fact_that_is_said_again_does_not_end_itself(graph, tools):
    again = OWNS | {"valid_from": "2025-01-01", "replaces": [canoe(graph).id]}
    assert "No fact ended." in tools.call("remember", {"facts": [again]})
    assert [fact.valid_to for fact in graph.facts()] == [None]


def test_the_reply_admits_that_text_gave_no_fact(tools):
    assert "No fact was stored" in tools.call("remember", {"text": "Hmm."})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "give facts"),
        ({"text": "Kept?", "facts": [SOLD | {"replaces": ["nope"]}]}, "no fact 'nope'"),
        ({"text": "Kept?", "facts": [SOLD | {"valid_from": "last May"}]}, "ISO 8601"),
    ],
)
def test_a_mistake_stores_nothing(graph, tools, arguments, message):
    assert message in tools.call("remember", arguments)
    assert graph.status().episodes == 1


def test_the_ids_count_towards_the_budget_and_are_part_of_the_block(graph, tools):
    assert len(recall(graph, "canoe", None, 150)) <= 150
    assert "<fact_ids>" in (block := recall(graph, "canoe", None)) and without_blocks(block) == ""


def test_the_definition_is_spelt_out():
    definitions = json.dumps(Tools.definitions())
    assert '"replaces": {"type": "array"' in definitions and "$ref" not in definitions
