"""While a merge is checked, a sandbox has the result's files. Its record says so, for the next daemon."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ...git.command import name_some
from ...tasks import to_the_end
from .history.branches import HostBranch
from .history.snapshots import GitSnapshots
from .history.swap import Swap
from .records import HostSide

SNAPSHOT = "trial"


class Trials:
    def __init__(self, host: HostSide, branch: HostBranch, snapshots: GitSnapshots) -> None:
        self._host, self._branch, self._snapshots = host, branch, snapshots
        self._swap = Swap(branch.checkout)
        self._turn = asyncio.Lock()
        self.under_way = False

    @asynccontextmanager
    async def of(self, commit: str) -> AsyncIterator[None]:
        await self.end()
        self.under_way = True
        try:
            await to_the_end(self._begin(commit))
            yield
        finally:
            self.under_way = False
            await to_the_end(self.end())

    async def _begin(self, commit: str) -> None:
        async with self._turn:
            self._host.record.on_trial = True
            await self._host.save()
            await self._swap.begin(commit, self._branch.host)

    async def end(self) -> None:
        """Puts the sandbox's own files back, if they are not."""
        async with self._turn:
            if self._host.record.on_trial:
                await self._swap.end(self._keep)
                self._host.record.on_trial = False
                await self._host.save()

    async def _keep(self, changed: list[str]) -> None:
        """Mostly the check has made them, but so may a person with an editor in the worktree."""
        await self._snapshots.take(SNAPSHOT)
        commit = await self._snapshots.find(SNAPSHOT)
        ref = await self._branch.host.keep(commit, self._branch.branch or "HEAD", "check")
        await self._snapshots.delete(SNAPSHOT)
        self._host.notices.add(f"Changes made during the check were moved to {ref}: {name_some(changed)}.")
