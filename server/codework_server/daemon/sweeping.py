"""The daemon's periodic work: recovery, checks of durable sandboxes, and deleting what has expired."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable

from codework_protocol.errors import CodeworkError

from ..config import Retention
from ..runs.artifacts import Artifacts
from ..runs.retention import expire_runs
from ..runs.supervisor import Supervisor
from ..sandboxes.service import upkeep
from ..sandboxes.service.registry import Registry
from ..sandboxes.service.sessions import Sessions
from ..store.runs import RunTable

_DAY = 24 * 3600

log = logging.getLogger(__name__)


class Sweeper:
    def __init__(
        self,
        retention: Retention,
        registry: Registry,
        sessions: Sessions,
        runs: Supervisor,
        run_table: RunTable,
        artifacts: Artifacts,
    ) -> None:
        self._retention, self._registry, self._sessions = retention, registry, sessions
        self._runs, self._run_table, self._artifacts = runs, run_table, artifacts
        self.chores: list[Callable[[], Awaitable[None]]] = []
        """More to do in each sweep."""
        self.recoveries: list[Callable[[], Awaitable[None]]] = []
        """More to take over, after the sandboxes and the runs."""

    async def recover(self) -> None:
        """Takes over what processes that have ended left behind."""
        try:
            await upkeep.recover_orphans(self._registry)
            await self._runs.recover()
            for recover in self.recoveries:
                await recover()
        except CodeworkError as error:
            log.warning("the recovery failed, and will be tried again: %s", error)

    async def keep_sweeping(self, seconds: float) -> None:
        while True:
            await asyncio.sleep(seconds)
            try:
                if not self._registry.embedded:
                    await self.recover()
                await upkeep.check_durable(self._registry)
                await self._expire()
                for chore in self.chores:
                    await chore()
            except (CodeworkError, OSError) as error:
                log.warning("the sweep failed, and will be tried again: %s", error)

    async def _expire(self) -> None:
        before = time.time() - self._retention.run_days * _DAY
        await self._registry.table.forget_ended(before)
        await self._sessions.expire(before)
        await expire_runs(self._run_table, self._artifacts, before, self._retention.run_bytes)
