from functools import partial

from codework_protocol import methods
from codework_protocol import processes as wire
from codework_protocol.base import Nothing
from codework_protocol.errors import Unsupported

from ...sandboxes.background.service import ProcessService
from ..call import Call, handles


class ProcessHandlers:
    def __init__(self, processes: ProcessService) -> None:
        self._processes = processes

    @handles(methods.PROCESS_START)
    async def start(self, call: Call, params: wire.StartProcess) -> wire.ProcessInfo:
        return await self._processes.start(params)

    @handles(methods.PROCESS_WRITE)
    async def write(self, call: Call, params: wire.WriteProcess) -> Nothing:
        await self._processes.write(params)
        return Nothing()

    @handles(methods.PROCESS_READ)
    async def read(self, call: Call, params: wire.ReadProcess) -> wire.ProcessOutput:
        if not params.stream:
            return await self._processes.read(params)
        if call.connection is None:
            raise Unsupported(
                "Plain HTTP carries no notifications. Read with `timeoutMs`, or use a WebSocket."
            )
        return await self._processes.follow(params, partial(call.connection.notify, methods.PROCESS_OUTPUT))

    @handles(methods.PROCESS_WAIT)
    async def wait(self, call: Call, params: wire.WaitProcess) -> wire.ProcessInfo:
        return await self._processes.wait(params)

    @handles(methods.PROCESS_KILL)
    async def kill(self, call: Call, params: wire.KillProcess) -> wire.ProcessInfo:
        return await self._processes.kill(params)

    @handles(methods.PROCESS_LIST)
    async def page(self, call: Call, params: wire.ListProcesses) -> wire.ProcessPage:
        return await self._processes.page(params)
