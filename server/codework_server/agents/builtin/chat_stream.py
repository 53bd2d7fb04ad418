"""Builds a reply from a stream of Chat Completions, in each of the ways that servers send one."""

from __future__ import annotations

import json
import secrets
from typing import Any

from codework_protocol.events import Usage

from ..conversations import Message, ToolCall
from ..failures import RunFailure
from .model import Reply
from .openai_common import read_usage
from .refusals import BrokenReply

THINK, THOUGHT_END = "<think>", "</think>"


class ChatAssembly:
    def __init__(self) -> None:
        self._message = Message("assistant")
        self._calls: dict[Any, ToolCall] = {}
        self._usage = Usage()
        self._finish: str | None = None
        self._opening: str | None = ""
        """The content so far, while it may be a thought."""

    def add(self, chunk: dict[str, Any]) -> str:
        choices = chunk.get("choices")
        choice = (choices or [{}])[0]
        delta = choice.get("delta") or {}
        self._finish = choice.get("finish_reason") or self._finish
        if usage := chunk.get("usage"):
            self._usage = read_usage(usage, "prompt_tokens", "completion_tokens")
            if not choices and (self._message.text or self._message.calls):
                self._finish = self._finish or "stop"  # Some servers give no reason, but this comes last.
        for piece in delta.get("tool_calls") or []:
            self._add_call(piece)
        self._add_thoughts(delta)
        text = self._past_thought(_text(delta.get("content") or delta.get("refusal") or ""))
        self._message.text += text
        return text

    def _add_thoughts(self, delta: dict[str, Any]) -> None:
        message = self._message
        # vLLM has sent both names with the same text, and OpenRouter repeats it in its details.
        for name in ("reasoning_content", "reasoning"):
            if isinstance(thought := delta.get(name), str) and (thought or message.reasoning is None):
                message.reasoning, message.reasoning_field = (message.reasoning or "") + thought, name
                if thought:
                    break
        for piece in delta.get("reasoning_details") or []:
            last = message.blocks[-1] if message.blocks else {}
            same = all(last.get(name) == piece.get(name) for name in ("type", "index"))
            if not same or "data" in piece or last.get("signature"):
                message.blocks.append(piece)
                continue
            for name, value in piece.items():
                is_text = name in ("text", "summary")
                last[name] = (
                    (last.get(name) or "") + (value or "") if is_text else value or last.get(name, value)
                )

    def _past_thought(self, text: str) -> str:
        """A server with no parser for thoughts leaves them in the content. They are not the model's word."""
        if self._opening is None:
            return text
        self._opening += text
        start = self._opening.lstrip()
        if start.startswith(THINK):
            thought, ended, rest = start.removeprefix(THINK).partition(THOUGHT_END)
            self._message.reasoning, self._message.reasoning_field = thought, "content"
            self._opening = None if ended else start
            return rest
        if THINK.startswith(start) and not self._finish:
            return ""
        text, self._opening = self._opening, None
        return text

    def _add_call(self, piece: dict[str, Any]) -> None:
        """The index may be missing or always 0, and the id missing, late or new in every piece."""
        function, given_id = piece.get("function") or {}, str(piece.get("id") or "")
        name, arguments = function.get("name"), function.get("arguments") or ""
        arguments = arguments if isinstance(arguments, str) else json.dumps(arguments)
        call = self._calls.get(piece.get("index"))
        if call is None or (name and call.name and _begins_another(call, given_id, name, arguments)):
            call = self._calls[piece.get("index")] = ToolCall("", "", "")
            self._message.calls.append(call)
        call.id, call.name = call.id or given_id, name or call.name
        call.extra = piece.get("extra_content") or call.extra
        # Some servers end with the whole arguments once more, and some begin with an empty object.
        if call.arguments == "{}" and arguments.strip():
            call.arguments = arguments
        elif not (arguments == call.arguments and _is_whole(call)):
            call.arguments += arguments

    def reply(self) -> Reply:
        if self._finish is None:
            raise BrokenReply("the stream ended early")
        if self._finish in ("error", "abort"):
            raise BrokenReply("the server ended it with an error")
        if self._finish == "content_filter":
            raise RunFailure("agent_failed", "The model server's content filter stopped the reply.")
        for call in self._message.calls:
            call.id = call.id or f"call_{secrets.token_hex(8)}"
        return Reply(self._message, self._usage, cut_off=self._finish == "length")


def _begins_another(call: ToolCall, given_id: str, name: str, arguments: str) -> bool:
    if name != call.name or (given_id and call.id and given_id != call.id):
        return True
    return arguments.startswith("{") and arguments != call.arguments != "{}" and _is_whole(call)


def _is_whole(call: ToolCall) -> bool:
    return call.arguments.rstrip().endswith("}") and call.input() is not None


def _text(content: str | list[dict[str, Any]]) -> str:
    """Some servers stream a list of parts, with the model's thoughts among them."""
    return content if isinstance(content, str) else "".join(part.get("text") or "" for part in content)
