"""The built-in agent: its options, its tools, and the hooks that a subclass can override."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import AsyncExitStack
from typing import Any

from codework_protocol.runs import AgentSpec
from codework_protocol.tools import ToolResult

from ...config import Models, Policy
from ...tools.tool import Callee
from ...tools.toolbox import Toolbox
from ..conversations import Preamble
from ..interface import Agent, Attempt
from .choice import choose
from .instructions import system_prompt
from .loop import Loop
from .model import connect
from .replies import Replies
from .retries import Retries


class BuiltinAgent(Agent):
    """A subclass can override `before_model_call` and `before_tool`."""

    remembers = counts_tokens = True
    options = frozenset(
        {
            "model",
            "effort",
            "base_url",
            "instructions",
            "tools",
            "max_turns",
            "context_tokens",
            "max_output_tokens",
            "api",
        }
    )

    def __init__(self, spec: AgentSpec, toolbox: Toolbox, policy: Policy, models: Models) -> None:
        super().__init__(spec)
        self._toolbox = toolbox
        self._choice = choose(spec, policy, models)
        self._retries = Retries(models.retry_seconds)
        self.model = self._choice.name
        self._tools: dict[str, Callee] = {}
        self._servers = toolbox.mcp_servers(spec.tools)

    async def secrets(self) -> Iterable[str]:
        return [*self._choice.keys.values(), *self._servers.secrets()]

    async def check(self, driver: str, capabilities: frozenset[str]) -> list[str]:
        names = await self._toolbox.tools() if self.spec.tools is None else self.spec.tools
        self._tools = {
            name: await self._toolbox.get(name) for name in names if name not in self._servers.claimed
        }
        await self._servers.check()
        return [f"The tool plugin {each.source} is broken: {each.reason}" for each in self._toolbox.broken]

    async def work(self, attempt: Attempt) -> None:
        async with AsyncExitStack() as stack:
            with attempt.unhurried():
                model = await connect(self._choice)
                stack.push_async_callback(model.close)
                await model.look_up()
                remote = await self._servers.connect(stack, attempt.remark)
            tools = {tool.info.name: tool for tool in remote} | self._tools
            system = await system_prompt(attempt.handle, self.spec.instructions)
            preamble = Preamble(system, [tool.info for tool in tools.values()])
            replies = Replies(attempt, model, preamble, self._retries, self.spec.context_tokens)
            await Loop(self, attempt, replies, tools).run()

    async def before_model_call(self, attempt: Attempt) -> None:
        """Called before each turn. It may add to `attempt.conversation`, or raise `RunFailure`."""

    async def before_tool(self, attempt: Attempt, name: str, arguments: dict[str, Any]) -> ToolResult | None:
        """Called before each tool. A result takes the place of the tool's, which then does not run."""
        return None
