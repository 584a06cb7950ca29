"""The migration scripts are read as text, so that a new field is missed without a server."""

import re
import sqlite3
from contextlib import closing
from importlib.resources import files

import pytest

from hitherto.graph.records import KINDS
from hitherto.graph.stores.rows import columns, to_row
from hitherto.graph.stores.sqlite.schema import migrate
from support.stored import filled

SCRIPTS = sorted(
    (files("hitherto.graph.stores.postgres") / "migrations").iterdir(), key=lambda each: each.name
)
TEXT = "".join(script.read_text() for script in SCRIPTS).replace('"', "")
TYPES = {str: "utf8", int: "bigint", bytes: "bytea"}


@pytest.fixture(scope="module")
def sqlite():
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as connection:
        migrate(connection)
        yield connection


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.stored_as)
def test_each_field_has_a_column_of_its_type(kind):
    table = kind.stored_as.lower()
    declared = re.search(rf"CREATE TABLE {table} \((.*?)PRIMARY KEY \(graph, id\)", TEXT, re.DOTALL)[1]
    found = re.findall(r"(\w+) (\w+),", declared) + re.findall(rf"TABLE {table} ADD (\w+) (\w+)", TEXT)
    values = zip(columns(kind), to_row(filled(kind, "id", "text")), strict=True)
    assert dict(found) == {"graph": "utf8"} | {name: TYPES[type(value)] for name, value in values}


def test_the_indexes_and_the_format_are_sqlites(sqlite):
    plain = re.sub(r"left\((\w+), 200\)| NULLS FIRST", r"\1", TEXT)
    ours = dict(re.findall(r"CREATE INDEX (\w+) ON \w+\s+\((.*?)\)", plain))
    listed = "SELECT name FROM sqlite_master WHERE type = 'index' AND sql IS NOT NULL"
    theirs = {
        name: ", ".join(column for _, _, column in sqlite.execute(f"PRAGMA index_info({name})"))
        for (name,) in sqlite.execute(listed).fetchall()
    }
    assert ours == theirs
    assert re.findall(r"WHERE graph <> '(\w+)'", TEXT) == re.findall(r"CREATE INDEX (\w+)", TEXT)
    assert int(SCRIPTS[-1].name[:4]) == sqlite.execute("PRAGMA user_version").fetchone()[0]
