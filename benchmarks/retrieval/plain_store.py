"""Large graphs of facts, written straight into a store's file, since ingesting a million would take hours.

Each fact has the episode, claim, entities and vector that `add_facts` would give it, but no summary.
"""

import json
import sqlite3
import sys
import uuid
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
from bench import Bench
from stores import made_up_facts, sentences

from hitherto.graph.ids import derive_id, name_id
from hitherto.graph.records import Claim, Entity, Episode, Fact, Record
from hitherto.graph.stores.quantise import vector_record
from hitherto.graph.stores.sqlite.store import STORE_FILE, SqliteStore
from hitherto.graph.stores.sqlite.tables import SqliteWriter
from hitherto.models.protocols import Floats

GRAPH = "facts"
_ALL_REAL = 100_000  # a graph up to this size has only real vectors
_RETELLINGS = 15  # of each sentence, whose real vectors are mixed for a larger one
_STRANGER = 0.15  # how much of an unrelated fact goes into a mixture
_START = datetime(2025, 1, 1, tzinfo=UTC)


def plain_store(bench: Bench, size: int) -> Path:
    """The folder of a store with one graph of this size, which is made if it is not there."""
    folder = bench.work / f"plain-{size}"
    if not (folder / "complete").exists():
        print(f"Writing {size:,} facts to {folder}", file=sys.stderr)
        (folder / STORE_FILE).unlink(missing_ok=True)
        _write(bench, folder / STORE_FILE, size)
        (folder / "complete").touch()
    return folder


def _write(bench: Bench, path: Path, size: int) -> None:
    with closing(SqliteStore(path)) as store:
        graph = store.create_graph("default", GRAPH, bench.embedder.name)
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript("PRAGMA journal_mode = OFF; PRAGMA cache_size = -2000000")
        batch: list[Record] = []
        for record in _records(bench, size):
            batch.append(record)
            if len(batch) == 4000:
                SqliteWriter(connection, graph).put(batch)
                batch = []
        SqliteWriter(connection, graph).put(batch)
        connection.commit()


def _records(bench: Bench, size: int) -> Iterator[Record]:
    facts, ids = made_up_facts(bench.data, size), dict[str, str]()
    for number, (given, vector) in enumerate(zip(facts, _vectors(bench, facts), strict=True)):
        at, episode = _START + timedelta(seconds=number), str(uuid.UUID(int=number, version=4))
        for name in (name for name in (given["subject"], given["object"]) if name not in ids):
            ids[name] = name_id(name)
            yield Entity(id=ids[name], name=name, named_by=episode, at=at, recorded_at=at)
        shared = {"subject_id": ids[given["subject"]], "object_id": ids[given["object"]], **given}
        shared |= {"valid_from": at, "recorded_at": at + timedelta(seconds=1)}
        claim = derive_id("claim", episode)
        yield Episode(id=episode, kind="fact", content=json.dumps(given), at=at, recorded_at=at)
        yield Claim(id=claim, episode=episode, position=0, quote=given["text"], said_at=at, **shared)
        yield Fact(id=derive_id("fact", claim), claims=(claim,), episodes=(episode,), **shared)
        yield vector_record(bench.embedder.name, "claim", claim, vector)


def _vectors(bench: Bench, facts: list[dict[str, str]]) -> Iterator[Floats]:
    """Real ones; and for a larger graph, mixtures that lie as close together as real retellings do.

    A mixture is its sentence's average, plus what sets two of its real retellings apart from that average,
    blended so as to keep their length, plus a little of an unrelated fact.
    """
    count = len(sentences(bench.data))
    real = facts if len(facts) <= _ALL_REAL else facts[: _RETELLINGS * count]
    vectors = bench.remembered.embed([fact["text"] for fact in real])
    yield from vectors
    if len(real) == len(facts):
        return
    chance, retold = np.random.default_rng(0), vectors.reshape(_RETELLINGS, count, -1)
    average = retold.mean(axis=0)
    own, strangers = retold - average, vectors - vectors.mean(axis=0)
    for start in range(len(real), len(facts), count):
        first, second = (own[chance.integers(_RETELLINGS, size=count), np.arange(count)] for _ in range(2))
        angle = chance.uniform(0, np.pi / 2, (count, 1))
        mixed = average + np.cos(angle) * first + np.sin(angle) * second
        mixed += _STRANGER * strangers[chance.integers(len(real), size=count)]
        yield from mixed[: len(facts) - start].astype(np.float32)
