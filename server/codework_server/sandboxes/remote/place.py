"""`RemotePlace` of version 0.1, as a runtime."""

from __future__ import annotations

from abc import abstractmethod

from ..real.layout import SPARE_HOME
from ..real.runtimes.interface import CLOSE_IT, LOSS, Rescue, Runtime, Sharing
from ..real.shell.shells import Shells

__all__ = ["CLOSE_IT", "LOSS", "RemotePlace", "furnish"]


class RemotePlace(Runtime):
    sharing = Sharing.NONE

    @abstractmethod
    def describe(self) -> str:
        """Such as "the pod NAME"."""

    @abstractmethod
    def rescue_commands(self) -> tuple[str, str]:
        """With which a user copies its files out, and then removes it."""

    def rescue(self) -> Rescue:
        return Rescue(self.describe(), *self.rescue_commands())


async def furnish(site: object, shells: Shells) -> None:
    """The workspace now writes git's settings itself, after `start`."""
    await shells.require("write to the sandbox", f"mkdir -p {SPARE_HOME}")
