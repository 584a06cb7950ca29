"""Erases deleted text from the store's files, at a cost that does not grow with the store.

`secure_delete` zeroes a deleted row where it lies, and a freed page. That leaves two kinds of copy:

- Older versions of its page, in the write-ahead log. An erasure truncates the log.
- Whenever SQLite rebalances a b-tree, a page may keep the rows that left it in its unallocated gap. By the
  time a row is deleted, nothing tells where it has been. So the store makes its own checkpoints, and each one
  zeroes the gaps of the pages that the log has just written. Every other page is clean already.

The last sentence fails if SQLite empties the log by itself, as when another program opens the file after a
crash. So the table `scrub` holds a random token, which is written at the start of each log. If the log lacks
it, frames were missed, and the whole file is swept, a slice at a time. So is a store of the first format.

A closed store has no log. Its token is then SQLite's schema version, which changes if another program runs
VACUUM. That fills gaps too, and so also calls for a sweep.
"""

import logging
import os
import sqlite3
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

from hitherto.graph.stores.sqlite.faults import cause_of, code_of
from hitherto.graph.stores.sqlite.pages import Pages, log_of, size_of

log = logging.getLogger(__name__)

# A checkpoint is due at this size. When the log starts over, SQLite cuts its file back to it.
LOG_BYTES = 4 << 20
_SLICE_SECONDS = 0.03
# Writers wait while a checkpoint waits for readers. So it waits briefly, several times, and lets them pass.
_BRIEF_WAIT = 0.05
_READER_WAITS = (_BRIEF_WAIT, 0.1, 0.25, 0.25, 0.25, 0.25)
# Slow reads that overlap may never leave so short a pause, so an erasure that is overdue waits longer.
_OVERDUE_SECONDS, _OVERDUE_WAIT = 60, 2.0
_SCHEMA_VERSION = "(SELECT schema_version FROM pragma_schema_version)"


class _State(NamedTuple):
    token: bytes | int | None  # random bytes if anything was written since the store was last closed
    sweep_from: int | None  # the first page that may still have a stale gap; 0 if it cannot be swept
    erasure: int | None  # the last deletion that is not yet purged
    first_erasure: int | None
    schema_version: int


def note_write(connection: sqlite3.Connection) -> None:
    """Call this in every transaction that writes."""
    sweep_from = f"CASE WHEN token != {_SCHEMA_VERSION} THEN 1 ELSE sweep_from END"
    connection.execute(
        f"UPDATE scrub SET token = randomblob(16), sweep_from = {sweep_from} WHERE typeof(token) != 'blob'"
    )


def is_purged(connection: sqlite3.Connection) -> bool:
    return _state(connection).erasure is None


def _state(connection: sqlite3.Connection) -> _State:
    erasures = "(SELECT max(id) FROM erasure), (SELECT min(id) FROM erasure)"
    sql = f"SELECT token, sweep_from, {erasures}, {_SCHEMA_VERSION} FROM scrub"
    return _State(*connection.execute(sql).fetchall()[0])


class Scrubber:
    """Makes a store's checkpoints. One that fails is logged, and made up for by a later one."""

    def __init__(
        self,
        path: Path,
        connect: Callable[[], sqlite3.Connection],
        writing: AbstractContextManager[Any],
        on_error: Callable[[Exception], None],
    ) -> None:
        self._path = path
        self._connect = connect
        self._writing = writing
        self._on_error = on_error
        self._wrote = self._erased = False
        self._due_bytes = LOG_BYTES
        self._failing_since: float | None = None

    def note_erasure(self, connection: sqlite3.Connection) -> None:
        """Call this in the transaction that deletes, so that the purge survives a crash."""
        connection.execute("INSERT INTO erasure DEFAULT VALUES")
        self._erased = True

    def after_write(self) -> None:
        self._wrote = True
        size = size_of(log_of(self._path))
        if size <= LOG_BYTES:
            self._due_bytes = LOG_BYTES
        elif size > self._due_bytes:
            # A long read keeps the log from starting over, and not every write should wait for it.
            self._due_bytes = size + LOG_BYTES // 4
            self._try(_BRIEF_WAIT)

    def purge(self, connection: sqlite3.Connection, background: bool) -> None:
        """Purge what has been deleted so far, unless readers hold that up for too long."""
        state = _state(connection)
        if state.erasure is None:
            self._failing_since = None
            if background and state.sweep_from:
                self._try(_BRIEF_WAIT)  # one more slice, so that a later erasure need not wait for it
            return
        wanted, waits = state.erasure, self._waits(background)
        while waits:
            before = state
            self._try(waits[0], purging=True)
            state = _state(connection)
            if state.first_erasure is None or state.first_erasure > wanted:
                self._failing_since = None
                return
            if state.sweep_from != before.sweep_from:
                waits = [_SLICE_SECONDS, *self._waits(background)]
            time.sleep(waits.pop(0))

    def close(self) -> None:
        """Call this before the last connection closes, since SQLite then deletes the log."""
        if not self._wrote or not log_of(self._path).exists():
            return
        if self._erased:
            with suppress(sqlite3.DatabaseError), closing(self._connect()) as connection:
                self.purge(connection, background=False)
        self._try(_BRIEF_WAIT, closing_store=True)

    def _waits(self, background: bool) -> list[float]:
        self._failing_since = self._failing_since or time.monotonic()
        if not background:
            return list(_READER_WAITS)
        overdue = time.monotonic() - self._failing_since > _OVERDUE_SECONDS
        return [_BRIEF_WAIT, _OVERDUE_WAIT] if overdue else list(_READER_WAITS[:2])

    def _try(self, wait: float, purging: bool = False, closing_store: bool = False) -> None:
        # New connections, since one that has cached a page would write its stale gap back.
        try:
            with self._writing, closing(self._connect()) as writer, closing(self._connect()) as reader:
                _Checkpoint(self._path, writer, reader, wait).run(purging, closing_store)
        except (OSError, sqlite3.DatabaseError) as error:
            if code_of(error) != sqlite3.SQLITE_BUSY:
                self._on_error(error)
                log.warning("a checkpoint of the store at %s is put off: %s", self._path, cause_of(error))


class _Checkpoint:
    """Copies the log into the file, scrubs the pages that it wrote, and begins a new log."""

    def __init__(
        self, path: Path, writer: sqlite3.Connection, reader: sqlite3.Connection, wait: float
    ) -> None:
        self._path = path
        self._writer = writer
        self._reader = reader
        self._wait = wait

    def run(self, purging: bool, closing_store: bool) -> None:
        # Only an erasure is worth waiting for another process's write.
        (self._writer.execute if purging else self._briefly)("BEGIN IMMEDIATE")
        state, frames = _state(self._writer), self._copy_back()
        if frames is None:
            return
        pages = Pages(self._path)
        sweep_from = _scrub(pages, frames, state) if pages.can_scrub else 0
        if purging and not pages.can_scrub:
            self._rewrite(state)
            return
        # A reader of a fully copied log stops all further copying, but lets the log start over. So whatever
        # another process writes between our two transactions stays in the log, beside the new token.
        self._reader.execute("BEGIN")
        _state(self._reader)
        self._writer.execute("ROLLBACK")
        # Not during a sweep, which would start over if another process found the log without its token.
        emptied = (closing_store or (purging and sweep_from is None)) and self._empty_log()
        self._writer.execute("BEGIN IMMEDIATE")
        idle = closing_store and emptied and not size_of(log_of(self._path))
        self._writer.execute(
            "UPDATE scrub SET token = ?, sweep_from = ? WHERE token IS ?",
            [state.schema_version if idle else os.urandom(16), sweep_from, state.token],
        )
        if emptied and sweep_from is None:
            self._writer.execute("DELETE FROM erasure WHERE id <= ?", [state.erasure])
        self._writer.execute("COMMIT")

    def _copy_back(self) -> int | None:
        """The number of frames in the log, or None if a reader keeps some from being copied."""
        deadline = time.monotonic() + self._wait
        while True:
            busy, frames, copied = self._reader.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()[0]
            if not busy and frames == copied:
                return int(frames)
            if time.monotonic() > deadline:
                return None
            time.sleep(0.002)

    def _empty_log(self) -> bool:
        return not self._briefly("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]

    def _rewrite(self, state: _State) -> None:
        """For a file whose pages cannot be told apart: one of 128 GiB or more, or in another layout."""
        self._writer.execute("ROLLBACK")
        self._writer.execute("VACUUM")
        if self._empty_log():
            self._writer.execute("DELETE FROM erasure WHERE id <= ?", [state.erasure])

    def _briefly(self, sql: str) -> list[Any]:
        ((usual,),) = self._writer.execute("PRAGMA busy_timeout").fetchall()
        self._writer.execute(f"PRAGMA busy_timeout = {int(self._wait * 1000)}")
        try:
            return self._writer.execute(sql).fetchall()
        finally:
            self._writer.execute(f"PRAGMA busy_timeout = {usual}")


def _scrub(pages: Pages, frames: int, state: _State) -> int | None:
    """Returns the page at which a sweep must go on."""
    if isinstance(state.token, bytes):
        missed = not pages.scrub_logged(frames, state.token)
    else:
        pages.scrub_logged(frames, b"")
        missed = state.token not in (None, state.schema_version)
    sweep_from = 1 if missed else state.sweep_from
    if sweep_from is not None:
        sweep_from = pages.sweep(sweep_from, _SLICE_SECONDS)
    pages.sync()
    return sweep_from
