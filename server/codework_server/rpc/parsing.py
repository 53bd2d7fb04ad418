"""Turns a message into values, unless they would take too much memory or hold up the loop."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from typing import Any

import msgspec

from codework_protocol.errors import CodeworkError, InvalidRequest, LimitExceeded, Overloaded, ParseError
from codework_protocol.server import ServerLimits

from ..in_flight import COPIES, SMALL, Claim
from ..slices import SLICE
from .envelope import Message, RequestId, failure, id_of, too_large

_VALUE_BYTES = 80
"""About what an empty list, a short string or an object's member takes once it is decoded."""

_decode = msgspec.json.Decoder().decode


class Refused(Exception):
    """A message that cannot be served at all."""

    def __init__(self, answer: bytes) -> None:
        """The answer is empty if the message held only notifications."""
        self.answer = answer


class Head(msgspec.Struct):
    """A request or an answer, with all but its id skipped."""

    id: msgspec.Raw = msgspec.Raw()


async def decode(data: Message, limits: ServerLimits, claim: Claim | None = None) -> Any:
    """Raises `Refused`. A large message first waits until the claim can hold what it will turn into."""
    if len(data) > limits.request_bytes:
        raise Refused(failure(None, too_large(limits)))
    if len(data) > min(SMALL, limits.json_values):
        values = await count_values(data, limits.json_values)
        if values > limits.json_values:
            raise Refused(failure(_single_id(data), _too_many(limits)))
        if claim is not None:
            try:
                await claim.admit(COPIES * len(data) + _VALUE_BYTES * values)
            except Overloaded as error:
                raise Refused(_refuse_each(data, error, limits)) from None
    elif claim is not None:
        claim.close()
    try:
        message = _parse(data, limits)
    except CodeworkError as error:
        raise Refused(failure(None, error)) from None
    if len(data) > 2 * limits.json_depth and await _deeper_than(message, limits.json_depth):
        raise Refused(failure(id_of(message), _too_deep(limits)))
    return message


async def count_values(data: Message, most: int) -> int:
    """The commas, colons and opening brackets outside strings. It stops once they are more than `most`."""
    count, in_string, start = 0, False, 0
    while start < len(data) and count <= most:
        if start:
            await asyncio.sleep(0)
        piece = bytes(data[start : start + SLICE])
        start += SLICE
        if piece.endswith(b"\\") and (len(piece) - len(piece.rstrip(b"\\"))) % 2:
            start += 1  # What it escapes.
        if in_string and b'"' not in piece:
            continue
        if b"\\" in piece:
            piece = piece.replace(b"\\\\", b"").replace(b'\\"', b"")
        parts = piece.split(b'"')
        outside = b"".join(parts[in_string::2])
        count += len(outside) - len(outside.translate(None, b",:[{"))
        in_string ^= not len(parts) % 2
    return count


def _parse(data: Message, limits: ServerLimits) -> Any:
    try:
        message = _decode(data)
    except RecursionError:
        raise _too_deep(limits) from None
    except UnicodeDecodeError:
        raise ParseError("Parse error: the message is not UTF-8.") from None
    except msgspec.DecodeError as error:
        raise ParseError(f"Parse error: {error}.") from None
    if isinstance(message, list):
        if not message:
            raise InvalidRequest("Invalid Request: a batch cannot be empty.")
        if len(message) > limits.batch_size:
            raise LimitExceeded(
                f"The batch has more requests than the limit `batchSize`, {limits.batch_size}. Split it.",
                limit="batchSize",
            )
    return message


async def _deeper_than(message: Any, depth: int) -> bool:
    level = [message] if type(message) in (dict, list) else []
    for _ in range(depth):
        if not level:
            break
        if len(level) > SMALL:
            await asyncio.sleep(0)
        members = (each.values() if type(each) is dict else each for each in level)
        level = [child for children in members for child in children if type(child) in (dict, list)]
    return bool(level)


def _too_deep(limits: ServerLimits) -> LimitExceeded:
    message = f"The request is nested deeper than the limit `jsonDepth`, {limits.json_depth}."
    return LimitExceeded(message, limit="jsonDepth")


def _too_many(limits: ServerLimits) -> LimitExceeded:
    return LimitExceeded(
        f"The request has more values than the limit `jsonValues`, {limits.json_values}. Send it in parts.",
        limit="jsonValues",
    )


# Refusing a message without decoding it


def _id(head: Head) -> RequestId:
    return id_of({"id": _decode(head.id)}) if 0 < len(head.id) <= SMALL else None


def _single_id(data: Message) -> RequestId:
    with suppress(ValueError, RecursionError, msgspec.DecodeError):
        return _id(msgspec.json.decode(data, type=Head))
    return None


def _refuse_each(data: Message, error: CodeworkError, limits: ServerLimits) -> bytes:
    with suppress(ValueError, RecursionError, msgspec.DecodeError):
        heads = msgspec.json.decode(data, type=Head | list[Head])
        if isinstance(heads, Head):
            return failure(_id(heads), error) if heads.id else b""
        if len(heads) <= limits.batch_size:
            joined = b",".join(failure(_id(head), error) for head in heads if head.id)
            return joined and b"[%b]" % joined
    return failure(None, error)
