"""The built-in agent's loop: ask the model, run the tools that it calls, and ask again."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from codework_protocol.events import Event
from codework_protocol.tools import ToolResult

from ...tools.tool import Callee
from ...vendors import VARIABLES
from ..conversations import Message, ToolCall
from ..events import tool_call, used
from ..failures import RunFailure
from ..interface import Attempt
from .model import Reply
from .opening import open_conversation
from .replies import Replies

if TYPE_CHECKING:
    from .agent import BuiltinAgent

MAX_TURNS = 200
_MOST_CUT_OFF_THOUGHTS = 3
_MOST_CUT_OFF_TEXTS = 8
"""Replies in a row that reach their limit without a whole tool call."""
_CALL_AS_TEXT = re.compile(r'^\s*(<tool_call>|<function=|\[TOOL_CALLS\]|\{\s*"name":.*"arguments":)', re.M)


class Loop:
    def __init__(
        self, agent: BuiltinAgent, attempt: Attempt, replies: Replies, tools: Mapping[str, Callee]
    ) -> None:
        self._agent, self._attempt, self._replies, self._tools = agent, attempt, replies, tools
        self._conversation = attempt.conversation
        env = {name: value for name, value in agent.spec.env.items() if name not in VARIABLES}
        self._context = attempt.context(env)
        self._cut_off_in_a_row = 0

    async def run(self) -> None:
        await open_conversation(self._attempt, self._replies.preamble)
        max_turns = self._agent.spec.max_turns or MAX_TURNS
        for _ in range(max_turns):
            await self._agent.before_model_call(self._attempt)
            reply = await self._replies.next()
            calls = reply.message.calls
            done = self._attempt.state.reading.finished = not (calls or reply.cut_off)
            await self._attempt.record(used(reply.usage, self._agent.model))
            if done:
                await self._check_last_words(reply.message.text)
                return
            for call in calls:
                await self._call(call, reply.cut_off)
            self._check_progress(reply)
            if not calls:
                cure = "Go on." if reply.message.text.strip() else "It was all thought: think less, and act."
                await self._conversation.add(Message("user", f"Your reply was cut off at its limit. {cure}"))
        raise RunFailure(
            "turn_limit",
            f"The agent was not done in {max_turns} turns. Continue its session, or raise `maxTurns`.",
        )

    async def _check_last_words(self, text: str) -> None:
        if not text.strip():
            await self._attempt.remark("The model ended with an empty reply.")
        elif _CALL_AS_TEXT.search(text):
            await self._attempt.remark(
                "The model's last reply holds a tool call as text, which did not run. Turn on the server's "
                "parser for this model: --tool-call-parser for vLLM, --jinja for llama.cpp."
            )

    def _check_progress(self, reply: Reply) -> None:
        stuck = reply.cut_off and not any(call.input() for call in reply.message.calls)
        self._cut_off_in_a_row = self._cut_off_in_a_row + 1 if stuck else 0
        said = bool(reply.message.text.strip())
        if self._cut_off_in_a_row >= (_MOST_CUT_OFF_TEXTS if said else _MOST_CUT_OFF_THOUGHTS):
            raise RunFailure(
                "agent_failed",
                f"{self._cut_off_in_a_row} replies in a row were cut off at the limit of output tokens "
                "before the model acted. Lower `effort`, or raise `maxOutputTokens`.",
            )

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
        message = Message("tool", text, call_id=call.id, is_error=failed, images=result.images)
        await self._conversation.add(message if self._replies.takes_images else message.plain())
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
