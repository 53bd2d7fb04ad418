"""Runs scripts inside one sandbox, any number at once, on a pool of held shells."""

from __future__ import annotations

import asyncio
import hashlib
import io
import secrets
from dataclasses import dataclass
from typing import IO

from codework_protocol.errors import SandboxFailed, TimedOut

from ...interface import StreamName
from .held import ARGV, Ending, Job, Shell, ShellLost
from .transport import Transport

IDLE_SHELLS = 4
MESSAGE_BYTES = 16_384
REPLY_BYTES = 512 << 20
"""A sandbox decides what its programs answer, so nothing that comes from one is unbounded."""


@dataclass(frozen=True, slots=True)
class Reply:
    code: int
    stdout: bytes
    message: str
    """The end of stderr."""


class Shells:
    def __init__(self, transport: Transport, key: str, setup: str = "") -> None:
        self.transport = transport
        self.setup = setup
        """Bash that each new shell runs first."""
        self._family = _digits(key)
        self._idle: list[Shell] = []
        self._opening = asyncio.Semaphore(2)
        self._closed = False

    def tag(self, name: str) -> str:
        """What `cw_tag` takes: the same for the same name, and unlike that of any other sandbox."""
        return self._family + _digits(name)

    async def run(self, job: Job) -> Ending:
        """Raises `ShellLost` if the job's shell was killed while the sandbox lives on."""
        while True:
            shell, is_new = await self._borrow()
            try:
                ending = await shell.run(job, self.tag(secrets.token_hex(8)))
            except ShellLost as lost:
                await shell.close()
                if not lost.began and not is_new and not lost.stopped:
                    continue
                await self.transport.explain_loss()
                if lost.stopped:
                    return Ending(137, lost.stopped)
                if lost.began:
                    raise
                raise SandboxFailed(
                    f"No shell could start in the sandbox: {lost or 'it ended without a word'}. "
                    "It needs bash 4.4 or later, coreutils, and room in /tmp."
                ) from None
            except BaseException:
                await asyncio.shield(shell.close())
                raise
            if self._closed or len(self._idle) >= IDLE_SHELLS:
                await shell.close()
            else:
                self._idle.append(shell)
            return ending

    async def call(
        self,
        script: str,
        stdin: bytes | IO[bytes] = b"",
        sink: IO[bytes] | None = None,
        timeout: float | None = None,
    ) -> Reply:
        """Runs one of the daemon's own scripts. With a `sink`, stdout goes there."""
        stdout, stderr = io.BytesIO(), bytearray()

        async def collect(stream: StreamName, data: bytes) -> None:
            if stream == "stderr":
                stderr.extend(data)
                del stderr[:-MESSAGE_BYTES]
            elif sink is not None:
                await asyncio.to_thread(sink.write, data)
            elif stdout.tell() + stdout.write(data) > REPLY_BYTES:
                raise SandboxFailed(f"A program in the sandbox answered with more than {REPLY_BYTES} bytes.")

        job = Job(script=f"export LC_ALL=C\n{script}", on_output=collect, stdin=stdin, timeout=timeout)
        try:
            ending = await self.run(job)
        except ShellLost:
            raise SandboxFailed("Something in the sandbox killed the daemon's shell. Try again.") from None
        if ending.stopped:
            raise TimedOut(f"A step in the sandbox took more than {timeout:g} s.")
        return Reply(ending.code, stdout.getvalue(), stderr.decode(errors="replace").strip())

    async def require(self, doing: str, script: str, stdin: bytes = b"") -> bytes:
        """Like `call`, for a script that only fails when something is wrong with the sandbox."""
        reply = await self.call(script, stdin)
        if reply.code:
            raise SandboxFailed(f"Could not {doing}: {reply.message or f'status {reply.code}'}")
        return reply.stdout

    async def kill_all(self) -> None:
        """Kills whatever any job of this sandbox started, under this daemon or an earlier one."""
        await self.call(f"cw_kill '{self._family}?????????'")

    async def drop_idle(self) -> None:
        idle, self._idle = self._idle, []
        await asyncio.gather(*(shell.close() for shell in idle))

    async def close(self) -> None:
        self._closed = True
        await self.drop_idle()

    async def _borrow(self) -> tuple[Shell, bool]:
        if not self._idle:
            # In a burst of short jobs, most are better served by a shell that comes back meanwhile.
            async with self._opening:
                if not self._idle:
                    return Shell(await self.transport.open(ARGV), self.setup), True
        return self._idle.pop(), False


def _digits(text: str) -> str:
    return str(10**8 + int.from_bytes(hashlib.sha256(text.encode()).digest()[:8]) % (9 * 10**8))
