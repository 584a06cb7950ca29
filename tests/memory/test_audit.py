import time

import pytest

from hitherto import Conflict, Memory, Unavailable
from hitherto.auth import audit, keys
from hitherto.graph.stores.base import Writer
from support.bolt import fresh
from support.fakes import TableExtractor, WordEmbedder
from support.server import bearer, client_of


def told(memory, **options):
    return [(entry.action, entry.graph, entry.count) for entry in reversed(memory.audit(**options))]


def test_it_lists_what_callers_changed_and_nothing_else(replica):
    memory = replica(extractor=TableExtractor())
    graph, episodes = memory.graph("mia"), [{"id": id, "content": f"Mia | grows | {id}"} for id in "ab"]
    graph.add_episodes(episodes)
    graph.add_episodes(episodes)
    with pytest.raises(Conflict):
        graph.add("Something else.", id="a")
    graph.retract(graph.search("grows").hits[0].id)
    graph.delete_episode("a")
    memory.set_ontology({})
    assert told(memory) == [
        ("episode.write", "mia", 2),
        ("decision.write", "mia", 1),
        ("episode.delete", "mia", 1),
        ("note.write", None, 1),
    ]
    assert told(memory, episode="b") == [("episode.write", "mia", 2)]
    assert told(memory, before=memory.audit(limit=2)[-1].id) == told(memory)[:2]
    assert replica(project=fresh()).audit() == []


def test_it_can_prove_a_deletion_without_keeping_the_name(tmp_path):
    with Memory(tmp_path, embedder=WordEmbedder()) as memory:
        memory.graph("quillwort@a.example").add("I grow sedge.", id="diary-of-quillwort")
        memory.graph("quillwort@a.example").delete()
        assert told(memory) == [("episode.write", None, 1), ("graph.delete", None, 1)]
        assert told(memory, graph="quillwort@a.example")[-1] == ("graph.delete", "quillwort@a.example", 1)
    stored = b"".join(file.read_bytes() for file in tmp_path.iterdir())
    assert b"quillwort" not in stored and b"sedge" not in stored


def test_an_entry_names_the_key_and_the_request(tmp_path, monkeypatch):
    monkeypatch.setattr(keys, "TRUST_SECONDS", 0)
    memory = Memory(tmp_path, embedder=WordEmbedder())
    key = memory.create_key("admin")
    with client_of(memory) as api:
        api.headers.update(bearer(key))
        reply = api.post("/v1/graphs/g/episodes", json={"episodes": [{"content": "Hm."}]})
        entries = [(entry["actor"], entry["request"]) for entry in api.get("/v1/audit").json()]
    assert entries == [(key.id, reply.headers["X-Request-Id"]), ("local", None)]


@pytest.mark.parametrize(("days", "kept"), [(0, 0), (0.001 / 86400, 1), (1, 3)])
def test_old_entries_go(tmp_path, monkeypatch, days, kept):
    monkeypatch.setattr(audit, "_PRUNE_EVERY", 1)
    monkeypatch.setattr(audit, "_PAGE", 2)
    with Memory(tmp_path, embedder=WordEmbedder(), audit_days=days, workers=0) as memory:
        for _ in range(3):
            time.sleep(0.002)
            memory.graph("g").add("Hm.", wait=False)
        assert len(memory.audit()) == kept


def test_a_write_and_its_entry_are_kept_together_or_not_at_all(tmp_path, monkeypatch):
    def crash(*arguments):
        raise KeyboardInterrupt

    with Memory(tmp_path, embedder=WordEmbedder(), workers=0) as memory:
        graph, store = memory.graph("g"), memory._access.unscoped.store
        graph.add("First.", wait=False)
        write = store.write
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(audit, "_PRUNE_EVERY", 10**9)
            patch.setattr(store, "write", lambda id, work: crash(write(id, work)))
            graph.add("Committed just before the crash.", id="second", wait=False)
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(Writer, "finish", crash)
            graph.add("Never committed.", id="third", wait=False)
        assert graph.status().episodes == 2
        assert [len(memory.audit(episode=id)) for id in ("second", "third")] == [1, 0]


def test_a_graph_is_deleted_even_if_its_entry_cannot_be_written(tmp_path, monkeypatch, caplog):
    def full(project):
        raise Unavailable("the disk is full")

    with Memory(tmp_path, embedder=WordEmbedder(), workers=0) as memory:
        memory.graph("g").add("Hm.", wait=False)
        monkeypatch.setattr(audit, "_home", full)
        memory.graph("g").delete()
        assert memory.graphs() == []
    assert "graph.delete by local is missing from the audit log" in caplog.text
