"""Carries out the model's tool calls, so that a new daemon can tell how far each had got."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from codework_protocol.events import Event, FileChange
from codework_protocol.tools import ToolResult

from ...tools.context import ToolContext
from ...tools.tool import Callee
from ..conversations import Message, ToolCall
from ..events import tool_call
from ..interface import Attempt
from ..person import ASK, NO_QUESTION, question_in

BeforeTool = Callable[[Attempt, str, dict[str, Any]], Awaitable[ToolResult | None]]

_CUT_SHORT = (
    "This call was cut short by a restart of the daemon, and was not repeated. It may have taken effect "
    "wholly, in part or not at all, so check before you go on. The shell's state may have been reset."
)
_NOT_RUN = "This call did not run, because one before it was cut short."


class Calls:
    """A call is known by its position: where its result goes in the conversation."""

    def __init__(
        self,
        attempt: Attempt,
        tools: Mapping[str, Callee],
        context: ToolContext,
        before_tool: BeforeTool,
        takes_images: bool,
    ) -> None:
        self._attempt, self._tools, self._context = attempt, tools, context
        self._before_tool, self._takes_images = before_tool, takes_images
        self._conversation, self._person, self._turn = (
            attempt.conversation,
            attempt.person,
            attempt.state.turn,
        )

    async def answer_all(self, reply: Message) -> None:
        """Those of the last reply that have no result yet."""
        cut_short = await self._take_up(reply)
        for call in self._conversation.unanswered_calls():
            if cut_short:
                await self._show(call)
                result = _failure(_NOT_RUN)
            else:
                result = await self._result(call, reply.cut_off)
            await self._answer(call, result)

    async def _take_up(self, reply: Message) -> bool:
        """Finishes the call at which a daemon ended, unless it can go on. True if one was cut short."""
        conversation, turn = self._conversation, self._turn
        waiting = conversation.unanswered_calls()
        if turn.call_at is not None and turn.call_at < conversation.end:
            await self._show_result(reply.calls[-len(waiting) - 1], conversation.messages[-1])
        elif turn.call_began:
            await self._answer(waiting[0], _failure(_CUT_SHORT))
        last = conversation.messages[-1]
        return last.role == "tool" and last.text in (_CUT_SHORT, _NOT_RUN)

    async def _show(self, call: ToolCall, begins: bool = False) -> None:
        shown, arguments = self._turn.call_at is not None, call.input()
        self._turn.call_at, self._turn.call_began = self._conversation.end, begins
        event = tool_call(call.id, call.name, call.arguments if arguments is None else arguments)
        await self._attempt.record(*[] if shown else [event])

    async def _result(self, call: ToolCall, cut_off: bool) -> ToolResult:
        arguments, person, key = call.input(), self._person, str(self._conversation.end)
        asks = person.can_be_asked and call.name == ASK.name
        guarded = not asks and person.needs_approval(call.name, arguments)
        await self._show(call, begins=not (asks or guarded))
        if arguments is None:
            why = "Your reply was cut off at its limit: work in smaller steps" if cut_off else "Send it again"
            return _failure(f"The arguments are not a JSON object. {why}.")
        if asks:
            if (question := question_in(arguments)) is None:
                return _failure(NO_QUESTION)
            with self._attempt.unhurried():
                return ToolResult(text=await person.ask(key, question))
        if call.name not in self._tools:
            return _failure(f"There is no tool {call.name}. Use {', '.join(self._tools)}.")
        if guarded:
            with self._attempt.unhurried():
                if refusal := await person.refusal(key, call.name, arguments):
                    return _failure(refusal)
            person.settle(heard=True)
            await self._show(call, begins=True)
        instead = await self._before_tool(self._attempt, call.name, arguments)
        return instead or await self._tools[call.name].call(self._context, arguments)

    async def _answer(self, call: ToolCall, result: ToolResult) -> None:
        message = Message(
            "tool", result.text, call_id=call.id, is_error=result.is_error, images=result.images
        )
        await self._conversation.add(message if self._takes_images else message.plain())
        await self._show_result(call, message, result.change)

    async def _show_result(self, call: ToolCall, result: Message, change: FileChange | None = None) -> None:
        self._turn.call_at, self._turn.call_began = None, False
        self._person.settle(heard=True)
        await self._attempt.record(
            Event(
                type="tool.result",
                call_id=call.id,
                name=call.name,
                text=result.text,
                is_error=result.is_error,
                change=change,
            )
        )


def _failure(text: str) -> ToolResult:
    return ToolResult(text=text, is_error=True)
