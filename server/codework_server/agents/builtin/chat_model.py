"""Models that speak OpenAI's Chat Completions API, which is the one that compatible servers have."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import openai

from ..conversations import Message, Preamble, ToolCall
from .chat_stream import THINK, THOUGHT_END, ChatAssembly
from .choice import Choice
from .model import Assembly, Model
from .openai_common import called, client_for, data_url, declared


class ChatModel(Model):
    cuts_silently = True

    def __init__(self, choice: Choice) -> None:
        client = client_for(choice)
        super().__init__(choice, openai, client, client.chat.completions.create)

    def assembly(self) -> Assembly:
        return ChatAssembly()

    def request(self, preamble: Preamble, messages: Sequence[Message]) -> dict[str, Any]:
        choice = self.choice
        optional = {
            "tools": [{"type": "function", "function": declared(tool)} for tool in preamble.tools],
            "reasoning_effort": choice.effort,
            "max_completion_tokens": choice.max_output_tokens,
        }
        return {
            "model": choice.name,
            "messages": [{"role": "system", "content": preamble.system}, *_turns(messages, choice.name)],
            "stream": True,
            "stream_options": {"include_usage": True},
            **{name: value for name, value in optional.items() if value},
        }


def _turns(messages: Sequence[Message], model: str) -> list[dict[str, Any]]:
    turns: list[dict[str, Any]] = []
    for role, run in groupby(messages, lambda message: message.role):
        group = list(run)
        if role == "assistant":
            turns += [_reply(each, model) for each in group]
        elif role == "user":  # Many chat templates refuse two in a row.
            turns.append({"role": role, "content": "\n\n".join(each.text for each in group)})
        else:
            turns += [{"role": role, "content": each.text, "tool_call_id": each.call_id} for each in group]
            # Only a user's message can hold an image, and nothing may come between the results.
            if urls := [data_url(image) for each in group for image in each.images]:
                parts = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
                caption = {"type": "text", "text": "The images in those results:"}
                turns.append({"role": "user", "content": [caption, *parts]})
    return turns


def _reply(message: Message, model: str) -> dict[str, Any]:
    wire: dict[str, Any] = {"role": "assistant", "content": message.text}
    own = message.model == model
    if message.calls:
        wire["tool_calls"] = [_call(call, own) for call in message.calls]
    if own and message.api == "chat" and message.blocks:
        wire["reasoning_details"] = message.blocks
    elif own and message.reasoning_field == "content":
        wire["content"] = f"{THINK}{message.reasoning}{THOUGHT_END}{message.text}"
    elif own and message.reasoning is not None:
        wire[message.reasoning_field] = message.reasoning
    return wire


def _call(call: ToolCall, own: bool) -> dict[str, Any]:
    wire = {"id": call.id, "type": "function", "function": called(call)}
    return {**wire, "extra_content": call.extra} if own and call.extra else wire


MODEL = ChatModel
