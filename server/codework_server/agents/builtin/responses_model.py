"""Models that speak OpenAI's Responses API. The server stores nothing: thoughts come back encrypted."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import openai

from ..conversations import Message, Preamble, ToolCall
from ..failures import RunFailure
from .choice import Choice
from .model import Assembly, Model, Reply
from .openai_common import called, client_for, data_url, declared, read_usage
from .refusals import BrokenReply, error_in_stream


class ResponsesModel(Model):
    def __init__(self, choice: Choice) -> None:
        client = client_for(choice)
        super().__init__(choice, openai, client, client.responses.create)

    def assembly(self) -> Assembly:
        return _Assembly()

    def request(self, preamble: Preamble, messages: Sequence[Message]) -> dict[str, Any]:
        choice = self.choice
        optional = {
            # A strict tool can have no optional argument.
            "tools": [{"type": "function", **declared(tool), "strict": False} for tool in preamble.tools],
            "reasoning": choice.effort and {"effort": choice.effort},
            "max_output_tokens": choice.max_output_tokens,
        }
        return {
            "model": choice.name,
            "instructions": preamble.system,
            "input": [item for message in messages for item in _items(message, choice.name)],
            "stream": True,
            "store": False,
            "include": ["reasoning.encrypted_content"],
            **{name: value for name, value in optional.items() if value},
        }


def _items(message: Message, model: str) -> list[dict[str, Any]]:
    if message.role == "tool":
        images = [{"type": "input_image", "image_url": data_url(image)} for image in message.images]
        output = [{"type": "input_text", "text": message.text}, *images] if images else message.text
        return [{"type": "function_call_output", "call_id": message.call_id, "output": output}]
    if message.blocks and (message.api, message.model) == ("responses", model):
        return message.blocks
    calls = [{"type": "function_call", "call_id": call.id, **called(call)} for call in message.calls]
    return [{"role": message.role, "content": message.text}, *calls] if message.text else calls


class _Assembly:
    def __init__(self) -> None:
        self._items: list[dict[str, Any]] = []
        self._response: dict[str, Any] | None = None

    def add(self, event: dict[str, Any]) -> str:
        match event.get("type"):
            case "response.output_text.delta" | "response.refusal.delta":
                return str(event["delta"])
            case "response.output_item.done":
                self._items.append(event["item"])
            case "response.completed" | "response.incomplete":
                self._response = event["response"]
            case "response.failed":
                raise error_in_stream(event["response"].get("error"))
            case "error":
                raise error_in_stream(event)
        return ""

    def reply(self) -> Reply:
        if self._response is None:
            raise BrokenReply("the stream ended early")
        if (self._response.get("incomplete_details") or {}).get("reason") == "content_filter":
            raise RunFailure("agent_failed", "The model server's content filter stopped the reply.")
        message = Message("assistant", blocks=self._response.get("output") or self._items)
        for item in message.blocks:
            if item["type"] == "message":
                message.text += "".join(
                    part.get("text") or part.get("refusal") or "" for part in item["content"]
                )
            elif item["type"] == "function_call":
                message.calls.append(ToolCall(item["call_id"], item["name"], item.get("arguments") or ""))
        # The API refuses a thought without the item that followed it, which one that was cut off lacks.
        while message.blocks and message.blocks[-1]["type"] == "reasoning":
            message.blocks.pop()
        usage = read_usage(self._response.get("usage") or {}, "input_tokens", "output_tokens")
        return Reply(message, usage, cut_off=self._response.get("status") == "incomplete")


MODEL = ResponsesModel
