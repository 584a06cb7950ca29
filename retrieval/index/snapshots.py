"""Indexes on disk, so that a large graph is soon ready after a start.

A snapshot is only a cache. One that is damaged, unfinished, or made from other data or by other code is
ignored. The store owns the files, and removes them whenever it erases anything from their graph.
"""

import json
import logging
import unicodedata
import zipfile
from collections import defaultdict
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from typing import IO, Any, TypeVar

import numpy as np

from hitherto.graph.records import FeedEntry
from hitherto.graph.stores.base import FEED_LENGTH, Between, Reader, Store
from hitherto.retrieval.index.base import Index
from hitherto.retrieval.index.table import Array

log = logging.getLogger(__name__)

IndexT = TypeVar("IndexT", bound=Index)

# Raise this with any change to the arrays of an index, or to the terms that a text gives.
_FORMAT = 1
_HEADER, _CONTENTS = "header.json", "contents.json"


def file_name(kind: type[Index]) -> str:
    return f"{kind.kind.stored_as.lower()}.npz"


def write(file: IO[bytes], index: Index, reader: Reader) -> None:
    """The index must be at the reader's version."""
    parts = index.without_dead().parts()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(_HEADER, json.dumps(_header(index, reader, reader.graph.revision)))
        for part, arrays in parts.items():
            for name, array in arrays.items():
                with archive.open(f"{part}/{name}.npy", "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, array, allow_pickle=False)
        archive.writestr(_CONTENTS, json.dumps(archive.namelist()))


def read(store: Store, index: IndexT, reader: Reader) -> IndexT | None:
    """Fill an empty index from its snapshot, if there is one that the change feed can bring up to date."""
    if (file := store.open_cache_file(reader.graph.id, file_name(type(index)))) is None:
        return None
    try:
        with file, zipfile.ZipFile(file) as archive:
            header = json.loads(archive.read(_HEADER))
            behind = reader.graph.revision - header["revision"]
            if not 0 <= behind < FEED_LENGTH or header != _header(index, reader, header["revision"]):
                return None
            index.restore(_parts(archive))
    except Exception as error:  # damage can show as nearly any error
        log.info("an index's snapshot cannot be used, and will be made again: %s", type(error).__name__)
        return None
    index.seen = index.saved = replace(reader.graph, revision=header["revision"])
    return index


def _parts(archive: zipfile.ZipFile) -> dict[str, dict[str, Array]]:
    parts: dict[str, dict[str, Array]] = defaultdict(dict)
    # The list of members has no checksum of its own, so the last of them repeats it.
    *names, last = archive.namelist()
    if last != _CONTENTS or json.loads(archive.read(last)) != names:
        raise ValueError("a member is missing")
    for path in names[1:]:
        part, name = path.removesuffix(".npy").split("/")
        with archive.open(path) as member:
            parts[part][name] = np.lib.format.read_array(member, allow_pickle=False)
            if member.read(1):  # its checksum is tested only at its end
                raise ValueError("an array is cut short")
    return parts


def _header(index: Index, reader: Reader, revision: int) -> dict[str, Any]:
    # A database that is put back from a copy reaches the same revision again, but by other writes.
    last = reader.rows(FeedEntry, ["id"], "-revision", 1, revision=Between(high=revision))
    return {
        "code": [_FORMAT, *_versions(), repr(index.types), *index.languages],
        "graph": [reader.graph.id, reader.graph.epoch, reader.graph.embedder],
        "revision": revision,
        "last_write": last[0][0] if last else None,
    }


@cache
def _versions() -> list[str]:
    return [version("hitherto"), version("PyStemmer"), unicodedata.unidata_version]
