"""Takes back a create that failed. What made it fail, a full disk or a lost engine, can stop that too."""

from __future__ import annotations

import asyncio
import logging

from ...tasks import Tasks
from .records import RealRecord
from .sandbox import RealSandbox

RETRY_SECONDS = 3
LONGEST_PAUSE_SECONDS = 60

log = logging.getLogger(__name__)


class Undoing:
    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks
        self._left: dict[RealSandbox, asyncio.Lock] = {}

    async def undo(self, sandbox: RealSandbox) -> None:
        if failure := await _undo(sandbox):
            log.warning("a failed create is undone as soon as it can be: %s", failure)
            self._left[sandbox] = asyncio.Lock()
            self._tasks.start(self._keep_trying(sandbox))

    async def free_branch(self, wanted: RealRecord) -> None:
        """So that a create which is repeated does not find its branch held by its own first try."""
        for sandbox in [*self._left]:
            record = sandbox.host.record
            if wanted.branch and (record.root, record.branch) == (wanted.root, wanted.branch):
                await self._try_again(sandbox)

    async def _keep_trying(self, sandbox: RealSandbox) -> None:
        pause = RETRY_SECONDS
        while sandbox in self._left:
            await asyncio.sleep(pause)
            await self._try_again(sandbox)
            pause = min(pause + 1, LONGEST_PAUSE_SECONDS)

    async def _try_again(self, sandbox: RealSandbox) -> None:
        async with self._left.get(sandbox) or asyncio.Lock():
            if sandbox in self._left:
                try:
                    await sandbox.undo()
                except Exception as error:
                    log.debug("a failed create still cannot be undone: %s", error)
                else:
                    del self._left[sandbox]


async def _undo(sandbox: RealSandbox) -> BaseException | None:
    """Goes on to the end, however often the create is cancelled."""
    undoing = asyncio.create_task(sandbox.undo())
    while not undoing.done():
        try:
            await asyncio.wait([undoing])
        except asyncio.CancelledError:
            continue
    return undoing.exception()
