"""A handle for a backlog."""

from __future__ import annotations

from collections.abc import AsyncIterator, Sequence
from typing import TYPE_CHECKING, Any

from codework_protocol.backlogs import BacklogInfo, TaskSpec

from .remote import troubles

if TYPE_CHECKING:
    from .client import Client

Task = TaskSpec | dict[str, Any]

_WAIT_MS = 30_000


class Backlog:
    """It belongs to the daemon: it goes on if a wait is cancelled, or the connection drops."""

    def __init__(self, client: Client, info: BacklogInfo) -> None:
        self._client, self._info = client, info

    @property
    def id(self) -> str:
        return self._info.backlog_id

    @property
    def info(self) -> BacklogInfo:
        """As of the last answer."""
        return self._info

    async def refresh(self) -> BacklogInfo:
        self._info = await self._client.backlog_get(backlog_id=self.id)
        return self._info

    async def watch(self, every_ms: int = 1000) -> AsyncIterator[BacklogInfo]:
        """How it stands: now, at intervals, and last when it has ended."""
        await self.refresh()
        while self._info.status == "running":
            yield self._info
            self._info = await self._client.backlog_wait(backlog_id=self.id, timeout_ms=every_ms)
        await self._bring_back()
        yield self._info

    async def _bring_back(self) -> None:
        """The target and the unmerged branches, if this client has sent the repository."""
        info, remote = self._info, self._client.remote
        if not remote.has_sent(info.repository):
            return
        merged = [task for task in info.tasks if task.status == "merged"]
        if merged:
            merged[-1].notices += troubles(await remote.bring_back(info.repository, info.into))
        page = await self._client.branch_list(cwd=info.repository, limit=100_000)
        unmerged = {each.branch for each in page.branches}
        for task in info.tasks:
            if task.branch in unmerged:
                task.notices += troubles(await remote.bring_back(info.repository, task.branch))

    async def wait(self) -> BacklogInfo:
        """Tasks that fail are part of the result."""
        async for _ in self.watch(_WAIT_MS):
            pass
        return self._info

    async def add(self, tasks: Sequence[Task]) -> BacklogInfo:
        self._info = await self._client.backlog_add(backlog_id=self.id, tasks=list(tasks))
        return self._info

    async def retry(
        self, *names: str, max_cost_usd: float | None = None, max_tokens: int | None = None
    ) -> BacklogInfo:
        """With no names, every task that did not land."""
        self._info = await self._client.backlog_retry(
            backlog_id=self.id, tasks=list(names) or None, max_cost_usd=max_cost_usd, max_tokens=max_tokens
        )
        return self._info

    async def cancel(self, *names: str) -> BacklogInfo:
        """With no names, every task. Returns once they have ended."""
        self._info = await self._client.backlog_cancel(backlog_id=self.id, tasks=list(names) or None)
        return self._info
