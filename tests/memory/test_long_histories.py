"""A write reads no more after a long history than after a short one, and a fact said often stays small."""

import json
from collections import Counter
from contextlib import contextmanager
from datetime import timedelta

import pytest

from hitherto import Memory
from hitherto.chat.agent_tools import StatedFact, remember
from hitherto.graph.stores.sqlite.tables import SqliteReader, SqliteWriter
from hitherto.ingest.summaries import select_facts, staleness
from support.fakes import WordEmbedder
from support.replay import Clock, at

STATES = ("starting", "healthy", "degraded")
SHORT, LONG = 60, 180


def hour(number):
    return at("2020-01-01") + timedelta(hours=number)


def status(number, state=None, **fields):
    fact = {"subject": "gateway", "relation": "status", "object": state or STATES[int(number) % 3]}
    return fact | {"cardinality": "single", "valid_from": hour(number), **fields}


def record(number, **fields):
    return {"kind": "json", "at": hour(number), "content": {"device_id": "D-77", **fields}}


@pytest.fixture(scope="module")
def clock():
    return Clock("2025-01-01")


@pytest.fixture(scope="module")
def memory(tmp_path_factory, clock):
    with Memory(tmp_path_factory.mktemp("long"), embedder=WordEmbedder(), clock=clock) as memory:
        yield memory


@contextmanager
def counting():
    """Counts the rows of facts and their sources that are read, and the characters written."""
    counts, select, upsert = Counter(), SqliteReader._select, SqliteWriter._upsert
    kinds = ("Claim", "Fact", "Support", "Mention")

    def reading(self, kind, *arguments):
        rows = select(self, kind, *arguments)
        counts["read"] += len(rows) * (kind.stored_as in kinds)
        return rows

    def writing(self, kind, rows):
        counts["written"] += len(str(rows)) * (kind.stored_as in kinds)
        upsert(self, kind, rows)

    with pytest.MonkeyPatch.context() as patch:
        # Summaries read a bounded number of facts, and communities are found again only now and then.
        patch.setattr(select_facts, "_FACTS_PER_ENTITY", 5)
        patch.setattr(staleness, "_RECLUSTER", 1000)
        patch.setattr(SqliteReader, "_select", reading)
        patch.setattr(SqliteWriter, "_upsert", writing)
        yield counts


def assert_flat(graphs, write):
    costs = []
    for size, graph in graphs.items():
        graph.wait()
        with counting() as counts:
            write(graph, size)
            graph.wait()
        costs.append(counts)
    short, long = costs
    assert all(0 < long[name] <= 1.1 * short[name] for name in ("read", "written")), costs


@pytest.fixture(scope="module")
def feeds(memory):
    graphs = {size: memory.graph(f"feed-{size}") for size in (SHORT, LONG)}
    for size, graph in graphs.items():
        graph.add_facts(status(number, id=f"s{number}") for number in range(size))
    return graphs


@pytest.mark.parametrize(
    "write",
    [
        lambda graph, size: graph.add_facts([status(size)]),
        lambda graph, size: graph.add_facts([status(size // 2 + 0.5, "stopped")]),
        lambda graph, size: graph.add_facts([status(size + 1, "stopped", valid_to=hour(size + 2))]),
        lambda graph, size: graph.delete_episode(f"s{size // 4}"),
    ],
    ids=["append", "backfill", "end", "delete"],
)
def test_a_change_to_a_long_feed_costs_what_it_does_to_a_short_one(feeds, write):
    assert_flat(feeds, write)
    graph = feeds[SHORT]
    assert graph.facts() == graph.facts(known_at="2100-01-01")


@pytest.mark.parametrize("stamp", [{}, {"updated_at": "2019-12-01T09:00:00Z"}], ids=["undated", "dated"])
def test_an_unchanged_record_costs_the_same_every_day(memory, stamp):
    fields = {"plan": "Pro", "tags": ["red", "blue"], **stamp}
    graphs = {size: memory.graph(f"daily-{size}-{len(stamp)}") for size in (25, 50)}
    for size, graph in graphs.items():
        graph.add_episodes(record(number, **fields) for number in range(size))
    assert_flat(graphs, lambda graph, size: graph.add_episodes([record(size, **fields)]))
    assert {fact.source_count for fact in graphs[50].facts()} == {51}


@pytest.fixture
def restated(memory, clock, request):
    """One fact, stated thirty times on one day and thirty on the next."""
    graph = memory.graph(request.node.name)
    for day, numbers in (("2025-01-01", range(30)), ("2025-01-02", range(30, 60))):
        clock.set(day)
        graph.add_facts(status(number, "healthy", id=f"s{number}") for number in numbers)
    clock.set("2025-01-03")
    return graph


def test_a_fact_said_often_shows_its_first_and_latest_sources(restated):
    shown = [f"s{number}" for number in (*range(3), *range(53, 60))]
    (fact,), (hit,) = restated.facts(), restated.search("gateway").hits
    assert (fact.episodes, [source.episode for source in fact.sources], hit.episodes) == (shown, shown, shown)
    assert (fact.source_count, hit.source_count) == (60, 60)
    assert [source.episode for source in restated.sources(fact.id)] == [f"s{n}" for n in range(60)]
    assert [source.episode for source in restated.sources(fact.id, limit=2, offset=20)] == ["s20", "s21"]
    assert restated.history("gateway").changes[0].fact == fact == restated.facts(episode="s20")[0]

    (earlier,) = restated.facts(known_at="2025-01-01T12:00")
    assert (earlier.source_count, earlier.episodes[-1]) == (30, "s29")


def test_a_source_that_is_not_shown_still_counts(restated, memory):
    def found(graph):
        return [hit.object for hit in graph.search("gateway", filters={"metadata": {"ticket": 7}}).hits]

    restated.update_episode("s20", metadata={"ticket": 7})
    assert found(restated) == ["healthy"]
    restated.add_facts([status(60, "healthy")])
    copy = memory.graph("copy")
    copy.restore(restated.export())
    assert found(restated) == found(copy) == ["healthy"]

    restated.add_facts([status(10.5, "stopped", id="blip")])
    assert [fact.source_count for fact in restated.facts()] == [11, 1, 50] and found(restated) == ["healthy"]
    restated.delete_episode("blip")
    assert restated.facts() == copy.facts()

    restated.retract(restated.facts()[0].id)
    assert [(fact.retracted, fact.source_count) for fact in restated.facts()] == [(True, 61)]
    assert found(restated) == []


def test_an_agent_is_told_of_its_fact_though_its_episode_is_not_shown(restated):
    between = StatedFact(
        subject="gateway", relation="status", object="healthy", valid_from=hour(20.5).isoformat()
    )
    assert f"Facts stored:\n- {restated.facts()[0].id}" in remember(restated, None, [between])


def test_deleting_sources_leaves_no_trace_of_them(restated):
    for id in ("s20", "s0", "s59"):
        restated.delete_episode(id)
    (fact,) = restated.facts()
    assert (fact.source_count, fact.valid_from, fact.episodes[-1]) == (57, hour(1), "s58")
    records = [json.loads(line) for line in restated.export()]
    (stored,) = (each for each in records if each["record"] == "fact")
    supports = {each["id"] for each in records if each["record"] == "support"}
    assert {*stored["claims"], *supports} == {each["id"] for each in records if each["record"] == "claim"}
