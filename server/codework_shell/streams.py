"""What a descriptor points to. One `Stream` is one open file description, shared by its duplicates."""

from __future__ import annotations

import asyncio
import errno
import os
import stat
from collections import deque
from collections.abc import Awaitable, Callable, Iterator
from typing import Self

from .errors import SIGPIPE, Signalled
from .runtime import Task, charge, current, park, require_text, tick, wait
from .stat import Stat
from .tuning import step

CHUNK = step(64 * 1024, tiny=7)
"""How much is read at a time."""
FILE_CHUNK = 64 * 1024
"""The size of the pieces in which a file is kept. Stored trees depend on it."""
PIPE_BYTES = 128 * 1024
_LINE_BYTES = step(512)
_PIPE_STAT = Stat(stat.S_IFIFO | 0o600)


def os_error(code: int, path: str | None = None) -> OSError:
    return OSError(code, os.strerror(code), path)


class Stream:
    """Closed when its last holder closes it: `retain` adds a holder."""

    __slots__ = ("_holders",)

    def __init__(self) -> None:
        self._holders = 1

    def read(self, size: int = CHUNK) -> bytes:
        """Waits for at least one byte and returns at most `size`; nothing means the end."""
        raise os_error(errno.EBADF)

    def read_fully(self, size: int) -> bytes:
        """Returns less than `size` only at the end, however the bytes arrive."""
        data = b""
        while len(data) < size and (more := self.read(size - len(data))):
            data += more
        return data

    def unread(self, data: bytes) -> None:
        """Gives back the end of what was just read, for the next reader."""

    def read_until(self, end: bytes) -> bytes:
        """Like `read`, but stops after the byte `end`, and leaves the rest for the next reader."""
        data = self.read(_LINE_BYTES)
        cut = data.find(end) + 1
        if 0 < cut < len(data):
            self.unread(data[cut:])
            return data[:cut]
        return data

    def write(self, data: bytes) -> None:
        raise os_error(errno.EBADF)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        raise os_error(errno.ESPIPE)

    def ready(self) -> bool:
        """Whether `read` would return without waiting."""
        return True

    def broken(self) -> bool:
        """Whether this is a pipe whose reader has gone."""
        return False

    def stat(self) -> Stat:
        return _PIPE_STAT

    def reopen(self, access: int, how: str) -> Stream:
        """What opening `/dev/fd/N` gives. `access` and `how` are as in `Files.open`."""
        return self.retain()

    def retain(self) -> Self:
        self._holders += 1
        return self

    def close(self) -> None:
        self._holders -= 1
        if not self._holders:
            self._closed()

    def _closed(self) -> None:
        """The last holder has gone."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def chunks(self) -> Iterator[bytes]:
        while data := self.read():
            yield data
            tick()

    def read_all(self) -> bytes:
        """The rest of the stream, charged to the shell's memory."""
        parts, size = [], 0
        for data in self.chunks():
            charge(len(data))
            size += len(data)
            require_text(size, "input")
            parts.append(data)
        return b"".join(parts)


CLOSED = Stream()
"""Stands for a descriptor that is not open."""


class Source(Stream):
    """Bytes that are there already: a here-document, or the stdin of an exec."""

    __slots__ = ("_data", "_offset")

    def __init__(self, data: bytes) -> None:
        self._holders = 1
        self._data = data
        self._offset = 0

    def read(self, size: int = CHUNK) -> bytes:
        data = self._data[self._offset : self._offset + size]
        self._offset += len(data)
        return data

    def unread(self, data: bytes) -> None:
        self._offset -= len(data)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._offset = max(0, offset + (0, self._offset, len(self._data))[whence])
        return self._offset


class Collector(Stream):
    """Keeps all that is written, charged to the shell's memory."""

    __slots__ = ("_parts",)

    def __init__(self) -> None:
        self._holders = 1
        self._parts: list[bytes] = []

    def write(self, data: bytes) -> None:
        charge(len(data))
        self._parts.append(data)

    def value(self) -> bytes:
        return b"".join(self._parts)


class Fed(Stream):
    """The stdin of a background process, which comes from outside piece by piece."""

    __slots__ = ("_coming", "_data", "_ended", "_feed")

    def __init__(self, feed: Callable[[], Awaitable[bytes]]) -> None:
        self._holders = 1
        self._feed = feed
        self._data, self._ended = b"", False
        self._coming: asyncio.Future[bytes] | None = None

    def read(self, size: int = CHUNK) -> bytes:
        while not self.ready():
            assert self._coming is not None
            # A reader that is stopped, as by `read -t`, must leave the piece for the next.
            wait(asyncio.shield(self._coming))
        data, self._data = self._data[:size], self._data[size:]
        return data

    def unread(self, data: bytes) -> None:
        self._data = data + self._data

    def ready(self) -> bool:
        if self._coming is not None and self._coming.done():
            piece, self._coming = self._coming.result(), None
            self._data, self._ended = self._data + piece, not piece
        if self._data or self._ended:
            return True
        self._coming = self._coming or asyncio.ensure_future(self._feed())
        return False


class Capture(Stream):
    """The stdout or stderr of an exec: keeps what fits in the limit, and tells a listener of all."""

    __slots__ = ("_data", "_room", "listener", "truncated")

    def __init__(self, limit: int, listener: Callable[[bytes], None] | None = None) -> None:
        self._holders = 1
        self._data = bytearray()
        self._room = limit
        self.listener = listener
        self.truncated = False

    def write(self, data: bytes) -> None:
        if self.listener and data:
            self.listener(data)
        if len(data) > self._room:
            data, self.truncated = data[: self._room], True
        self._room -= len(data)
        self._data += data

    def take(self) -> bytes:
        """Returns what was kept. Whatever is written later is dropped."""
        data, self._data, self._room, self.listener = self._data, bytearray(), 0, None
        return bytes(data)


class Pipe:
    __slots__ = ("_meetings", "parts", "readers", "size", "waiting", "writers")

    def __init__(self) -> None:
        self.parts: deque[bytes] = deque()
        self.size = 0
        self.readers = self.writers = self._meetings = 0
        self.waiting: list[Task] = []

    def meet(self) -> None:
        """Waits until there is both a reader and a writer, even if only for a moment."""
        before = self._meetings
        if self.readers and self.writers:
            self._meetings += 1
            self.wake()
        while self._meetings == before:
            self.wait()

    def wait(self) -> None:
        self.waiting.append(current())
        park()

    def wake(self) -> None:
        for task in self.waiting:
            task.wake()
        self.waiting.clear()


class PipeReader(Stream):
    __slots__ = ("_pipe",)

    def __init__(self, shared: Pipe) -> None:
        self._holders = 1
        self._pipe = shared
        shared.readers += 1

    def read(self, size: int = CHUNK) -> bytes:
        shared = self._pipe
        parts = shared.parts
        while not parts:
            if not shared.writers:
                return b""
            shared.wait()
        data = parts.popleft()
        if len(data) > size:
            parts.appendleft(data[size:])
            data = data[:size]
        elif parts and len(data) + len(parts[0]) <= size:
            # Many small writes make one large read.
            taken, total = [data], len(data)
            while parts and total + len(parts[0]) <= size:
                total += len(parts[0])
                taken.append(parts.popleft())
            data = b"".join(taken)
        shared.size -= len(data)
        if shared.waiting and shared.size < PIPE_BYTES:
            shared.wake()
        return data

    def read_until(self, end: bytes) -> bytes:
        shared = self._pipe
        parts = shared.parts
        if not parts:
            return super().read_until(end)
        data = parts.popleft()
        if len(data) > _LINE_BYTES:
            # Cut up once, so that taking a line does not copy all the others.
            starts = range(_LINE_BYTES, len(data), _LINE_BYTES)
            parts.extendleft(data[start : start + _LINE_BYTES] for start in reversed(starts))
            data = data[:_LINE_BYTES]
        cut = data.find(end) + 1
        if 0 < cut < len(data):
            parts.appendleft(data[cut:])
            data = data[:cut]
        shared.size -= len(data)
        if shared.waiting and shared.size < PIPE_BYTES:
            shared.wake()
        return data

    def unread(self, data: bytes) -> None:
        if data:
            self._pipe.parts.appendleft(data)
            self._pipe.size += len(data)

    def ready(self) -> bool:
        return bool(self._pipe.parts) or not self._pipe.writers

    def reopen(self, access: int, how: str) -> Stream:
        return PipeEnds(self._pipe, access)

    def _closed(self) -> None:
        self._pipe.readers -= 1
        self._pipe.wake()


class PipeWriter(Stream):
    __slots__ = ("_pipe",)

    def __init__(self, shared: Pipe) -> None:
        self._holders = 1
        self._pipe = shared
        shared.writers += 1

    def write(self, data: bytes) -> None:
        shared = self._pipe
        for start in range(0, len(data), CHUNK):
            while shared.readers and shared.size >= PIPE_BYTES:
                shared.wait()
            if not shared.readers:
                raise Signalled(SIGPIPE)
            part = data[start : start + CHUNK]
            shared.parts.append(part)
            shared.size += len(part)
            if shared.waiting:
                shared.wake()

    def broken(self) -> bool:
        return not self._pipe.readers

    def reopen(self, access: int, how: str) -> Stream:
        return PipeEnds(self._pipe, access)

    def _closed(self) -> None:
        self._pipe.writers -= 1
        self._pipe.wake()


class PipeEnds(Stream):
    """A pipe that is opened by a path: for reading, for writing, or for both."""

    __slots__ = ("_pipe", "_reader", "_writer")

    def __init__(self, shared: Pipe, access: int) -> None:
        self._holders = 1
        self._pipe = shared
        self._reader = PipeReader(shared) if access & stat.S_IRUSR else Stream()
        self._writer = PipeWriter(shared) if access & stat.S_IWUSR else Stream()

    def read(self, size: int = CHUNK) -> bytes:
        return self._reader.read(size)

    def unread(self, data: bytes) -> None:
        self._reader.unread(data)

    def ready(self) -> bool:
        return self._reader.ready()

    def write(self, data: bytes) -> None:
        self._writer.write(data)

    def broken(self) -> bool:
        return self._writer.broken()

    def read_until(self, end: bytes) -> bytes:
        return self._reader.read_until(end)

    def reopen(self, access: int, how: str) -> Stream:
        return PipeEnds(self._pipe, access)

    def _closed(self) -> None:
        self._reader.close()
        self._writer.close()


def filled_pipe(data: bytes) -> PipeReader:
    """A pipe whose writer has left at most `CHUNK` bytes, and gone."""
    reader = PipeReader(Pipe())
    reader.unread(data)
    return reader


def pipe() -> tuple[PipeReader, PipeWriter]:
    """A bounded pipe. Writing to it once the reader has gone raises `Signalled(SIGPIPE)`."""
    shared = Pipe()
    return PipeReader(shared), PipeWriter(shared)
