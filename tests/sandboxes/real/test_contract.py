import pytest

from .choices import on
from .contract import InNewSandboxes, InOneSandbox

pytestmark = [on("local", "jail", "docker", "podman"), pytest.mark.slow]


class TestUse(InOneSandbox):
    pass


class TestLife(InNewSandboxes):
    pass
