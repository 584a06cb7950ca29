"""Large graphs of facts, written straight into a store's file, since ingesting a million would take hours.

Each fact has the episode, claim, entities and vector that `add_facts` would give it, but no summary.
"""

import json
import random
import sqlite3
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np
from bench import Bench
from stores import made_up_facts, sentences

from hitherto.graph.ids import name_id, vector_id
from hitherto.graph.records import Claim, Entity, Episode, Fact, Record, Vector
from hitherto.graph.stores.base import GraphInfo
from hitherto.graph.stores.rows import columns, to_row
from hitherto.graph.stores.sql import table
from hitherto.graph.stores.sqlite.store import STORE_FILE, SqliteStore
from hitherto.models.protocols import Floats

Columns = Mapping[str, Sequence[Any]]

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
    facts = made_up_facts(bench.data, size)
    names = {name: name_id(name) for name in {fact[end] for fact in facts for end in ("subject", "object")}}
    with closing(sqlite3.connect(path)) as connection, _without_indexes(connection):
        first = 0
        for vectors in _vectors(bench, facts):
            for record, own in _batch(facts[first : first + len(vectors)], first, names, vectors, graph):
                _insert(connection, graph, record, own)
            first += len(vectors)
        entity = Entity(id="", name="", named_by=_uuid(0), at=_START, recorded_at=_START)
        _insert(connection, graph, entity, {"id": list(names.values()), "name": list(names)})


@contextmanager
def _without_indexes(connection: sqlite3.Connection) -> Iterator[None]:
    """They are made far sooner at the end."""
    connection.executescript(
        "PRAGMA journal_mode = OFF; PRAGMA secure_delete = OFF; PRAGMA cache_size = -500000"
    )
    indexes = connection.execute(
        "SELECT name, sql FROM sqlite_master WHERE sql LIKE 'CREATE INDEX%'"
    ).fetchall()
    statistics = connection.execute("SELECT * FROM sqlite_stat1").fetchall()
    connection.executescript("".join(f"DROP INDEX {name};" for name, _ in indexes))
    yield
    connection.executescript(";".join([*(sql for _, sql in indexes), "DELETE FROM sqlite_stat1"]))
    connection.executemany("INSERT INTO sqlite_stat1 VALUES (?, ?, ?)", statistics)
    connection.commit()


def _batch(
    facts: list[dict[str, str]], first: int, names: dict[str, str], vectors: Floats, graph: GraphInfo
) -> Iterator[tuple[Record, Columns]]:
    """For each kind, a record with what its rows share, and the columns in which they differ."""
    at = _START + timedelta(milliseconds=first)
    chance, numbers = random.Random(first), range(first, first + len(facts))
    episodes = list(map(_uuid, numbers))
    claims, own = ([_uuid(chance.getrandbits(128)) for _ in numbers] for _ in range(2))
    said = {field: [fact[field] for fact in facts] for field in facts[0]}
    said |= {f"{end}_id": [names[name] for name in said[end]] for end in ("subject", "object")}
    shared: dict[str, Any] = dict.fromkeys(["id", *said], "") | {"valid_from": at, "recorded_at": at}
    yield (
        Episode(id="", kind="fact", content="", at=at, recorded_at=at),
        {"id": episodes, "sequence": numbers, "content": list(map(json.dumps, facts))},
    )
    yield (
        Claim(episode="", position=0, quote="", said_at=at, **shared),
        {"id": claims, "episode": episodes, "quote": said["text"], **said},
    )
    sources = {
        name: [f'["{id}"]' for id in ids] for name, ids in (("claims", claims), ("episodes", episodes))
    }
    yield Fact(claims=(), episodes=(), **shared), {"id": own, **sources, **said}
    data = np.rint(vectors * (127 / np.abs(vectors).max(axis=1, keepdims=True))).astype(np.int8)
    yield (
        Vector(id="", embedder=graph.embedder, scope="claim", owner="", data=b""),
        {
            "id": [vector_id(graph.embedder, id) for id in claims],
            "owner": claims,
            "data": list(map(bytes, data)),
        },
    )


def _insert(connection: sqlite3.Connection, graph: GraphInfo, record: Record, own: Columns) -> None:
    shared = {"graph": graph.id, **dict(zip(columns(type(record)), to_row(record), strict=True))}
    # What the rows share goes into the statement, since binding a value costs more than storing it.
    quoted = {
        name: connection.execute("SELECT quote(?)", [value]).fetchone()[0] for name, value in shared.items()
    }
    values = {name: value for name, value in quoted.items() if name not in own} | dict.fromkeys(own, "?")
    names = ", ".join(f'"{name}"' for name in values)
    sql = f"INSERT INTO {table(type(record))} ({names}) VALUES ({', '.join(values.values())})"
    connection.executemany(sql, zip(*own.values(), strict=True))


def _uuid(number: int) -> str:
    digits = f"{number:032x}"
    return f"{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}"


def _vectors(bench: Bench, facts: list[dict[str, str]]) -> Iterator[Floats]:
    """In batches: real ones, and for a larger graph mixtures that lie as close together as retellings do.

    A mixture is its sentence's average, plus what sets two of its real retellings apart from that average,
    blended so as to keep their length, plus a little of an unrelated fact.
    """
    count = len(sentences(bench.data))
    real = facts if len(facts) <= _ALL_REAL else facts[: _RETELLINGS * count]
    vectors = bench.remembered.embed([fact["text"] for fact in real])
    yield from (vectors[start : start + count] for start in range(0, len(real), count))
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
        yield mixed[: len(facts) - start].astype(np.float32)
