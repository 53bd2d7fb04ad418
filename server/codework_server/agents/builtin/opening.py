"""Begins or continues a conversation. Nothing that was sent is changed: thoughts are signed over it."""

from __future__ import annotations

from ..conversations import Message, Preamble
from ..events import notice
from ..interface import Attempt

_CUT_SHORT = "The run ended before this call returned. It may or may not have taken effect."
_CHANGED = "[Your instructions have changed. These replace the system prompt, and any that came since.]"


async def open_conversation(attempt: Attempt, preamble: Preamble) -> None:
    conversation, state = attempt.conversation, attempt.state
    await conversation.load_messages()
    if state.launched:
        attempt.prompt = (await conversation.message_at(state.turn.prompt_at)).text
        await attempt.record(notice("The daemon has restarted. The agent goes on from its last step."))
        return
    await _add_prompt(attempt, preamble)
    state.launched, state.turn.prompt_at = True, conversation.end - 1
    state.turn.counted_to = conversation.end
    await attempt.record()


async def _add_prompt(attempt: Attempt, preamble: Preamble) -> None:
    conversation, prompt = attempt.conversation, Message("user", attempt.prompt)
    await conversation.save_header(attempt.handle.entry.key)
    if not (attempt.state.continuing and conversation.messages):
        await conversation.begin_again(prompt, preamble)
        return
    for call in conversation.unanswered_calls():
        await conversation.add(Message("tool", _CUT_SHORT, call_id=call.id, is_error=True))
    sent = conversation.header.preamble
    if sent is None or sent.tools != preamble.tools:  # No message can declare a tool.
        await conversation.simplify(preamble)
    elif preamble.system != (conversation.header.told or sent.system):
        await conversation.tell(preamble.system, Message("user", f"{_CHANGED}\n\n{preamble.system}"))
    if conversation.messages[-1:] != [prompt]:  # It is there already if it was never answered.
        await conversation.add(prompt)
