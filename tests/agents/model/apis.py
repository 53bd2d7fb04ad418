"""One reply as the server-sent events of each API. Each function yields (event name, data)."""

import json
import secrets

from . import rules
from .script import CODE_TOOL

ERROR_TYPES = {
    400: ("invalid_request_error", "INVALID_ARGUMENT"),
    401: ("authentication_error", "UNAUTHENTICATED"),
    404: ("not_found_error", "NOT_FOUND"),
    429: ("rate_limit_error", "RESOURCE_EXHAUSTED"),
}


def error_body(api, failure):
    kind, status = ERROR_TYPES.get(failure.status, ("api_error", "INTERNAL"))
    if api == "gemini":
        return {"error": {"code": failure.status, "message": failure.message, "status": status}}
    return {"type": "error", "error": {"type": kind, "message": failure.message, "code": failure.code}}


def _id(prefix):
    return f"{prefix}_{secrets.token_hex(8)}"


def _typed(kind, **data):
    return kind, {"type": kind, **data}


def anthropic(request, reply):
    usage = {"input_tokens": reply.input_tokens, "output_tokens": 1}
    message = {"id": _id("msg"), "type": "message", "role": "assistant", "model": request.body["model"]}
    yield _typed("message_start", message={**message, "content": [], "stop_reason": None, "usage": usage})
    blocks, whole = [], []

    def think():
        if reply.thought:
            signature = rules.signature(request.body, request.messages, whole, reply.thought)
            deltas = [
                {"type": "thinking_delta", "thinking": reply.thought},
                {"type": "signature_delta", "signature": signature},
            ]
            blocks.append(({"type": "thinking", "thinking": "", "signature": ""}, deltas))
            whole.append({"type": "thinking", "thinking": reply.thought, "signature": signature})

    think()
    if reply.text:
        deltas = [{"type": "text_delta", "text": piece} for piece in reply.pieces()]
        blocks.append(({"type": "text", "text": ""}, deltas))
        whole.append({"type": "text", "text": reply.text})
    for call in reply.calls:
        think()
        name, arguments = call.resolve(request)
        start = {"type": "tool_use", "id": _id("toolu"), "name": name, "input": {}}
        blocks.append((start, [{"type": "input_json_delta", "partial_json": arguments}]))
        whole.append({**start, "input": json.loads(arguments) if reply.thought else {}})
    for index, (start, deltas) in enumerate(blocks):
        yield _typed("content_block_start", index=index, content_block=start)
        for delta in deltas:
            yield _typed("content_block_delta", index=index, delta=delta)
        yield _typed("content_block_stop", index=index)
    if not (reply.breaks or reply.hangs):
        stop = "max_tokens" if reply.cut_off else "tool_use" if reply.calls else "end_turn"
        yield _typed(
            "message_delta", delta={"stop_reason": stop}, usage={"output_tokens": reply.output_tokens}
        )
        yield _typed("message_stop")


def chat(request, reply):
    head = {
        "id": _id("chat"),
        "object": "chat.completion.chunk",
        "created": 1,
        "model": request.body["model"],
    }

    def chunk(delta, finish=None):
        return None, {**head, "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}

    yield chunk({"role": "assistant"})
    for piece in reply.pieces():
        yield chunk({"content": piece})
    for index, call in enumerate(reply.calls):
        name, arguments = call.resolve(request)
        start = {
            "id": _id("call"),
            "type": "function",
            "function": {"name": name, "arguments": arguments[:5]},
        }
        yield chunk({"tool_calls": [{"index": index, **start}]})
        yield chunk({"tool_calls": [{"index": index, "function": {"arguments": arguments[5:]}}]})
    if not (reply.breaks or reply.hangs):
        yield chunk({}, "length" if reply.cut_off else "tool_calls" if reply.calls else "stop")
        usage = {"prompt_tokens": reply.input_tokens, "completion_tokens": reply.output_tokens}
        yield None, {**head, "choices": [], "usage": {**usage, "total_tokens": sum(usage.values())}}
        yield None, "[DONE]"


def responses(request, reply):
    response = {"id": _id("resp"), "object": "response", "created_at": 1, "model": request.body["model"]}
    yield _typed("response.created", response={**response, "status": "in_progress", "output": []})
    items = []

    def think():
        if reply.thought:
            items.append(item := {"type": "reasoning", "id": _id("rs"), "summary": []})
            if "reasoning.encrypted_content" in request.body.get("include", []):
                item["encrypted_content"] = rules.encrypted(request.body["model"], item["id"])

    think()
    if reply.text:
        item = {"type": "message", "id": _id("msg"), "role": "assistant", "content": []}
        yield _typed("response.output_item.added", output_index=0, item=item)
        for piece in reply.pieces():
            where = {"item_id": item["id"], "output_index": 0, "content_index": 0}
            yield _typed("response.output_text.delta", delta=piece, **where)
        items.append({**item, "content": [{"type": "output_text", "text": reply.text, "annotations": []}]})
    for call in reply.calls:
        think()
        name, arguments = call.resolve(request)
        ids = {"id": _id("fc"), "call_id": _id("call")}
        kind, field = ("custom_tool_call", "input") if name == CODE_TOOL else ("function_call", "arguments")
        items.append({"type": kind, **ids, "name": name, field: arguments})
    for index, item in enumerate(items):
        yield _typed("response.output_item.done", output_index=index, item=item)
    if not (reply.breaks or reply.hangs):
        usage = {"input_tokens": reply.input_tokens, "output_tokens": reply.output_tokens}
        usage["total_tokens"] = sum(usage.values())
        status = "incomplete" if reply.cut_off else "completed"
        yield _typed(
            f"response.{status}", response={**response, "status": status, "output": items, "usage": usage}
        )


def gemini(request, reply):
    for piece in reply.pieces():
        yield None, {"candidates": [{"content": {"role": "model", "parts": [{"text": piece}]}, "index": 0}]}
    if not (reply.breaks or reply.hangs):
        yield None, gemini_whole(request, reply, text="")


def gemini_whole(request, reply, text):
    resolved = [call.resolve(request) for call in reply.calls]
    parts = [{"functionCall": {"name": name, "args": json.loads(args)}} for name, args in resolved]
    usage = {"promptTokenCount": reply.input_tokens, "candidatesTokenCount": reply.output_tokens}
    content = {"role": "model", "parts": parts or [{"text": text}]}
    return {
        "candidates": [{"content": content, "finishReason": "STOP", "index": 0}],
        "usageMetadata": {**usage, "totalTokenCount": sum(usage.values())},
    }
