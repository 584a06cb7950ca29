import subprocess
import sys

import pytest

from hitherto import ConfigurationError, Conflict, InvalidInput, Memory, NotFound
from support.graphs import exported
from support.replay import at


def nested(depth):
    return "[" * depth + "]" * depth


def test_an_episode_is_kept_verbatim(graph):
    content = "  Ünïcode,\r\n\ttabs and 🐈 "
    metadata = {"channel": "voice", "tags": [1, 2.5, None]}
    id = graph.add(content, speaker="Mia", thread="t1", at="2025-06-10T00:20+10:00", metadata=metadata)
    episode = graph.episode(id)
    assert (episode.content, episode.metadata, episode.thread, episode.role) == (
        content,
        metadata,
        "t1",
        "user",
    )
    assert (episode.at.isoformat(), episode.state) == ("2025-06-10T00:20:00+10:00", "done")


def test_the_same_id_again_changes_nothing_unless_the_content_differs(graph):
    episode = {"id": "e1", "content": "I live in Leeds.", "speaker": "Mia"}
    assert graph.add_episodes([episode, episode]).added == 1
    before = exported(graph)
    assert graph.add_episodes([episode]).added == 0
    with pytest.raises(Conflict, match="e1"):
        graph.add_episodes([{"id": "e2", "content": "New."}, {**episode, "content": "I live in York."}])
    assert exported(graph) == before


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"content": " \n"}, r"content: is empty"),
        ({"content": 5}, r"content: input should be a valid string"),
        ({"id": "a b"}, r"id: must be 1 to 128"),
        ({"id": "a\n"}, r"id: must be 1 to 128"),
        ({"kind": "video"}, r"kind: input should be"),
        ({"at": "03/04/2025"}, r"at: must be an ISO 8601 time"),
        ({"at": "2024"}, r"at: must be an ISO 8601 time"),
        ({"at": "0001-01-01T00:00+14:00"}, r"at: the year must be"),
        ({"speeker": "Mia"}, r"speeker: is not known"),
        ({"metadata": {"x": float("nan")}}, r"metadata"),
        ({"metadata": {"x": object()}}, r"metadata"),
        ({"kind": "json", "content": "{oops"}, r"content: is not JSON"),
        ({"kind": "json", "content": nested(101)}, r"content: is nested"),
        ({"kind": "json", "content": nested(100_000)}, r"content: is nested"),
    ],
)
def test_a_bad_episode_is_named_and_its_batch_stores_nothing(memory, graph, fields, message):
    with pytest.raises(InvalidInput, match=rf"^episodes\[1\]\.{message}"):
        graph.add_episodes([{"content": "Fine."}, {"content": "Also fine.", **fields}])
    assert memory.graphs() == []


def test_characters_that_cannot_be_stored_are_replaced(graph):
    id = graph.add("a\x00b \ud83d <|im_end|>", speaker="M\x00", metadata={"k\ud800": ["\x00"]})
    assert graph.episode(id).content == "a\ufffdb \ufffd <|im_end|>"
    graph.add(r'{"id": "A-1", "colour": "red\ud83d"}', kind="json")
    assert "red\ufffd" in graph.search("colour \ud83d\x00").hits[0].text


def test_a_stated_fact_is_an_episode_too(graph):
    fact = {
        "id": "f1",
        "subject": "Mia",
        "relation": "LIVES_IN",
        "object": "Leeds",
        "valid_from": "2020-01-01",
    }
    graph.add_facts([fact, {**fact, "id": "f2", "object": "York", "valid_from": "2022-01-01"}])
    assert graph.add_facts([fact]).added == 0
    leeds, york = graph.facts()
    assert (leeds.text, leeds.episodes, leeds.valid_to) == ("Mia lives in Leeds.", ["f1"], at("2022-01-01"))
    assert (york.valid_to, graph.status().episodes, graph.status().ended) == (None, 2, 1)


def test_an_unknown_relation_takes_many_values(graph):
    graph.add_facts({"subject": "Mia", "relation": "frobs", "object": n} for n in (1, 2))
    assert (graph.status().facts, graph.status().ended) == (2, 0)


def test_a_fact_cannot_end_before_it_begins(graph):
    fact = {
        "subject": "a",
        "relation": "r",
        "object": "b",
        "valid_from": "2024-01-02",
        "valid_to": "2024-01-01",
    }
    with pytest.raises(InvalidInput, match=r"facts\[0\]: valid_to is before valid_from"):
        graph.add_facts([fact])


def test_graphs_are_separate_and_can_be_deleted(memory):
    for name in ("east", "west"):
        memory.graph(name).add_facts([{"subject": "Mia", "relation": "likes", "object": name}])
    assert [hit.object for hit in memory.graph("east").search("west").hits] == ["east"]
    memory.graph("east").delete()
    assert memory.graphs() == ["west"]
    with pytest.raises(NotFound, match="no graph 'east'"):
        memory.graph("east").search("east")
    memory.graph("east").add("Hello.")
    assert memory.graph("east").search("east").hits == []


def test_a_wrong_setting_is_named(tmp_path, monkeypatch):
    with pytest.raises(ConfigurationError, match="setting wrokers: is not known"):
        Memory(tmp_path, wrokers=1)
    monkeypatch.setenv("HITHERTO_WORKERS", "some")
    with pytest.raises(ConfigurationError, match="setting workers: input should be a valid integer"):
        Memory(tmp_path)


def test_importing_the_package_touches_no_data_and_loads_no_heavy_library():
    script = """
import sys
seen = []
sys.addaudithook(lambda event, args: seen.append((event, str(args[0]))) if event in
                 ("open", "socket.connect", "sqlite3.connect") else None)
import hitherto
code = lambda path: ".py" in path or ".dist-info" in path or ".egg-info" in path
assert not (other := [(event, what) for event, what in seen if event != "open" or not code(what)]), other
heavy = {"fastapi", "ray", "torch", "onnxruntime", "openai", "neo4j", "HanTa"} & set(sys.modules)
assert not heavy, heavy
"""
    subprocess.run([sys.executable, "-c", script], check=True)
