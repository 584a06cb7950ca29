"""Files beside the database that hold what is computed from a graph, in a folder for each graph.

They are created and removed only inside a write transaction, and removed before an erasure commits. So no
process, and no crash, can leave a file that holds something erased.
"""

import errno
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote, unquote

from hitherto.errors import Unavailable

_ROOM = 3  # times its size must be free, so that a cache never takes the last of the disk from the database


class CacheFiles:
    def __init__(self, database: Path) -> None:
        self._folder = database.with_name(f"{database.name}-cache")

    def create(self, graph: str, name: str, size: int) -> BinaryIO:
        self._folder.mkdir(0o700, exist_ok=True)
        self._of(graph).mkdir(exist_ok=True)
        path = self._of(graph) / name
        path.unlink(missing_ok=True)  # whoever still reads or writes the old file keeps it to themselves
        if shutil.disk_usage(self._folder).free < _ROOM * size:
            raise OSError(errno.ENOSPC, "the disk is nearly full")
        return path.open("xb")

    def open(self, graph: str, name: str) -> BinaryIO | None:
        try:
            return (self._of(graph) / name).open("rb")
        except OSError:
            return None

    def remove(self, graph: str) -> None:
        if not os.path.lexists(folder := self._of(graph)):
            return
        try:
            for path in folder.iterdir():
                path.unlink(missing_ok=True)
        except OSError as error:
            raise Unavailable(
                f"nothing was deleted, since {folder} cannot be emptied: {error.strerror}"
            ) from error
        with suppress(OSError):
            folder.rmdir()
            _sync(self._folder)  # or a power cut could bring the files back, and not undo the erasure

    def remove_strays(self, graphs: Callable[[], set[str]]) -> None:
        """Those of graphs that went with a database that was deleted or replaced by hand."""
        with suppress(OSError, Unavailable):
            if found := {unquote(folder.name) for folder in self._folder.iterdir()}:
                for graph in found - graphs():
                    self.remove(graph)

    def _of(self, graph: str) -> Path:
        return self._folder / quote(graph, safe="").replace(".", "%2E")


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
