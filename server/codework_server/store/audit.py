"""The rows of the audit log."""

from __future__ import annotations

from collections.abc import Iterable

from msgspec import json

from codework_protocol.users import AuditEntry, AuditPage, ListAudit

from ..paging import read_cursor
from .database import Database


class AuditTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def append(self, entries: Iterable[AuditEntry]) -> None:
        rows = [(each.time, each.user, each.method, json.encode(each)) for each in entries]
        await self._database.transact(
            [("INSERT INTO audit (time, user, method, body) VALUES (?, ?, ?, ?)", rows)]
        )

    async def page(self, params: ListAudit) -> AuditPage:
        rows = await self._database.execute(
            "SELECT number, body FROM audit WHERE number < coalesce(?1, 1 << 62)"
            " AND (?2 IS NULL OR user = ?2) AND (?3 IS NULL OR method = ?3) ORDER BY number DESC LIMIT ?4",
            *(read_cursor(params.cursor, int), params.user, params.method, params.limit + 1),
        )
        page = rows[: params.limit]
        return AuditPage(
            entries=[json.decode(body, type=AuditEntry) for _, body in page],
            next_cursor=str(page[-1][0]) if len(rows) > len(page) else None,
        )

    async def forget(self, before: float) -> None:
        """Rows are in the order of time, so this reads no further than the first that stays."""
        first_kept = "SELECT number FROM audit WHERE time >= ? ORDER BY number LIMIT 1"
        await self._database.execute(
            f"DELETE FROM audit WHERE number < coalesce(({first_kept}), 1 << 62)", before
        )
