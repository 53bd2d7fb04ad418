"""The rows of backlogs and of their tasks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

import msgspec
from msgspec import Struct
from msgspec.json import encode

from codework_protocol.backlogs import BacklogInfo, ListBacklogs, TaskInfo
from codework_protocol.errors import BacklogNotFound, StorageFailed
from codework_protocol.events import Usage
from codework_protocol.runs import RunError

from ..paging import read_cursor
from .database import Database, Statement

T = TypeVar("T")
Step = Literal["preparing", "implementing", "checking", "reviewing", "updating", "merging", "pushing"]


class TaskProgress(Struct, kw_only=True):
    """What comes next, in one try of a task."""

    begun: bool = False
    step: Step = "preparing"
    after_preparing: Step = "implementing"
    feedback: str | None = None
    """What the task's agent must be given before the step goes on."""
    run_id: str | None = None
    """The run of the step or of the feedback. It is stored before it starts, so it starts once."""
    interrupted: str | None = None
    """The session of an earlier run for the same purpose, which ended with its daemon."""
    session_id: str | None = None
    """The conversation of the task's own agent."""
    author_run_id: str | None = None
    """The run whose summary describes the work."""
    checked: str | None = None
    """The commit that last passed the check."""
    reviewed: bool = False
    conflicts: list[str] = []
    """The paths of the conflict that the agent is resolving."""
    tries: dict[str, int] = {}
    """How often each kind of setback has happened."""
    cancel_asked: bool = False
    outcome: str | None = None
    """The status that it gets once its sandbox is closed."""
    error: RunError | None = None

    def begin_again(self) -> None:
        self.step, self.after_preparing, self.reviewed, self.conflicts = (
            "preparing",
            "implementing",
            False,
            [],
        )
        self.feedback = self.run_id = self.session_id = None


class StoredTask(Struct, kw_only=True):
    version: Literal[1] = 1
    number: int
    info: TaskInfo
    progress: TaskProgress = msgspec.field(default_factory=TaskProgress)
    start: str | None = None
    """The commit at which its own work begins."""
    set_up_paths: list[str] = []
    """Those that were uncommitted before the agent began."""
    spent: dict[str, Usage] = {}
    """By run."""


class StoredBacklog(Struct, kw_only=True):
    version: Literal[1] = 1
    info: BacklogInfo
    """Without `tasks` and `usage`."""
    branch_prefix: str
    set_up_sandbox_id: str | None = None
    """The sandbox that ran the hooks for all tasks."""
    shares_set_up: bool = False


@dataclass(frozen=True, slots=True)
class BacklogRow:
    holder: str
    stored: StoredBacklog


class BacklogTable:
    def __init__(self, database: Database, holder: str) -> None:
        self._database, self._holder = database, holder

    async def save(
        self,
        stored: StoredBacklog | None,
        backlog_id: str,
        tasks: Sequence[StoredTask] = (),
        prompts: Sequence[str] = (),
    ) -> None:
        """All of it or none. With `prompts`, the tasks are new."""
        statements: list[Statement] = []
        if stored is not None:
            info = stored.info
            sql = (
                "INSERT INTO backlogs (id, user, holder, status, ended_at, body) VALUES (?, ?, ?, ?, ?, ?)"
                " ON CONFLICT (id) DO UPDATE SET (holder, status, ended_at, body) = (?3, ?4, ?5, ?6)"
            )
            row = (backlog_id, info.user, self._holder, info.status, info.ended_at, encode(stored))
            statements.append((sql, [row]))
        rows = [(encode(each), each.info.sandbox_id, backlog_id, each.number) for each in tasks]
        if prompts:
            sql = "INSERT INTO tasks (body, sandbox_id, backlog_id, number, prompt) VALUES (?, ?, ?, ?, ?)"
            statements.append((sql, [(*row, text) for row, text in zip(rows, prompts, strict=True)]))
        else:
            sql = "UPDATE tasks SET (body, sandbox_id) = (?, ?) WHERE backlog_id = ? AND number = ?"
            statements.append((sql, rows))
        await self._database.transact(statements)

    async def get(self, backlog_id: str) -> BacklogRow:
        rows = await self._database.execute("SELECT holder, body FROM backlogs WHERE id = ?", backlog_id)
        if not rows:
            raise BacklogNotFound(f"There is no backlog {backlog_id!r}. `backlog.list` shows those kept.")
        return BacklogRow(rows[0][0], _decode(rows[0][1], StoredBacklog))

    async def tasks(self, backlog_id: str) -> list[StoredTask]:
        sql = "SELECT body FROM tasks WHERE backlog_id = ? ORDER BY number"
        return [_decode(body, StoredTask) for (body,) in await self._database.execute(sql, backlog_id)]

    async def prompt(self, backlog_id: str, number: int) -> str:
        sql = "SELECT prompt FROM tasks WHERE backlog_id = ? AND number = ?"
        [(prompt,)] = await self._database.execute(sql, backlog_id, number)
        return str(prompt)

    async def page(self, params: ListBacklogs) -> tuple[list[str], str | None]:
        """The ids, newest first, and the next cursor."""
        rows = await self._database.execute(
            "SELECT number, id FROM backlogs WHERE (?1 IS NULL OR number < ?1)"
            " AND (?2 IS NULL OR user = ?2) AND (?3 IS NULL OR status = ?3)"
            " AND (?4 IS NULL OR id IN (SELECT backlog_id FROM tasks WHERE sandbox_id = ?4))"
            " ORDER BY number DESC LIMIT ?5",
            *(read_cursor(params.cursor, int), params.user, params.status, params.sandbox_id),
            params.limit + 1,
        )
        page = rows[: params.limit]
        return [name for _, name in page], str(page[-1][0]) if len(rows) > len(page) else None

    async def running(self) -> list[str]:
        rows = await self._database.execute(
            "SELECT id FROM backlogs WHERE status = 'running' ORDER BY number"
        )
        return [name for (name,) in rows]

    async def take_over(self, backlog_id: str, holder: str) -> bool:
        """False if another process was quicker."""
        sql = "UPDATE backlogs SET holder = ? WHERE id = ? AND holder = ? RETURNING id"
        return bool(await self._database.execute(sql, self._holder, backlog_id, holder))

    async def ended_before(self, moment: float) -> list[str]:
        rows = await self._database.execute("SELECT id FROM backlogs WHERE ended_at < ?", moment)
        return [name for (name,) in rows]

    async def delete(self, backlog_id: str) -> None:
        statements = ("DELETE FROM tasks WHERE backlog_id = ?", "DELETE FROM backlogs WHERE id = ?")
        await self._database.transact([(sql, [(backlog_id,)]) for sql in statements])


def _decode(body: bytes, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(body, type=shape)
    except msgspec.DecodeError as error:
        raise StorageFailed(f"A stored backlog is damaged, or from a newer codework: {error}.") from None
