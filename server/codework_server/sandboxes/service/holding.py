"""Which of the processes that share a home holds each sandbox, and taking over from one that has ended."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from codework_protocol.errors import SandboxBusy

from ...config import Config
from ...store.events import RecentEvents
from ...store.holders import Owners
from ...store.sandboxes import Row, SandboxTable
from .admission import narrow_limits
from .catalog import Catalog
from .entry import Entry

_UNSAVED_EVENTS = 10**9
"""Events after the last save are gone, so numbering goes on from well past any that were seen."""


class Ownership:
    def __init__(self, config: Config, catalog: Catalog, table: SandboxTable, owners: Owners) -> None:
        self._config, self._catalog, self._table, self._owners = config, catalog, table, owners

    async def claim(self, entry: Entry) -> bool:
        """Takes the id of a new sandbox. False if a live one has it, or one that can be adopted."""
        try:
            while not await self._table.insert(entry.saved()):
                row = await self._table.get(entry.id)
                if row is None:
                    continue
                if row.saved.record is not None or self._owners.alive(row.owner):
                    return False
                await self._table.mark_ended([row])
        except asyncio.CancelledError:
            await self._table.delete(entry.id)
            raise
        return True

    async def orphans(self) -> list[Row]:
        rows = await self._table.of_others()
        dead = {owner for owner in {row.owner for row in rows} if not self._owners.alive(owner)}
        return [row for row in rows if row.owner in dead]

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
            await self._table.disown(sandbox_id)
            raise

    async def _take(self, sandbox_id: str) -> Row | None:
        while (row := await self._table.get(sandbox_id)) and row.state != "ended":
            if row.owner == self._owners.me:
                break
            if self._owners.alive(row.owner):
                raise SandboxBusy(
                    f"The sandbox {sandbox_id!r} belongs to another live codework process "
                    f"(pid {Owners.pid(row.owner)}). To share sandboxes, run them under `codework serve`."
                )
            if row.saved.record is None:
                await self._table.mark_ended([row])
            elif await self._table.take_over(row):
                return row
        return None

    def _revive(self, row: Row) -> Entry:
        saved, params = row.saved, row.saved.params
        assert params is not None
        limits = narrow_limits(self._config.limits, params.limits, strict=False)
        events = RecentEvents(self._config.retention.event_bytes, saved.info.last_seq + _UNSAVED_EVENTS)
        entry = Entry(
            row.id, saved.key, params, self._catalog.get(params.driver), limits, events, self._table
        )
        entry.created_at, entry.last_used_at = saved.info.created_at, row.last_used_at
        entry.record, entry.snapshots, entry.phase = saved.record, saved.snapshots or [], row.state
        entry.adopted = entry.has_sessions = True
        entry.created.set_result(None)
        return entry
