"""Models that speak Anthropic's Messages API."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import Any

import anthropic

from codework_protocol.events import Usage
from codework_protocol.tools import Image

from ...vendors import usual_output_tokens
from ..conversations import Message, Preamble, ToolCall
from ..failures import RunFailure
from .choice import Choice
from .model import Assembly, Model, Reply
from .network import http_client
from .refusals import BrokenReply, ContextFull

_THOUGHTS = ("thinking", "redacted_thinking")
_CACHED = {"cache_control": {"type": "ephemeral"}}
_USAGE_FIELDS = {
    "input_tokens": "input_tokens",
    "output_tokens": "output_tokens",
    "cache_read_input_tokens": "cache_read_tokens",
    "cache_creation_input_tokens": "cache_write_tokens",
}


class AnthropicModel(Model):
    listing = "/v1/models?limit=1000"

    def __init__(self, choice: Choice) -> None:
        client = anthropic.AsyncAnthropic(
            api_key=choice.keys.get("ANTHROPIC_API_KEY"),
            auth_token=choice.keys.get("ANTHROPIC_AUTH_TOKEN"),
            base_url=choice.base_url,
            max_retries=0,
            http_client=http_client(choice.base_url),
        )
        super().__init__(choice, anthropic, client, client.messages.create)

    def assembly(self) -> Assembly:
        return _Assembly()

    def request(self, preamble: Preamble, messages: Sequence[Message]) -> dict[str, Any]:
        choice = self.choice
        request: dict[str, Any] = {
            "model": choice.name,
            "max_tokens": choice.max_output_tokens
            or self.offer.output_tokens
            or usual_output_tokens(choice.name),
            "system": [{"type": "text", "text": preamble.system, **_CACHED}],
            "messages": _turns(messages),
            "stream": True,
        }
        if preamble.tools:
            request["tools"] = [
                {"name": tool.name, "description": tool.description, "input_schema": tool.input_schema}
                for tool in preamble.tools
            ]
        if choice.effort:
            request["extra_body"] = {
                "output_config": {"effort": choice.effort},
                "thinking": {"type": "adaptive"},
            }
        return request


def _turns(messages: Sequence[Message]) -> list[dict[str, Any]]:
    """Roles must alternate, and a tool's result is the user's."""
    turns: list[dict[str, Any]] = []
    ids = _CallIds()
    for message in messages:
        role, blocks = "assistant" if message.role == "assistant" else "user", _blocks(message, ids)
        if turns and turns[-1]["role"] == role:
            turns[-1]["content"] += blocks
        elif blocks:
            turns.append({"role": role, "content": blocks})
    # The last one writes the cache, and the one before reads what the last request wrote.
    for turn in [turn for turn in turns if turn["role"] == "user"][-2:]:
        turn["content"][-1] |= _CACHED
    return turns


class _CallIds:
    """Other vendors' servers use an id again, and put characters in it that this API refuses."""

    def __init__(self) -> None:
        self._seen: set[str] = set()
        self._waiting: list[str] = []

    def of_call(self, call: ToolCall) -> str:
        fits = call.id not in self._seen and re.fullmatch(r"[\w-]+", call.id, re.ASCII)
        self._waiting.append(chosen := call.id if fits else f"renamed_{len(self._seen)}")
        self._seen.add(chosen)
        return chosen

    def of_result(self, message: Message) -> str:
        return self._waiting.pop(0) if self._waiting else message.call_id


def _blocks(message: Message, ids: _CallIds) -> list[dict[str, Any]]:
    text: list[dict[str, Any]] = [{"type": "text", "text": message.text}] if message.text.strip() else []
    if message.role == "tool":
        content = [*text, *map(_image, message.images)] if message.images else message.text
        result = {"tool_use_id": ids.of_result(message), "content": content, "is_error": message.is_error}
        return [{"type": "tool_result", **result}]
    calls = [
        {"id": ids.of_call(call), "name": call.name, "input": call.input() or {}} for call in message.calls
    ]
    if message.api != "anthropic" or not message.blocks:
        return [*text, *({"type": "tool_use", **call} for call in calls)]
    rest = iter(calls)
    return [block | next(rest) if block["type"] == "tool_use" else block for block in message.blocks]


def _image(image: Image) -> dict[str, Any]:
    return {"type": "image", "source": {"type": "base64", "media_type": image.media_type, "data": image.data}}


class _Assembly:
    def __init__(self) -> None:
        self._blocks: dict[int, dict[str, Any]] = {}
        self._usage = Usage()
        self._stop: str | None = None

    def add(self, event: dict[str, Any]) -> str:
        usage = event.get("usage") or event.get("message", {}).get("usage") or {}
        for theirs, ours in _USAGE_FIELDS.items():
            setattr(self._usage, ours, usage.get(theirs) or getattr(self._usage, ours))
        match event:
            case {"type": "content_block_start", "index": index, "content_block": block}:
                self._blocks[index] = block
                return str(block.get("text") or "")
            case {"type": "content_block_delta", "index": index, "delta": delta}:
                block = self._blocks[index]
                for field in delta.keys() & {"text", "partial_json", "thinking", "signature"}:
                    block[field] = (block.get(field) or "") + delta[field]
                return str(delta.get("text") or "")
            case {"type": "message_delta", "delta": delta}:
                self._stop = delta.get("stop_reason")
        return ""

    def reply(self) -> Reply:
        if self._stop is None:
            raise BrokenReply("the stream ended early")
        if self._stop == "model_context_window_exceeded":
            raise ContextFull(self._stop)
        if self._stop == "refusal":
            raise RunFailure("agent_failed", "The model refused to go on.")
        message = Message("assistant")
        for block in self._blocks.values():
            if block["type"] == "text":
                message.text += block["text"]
            elif block["type"] == "tool_use":
                arguments = block.pop("partial_json", "") or json.dumps(block.get("input", {}))
                message.calls.append(ToolCall(block["id"], block["name"], arguments))
            if block["type"] != "text" or block["text"].strip():
                message.blocks.append(block)
        # The API takes back neither a blank text, nor a reply that ends in a thought, as one cut off may.
        while message.blocks and message.blocks[-1]["type"] in _THOUGHTS:
            message.blocks.pop()
        return Reply(message, self._usage, cut_off=self._stop == "max_tokens")


MODEL = AnthropicModel
