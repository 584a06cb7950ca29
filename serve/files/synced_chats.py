"""The conversations in a synced folder. What was said stays said, so their messages are only ever added."""

from collections.abc import Iterable
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from hitherto import Graph, InvalidInput
from hitherto.files.batch import FileBatch
from hitherto.files.bundles import Bundle
from hitherto.files.chats.exports import find_exports
from hitherto.files.reading import Options, Unreadable
from hitherto.serve.files.folders import read_bytes
from hitherto.serve.files.storing import store_entries


class SyncedChats:
    def __init__(self, graph: Graph, folder: Path, options: Options) -> None:
        self._graph, self._folder, self._batch = graph, folder, FileBatch(options)
        self.read: set[str] = set()  # the paths
        self.unread: list[str] = []  # why, for each that an option or a repair would make readable
        self.notes: list[str] = []

    def add_exports(self, paths: Iterable[str]) -> set[str]:
        """Read the exports whose files make sense only together, and return those files."""
        files = {path: partial(read_bytes, self._folder / path, path) for path in paths}
        bundle, taken = Bundle(str(self._folder), files), set()
        for export in (export for export in find_exports(bundle) if export.read):
            taken |= export.chats
            try:
                self._batch.add_export(bundle, export)
                self.read |= export.chats
            except InvalidInput as error:
                self.unread.append(str(error))
        return taken

    def add_file(self, path: str, data: bytes) -> None:
        try:
            self._batch.add_file(str(self._folder / path), data)
            self.read.add(path)
        except Unreadable as error:
            self.notes.append(f"skipped {error}")
        except InvalidInput as error:
            self.unread.append(str(error))

    def store(self) -> int:
        """Returns how many were new."""
        entries, notes = self._batch.finish(datetime.now(UTC))
        added = store_entries(self._graph, entries) if entries else 0
        self.notes += notes if added or not entries else []  # they would otherwise be repeated by every run
        return added
