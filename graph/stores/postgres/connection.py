"""One connection to PostgreSQL, with the driver's errors turned into ours."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import psycopg

from hitherto.errors import ConfigurationError, HithertoError, InvalidInput, Unavailable
from hitherto.graph.stores.base import T
from hitherto.graph.stores.postgres.url import Address
from hitherto.graph.stores.postgres.wire import Statement, Wire
from hitherto.graph.stores.rows import Row

# Every statement reads one graph through an index. The planner cannot know how small that graph is, and
# would scan, compile or share out as if it were the largest.
_PLANNING = ("enable_seqscan = off", "jit = off", "max_parallel_workers_per_gather = 0")
_BATCH = 1000
# A refusal to connect has no error code. These words mark those that waiting will not cure.
_MISCONFIGURED = (
    "authentication failed", "no password supplied", "does not exist", "no such database", "pg_hba.conf",
    "permission denied", "not permitted to log in", "invalid ", "certificate", "ssl was required",
)  # fmt: skip
# Besides those that the driver calls operational: a standby, a transaction that idled too long, and damage.
_SERVER_FAULTS = ("25", "XX")
# No right, no such table, no such schema, and a name that is taken.
_WRONG_SCHEMA = ("42501", "42P01", "3F000", "42P07", "42710")


class Disconnected(Unavailable):
    """The connection broke, as they all do when the server restarts."""


class Connection:
    def __init__(self, address: Address) -> None:
        self._address = address
        self._settings: list[Statement] = []  # what each transaction must set, because the session cannot
        try:
            self._wire = Wire(address.parameters)
        except psycopg.Error as error:
            raise _refusal(error, address) from None
        try:
            self._prepare_session()
        except BaseException:
            self.close()
            raise

    def begin(self, mode: str, *statements: Statement) -> list[Row]:
        """Start a transaction and run the statements, all in one round trip. Returns the last one's rows."""
        every = [(f"BEGIN ISOLATION LEVEL {mode}", ()), *self._settings, *statements]
        return self._call(self._wire.exchange, every, True)[-1]

    def rows(self, sql: str, values: Sequence[Any] = (), prepare: bool = False) -> list[Row]:
        """A prepared statement keeps its plan as the table grows, so it must have only one good plan."""
        return self._call(self._wire.exchange, [(sql, values)], prepare)[0]

    def together(self, statements: Sequence[Statement]) -> list[list[Row]]:
        """Prepare and run them in one round trip. Returns the rows of each."""
        return self._call(self._wire.exchange, statements, True)

    def run(self, sql: str, rows: Sequence[Sequence[Any]]) -> None:
        """Prepare a statement and run it for each row of values."""
        for start in range(0, len(rows), _BATCH):
            self._call(self._wire.exchange, [(sql, row) for row in rows[start : start + _BATCH]], True)

    def run_script(self, script: str) -> None:
        """Run statements that have no parameters, however long they take."""
        self._call(self._wire.script, script, True)

    def commit(self) -> None:
        try:
            outcome = self._call(self._wire.script, "COMMIT")
        except Unavailable as error:
            raise Unavailable(f"a commit may or may not have been kept: {error}") from None
        # After an error that the caller swallowed, COMMIT rolls back and says so only here.
        if outcome != "COMMIT":
            raise Unavailable(f"the store at {self._address} gave up the transaction")

    def release(self) -> bool:
        """Roll back what is open. Returns whether the connection can be used again."""
        with suppress(psycopg.Error):
            return self._wire.roll_back()
        return False

    def close(self) -> None:
        self._wire.close()

    def _call(self, function: Callable[..., T], *arguments: Any) -> T:
        try:
            return function(*arguments)
        except psycopg.Error as error:
            ours = _translated(error, self._address, self._wire.broken)
            if isinstance(ours, Unavailable):
                self.close()  # its server may have become a standby
            # Not chained: the driver's message may quote stored values, and tracebacks get logged.
            raise ours or error from None

    def _prepare_session(self) -> None:
        [(process, encoding)] = self.rows("SELECT pg_backend_pid(), current_setting('server_encoding')")
        if encoding != "UTF8":
            raise ConfigurationError(
                f"the database at {self._address} has the encoding {encoding}: make one with ENCODING 'UTF8'"
            )
        if process == self._wire.process:
            self._call(self._wire.script, ";".join(f"SET {setting}" for setting in _PLANNING))
        else:  # a pooler such as PgBouncer is in between, and may give each transaction another session
            self._settings = [(f"SET LOCAL {setting}", ()) for setting in _PLANNING]
            self._wire.may_prepare = False


def _translated(error: Exception, address: Address, broken: bool) -> HithertoError | None:
    """Our error for one of the driver's, or None if it means a bug in our code."""
    code, reason = getattr(error, "sqlstate", None) or "", _first_line(error)
    if code == "54000":
        return InvalidInput("an id or a value is too long for PostgreSQL to store")
    if code in _WRONG_SCHEMA:
        return ConfigurationError(
            f"cannot use the schema {address.schema} at {address} ({reason}): "
            "give the role a schema of its own, and name it in the URL with ?schema="
        )
    if code == "55P03":
        return Unavailable(f"the store at {address} is busy with other writers")
    if broken:
        return Disconnected(f"lost the store at {address}: {reason}")
    if isinstance(error, psycopg.OperationalError) or code.startswith(_SERVER_FAULTS):
        return Unavailable(f"the store at {address} failed: {reason}")
    return None


def _refusal(error: Exception, address: Address) -> HithertoError:
    reason = _first_line(error).rpartition("failed: ")[2].removeprefix("FATAL:").strip()
    if any(words in reason.lower() for words in _MISCONFIGURED):
        return ConfigurationError(f"the store at {address} refused the connection: {reason}")
    return Unavailable(f"cannot reach the store at {address}: {reason}")


def _first_line(error: Exception) -> str:
    """The lines after it quote stored values."""
    return str(error).partition("\n")[0][:300]
