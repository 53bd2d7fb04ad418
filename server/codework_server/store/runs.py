"""The rows of runs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import get_args

import msgspec

from codework_protocol.errors import RunNotFound, StorageFailed
from codework_protocol.runs import ListRuns, RunInfo, RunPage, RunStatus

from ..paging import read_cursor
from .database import Database, Statement

RunUpdate = list[Statement]
"""A change of a run's row, for `RunEvents.append` to store together with the events."""

_BATCH = 64
"""Events can be large, so they are deleted a few at a time."""


@dataclass(frozen=True, slots=True)
class RunRow:
    holder: str
    info: RunInfo
    progress: bytes


class RunTable:
    def __init__(self, database: Database, holder: str) -> None:
        self._database, self._holder = database, holder

    async def insert(self, info: RunInfo, progress: bytes) -> bool:
        """False if the session has a run under way."""
        inserted = await self._database.execute(
            "INSERT INTO runs (id, holder, sandbox_id, session_id, status, info, progress, user)"
            " SELECT ?1, ?2, ?3, ?4, 'running', ?5, ?6, ?7"
            " WHERE NOT EXISTS (SELECT 1 FROM runs WHERE status = 'running' AND session_id = ?4)"
            " RETURNING id",
            *(info.run_id, self._holder, info.sandbox_id, info.session_id),
            *(msgspec.json.encode(info), progress, info.user),
        )
        return bool(inserted)

    def update(self, info: RunInfo, progress: bytes, size: int) -> RunUpdate:
        columns = "session_id, status, ended_at, info, progress, size"
        values = (info.session_id, info.status, info.ended_at, msgspec.json.encode(info), progress, size)
        return [(f"UPDATE runs SET ({columns}) = (?, ?, ?, ?, ?, ?) WHERE id = ?", [(*values, info.run_id)])]

    async def get(self, run_id: str) -> RunRow:
        rows = await self._database.execute("SELECT holder, info, progress FROM runs WHERE id = ?", run_id)
        if not rows:
            raise RunNotFound(f"There is no run {run_id!r}. `run.list` shows the runs that are kept.")
        [(holder, info, progress)] = rows
        return RunRow(holder, _info(info), progress)

    async def page(self, params: ListRuns) -> RunPage:
        found, words = _having_words(params.search or "")
        rows = await self._database.execute(
            "SELECT number, info FROM runs WHERE (?1 IS NULL OR number < ?1)"
            " AND (?2 IS NULL OR sandbox_id = ?2) AND (?3 IS NULL OR session_id = ?3)"
            " AND (?4 IS NULL OR status = ?4) AND (?6 IS NULL OR user = ?6)"
            f"{found} ORDER BY number DESC LIMIT ?5",
            *(read_cursor(params.cursor, int), params.sandbox_id, params.session_id, params.status),
            *(params.limit + 1, params.user, *words),
        )
        page = rows[: params.limit]
        numbers = [number for number, _ in page]
        cursor = str(numbers[-1]) if len(rows) > len(page) else None
        return RunPage(runs=[_info(info) for _, info in page], next_cursor=cursor)

    async def mark_undone(self, info: RunInfo, when: float) -> None:
        body = msgspec.json.encode(msgspec.structs.replace(info, undone_at=when))
        await self._database.execute("UPDATE runs SET info = ? WHERE id = ?", body, info.run_id)

    async def totals(self, user: str) -> tuple[int, int]:
        """How many of a user's runs are running, and the bytes that all of them take."""
        sql = "SELECT total(status = 'running'), total(size) FROM runs WHERE user = ?"
        [(running, size)] = await self._database.execute(sql, user)
        return int(running), int(size)

    async def running_elsewhere(self) -> list[tuple[str, str]]:
        """The id and the holder of each, oldest first."""
        return await self._database.execute(
            "SELECT id, holder FROM runs WHERE status = 'running' AND holder != ? ORDER BY number",
            self._holder,
        )

    async def take_over(self, run_id: str, holder: str) -> bool:
        """False if another process was quicker."""
        sql = "UPDATE runs SET holder = ? WHERE id = ? AND holder = ? AND status = 'running' RETURNING id"
        return bool(await self._database.execute(sql, self._holder, run_id, holder))

    async def ask_to_cancel(self, run_id: str) -> None:
        """It reaches the run whichever process holds it, now or after a crash."""
        await self._database.execute("UPDATE runs SET cancel_asked = 1 WHERE id = ?", run_id)

    async def asked_to_cancel(self) -> list[str]:
        rows = await self._database.execute("SELECT id FROM runs WHERE status = 'running' AND cancel_asked")
        return [run_id for (run_id,) in rows]

    async def expired(self, before: float, most_bytes: int) -> list[RunInfo]:
        """The runs that ended before a time, and the oldest that do not fit. The newest always fits."""
        rows = await self._database.execute(
            """
            SELECT info FROM runs WHERE id IN (
                SELECT id FROM (
                    SELECT id, ended_at, sum(size) OVER newest AS total, row_number() OVER newest AS place
                    FROM runs WHERE status != 'running' WINDOW newest AS (ORDER BY ended_at DESC)
                ) WHERE ended_at < ? OR (total > ? AND place > 1)
            )
            """,
            *(before, most_bytes),
        )
        return [_info(info) for (info,) in rows]

    async def delete(self, run_id: str) -> None:
        some = "SELECT rowid FROM events WHERE run_id = ? ORDER BY seq LIMIT ?"
        while await self._database.execute(
            f"DELETE FROM events WHERE rowid IN ({some}) RETURNING seq", run_id, _BATCH * 4
        ):
            pass
        await self._database.execute("DELETE FROM messages WHERE run_id = ?", run_id)
        await self._database.execute("DELETE FROM runs WHERE id = ?", run_id)


def _having_words(search: str) -> tuple[str, list[str]]:
    """Conditions to append, and their values. The index knows only words of three characters or more."""
    indexed = "number IN (SELECT rowid FROM run_words WHERE text MATCH ?)"
    scanned = "(SELECT instr(lower(text), ?) OR instr(text, ?) FROM run_words WHERE rowid = number)"
    conditions, values, phrases = [], [], []
    for word in dict.fromkeys(search.lower().split()):
        phrase = '"' + word.replace('"', '""') + '"'
        if word in get_args(RunStatus):
            conditions.append(f"(status = ? OR {indexed})")
            values += [word, phrase]
        elif len(word) < 3:
            conditions.append(scanned)
            values += [word, word.upper()]  # SQLite's `lower` knows only ASCII.
        else:
            phrases.append(phrase)
    if phrases:
        conditions.append(indexed)
        values.append(" ".join(phrases))
    return "".join(f" AND {each}" for each in conditions), values


def _info(body: bytes) -> RunInfo:
    try:
        return msgspec.json.decode(body, type=RunInfo)
    except msgspec.DecodeError as error:
        raise StorageFailed(f"The record of a run in state.db is damaged: {error}.") from None
