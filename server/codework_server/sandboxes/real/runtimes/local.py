"""The host itself as a runtime, with no isolation."""

from __future__ import annotations

import asyncio
import os

from codework_protocol.errors import DriverUnavailable, Unsupported

from ....git.command import OWN_IDENTITY
from ....host_processes import end_processes
from ...driver import Spec
from ..proxies import host_proxies
from ..records import HostSide, RealRecord
from ..shell.host import HostTransport
from ..shell.shells import Shells, tag_digits
from .host_tools import what_the_host_lacks
from .interface import Runtime, RuntimeProvider, Sharing

INHERITED = (
    *("PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LC_ALL", "TZ", "TMPDIR", "XDG_CONFIG_HOME"),
    *("GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM", "GIT_CONFIG_SYSTEM", *OWN_IDENTITY),
    *("SSH_AUTH_SOCK", "GNUPGHOME", "XDG_RUNTIME_DIR"),  # How git finds the agent that signs commits.
)
"""What programs need to work as the user's own. No key or token of the daemon's goes in."""


class LocalRuntime(Runtime):
    sharing = Sharing.HOST_PATHS

    def __init__(self, key: str) -> None:
        self._tag = tag_digits(key)
        self.transport = HostTransport({name: os.environ[name] for name in INHERITED if name in os.environ})

    def variables(self) -> dict[str, str]:
        return host_proxies()

    async def start(self, shells: Shells) -> None:
        await shells.require("start a shell", "true")

    async def end_programs(self, shells: Shells) -> None:
        await shells.drop_idle()
        await self.remove()

    async def remove(self) -> None:
        await end_processes(tag=self._tag)


class LocalProvider(RuntimeProvider):
    works_in_place = True

    def __init__(self) -> None:
        self._host_is_fit = False

    def runtime(self, host: HostSide) -> Runtime:
        return LocalRuntime(host.spec.key)

    async def prepare(self, spec: Spec, record: RealRecord, needs_root: bool) -> None:
        if reason := await self.unavailable():
            raise DriverUnavailable(reason)
        if needs_root and os.geteuid() != 0:
            raise Unsupported("The local driver runs no hook as root. Use the docker or podman driver.")

    async def unavailable(self) -> str | None:
        reason = None if self._host_is_fit else await asyncio.to_thread(what_the_host_lacks)
        self._host_is_fit = reason is None
        return reason
