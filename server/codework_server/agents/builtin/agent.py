"""The built-in agent: its options, its tools, and the hooks that a subclass can override."""

from __future__ import annotations

import fnmatch
from collections.abc import Iterable
from contextlib import AsyncExitStack
from typing import Any

from msgspec.structs import replace

from codework_protocol.errors import InvalidParams
from codework_protocol.runs import AgentSpec
from codework_protocol.tools import ToolResult

from ...config import Models, Policy
from ...tools.tool import Callee
from ...tools.toolbox import Toolbox
from ..conversations import Preamble
from ..interface import Agent, Attempt
from ..person import ASK
from .choice import choose
from .instructions import system_prompt
from .loop import Loop
from .model import connect
from .replies import Replies
from .retries import Retries


class BuiltinAgent(Agent):
    """A subclass can override `before_model_call` and `before_tool`."""

    durable = remembers = counts_tokens = asks = awaits_approval = True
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
        vendor = "anthropic" if self._choice.api == "anthropic" else "openai"
        self.spec = replace(spec, model=f"{vendor}/{self.model}")  # Its session keeps even a default.
        self._servers = toolbox.mcp_servers(spec.tools)

    async def secrets(self) -> Iterable[str]:
        return [*self._choice.keys.values(), *self._servers.secrets()]

    async def check(self, driver: str, capabilities: frozenset[str]) -> list[str]:
        await self._own_tools()
        await self._servers.check()
        return [f"The tool plugin {each.source} is broken: {each.reason}" for each in self._toolbox.broken]

    async def _own_tools(self) -> dict[str, Callee]:
        names = await self._toolbox.tools() if self.spec.tools is None else self.spec.tools
        return {name: await self._toolbox.get(name) for name in names if name not in self._servers.claimed}

    async def work(self, attempt: Attempt) -> None:
        async with AsyncExitStack() as stack:
            with attempt.unhurried():
                model = await connect(self._choice)
                stack.push_async_callback(model.close)
                await model.look_up()
                remote = await self._servers.connect(stack, attempt.remark)
            tools = {tool.info.name: tool for tool in remote} | await self._own_tools()
            offered = {name: tool.info for name, tool in tools.items()}
            if attempt.person.can_be_asked:
                offered[ASK.name] = ASK
            for pattern in attempt.person.guarded_tools or ():
                if not fnmatch.filter(map(str.lower, tools), pattern.lower()):
                    raise InvalidParams(
                        f"`requireApproval` names {pattern!r}, but the tools are {', '.join(tools)}."
                    )
            system = await system_prompt(attempt.handle, self.spec.instructions, attempt.person.can_be_asked)
            preamble = Preamble(system, list(offered.values()))
            replies = Replies(attempt, model, preamble, self._retries, self.spec.context_tokens)
            await Loop(self, attempt, replies, tools).run()

    async def before_model_call(self, attempt: Attempt) -> None:
        """Called before each turn. It may add to `attempt.conversation`, or raise `RunFailure`."""

    async def before_tool(self, attempt: Attempt, name: str, arguments: dict[str, Any]) -> ToolResult | None:
        """Called before each tool. A result takes the place of the tool's, which then does not run."""
        return None
