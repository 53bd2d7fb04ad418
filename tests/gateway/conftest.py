import pytest

from .hosts import Trust, serve


@pytest.fixture(scope="session")
def trust(tmp_path_factory):
    return Trust(tmp_path_factory.mktemp("trust"))


@pytest.fixture
async def plain():
    async with serve() as started:
        yield started


@pytest.fixture
async def secure(trust):
    async with serve(trust.server()) as started:
        yield started
