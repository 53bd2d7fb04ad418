"""The streams of an engine exec, on the event loop."""

from __future__ import annotations

import asyncio
import socket
import struct
from dataclasses import dataclass

from ....interface import Output
from .connection import Engine, Refused

HEADER = struct.Struct(">BxxxL")
PIECE = 1 << 18
EXIT_POLLS = 100


@dataclass(frozen=True, slots=True)
class Exec:
    engine: Engine
    id: str
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter


async def start_exec(engine: Engine, container: str, argv: list[str], user: str, tty: bool) -> Exec:
    made = await engine.call(
        lambda api: api.exec_create(container, argv, stdin=True, tty=tty, user=user, workdir="/")
    )
    reader, writer = await engine.upgrade(f"/exec/{made['Id']}/start", {"Tty": tty, "Detach": False})
    return Exec(engine, made["Id"], reader, writer)


async def attach(engine: Engine, container: str, farewell: str) -> AttachedChannel:
    """To the container's own streams, before it starts."""
    path = f"/containers/{container}/attach?stream=1&stdin=1&stdout=1&stderr=1"
    return AttachedChannel(Exec(engine, container, *await engine.upgrade(path)), farewell)


class ExecChannel:
    """Without a terminal, the engine sends stdout and stderr in frames."""

    def __init__(self, started: Exec) -> None:
        self._reader, self._writer = started.reader, started.writer
        self._open = True

    async def read(self) -> Output | None:
        try:
            stream, size = HEADER.unpack(await self._reader.readexactly(HEADER.size))
            return Output("stdout" if stream == 1 else "stderr", await self._reader.readexactly(size))
        except (asyncio.IncompleteReadError, OSError):
            return None

    def write(self, data: bytes) -> None:
        if self._open and not self._writer.is_closing():
            self._writer.write(data)

    async def drain(self) -> None:
        try:
            await self._writer.drain()
        except OSError:
            pass  # The next read tells of it.

    def end_input(self) -> None:
        self._open = False
        try:
            if self._writer.can_write_eof():
                self._writer.write_eof()
            elif connection := self._writer.get_extra_info("socket"):
                # asyncio cannot half close TLS, and the engine takes the end of the stream below for that.
                connection.shutdown(socket.SHUT_WR)
        except OSError:
            pass  # It has ended already.

    def close(self) -> None:
        self._writer.transport.abort()


class AttachedChannel(ExecChannel):
    """The container's streams outlast the program, so its end is marked by a farewell on stderr."""

    def __init__(self, started: Exec, farewell: str) -> None:
        super().__init__(started)
        self._farewell = farewell.encode()
        self._recent = b""
        self._ended = False

    async def read(self) -> Output | None:
        output = None if self._ended else await super().read()
        if output and output.stream == "stderr":
            recent = self._recent + output.data
            self._recent, self._ended = recent[-len(self._farewell) :], self._farewell in recent
            return Output("stderr", output.data.replace(self._farewell, b""))
        return output


class ExecTerminal:
    def __init__(self, started: Exec) -> None:
        self._exec = started
        self._input = ExecChannel(started)

    async def read(self) -> bytes:
        try:
            return await self._exec.reader.read(PIECE)
        except OSError:
            return b""

    async def write(self, data: bytes) -> None:
        self._input.write(data)
        await self._input.drain()

    async def resize(self, rows: int, columns: int) -> None:
        try:
            await self._exec.engine.call(lambda api: api.exec_resize(self._exec.id, rows, columns))
        except Refused:
            pass  # The process has just ended.

    async def close(self) -> int:
        try:
            for _ in range(EXIT_POLLS):
                state = await self._exec.engine.call(lambda api: api.exec_inspect(self._exec.id))
                if not state["Running"]:
                    return int(state["ExitCode"] or 0)
                await asyncio.sleep(0.05)
        except Refused:
            pass  # The container is gone.
        finally:
            self._input.close()
        return 137
