"""Sends statements through psycopg's wrapper of libpq, any number of them in one round trip.

psycopg's cursors take more CPU than the server does for the few small reads of a search, and its pipelines
take more again. A statement's parameters are marked with %s. The errors here are the driver's.
"""

import itertools
import time
from collections.abc import Generator, Sequence
from typing import Any

import psycopg
from psycopg.adapt import Transformer
from psycopg.pq import ConnStatus, ExecStatus, Format, TransactionStatus
from psycopg.waiting import Wait

from hitherto.errors import InvalidInput
from hitherto.graph.stores.rows import Row

Statement = tuple[str, Sequence[Any]]

# Keepalives find a host that is gone. This finds a server that is there, and has stopped answering.
_SILENCE_SECONDS = 300.0


class Wire:
    def __init__(self, parameters: dict[str, str]) -> None:
        self._driver = psycopg.connect(autocommit=True, **parameters)
        self._libpq = self._driver.pgconn
        self._loader = Transformer(self._driver)
        self._prepared: dict[str, bytes] = {}
        self._names = itertools.count()
        self._unread = False  # the answer to the last ROLLBACK
        self.may_prepare = True
        self.process: int = self._libpq.backend_pid  # as the other end gave it

    @property
    def broken(self) -> bool:
        return bool(self._driver.broken)

    def exchange(self, statements: Sequence[Statement], prepare: bool) -> list[list[Row]]:
        """Returns the rows of each statement. With `prepare`, the server keeps their plans."""
        encoded = [(sql, *_parameters(values)) for sql, values in statements]
        self._catch_up()
        libpq = self._libpq
        new: dict[str, bytes] = {}
        runs = []  # for each command, whether it runs a statement or only prepares one
        libpq.enter_pipeline_mode()
        for sql, values, formats in encoded:
            if prepare and self.may_prepare:
                if not (name := self._prepared.get(sql) or new.get(sql)):
                    name = new[sql] = b"hitherto_%d" % next(self._names)
                    libpq.send_prepare(name, _numbered(sql))
                    runs.append(False)
                libpq.send_query_prepared(name, values, formats, Format.BINARY)
            else:
                libpq.send_query_params(_numbered(sql), values, None, formats, Format.BINARY)
            runs.append(True)
        libpq.pipeline_sync()
        results = self._driver.wait(self._results(_SILENCE_SECONDS))
        self._prepared |= new
        return [self._rows(result) for result in itertools.compress(results, runs)]

    def script(self, sql: str, patient: bool = False) -> str:
        """Run statements that have no parameters. Returns the last one's tag, such as "COMMIT"."""
        self._catch_up()
        self._libpq.send_query(sql.encode())
        results = self._driver.wait(self._results(float("inf") if patient else _SILENCE_SECONDS))
        return str(results[-1].command_status.decode())

    def roll_back(self) -> bool:
        """It does not wait for the answer. Returns whether the connection can be used again."""
        status = self._libpq.transaction_status
        if status in (TransactionStatus.INTRANS, TransactionStatus.INERROR):
            self._libpq.send_query(b"ROLLBACK")
            self._unread = not self._libpq.flush()
        return bool(self._unread or status == TransactionStatus.IDLE)

    def close(self) -> None:
        self._unread = False
        self._driver.close()

    def _rows(self, result: Any) -> list[Row]:
        if not result.ntuples:
            return []
        self._loader.set_pgresult(result)
        rows: list[Row] = self._loader.load_rows(0, result.ntuples, tuple)
        self._loader.set_pgresult(None)  # which frees it
        return rows

    def _catch_up(self) -> None:
        if self._unread:
            self._unread = False
            self._libpq.consume_input()
            self._driver.wait(self._results(_SILENCE_SECONDS))

    def _results(self, patience: float) -> Generator[Any, Any, list[Any]]:
        """Sends what is queued and reads all its results, or raises the first error among them."""
        libpq = self._libpq
        results: list[Any] = []
        while libpq.flush():
            yield from self._wait(Wait.RW, patience)
        while libpq.status == ConnStatus.OK:
            while libpq.is_busy():
                yield from self._wait(Wait.R, patience)
            result = libpq.get_result()
            if result is None:  # the end of a script, or of one statement in a pipeline
                if not libpq.pipeline_status:
                    return _unless_failed(results)
            elif result.status == ExecStatus.PIPELINE_SYNC:
                libpq.exit_pipeline_mode()
                return _unless_failed(results)
            else:
                results.append(result)
        raise psycopg.OperationalError("the connection is closed")

    def _wait(self, event: Any, patience: float) -> Generator[Any, Any, None]:
        # The driver resumes this when the socket is ready, and at intervals while it is not.
        deadline = time.monotonic() + patience
        while not (yield event):
            if time.monotonic() > deadline:
                raise psycopg.OperationalError(f"no answer in {patience:g} seconds")
        self._libpq.consume_input()


def _unless_failed(results: list[Any]) -> list[Any]:
    for result in results:
        if result.status == ExecStatus.FATAL_ERROR:
            raise psycopg.errors.error_from_result(result)
    return results


def _numbered(sql: str) -> bytes:
    first, *rest = sql.split("%s")
    return (first + "".join(f"${number}{part}" for number, part in enumerate(rest, 1))).encode()


def _parameters(values: Sequence[Any]) -> tuple[list[bytes | None], list[int]]:
    """Bytes go as they are. All else goes as text, which the server reads as the type that it expects."""
    encoded = [value if value is None or isinstance(value, bytes) else _text(value) for value in values]
    return encoded, [int(isinstance(value, bytes)) for value in values]


def _text(value: Any) -> bytes:
    if isinstance(value, list):
        items = (str(item).replace("\\", "\\\\").replace('"', '\\"') for item in value if item is not None)
        value = "{" + ",".join(f'"{item}"' for item in items) + "}"
    text = str(value)
    try:
        if "\0" not in text:  # libpq would take it for the end
            return text.encode()
    except UnicodeEncodeError:
        pass
    raise InvalidInput("text cannot hold a NUL or half of a surrogate pair")
