"""Numbered, append-only migrations. A file's format version is the number of them that it has had."""

import sqlite3
from importlib.resources import files
from importlib.resources.abc import Traversable

from hitherto.errors import ConfigurationError
from hitherto.graph.stores.sqlite.secure_delete import note_write


def migrate(connection: sqlite3.Connection) -> bool:
    """Returns whether it wrote anything."""
    if is_current(connection):
        return False
    scripts = _scripts()
    with connection:
        # Another process may be opening the same new file: look again while holding the write lock.
        connection.execute("BEGIN IMMEDIATE")
        for script in scripts[version_of(connection) :]:
            # executescript would commit first, and so let go of the lock.
            for statement in script.read_text(encoding="utf-8").split(";\n"):
                connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {len(scripts)}")
        note_write(connection)
    return True


def is_current(connection: sqlite3.Connection) -> bool:
    return version_of(connection) == len(_scripts())


def version_of(connection: sqlite3.Connection) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > (newest := len(_scripts())):
        raise ConfigurationError(
            f"this store has format {version}, and this release reads up to {newest}: upgrade Hitherto"
        )
    return version


def _scripts() -> list[Traversable]:
    return sorted((files(__package__) / "migrations").iterdir(), key=lambda script: script.name)
