from codework_protocol import backlogs as wire
from codework_protocol import methods

from ...backlogs.service import Backlogs
from ..call import Call, handles


class BacklogHandlers:
    def __init__(self, backlogs: Backlogs) -> None:
        self._backlogs = backlogs

    @handles(methods.BACKLOG_START)
    async def start(self, call: Call, params: wire.StartBacklog) -> wire.BacklogInfo:
        return await self._backlogs.start(params)

    @handles(methods.BACKLOG_GET)
    async def get(self, call: Call, params: wire.BacklogRef) -> wire.BacklogInfo:
        return await self._backlogs.get(params.backlog_id)

    @handles(methods.BACKLOG_WAIT)
    async def wait(self, call: Call, params: wire.WaitBacklog) -> wire.BacklogInfo:
        seconds = None if params.timeout_ms is None else params.timeout_ms / 1000
        return await self._backlogs.wait(params.backlog_id, seconds)

    @handles(methods.BACKLOG_LIST)
    async def page(self, call: Call, params: wire.ListBacklogs) -> wire.BacklogPage:
        return await self._backlogs.page(params)

    @handles(methods.BACKLOG_ADD)
    async def add(self, call: Call, params: wire.AddTasks) -> wire.BacklogInfo:
        return await self._backlogs.add(params)

    @handles(methods.BACKLOG_RETRY)
    async def retry(self, call: Call, params: wire.RetryTasks) -> wire.BacklogInfo:
        return await self._backlogs.retry(params)

    @handles(methods.BACKLOG_CANCEL)
    async def cancel(self, call: Call, params: wire.ChooseTasks) -> wire.BacklogInfo:
        return await self._backlogs.cancel(params)
