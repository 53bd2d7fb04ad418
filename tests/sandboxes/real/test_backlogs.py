from tests.backlogs.contract import BacklogContract

from .choices import on

pytestmark = on("local", "jail", "docker", "podman")


class TestBacklog(BacklogContract):
    pass
