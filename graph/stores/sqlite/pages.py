"""Finds and zeroes the unused bytes of pages, as https://www.sqlite.org/fileformat2.html lays them out.

A b-tree page has a header, an array of pointers, an unallocated gap, and then its cells. SQLite never reads
the gap, and no SQL clears it.
"""

import os
import struct
import threading
import time
from collections import Counter
from collections.abc import Iterator
from io import FileIO
from pathlib import Path

_HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}  # by a b-tree page's first byte
# An overflow or freelist page starts with a page number. Below this one, that cannot look like a b-tree page.
_MAX_PAGES = 2 << 24
_LOCK_BYTE = 1 << 30  # SQLite keeps nothing in the page that starts here, and Windows forbids reading it
_LOG_HEADER_BYTES, _FRAME_HEADER_BYTES = 32, 24
_BLOCK_PAGES = 1024


def log_of(path: Path) -> Path:
    return path.with_name(f"{path.name}-wal")


def size_of(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0


class Pages:
    """The pages of a database file. Use it only under SQLite's write lock, with the log fully copied back.

    Nothing else can write to the file then, and readers do not mind. A crash in the middle is harmless too,
    since only unused bytes are written.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file = descriptors.get(path)
        header = self._read(0, 100)
        size = int.from_bytes(header[16:18])
        self._size = 65536 if size == 1 else size
        self._count = size_of(path) // self._size
        # Reserved bytes may hold a checksum of the page, and auto-vacuum adds pages of another kind.
        plain = header[18:21] == b"\2\2\0" and not any(header[52:56])
        self.can_scrub = plain and self._count < _MAX_PAGES

    def scrub_logged(self, frames: int, token: bytes) -> bool:
        """Scrub the pages that the log's frames have written. Returns whether any frame holds the token."""
        stale, found = {}, False
        for number, page in self._logged(frames):
            stale[number] = _stale_gap(page) is not None
            found = found or token in page
        for number in sorted(number for number in stale if stale[number] and self._is_data(number)):
            self._scrub(number, self._read((number - 1) * self._size, self._size))
        return found

    def sweep(self, first: int, seconds: float) -> int | None:
        """Scrub pages in order for about this long. Returns the next one's number, or None at the end."""
        deadline = time.monotonic() + seconds
        for number, page in self._from(first):
            self._scrub(number, page)
            if time.monotonic() > deadline:
                return number + 1
        return None

    def sync(self) -> None:
        os.fsync(self._file.fileno())

    def _is_data(self, number: int) -> bool:
        """The first page holds only the schema."""
        return 1 < number <= self._count and (number - 1) * self._size != _LOCK_BYTE

    def _from(self, first: int) -> Iterator[tuple[int, bytes]]:
        number, lock_page = first, _LOCK_BYTE // self._size + 1
        while number <= self._count:
            if not self._is_data(number):
                number += 1
                continue
            end = min(number + _BLOCK_PAGES, self._count + 1)
            end = lock_page if number < lock_page < end else end
            block = self._read((number - 1) * self._size, (end - number) * self._size)
            for n in range(end - number):
                yield number + n, block[n * self._size : (n + 1) * self._size]
            number = end

    def _logged(self, frames: int) -> Iterator[tuple[int, bytes]]:
        size = _FRAME_HEADER_BYTES + self._size
        # Large reads, since each system call gives the interpreter's lock to another thread.
        with log_of(self._path).open("rb", buffering=_BLOCK_PAGES * size) as log:
            log.seek(_LOG_HEADER_BYTES)
            for _ in range(frames):
                frame = log.read(size)
                yield int.from_bytes(frame[:4]), frame[_FRAME_HEADER_BYTES:]

    def _scrub(self, number: int, page: bytes) -> None:
        if len(page) == self._size and (gap := _stale_gap(page)) and _is_unused(page, *gap):
            start, end = gap
            self._file.seek((number - 1) * self._size + start)
            if self._file.write(bytes(end - start)) != end - start:
                raise OSError("a write to the store's file was cut short")

    def _read(self, offset: int, length: int) -> bytes:
        self._file.seek(offset)
        return self._file.read(length)


def _stale_gap(page: bytes) -> tuple[int, int] | None:
    """The start and end of a b-tree page's gap, if it holds anything but zeros."""
    if not page or page[0] not in _HEADER_BYTES:
        return None
    cells, content = struct.unpack_from(">HH", page, 3)
    start, end = _HEADER_BYTES[page[0]] + 2 * cells, content or 65536
    return (start, end) if start < end <= len(page) and page[start:end] != bytes(end - start) else None


def _is_unused(page: bytes, start: int, end: int) -> bool:
    """A damaged header must not cost the rows that could still be recovered."""
    header = _HEADER_BYTES[page[0]]
    pointers = struct.unpack_from(f">{(start - header) // 2}H", page, header)
    first_free_block = int.from_bytes(page[1:3]) or len(page)
    return min((first_free_block, *pointers)) >= end


class _Descriptors:
    """One descriptor for each database file, closed only when no connection can be using the file.

    On POSIX, closing any descriptor of a file drops all the locks that the process holds on it, SQLite's too.
    Another process would then think itself alone, and delete a log that is in use.
    """

    def __init__(self) -> None:
        self._lock = threading.RLock()  # the garbage collector may close a store at any time
        self._stores: Counter[Path] = Counter()
        self._files: dict[tuple[int, int], tuple[Path, FileIO]] = {}

    def hold(self, path: Path) -> None:
        with self._lock:
            self._stores[path] += 1

    def get(self, path: Path) -> FileIO:
        with self._lock:
            found = path.stat()
            identity = found.st_dev, found.st_ino
            if identity not in self._files:
                self._files[identity] = path, FileIO(path, "r+")
            return self._files[identity][1]

    def release(self, path: Path) -> None:
        with self._lock:
            self._stores -= Counter([path])
            for identity, (known, file) in list(self._files.items()):
                # The last connection to close, in any process, deletes the log.
                if not self._stores[known] and not log_of(known).exists():
                    self._files.pop(identity, None)
                    file.close()


descriptors = _Descriptors()
