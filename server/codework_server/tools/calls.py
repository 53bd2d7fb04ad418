"""Runs one tool for a caller, with no model and no run."""

from __future__ import annotations

from codework_protocol.errors import InvalidParams
from codework_protocol.tools import CallTool, ToolResult

from ..sandboxes.service.execs import Deliver, Execs, Relay
from ..sandboxes.service.handle import SandboxHandle
from ..sandboxes.service.registry import Registry
from ..sandboxes.service.sessions import Sessions
from .context import ToolContext
from .toolbox import Toolbox


class ToolCalls:
    def __init__(self, toolbox: Toolbox, registry: Registry, sessions: Sessions, execs: Execs) -> None:
        self._toolbox, self._registry, self._sessions, self._execs = toolbox, registry, sessions, execs

    async def call(self, params: CallTool, deliver: Deliver | None) -> ToolResult:
        sandbox_id = params.sandbox_id
        if params.session_id is not None:
            sandbox_id = (await self._sessions.get(params.session_id, sandbox_id)).sandbox_id
        if sandbox_id is None:
            raise InvalidParams("Give `sandboxId` or `sessionId`.")
        tool = await self._toolbox.get(params.name)
        async with self._registry.use(sandbox_id) as entry:
            context = ToolContext(SandboxHandle(entry, self._execs, params.session_id))
            if params.exec_id is not None:
                context.relay = Relay(entry, params.exec_id, "utf-8", deliver)
            return await tool.call(context, params.input)
