"""One connection to PostgreSQL, with the driver's errors turned into ours."""

import time
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from typing import Any

import psycopg
from psycopg import generators, sql
from psycopg.pq import TransactionStatus
from psycopg.types.numeric import Int8BinaryDumper, Int8Dumper

from hitherto.errors import ConfigurationError, HithertoError, InvalidInput, Unavailable
from hitherto.graph.stores.base import T
from hitherto.graph.stores.postgres.url import Address
from hitherto.graph.stores.rows import Row

# Keepalives find a host that is gone. This finds a server that is there, and has stopped answering.
_SILENCE_SECONDS = 300.0
# Every statement reads one graph through an index. The planner cannot know how small that graph is, and
# would scan, compile or share out as if it were the largest.
_PLANNING = {"enable_seqscan": "off", "jit": "off", "max_parallel_workers_per_gather": "0"}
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


class _Driver(psycopg.Connection):  # type: ignore[misc]
    patience = _SILENCE_SECONDS

    def wait(self, gen: Generator[Any, Any, Any], *arguments: Any, **options: Any) -> Any:
        return super().wait(_unless_silent(gen, self.patience), *arguments, **options)


class Connection:
    """The driver is in autocommit mode, so that BEGIN can travel with a transaction's first statements."""

    def __init__(self, address: Address) -> None:
        self._address = address
        self._settings = ""  # what each transaction must set, because the session cannot keep it
        self._ending = False  # the answer to the last ROLLBACK has not been read
        try:
            # No statement is prepared unless that is asked for, since a kept plan can outlast a table's size.
            self._driver = _Driver.connect(autocommit=True, prepare_threshold=2**62, **address.parameters)
        except psycopg.Error as error:
            raise _refusal(error, address) from None
        try:
            self._prepare_session()
        except BaseException:
            self.close()
            raise

    def begin(self, mode: str, *statements: str) -> list[Row]:
        """Start a transaction and run the statements, all in one round trip. Returns the last one's rows."""
        script = f"BEGIN ISOLATION LEVEL {mode};{self._settings}{';'.join(statements)}"
        cursor = self._call(self._driver.execute, script)
        while cursor.nextset():
            pass
        return list(cursor.fetchall())

    def rows(self, statement: str, values: Sequence[Any] = (), prepare: bool = False) -> list[Row]:
        cursor = self._call(self._driver.execute, statement, values, prepare=prepare, binary=True)
        rows: list[Row] = cursor.fetchall()
        return rows

    def run(self, statement: str, rows: Sequence[Sequence[Any]]) -> None:
        """Run a statement once for each row of values, without waiting for each answer."""
        if len(rows) == 1:
            self._call(self._driver.execute, statement, rows[0], prepare=True)
        else:
            self._call(lambda: self._driver.cursor().executemany(statement, rows))

    def run_once(self, statement: str, values: Sequence[Any]) -> None:
        """Unlike `run`, it keeps no plan."""
        self._call(self._driver.execute, statement, values, prepare=False)

    def run_script(self, script: str) -> None:
        """Run statements that have no parameters, however long they take."""
        self._driver.patience = float("inf")
        try:
            self._call(self._driver.execute, script)
        finally:
            self._driver.patience = _SILENCE_SECONDS

    def literal(self, text: str) -> str:
        """For `begin`, whose statements cannot have parameters."""
        return str(self._call(sql.Literal(text).as_string, self._driver))

    def commit(self) -> None:
        try:
            outcome = self._call(self._driver.execute, "COMMIT").statusmessage
        except Unavailable as error:
            raise Unavailable(f"a commit may or may not have been kept: {error}") from None
        # After an error that the caller swallowed, COMMIT rolls back and says so only here.
        if outcome != "COMMIT":
            raise Unavailable(f"the store at {self._address} gave up the transaction")

    def release(self) -> bool:
        """Roll back what is open, without waiting. Returns whether the connection can be used again."""
        status = self._driver.pgconn.transaction_status
        if status in (TransactionStatus.INTRANS, TransactionStatus.INERROR):
            with suppress(psycopg.Error):
                self._driver.pgconn.send_query(b"ROLLBACK")
                self._ending = not self._driver.pgconn.flush()
        return bool(self._ending or status == TransactionStatus.IDLE)

    def close(self) -> None:
        self._ending = False
        self._driver.close()

    def _call(self, function: Callable[..., T], *arguments: Any, **options: Any) -> T:
        # Not chained: the driver's message may quote stored values, and tracebacks get logged.
        try:
            if self._ending:
                self._ending = False
                self._driver.wait(generators.execute(self._driver.pgconn))
            return function(*arguments, **options)
        except (psycopg.Error, UnicodeEncodeError) as error:
            ours = _translated(error, self._address, self._driver.broken)
            if isinstance(ours, Unavailable):
                self.close()  # its server may have become a standby
            raise ours or error from None

    def _prepare_session(self) -> None:
        # By default a number's type follows its size, and each mix of types is another prepared statement.
        self._driver.adapters.register_dumper(int, Int8Dumper)  # for lists
        self._driver.adapters.register_dumper(int, Int8BinaryDumper)
        [(process, encoding)] = self.rows("SELECT pg_backend_pid(), current_setting('server_encoding')")
        if encoding != "UTF8":
            raise ConfigurationError(
                f"the database at {self._address} has the encoding {encoding}: make one with ENCODING 'UTF8'"
            )
        if process == self._driver.info.backend_pid:
            self._call(self._driver.execute, _setting("SESSION"))
        else:  # a pooler such as PgBouncer is in between, and may give each transaction another session
            self._settings = _setting("LOCAL")
            self._driver.prepare_threshold = None


def _setting(scope: str) -> str:
    return "".join(f"SET {scope} {name} = {value};" for name, value in _PLANNING.items())


def _translated(error: Exception, address: Address, broken: bool) -> HithertoError | None:
    """Our error for one of the driver's, or None if it means a bug in our code."""
    code, reason = getattr(error, "sqlstate", None) or "", _first_line(error)
    if isinstance(error, UnicodeEncodeError) or (isinstance(error, psycopg.DataError) and "0x00" in reason):
        return InvalidInput("text cannot hold a NUL or half of a surrogate pair")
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


def _unless_silent(steps: Generator[Any, Any, Any], seconds: float) -> Generator[Any, Any, Any]:
    """The driver tells its steps whether the socket is ready, and does so at intervals while it is not."""
    heard = time.monotonic()
    try:
        wanted = next(steps)
        while True:
            if ready := (yield wanted):
                heard = time.monotonic()
            elif time.monotonic() - heard > seconds:
                raise psycopg.OperationalError(f"no answer in {seconds:g} seconds")
            wanted = steps.send(ready)
    except StopIteration as stop:
        return stop.value
