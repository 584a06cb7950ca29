"""Nothing acknowledged is lost."""

import json
import random
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from hitherto import ConfigurationError, Memory, Unavailable
from support import killing
from support.fakes import TableExtractor, WordEmbedder
from support.graphs import exported, true_at
from support.relay import Relay

TESTS = Path(__file__).parents[1]

FILLING_THE_DISK = """
import resource, sys
from hitherto import Memory, Unavailable
from support.fakes import TableExtractor, WordEmbedder

memory = Memory(sys.argv[1], embedder=WordEmbedder(), extractor=TableExtractor(), lease_seconds=0.2)
graph = memory.graph("g")
unlimited = resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_FSIZE, (1_500_000, unlimited[1]))
try:
    for n in range(10_000):
        print(graph.add(f"Mia | likes | thing {n}", id=f"e{n}", wait=False))
except Unavailable:
    assert graph.search("thing", scope="episodes").hits
    assert any("is the disk full" in problem for problem in memory.health().problems)
else:
    sys.exit("the disk never filled")
resource.setrlimit(resource.RLIMIT_FSIZE, unlimited)
print(graph.add("Mia | likes | room", id="after"))
graph.wait()
assert memory.health().status == "ok"
"""


def run(*arguments):
    done = subprocess.run([sys.executable, *map(str, arguments)], cwd=TESTS, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def history(graph):
    return sorted((fact.text, fact.valid_from, str(fact.valid_to), fact.episodes) for fact in graph.facts())


@pytest.mark.full
@pytest.mark.parametrize(
    ("where", "kills"),
    [("sqlite", killing.KILLS), ("postgres", killing.KILLS), ("bolt", 10)],
    indirect=["where"],
)
def test_kills_lose_nothing_and_change_no_fact(replica, where, kills):
    report = json.loads(run("-m", "support.killing", json.dumps(where), kills))
    assert report["mid_work"] >= 0.9 * kills - 5
    graph = replica().graph("killed")
    stored = [episode["id"] for episode in exported(graph, "episode")]
    assert len(stored) == len(set(stored)) and set(report["acknowledged"]) <= set(stored)

    graph.wait()
    calm = replica().graph("calm")
    calm.add_episodes(episode for episode in killing.chat() if episode["id"] in stored)
    assert history(graph) == history(calm)
    assert calm.status().ended > kills // 5 and graph.status().failed == 0


def test_a_full_disk_refuses_writes_answers_reads_and_recovers(tmp_path):
    acknowledged = run("-c", FILLING_THE_DISK, tmp_path).split()
    with Memory(tmp_path, embedder=WordEmbedder(), workers=0) as memory:
        graph = memory.graph("g")
        assert {episode["id"] for episode in exported(graph, "episode")} == set(acknowledged)
        assert (graph.status().facts, graph.status().failed) == (len(acknowledged), 0)


def check_outage(memory, go_away, come_back):
    """The store goes while an episode is being read."""
    extractor, graph = memory._components.extractor, memory.graph("g")
    graph.add("Mia | likes | figs")
    extractor.before = lambda batch: go_away()
    with pytest.raises(Unavailable):
        graph.add("Mia | likes | quince")
    with pytest.raises(Unavailable):
        graph.add("Mia | likes | refused")
    extractor.before = lambda batch: None
    come_back()
    graph.wait()
    assert sorted(fact.object for fact in graph.facts()) == ["figs", "quince"]
    assert memory.health().status == "ok"


def test_a_file_that_another_program_locks_for_a_while(tmp_path, monkeypatch):
    monkeypatch.setattr("hitherto.graph.stores.sqlite.store._BUSY_SECONDS", 0.1)
    with Memory(tmp_path, embedder=WordEmbedder(), extractor=TableExtractor(), lease_seconds=0.2) as memory:
        other = sqlite3.connect(tmp_path / "hitherto.db", isolation_level=None)
        check_outage(memory, lambda: other.execute("BEGIN EXCLUSIVE"), other.close)


@pytest.mark.full
@pytest.mark.parametrize("where", ["postgres", "bolt"], indirect=True)
def test_a_server_that_goes_away_and_returns(replica, where):
    with closing(Relay(where["store"])) as link:
        memory = replica(store=link.url, extractor=TableExtractor(), lease_seconds=0.2)

        def go_away():
            link.cut()
            assert memory.health().status == "degraded"

        check_outage(memory, go_away, lambda: setattr(link, "up", True))


def test_eight_graphs_written_at_once_keep_apart(replica):
    extractor = TableExtractor(batch_size=4)
    extractor.before = lambda batch: time.sleep(random.random() / 100)
    memory, names = replica(extractor=extractor), [f"g{n}" for n in range(8)]

    def write(name):
        for n in range(20):
            memory.graph(name).add(f"Mia | likes | {name}marker {n}", wait=False)
        memory.graph(name).wait()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, names))
    for name in names:
        shown = "".join(memory.graph(name).export()) + memory.graph(name).context("g0marker g7marker").text
        assert [other for other in names if f"{other}marker" in shown] == [name]
        assert memory.graph(name).status().facts == 20


def test_ten_like_messages_at_once_make_one_entity_and_one_fact(replica):
    graphs = [replica().graph("g") for _ in range(2)]
    with ThreadPoolExecutor(10) as pool:
        list(pool.map(lambda n: graphs[n % 2].add("Corvin keeps geese.", id=f"e{n}"), range(10)))
        list(pool.map(lambda n: graphs[n % 2].add("Corvin keeps geese.", id="e0"), range(10)))
    graph = graphs[0]
    assert (graph.status().episodes, true_at(graph)) == (10, "Corvin keeps geese.")
    assert [entity.name for entity in graph.entities()].count("Corvin") == 1


def test_a_file_that_is_no_store_is_refused_and_left_alone(tmp_path):
    (tmp_path / "hitherto.db").write_text("my thesis " * 100)
    with pytest.raises(ConfigurationError, match="cannot open the store"):
        Memory(tmp_path)
    assert (tmp_path / "hitherto.db").read_text() == "my thesis " * 100
