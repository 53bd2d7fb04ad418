"""Keeps the tasks that outlive the call that started them, until they are awaited or cancelled."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Coroutine
from typing import Any, TypeVar

T = TypeVar("T")

log = logging.getLogger(__name__)


class Tasks:
    __slots__ = ("_running",)

    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()

    def __len__(self) -> int:
        return len(self._running)

    def start(self, coroutine: Coroutine[Any, Any, T], *, awaited: bool = False) -> asyncio.Task[T]:
        """A failure is logged, unless the task is `awaited` by a caller who reports it."""
        task = asyncio.create_task(coroutine)
        self._running.add(task)
        task.add_done_callback(self._forget if awaited else self._report)
        return task

    def _forget(self, task: asyncio.Task[Any]) -> BaseException | None:
        self._running.discard(task)
        return None if task.cancelled() else task.exception()

    def _report(self, task: asyncio.Task[Any]) -> None:
        if failure := self._forget(task):
            log.error("a background task failed", exc_info=failure)

    async def finish(self, timeout: float | None = None) -> None:
        while self._running:
            _, pending = await asyncio.wait(self._running, timeout=timeout)
            if pending:
                return

    async def cancel(self) -> None:
        for task in self._running:
            task.cancel()
        await self.finish()


async def all_of(*steps: Coroutine[Any, Any, object]) -> None:
    """Runs them side by side. The first failure cancels the rest, and is raised once they have ended."""
    try:
        async with asyncio.TaskGroup() as group:
            for step in steps:
                group.create_task(step)
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None


async def to_the_end(step: Coroutine[Any, Any, T]) -> T:
    """A cancel waits until the step has ended."""
    task = asyncio.ensure_future(step)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        await asyncio.gather(asyncio.shield(task), return_exceptions=True)
        raise
