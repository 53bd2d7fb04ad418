"""Decides when each task of one backlog starts, and when the backlog is over."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Sequence

from codework_protocol.backlogs import ENDED, LANDED
from codework_protocol.errors import CodeworkError
from codework_protocol.runs import RunError

from ..git.command import name_some
from ..store.backlogs import StoredTask
from ..tasks import Tasks
from .backlog import Backlog
from .lifecycle import TaskLifecycle

log = logging.getLogger(__name__)


class Scheduler:
    def __init__(self, backlog: Backlog, lifecycle: TaskLifecycle) -> None:
        self.backlog, self._lifecycle = backlog, lifecycle
        self.changed = asyncio.Event()
        """Set it after a change to the tasks."""
        self.ended = asyncio.Event()
        self._cancels: dict[str, asyncio.Event] = {}
        """By the name of each task that is at work."""
        self._workers = Tasks()

    async def run(self) -> None:
        """If this is cancelled, the backlog is left as it stands for the next daemon."""
        try:
            while True:
                async with self.backlog.changing:
                    self.changed.clear()
                    await self._advance()
                    if all(task.info.status in ENDED for task in self.backlog.tasks.values()):
                        await self._end()
                        return
                await self.changed.wait()
        finally:
            await self._workers.cancel()

    async def cancel(self, names: Sequence[str] | None) -> list[StoredTask]:
        """Returns the tasks that are now being stopped."""
        backlog = self.backlog
        async with backlog.changing:
            chosen = backlog.tasks.values() if names is None else [backlog.tasks[name] for name in names]
            tasks = [task for task in chosen if task.info.status not in ENDED]
            await backlog.ask_to_cancel(tasks)
            for task in tasks:
                if cancel := self._cancels.get(task.info.name):
                    cancel.set()
            self.changed.set()
        return tasks

    async def _advance(self) -> None:
        tasks = self.backlog.tasks.values()
        idle = [
            each for each in tasks if each.info.status not in ENDED and each.info.name not in self._cancels
        ]
        if dropped := [task for task in idle if not task.progress.begun and self._drop(task)]:
            await self.backlog.save(*dropped)
            self.changed.set()  # Others may wait for these.
        # Those that an earlier daemon began come first: they have their places.
        for task in sorted(idle, key=lambda each: not each.progress.begun):
            if task.info.status not in ENDED:
                self._start_or_wait(task)

    def _drop(self, task: StoredTask) -> bool:
        """Ends a task that will never begin."""
        earlier = (self.backlog.tasks[name].info for name in task.info.after)
        if task.progress.cancel_asked:
            _set_ended(task, "cancelled", None)
        elif lost := next(
            (each for each in earlier if each.status in ENDED and each.status not in LANDED), None
        ):
            text = f"It waits for {lost.name!r}, which ended as {lost.status}."
            _set_ended(task, "skipped", RunError(kind="dependency", message=text))
        elif task.progress.after_preparing == "implementing" and (error := self.backlog.overspent()):
            _set_ended(task, "skipped", error)
        return task.info.status in ENDED

    def _start_or_wait(self, task: StoredTask) -> None:
        backlog, info = self.backlog, task.info
        if awaited := [name for name in info.after if backlog.tasks[name].info.status not in LANDED]:
            backlog.show_waiting(task, name_some(awaited))
        elif len(self._cancels) >= backlog.info.parallel:
            backlog.show_waiting(task, "a free place")
        else:
            task.progress.begun, info.started_at = True, info.started_at or time.time()
            info.status, info.waiting_for = "running", None
            cancel = self._cancels[info.name] = asyncio.Event()
            self._workers.start(self._carry_out(task, cancel))

    async def _carry_out(self, task: StoredTask, cancel: asyncio.Event) -> None:
        await self._lifecycle.carry_out(self.backlog, task, cancel)
        async with self.backlog.changing:
            _set_ended(task, task.progress.outcome or "failed", task.progress.error)
            await self.backlog.save(task)
            del self._cancels[task.info.name]
            self.changed.set()

    async def _end(self) -> None:
        backlog = self.backlog
        try:
            await self._lifecycle.places.close_set_up(backlog)
        except CodeworkError as error:
            log.warning("the set-up sandbox of the backlog %s remains: %s", backlog.id, error)
        lost = [task.info for task in backlog.tasks.values() if task.info.status not in LANDED]
        failed = any(each.error and each.error.kind not in ("dependency", "cancelled") for each in lost)
        backlog.info.status = "failed" if failed else "cancelled" if lost else "succeeded"
        backlog.info.ended_at = time.time()
        await backlog.save()
        self.ended.set()


def _set_ended(task: StoredTask, status: str, error: RunError | None) -> None:
    info = task.info
    info.status, info.error, info.waiting_for, info.ended_at = status, error, None, time.time()
    if status in LANDED:
        info.stage = None
