"""Memories on each kind of store, for promises that must hold on both."""

import pytest

from hitherto import Memory
from support.bolt import fresh, tidy
from support.fakes import WordEmbedder


@pytest.fixture(params=["sqlite", pytest.param("bolt", marks=pytest.mark.full)])
def where(request, tmp_path):
    """The settings that name an empty project in a store."""
    if request.param == "sqlite":
        yield {"data": str(tmp_path / "store")}
    else:
        url = request.getfixturevalue("bolt_url")
        with tidy(url):
            yield {"store": url, "project": fresh()}


@pytest.fixture
def replica(where):
    """Opens that project anew, as another process would."""
    opened = []

    def replica(**options):
        opened.append(Memory(**{"embedder": WordEmbedder(), **where, **options}))
        return opened[-1]

    yield replica
    for memory in opened:
        memory.close()
