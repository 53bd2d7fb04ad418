"""Gives a task's agent one run, exactly once however often the daemon ends, and within the budget."""

from __future__ import annotations

import asyncio
from contextlib import suppress

from msgspec.structs import replace

from codework_protocol.errors import RunNotFound
from codework_protocol.runs import AgentSpec, RunInfo, StartRun

from ..agents.catalog import AgentCatalog
from ..agents.failures import RunFailure
from ..runs.run import new_run_id
from ..runs.supervisor import Supervisor
from ..store.backlogs import StoredTask
from . import briefs
from .backlog import Backlog
from .workplaces import labels

POLL_SECONDS = 0.05
MOST_INTERRUPTIONS = 20
"""So that a task whose agent takes the daemon down is not tried for ever."""


class TaskRuns:
    def __init__(self, runs: Supervisor, agents: AgentCatalog) -> None:
        self._runs, self._agents = runs, agents

    def remembers(self, agent: AgentSpec) -> bool:
        return self._agents.agent(agent).remembers

    async def run(self, backlog: Backlog, task: StoredTask, params: StartRun) -> RunInfo | None:
        """Its result, until the caller clears `progress.run_id`. None if the step has to begin again."""
        progress = task.progress
        if progress.run_id is None:
            progress.run_id = new_run_id()
            await backlog.save(task)
        try:
            await self._runs.describe(progress.run_id)
        except RunNotFound:
            await self._start(backlog, task, params, progress.run_id)
        result = await self._follow(backlog, task, progress.run_id)
        if result.status == "succeeded":
            return result
        error, interruptions = result.error, progress.tries.get("interrupted", 0)
        if error and error.kind == "interrupted" and interruptions < MOST_INTERRUPTIONS:
            progress.run_id = None
            if result.iterations:
                progress.interrupted, progress.tries["interrupted"] = result.session_id, interruptions + 1
            return None
        if error is None or error.kind in ("cost_limit", "token_limit"):
            error = backlog.overspent() or error
        if error is None:
            raise RunFailure("cancelled", f"Its run {result.run_id} was cancelled.")
        raise RunFailure(error.kind, error.message)

    async def _start(self, backlog: Backlog, task: StoredTask, params: StartRun, run_id: str) -> None:
        if error := backlog.overspent():
            raise RunFailure(error.kind, error.message)
        if task.progress.interrupted:
            params = replace(briefs.after_interruption(params), session_id=task.progress.interrupted)
        params = replace(
            briefs.within(params, *backlog.left()),
            sandbox_id=task.info.sandbox_id,
            name=f"{task.info.name[:180]} ({task.info.stage})",
            labels=params.labels | labels(backlog, task),
        )
        await self._runs.start(params, run_id)

    async def _follow(self, backlog: Backlog, task: StoredTask, run_id: str) -> RunInfo:
        await self._list(backlog, task, run_id)
        while (info := await self._runs.describe(run_id)).status == "running":
            backlog.count(task, run_id, info.usage)
            backlog.show_waiting(task, _awaited(info))
            if backlog.overspent():  # Each run's own cap knows nothing of the runs beside it.
                await self._runs.cancel(run_id)
            await asyncio.sleep(POLL_SECONDS)
        result = await self._runs.wait(run_id, None)
        backlog.count(task, run_id, result.usage)
        return result

    async def _list(self, backlog: Backlog, task: StoredTask, run_id: str) -> None:
        if run_id not in task.info.run_ids:
            task.info.run_ids = [*task.info.run_ids, run_id]
            await backlog.save(task)

    async def stop(self, backlog: Backlog, task: StoredTask) -> None:
        if run_id := task.progress.run_id:
            with suppress(RunNotFound):
                backlog.count(task, run_id, (await self._runs.cancel(run_id)).usage)
                await self._list(backlog, task, run_id)


def _awaited(run: RunInfo) -> str | None:
    if run.waiting_for:
        return f"a person: codework send {run.run_id}"
    return "its turn on the branch" if run.queued else None
