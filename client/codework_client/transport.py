"""What carries calls, and the one for any channel that stays open."""

from __future__ import annotations

import asyncio
import itertools
import time
from collections.abc import Awaitable, Callable
from typing import Any, Protocol

import msgspec

from codework_protocol.errors import CodeworkError, InvalidParams
from codework_protocol.files import path_to_wire
from codework_protocol.methods import CANCEL_REQUEST

from .errors import ConnectionFailed, ConnectionLost

OnNotification = Callable[[str, msgspec.Raw], None]
QUIET_SECONDS = 1
_TURNS_TO_NOTICE = 20
"""Of the event loop, with room to spare, from the end of a socket to the end of its listener."""


class Message(msgspec.Struct):
    id: int | None = None
    result: msgspec.Raw = msgspec.Raw(b"null")
    error: dict[str, Any] | None = None
    method: str | None = None
    params: msgspec.Raw = msgspec.Raw(b"null")

    def outcome(self) -> msgspec.Raw:
        if self.error is not None:
            raise CodeworkError.from_wire(self.error)
        return self.result


decode_message = msgspec.json.Decoder(Message).decode


def encode_request(request_id: int | None, method: str, params: Any) -> bytes:
    request = {"jsonrpc": "2.0", "method": method, "params": params}
    try:
        return msgspec.json.encode(request if request_id is None else {**request, "id": request_id})
    except UnicodeEncodeError as error:
        shown = path_to_wire(error.object[max(0, error.start - 20) : error.end + 20])
        raise InvalidParams(f"A param of {method} is not valid Unicode, near {shown!a}.") from None


class Transport(Protocol):
    duplex: bool
    """Whether notifications arrive."""
    reconnects: bool
    on_notification: OnNotification | None

    async def request(self, method: str, params: Any) -> msgspec.Raw:
        """Sends it once. Raises `ConnectionFailed` only if it is certain that nothing was sent."""

    async def close(self) -> None: ...


class Channel(Protocol):
    async def send(self, message: bytes) -> None:
        """Raises `ConnectionLost`."""

    async def receive(self) -> bytes | None:
        """None at the end. It may raise a `CodeworkError` that says why the channel ended."""

    async def close(self) -> None: ...


class DuplexTransport:
    duplex = True

    def __init__(self, open_channel: Callable[[], Awaitable[Channel]], reconnects: bool) -> None:
        self.reconnects = reconnects
        self.on_notification: OnNotification | None = None
        self._open_channel = open_channel
        self._link: tuple[Channel, asyncio.Task[None]] | None = None
        self._opening = asyncio.Lock()
        self._closed = False
        self._why_closed = "The connection to the daemon is closed."
        self._heard_at = time.monotonic()
        self._ids = itertools.count(1)
        self._pending: dict[int, tuple[asyncio.Future[Message], int]] = {}

    async def open(self) -> Channel:
        if self._link is None or self._link[1].done():
            async with self._opening:
                if self._closed or (self._link is not None and not self.reconnects):
                    raise ConnectionFailed(self._why_closed)
                if self._link is None or self._link[1].done():
                    if self._link is not None:
                        await self._link[0].close()
                    channel = await self._open_channel()
                    self._link = channel, asyncio.create_task(self._listen(channel))
        return self._link[0]

    async def request(self, method: str, params: Any) -> msgspec.Raw:
        request_id = next(self._ids)
        data = encode_request(request_id, method, params)
        if time.monotonic() - self._heard_at > QUIET_SECONDS:
            # A program that blocked its loop has yet to notice that it was hung up on.
            for _ in range(_TURNS_TO_NOTICE):
                await asyncio.sleep(0)
        channel = await self.open()
        answer: asyncio.Future[Message] = asyncio.get_running_loop().create_future()
        self._pending[request_id] = answer, len(data)
        try:
            await channel.send(data)
            return (await answer).outcome()
        except asyncio.CancelledError:
            try:
                await channel.send(encode_request(None, CANCEL_REQUEST.name, {"id": request_id}))
            except ConnectionLost:
                pass
            raise
        finally:
            del self._pending[request_id]

    async def _listen(self, channel: Channel) -> None:
        failure: CodeworkError = ConnectionLost()
        try:
            while (data := await channel.receive()) is not None:
                self._heard_at = time.monotonic()
                self._deliver(decode_message(data))
        except CodeworkError as error:
            failure = error
            if isinstance(error, ConnectionFailed):
                self._why_closed = error.message
        except msgspec.DecodeError as error:
            failure = ConnectionLost(f"The daemon's answer is not JSON-RPC: {error}.")
        finally:
            for answer, _ in self._pending.values():
                if not answer.done():
                    answer.set_exception(failure)
                    answer.exception()  # Seen: its caller may be failing in `send` instead.

    def _deliver(self, message: Message) -> None:
        if message.method is not None:
            if self.on_notification is not None:
                self.on_notification(message.method, message.params)
            return
        waiting = (
            {key: value for key, value in self._pending.items() if not value[0].done()}
            if message.id is None
            else {}
        )
        # An error without an id is about a request that the daemon would not even read: the largest.
        request_id = max(waiting, key=lambda key: waiting[key][1]) if waiting else message.id
        if request_id in self._pending and not (answer := self._pending[request_id][0]).done():
            answer.set_result(message)

    async def close(self) -> None:
        self._closed = True
        if self._link is not None:
            channel, listener = self._link
            listener.cancel()
            await asyncio.wait([listener])
            await channel.close()
