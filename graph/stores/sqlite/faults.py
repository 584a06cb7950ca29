"""Says what went wrong with a store's file, in words that never quote what it holds."""

import errno
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from pydantic import TypeAdapter

from hitherto.graph.records import Record, SummaryRecord
from hitherto.graph.stores.base import Where
from hitherto.graph.stores.rows import Row, columns, from_row
from hitherto.graph.stores.sql import table
from hitherto.graph.stores.sqlite.tables import Query, SqliteReader
from hitherto.graph.summaries import sentences_of

# What code raises when it meets a value that is not of the form in which it was stored.
DECODING_ERRORS = (ValueError, TypeError, LookupError, AttributeError, OverflowError)

DISK_FULL = "its disk is full"
_WRITE_FAILED = "a write to its disk failed: is the disk full, or over a quota?"
_WRITE_CODES = (
    sqlite3.SQLITE_IOERR_WRITE,
    sqlite3.SQLITE_IOERR_FSYNC,
    sqlite3.SQLITE_IOERR_TRUNCATE,
    sqlite3.SQLITE_IOERR_SHMSIZE,
)
_VALIDATORS: dict[type[Record], TypeAdapter[Record]] = {}


class DamagedRecord(NamedTuple):
    graph: str
    kind: type[Record]
    where: Where

    @property
    def cause(self) -> str:
        return damaged(f"a row of the table {table(self.kind)}, in the graph {self.graph}, cannot be decoded")


def damaged(detail: str) -> str:
    return f"it is damaged, and should be restored from a backup: {detail}"


def code_of(error: BaseException) -> int:
    """SQLite's primary result code, or 0."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def is_damage(error: BaseException) -> bool:
    return code_of(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def is_bad_text(error: BaseException) -> bool:
    """Python's own error, whose message quotes the text."""
    return isinstance(error, sqlite3.OperationalError) and str(error).startswith("Could not decode")


def write_fault(error: BaseException) -> str | None:
    if code_of(error) == sqlite3.SQLITE_FULL or getattr(error, "errno", 0) == errno.ENOSPC:
        return DISK_FULL
    failed = getattr(error, "sqlite_errorcode", 0) in _WRITE_CODES
    return _WRITE_FAILED if failed or getattr(error, "errno", 0) in (errno.EDQUOT, errno.EFBIG) else None


def cause_of(error: BaseException) -> str:
    if code_of(error) == sqlite3.SQLITE_NOTADB:
        return "it is not a database, or its first page is damaged"
    if is_damage(error):
        return damaged("a page is malformed or missing")
    if is_bad_text(error) or isinstance(error, UnicodeError):
        return damaged("some of its text is not UTF-8")
    return write_fault(error) or getattr(error, "strerror", None) or str(error)


def find_damage(reader: SqliteReader, queries: Iterable[Query]) -> DamagedRecord | None:
    """Run the queries again, and look for a record that cannot be decoded. SQLite checks no value itself."""
    for query in queries:
        for row in reader.raw_rows(query):
            if not _decodes(query.kind, row):
                id = row[columns(query.kind).index("id")]
                where = {"id": id} if _is_text(id) else query.where
                return DamagedRecord(reader.graph.id, query.kind, where)
    return None


def _decodes(kind: type[Record], row: Row) -> bool:
    try:
        record = from_row(kind, row)
        _validator(kind).validate_python({name: getattr(record, name) for name in columns(kind)})
        if isinstance(record, SummaryRecord):
            sentences_of(record)
    except DECODING_ERRORS:
        return False
    return all(_is_text(value) for value in row if isinstance(value, str))


def _validator(kind: type[Record]) -> TypeAdapter[Record]:
    if kind not in _VALIDATORS:
        _VALIDATORS[kind] = TypeAdapter(kind)
    return _VALIDATORS[kind]


def _is_text(value: object) -> bool:
    return isinstance(value, str) and value.encode(errors="replace").decode() == value
