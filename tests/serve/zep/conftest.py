from types import SimpleNamespace

import pytest

from hitherto import Memory
from support.server import client_of
from support.zep import connect


@pytest.fixture(scope="session")
def site(tmp_path_factory, embedder):
    """One keyless server with the default models, since its first request builds the routes."""
    memory = Memory(tmp_path_factory.mktemp("zep"), embedder=embedder)
    with client_of(memory) as api:
        yield SimpleNamespace(memory=memory, api=api, url=str(api.base_url))


@pytest.fixture(scope="session")
def zep(site):
    return connect(site.url)


@pytest.fixture
def user(zep):
    return zep.user.create(first_name="Mia", last_name="Park")


@pytest.fixture
def thread(zep, user):
    return zep.thread.create(user_uuid=user.uuid_)
