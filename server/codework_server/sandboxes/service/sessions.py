"""Sessions. The sandbox holds a session's shell state; its conversation is stored, and outlives that."""

from __future__ import annotations

import asyncio
import secrets
import time
from weakref import WeakValueDictionary

from codework_protocol.errors import InvalidParams, SessionExists, SessionNotFound
from codework_protocol.sandboxes import ListSessions, SessionInfo, SessionPage

from ...paging import read_cursor
from ...store.database import Database
from .entry import Entry
from .registry import Registry


class Sessions:
    def __init__(self, registry: Registry, database: Database) -> None:
        self._registry, self._database = registry, database
        self._live: dict[str, SessionInfo] = {}
        """Those of this process's sandboxes, so that an exec asks no database."""
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        registry.on_closed.append(self._sandbox_closed)

    async def create(self, sandbox_id: str, session_id: str | None = None) -> SessionInfo:
        session_id, now = session_id or f"se-{secrets.token_hex(6)}", time.time()
        async with self._registry.use(sandbox_id) as entry:
            entry.has_sessions = True
            inserted = await self._database.execute(
                "INSERT OR IGNORE INTO sessions VALUES (NULL, ?1, ?2, ?3, ?3) RETURNING id",
                *(session_id, sandbox_id, now),
            )
        if not inserted:
            raise SessionExists(f"A session with the id {session_id!r} exists. Choose another id.")
        return SessionInfo(session_id=session_id, sandbox_id=sandbox_id, created_at=now)

    async def get(self, session_id: str, sandbox_id: str | None = None) -> SessionInfo:
        info = self._live.get(session_id) or await self._load(session_id)
        if sandbox_id is not None and sandbox_id != info.sandbox_id:
            raise InvalidParams(
                f"The session {session_id!r} belongs to the sandbox {info.sandbox_id!r}, not {sandbox_id!r}."
            )
        return info

    async def _load(self, session_id: str) -> SessionInfo:
        rows = await self._database.execute(
            "SELECT sandbox_id, created_at FROM sessions WHERE id = ?", session_id
        )
        if not rows:
            raise SessionNotFound(f"There is no session {session_id!r}. `session.create` makes one.")
        info = SessionInfo(session_id=session_id, sandbox_id=rows[0][0], created_at=rows[0][1])
        if info.sandbox_id in self._registry.entries:
            self._live[session_id] = info
        return info

    async def page(self, params: ListSessions) -> SessionPage:
        rows = await self._database.execute(
            "SELECT number, id, sandbox_id, created_at FROM sessions"
            " WHERE number > ?1 AND (?2 IS NULL OR sandbox_id = ?2) ORDER BY number LIMIT ?3",
            *(read_cursor(params.cursor, int) or 0, params.sandbox_id, params.limit + 1),
        )
        page = rows[: params.limit]
        return SessionPage(
            sessions=[SessionInfo(session_id=row[1], sandbox_id=row[2], created_at=row[3]) for row in page],
            next_cursor=str(page[-1][0]) if len(rows) > len(page) else None,
        )

    def turn(self, session_id: str) -> asyncio.Lock:
        """One shell runs one command at a time."""
        lock = self._turns.get(session_id)
        if lock is None:
            lock = self._turns[session_id] = asyncio.Lock()
        return lock

    async def attach(self, session_id: str, sandbox_id: str) -> None:
        """Puts a session on a sandbox, such as a new one after its own has gone, and marks it as used."""
        async with self._registry.use(sandbox_id) as entry:
            entry.has_sessions = True
            await self._database.execute(
                "UPDATE sessions SET sandbox_id = ?, last_used_at = ? WHERE id = ?",
                *(sandbox_id, time.time(), session_id),
            )
        self._live.pop(session_id, None)

    async def copy(self, session_id: str, sandbox_id: str) -> SessionInfo:
        """A new session on another sandbox that goes on from the same conversation."""
        twin = await self.create(sandbox_id)
        await self._database.execute(
            "INSERT INTO conversations SELECT ?, position, body FROM conversations WHERE session_id = ?",
            *(twin.session_id, session_id),
        )
        return twin

    async def close(self, session_id: str, sandbox_id: str | None = None) -> None:
        try:
            info = await self.get(session_id, sandbox_id)
        except SessionNotFound:
            return
        await self._delete("id = ?1", session_id)
        self._live.pop(session_id, None)
        entry = self._registry.entries.get(info.sandbox_id)
        if entry is not None and entry.phase == "running":
            await entry.sandbox.end_session(session_id)

    async def expire(self, before: float) -> None:
        gone = "sandbox_id NOT IN (SELECT id FROM sandboxes WHERE state != 'ended')"
        await self._delete(f"last_used_at < ?1 AND {gone}", before)

    async def _delete(self, condition: str, value: str | float) -> None:
        chosen = f"SELECT id FROM sessions WHERE {condition}"
        await self._database.transact(
            [
                (f"DELETE FROM conversations WHERE session_id IN ({chosen})", [(value,)]),
                (f"DELETE FROM sessions WHERE {condition}", [(value,)]),
            ]
        )

    async def _sandbox_closed(self, entry: Entry) -> None:
        """A session with no conversation has nothing left to keep."""
        if entry.has_sessions:
            self._live = {key: info for key, info in self._live.items() if info.sandbox_id != entry.id}
            await self._database.execute(
                "DELETE FROM sessions WHERE sandbox_id = ?"
                " AND NOT EXISTS (SELECT 1 FROM conversations WHERE session_id = sessions.id)",
                entry.id,
            )
