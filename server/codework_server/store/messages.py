"""The rows of the messages that people send to runs. Any process may add one; the run's holder reads them."""

from __future__ import annotations

from dataclasses import astuple, dataclass

from .database import Database

MOST_MESSAGES = 1000
"""Of one run."""
_COUNT = "(SELECT count(*) FROM messages WHERE run_id = runs.id)"
_COLUMNS = "id, user, text, question_id, approve"


@dataclass(frozen=True, slots=True)
class MessageRow:
    id: str
    user: str
    text: str
    question_id: str | None
    approve: bool | None


class MessageTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def add(self, run_id: str, row: MessageRow) -> bool:
        """False if the id is taken, or the run takes no more."""
        added = await self._database.execute(
            f"INSERT OR IGNORE INTO messages (run_id, {_COLUMNS}) SELECT id, ?, ?, ?, ?, ? FROM runs"
            f" WHERE id = ? AND status = 'running' AND NOT inbox_closed AND {_COUNT} < ? RETURNING id",
            *(*astuple(row), run_id, MOST_MESSAGES),
        )
        return bool(added)

    async def get(self, run_id: str, message_id: str) -> MessageRow | None:
        sql = f"SELECT {_COLUMNS} FROM messages WHERE run_id = ? AND id = ?"
        return next((MessageRow(*row) for row in await self._database.execute(sql, run_id, message_id)), None)

    async def read(self, run_id: str, skip: int) -> list[MessageRow]:
        sql = f"SELECT {_COLUMNS} FROM messages WHERE run_id = ? ORDER BY number LIMIT -1 OFFSET ?"
        return [MessageRow(*row) for row in await self._database.execute(sql, run_id, skip)]

    async def counts(self) -> list[tuple[str, int]]:
        """For each run that is under way, how many it has."""
        return await self._database.execute(f"SELECT id, {_COUNT} FROM runs WHERE status = 'running'")

    async def close(self, run_id: str, if_count: int | None = None) -> bool:
        """The run takes no more. False, and it stays open, if it has not exactly `if_count`."""
        sql = f"UPDATE runs SET inbox_closed = 1 WHERE id = ?1 AND (?2 IS NULL OR {_COUNT} = ?2) RETURNING id"
        return bool(await self._database.execute(sql, run_id, if_count))
