"""The host itself as a runtime, with no isolation."""

from __future__ import annotations

import asyncio
import os
import re
import shutil
import subprocess

from codework_protocol.errors import DriverUnavailable, Unsupported

from ....git.command import OWN_IDENTITY
from ....host_processes import end_processes
from ...driver import Spec
from ..proxies import host_proxies
from ..records import HostSide, RealRecord
from ..shell.host import HostTransport
from ..shell.shells import Shells, tag_digits
from .interface import Runtime, RuntimeProvider, Sharing

OLDEST_BASH = (4, 4)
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


def what_the_host_lacks() -> str | None:
    """For held shells to run on it, with the cure. This blocks."""
    if missing := [program for program in ("bash", "git", "tar") if shutil.which(program) is None]:
        return f"Install {' and '.join(missing)} on the host."
    cure = "ahead of it on the daemon's PATH, or use the docker or podman driver."
    version = re.search(r"(\d+)\.(\d+)", _version_text("bash"))
    if version is None or (int(version[1]), int(version[2])) < OLDEST_BASH:
        return (
            f"{shutil.which('bash')} is version {version[0] if version else 'unknown'}, and this driver "
            f"needs bash 4.4 or later. Put a newer one (on macOS, `brew install bash`) {cure}"
        )
    for program, package in (("stat", "coreutils"), ("tar", "gnu-tar")):
        if not re.search("GNU|coreutils", _version_text(program)):
            return f"The host's {program} is not GNU's. Put that (on macOS, `brew install {package}`) {cure}"
    return None


def _version_text(program: str) -> str:
    try:
        done = subprocess.run([program, "--version"], input=b"", capture_output=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return done.stdout.decode(errors="replace")
