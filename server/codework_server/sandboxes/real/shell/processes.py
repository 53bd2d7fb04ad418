"""Programs that outlive the daemon, with their output spooled inside the sandbox; and terminals."""

from __future__ import annotations

import asyncio
import secrets
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence

from codework_protocol.errors import DriverUnavailable, SandboxFailed, TimedOut

from ...interface import Exit, OnOutput, Output, StreamName, Terminal
from .commands import Context
from .held import Job, ShellLost
from .scripts import quote, words
from .shells import KILL_SECONDS, NoAnswer
from .transport import is_gone

RECONNECT_SECONDS = (0.2, 1, 2, 4, 8, 15)
UNREACHABLE_SECONDS = 2

# The detached process claims the spool itself, so a crash of the daemon leaves it either started or not.
# The substitution returns once that process has let go of its stdout.
START = """
[[ -s $cw_spool/pid ]] && exit
mkdir -p "$cw_spool" && cat >"$cw_spool/stdin" && : >>"$cw_spool/stdout" >>"$cw_spool/stderr" || exit
: "$(
    set -m
    (
        trap : TERM HUP INT QUIT
        cw_tag "$cw_own_tag" && set -m
        set -C
        echo $BASHPID >"$cw_spool/pid" || exit
        exec </dev/null >/dev/null 2>&1
        cw_count_oom
        cw_before=$cw_oom
        (eval "$cw_program") <"$cw_spool/stdin" >>"$cw_spool/stdout" 2>>"$cw_spool/stderr"
        cw_status=$?
        cw_count_oom
        echo "$cw_status $((cw_oom > cw_before))" >"$cw_spool/exit"
    ) &
)"
[[ -s $cw_spool/pid ]] || { rm -f "$cw_spool/pid"; false; }
"""

IS_RUNNING = """
cw_is_running() {
    local cw_pid cw_stat
    [[ ! -s $cw_spool/exit ]] && read -r cw_pid <"$cw_spool/pid" && kill -0 "$cw_pid" || return
    [[ -r /proc/self/limits ]] || return 0
    read -r cw_stat <"/proc/$cw_pid/stat" && [[ $cw_stat != *') Z '* ]] && cw_has_tag "$cw_pid" "$cw_own_tag"
} 2>/dev/null
"""

FOLLOW = """
[[ -e $cw_spool/pid ]] || exit 0
while cw_is_running; do cw_sleep 0.05; done &
cw_watcher=$!
tail -c "+$1" -f -s 0.05 --pid=$cw_watcher "$cw_spool/stdout" 2>/dev/null &
cw_first=$!
tail -c "+$2" -f -s 0.05 --pid=$cw_watcher "$cw_spool/stderr" >&2 2>/dev/null &
cw_second=$!
wait $cw_watcher
wait $cw_first && wait $cw_second && ! cw_is_running
"""

# A hole keeps every offset as it is. Where none can be punched, the spool keeps its size.
TRIM = """
fallocate --punch-hole --length "$1" "$cw_spool/stdout" 2>/dev/null
fallocate --punch-hole --length "$2" "$cw_spool/stderr" 2>/dev/null
du -sk "$cw_spool"
"""

KILL = """
if cw_is_running; then
    echo '137 0' >"$cw_spool/killed"
    cw_group=$(<"$cw_spool/pid")
    kill -KILL "$cw_group" 2>/dev/null
fi
cw_kill "$cw_own_tag" "$cw_group"
"""


def about_spool(context: Context, key: str) -> str:
    """The start of every script for one process."""
    spool = context.state_path("spool", key)
    return f"cw_spool={quote(spool)} cw_own_tag={context.shells.tag(key)}{IS_RUNNING}"


class SpooledProcesses:
    def __init__(
        self,
        context: Context,
        before_start: Callable[[], Awaitable[None]],
        after_exit: Callable[[], Awaitable[None]],
    ) -> None:
        self._context = context
        self._before_start, self._after_exit = before_start, after_exit
        self._shells = context.shells
        self.isolated = context.shells.transport.isolated

    async def start(self, key: str, argv: Sequence[str], env: Mapping[str, str], stdin: bytes) -> None:
        await self._before_start()
        program = "cw_restore_locale; " + self._context.program(words(argv), env)
        await self._shells.require(
            f"start {argv[0]}", f"{self._about(key)}cw_program={quote(program)}{START}", stdin
        )

    async def follow(self, key: str, stdout_offset: int, stderr_offset: int) -> AsyncIterator[Output | Exit]:
        pieces: asyncio.Queue[Output | None] = asyncio.Queue(4)
        reader = asyncio.create_task(
            self._read(key, {"stdout": stdout_offset, "stderr": stderr_offset}, pieces)
        )
        try:
            while piece := await pieces.get():
                yield piece
            ending = await reader
            await self._after_exit()
            yield ending
        finally:
            reader.cancel()
            await asyncio.wait([reader])

    async def kill(self, key: str) -> None:
        await self._shells.call(self._about(key) + KILL, timeout=KILL_SECONDS)

    async def trim(self, key: str, stdout_offset: int, stderr_offset: int) -> int:
        reply = await self._shells.call(f"{self._about(key)}set -- {stdout_offset} {stderr_offset}{TRIM}")
        kibibytes = b"".join(reply.stdout.split()[:1])
        return 1024 * int(kibibytes) if kibibytes.isdigit() else 0

    async def forget(self, key: str) -> None:
        await self._shells.call(self._about(key) + 'rm -rf "$cw_spool"')

    async def open_terminal(
        self, argv: Sequence[str], env: Mapping[str, str], rows: int, columns: int
    ) -> Terminal:
        await self._before_start()
        name = secrets.token_hex(8)
        path, tag = self._context.state_path("terminal", name), self._shells.tag(name)
        program = self._context.program(words(argv), {"TERM": "xterm-256color", **env})
        script = (
            f'rm -f "$0"; {{ ulimit -S -x {tag}; stty rows {rows} cols {columns}; }} 2>/dev/null; {program}'
        )
        write = f"""umask 077; printf 'export HOME=%q; %s' "$HOME" {quote(script)} >{quote(path)}"""
        await self._shells.require("open a terminal", write)
        terminal = await self._shells.transport.open_terminal(["bash", path], rows, columns)
        return TaggedTerminal(terminal, self._context, tag)

    def _about(self, key: str) -> str:
        return about_spool(self._context, key)

    async def _read(
        self, key: str, offsets: dict[StreamName, int], pieces: asyncio.Queue[Output | None]
    ) -> Exit:
        async def deliver(stream: StreamName, data: bytes) -> None:
            offsets[stream] += len(data)
            await pieces.put(Output(stream, data))

        try:
            ending = await self._read_to_end(key, offsets, deliver)
        except Exception:
            await pieces.put(None)
            raise
        await pieces.put(None)
        return ending

    async def _read_to_end(self, key: str, offsets: dict[StreamName, int], deliver: OnOutput) -> Exit:
        """A lost connection does not end the process, so it is followed again from where that left off."""
        failures = 0
        while True:
            before, began = dict(offsets), time.monotonic()
            script = f"{self._about(key)}set -- {offsets['stdout'] + 1} {offsets['stderr'] + 1}{FOLLOW}"
            try:
                if (await self._shells.run(Job(script=script, on_output=deliver))).code == 0:
                    return await self._exit(key)
            except (DriverUnavailable, NoAnswer):
                # Out of reach is not ended. A run's idle timeout bounds the wait.
                await asyncio.sleep(UNREACHABLE_SECONDS)
                continue
            except (ShellLost, SandboxFailed) as error:
                if is_gone(error):
                    return Exit(137, lost=True)
            failures = 0 if offsets != before or time.monotonic() - began > 30 else failures + 1
            if failures == len(RECONNECT_SECONDS):
                return Exit(137, lost=True)
            await asyncio.sleep(RECONNECT_SECONDS[failures])

    async def _exit(self, key: str) -> Exit:
        reply = await self._shells.call(self._about(key) + 'cat "$cw_spool/exit" "$cw_spool/killed"')
        match reply.stdout.split()[:2]:
            case [code, short_of_memory] if code.isdigit():
                return Exit(int(code), self.isolated and code == b"137" and short_of_memory == b"1")
        return Exit(137, lost=True)


class TaggedTerminal:
    """A transport's terminal, whose `close` also kills all that was started from it."""

    def __init__(self, terminal: Terminal, context: Context, tag: str) -> None:
        self._terminal = terminal
        self._shells = context.shells
        self._tag = tag

    async def read(self) -> bytes:
        return await self._terminal.read()

    async def write(self, data: bytes) -> None:
        await self._terminal.write(data)

    async def resize(self, rows: int, columns: int) -> None:
        await self._terminal.resize(rows, columns)

    async def close(self) -> int:
        try:
            # As when a real terminal closes. An interactive shell ignores SIGTERM.
            await self._shells.call(f"cw_kill {self._tag} '' HUP", timeout=KILL_SECONDS)
        except (SandboxFailed, DriverUnavailable, TimedOut):
            pass  # Its processes ended with the sandbox, or will when that is closed.
        return await self._terminal.close()
