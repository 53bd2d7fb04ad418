"""The built-in agent's loop: ask the model, run the tools that it calls, and ask again."""

from __future__ import annotations

import asyncio
import random
import time
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from typing import Any

from codework_protocol.events import Event, Usage
from codework_protocol.runs import AgentSpec
from codework_protocol.tools import ToolResult

from ...config import Policy
from ...tools.tool import Tool
from ...tools.toolbox import Toolbox
from ..conversations import Message, ToolCall
from ..events import notice, tool_call, used
from ..failures import RunFailure
from ..interface import Agent, Attempt
from ..usage import tokens
from . import compaction
from .choice import VARIABLES, choose
from .instructions import system_prompt
from .model import Model, Reply, connect
from .refusals import ContextFull, PassingFailure

MAX_TURNS = 200
CONTEXT_TOKENS = 200_000
RETRIES = 4
LONGEST_RETRY_SECONDS = 30
"""For a longer wait, the caller sets `rateLimitWaitSeconds`."""
_FLUSH_SECONDS = 0.05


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
        }
    )

    def __init__(self, spec: AgentSpec, toolbox: Toolbox, policy: Policy) -> None:
        super().__init__(spec)
        self._toolbox = toolbox
        self._choice = choose(spec, policy)
        self.model = self._choice.name
        self._tools: dict[str, Tool] = {}

    async def secrets(self) -> Iterable[str]:
        return self._choice.keys.values()

    async def check(self, driver: str, capabilities: frozenset[str]) -> list[str]:
        names = await self._toolbox.tools() if self.spec.tools is None else self.spec.tools
        self._tools = {name: await self._toolbox.get(name) for name in names}
        return [f"The tool plugin {each.source} is broken: {each.reason}" for each in self._toolbox.broken]

    async def work(self, attempt: Attempt) -> None:
        with attempt.unhurried():
            model = await connect(self._choice)
        try:
            system = await system_prompt(attempt.handle, self.spec.instructions)
            await _Loop(self, attempt, model, system, self._tools).run()
        finally:
            await model.close()

    async def before_model_call(self, attempt: Attempt) -> None:
        """Called before each turn. It may add to `attempt.conversation`, or raise `RunFailure`."""

    async def before_tool(self, attempt: Attempt, name: str, arguments: dict[str, Any]) -> ToolResult | None:
        """Called before each tool. A result takes the place of the tool's, which then does not run."""
        return None


class _Loop:
    def __init__(
        self, agent: BuiltinAgent, attempt: Attempt, model: Model, system: str, tools: dict[str, Tool]
    ) -> None:
        self._attempt, self._model, self._system, self._tools = attempt, model, system, tools
        self._agent, self._conversation, spec = agent, attempt.conversation, agent.spec
        env = {name: value for name, value in spec.env.items() if name not in VARIABLES}
        self._context = attempt.context(env)
        self._max_turns = spec.max_turns or MAX_TURNS
        self._room, self._room_is_given = spec.context_tokens or CONTEXT_TOKENS, bool(spec.context_tokens)
        self._measured = (0, 0)
        """How many messages the server last counted, and their tokens."""

    async def run(self) -> None:
        await self._open()
        for _ in range(self._max_turns):
            await self._agent.before_model_call(self._attempt)
            reply = await self._next_reply()
            calls = reply.message.calls
            await self._conversation.add(reply.message)
            self._measure(reply.usage)
            self._attempt.state.reading.finished = not (calls or reply.cut_off)
            await self._attempt.record(used(reply.usage, self._agent.model))
            for call in calls:
                await self._call(call, reply.cut_off)
            if calls:
                continue
            if not reply.cut_off:
                if not reply.message.text.strip():
                    await self._attempt.remark("The model ended with an empty reply.")
                return
            await self._conversation.add(Message("user", "Your reply was cut off at its limit. Go on."))
        raise RunFailure(
            "turn_limit",
            f"The agent was not done in {self._max_turns} turns. Continue its session, or raise `maxTurns`.",
        )

    async def _open(self) -> None:
        conversation, prompt = self._conversation, Message("user", self._attempt.prompt)
        await conversation.load_messages()
        await conversation.save_header(self._attempt.handle.entry.key)
        if not self._attempt.state.continuing:
            await conversation.begin_again(prompt)
            return
        for call in conversation.unanswered_calls():
            text = "The run ended before this call returned. It may or may not have taken effect."
            await conversation.add(Message("tool", text, call_id=call.id, is_error=True))
        if conversation.messages[-1:] != [prompt]:  # It is there already if it was never answered.
            await conversation.add(prompt)

    def _measure(self, usage: Usage) -> None:
        count = len(self._conversation.messages)
        if usage.input_tokens or usage.cache_read_tokens or usage.cache_write_tokens:
            self._measured = (count, tokens(usage))
        if count == 2 and tokens(usage) > self._room and not self._room_is_given:
            self._room = 2 * tokens(usage)  # The server took the prompt, so the guess was too low.

    async def _next_reply(self) -> Reply:
        counted, counted_tokens = self._measured
        estimate = compaction.size(self._conversation.messages[counted:]) // compaction.CHARACTERS_PER_TOKEN
        if counted and counted_tokens + estimate > self._room * compaction.FULL:
            await self._compact()
        while True:  # A summary is one message, so this goes round at most twice.
            try:
                return await self._with_retries(self._stream)
            except ContextFull as error:
                if len(self._conversation.messages) == 1:
                    raise RunFailure("context_full", f"The prompt does not fit the model: {error}") from None
            await self._compact()

    async def _with_retries(self, ask: Callable[[], Awaitable[Reply]]) -> Reply:
        for tried in range(RETRIES):
            try:
                return await ask()
            except PassingFailure as failure:
                backoff = 2**tried * random.uniform(0.4, 0.6)
                wait = backoff if failure.retry_at is None else failure.retry_at - time.time()
                if wait > LONGEST_RETRY_SECONDS:
                    raise
                await self._attempt.record(notice(f"Asking again. {failure}"))
            with self._attempt.unhurried():
                await asyncio.sleep(wait)
        return await ask()

    async def _stream(self) -> Reply:
        """Text is recorded a few tokens at a time, not one by one."""
        pieces: list[str] = []
        tools = [tool.info for tool in self._tools.values()]
        asking = asyncio.create_task(
            self._model.reply(self._system, self._conversation.messages, tools, pieces.append)
        )
        try:
            with self._attempt.void_on(PassingFailure, ContextFull):
                while pieces or not asking.done():
                    await asyncio.wait([asking], timeout=_FLUSH_SECONDS)
                    if pieces:
                        text = "".join(pieces)
                        pieces.clear()
                        await self._attempt.record(Event(type="text", text=text))
                return asking.result()
        finally:
            asking.cancel()
            await asyncio.gather(asking, return_exceptions=True)

    async def _call(self, call: ToolCall, cut_off: bool) -> None:
        arguments = call.input()
        await self._attempt.record(
            tool_call(call.id, call.name, call.arguments if arguments is None else arguments)
        )
        if arguments is None:
            why = "Your reply was cut off at its limit: work in smaller steps" if cut_off else "Send it again"
            result = ToolResult(text=f"The arguments are not a JSON object. {why}.", is_error=True)
        elif call.name not in self._tools:
            result = ToolResult(
                text=f"There is no tool {call.name}. Use {', '.join(self._tools)}.", is_error=True
            )
        else:
            instead = await self._agent.before_tool(self._attempt, call.name, arguments)
            result = instead or await self._tools[call.name].call(self._context, arguments)
        text, failed = result.text, result.is_error
        await self._conversation.add(Message("tool", text, call_id=call.id, is_error=failed))
        await self._attempt.record(
            Event(
                type="tool.result",
                call_id=call.id,
                name=call.name,
                text=text,
                is_error=failed,
                change=result.change,
            )
        )

    async def _compact(self) -> None:
        messages = self._conversation.messages
        most = min(self._room * compaction.CHARACTERS_PER_TOKEN, compaction.size(messages)) // 2
        await self._attempt.record(notice("The model's context is full, so the conversation is summed up."))
        try:
            request = [Message("user", compaction.record(messages, max(most, 2000)))]
            ask = partial(self._model.reply, compaction.SYSTEM, request, [], lambda _: self._attempt.alive())
            reply = await self._with_retries(ask)
            await self._attempt.record(used(reply.usage, self._agent.model))
            summary = reply.message.text
        except ContextFull:
            summary = ""
        summary = summary or compaction.record(messages, most // 4)
        await self._conversation.begin_again(
            compaction.fresh_start(summary, self._attempt.prompt, self._room)
        )
        self._measured = (0, 0)
