"""No episode may take time out of proportion to its length. Only ratios of processor time are compared."""

import pytest

from hitherto import Memory
from support.awkward import EPISODES, seconds_to_read
from support.fakes import WordEmbedder

pytestmark = pytest.mark.full

SHORT, TIMES = 4000, 8


@pytest.fixture(scope="module")
def memory(tmp_path_factory):
    with Memory(tmp_path_factory.mktemp("growth"), embedder=WordEmbedder(), redact=True) as memory:
        memory.graph("first").add("I moved to Leeds on 3 May 2020.")
        yield memory


@pytest.mark.parametrize("shape", EPISODES)
def test_time_grows_with_length_and_no_faster(memory, shape):
    short, long = (seconds_to_read(memory, shape, size) for size in (SHORT, SHORT * TIMES))
    assert long < 2.5 * TIMES * short + 0.1
