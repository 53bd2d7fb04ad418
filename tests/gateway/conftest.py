import pytest

from tests.daemons import serving

from .hosts import FROM_ENV, Trust, serve


@pytest.fixture(scope="session")
def trust(tmp_path_factory):
    return Trust(tmp_path_factory.mktemp("trust"))


@pytest.fixture(scope="package")
def engines_daemon(docker_engine, podman_engine, trust):
    env = {**docker_engine.env, **podman_engine.env, "SSL_CERT_FILE": str(trust.path), "OWN": FROM_ENV}
    with serving(env=env) as shared:
        yield shared
        log = shared.home / "gateway.log"
        assert not log.exists() or all("not written yet" in each for each in log.read_text().splitlines())


@pytest.fixture
async def plain():
    async with serve() as started:
        yield started


@pytest.fixture
async def secure(trust):
    async with serve(trust.server()) as started:
        yield started
