"""`codework serve --stdio` with a daemon to call: passes messages to it and back, unchanged."""

from __future__ import annotations

import asyncio
from collections import Counter
from typing import Any

import msgspec

from codework_client.address import Address
from codework_client.errors import ConnectionLost
from codework_client.websocket import WebSocketChannel
from codework_protocol.errors import CodeworkError
from codework_protocol.racing import first_of

from ..config import Config
from ..rpc import envelope, parsing
from ..rpc.stdio import Stdio


async def relay(address: Address, config: Config, stop: asyncio.Event) -> None:
    await _Relay(address, config).run(stop)


class _Relay:
    """If the daemon restarts, the calls in flight fail and the next message connects again."""

    def __init__(self, address: Address, config: Config) -> None:
        self._address, self._limits = address, config.limits
        self._stdio = Stdio(config.limits)
        self._turn = asyncio.Lock()
        self._awaited: Counter[envelope.RequestId] = Counter()
        self._answered = asyncio.Event()
        self._link: tuple[WebSocketChannel, asyncio.Task[None]] | None = None

    async def run(self, stop: asyncio.Event) -> None:
        await self._channel()
        try:
            await first_of(self._forward(), stop.wait(), self._stdio.peer_gone)
        finally:
            await self._disconnect()

    async def _channel(self) -> WebSocketChannel:
        if self._link is None or self._link[1].done():
            await self._disconnect()
            channel = await WebSocketChannel.open(self._address)
            self._link = channel, asyncio.create_task(self._return(channel))
        return self._link[0]

    async def _disconnect(self) -> None:
        if self._link is not None:
            (channel, task), self._link = self._link, None
            task.cancel()
            await asyncio.wait([task])
            await channel.close()

    async def _forward(self) -> None:
        async for message in self._stdio.messages():
            try:
                if isinstance(message, CodeworkError):
                    raise parsing.Refused(envelope.failure(None, message))
                self._awaited.update(_expected(await parsing.decode(message, self._limits)))
                await (await self._channel()).send(message)
            except parsing.Refused as refusal:
                await self._write(refusal.answer)
            except CodeworkError as error:
                await self._fail_awaited(error)
        while self._awaited:
            self._answered.clear()
            await self._answered.wait()

    async def _return(self, channel: WebSocketChannel) -> None:
        while (message := await channel.receive()) is not None:
            await self._write(message)
            heads = _members(msgspec.json.decode(message, type=parsing.Head | list[parsing.Head]))
            self._awaited -= Counter(msgspec.json.decode(each.id) for each in heads if each.id)
            self._answered.set()
        await self._fail_awaited(ConnectionLost())

    async def _fail_awaited(self, error: CodeworkError) -> None:
        for request_id in list(self._awaited.elements()):
            await self._write(envelope.failure(request_id, error))
            self._awaited -= Counter([request_id])
        self._answered.set()

    async def _write(self, message: bytes) -> None:
        try:
            async with self._turn:
                await self._stdio.send(message)
        except ConnectionError:
            pass  # `peer_gone` ends the relay.


def _members(message: Any) -> list[Any]:
    return message if isinstance(message, list) else [message]


def _expected(message: Any) -> list[envelope.RequestId]:
    return [envelope.id_of(each) for each in _members(message) if envelope.fault(each) or "id" in each]
