"""Runs scripts inside one sandbox, any number at once, on a pool of held shells.

Every call into a sandbox passes through here, and gets its deadline here.
"""

from __future__ import annotations

import asyncio
import hashlib
import io
from dataclasses import dataclass
from functools import partial
from typing import IO

from codework_protocol.errors import SandboxFailed, TimedOut

from ....deadlines import Deadline, note_progress
from ...interface import StreamName
from .held import ARGV, GRACE_SECONDS, PING_SECONDS, Ending, Job, Shell, ShellLost
from .transport import Transport

IDLE_SHELLS = 4
START_SECONDS = 90
"""For a job to reach a shell, which may have to wait for the sandbox to start again."""
STALL_SECONDS = 60
"""For one of the daemon's scripts to compute, read or write anything."""
KILL_SECONDS = 8
MESSAGE_BYTES = 16_384
REPLY_BYTES = 512 << 20
"""A sandbox decides what its programs answer, so nothing that comes from one is unbounded."""


class NoAnswer(TimedOut):
    """The sandbox is stuck, or the way to it is."""

    def __init__(self) -> None:
        super().__init__(
            "The sandbox does not answer. Its processes may be stopped, or blocked on a FIFO or a disk, or "
            "its engine may be frozen. If that lasts, close it: its work is kept."
        )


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
        self._family = tag_digits(key)
        self._idle: list[Shell] = []
        self._busy: set[Shell] = set()
        self._opening = asyncio.Semaphore(2)
        self._closed = False

    def tag(self, name: str) -> str:
        """What `cw_tag` takes: the same for the same name, and unlike that of any other sandbox."""
        return self._family + tag_digits(name)

    async def run(self, job: Job) -> Ending:
        """Raises `ShellLost` if the job's shell was killed while the sandbox lives on."""
        while True:
            shell, is_new, mark = await self._start(job)
            try:
                ending = await self._finish(shell, job, mark)
            except ShellLost as lost:
                await shell.close(PING_SECONDS)
                if lost.silent:
                    return Ending(137, lost.stopped, answered=False)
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
            note_progress()
            if stream == "stderr":
                stderr.extend(data)
                del stderr[:-MESSAGE_BYTES]
            elif sink is not None:
                await asyncio.to_thread(sink.write, data)
            elif stdout.tell() + stdout.write(data) > REPLY_BYTES:
                raise SandboxFailed(f"A program in the sandbox answered with more than {REPLY_BYTES} bytes.")

        job = Job(script=f"export LC_ALL=C\n{script}", on_output=collect, stdin=stdin, timeout=timeout)
        try:
            async with Deadline(STALL_SECONDS, NoAnswer, partial(self._work_done, job)):
                ending = await self.run(job)
        except ShellLost:
            raise SandboxFailed("Something in the sandbox killed the daemon's shell. Try again.") from None
        note_progress()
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
        await self.call(f"cw_kill '{self._family}?????????'", timeout=KILL_SECONDS)
        for shell in self._busy:
            shell.end_job()

    async def drop_idle(self, seconds: float = PING_SECONDS) -> None:
        idle, self._idle = self._idle, []
        await asyncio.gather(*(shell.close(seconds) for shell in idle))

    async def close(self) -> None:
        self._closed = True
        await self.drop_idle()

    async def _start(self, job: Job) -> tuple[Shell, bool, str]:
        """The shell that has the job, whether that is new, and the job's mark."""
        seconds = min(START_SECONDS, (job.timeout or START_SECONDS) + GRACE_SECONDS)
        deadline, shell = Deadline(seconds, NoAnswer), None

        def on_cancel(_: object) -> None:
            deadline.shorten(GRACE_SECONDS)

        if job.cancel is not None:
            job.cancel.add_done_callback(on_cancel)
        try:
            async with deadline:
                shell, is_new = await self._borrow()
                return shell, is_new, await shell.submit(job, self.tag(job.name))
        except BaseException:
            if shell is not None:
                await asyncio.shield(shell.close(PING_SECONDS))
            raise
        finally:
            if job.cancel is not None:
                job.cancel.remove_done_callback(on_cancel)

    async def _finish(self, shell: Shell, job: Job, mark: str) -> Ending:
        self._busy.add(shell)
        try:
            return await shell.finish(job, mark)
        finally:
            self._busy.remove(shell)

    async def _borrow(self) -> tuple[Shell, bool]:
        while True:
            if not self._idle:
                # In a burst of short jobs, most are better served by a shell that comes back meanwhile.
                async with self._opening:
                    if not self._idle:
                        return Shell(await self.transport.open(ARGV), self.setup), True
            shell, works = self._idle.pop(), False
            try:
                if works := await shell.answers():
                    return shell, False
            finally:
                if not works:
                    await shell.close(0)
            await self.drop_idle(0)  # What stopped one has most likely stopped them all.

    async def _work_done(self, job: Job) -> bytes | None:
        """Another shell looks at the job's processes, since git can be silent for minutes of hard work."""
        seen = bytearray()

        async def collect(stream: StreamName, data: bytes) -> None:
            seen.extend(data[: MESSAGE_BYTES - len(seen)])

        probe = Job(script=f"cw_print_work {self.tag(job.name)}", on_output=collect, timeout=GRACE_SECONDS)
        try:
            await self.run(probe)
        except ShellLost:
            return None
        return bytes(seen) or None


def tag_digits(text: str) -> str:
    """Half of a tag: the first is a sandbox's, and the second a job's."""
    return str(10**8 + int.from_bytes(hashlib.sha256(text.encode()).digest()[:8]) % (9 * 10**8))
