import pytest

from codework_client import DriverChoice
from tests.daemons import Daemon
from tests.rigs.repositories import make_repository


class Setup:
    """A driver, with what a daemon and a create need to use it."""

    def __init__(self, request, driver):
        self.driver = driver
        self.engine = None if driver in ("local", "jail") else request.getfixturevalue(f"{driver}_engine")
        # No test reaches for an engine of the machine's own.
        nowhere = f"unix://{request.getfixturevalue('tmp_path_factory').getbasetemp()}/no-engine"
        self.without_engine = dict.fromkeys(("DOCKER_HOST", "CONTAINER_HOST"), nowhere)
        self.env = {"DAEMON_ONLY": "of the daemon", **self.without_engine}
        self.env |= self.engine.env if self.engine else {}

    def choice(self, **options):
        return DriverChoice(self.driver, self.engine.options(**options) if self.engine else options)

    def containers(self, daemon):
        return self.engine.containers(**{"codework.home": str(daemon.home)}) if self.engine else []


@pytest.fixture(scope="session")
def daemons_by_driver():
    started = {}
    yield started
    logs = [daemon.log() for daemon in started.values()]
    for daemon in started.values():
        daemon.remove()
    assert not any("Traceback" in log for log in logs), logs


@pytest.fixture(params=["local", "docker", "podman"])
def setup(request):
    return Setup(request, request.param)


@pytest.fixture
def daemon(setup, daemons_by_driver):
    if setup.driver not in daemons_by_driver:
        daemons_by_driver[setup.driver] = Daemon(env=setup.env).start()
    return daemons_by_driver[setup.driver]


@pytest.fixture
def repository(tmp_path):
    return make_repository(tmp_path.resolve() / "my répo")


@pytest.fixture
async def create(client, setup, repository):
    """Creates sandboxes on the repository, and closes them after the test."""
    made = []

    async def make(branch="agent/work", options=None, **params):
        params = {"cwd": repository, "branch": branch, **params}
        made.append(await client.create_sandbox(sandbox=setup.choice(**options or {}), **params))
        return made[-1]

    yield make
    for sandbox in made:
        await sandbox.close()
