"""One end of an HTTP/1.1 connection, with h11 for the protocol."""

from __future__ import annotations

import asyncio
import json
from collections.abc import AsyncIterator, Iterable
from contextlib import suppress
from http import HTTPStatus

import h11

from .chunks import remaining_chunks
from .wires import Unread, Wire

Headers = list[tuple[bytes, bytes]]

LONG_BODY = 8 << 20
_HEAD_BYTES = 128 << 10
_DRAIN_SECONDS = 2


class Answer(Exception):
    """The gateway answers the request itself."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Peer:
    def __init__(self, wire: Wire, role: type[h11.CLIENT] | type[h11.SERVER]) -> None:
        """`role` is the gateway's."""
        self.http = h11.Connection(role, _HEAD_BYTES)
        self._wire = wire
        self._reading: asyncio.Task[bytes] | None = None

    async def receive(self) -> object:
        while (event := self.http.next_event()) is h11.NEED_DATA:
            data = await (self._reading or self._wire.read())
            self._reading = None
            self.http.receive_data(data)
        return event

    async def body(self, length: int) -> AsyncIterator[bytes]:
        """A long one goes round h11, which copies each byte three times. The connection is then used up."""
        if length < LONG_BODY:
            passed = 0
            while isinstance(event := await self.receive(), h11.Data):
                yield event.data
                passed += len(event.data)
                if event.chunk_end and passed >= LONG_BODY:
                    async for data in remaining_chunks(self.switched()):
                        yield data
                    break
            return
        wire = self.switched()
        while length:
            if not (data := (await wire.read())[:length]):
                raise ConnectionResetError
            length -= len(data)
            yield data

    async def send(self, *events: h11.Event) -> None:
        if data := b"".join([self.http.send(event) or b"" for event in events]):
            await self._wire.write(data)

    def read_ahead(self) -> asyncio.Task[bytes]:
        """While it owes nothing, this is how its leaving is noticed."""
        if self._reading is None:
            self._reading = asyncio.create_task(self._read_or_end())
        return self._reading

    async def _read_or_end(self) -> bytes:
        try:
            return await self._wire.read()
        except OSError:
            return b""

    def next_cycle(self) -> bool:
        """Whether the connection can carry another request."""
        if self.http.our_state is h11.DONE and self.http.their_state is h11.DONE:
            self.http.start_next_cycle()
            return True
        return False

    def switched(self) -> Wire:
        """The connection once it no longer speaks HTTP."""
        return Unread(self.http.trailing_data[0], self._wire)

    async def answer(self, answer: Answer, with_body: bool) -> None:
        """In the shape of a model API's error, which agents show to their user."""
        status = HTTPStatus(answer.status)
        error = {"type": "codework_gateway", "code": answer.status, "message": str(answer)}
        body = json.dumps({"type": "error", "error": error}).encode() + b"\n"
        headers = [("Content-Type", "application/json"), ("Content-Length", str(len(body)))]
        headers += [("Connection", "close")]
        # After a CONNECT, clients show the status line at most.
        reason = f"{status.phrase}: {answer}".encode("ascii", "replace")
        head = h11.Response(status_code=status, headers=headers, reason=b" ".join(reason.split()))
        await self.send(head, *[h11.Data(body)] * with_body)
        self._wire.end()
        # Closing with unread input would reset the connection, and the answer with it.
        with suppress(TimeoutError):
            async with asyncio.timeout(_DRAIN_SECONDS):
                await self.let_go()
                while await self._wire.read():
                    pass

    async def let_go(self) -> None:
        """Before its socket is closed."""
        if reading := self._reading:
            self._reading = None
            reading.cancel()
            await asyncio.wait([reading])


def header(headers: Iterable[tuple[bytes, bytes]], name: bytes) -> bytes:
    return b",".join(value for each, value in headers if each.lower() == name)


def without(headers: Iterable[tuple[bytes, bytes]], *names: bytes) -> Headers:
    return [(name, value) for name, value in headers if name.lower() not in names]
