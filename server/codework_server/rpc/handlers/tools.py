from functools import partial

from codework_protocol import methods
from codework_protocol import tools as wire
from codework_protocol.base import NoParams

from ...tools.calls import ToolCalls
from ...tools.toolbox import Toolbox
from ..call import Call, handles


class ToolHandlers:
    def __init__(self, toolbox: Toolbox, calls: ToolCalls) -> None:
        self._toolbox, self._calls = toolbox, calls

    @handles(methods.TOOL_LIST)
    async def describe(self, call: Call, params: NoParams) -> wire.ToolList:
        return await self._toolbox.describe()

    @handles(methods.TOOL_CALL)
    async def invoke(self, call: Call, params: wire.CallTool) -> wire.ToolResult:
        deliver = partial(call.connection.notify, methods.SANDBOX_OUTPUT) if call.connection else None
        return await self._calls.call(params, deliver)
