"""A caller's commands: `sandbox.exec`, with or without a session."""

from __future__ import annotations

import hashlib
import posixpath
from collections.abc import Mapping
from dataclasses import dataclass

from ....principal import current
from ...interface import ExecOutcome, ExecRequest, StreamName
from .held import Ending, Job, ShellLost
from .scripts import bash_source, is_assignable, launch, quote, words
from .shells import Shells

ARGUMENT_BYTES = 100_000
"""Linux refuses an argument of 128 KiB."""
SESSION_SETUP = f"cw_session={quote(bash_source('session.bash'))}\n"
# On one line, so that the command's own lines are numbered from 1.
SESSION_MAIN = (
    '. "$1"; set --; cw_clear; { . "$cw_state"; } 2>/dev/null; cw_enter; '
    '{ cw_resume && :; } 2>/dev/null; eval "$cw_command"; { cw_save; } 2>/dev/null'
)
COMMAND_FILE = '"$cw_folder/command"'
EXIT_CODES = {"timeout": 124, "cancel": 130}


@dataclass(frozen=True, slots=True)
class Context:
    """Where and with what a sandbox's programs run."""

    shells: Shells
    workdir: str
    env: Mapping[str, str]
    state_folder: str
    """Inside the sandbox and outside its workdir. It lasts as long as the sandbox."""

    def resolve(self, path: str) -> str:
        return posixpath.join(self.workdir, path)

    def state_path(self, kind: str, name: str) -> str:
        return f"{self.state_folder}/{kind}-{hashlib.sha256(name.encode()).hexdigest()[:24]}"

    def program(self, argv_words: str, env: Mapping[str, str], cwd: str | None = None) -> str:
        """A script that becomes the program."""
        variables = {**current().account.author, **self.env, **env}
        return _enter(self.resolve(cwd) if cwd else self.workdir) + launch(argv_words, variables)


class Commands:
    def __init__(self, context: Context, output_bytes: int) -> None:
        self._context = context
        self._output_bytes = output_bytes
        self._out_of_memory_kills = 0
        context.shells.setup += SESSION_SETUP

    async def run(self, request: ExecRequest) -> tuple[ExecOutcome, str]:
        """Also returns the report of the shell's `cw_after`."""
        captured: dict[StreamName, bytearray] = {"stdout": bytearray(), "stderr": bytearray()}
        outcome = ExecOutcome(exit_code=0, stdout=b"", stderr=b"")

        async def capture(stream: StreamName, data: bytes) -> None:
            room = self._output_bytes - len(captured[stream])
            captured[stream] += data[:room]
            outcome.truncated |= len(data) > room
            if request.on_output is not None:
                await request.on_output(stream, data)

        job = Job(
            script=self._fresh(request) if request.session_id is None else self._in_session(request),
            on_output=capture,
            stdin=request.stdin,
            timeout=request.timeout,
            cancel=request.cancel,
        )
        try:
            ending = await self._context.shells.run(job)
        except ShellLost:
            ending = Ending(137)
            outcome.notices.append("The command's shell was killed or cut off, so its status is unknown.")
        outcome.stdout, outcome.stderr = bytes(captured["stdout"]), bytes(captured["stderr"])
        outcome.exit_code = EXIT_CODES[ending.stopped] if ending.stopped else ending.code
        outcome.timed_out, outcome.cancelled = ending.stopped == "timeout", ending.stopped == "cancel"
        outcome.notices += await self._notices(outcome, request)
        return outcome, ending.report

    async def end_session(self, session_id: str) -> None:
        await self._context.shells.call(f"rm -f {quote(self._context.state_path('session', session_id))}")

    def _fresh(self, request: ExecRequest) -> str:
        prelude, command = _as_argument(request.command)
        return prelude + self._context.program(f'"$BASH" -c {command} bash', request.env, request.cwd)

    def _in_session(self, request: ExecRequest) -> str:
        assert request.session_id is not None
        context = self._context
        pairs = [f"{name}={value}" for name, value in request.env.items() if is_assignable(name)]
        settings = (
            f"cw_state={quote(context.state_path('session', request.session_id))} "
            f"cw_cwd={quote(context.resolve(request.cwd) if request.cwd else '')} "
            f"cw_env=({words(pairs)}) cw_command={quote(request.command)}\n"
        )
        others = {name: value for name, value in request.env.items() if not is_assignable(name)}
        # Through a file, since the settings may be long or secret.
        prelude = f"printf '%s\\n' {quote(settings)} \"$cw_session\" return 1<>{COMMAND_FILE}\n"
        return prelude + context.program(f'"$BASH" -c {quote(SESSION_MAIN)} bash {COMMAND_FILE}', others)

    async def _notices(self, outcome: ExecOutcome, request: ExecRequest) -> list[str]:
        notices = []
        if outcome.timed_out:
            notices.append(f"The command was killed after {request.timeout * 1000:.0f} ms (timeoutMs).")
        if outcome.truncated:
            notices.append(f"Output past {self._output_bytes} bytes was dropped (outputBytes).")
        if outcome.exit_code == 137 and await self._ran_out_of_memory():
            notices.append("The sandbox ran out of memory, and a process was killed. Raise memoryBytes.")
        return notices

    async def _ran_out_of_memory(self) -> bool:
        if not self._context.shells.transport.isolated:
            return False
        count = (await self._context.shells.call("cw_count_oom; printf %s $cw_oom")).stdout
        before, self._out_of_memory_kills = self._out_of_memory_kills, int(count) if count.isdigit() else 0
        return self._out_of_memory_kills > before


def _enter(folder: str) -> str:
    refusal = quote(f"codework: cannot enter {folder}: there is no such directory, or no permission")
    return f"cd -- {quote(folder)} 2>/dev/null || {{ printf '%s\\n' {refusal} >&2; exit 1; }}; unset OLDPWD; "


def _as_argument(command: str) -> tuple[str, str]:
    """What to run first, and the word for `bash -c`."""
    quoted = quote(command)
    if len(quoted) < ARGUMENT_BYTES:
        return "", f"-- {quoted}"
    return f"printf %s {quoted} >{COMMAND_FILE}\n", """'eval "$(<'"${cw_folder@Q}"'/command)"'"""
