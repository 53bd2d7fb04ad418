"""The JSON-RPC 2.0 envelope: what is a request, and how a response is written."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, cast

import msgspec

from codework_protocol.errors import CodeworkError, LimitExceeded
from codework_protocol.files import path_to_wire
from codework_protocol.server import ServerLimits

from ..slices import SLICE, in_slices

RequestId = str | int | float | None
Message = bytes | bytearray

_MESSAGE_END = 32 * 1024

_encode = msgspec.json.Encoder().encode


def too_large(limits: ServerLimits) -> LimitExceeded:
    return LimitExceeded(
        f"The request is larger than the limit `requestBytes`, {limits.request_bytes}. Send it in parts.",
        limit="requestBytes",
    )


def fault(request: Any) -> str | None:
    """Why a decoded value is not a request."""
    if type(request) is not dict:
        return "a request is an object"
    if request.get("jsonrpc") != "2.0":
        return '`jsonrpc` must be "2.0"'
    if type(request.get("method")) is not str:
        return "`method` must be a string"
    if "params" in request and type(request["params"]) not in (dict, list):
        return "`params` must be an object or an array"
    if not _is_id(request.get("id")):
        return "`id` must be a string, a number or null"
    return None


def _is_id(value: Any) -> bool:
    return value is None or type(value) in (str, int, float)


def id_of(request: Any) -> RequestId:
    """The id of a request, even of an invalid one, as far as it can be told."""
    found = request.get("id") if type(request) is dict else None
    return found if _is_id(found) else None


async def success(request_id: RequestId, result: Any, grown: Callable[[int], object] = int) -> Message:
    """`grown` is told the size of a long answer as it is written, and may raise."""
    if isinstance(result, msgspec.Struct) and any(map(_is_long, msgspec.structs.astuple(result))):
        return await _long_success(request_id, msgspec.to_builtins(result), grown)
    return _to_json({"jsonrpc": "2.0", "id": request_id, "result": result})


def _is_long(value: object) -> bool:
    return type(value) is str and len(value) > SLICE


async def _long_success(
    request_id: RequestId, fields: dict[str, Any], grown: Callable[[int], object]
) -> Message:
    """Escaping a command's largest output in one go, or even copying it, would hold up the loop."""
    message = bytearray(b'{"jsonrpc":"2.0","id":%b,"result":{' % _to_json(request_id))

    def add_escaped(piece: str) -> None:
        message.extend(_to_json(piece)[1:-1])
        grown(len(message))

    for name, value in fields.items():
        message += _to_json(name) + b":"
        if _is_long(value):
            message += b'"'
            await in_slices(add_escaped, value)
            message += b'",'
        else:
            message += _to_json(value) + b","
    message[-1:] = b"}}"
    return message


async def joined(answers: list[Message | None]) -> Message | None:
    """The answer to a batch. It empties the list as it goes, so that nothing is held twice."""
    message = bytearray(b"[")
    answers.reverse()
    while answers:
        if answer := answers.pop():
            await in_slices(message.extend, cast(bytes, memoryview(answer)))
            message += b","
    message[-1:] = b"]"
    return message if len(message) > 1 else None


def failure(request_id: RequestId, error: CodeworkError) -> bytes:
    wire = error.to_wire()
    if len(error.message) > 2 * _MESSAGE_END:  # It quotes something from the request.
        wire["message"] = f"{error.message[:_MESSAGE_END]} [...] {error.message[-_MESSAGE_END:]}"
    return _to_json({"jsonrpc": "2.0", "id": request_id, "error": wire})


def notification(method: str, params: Any) -> bytes:
    return _to_json({"jsonrpc": "2.0", "method": method, "params": params})


def _to_json(message: object) -> bytes:
    try:
        return _encode(message)
    except UnicodeEncodeError:
        return _encode(_printable(msgspec.to_builtins(message)))


def _printable(value: Any) -> Any:
    """A name that is not UTF-8 can turn up in any message."""
    if isinstance(value, str):
        return path_to_wire(value).encode("utf-8", "replace").decode()
    if isinstance(value, dict):
        return {_printable(key): _printable(each) for key, each in value.items()}
    return [_printable(each) for each in value] if isinstance(value, list | tuple) else value
