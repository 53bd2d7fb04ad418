"""The `local` driver: a worktree or a folder on the host, with no isolation."""

from __future__ import annotations

import os
import shutil

from codework_protocol.errors import Unsupported

from ...git.command import OWN_IDENTITY
from ..driver import BRANCH, PROCESSES, SNAPSHOTS, WORKTREE, Spec
from ..real.driver import HostedDriver
from ..real.hooks import HookPlan
from ..real.runtimes.interface import Place, Saved, Site
from ..real.shell.host import HostTransport
from ..real.shell.shells import Shells

INHERITED = (
    *("PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LC_ALL", "TZ", "TMPDIR", "XDG_CONFIG_HOME"),
    *("GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM", *OWN_IDENTITY),
)
"""What programs need to work as the user's own. No key or token of the daemon's goes in."""


class LocalPlace(Place):
    def __init__(self, site: Site) -> None:
        self.transport = HostTransport({name: os.environ[name] for name in INHERITED if name in os.environ})
        self.workdir = site.saved.path
        self.state_folder = str(site.folder / "state")

    async def start(self, shells: Shells) -> None:
        await shells.require("start a shell", "true")


class LocalDriver(HostedDriver):
    name = "local"
    capabilities = frozenset({PROCESSES, BRANCH, WORKTREE, SNAPSHOTS})
    in_place = True

    def place(self, site: Site) -> Place:
        return LocalPlace(site)

    async def prepare(self, spec: Spec, saved: Saved, hooks: HookPlan) -> None:
        if os.geteuid() != 0 and any(hook.sudo for hook in hooks.inside):
            raise Unsupported("The local driver runs no hook as root. Use the docker or podman driver.")

    async def unavailable(self) -> str | None:
        missing = [program for program in ("bash", "git", "tar") if shutil.which(program) is None]
        return f"Install {' and '.join(missing)} on the host." if missing else None
