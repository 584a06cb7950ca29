"""Keeps track of a full disk and of damage, and notices when either has gone."""

import os
import shutil
import sqlite3
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from hitherto.graph.stores.sqlite import faults
from hitherto.graph.stores.sqlite.pages import log_of, size_of

_MIN_FREE_BYTES = 1 << 20
# A check reads the whole file, and anyone may ask for health. So one is followed by a pause this many times
# as long as the processor time that it took, and by a shorter one while there is damage.
_PAUSE_FACTOR, _PAUSE_FACTOR_IF_DAMAGED = 200, 10
_CHECK_WAIT_SECONDS = 0.5


class DiskCheck:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._failure: str | None = None

    def note(self, error: BaseException) -> None:
        self._failure = faults.write_fault(error) or self._failure

    def problem(self) -> str | None:
        try:
            if shutil.disk_usage(self._path.parent).free < _MIN_FREE_BYTES:
                return faults.DISK_FULL
            if self._failure:
                self._probe()
                self._failure = None
        except OSError as error:
            return self._failure or faults.cause_of(error)
        return None

    def _probe(self) -> None:
        """A quota or a limit on a file's size does not show as a lack of free space."""
        with tempfile.TemporaryFile(dir=self._path.parent) as file:
            file.seek(max(size_of(self._path), size_of(log_of(self._path))) if os.name == "posix" else 0)
            file.write(bytes(_MIN_FREE_BYTES // 4))
            file.flush()
            os.fsync(file.fileno())


class PageCheck:
    """Runs SQLite's `quick_check` in the background, since a damaged page may not be read for months."""

    def __init__(self, connect: Callable[[], sqlite3.Connection]) -> None:
        self._connect = connect
        self._lock = threading.RLock()  # the garbage collector may close a store at any time
        self._thread: threading.Thread | None = None
        self._connection: sqlite3.Connection | None = None
        self._unchecked: list[str] = []
        self._stopping = False
        self._damage: str | None = None
        self._ended, self._cost = float("-inf"), 0.0

    def note(self, error: BaseException) -> None:
        if faults.is_damage(error):
            self._damage = self._damage or faults.cause_of(error)

    def problem(self) -> str | None:
        """A small store is checked before this returns. A large one's result comes with a later call."""
        pause = self._cost * (_PAUSE_FACTOR_IF_DAMAGED if self._damage else _PAUSE_FACTOR)
        with self._lock:
            if (self._thread and self._thread.is_alive()) or time.monotonic() < self._ended + pause:
                return self._damage
            self._stopping = False
            self._thread = thread = threading.Thread(target=self._run, name="hitherto-check", daemon=True)
            thread.start()
        thread.join(_CHECK_WAIT_SECONDS)
        return self._damage

    def stop(self) -> None:
        """A check is a long read, which would hold up an erasure. The next goes on from the same table."""
        while (thread := self._thread) and thread.is_alive() and thread is not threading.current_thread():
            with self._lock:
                self._stopping = True
                if self._connection:
                    self._connection.interrupt()
            thread.join(0.01)

    def _run(self) -> None:
        began = time.thread_time()
        try:
            # A new connection, which has no page cached.
            with closing(self._connect()) as connection:
                try:
                    self._connection = connection
                    self._damage = self._check(connection)
                finally:
                    with self._lock:
                        self._connection = None
        except (sqlite3.DatabaseError, UnicodeError) as error:
            self.note(error)
        if not self._stopping:
            self._unchecked = []
            self._ended, self._cost = time.monotonic(), time.thread_time() - began

    def _check(self, connection: sqlite3.Connection) -> str | None:
        """A table at a time, so that no read lasts longer than it must."""
        tables = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        self._unchecked = self._unchecked or [name for (name,) in tables]
        while self._unchecked:
            if not _is_sound(connection, self._unchecked[-1]):
                return faults.damaged(
                    f'a page of the table "{self._unchecked[-1]}" or its indexes is malformed'
                )
            self._unchecked.pop()
        return None


def _is_sound(connection: sqlite3.Connection, table: str) -> bool:
    try:
        return connection.execute("SELECT * FROM pragma_quick_check(?)", [table]).fetchall() == [("ok",)]
    except sqlite3.DatabaseError as error:
        if faults.is_damage(error):
            return False
        raise
