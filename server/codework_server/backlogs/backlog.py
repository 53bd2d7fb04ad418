"""One backlog that this process holds: its state, and the saving and announcing of each change."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Sequence
from functools import reduce

from msgspec.structs import replace

from codework_protocol.backlogs import BacklogInfo, StartBacklog, TaskInfo, TaskSpec
from codework_protocol.errors import StorageFailed
from codework_protocol.events import Event, Usage
from codework_protocol.runs import RunError

from ..agents.redaction import Redactor
from ..agents.usage import add, tokens
from ..store.backlogs import BacklogTable, StoredBacklog, StoredTask
from ..store.events import DaemonEvents

PREVIEW_CHARACTERS = 200
_RETRY_SECONDS = 2

log = logging.getLogger(__name__)


def describe(stored: StoredBacklog, tasks: Sequence[StoredTask]) -> BacklogInfo:
    infos = [replace(task.info) for task in tasks]
    return replace(stored.info, tasks=infos, usage=reduce(add, (each.usage for each in infos), Usage()))


class Backlog:
    def __init__(
        self,
        stored: StoredBacklog,
        tasks: Sequence[StoredTask],
        params: StartBacklog,
        table: BacklogTable,
        events: DaemonEvents,
    ) -> None:
        self.stored, self.params, self.id = stored, params, stored.info.backlog_id
        self.tasks = {task.info.name: task for task in tasks}
        self.changing = asyncio.Lock()
        """Held while tasks are added, started, ended or retried, and while the backlog ends."""
        self.setting_up = asyncio.Lock()
        self._table, self._events = table, events
        self._spent = describe(stored, tasks).usage

    @property
    def info(self) -> BacklogInfo:
        return self.stored.info

    def describe(self) -> BacklogInfo:
        return describe(self.stored, list(self.tasks.values()))

    async def prompt(self, task: StoredTask) -> str:
        return await self._table.prompt(self.id, task.number)

    # Changes that a caller asks for. If they cannot be stored, nothing has changed.

    async def add(self, specs: Sequence[TaskSpec]) -> None:
        redactor = Redactor(self.params.sandbox.env, self.params.agent.env)
        tasks = []
        for number, spec in enumerate(specs, len(self.tasks) + 1):
            preview = " ".join(redactor.text(spec.prompt).split())[:PREVIEW_CHARACTERS]
            info = TaskInfo(name=spec.name, after=list(dict.fromkeys(spec.after)), prompt_preview=preview)
            tasks.append(StoredTask(number=number, info=info))
        await self.go_on(tasks, [spec.prompt for spec in specs])

    async def go_on(
        self, tasks: Sequence[StoredTask], prompts: Sequence[str] = (), **budget: float | None
    ) -> None:
        """Puts in these tasks, and makes the backlog `running`."""
        changes = {name: value for name, value in budget.items() if value is not None}
        info = replace(self.info, status="running", ended_at=None, **changes)
        await self._table.save(replace(self.stored, info=info), self.id, tasks, prompts)
        self.stored.info = info
        self.tasks |= {task.info.name: task for task in tasks}
        self.announce()
        for task in tasks:
            self.announce(task)

    async def ask_to_cancel(self, tasks: Sequence[StoredTask]) -> None:
        for task in tasks:
            task.progress.cancel_asked = True
        try:
            await self._table.save(None, self.id, tasks)
        except StorageFailed as error:  # Stopping must not need room. Their next save stores it.
            log.warning("a cancel in the backlog %s is not stored yet: %s", self.id, error)

    # Progress

    async def save(self, *tasks: StoredTask) -> None:
        """The tasks, or with none the backlog itself. It waits for room: no step may begin unrecorded."""
        while True:
            try:
                await self._table.save(None if tasks else self.stored, self.id, tasks)
                break
            except StorageFailed as error:
                log.warning("the backlog %s waits until it can be stored: %s", self.id, error)
                await asyncio.sleep(_RETRY_SECONDS)
        for each in tasks or [None]:
            self.announce(each)

    def announce(self, task: StoredTask | None = None) -> None:
        event = Event(type="backlog.changed", backlog_id=self.id, status=self.info.status)
        if task is not None:
            event.type, event.name = "task.changed", task.info.name
            event.status, event.text = task.info.status, task.info.stage
        self._events.add(event, self.info.user)

    def show_waiting(self, task: StoredTask, what: str | None) -> None:
        """For a task that has not ended."""
        if task.info.waiting_for != what:
            task.info.status, task.info.waiting_for = "waiting" if what else "running", what
            self.announce(task)

    # The budget

    def count(self, task: StoredTask, run_id: str, usage: Usage) -> None:
        """`usage` is the run's total so far."""
        if task.spent.get(run_id, Usage()) != usage:
            task.spent[run_id] = usage
            task.info.usage = reduce(add, task.spent.values())
            self._spent = reduce(add, (each.info.usage for each in self.tasks.values()))

    def left(self) -> tuple[float | None, int | None]:
        """Of the dollars and of the tokens. None is no limit."""
        dollars, most = self.info.max_cost_usd, self.info.max_tokens
        return dollars and dollars - (self._spent.cost_usd or 0), most and most - tokens(self._spent)

    def overspent(self) -> RunError | None:
        dollars, count = self.left()
        if dollars is not None and dollars <= 0:
            text = f"The backlog has cost ${self._spent.cost_usd:.4f}, and `maxCostUsd` is "
            text += f"{self.info.max_cost_usd:g}."
        elif count is not None and count <= 0:
            text = f"The backlog has used {tokens(self._spent)} tokens, and `maxTokens` is "
            text += f"{self.info.max_tokens}."
        else:
            return None
        return RunError(kind="budget", message=f"{text} Retry with a higher one.")
