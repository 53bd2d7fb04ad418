"""One bash that is held open inside a sandbox, since starting anything through an engine is slow.

`shell.bash` is the other side.
"""

from __future__ import annotations

import asyncio
import io
import secrets
import time
from dataclasses import dataclass, field
from typing import IO, Literal

from codework_protocol.errors import SandboxFailed

from ....deadlines import note_progress
from ...interface import OnOutput, StreamName
from .scripts import bash_source, quote
from .transport import Channel

ARGV = ("bash", "-c", 'while read -r cw_size && read -r -N "$cw_size" cw_text; do eval "$cw_text"; done')
FUNCTIONS = bash_source("shell.bash")
CHUNK = 1 << 20
GRACE_SECONDS = 8
"""How long a shell may take to kill its job before it counts as lost."""
PING_SECONDS = 2
PING_AFTER_SECONDS = 0.5
"""A shell that has been idle for this long is asked whether it still works."""

StopReason = Literal["timeout", "cancel"]


@dataclass(slots=True, kw_only=True)
class Job:
    script: str
    """In ASCII. It runs in a subshell, and may use the functions of `shell.bash`."""
    on_output: OnOutput
    stdin: bytes | IO[bytes] = b""
    timeout: float | None = None
    cancel: asyncio.Future[None] | None = None
    note_file: str = ""
    """A file whose first word comes back in the `Ending`, however the job ends."""
    name: str = field(default_factory=lambda: secrets.token_hex(8))
    """Its processes are tagged by this."""


@dataclass(frozen=True, slots=True)
class Ending:
    code: int
    stopped: StopReason | None = None
    report: str = ""
    """What `cw_after` left in `cw_report`."""
    note: str = ""
    answered: bool = True
    """False if the sandbox never confirmed the stop."""


class ShellLost(Exception):
    """The shell ended before its job did. The message is what it said, if it never began the job."""

    def __init__(self, message: str, began: bool, stopped: StopReason | None, silent: bool) -> None:
        super().__init__(message)
        self.began = began
        self.stopped = stopped
        self.silent = silent
        """It did not end: it was given up, since it did not answer."""


async def _ignore(stream: StreamName, data: bytes) -> None:
    pass


class Frame:
    """Picks one job's output out of a stream."""

    def __init__(self, mark: str) -> None:
        self._start = f"\1{mark}<".encode()
        self._end = f"\1{mark}>".encode()
        self.held = b""
        self.began = False
        self.preamble = b""
        """What the shell said before the job began."""
        self.trailer: bytes | None = None

    def feed(self, data: bytes) -> bytes:
        if self.trailer is not None:
            return b""
        data = self.held + data
        if not self.began:
            before, found, rest = data.partition(self._start)
            if not found:
                self.held = data[-2000:]
                return b""
            self.began, self.preamble, data = True, before[-2000:], rest
        cut = data.find(self._end)
        if cut < 0:
            cut = data.rfind(b"\1", -len(self._end))
            if cut < 0 or not self._end.startswith(data[cut:]):
                cut = len(data)
        elif (newline := data.find(b"\n", cut)) >= 0:
            self.trailer = data[cut + len(self._end) : newline]
        self.held = data[cut:][:2000]
        return data[:cut]


class Shell:
    def __init__(self, channel: Channel, setup: str) -> None:
        self._channel = channel
        self._stopped: StopReason | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._waiting = self._given_up = False
        self._idle_since = 0.0
        self._send(FUNCTIONS + setup)

    async def answers(self) -> bool:
        """Asked before a job is sent: one sent to a stopped shell would run whenever that goes on."""
        if time.monotonic() - self._idle_since < PING_AFTER_SECONDS:
            return True
        mark = secrets.token_hex(12)
        self._send(f"cw_ping {mark}")
        try:
            async with asyncio.timeout(PING_SECONDS):
                await self._relay(mark, _ignore)
        except (TimeoutError, ShellLost):
            return False
        return True

    async def submit(self, job: Job, tag: str) -> str:
        """Returns the mark for `finish`. After an exception in either, only `close` is of use."""
        mark = secrets.token_hex(12)
        source = io.BytesIO(job.stdin) if isinstance(job.stdin, bytes) else job.stdin
        size = source.seek(0, io.SEEK_END)
        source.seek(0)
        self._send(f"cw_run {mark} {tag} {size} {quote(job.script)} {quote(job.note_file)}")
        for _ in range(0, size, CHUNK):
            in_memory = isinstance(source, io.BytesIO)
            self._channel.write(
                source.read(CHUNK) if in_memory else await asyncio.to_thread(source.read, CHUNK)
            )
            await self._channel.drain()
            note_progress()
        if size:
            self._channel.write(b"\n")
        return mark

    async def finish(self, job: Job, mark: str) -> Ending:
        def on_cancel(_: object) -> None:
            if not finished:
                self._stop("cancel")

        finished = False
        if job.timeout is not None:
            self._timer = asyncio.get_running_loop().call_later(job.timeout, self._stop, "timeout")
        if job.cancel is not None:
            job.cancel.add_done_callback(on_cancel)
        try:
            trailer = await self._relay(mark, job.on_output)
        finally:
            finished = True
            if self._timer is not None:
                self._timer.cancel()
            if job.cancel is not None:
                job.cancel.remove_done_callback(on_cancel)
        self._send("cw_settle")
        code, note, report = [*trailer.decode(errors="replace").split(" ", 2), "", ""][:3]
        stopped, self._stopped, self._idle_since = self._stopped, None, time.monotonic()
        return Ending(int(code) if code.isdecimal() else 255, stopped, report, note)

    def end_job(self) -> None:
        """Makes `finish` return, also if the processes that would report the job's end have been killed."""
        self._send("cw_stop")

    async def close(self, seconds: float = GRACE_SECONDS) -> None:
        """At the end of its input the shell kills its job and leaves. That is awaited for `seconds`."""
        self._channel.end_input()
        try:
            async with asyncio.timeout(seconds):
                while await self._channel.read():
                    pass
        except TimeoutError:
            pass
        finally:
            self._channel.close()

    def _send(self, text: str) -> None:
        self._channel.write(f"{len(text)}\n{text}".encode("ascii"))

    async def _relay(self, mark: str, on_output: OnOutput) -> bytes:
        frames: dict[StreamName, Frame] = {"stdout": Frame(mark), "stderr": Frame(mark)}
        stdout, stderr = frames.values()
        while stdout.trailer is None or stderr.trailer is None:
            self._waiting = True
            output = await self._channel.read()
            self._waiting = False
            if output is None:
                said = (stdout.held + stderr.held).decode(errors="replace").strip()
                raise ShellLost(said, stdout.began or stderr.began, self._stopped, self._given_up)
            if data := frames[output.stream].feed(output.data):
                await on_output(output.stream, data)
        if stderr.trailer == b"refused":
            cause = stderr.preamble.decode(errors="replace").strip().rpartition(": ")[2]
            raise SandboxFailed(
                f"Nothing was run, since the input could not be stored in the sandbox's /tmp: {cause}."
            )
        return stderr.trailer

    def _stop(self, reason: StopReason) -> None:
        if self._stopped is None:
            self._stopped = reason
            self._send("cw_stop")
            self._allow_grace()

    def _allow_grace(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(GRACE_SECONDS, self._give_up)

    def _give_up(self) -> None:
        if self._waiting:
            self._given_up = True
            self._channel.close()
        else:
            # It is the reader of the output that is slow.
            self._allow_grace()
