"""A command that runs as a process of its own: a stage of a pipeline, or the body of a substitution.

Most are `echo` or a provided program, with words that only read variables. Those need no subshell.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TypeGuard

from codework_shell.builtins.registry import NAMES
from codework_shell.commands import registry
from codework_shell.errors import Aborted
from codework_shell.expand import fields, words
from codework_shell.expand.errors import ShellError
from codework_shell.expand.lazy import lazily
from codework_shell.fs import Files
from codework_shell.interp import printing, programs, subshells
from codework_shell.process import lifetime, startup
from codework_shell.process.environment import Environment
from codework_shell.process.state import Compile, Run, State
from codework_shell.process_table import Process
from codework_shell.runtime import current, tick
from codework_shell.streams import CHUNK, PipeReader, Source, Stream, filled_pipe
from codework_shell.syntax import nodes
from codework_shell.text import encode
from codework_shell.tuning import FAST_PATHS


class Stage:
    def __init__(self, command: nodes.Command, compile_command: Compile) -> None:
        self.body: Run = lazily(lambda: subshells.compile_process(command, compile_command))
        self.program: str | None = None
        """Its name, if the command is plain and runs a provided program."""
        if is_plain(command) and (name := command.words[0].text) not in NAMES and registry.exists(name):
            self.program, self._expand = name, fields.compile_fields(command.words)
            self._here_string = words.compile_text(command.redirects[0].target) if command.redirects else None

    def prepare(self, sh: State, streams: dict[int, Stream]) -> lifetime.Prepared:
        """The process takes over the streams, and has the shell's other descriptors."""
        try:
            argv = self._arguments(sh, streams)
        except BaseException:
            for stream in streams.values():
                stream.close()
            raise
        if argv:
            files = sh.files.fork(streams)
            return partial(_run_program, sh, sh.process, argv, files), files.close
        child = sh.fork(streams)
        if child.watched:
            child.traps.pop("DEBUG", None)
        return partial(lifetime.run_process, child, self.body), child.close

    def _arguments(self, sh: State, streams: dict[int, Stream]) -> list[str] | None:
        """None if a subshell is needed, if only to report an error. A here-string joins the streams."""
        if not self.program or not is_undisturbed(sh, [self.program]):
            return None
        try:
            argv = self._expand(sh)
            if self._here_string:
                if 0 in streams:
                    return None
                streams[0] = Source(encode(self._here_string(sh) + "\n"))
        except ShellError:
            return None
        return argv if len(argv) <= programs.MAX_ARGUMENTS else None


def is_undisturbed(sh: State, names: list[str]) -> bool:
    """Whether names have their usual meaning, and no trace or trap would show that there is no subshell."""
    if sh.watched or len(sh.traps) > ("EXIT" in sh.traps) or "lastpipe" in sh.options:
        return False
    if sh.vars.values.get("PATH") != startup.DEFAULT_PATH:
        return False
    for name in names:
        if name in sh.functions or (name in sh.hashed and sh.hashed[name][0] != "/usr/bin/" + name):
            return False
    return True


def _run_program(sh: State, parent: Process, argv: list[str], files: Files) -> int:
    try:
        if current().execution.aborted:
            raise Aborted
        tick()
        launcher = programs.Launcher(sh.family, sh.nesting.depth, parent, False)
        return launcher.execute("/usr/bin/" + argv[0], argv, partial(Environment, sh), files)
    finally:
        files.close()


def is_plain(command: nodes.Command) -> TypeGuard[nodes.Simple]:
    """Words that only read variables, and at most a here-string of that kind."""
    if not FAST_PATHS or not isinstance(command, nodes.Simple) or command.assignments or not command.words:
        return False
    if [(redirect.operator, redirect.source) for redirect in command.redirects] not in ([], [("<<<", None)]):
        return False
    written = command.words + [redirect.target for redirect in command.redirects]
    return all(not word.assignment and _only_reads(word.parts) for word in written)


def _only_reads(parts: list[nodes.Part]) -> bool:
    for part in parts:
        if isinstance(part, nodes.Parameter):
            if part.operator or part.subscript or part.prefix == "!" or part.name in startup.COMPUTED:
                return False
        elif isinstance(part, nodes.DoubleQuoted):
            if not _only_reads(part.parts):
                return False
        elif not isinstance(part, nodes.Literal | nodes.Quoted):
            return False
    return True


def compile_feed(command: nodes.Command) -> Callable[[State], PipeReader | None] | None:
    """`echo "$x" | ...` changes nothing and fits in the pipe, so it needs no task either."""
    if not is_plain(command) or command.redirects or (name := command.words[0].text) not in printing.NAMES:
        return None
    expand = fields.compile_fields(command.words[1:])

    def feed(sh: State) -> PipeReader | None:
        if sh.watched or name in sh.functions:
            return None
        try:
            data = printing.output(name, expand(sh), "xpg_echo" in sh.options)
        except ShellError:
            return None
        return None if data is None or len(data) > CHUNK else filled_pipe(data)

    return feed
