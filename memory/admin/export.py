"""A graph as JSON Lines: a header, then every record with its fields under their own names."""

import json
from base64 import b64encode
from collections.abc import Generator
from datetime import datetime

from hitherto.graph.records import PORTABLE, Record
from hitherto.graph.stores.base import Store
from hitherto.graph.stores.rows import columns

FORMAT = 2


def export_lines(store: Store, graph: str) -> Generator[str, None, None]:
    with store.read(graph) as reader:
        info = reader.graph
        # The count tells an import that a file was cut short.
        total = sum(reader.count(kind) for kind in PORTABLE)
        yield _line(
            {
                "record": "graph",
                "format": FORMAT,
                "name": info.name,
                "embedder": info.embedder,
                "records": total,
            }
        )
        for kind in PORTABLE:
            yield from map(_record_line, reader.every(kind))


def _record_line(record: Record) -> str:
    fields = {name: getattr(record, name) for name in columns(type(record))}
    return _line({"record": record.stored_as.lower(), **fields})


def _line(fields: dict[str, object]) -> str:
    line = json.dumps(fields, ensure_ascii=False, default=_as_text)
    # Many readers also split lines at these.
    return line.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085") + "\n"


def _as_text(value: datetime | bytes) -> str:
    return value.isoformat() if isinstance(value, datetime) else b64encode(value).decode()
