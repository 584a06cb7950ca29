import pytest

from hitherto import Memory
from support.fakes import TableExtractor, WordEmbedder


@pytest.fixture
def open_memory(tmp_path, clock, monkeypatch):
    """Opens the test's store again, with an empty cache. Facts are what a test spells out, and no more."""
    opened = []
    # The classifier is kept by the embedder's name, which other tests use with another size.
    monkeypatch.setattr("hitherto.ingest.summaries.builders.trouble_classifier._fitted", {})

    def open_memory(**settings):
        parts = {"embedder": WordEmbedder(size=256), "extractor": TableExtractor(batch_size=100)}
        opened.append(Memory(tmp_path / "data", clock=clock, **parts | settings))
        return opened[-1]

    yield open_memory
    for memory in opened:
        memory.close()


@pytest.fixture
def memory(open_memory):
    return open_memory()
