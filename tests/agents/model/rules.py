"""What the vendors' servers refuse, by their documentation. Each check yields its complaints."""

import hashlib
import json
import re

from .script import Failure

SHUT_DOWN = ("gpt-5", "gpt-5-mini", "o3")
THOUGHTS = ("thinking", "redacted_thinking")


def refusal(request):
    if request.body.get("model") in SHUT_DOWN:
        return Failure(404, f"The model `{request.body['model']}` does not exist.", code="model_not_found")
    check = {"anthropic": _anthropic, "chat": _chat, "responses": _responses}.get(request.api)
    return next((Failure(400, complaint) for complaint in check(request.body)), None) if check else None


def signature(body, turns, blocks, thought):
    """Binds a thought to the system prompt, the tools, the turns before and the reply so far."""
    history = [(turn["role"], _blocks(turn)) for turn in turns]
    signed = _without_cache_marks([body.get("system"), body.get("tools"), history, blocks, thought])
    return hashlib.sha256(json.dumps(signed, sort_keys=True).encode()).hexdigest()


def encrypted(model, item_id):
    return f"sealed:{model}:{item_id}"


def _without_cache_marks(value):
    if isinstance(value, dict):
        return {key: _without_cache_marks(each) for key, each in value.items() if key != "cache_control"}
    return [_without_cache_marks(each) for each in value] if isinstance(value, list | tuple) else value


def _blocks(turn):
    content = turn["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _anthropic(body):
    current = re.match(r"claude-[a-z]+-5", body["model"])
    if current and body.get("thinking", {}).get("type") == "enabled":
        yield '"thinking.type.enabled" is not supported for this model.'
    if body["max_tokens"] > 128_000:
        yield f"max_tokens: {body['max_tokens']} > 128000"
    seen, waiting = [], set()
    for number, turn in enumerate(turns := body["messages"]):
        blocks, where = _blocks(turn), f"messages.{number}"
        if turn["role"] == "system":
            continue
        if not blocks or any(each["type"] == "text" and not each["text"].strip() for each in blocks):
            yield f"{where}: text content blocks must be non-empty"
        if blocks[-1]["type"] in THOUGHTS:
            yield f"{where}: The final block in an assistant message cannot be `thinking`."
        if waiting != {each["tool_use_id"] for each in blocks if each["type"] == "tool_result"}:
            yield f"{where}: each `tool_use` must have a `tool_result` in the next message"
        calls = [each["id"] for each in blocks if each["type"] == "tool_use"]
        seen, waiting = seen + calls, set(calls)
        if len(set(seen)) < len(seen) or not all(re.fullmatch(r"[a-zA-Z0-9_-]+", each) for each in calls):
            yield f"{where}: `tool_use` ids must be unique, and match ^[a-zA-Z0-9_-]+$"
        for index, block in enumerate(blocks):
            if "partial_json" in block:
                yield f"{where}.content.{index}.partial_json: Extra inputs are not permitted"
            if block["type"] == "thinking" and block["signature"] != signature(
                body, turns[:number], blocks[:index], block["thinking"]
            ):
                yield (
                    f"{where}.content.{index}: Invalid `signature` in `thinking` block. "
                    "The block is bound to a different conversation."
                )


def _chat(body):
    if re.match(r"gpt-(5\.[4-9]|6)", body["model"]) and body.get("tools") and body.get("reasoning_effort"):
        yield "Function tools with reasoning_effort are not supported here. Please use /v1/responses instead."
    waiting = []
    for message in body["messages"]:
        if message["role"] != "tool":
            if waiting:
                yield "An assistant message with 'tool_calls' must be followed by tool messages."
            waiting = [call["id"] for call in message.get("tool_calls") or []]
        elif message["tool_call_id"] not in waiting or "image_url" in str(message["content"])[:40]:
            yield "A message with role 'tool' must be text, and answer a preceding 'tool_calls'."
        else:
            waiting.remove(message["tool_call_id"])


def _responses(body):
    items = body["input"] if isinstance(body["input"], list) else []
    for item, following in zip(items, [*items[1:], {}], strict=False):
        if item.get("type") != "reasoning":
            continue
        if item.get("encrypted_content") != encrypted(body["model"], item["id"]):
            yield f"The encrypted content for item {item['id']} could not be verified."
        if "id" not in following:
            yield f"Item '{item['id']}' of type 'reasoning' was provided without its required following item."
    calls, outputs = (
        sorted(item["call_id"] for item in items if item.get("type") == kind)
        for kind in ("function_call", "function_call_output")
    )
    if calls != outputs:
        yield "No tool output found for a function call."
