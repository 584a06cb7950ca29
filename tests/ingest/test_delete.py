"""Deleting an episode reads what lies around it, and not the whole graph."""

import pytest

from hitherto import Memory
from hitherto.graph.records import Fact, Mention
from hitherto.graph.stores.sqlite.tables import SqliteReader
from hitherto.ingest.summaries import staleness
from support.fakes import TableExtractor, WordEmbedder


def chat(size):
    """Mia is in every episode, and each team of four is a community."""
    for n in range(size):
        lines = f"Mia | did job {n % 40} | chore {n // 2 % 10}\nLead{n // 4} | manages | Member{n}x"
        yield {
            "id": f"e{n}",
            "speaker": "Mia",
            "thread": f"t{n // 20}",
            "at": f"2025-01-01T{n // 60:02}:{n % 60:02}",
            "content": lines,
        }


def filled(folder, size):
    memory = Memory(folder, embedder=WordEmbedder(), extractor=TableExtractor(batch_size=200))
    memory.graph("g").add_episodes(chat(size))
    memory.graph("g").wait()
    return memory


@pytest.fixture(autouse=True)
def every_graph_is_large(monkeypatch):
    monkeypatch.setattr(staleness, "_LARGE_GRAPH", 0)


@pytest.mark.full
def test_a_community_is_rebuilt_alone_without_what_was_deleted(tmp_path):
    with filled(tmp_path, 100) as memory:
        graph = memory.graph("g")
        before = graph.communities()
        team = next(community for community in before if "Member50x" in community.text)
        graph.delete_episode("e50")
        (changed,) = (community for community in graph.communities() if community not in before)
        assert len(graph.communities()) == len(before)
        assert len(changed.entities) == len(team.entities) - 1 and "Lead12" in changed.title
        assert "Member51x" in changed.text and "Member50x" not in "".join(graph.export())
        assert graph.search("Lead12 manages", scope="communities").hits[0].id == changed.id


@pytest.mark.full
def test_neither_the_users_mentions_nor_the_graphs_facts_are_all_read(tmp_path, monkeypatch):
    select, rows = SqliteReader._select, []

    def counted(reader, kind, *query):
        found = select(reader, kind, *query)
        rows.extend(found if kind in (Mention, Fact) else ())
        return found

    def cost(size):
        with filled(tmp_path / str(size), size) as memory, monkeypatch.context() as patch:
            patch.setattr(SqliteReader, "_select", counted)
            rows.clear()
            memory.graph("g").delete_episode("e50")
            return len(rows)

    # These episodes add 1,600 mentions and 400 facts.
    assert cost(600) - cost(200) < 200
