"""The life cycle of a driver whose places may be remote."""

from __future__ import annotations

import asyncio
import logging
from pathlib import Path

from codework_protocol.errors import DriverUnavailable

from ....config import Config
from ....tasks import Tasks
from ..creation import Creation
from ..driver import HostedDriver
from ..hooks import HookPlan
from ..runtimes.interface import Place, Site
from .copied import RemoteSandbox
from .mounted import HostedSandbox
from .place import RemotePlace
from .sending import RemoteCreation

RETRY_SECONDS = 3

log = logging.getLogger(__name__)


class TransferringDriver(HostedDriver):
    def __init__(self, home: Path, config: Config) -> None:
        super().__init__(home, config)
        self.tasks = Tasks()

    async def shut_down(self) -> None:
        await self.tasks.cancel()

    def _sandbox(self, site: Site, place: Place, env: dict[str, str]) -> HostedSandbox:
        if isinstance(place, RemotePlace):
            return RemoteSandbox(site, place, env)
        return super()._sandbox(site, place, env)

    def _creation(self, sandbox: HostedSandbox, hooks: HookPlan) -> Creation:
        if isinstance(sandbox, RemoteSandbox):
            return RemoteCreation(sandbox, hooks)
        return super()._creation(sandbox, hooks)

    def _undo_failed(self, sandbox: HostedSandbox, error: BaseException) -> None:
        if isinstance(error, DriverUnavailable):
            log.warning("a failed create is undone once its engine or cluster is back: %s", error)
            self.tasks.start(_keep_undoing(sandbox))
        else:
            super()._undo_failed(sandbox, error)


async def _keep_undoing(sandbox: HostedSandbox) -> None:
    while True:
        await asyncio.sleep(RETRY_SECONDS)
        try:
            await sandbox.undo()
        except DriverUnavailable:
            continue
        return
