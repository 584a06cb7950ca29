"""Opens a store's file: to write, or if that cannot be done, only to read."""

import os
import shutil
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from hitherto.errors import ConfigurationError, Unavailable
from hitherto.graph.stores.sqlite.faults import code_of
from hitherto.graph.stores.sqlite.pages import log_of, size_of
from hitherto.graph.stores.sqlite.schema import is_current, migrate, version_of
from hitherto.graph.stores.sqlite.secure_delete import LOG_BYTES


def partial_of(path: Path) -> Path:
    """The name that a backup's file has until it is complete."""
    return path.with_name(f"{path.name}.partial")


def is_absent(path: Path) -> bool:
    return not os.path.lexists(path) and not os.path.lexists(partial_of(path))


def check_file(path: Path, create: bool) -> None:
    """Before SQLite sees it, which would take an empty file for a new database."""
    if not path.exists():
        if partial_of(path).exists():
            raise ConfigurationError(f"{path.parent} holds an unfinished backup, not a store: back up again")
        if not create:
            raise ConfigurationError(f"there is no store in {path.parent}")
    elif not create and not size_of(path):
        raise ConfigurationError(f"the store at {path} is an empty file: restore it from a backup")


def is_writable(path: Path) -> bool:
    return all(os.access(each, os.W_OK) for each in (path.parent, path))


class File:
    """Makes connections to a file that can be written to."""

    def __init__(self, path: Path, busy_seconds: float) -> None:
        self._path = path
        self._busy_seconds = busy_seconds

    def connect(self) -> sqlite3.Connection:
        return self._connect(self._path, "mode=rw")

    def open(self, create: bool) -> tuple[sqlite3.Connection, bool]:
        """The first connection, and whether it had to migrate the store."""
        connection = self._connect(self._path, "mode=rwc" if create else "mode=rw")
        try:
            if not create:
                self._check_format(connection)
            self._use_wal(connection)
            return connection, migrate(connection)
        except BaseException:
            connection.close()
            raise

    def check_unchanged(self) -> None:
        """Raise if what was just read cannot be trusted. SQLite's locks see to that here."""

    def close(self) -> None:
        pass

    def _connect(self, path: Path, options: str) -> sqlite3.Connection:
        connection = sqlite3.connect(
            f"{path.as_uri()}?{options}",
            self._busy_seconds,
            isolation_level=None,
            check_same_thread=False,
            uri=True,
        )
        try:
            connection.execute("PRAGMA synchronous = FULL")
            connection.execute("PRAGMA secure_delete = ON")
            connection.execute("PRAGMA wal_autocheckpoint = 0")  # the scrubber makes the checkpoints
            connection.execute(f"PRAGMA journal_size_limit = {LOG_BYTES}")
        except BaseException:
            connection.close()
            raise
        return connection

    def _check_format(self, connection: sqlite3.Connection) -> None:
        if not version_of(connection):
            raise ConfigurationError(f"{self._path} is not a Hitherto store, or was never finished")

    def _use_wal(self, connection: sqlite3.Connection) -> None:
        # The switch does not wait for a lock as other statements do, and two processes may race to make it.
        deadline = time.monotonic() + self._busy_seconds
        while True:
            try:
                connection.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if code_of(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)


class ReadOnlyFile(File):
    """SQLite reads a file through its log and the log's index, and cannot make those in a read-only folder.

    So if both are there, they are used. With no log, the file is read without locks. A log without its
    index, or a store that needs a migration, is read from a temporary copy.
    """

    def __init__(self, path: Path, busy_seconds: float) -> None:
        super().__init__(path, busy_seconds)
        self._source, self._options = path, "mode=ro"
        self._unlocked_since: tuple[int, int] | None = None
        self._folder: TemporaryDirectory[str] | None = None

    def connect(self) -> sqlite3.Connection:
        return self._connect(self._source, self._options)

    def open(self, create: bool) -> tuple[sqlite3.Connection, bool]:
        connection = self._open_in_place()
        if connection is None or not is_current(connection):
            self._copy(connection)
            connection = self.connect()
        return connection, False

    def check_unchanged(self) -> None:
        if self._unlocked_since and self._unlocked_since != self._stamp():
            raise Unavailable(f"the store at {self._path} was written to while it was being read: try again")

    def close(self) -> None:
        if self._folder:
            self._folder.cleanup()

    def _open_in_place(self) -> sqlite3.Connection | None:
        log = log_of(self._path)
        if log.exists() and self._path.with_name(f"{self._path.name}-shm").exists():
            with suppress(sqlite3.OperationalError):
                return self._checked(self.connect())
        self._unlocked_since, self._options = self._stamp(), "immutable=1"
        return None if size_of(log) else self._checked(self.connect())

    def _checked(self, connection: sqlite3.Connection) -> sqlite3.Connection:
        self._check_format(connection)
        return connection

    def _copy(self, original: sqlite3.Connection | None) -> None:
        self._folder = TemporaryDirectory(prefix="hitherto-")
        copy = Path(self._folder.name) / self._path.name
        if original is None:
            shutil.copyfile(self._path, copy)
            shutil.copyfile(log_of(self._path), log_of(copy))
        with closing(self._connect(copy, "mode=rwc")) as connection:
            if original:
                with closing(original):
                    original.backup(connection)
            self.check_unchanged()
            migrate(self._checked(connection))
        self._source, self._options, self._unlocked_since = copy, "immutable=1", None

    def _stamp(self) -> tuple[int, int]:
        found = self._path.stat()
        return found.st_mtime_ns, found.st_size
