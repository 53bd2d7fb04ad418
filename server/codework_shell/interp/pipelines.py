"""Pipelines, `!` and `time`."""

from __future__ import annotations

import re
import time

from codework_shell.errors import Signalled
from codework_shell.expand import access
from codework_shell.interp import redirects
from codework_shell.interp.stages import Stage, compile_feed, is_undisturbed
from codework_shell.process import lifetime, traps
from codework_shell.process.state import Compile, Run, State
from codework_shell.runtime import Task, pause, tick
from codework_shell.streams import Stream, filled_pipe, pipe
from codework_shell.syntax import nodes

_DEFAULT_TIMES = "\nreal\t%3lR\nuser\t%3lU\nsys\t%3lS"
_POSIX_TIMES = "real %2R\nuser %2U\nsys %2S"
_TIME_FIELD = re.compile(r"%(?:%|P|([0-9])?(l)?([RUS]))")


def compile_pipeline(node: nodes.Pipeline, compile_command: Compile) -> Run:
    match node.commands:
        case [nodes.Redirected(nodes.Subshell() as subshell, targets, line)] if (
            node.timed and not node.negated
        ):
            # A subshell times itself, so its redirections apply to the report too.
            timed = nodes.Pipeline([subshell], False, node.timed, node.line)
            return compile_command(nodes.Redirected(timed, targets, line))
    run = _of_stages(node, compile_command) if len(node.commands) > 1 else compile_command(node.commands[0])
    if node.negated:
        run = _negated(run, node.commands)
    return _timed(run, node.timed == "time -p") if node.timed else run


def _negated(body: Run, commands: list[nodes.Command]) -> Run:
    """`! command`. As in bash, it shields inner failures from `set -e` only if that option is on already."""

    def run(sh: State) -> int:
        exempts_all = "errexit" in sh.options or len(commands) > 1
        outer, sh.negated = sh.negated, commands[0]
        sh.tested += exempts_all
        try:
            status = sh.status = 0 if body(sh) else 1
        finally:
            sh.tested -= exempts_all
            sh.negated = outer
        return status

    return run


def _of_stages(node: nodes.Pipeline, compile_command: Compile) -> Run:
    stages = Stages(node.commands, compile_command)
    blamed = node.commands[-1] if isinstance(node.commands[-1], nodes.Simple) else node

    def run(sh: State) -> int:
        if sh.watched:
            for command in node.commands:
                if isinstance(command, nodes.Simple):
                    traps.before_command(sh, command)
        statuses = stages.run(sh, {}, is_undisturbed(sh, stages.names))
        sh.status, sh.pipe_status = (status := overall_status(sh, statuses)), statuses
        if status and not sh.tested:
            sh.command = blamed
            traps.failed(sh)
        return status

    return run


def overall_status(sh: State, statuses: list[int]) -> int:
    return next(filter(None, reversed(statuses)), 0) if "pipefail" in sh.options else statuses[-1]


class Stages:
    """Every stage but the last is a task. The last runs in the caller's."""

    def __init__(self, commands: list[nodes.Command], compile_command: Compile) -> None:
        stages = [Stage(command, compile_command) for command in commands]
        self._first, self._last = stages[:-1], stages[-1]
        self._feed = compile_feed(commands[0]) if self._first else None
        names = [stage.program for stage in stages]
        if self._feed and isinstance(commands[0], nodes.Simple):
            names[0] = commands[0].words[0].text
        self.names = frozenset(filter(None, names))
        """What the stages that need no subshell run."""
        self.is_plain = all(names)

    def run(self, sh: State, streams: dict[int, Stream], undisturbed: bool) -> list[int]:
        """Returns the status of each. The last stage takes over the streams."""
        tasks: list[Task] = []
        printed = self._feed(sh) if self._feed else None
        fed = None if printed is None else filled_pipe(printed)
        try:
            if fed and len(self._first) == 1:
                streams[0] = fed
            elif self._first:
                streams[0] = _start(sh, self._first[1:] if fed else self._first, fed, tasks, undisturbed)
            if "lastpipe" in sh.options and "monitor" not in sh.options and 1 not in streams:
                final = _run_in_shell(sh, self._last.body, streams[0])
            else:
                final = self._last.run(sh, streams, undisturbed)
            statuses = [0] if fed else []
            for task in tasks:
                statuses.append(task.join())
        except Signalled as signal:
            for task in tasks:
                task.interrupt(Signalled(signal.number))
            raise
        statuses.append(final)
        return statuses


def _start(
    sh: State, stages: list[Stage], source: Stream | None, tasks: list[Task], undisturbed: bool
) -> Stream:
    """Returns the output of the last of the stages."""
    try:
        for stage in stages:
            streams = {0: source} if source else {}
            source, streams[1] = pipe()
            tasks.append(lifetime.start_task(stage.prepare(sh, streams, undisturbed)))
            tick()
        # A short writer finishes before its reader can close the pipe, as it nearly always does in bash.
        pause()
    except BaseException:
        if source:
            source.close()
        raise
    assert source
    return source


def _run_in_shell(sh: State, stage: Run, source: Stream) -> int:
    sh.vars.disown_arrays()
    saved: redirects.Saved = [(0, sh.files.fds.pop(0, None))]
    redirects.install(sh, 0, source)
    try:
        return stage(sh)
    finally:
        redirects.restore(sh, saved)


def _timed(body: Run, posix: bool) -> Run:
    def run(sh: State) -> int:
        start = time.monotonic()
        status = body(sh)
        real = time.monotonic() - start
        form = _POSIX_TIMES if posix else access.read_text(sh, "TIMEFORMAT")
        if form != "":
            form = (form or _DEFAULT_TIMES)[:4096]
            sh.write_error(_TIME_FIELD.sub(lambda field: _time_field(field, real), form) + "\n")
        return status

    return run


def _time_field(field: re.Match[str], real: float) -> str:
    """User and system time are always 0: the daemon's own would tell a script about other sandboxes."""
    if not field[3]:
        return "%" if field[0] == "%%" else "0.00"
    seconds, digits = real if field[3] == "R" else 0.0, min(int(field[1] or 3), 3)
    seconds = int(seconds * 10**digits) / 10**digits
    return f"{int(seconds // 60)}m{seconds % 60:.{digits}f}s" if field[2] else f"{seconds:.{digits}f}"
