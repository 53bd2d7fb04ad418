"""Everything about agents that the daemon offers. It loads on first use, so the daemon starts sooner."""

from __future__ import annotations

import asyncio
from functools import cached_property
from typing import TYPE_CHECKING

from codework_protocol.errors import InvalidParams
from codework_protocol.runs import Undone
from codework_protocol.tools import CallTool, ToolList, ToolResult

from ..sandboxes.service.execs import Deliver, Relay
from .facilities import Facilities

if TYPE_CHECKING:
    from ..agents.cli.terminals import Terminals
    from .supervisor import Runs


class Agents:
    def __init__(self, facilities: Facilities) -> None:
        self._facilities = facilities

    @cached_property
    def runs(self) -> Runs:
        from .supervisor import Runs

        return Runs(self._facilities)

    @cached_property
    def terminals(self) -> Terminals:
        from ..agents.cli.terminals import Terminals

        return Terminals(self._facilities)

    def running(self) -> int:
        """How many runs this process is carrying out."""
        return len(self.runs.live) if "runs" in vars(self) else 0

    async def undo(self, run_id: str) -> Undone:
        from .undo import undo

        return await undo(self._facilities, self.runs, run_id)

    async def tools(self) -> ToolList:
        return await self._facilities.toolbox.describe()

    async def call_tool(self, params: CallTool, deliver: Deliver | None) -> ToolResult:
        from ..sandboxes.service.handle import Workspace
        from ..tools.context import ToolContext

        facilities, sandbox_id = self._facilities, params.sandbox_id
        if params.session_id is not None:
            sandbox_id = (await facilities.sessions.get(params.session_id, sandbox_id)).sandbox_id
        if sandbox_id is None:
            raise InvalidParams("Give `sandboxId` or `sessionId`.")
        tool = await facilities.toolbox.get(params.name)
        async with facilities.registry.use(sandbox_id) as entry:
            context = ToolContext(Workspace(entry, facilities.execs, params.session_id))
            if params.exec_id is not None:
                context.relay = Relay(entry, params.exec_id, "utf-8", deliver)
            return await tool.call(context, params.input)

    async def recover(self) -> None:
        """Takes over the runs of processes that have ended."""
        if await self._facilities.table.running_elsewhere():
            await self.runs.recover()

    async def expire(self, before: float) -> None:
        """Deletes the runs that the retention settings no longer keep."""
        facilities = self._facilities
        for info in await facilities.table.expired(before, facilities.config.retention.run_bytes):
            from . import artifacts

            await asyncio.to_thread(artifacts.delete, facilities.home, info)
            await facilities.table.delete(info.run_id)

    async def shut_down(self) -> None:
        if "terminals" in vars(self):
            await self.terminals.shut_down()
        if "runs" in vars(self):
            await self.runs.shut_down()
