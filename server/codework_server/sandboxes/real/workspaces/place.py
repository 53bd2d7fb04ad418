"""What a driver without a shared filesystem supplies. The transfer does the rest."""

from __future__ import annotations

import os
from abc import abstractmethod

from ..layout import GIT_CONFIG, HOME_SETUP, SPARE_HOME, STATE, WORKDIR, git_config
from ..runtimes.interface import Place, Site
from ..shell.shells import Shells

CLOSE_IT = " Close the sandbox."
LOSS = f"Its commits up to the last call are on the host, but uncommitted work is lost.{CLOSE_IT}"


class RemotePlace(Place):
    """After `start`, the folders of `real.layout` are writable and `furnish` has been called.

    Once its files are lost for good, it raises `SandboxFailed` with the detail `gone`.
    """

    workdir = WORKDIR
    state_folder = STATE
    shell_setup = HOME_SETUP

    @abstractmethod
    def describe(self) -> str:
        """Such as "the pod NAME"."""

    @abstractmethod
    def rescue_commands(self) -> tuple[str, str]:
        """With which a user copies its files out, and then removes it."""


async def furnish(site: Site, shells: Shells) -> None:
    script = f"mkdir -p {SPARE_HOME} && cat >{GIT_CONFIG}"
    await shells.require("write to the sandbox", script, os.fsencode(await git_config(site)))
