import os

import pytest
from hypothesis import settings

from hitherto import Memory
from hitherto.models.judge.model import OnnxJudge
from hitherto.models.settings import ModelSettings, make_embedder
from support.bolt import bolt_url  # noqa: F401
from support.postgres import postgres, postgres_url  # noqa: F401
from support.replay import Clock
from support.shell import hitherto  # noqa: F401
from support.stores import replica, where  # noqa: F401

settings.register_profile("quick", derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True, scope="session")
def own_settings(tmp_path_factory):
    """Nothing that a developer has set for their own store, models or traces reaches a test."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("HITHERTO_", "OTEL_")) and not name.startswith("HITHERTO_TEST_"):
                patch.delenv(name)
        patch.setenv("HITHERTO_DATA", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(autouse=True, scope="session")
def remembered_judgements():
    """The judge gives one answer for one input, and many tests tell it the same things."""
    run, answers = OnnxJudge._run, {}

    def remembered(self, ids):
        if tuple(ids) not in answers:
            answers[tuple(ids)] = run(self, ids)
        return answers[tuple(ids)]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(OnnxJudge, "_run", remembered)
        yield


@pytest.fixture(scope="session")
def embedder():
    """The default embedder, loaded once."""
    return make_embedder(ModelSettings())


@pytest.fixture
def clock():
    return Clock("2026-01-01")


@pytest.fixture
def memory(tmp_path, embedder, clock):
    with Memory(tmp_path / "data", embedder=embedder, clock=clock) as memory:
        yield memory


@pytest.fixture
def graph(memory):
    return memory.graph("test")
