"""A store that is thrown away, in which to see what some input would give."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hitherto.graph.stores.sqlite.store import STORE_FILE, SqliteStore
from hitherto.memory import Memory
from hitherto.memory_api import BaseMemory


@contextmanager
def scratch_memory(like: BaseMemory) -> Iterator[Memory]:
    """An empty memory with the other's mappings and ontology. It has its own store, whatever the settings."""
    with (
        tempfile.TemporaryDirectory(prefix="hitherto-") as folder,
        Memory(folder, store=SqliteStore(Path(folder) / STORE_FILE)) as memory,
    ):
        memory.set_ontology(like.ontology())
        for each in like.mappings():
            if not each.shipped:
                memory.set_mapping(each.name, each.mapping)
        yield memory
