import os

import pytest

from support.kube import Tools, variables


@pytest.fixture(scope="session")
def tools(tmp_path_factory):
    return Tools(tmp_path_factory.mktemp("tools"))


@pytest.fixture
def inside(monkeypatch):
    """Gives this process the settings of a container."""

    def enter(container):
        for name in [name for name in os.environ if name.startswith("HITHERTO_")]:
            monkeypatch.delenv(name)
        for name, value in variables(container).items():
            if name.startswith("HITHERTO_"):
                monkeypatch.setenv(name, value)

    return enter
