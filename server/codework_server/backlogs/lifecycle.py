"""Takes a task through its steps to its end, saving before each. A new daemon can take it up anywhere."""

from __future__ import annotations

import asyncio
import logging
import time
from contextlib import suppress

from codework_protocol.errors import (
    CodeworkError,
    DriverUnavailable,
    LimitExceeded,
    Overloaded,
    SandboxBusy,
    StorageFailed,
)
from codework_protocol.racing import first_of
from codework_protocol.runs import RunError

from ..agents.failures import RunFailure
from ..git.merge import Landings
from ..store.backlogs import StoredTask
from . import commits
from .backlog import Backlog
from .steps import Merging, Steps
from .task_runs import TaskRuns
from .workplaces import Workplaces, tell

RETRY_SECONDS = 0.5
PATIENCE_SECONDS = 600
"""For an engine or a disk that a task has had: after a reboot they may come later than the daemon."""
_PASSING = (DriverUnavailable, Overloaded, SandboxBusy, StorageFailed)
_PASSING_LIMITS = ("sandboxes", "runs")

log = logging.getLogger(__name__)


class TaskLifecycle:
    def __init__(self, places: Workplaces, runs: TaskRuns, merging: Merging) -> None:
        self.places, self._runs, self._merging = places, runs, merging

    async def carry_out(self, backlog: Backlog, task: StoredTask, cancel: asyncio.Event) -> None:
        """Returns with `progress.outcome` set. If this is cancelled, the task is left for the next daemon."""
        progress = task.progress
        try:
            if not progress.cancel_asked:
                await first_of(self._work(backlog, task), cancel.wait())
        except RunFailure as failure:
            progress.error = failure.error
        except CodeworkError as failure:
            progress.error = RunError(kind=failure.kind, message=failure.message)
        except Exception as failure:
            log.exception("a task of the backlog %s failed", backlog.id)
            text = f"{type(failure).__name__}; see the daemon's log."
            progress.error = RunError(kind="internal_error", message=text)
        if progress.outcome is None:
            cancelled = progress.error is None or progress.error.kind == "cancelled"
            progress.outcome = "cancelled" if cancelled else "failed"
        await backlog.save(task)
        try:
            await self._wind_up(backlog, task)
        except CodeworkError as failure:
            tell(task, f"Its sandbox {task.info.sandbox_id} could not be closed: {failure.message}")

    async def _work(self, backlog: Backlog, task: StoredTask) -> None:
        progress, deadline = task.progress, None
        while progress.outcome is None:
            if deadline is None:
                task.info.stage = progress.step if progress.feedback is None else "fixing"
                await backlog.save(task)
            try:
                entry = await self.places.open(backlog, task)
                branch = await self._merging.branches.of(entry)
                if progress.run_id is None:  # Else it may be the run that has to wait.
                    backlog.show_waiting(task, None)
                await Steps(backlog, task, entry, branch, self.places, self._runs, self._merging).take()
                deadline = None
            except CodeworkError as error:
                deadline = deadline or time.monotonic() + PATIENCE_SECONDS
                if isinstance(error, LimitExceeded) and error.details.get("limit") in _PASSING_LIMITS:
                    what = f"room under the limit on {error.details['limit']}"
                elif isinstance(error, _PASSING) and task.start and time.monotonic() < deadline:
                    what = f"a fault to pass: {error.message}"
                else:
                    raise
                backlog.show_waiting(task, what)
                await asyncio.sleep(RETRY_SECONDS)

    async def _wind_up(self, backlog: Backlog, task: StoredTask) -> None:
        progress, places = task.progress, self.places
        await self._runs.stop(backlog, task)
        if progress.conflicts and (entry := await places.find(backlog, task.info.sandbox_id)):
            with suppress(CodeworkError):  # The close keeps the worktree as it is.
                async with places.use(entry) as handle:
                    await commits.abandon_update(handle)
        if progress.outcome != "merged" and progress.step == "merging":
            with suppress(CodeworkError):
                await self._note_late_merge(backlog, task)
        await places.close(backlog, task)
        if progress.outcome == "merged" and task.info.branch:
            await places.delete_if_merged(backlog, task.info.branch)

    async def _note_late_merge(self, backlog: Backlog, task: StoredTask) -> None:
        """A cancel or a fault may have come just after the target moved."""
        branch = await self.places.branch(backlog, task.info.branch)
        target, tip = await branch.repository.starting_commit(backlog.info.into), await branch.tip()
        for commit, source in (await Landings(branch.repository, branch.name).within(target)).items():
            if source == tip:
                task.info.commit, task.progress.outcome, task.progress.error = commit, "merged", None
                await backlog.save(task)
