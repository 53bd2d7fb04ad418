"""The row of each sandbox: who holds it, and what the next process needs to adopt it."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

import msgspec
from msgspec import Struct

from codework_protocol.errors import StorageFailed
from codework_protocol.sandboxes import Closed, CreateSandbox, SandboxInfo
from codework_protocol.snapshots import SnapshotInfo

from ..principal import Owned
from .database import Database

Phase = Literal["creating", "running", "closing"]
RowState = Phase | Literal["ended"]
"""A row is `ended` if its sandbox went with its process, or was closed and left work behind."""


class StoredSnapshot(Struct):
    info: SnapshotInfo
    key: str
    """The driver's name for it."""
    expired: bool = False
    """Retention has dropped it from the list, and it is kept only as the start of the default diff."""


class StoredSandbox(Struct):
    key: str
    info: SandboxInfo
    params: CreateSandbox | None = None
    record: dict[str, Any] | None = None
    """The driver's. A sandbox without one leaves nothing behind, and its params are not stored."""
    snapshots: list[StoredSnapshot] | None = None
    closed: Closed | None = None
    """Where a close kept work. It is stored for a caller whose answer was lost."""

    @property
    def owned(self) -> Owned:
        return Owned(self.info.user, self.info.sandbox_id, self.key, self.info.shares)


@dataclass(frozen=True, slots=True)
class SandboxRow:
    id: str
    holder: str
    state: RowState
    last_used_at: float
    stored: StoredSandbox


class SandboxTable:
    def __init__(self, database: Database, holder: str) -> None:
        self._database, self._me = database, holder
        self._unwanted: set[str] = set()
        """Rows that could not be released yet, as on a full disk."""

    async def get(self, sandbox_id: str) -> SandboxRow | None:
        if sandbox_id in self._unwanted:
            await self._release(sandbox_id)
        rows = await self._select("id = ?", sandbox_id)
        return rows[0] if rows else None

    async def of_others(self) -> list[SandboxRow]:
        for sandbox_id in [*self._unwanted]:
            await self.release(sandbox_id)
        return await self._select("holder != ? AND state != 'ended'", self._me)

    async def concerning(self, user: str) -> list[SandboxRow]:
        """All that the user owns, and those stored as shared with them."""
        rows = await self._select("instr(CAST(body AS TEXT), ?)", user)
        return [row for row in rows if user == row.stored.info.user or user in row.stored.info.shares]

    async def _select(self, condition: str, value: str) -> list[SandboxRow]:
        sql = f"SELECT id, holder, state, last_used_at, body FROM sandboxes WHERE {condition}"
        return [
            SandboxRow(sandbox_id, holder, state, used, msgspec.json.decode(body, type=StoredSandbox))
            for sandbox_id, holder, state, used, body in await self._database.execute(sql, value)
        ]

    async def insert(self, stored: StoredSandbox) -> bool:
        """False if the id is taken."""
        rows = await self._database.execute(
            "INSERT INTO sandboxes (id, holder, state, last_used_at, body)"
            " VALUES (?1, ?2, 'creating', ?3, ?4) ON CONFLICT DO UPDATE"
            " SET holder = ?2, state = 'creating', last_used_at = ?3, body = ?4 WHERE state = 'ended'"
            " RETURNING id",
            *(stored.info.sandbox_id, self._me, stored.info.created_at, msgspec.json.encode(stored)),
        )
        return bool(rows)

    async def update(self, state: RowState, stored: StoredSandbox) -> None:
        sql = "UPDATE sandboxes SET state = ?, last_used_at = ?, body = ? WHERE id = ? AND holder = ?"
        row = (state, stored.info.last_used_at, msgspec.json.encode(stored), stored.info.sandbox_id, self._me)
        if state == "closing":  # That is how a user makes room.
            await self._database.insist([(sql, [row])])
        else:
            await self._database.execute(sql, *row)
            await self._database.set_room_aside()

    async def take_over(self, row: SandboxRow) -> bool:
        """False if another process was first."""
        sql = "UPDATE sandboxes SET holder = ? WHERE id = ? AND holder = ? RETURNING id"
        return bool(await self._database.execute(sql, self._me, row.id, row.holder))

    async def release(self, sandbox_id: str) -> None:
        """Stops holding it, so that the next sweep or use takes it over."""
        self._unwanted.add(sandbox_id)
        with suppress(StorageFailed):
            await self._release(sandbox_id)

    async def _release(self, sandbox_id: str) -> None:
        sql = "UPDATE sandboxes SET holder = 'nobody' WHERE id = ? AND holder = ?"
        await self._database.execute(sql, sandbox_id, self._me)
        self._unwanted.discard(sandbox_id)

    async def mark_ended(self, rows: list[SandboxRow]) -> None:
        sql = "UPDATE sandboxes SET state = 'ended' WHERE id = ? AND holder = ?"
        await self._database.transact([(sql, [(row.id, row.holder) for row in rows])])

    async def delete(self, sandbox_id: str) -> None:
        await self._database.execute(
            "DELETE FROM sandboxes WHERE id = ? AND (holder = ? OR state = 'ended')", sandbox_id, self._me
        )

    async def forget_ended(self, before: float) -> None:
        sql = "DELETE FROM sandboxes WHERE state = 'ended' AND last_used_at < ?"
        await self._database.execute(sql, before)
