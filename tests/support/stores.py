"""Memories on each kind of store, for promises that must hold on all."""

import pytest

from hitherto import Memory
from hitherto.components import open_store
from hitherto.settings import read_settings
from support.bolt import fresh, tidy
from support.fakes import WordEmbedder

STORES = ["sqlite", *(pytest.param(name, marks=pytest.mark.full) for name in ("postgres", "bolt"))]


def open_at(location):
    """The store in this folder, or at this URL."""
    return open_store(read_settings(**{"store" if "://" in str(location) else "data": location}))


@pytest.fixture(params=STORES)
def where(request, tmp_path):
    """The settings that name an empty project in a store."""
    if request.param == "sqlite":
        yield {"data": str(tmp_path / "store")}
    elif request.param == "postgres":
        yield {"store": request.getfixturevalue("postgres_url"), "project": fresh()}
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
