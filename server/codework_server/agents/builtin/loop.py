"""The built-in agent's loop: ask the model, run the tools that it calls, and ask again."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from codework_protocol.events import Usage

from ...tools.tool import Callee
from ...vendors import VARIABLES
from ..conversations import Message
from ..events import used
from ..failures import RunFailure
from ..interface import Attempt
from .calls import Calls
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
        self._agent, self._attempt, self._replies = agent, attempt, replies
        self._conversation = attempt.conversation
        env = {name: value for name, value in agent.spec.env.items() if name not in VARIABLES}
        self._calls = Calls(attempt, tools, attempt.context(env), agent.before_tool, replies.takes_images)
        self._cut_off_in_a_row = 0

    async def run(self) -> None:
        """Each step is chosen by how the conversation ends, so a new daemon enters here too."""
        await open_conversation(self._attempt, self._replies.preamble)
        max_turns = self._agent.spec.max_turns or MAX_TURNS
        while not await self._act_on_reply():
            if self._attempt.state.turn.count >= max_turns:
                raise RunFailure(
                    "turn_limit",
                    f"The agent was not done in {max_turns} turns. Continue its session, "
                    "or raise `maxTurns`.",
                )
            await self._take_messages()
            await self._agent.before_model_call(self._attempt)
            await self._replies.add_next()

    async def _act_on_reply(self) -> bool:
        """On the last, unless a user's message follows it. True if it is the agent's last word."""
        state, messages = self._attempt.state, self._conversation.messages
        reply = next(each for each in reversed(messages) if each.role != "tool")
        if reply.role == "user":
            return False
        done = state.reading.finished = not (reply.calls or reply.cut_off)
        if reply is messages[-1] and state.turn.counted_to < self._conversation.end:
            state.turn.counted_to = self._conversation.end
            state.turn.count += 1
            await self._attempt.record(used(reply.usage or Usage(), self._agent.model))
        if done:
            await self._check_last_words(reply.text)
            return True
        await self._calls.answer_all(reply)
        self._check_progress(reply)
        if not reply.calls:
            cure = "Go on." if reply.text.strip() else "It was all thought: think less, and act."
            await self._conversation.add(Message("user", f"Your reply was cut off at its limit. {cure}"))
        return False

    async def _take_messages(self) -> None:
        attempt = self._attempt
        for message_id, text in attempt.person.unread().items():
            message = Message("user", text, sent_as=f"{attempt.state.key} {message_id}")
            if message not in self._conversation.messages:  # A daemon may have ended just after adding it.
                await self._conversation.add(message)
            attempt.person.delivered([message_id])
            attempt.state.turn.told.append(message_id)
            await attempt.record()

    async def _check_last_words(self, text: str) -> None:
        if not text.strip():
            await self._attempt.remark("The model ended with an empty reply.")
        elif _CALL_AS_TEXT.search(text):
            await self._attempt.remark(
                "The model's last reply holds a tool call as text, which did not run. Turn on the server's "
                "parser for this model: --tool-call-parser for vLLM, --jinja for llama.cpp."
            )

    def _check_progress(self, reply: Message) -> None:
        stuck = reply.cut_off and not any(call.input() for call in reply.calls)
        self._cut_off_in_a_row = self._cut_off_in_a_row + 1 if stuck else 0
        said = bool(reply.text.strip())
        if self._cut_off_in_a_row >= (_MOST_CUT_OFF_TEXTS if said else _MOST_CUT_OFF_THOUGHTS):
            raise RunFailure(
                "agent_failed",
                f"{self._cut_off_in_a_row} replies in a row were cut off at the limit of output tokens "
                "before the model acted. Lower `effort`, or raise `maxOutputTokens`.",
            )
