"""Command and process substitution."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeGuard, cast

from codework_shell.errors import Aborted, LimitExceeded
from codework_shell.expand.lazy import lazily
from codework_shell.expand.scope import Substitution, Text
from codework_shell.expand.sizes import LARGE, check_length
from codework_shell.interp import compiler, pipelines, redirects, stages
from codework_shell.process import jobs, lifetime, scripts
from codework_shell.process.state import Run, State
from codework_shell.runtime import Task, current, park
from codework_shell.slices import strip_end
from codework_shell.streams import Stream, pipe
from codework_shell.syntax import nodes
from codework_shell.syntax.lines import renumber
from codework_shell.syntax.parser import Parser
from codework_shell.syntax.scanner import ParseError
from codework_shell.text import decode


class _Output(Stream):
    """Gathers what a substitution prints. It needs no reader, so the commands run in the caller's task."""

    __slots__ = ("_data", "_waiting")

    def __init__(self) -> None:
        self._holders = 1
        self._data = bytearray()
        self._waiting: Task | None = None

    def write(self, data: bytes) -> None:
        if len(self._data) + len(data) > LARGE:
            try:
                check_length(len(self._data) + len(data))
            except LimitExceeded as error:
                # The writer would only fail, and the script go on with half of the value.
                current().execution.abort(error)
                raise Aborted from None
        self._data += data

    def _closed(self) -> None:
        if self._waiting:
            self._waiting.wake()

    def value(self) -> bytearray:
        """Waits for any background job that still holds the stream."""
        while self._holders:
            self._waiting = current()
            park()
        return self._data


def compile_substitution(node: Substitution, line: int) -> Text:
    """`line` is that of the command whose words hold it."""
    if not isinstance(node, nodes.Backquoted):
        renumber(node.body, line)
    if isinstance(node, nodes.Backquoted):
        run = _capturing(_backquoted(node, line), None)
    elif isinstance(node, nodes.ProcessSubstitution):
        run = _process_substitution(node)
    else:
        run = _capturing(lazily(partial(_compile_body, node.body)), node.body)
    # `expand` types this as a function of any `Scope`, and the only scope is a `State`.
    return cast(Text, run)


def _compile_body(body: nodes.Command) -> Run:
    if _is_file_read(body):
        return redirects.compile_redirected(body, body.redirects, _copy_input)
    return compiler.compile_command(body)


def _backquoted(node: nodes.Backquoted, line: int) -> Run:
    if node.source.lstrip().startswith("<"):
        with suppress(ParseError):
            return _compile_body(Parser(node.source, line).script())
    return lambda sh: scripts.run_source(sh, node.source, "command substitution", line)


def _is_file_read(command: nodes.Command) -> TypeGuard[nodes.Simple]:
    """`$(< file)`."""
    if not isinstance(command, nodes.Simple) or command.words or command.assignments:
        return False
    return [(redirect.operator, redirect.source or 0) for redirect in command.redirects] == [("<", 0)]


def _copy_input(sh: State) -> int:
    try:
        for data in sh.files.fds[0].chunks():
            sh.files.fds[1].write(data)
    except OSError as error:
        sh.warn(f"read error: {error.strerror}")
        return 1
    return 0


def _without_subshell(command: nodes.Command | None) -> pipelines.Stages | None:
    if isinstance(command, nodes.Pipeline) and not (command.negated or command.timed):
        commands = command.commands
    elif isinstance(command, nodes.Simple):
        commands = [command]
    else:
        return None
    return (
        pipelines.Stages(commands, compiler.compile_command) if all(map(stages.is_plain, commands)) else None
    )


def _capturing(body: Run, command: nodes.Command | None) -> Callable[[State], str]:
    plain = _without_subshell(command)

    def substitute(sh: State) -> str:
        output = _Output()
        if plain and plain.is_plain and stages.is_undisturbed(sh, plain.names):
            sh.status = pipelines.overall_status(sh, plain.run(sh, {1: output}, True))
        else:
            child = sh.fork({1: output})
            child.trace_level += 1
            child.last_command = command
            if "errexit" in sh.options and "inherit_errexit" not in sh.options:
                child.options -= {"errexit"}
            sh.status = lifetime.run_process(child, body)
        sh.substituted = True
        data = output.value()
        if 0 in data:
            sh.warn("warning: command substitution: ignored null byte in input")
            data = data.translate(None, b"\0")
        if data.endswith(b"\n"):
            del data[-1]
        return strip_end(decode(data), "\n")

    return substitute


def _process_substitution(node: nodes.ProcessSubstitution) -> Callable[[State], str]:
    body = _compile_body(node.body)

    def substitute(sh: State) -> str:
        reader, writer = pipe()
        child = sh.fork()
        child.trace_level += 1
        for inherited in sh.substitution_fds:
            redirects.install(child, inherited, None)
        redirects.install(child, *((0, reader) if node.writes else (1, writer)))
        fd = redirects.install_high(sh, writer if node.writes else reader)
        sh.substitution_fds.append(fd)
        jobs.start_job(sh, child, body, node.body, listed=False)
        return f"/dev/fd/{fd}"

    return substitute
