"""A large graph's search, against the exact search of the same graph."""

import random
import zlib
from datetime import UTC, datetime, timedelta
from functools import cache

import numpy as np
import pytest

from hitherto import Memory
from hitherto.graph.ids import derive_id, name_id
from hitherto.graph.records import Claim, Fact
from hitherto.graph.stores.quantise import vector_record
from hitherto.retrieval.index import claims
from hitherto.retrieval.index.base import Index
from hitherto.retrieval.index.inverted import Postings
from support.fakes import TableExtractor
from support.searching import episodes, objects

SIZE, RESTATED = 3000, 400
WORDS = [f"w{number}x" for number in range(600)]
START = datetime(2020, 1, 1, tzinfo=UTC)


class DenseEmbedder:
    """Words whose numbers differ by 300 mean the same, and all texts share a direction."""

    name = "dense"

    def embed(self, texts):
        return np.array([self.embed_query(text) for text in texts])

    def embed_query(self, text):
        vector = 2 * meaning("shared") + sum(map(meaning, text.split()))
        return (vector / np.linalg.norm(vector)).astype(np.float32)


@cache
def meaning(word):
    seed = WORDS.index(word) % 300 if word in WORDS else zlib.crc32(word.encode())
    return np.random.default_rng(seed).normal(size=256)


def sentence(chance, length):
    return " ".join(chance.choices(WORDS, [1 / (rank + 8) for rank in range(len(WORDS))], k=length))


def records(number, chance):
    """Every seventh fact has ended, every fiftieth is rare, and the first is said again and again."""
    at, text = START + timedelta(hours=12 * number), f"often {sentence(chance, chance.randint(3, 9))}"
    subject = "User" if number % 60 == 1 else f"thing {chance.randrange(900)}"
    object, relation = f"thing {chance.randrange(900)}", "rare" if number % 50 == 3 else "usual"
    shared = {"subject": subject, "subject_id": name_id(subject), "relation": relation, "object": object}
    shared |= {"object_id": name_id(object), "text": text, "valid_from": at, "recorded_at": at}
    if number == 0:
        shared["text"] = text = "often restated w9x"
    ids = [derive_id("claim", number, again) for again in range(1 if number else RESTATED)]
    for id in ids:
        yield Claim(id=id, episode=f"e{number}", position=0, quote=text, said_at=at, **shared)
        if number % 100 != 5:
            yield vector_record("dense", "claim", id, DenseEmbedder().embed_query(text))
    end = at + timedelta(days=30) if number % 7 == 2 else None
    yield Fact(
        id=derive_id("fact", number), claims=tuple(ids), episodes=(f"e{number}",), valid_to=end, **shared
    )


@pytest.fixture(scope="module")
def graphs(tmp_path_factory):
    """The same graph twice: as a large one, and as a small one."""
    data, chance = tmp_path_factory.mktemp("large"), random.Random(0)
    options = {"embedder": DenseEmbedder(), "extractor": TableExtractor(), "workers": 1}
    with Memory(data, **options) as large, Memory(data, **options) as exact:
        large.graph("g").add("Ana | likes | w77x w78x", id="said")
        store, made = large._components.store, [r for n in range(SIZE) for r in records(n, chance)]
        store.write(store.find_graph("default", "g").id, lambda writer: writer.put(made))
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(claims, "LARGE", SIZE // 2)
            large.graph("g").search("load")
        yield large.graph("g"), exact.graph("g")


@pytest.mark.parametrize(
    ("prefix", "options"),
    [
        ("", {}),
        ("often w0x w1x", {"limit": 25}),
        ("my", {}),
        ("in March 2021", {}),
        ("restated", {}),
        ("", {"as_of": "2022-01-01"}),
        ("", {"include_ended": True, "recipe": "fast"}),
        ("", {"filters": {"relations": ["rare"]}}),
        ("", {"recipe": {"methods": ["vector"]}}),
        ("often", {"recipe": {"fusion": "rank"}}),
    ],
    ids=str,
)
def test_a_shortlist_finds_what_exact_search_finds(graphs, prefix, options):
    chance, found, wanted = random.Random(prefix), 0, 0
    for _ in range(12):
        query = f"{prefix} {sentence(chance, 3)}"
        ours, exact = ({hit.id: hit.score for hit in graph.search(query, **options).hits} for graph in graphs)
        both = ours.keys() & exact.keys()
        assert len(ours) == len(exact) == options.get("limit", 10)
        assert [ours[id] for id in both] == pytest.approx([exact[id] for id in both], abs=0.1)
        found, wanted = found + len(both), wanted + len(exact)
    assert found >= 0.98 * wanted


def test_it_reads_few_vectors_and_skips_a_common_terms_postings(graphs, monkeypatch):
    graphs[0].search("often")
    read, cosines, find = {"vectors": 0, "postings": 0}, Index.cosines, Postings.find

    def count(name, result, cells):
        read[name] += len(cells)
        return result

    monkeypatch.setattr(Index, "cosines", lambda *given: count("vectors", found := cosines(*given), found))
    monkeypatch.setattr(Postings, "find", lambda *given: count("postings", found := find(*given), found.rows))
    assert graphs[0].search("often w150x w210x").hits
    assert 0 < read["vectors"] < SIZE / 8
    assert 0 < read["postings"] < SIZE / 8


def test_the_block_and_episodes_use_it_too(graphs):
    assert graphs[0].context("w77x w78x").facts[:5] == graphs[1].context("w77x w78x").facts[:5]
    assert episodes(graphs[0], "w377x") == ["said"]


def test_it_follows_writes_and_deletions(graphs):
    graph, by_meaning = graphs[0], {"recipe": {"methods": ["vector"]}}
    graph.add("Ben | keeps | w290x w291x w292x w293x", id="new")
    assert objects(graph, "w590x w591x w592x w593x", **by_meaning)[0] == "w290x w291x w292x w293x"
    graph.delete_episode("new")
    assert "w290x w291x w292x w293x" not in objects(graph, "w590x w591x w592x w593x", **by_meaning)
