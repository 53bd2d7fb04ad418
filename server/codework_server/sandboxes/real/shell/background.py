"""`Background` for a real sandbox. All about a process is kept inside, so that it outlives the daemon."""

from __future__ import annotations

import asyncio
import io
from collections.abc import Awaitable, Callable
from contextlib import suppress
from weakref import WeakValueDictionary

import msgspec

from codework_protocol.errors import SandboxFailed, TimedOut
from codework_protocol.processes import ProcessInfo, Signal

from ...background.failures import input_closed, input_unread, no_such_process
from ...interface import ExecRequest, Offsets, Stretch
from .commands import OUT_OF_MEMORY, Context, fresh_script
from .processes import IS_RUNNING, START, about_spool
from .scripts import bash_source, quote
from .shells import KILL_SECONDS, STALL_SECONDS, NoAnswer, Reply

FUNCTIONS = bash_source("background.bash")
UNKNOWN = 111
"""The status of a script that does not find its process."""
LOST = "The process vanished without a status, as when its container stops or the disk is full."
DROPPED = "Some of the output could not be stored, as on a full disk, and the rest was dropped."
_WAIT_SECONDS = STALL_SECONDS / 2


class DetachedProcesses:
    def __init__(
        self, context: Context, kept_bytes: int, before_start: Callable[[], Awaitable[None]]
    ) -> None:
        self._context, self._shells = context, context.shells
        self._kept_bytes, self._before_start = kept_bytes, before_start
        self._writing: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def start(self, info: ProcessInfo, request: ExecRequest) -> None:
        await self._before_start()
        script, tag = quote(fresh_script(self._context, request)), self._command_tag(info.process_id)
        about = quote(msgspec.json.encode(info).decode())
        program = quote(f"cw_keep {script} {tag} {self._kept_bytes}")
        await self._shells.require(
            "start the process",
            f"""{about_spool(self._context, info.process_id)}{FUNCTIONS}cw_program={program}
            mkdir -p "$cw_spool" && printf '%s\\n' "$cw_own_tag" {about} >"$cw_spool/about" &&
                ({START}) && cw_await_start && exit
            cw_kill "$cw_own_tag"; cat "$cw_spool/stderr" >&2; rm -rf "$cw_spool"; exit 1""",
        )

    async def describe(self, process_id: str | None = None) -> list[ProcessInfo]:
        if process_id is None:
            spools = f"{quote(self._context.state_folder)}/spool-*"
            script = f"{IS_RUNNING}{FUNCTIONS}for cw_spool in {spools}; do cw_print_about; done"
            reply = await self._shells.call(script)
        else:
            reply = await self._call(process_id, "cw_print_about")
        lines, found = reply.stdout.split(b"\n"), []
        for about, state in zip(lines[::2], lines[1::2], strict=False):
            with suppress(ValueError, msgspec.DecodeError):  # Programs inside can write there.
                info = msgspec.json.decode(about, type=ProcessInfo)
                info.exit_code, info.notices = self._ending(state)
                info.running = info.exit_code is None
                found.append(info)
        return found

    async def write(self, process_id: str, data: bytes, close: bool, seconds: float) -> None:
        script = " && ".join(["cw_write" if data else ":", "cw_close_input" if close else ":"])
        async with self._writing.setdefault(process_id, asyncio.Lock()):
            try:
                reply = await self._call(process_id, script, data, seconds if data else None)
            except NoAnswer:
                raise input_unread(STALL_SECONDS) from None
            except TimedOut:
                raise input_unread(seconds) from None
        if reply.code:
            raise input_closed()

    async def read(self, process_id: str, offsets: Offsets, most: int) -> tuple[Stretch, Stretch, int | None]:
        # The state comes first, so that the output of one that has ended is whole.
        script = f"""cw_print_state
            cw_print_output 1 {offsets[0]} {most} {self._kept_bytes}
            cw_print_output 2 {offsets[1]} {most} {self._kept_bytes}"""
        answer = io.BytesIO((await self._call(process_id, script)).stdout)
        try:
            exit_code, _ = self._ending(answer.readline())
            return _stretch(answer, most), _stretch(answer, most), exit_code
        except ValueError:
            raise SandboxFailed("Something in the sandbox has damaged the process's stored output.") from None

    async def wait(self, process_id: str, seconds: float, beyond: Offsets | None) -> None:
        totals = " ".join(map(str, beyond or ()))
        await self._call(process_id, f"cw_await {round(1000 * min(seconds, _WAIT_SECONDS)) + 1} {totals}")

    async def kill(self, process_id: str, first: Signal) -> None:
        script = f"""cw_is_running && read -r cw_group <"$cw_spool/program"
            cw_kill {self._command_tag(process_id)} "$cw_group" {first}"""
        await self._call(process_id, script, timeout=KILL_SECONDS)

    async def forget(self, process_id: str) -> None:
        await self._call(process_id, 'rm -rf "$cw_spool"')

    def _command_tag(self, process_id: str) -> str:
        return self._shells.tag(f"{process_id}/command")

    async def _call(
        self, process_id: str, script: str, stdin: bytes = b"", timeout: float | None = None
    ) -> Reply:
        known = f"[[ -f $cw_spool/about ]] || exit {UNKNOWN}\n"
        whole = about_spool(self._context, process_id) + known + FUNCTIONS + script
        reply = await self._shells.call(whole, stdin, timeout=timeout)
        if reply.code == UNKNOWN:
            raise no_such_process(process_id)
        return reply

    def _ending(self, state: bytes) -> tuple[int | None, list[str]]:
        """From the line of `cw_print_state`."""
        notices = [DROPPED] if b"dropped" in state else []
        match state.split():
            case [b"running", *_]:
                return None, notices
            case [b"137", b"1", *_] if self._shells.transport.isolated:
                return 137, [*notices, OUT_OF_MEMORY]
            case [code, *_] if code.isdigit():
                return int(code), notices
        return 137, [*notices, LOST]


def _stretch(answer: io.BytesIO, most: int) -> Stretch:
    start, length, total = map(int, answer.readline().split())
    return Stretch(start, answer.read(min(abs(length), most)), total)
