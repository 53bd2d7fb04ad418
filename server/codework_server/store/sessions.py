"""The rows of sessions and of their conversations."""

from __future__ import annotations

from collections.abc import Mapping

from codework_protocol.sandboxes import ListSessions, SessionInfo, SessionPage

from ..paging import read_cursor
from .database import Database


class SessionTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def insert(self, info: SessionInfo) -> bool:
        """False if the id is taken."""
        rows = await self._database.execute(
            "INSERT OR IGNORE INTO sessions (id, sandbox_id, created_at, last_used_at, user)"
            " VALUES (?1, ?2, ?3, ?3, ?4) RETURNING id",
            *(info.session_id, info.sandbox_id, info.created_at, info.user),
        )
        return bool(rows)

    async def get(self, session_id: str) -> SessionInfo | None:
        sql = "SELECT sandbox_id, created_at, user FROM sessions WHERE id = ?"
        for sandbox_id, created_at, user in await self._database.execute(sql, session_id):
            return SessionInfo(session_id=session_id, sandbox_id=sandbox_id, created_at=created_at, user=user)
        return None

    async def page(self, params: ListSessions) -> SessionPage:
        rows = await self._database.execute(
            "SELECT number, id, sandbox_id, created_at, user FROM sessions"
            " WHERE number > ?1 AND (?2 IS NULL OR sandbox_id = ?2) AND (?4 IS NULL OR user = ?4)"
            " ORDER BY number LIMIT ?3",
            *(read_cursor(params.cursor, int) or 0, params.sandbox_id, params.limit + 1, params.user),
        )
        by_number = {
            number: SessionInfo(
                session_id=session_id, sandbox_id=sandbox_id, created_at=created_at, user=user
            )
            for number, session_id, sandbox_id, created_at, user in rows[: params.limit]
        }
        cursor = str(max(by_number)) if len(rows) > len(by_number) else None
        return SessionPage(sessions=list(by_number.values()), next_cursor=cursor)

    async def attach(self, session_id: str, sandbox_id: str, now: float) -> None:
        sql = "UPDATE sessions SET sandbox_id = ?, last_used_at = ? WHERE id = ?"
        await self._database.execute(sql, sandbox_id, now, session_id)

    async def agent(self, session_id: str) -> bytes | None:
        rows = await self._database.execute("SELECT agent FROM sessions WHERE id = ?", session_id)
        return rows[0][0] if rows else None

    async def set_agent(self, session_id: str, agent: bytes | None) -> None:
        await self._database.execute("UPDATE sessions SET agent = ? WHERE id = ?", agent, session_id)

    async def has_run_under_way(self, session_id: str) -> bool:
        sql = "SELECT 1 FROM runs WHERE status = 'running' AND session_id = ?"
        return bool(await self._database.execute(sql, session_id))

    def conversation(self, session_id: str) -> ConversationTable:
        return ConversationTable(self._database, session_id)

    async def copy_conversation(self, source_id: str, target_id: str) -> None:
        await self.set_agent(target_id, await self.agent(source_id))
        await self._database.execute(
            "INSERT INTO conversations (session_id, position, body)"
            " SELECT ?, position, body FROM conversations WHERE session_id = ?",
            *(target_id, source_id),
        )

    async def delete(self, session_id: str) -> None:
        await self._delete("id = ?1", session_id)

    async def delete_unused(self, before: float) -> None:
        """Deletes the sessions whose sandbox is gone, and which nobody has used since a time."""
        gone = "sandbox_id NOT IN (SELECT id FROM sandboxes WHERE state != 'ended')"
        await self._delete(f"last_used_at < ?1 AND {gone}", before)

    async def delete_without_conversation(self, sandbox_id: str) -> list[SessionInfo]:
        rows = await self._database.execute(
            "DELETE FROM sessions WHERE sandbox_id = ?"
            " AND NOT EXISTS (SELECT 1 FROM conversations WHERE session_id = sessions.id)"
            " RETURNING id, created_at, user",
            sandbox_id,
        )
        return [
            SessionInfo(session_id=session_id, sandbox_id=sandbox_id, created_at=created_at, user=user)
            for session_id, created_at, user in rows
        ]

    async def _delete(self, condition: str, value: str | float) -> None:
        chosen = f"SELECT id FROM sessions WHERE {condition}"
        await self._database.transact(
            [
                (f"DELETE FROM conversations WHERE session_id IN ({chosen})", [(value,)]),
                (f"DELETE FROM sessions WHERE {condition}", [(value,)]),
            ]
        )


class ConversationTable:
    """The rows of one session's conversation. Their content is the agents' business."""

    def __init__(self, database: Database, session_id: str) -> None:
        self._database, self._session_id = database, session_id

    async def read(self, first: int, last: int = 2**62) -> list[bytes]:
        rows = await self._database.execute(
            "SELECT body FROM conversations WHERE session_id = ? AND position BETWEEN ? AND ?"
            " ORDER BY position",
            *(self._session_id, first, last),
        )
        return [body for (body,) in rows]

    async def write(self, bodies: Mapping[int, bytes]) -> None:
        """By position, all or none. A session that was closed meanwhile stays gone."""
        sql = (
            "INSERT OR REPLACE INTO conversations (session_id, position, body)"
            " SELECT id, ?2, ?3 FROM sessions WHERE id = ?1"
        )
        await self._database.transact([(sql, [(self._session_id, *row) for row in bodies.items()])])
