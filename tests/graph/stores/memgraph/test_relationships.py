"""The relationships on the server are always those that the records there imply."""

import random
import re
from contextlib import closing
from pathlib import Path

import pytest

from hitherto.graph.records import KINDS, Claim, Entity, Episode, Fact
from hitherto.graph.stores.memgraph.bolt import Bolt
from hitherto.graph.stores.memgraph.schema import LINKS, links_from
from hitherto.graph.stores.memgraph.store import MemgraphStore
from support.bolt import fresh, tidy
from support.dialect import memgraph_dialect
from support.stored import NOON, blank

pytestmark = pytest.mark.full

LINKED = [kind for kind in KINDS if any(kind in (link.source, link.target) for link in LINKS)]
IDS = ["a", "b", "c"]


@pytest.fixture
def store(bolt_url):
    with tidy(bolt_url), memgraph_dialect(), closing(MemgraphStore(bolt_url)) as store:
        yield store


@pytest.fixture
def bolt(bolt_url):
    with closing(Bolt(bolt_url, "", "")) as bolt:
        yield bolt


def stored(bolt, graph):
    found = []
    for link in LINKS:
        source, target = link.source.stored_as, link.target.stored_as
        query = f"MATCH (a:`{source}` {{graph: $graph}})-[:{link.name}]->(b:`{target}`)"
        for start, end, its_graph in bolt.run(f"{query} RETURN a.id, b.id, b.graph", graph=graph):
            assert its_graph == graph
            found.append((source, start, link.name, end))
    return sorted(found)


def named(record, link):
    value = getattr(record, link.field)
    return set(value) if link.many else {value}


def implied(records):
    return sorted(
        (kind.stored_as, id, link.name, target)
        for (kind, id), record in records.items()
        for link in links_from(kind)
        for target in named(record, link)
        if (link.target, target) in records
    )


def test_a_fact_leads_to_its_entities_claims_and_episodes(store, bolt):
    graph = store.create_graph(fresh(), "g", "embedder").id
    records = [
        blank(Fact, "f", subject_id="ada", object_id="a plain value", claims=("c",), ended_by="a decision"),
        blank(Claim, "c", episode="e", subject_id="ada", object_id="a plain value"),
        blank(Entity, "ada"),
        blank(Episode, "e"),
    ]
    store.write(graph, lambda writer: writer.put(records))
    assert stored(bolt, graph) == [
        ("Claim", "c", "STATED_IN", "e"),
        ("Claim", "c", "SUBJECT", "ada"),
        ("Fact", "f", "SUBJECT", "ada"),
        ("Fact", "f", "SUPPORTED_BY", "c"),
    ]


def any_record(chance, kind):
    values = {
        link.field: tuple(chance.choices(IDS, k=chance.randrange(4)))
        if link.many
        else chance.choice([*IDS, ""])
        for link in links_from(kind)
    }
    return blank(kind, chance.choice(IDS), **values)


@pytest.mark.parametrize("seed", range(2))
def test_any_order_of_puts_and_removals(store, bolt, seed):
    chance, records = random.Random(seed), {}
    graph = store.create_graph(fresh(), "g", "embedder").id
    for _ in range(40):
        kinds = chance.choices([*LINKED, Claim, Fact], k=4)
        steps = [(chance.random() < 0.7, [any_record(chance, kind) for _ in range(2)]) for kind in kinds]

        def work(writer, steps=steps):
            for keep, batch in steps:
                if keep:
                    writer.put(batch)
                else:
                    writer.remove(type(batch[0]), id=[record.id for record in batch])

        store.write(graph, work)
        for keep, batch in steps:
            records |= {(type(record), record.id): record if keep else None for record in batch}
        records = {key: record for key, record in records.items() if record}
        assert stored(bolt, graph) == implied(records)
        flagged = bolt.run("MATCH (f:Fact {graph: $graph}) WHERE f.unlinked = 1 RETURN f.id", graph=graph)
        assert {id for (id,) in flagged} == {
            id
            for (kind, id), record in records.items()
            if kind is Fact and any((Claim, claim) not in records for claim in record.claims)
        }


def test_the_manuals_queries_find_something(store, bolt):
    graph = store.create_graph(fresh(), "ada", "embedder")
    lived = {"subject_id": "ada", "relation": "lives in", "claims": ("c",)}
    records = [
        blank(Fact, "then", valid_to=NOON, ended_by="c", **lived),
        blank(Fact, "now", **lived),
        blank(Claim, "c", episode="e"),
        blank(Entity, "ada", name="Ada"),
        blank(Episode, "e"),
    ]
    store.write(graph.id, lambda writer: writer.put(records))
    manual = (Path(__file__).parents[4] / "docs/guides/stores.md").read_text(encoding="utf-8")
    queries = re.findall(r"```cypher\n(.*?)```", manual, re.DOTALL)
    found = [bolt.run(query.replace('"default"', "$project"), project=graph.project) for query in queries]
    assert list(map(len, found)) == [1, 2, 1]
