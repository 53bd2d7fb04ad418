"""Which of the processes that share a home holds each sandbox, and taking over from one that has ended."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from codework_protocol.errors import CodeworkError, SandboxBusy
from codework_protocol.sandboxes import SandboxInfo

from ...config import Config
from ...store.events import RecentEvents
from ...store.holders import Holders
from ...store.sandboxes import SandboxRow, SandboxTable
from ..interface import Status
from .admission import narrow_limits
from .catalog import PROBE_SECONDS, Catalog
from .entry import Entry

_UNSAVED_EVENTS = 10**9
"""Events after the last save are gone, so numbering goes on from well past any that were seen."""


class Holding:
    def __init__(self, config: Config, catalog: Catalog, table: SandboxTable, holders: Holders) -> None:
        self._config, self._catalog, self._table, self._holders = config, catalog, table, holders

    async def claim(self, entry: Entry) -> bool:
        """Takes the id of a new sandbox. False if a live one has it, or one that can be adopted."""
        try:
            while not await self._table.insert(entry.stored()):
                row = await self._table.get(entry.id)
                if row is None:
                    continue
                if row.stored.record is not None or self._holders.alive(row.holder):
                    return False
                await self._table.mark_ended([row])
        except asyncio.CancelledError:
            await self._table.delete(entry.id)
            raise
        return True

    async def orphans(self) -> list[SandboxRow]:
        rows = await self._table.of_others()
        dead = {holder for holder in {row.holder for row in rows} if not self._holders.alive(holder)}
        return [row for row in rows if row.holder in dead]

    async def describe(self, orphan: SandboxRow) -> SandboxInfo:
        """Its driver is asked, since a container goes on without the process that made it."""
        info, status = orphan.stored.info, Status("stopped")
        try:
            if orphan.state == "running":
                entry = self._revive(orphan)
                async with asyncio.timeout(PROBE_SECONDS):
                    status = await entry.driver.status(entry.spec(), entry.record or {})
        except TimeoutError:
            status = Status("stopped", "Its engine does not answer, so it may well be running.")
        except CodeworkError as error:
            status = Status("stopped", error.message)
        info.state, info.ports = status.state, dict(status.ports)
        info.reason = status.reason or "No process holds it; the next use adopts it."
        return info

    @asynccontextmanager
    async def taken_over(self, sandbox_id: str) -> AsyncIterator[Entry | None]:
        """An orphan's entry, in the phase that it had reached. If the block fails, it is an orphan again."""
        row = await self._take(sandbox_id)
        if row is None:
            yield None
            return
        try:
            yield self._revive(row)
        except BaseException:
            await self._table.release(sandbox_id)
            raise

    async def _take(self, sandbox_id: str) -> SandboxRow | None:
        while (row := await self._table.get(sandbox_id)) and row.state != "ended":
            if row.holder == self._holders.me:
                break
            if self._holders.alive(row.holder):
                raise SandboxBusy(
                    f"The sandbox {sandbox_id!r} belongs to another live codework process "
                    f"(pid {Holders.pid(row.holder)}). To share sandboxes, run them under `codework serve`."
                )
            if row.stored.record is None:
                await self._table.mark_ended([row])
            elif await self._table.take_over(row):
                return row
        return None

    def _revive(self, row: SandboxRow) -> Entry:
        stored, params = row.stored, row.stored.params
        assert params is not None and row.state != "ended"
        limits = narrow_limits(self._config.limits, params.limits, strict=False)
        events = RecentEvents(self._config.retention.event_bytes, stored.info.last_seq + _UNSAVED_EVENTS)
        entry = Entry(
            row.id, stored.key, params, self._catalog.get(params.driver), limits, events, self._table
        )
        entry.created_at, entry.last_used_at = stored.info.created_at, row.last_used_at
        entry.record, entry.snapshots, entry.phase = stored.record, stored.snapshots or [], row.state
        entry.user, entry.shares = stored.info.user, stored.info.shares
        entry.adopted = entry.has_sessions = True
        entry.created.set_result(None)
        return entry
