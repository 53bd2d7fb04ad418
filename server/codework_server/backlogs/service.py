"""The daemon's backlogs: starting, watching and changing them, and taking over those of ended processes."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

from msgspec.structs import replace

from codework_protocol import backlogs as wire
from codework_protocol.backlogs import ENDED, BacklogInfo
from codework_protocol.errors import CodeworkError, SandboxBusy

from ..principal import Owned, acting_as
from ..sandboxes.service.registry import Registry
from ..store.backlogs import BacklogTable
from ..store.holders import Holders
from ..tasks import Tasks, to_the_end
from .admission import Admission
from .backlog import Backlog, describe
from .lifecycle import TaskLifecycle
from .order import check_names, check_tasks
from .requests import Requests
from .retrying import tasks_anew
from .scheduler import Scheduler

POLL_SECONDS = 0.1
_DAY = 24 * 3600

log = logging.getLogger(__name__)


class Backlogs:
    def __init__(
        self,
        admission: Admission,
        lifecycle: TaskLifecycle,
        table: BacklogTable,
        requests: Requests,
        registry: Registry,
        holders: Holders,
    ) -> None:
        self._admission, self._lifecycle, self._table = admission, lifecycle, table
        self._requests, self._holders = requests, holders
        self._events, self._principal_of = registry.events, registry.principal_of
        self._live: dict[str, Scheduler] = {}
        self._opening = asyncio.Lock()
        self._tasks = Tasks()

    async def start(self, params: wire.StartBacklog) -> BacklogInfo:
        stored = await self._admission.admit(params)
        backlog = Backlog(stored, [], replace(params, tasks=[]), self._table, self._events)
        await to_the_end(self._begin(backlog, params.tasks))
        return backlog.describe()

    async def _begin(self, backlog: Backlog, tasks: Sequence[wire.TaskSpec]) -> None:
        await self._requests.save(backlog.id, backlog.params)
        try:
            await backlog.add(tasks)
        except CodeworkError:
            self._requests.delete(backlog.id)
            raise
        self._launch(backlog)

    def _launch(self, backlog: Backlog) -> Scheduler:
        """It works as its owner, and not as the token that happened to start or retry it."""
        scheduler = self._live[backlog.id] = Scheduler(backlog, self._lifecycle)
        with acting_as(self._principal_of(backlog.info.user)):
            self._tasks.start(self._carry_out(scheduler))
        return scheduler

    async def _carry_out(self, scheduler: Scheduler) -> None:
        backlog = scheduler.backlog
        try:
            await scheduler.run()
        finally:
            del self._live[backlog.id]
        if backlog.info.status == "succeeded":
            self._requests.retire(backlog.id, backlog.params)

    # Watching

    async def get(self, backlog_id: str) -> BacklogInfo:
        if scheduler := self._live.get(backlog_id):
            return scheduler.backlog.describe()
        return describe((await self._table.get(backlog_id)).stored, await self._table.tasks(backlog_id))

    async def owner(self, backlog_id: str) -> Owned:
        return Owned((await self._table.get(backlog_id)).stored.info.user, None)

    async def page(self, params: wire.ListBacklogs) -> wire.BacklogPage:
        ids, cursor = await self._table.page(params)
        found = [await self.get(each) for each in ids]
        for task in (task for backlog in found for task in backlog.tasks):
            task.check = task.check and replace(task.check, output="")
        return wire.BacklogPage(backlogs=found, next_cursor=cursor)

    async def wait(self, backlog_id: str, seconds: float | None) -> BacklogInfo:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while (await self._table.get(backlog_id)).stored.info.status == "running":
                    if scheduler := await self._adopt(backlog_id):
                        await scheduler.ended.wait()
                    else:
                        await asyncio.sleep(POLL_SECONDS)
        return await self.get(backlog_id)

    # Changing

    async def add(self, params: wire.AddTasks) -> BacklogInfo:
        async def change() -> None:
            async with self._changing(params.backlog_id) as backlog:
                check_tasks(params.tasks, backlog.tasks)
                await backlog.add(params.tasks)

        await to_the_end(change())
        return await self.get(params.backlog_id)

    async def retry(self, params: wire.RetryTasks) -> BacklogInfo:
        async def change() -> None:
            async with self._changing(params.backlog_id) as backlog:
                tasks = tasks_anew(backlog, params)
                await backlog.go_on(tasks, max_cost_usd=params.max_cost_usd, max_tokens=params.max_tokens)

        await to_the_end(change())
        return await self.get(params.backlog_id)

    async def cancel(self, params: wire.ChooseTasks) -> BacklogInfo:
        """Returns once the tasks have ended."""
        check_names(params.tasks, [task.name for task in (await self.get(params.backlog_id)).tasks])
        if scheduler := await self._hold(params.backlog_id):
            tasks = await to_the_end(scheduler.cancel(params.tasks))
            while any(task.info.status not in ENDED for task in tasks):
                await asyncio.sleep(POLL_SECONDS)
            if params.tasks is None:
                await scheduler.ended.wait()
        return await self.get(params.backlog_id)

    @asynccontextmanager
    async def _changing(self, backlog_id: str) -> AsyncIterator[Backlog]:
        """One that has ended goes on, if the block makes it `running`."""
        while True:
            if scheduler := await self._hold(backlog_id):
                async with scheduler.backlog.changing:
                    if not scheduler.ended.is_set():
                        yield scheduler.backlog
                        scheduler.changed.set()
                        return
            async with self._opening:
                if backlog_id not in self._live and (await self.get(backlog_id)).status != "running":
                    backlog = await self._load(backlog_id)
                    try:
                        yield backlog
                    except CodeworkError:
                        if backlog.info.status == "succeeded":
                            self._requests.retire(backlog_id, backlog.params)
                        raise
                    self._launch(backlog)
                    return

    # Taking over

    async def _load(self, backlog_id: str) -> Backlog:
        stored, tasks = (await self._table.get(backlog_id)).stored, await self._table.tasks(backlog_id)
        return Backlog(stored, tasks, await self._requests.load(backlog_id), self._table, self._events)

    async def _adopt(self, backlog_id: str) -> Scheduler | None:
        """None if it has ended, or another live process holds it."""
        async with self._opening:
            row = await self._table.get(backlog_id)
            if backlog_id in self._live or row.stored.info.status != "running":
                return self._live.get(backlog_id)
            if row.holder != self._holders.me and self._holders.alive(row.holder):
                return None
            if not await self._table.take_over(backlog_id, row.holder):
                return None
            return self._launch(await self._load(backlog_id))

    async def _hold(self, backlog_id: str) -> Scheduler | None:
        """None if it has ended."""
        scheduler, row = await self._adopt(backlog_id), await self._table.get(backlog_id)
        if row.stored.info.status == "running" and row.holder != self._holders.me:
            raise SandboxBusy(f"The process {Holders.pid(row.holder)} holds this backlog. Change it there.")
        return scheduler

    async def recover(self) -> None:
        for backlog_id in await self._table.running():
            try:
                await self._adopt(backlog_id)
            except CodeworkError as error:
                log.warning("the backlog %s cannot go on yet: %s", backlog_id, error)

    # Deleting

    async def expire(self, days: float) -> None:
        async with self._opening:
            for backlog_id in await self._table.ended_before(time.time() - days * _DAY):
                await self._delete(backlog_id)

    async def delete_all(self, user: str) -> None:
        while ids := (await self._table.page(wire.ListBacklogs(user=user)))[0]:
            for backlog_id in ids:
                await self.cancel(wire.ChooseTasks(backlog_id=backlog_id))
                await self._delete(backlog_id)

    async def _delete(self, backlog_id: str) -> None:
        self._requests.delete(backlog_id)
        await self._table.delete(backlog_id)

    async def shut_down(self) -> None:
        """Each is left as it stands, for the next daemon."""
        await self._tasks.cancel()
