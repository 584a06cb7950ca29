"""A memory to throw away."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hitherto import Memory
from hitherto.graph.sqlite.store import SqliteStore


@contextmanager
def scratch_memory(**options: Any) -> Iterator[Memory]:
    """The configured models over a temporary store, whatever store the settings name."""
    with (
        TemporaryDirectory(prefix="hitherto-") as folder,
        Memory(store=SqliteStore(Path(folder) / "scratch.db"), workers=1, **options) as memory,
    ):
        yield memory
