"""The host itself as a runtime, with no isolation."""

from __future__ import annotations

import os
import shutil

from codework_protocol.errors import Unsupported

from ....git.command import OWN_IDENTITY
from ...driver import Spec
from ..records import HostSide, RealRecord
from ..shell.host import HostTransport
from ..shell.shells import Shells
from .interface import Runtime, RuntimeProvider, Sharing

INHERITED = (
    *("PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LC_ALL", "TZ", "TMPDIR", "XDG_CONFIG_HOME"),
    *("GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM", "GIT_CONFIG_SYSTEM", *OWN_IDENTITY),
    *("SSH_AUTH_SOCK", "GNUPGHOME", "XDG_RUNTIME_DIR"),  # How git finds the agent that signs commits.
)
"""What programs need to work as the user's own. No key or token of the daemon's goes in."""


class LocalRuntime(Runtime):
    sharing = Sharing.HOST_PATHS

    def __init__(self) -> None:
        self.transport = HostTransport({name: os.environ[name] for name in INHERITED if name in os.environ})

    async def start(self, shells: Shells) -> None:
        await shells.require("start a shell", "true")


class LocalProvider(RuntimeProvider):
    works_in_place = True

    def runtime(self, host: HostSide) -> Runtime:
        return LocalRuntime()

    async def prepare(self, spec: Spec, record: RealRecord, needs_root: bool) -> None:
        if needs_root and os.geteuid() != 0:
            raise Unsupported("The local driver runs no hook as root. Use the docker or podman driver.")

    async def unavailable(self) -> str | None:
        missing = [program for program in ("bash", "git", "tar") if shutil.which(program) is None]
        return f"Install {' and '.join(missing)} on the host." if missing else None
