"""Reads an export back into a new graph: all of it, or nothing."""

import json
import pickle
import tempfile
from base64 import b64decode
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO, Any, Literal

from pydantic import BaseModel, ValidationError

from hitherto.admin.export import FORMAT
from hitherto.admin.import_validation import adapter, check_record
from hitherto.errors import Conflict, InvalidInput
from hitherto.graph.records import (
    PORTABLE,
    Alias,
    Chunk,
    Claim,
    Entity,
    Episode,
    Fact,
    Job,
    Mention,
    Record,
    Support,
    Vector,
)
from hitherto.graph.stores.base import Store, Writer
from hitherto.graph.stores.rows import columns
from hitherto.schemas.validation import check_depth, describe, parse
from hitherto.text.clean import clean

_BATCH = 1000
_KINDS = {kind.stored_as.lower(): kind for kind in PORTABLE}
# The fields that name other records, without which a graph could not be read.
_REFERENCES: dict[type[Record], dict[str, type[Record]]] = {
    Episode: {"id": Job},
    Job: {"id": Episode},
    Chunk: {"episode": Episode},
    Claim: {"episode": Episode},
    Fact: {"claims": Claim, "doubted_by": Claim, "episodes": Episode},
    Support: {"id": Claim, "fact": Fact},
    Mention: {"episode": Episode, "entity": Entity},
    Alias: {"entity": Entity},
}


class Header(BaseModel):
    record: Literal["graph"]
    name: str
    embedder: str
    records: int


def read_header(line: str | bytes) -> Header:
    try:
        fields = _fields(line)
    except ValueError:
        fields = {}
    if fields.get("record") != "graph" or not isinstance(fields.get("format"), int):
        raise InvalidInput("line 1: this is not an export of a graph")
    if fields["format"] > FORMAT:
        raise InvalidInput(
            f"this export has format {fields['format']}, and this release reads up to {FORMAT}: "
            "upgrade Hitherto"
        )
    return parse(Header, fields)


def import_lines(store: Store, project: str, name: str, lines: Iterable[str | bytes]) -> None:
    numbered = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    header = read_header(next(numbered, (1, ""))[1])
    # Validate everything before locking the store. The records wait on disk, since a graph can be large.
    with tempfile.TemporaryFile() as spool:
        checker = _ExportChecker()
        while batch := [_record(*item) for item in islice(numbered, _BATCH)]:
            checker.add(batch)
            pickle.dump(batch, spool)
        checker.check(header.records)
        graph = store.create_graph(project, name, header.embedder)
        store.write(graph.id, lambda writer: _fill(writer, header.embedder, spool))


def _fill(writer: Writer, embedder: str, spool: IO[bytes]) -> None:
    if any(writer.rows(kind, ["id"], limit=1) for kind in PORTABLE):
        raise Conflict(f"there is already a graph {writer.graph.name!r}: delete it, or choose another name")
    writer.switch_embedder(embedder)
    for batch in _unspool(spool):
        writer.put(batch)


def _unspool(spool: IO[bytes]) -> Iterator[list[Record]]:
    end = spool.seek(0, 2)
    spool.seek(0)
    while spool.tell() < end:
        yield pickle.load(spool)


class _ExportChecker:
    """Checks that an export has as many records as its header says, and every record that it refers to."""

    def __init__(self) -> None:
        self._held: dict[type[Record], set[str]] = defaultdict(set)
        self._named: dict[type[Record], set[str]] = defaultdict(set)
        self._widths: dict[str, int] = {}

    def add(self, records: list[Record]) -> None:
        for record in records:
            self._held[type(record)].add(record.id)
            for field, kind in _REFERENCES.get(type(record), {}).items():
                value = getattr(record, field)
                self._named[kind].update([value] if isinstance(value, str) else value)
            if isinstance(record, Vector):
                width = self._widths.setdefault(record.embedder, len(record.data))
                if len(record.data) != width or not width:
                    raise InvalidInput(f"vector {record.id}: is not as long as its embedder's other vectors")

    def check(self, promised: int) -> None:
        found = sum(map(len, self._held.values()))
        if found != promised:
            raise InvalidInput(
                f"the export should have {promised} records, and has {found}: is it cut short?"
            )
        for kind, ids in self._named.items():
            if missing := ids - self._held[kind]:
                raise InvalidInput(
                    f"the export refers to {kind.stored_as.lower()} {min(missing)!r}, and lacks it"
                )


def _record(number: int, line: str | bytes) -> Record:
    try:
        fields = _fields(line)
        kind = _KINDS.get(str(fields.pop("record", "")))
        if kind is None:
            raise ValueError("record: is not a known kind")
        if unknown := fields.keys() - set(columns(kind)):
            raise ValueError(f"{min(unknown)[:200]!r}: is not known")
        if kind is Vector:
            fields["data"] = b64decode(str(fields.get("data", "")), validate=True)
        record: Record = adapter(kind).validate_python(fields)
        check_record(record)
        return record
    except ValidationError as error:
        raise InvalidInput(f"line {number}: {describe(error.errors())}") from None
    except (ValueError, InvalidInput) as error:
        raise InvalidInput(f"line {number}: {error}") from None


def _fields(line: str | bytes) -> dict[str, Any]:
    try:
        fields = json.loads(line.removeprefix("\ufeff") if isinstance(line, str) else line)
    except (ValueError, RecursionError):
        raise ValueError("is not JSON") from None
    if not isinstance(fields, dict):
        raise ValueError("is not a JSON object")
    check_depth(fields, 200)
    return dict(clean(fields))
