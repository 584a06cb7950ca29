"""Reads lines ahead into a temporary file, so that a slow reader does not keep their source open."""

import tempfile
import threading
from collections.abc import Generator
from contextlib import closing
from itertools import islice
from typing import IO

from hitherto.errors import Unavailable

_IN_MEMORY_BYTES = 4 << 20
_LINES_AT_ONCE = 200
# A source that fails this soon fails before its first line, while a server can still answer with an error.
_HEAD_START_SECONDS = 5


def spooled(lines: Generator[str, None, None]) -> Generator[str, None, None]:
    """The same lines. A thread takes them from the source at full speed, and stops if this is closed."""
    with tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES) as file:
        spool = _Spool(file)
        threading.Thread(target=spool.fill, args=[lines], name="hitherto-spool", daemon=True).start()
        try:
            spool.wait(_HEAD_START_SECONDS)
            while block := spool.take():
                yield from (line.decode() for line in block)
        finally:
            spool.abandoned = True


class _Spool:
    def __init__(self, file: IO[bytes]) -> None:
        self.abandoned = False
        self._file = file
        self._changed = threading.Condition()
        self._taken = self._filled = 0
        self._done = False
        self._error: Exception | None = None

    def fill(self, lines: Generator[str, None, None]) -> None:
        try:
            with closing(lines):
                while not self.abandoned and (block := "".join(islice(lines, _LINES_AT_ONCE)).encode()):
                    self._add(block)
        except Exception as error:
            self._error = error
        with self._changed:
            self._done = True
            self._changed.notify()

    def wait(self, seconds: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._done, seconds)

    def take(self) -> list[bytes]:
        with self._changed:
            self._changed.wait_for(lambda: self._done or self._taken < self._filled)
            if self._error:
                raise self._error
            self._file.seek(self._taken)
            block = list(islice(self._file, _LINES_AT_ONCE))
            self._taken += sum(map(len, block))
            return block

    def _add(self, block: bytes) -> None:
        with self._changed:
            try:
                self._file.seek(self._filled)
                self._file.write(block)
                self._file.flush()
            except OSError as error:
                raise Unavailable(
                    f"cannot write a temporary file, in the folder that TMPDIR names: {error.strerror}"
                ) from None
            self._filled += len(block)
            self._changed.notify()
