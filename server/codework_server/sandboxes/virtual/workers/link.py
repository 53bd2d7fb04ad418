"""Messages over the socket between the daemon and a worker. Each is a pickled tuple behind its length."""

from __future__ import annotations

import asyncio
import mmap
import pickle
import struct
from collections.abc import Callable
from typing import Any, cast

Message = tuple[Any, ...]

_LENGTH = struct.Struct("<Q")
_BUFFER_BYTES = 2 * 1024 * 1024
_MOST_JOINED = 256 * 1024
"""Copying a longer part costs more than writing it by itself."""


class _Parts(list[bytes]):
    """As a file for `pickle`, it is handed large content as it is, where `dumps` would copy that."""

    def write(self, part: bytes, /) -> None:
        self.append(bytes(part))


class Link(asyncio.BufferedProtocol):
    def __init__(self, on_message: Callable[[Message], None], on_end: Callable[[], None]) -> None:
        self._on_message, self._on_end = on_message, on_end
        self._transport: asyncio.Transport | None = None
        self._unsent: list[bytes] = []
        self._usual = self._buffer = memoryview(mmap.mmap(-1, _BUFFER_BYTES, mmap.MAP_PRIVATE))
        self._filled = 0
        self.heard = False
        """Set whenever bytes arrive."""

    def hold(self, *message: Any) -> None:
        """Queues a message to go out in one write with the next that is sent."""
        parts = _Parts()
        pickle.dump(message, parts, pickle.HIGHEST_PROTOCOL)
        self._unsent += (_LENGTH.pack(sum(map(len, parts))), *parts)

    def send(self, *message: Any) -> None:
        self.hold(*message)
        self.flush()

    def flush(self) -> None:
        if self._transport is None or not self._unsent:
            return
        parts, self._unsent = self._unsent, []
        for part in parts if max(map(len, parts)) > _MOST_JOINED else (b"".join(parts),):
            if not self._transport.is_closing():
                self._transport.write(memoryview(part))

    def abort(self) -> None:
        if self._transport is not None:
            self._transport.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self.flush()

    def connection_lost(self, error: Exception | None) -> None:
        self._on_end()

    def eof_received(self) -> None:
        self.abort()

    def get_buffer(self, sizehint: int) -> memoryview:
        return self._buffer[self._filled :]

    def buffer_updated(self, nbytes: int) -> None:
        self.heard = True
        buffer, filled, start, needed = self._buffer, self._filled + nbytes, 0, 0
        while filled - start >= _LENGTH.size:
            body = start + _LENGTH.size
            end = body + _LENGTH.unpack_from(buffer, start)[0]
            if end > filled:
                needed = end - start
                break
            self._on_message(pickle.loads(buffer[body:end]))
            start = end
        self._filled = filled - start
        if start or needed > len(buffer):
            self._buffer = self._usual if needed <= _BUFFER_BYTES else memoryview(bytearray(needed))
            self._buffer[: self._filled] = buffer[start:filled]
