from tests.backlogs.contract import BacklogContract

from .choices import on

pytestmark = on("jail", "docker")  # tests/backlogs is on `local`, and the long crash test on Podman too.


class TestBacklog(BacklogContract):
    pass
