from itertools import count

import pytest

from hitherto import Memory
from support.fakes import WordEmbedder

GRAPHS = count()


@pytest.fixture(scope="module")
def memory(tmp_path_factory):
    with Memory(tmp_path_factory.mktemp("mappings"), embedder=WordEmbedder()) as memory:
        yield memory


@pytest.fixture
def tell(memory):
    """Gives a new graph these payloads, one at a time, as the episodes e0, e1 and so on."""

    def tell(*payloads):
        graph = memory.graph(f"g{next(GRAPHS)}")
        for number, payload in enumerate(payloads):
            graph.add(payload, id=f"e{number}", at=f"2025-06-01T00:00:{number:02}Z")
        return graph

    return tell
