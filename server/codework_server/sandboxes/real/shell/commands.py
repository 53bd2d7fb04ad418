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
# Text that is long or secret reaches a new bash through a pipe, which needs no disk. All of it runs, or none.
PIPE = 'exec 9< <(printf %s "$cw_piped")\n'
RUN_PIPED = 'read -r -N "$1" -u 9 cw_piped || exit 126; exec 9<&-; set --; eval "unset cw_piped; $cw_piped"'
# On one line, so that the command's own lines are numbered from 1.
SESSION_MAIN = (
    f'{RUN_PIPED}; cw_clear; {{ . "$cw_from"; }} 2>/dev/null; cw_enter; '
    '{ cw_traps; cw_resume && :; } >/dev/null 2>&1; eval "$cw_command"; '
    '{ builtin eval "$cw_save" && :; } >/dev/null 2>&1'
)
SESSION_LOSSES = {
    "all": "The session's saved state had been deleted, so the command ran in a new session.",
    "folder": "The session's folder was deleted or renamed, so relative paths lead nowhere. Use `cd`.",
    "jobs": "Background jobs go on, but later commands cannot use `wait`, `%1` or `$!` for them.",
}
UNSAVED = (
    "The session is as it was before this command: changes to its folder, variables and functions are lost. "
    "Its shell was killed or replaced, left through its own EXIT trap, or found the disk full."
)
NO_ANSWER = "The sandbox or its engine does not answer, so the command may still be running."
OUT_OF_MEMORY = "The sandbox ran out of memory, and a process was killed. Raise memoryBytes."
EXIT_CODES = {"timeout": 124, "cancel": 130}


@dataclass(frozen=True, slots=True)
class Context:
    """Where and with what a sandbox's programs run."""

    shells: Shells
    workdir: str
    env: Mapping[str, str]
    state_folder: str
    """Inside the sandbox and outside its workdir. It lasts as long as the sandbox."""

    largest_file: int | None = None
    """In bytes. The kernel refuses a larger one at once, where `DiskGuard` needs a moment."""

    def resolve(self, path: str) -> str:
        return posixpath.join(self.workdir, path)

    def state_path(self, kind: str, name: str) -> str:
        return f"{self.state_folder}/{kind}-{hashlib.sha256(name.encode()).hexdigest()[:24]}"

    def program(self, argv_words: str, env: Mapping[str, str], cwd: str | None = None) -> str:
        """A script that becomes the program."""
        variables = {**current().account.author, **self.env, **env}
        limit = f"ulimit -S -f {self.largest_file // 1024} 2>/dev/null; " if self.largest_file else ""
        return _enter(self.resolve(cwd) if cwd else self.workdir) + limit + launch(argv_words, variables)


class Commands:
    def __init__(self, context: Context, output_bytes: int) -> None:
        self._context = context
        self._output_bytes = output_bytes
        self._out_of_memory_kills = 0
        self._saved_sessions: set[str] = set()
        context.shells.setup += f"{SESSION_SETUP}cw_spare={quote(context.state_folder)}\n"

    async def run(self, request: ExecRequest) -> tuple[ExecOutcome, str | None]:
        """Also returns the report of the shell's `cw_after`, or None if the sandbox does not answer."""
        captured: dict[StreamName, bytearray] = {"stdout": bytearray(), "stderr": bytearray()}
        outcome = ExecOutcome(exit_code=0, stdout=b"", stderr=b"")

        async def capture(stream: StreamName, data: bytes) -> None:
            room = self._output_bytes - len(captured[stream])
            captured[stream] += data[:room]
            outcome.truncated |= len(data) > room
            if request.on_output is not None:
                await request.on_output(stream, data)

        job = Job(
            script="", on_output=capture, stdin=request.stdin, timeout=request.timeout, cancel=request.cancel
        )
        if request.session_id is None:
            job.script = fresh_script(self._context, request)
        else:
            state = self._context.state_path("session", request.session_id)
            job.script, job.note_file = self._in_session(request, state, job.name), f"{state}.at"
        try:
            ending = await self._context.shells.run(job)
        except ShellLost:
            ending = Ending(137)
            outcome.notices.append("The command's shell was killed or cut off, so its status is unknown.")
        outcome.stdout, outcome.stderr = bytes(captured["stdout"]), bytes(captured["stderr"])
        outcome.exit_code = EXIT_CODES[ending.stopped] if ending.stopped else ending.code
        outcome.timed_out, outcome.cancelled = ending.stopped == "timeout", ending.stopped == "cancel"
        if not ending.answered:
            outcome.notices.append(NO_ANSWER)
            return outcome, None
        outcome.notices += await self._notices(outcome, request)
        if request.session_id is not None:
            outcome.notices += self._session_losses(request.session_id, job.name, ending.note)
        return outcome, ending.report

    async def end_session(self, session_id: str) -> None:
        self._saved_sessions.discard(session_id)
        state = quote(self._context.state_path("session", session_id))
        await self._context.shells.call(f"rm -f {state} {state}.2 {state}.at")

    def _in_session(self, request: ExecRequest, state: str, command_id: str) -> str:
        context = self._context
        pairs = [f"{name}={value}" for name, value in request.env.items() if is_assignable(name)]
        settings = (
            f"cw_state={quote(state)} cw_id={command_id} "
            f"cw_expected={'1' if request.session_id in self._saved_sessions else ''} "
            f"cw_base=({words(filter(is_assignable, context.env))}) "
            f"cw_cwd={quote(context.resolve(request.cwd) if request.cwd else '')} "
            f"cw_env=({words(pairs)}) cw_command={quote(request.command)} cw_scratch="
        )
        others = {name: value for name, value in request.env.items() if not is_assignable(name)}
        piped = f"cw_piped={quote(settings)}${{cw_folder@Q}}$'\\n'$cw_session\n{PIPE}"
        return piped + context.program(f'"$BASH" -c {quote(SESSION_MAIN)} bash "${{#cw_piped}}"', others)

    def _session_losses(self, session_id: str, command_id: str, note: str) -> list[str]:
        """`note` is the line that `session.bash` writes when it has saved the state."""
        said = note.split(",")
        if command_id not in said:
            return [UNSAVED]
        self._saved_sessions.add(session_id)
        return [text for loss, text in SESSION_LOSSES.items() if loss in said]

    async def _notices(self, outcome: ExecOutcome, request: ExecRequest) -> list[str]:
        notices = []
        if outcome.timed_out:
            notices.append(f"The command was killed after {request.timeout * 1000:.0f} ms (timeoutMs).")
        if outcome.truncated:
            notices.append(f"Output past {self._output_bytes} bytes was dropped (outputBytes).")
        if outcome.exit_code == 137 and await self._ran_out_of_memory():
            notices.append(OUT_OF_MEMORY)
        return notices

    async def _ran_out_of_memory(self) -> bool:
        if not self._context.shells.transport.isolated:
            return False
        count = (await self._context.shells.call("cw_count_oom; printf %s $cw_oom")).stdout
        before, self._out_of_memory_kills = self._out_of_memory_kills, int(count) if count.isdigit() else 0
        return self._out_of_memory_kills > before


def fresh_script(context: Context, request: ExecRequest) -> str:
    """A script that becomes a new bash, which runs the command."""
    command = quote(request.command)
    if len(command) < ARGUMENT_BYTES:
        return context.program(f'"$BASH" -c -- {command} bash', request.env, request.cwd)
    argv = f'"$BASH" -c {quote(RUN_PIPED)} bash "${{#cw_piped}}"'
    piped = f"cw_piped={quote(f'eval -- {command}')}\n{PIPE}"
    return piped + context.program(argv, request.env, request.cwd)


def _enter(folder: str) -> str:
    refusal = quote(f"codework: cannot enter {folder}: there is no such directory, or no permission")
    return f"cd -- {quote(folder)} 2>/dev/null || {{ printf '%s\\n' {refusal} >&2; exit 1; }}; unset OLDPWD; "
