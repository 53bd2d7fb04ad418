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
from codework_shell.streams import CHUNK, Source, Stream
from codework_shell.syntax import nodes
from codework_shell.text import encode
from codework_shell.tuning import FAST_PATHS

_READING_OPERATORS = frozenset({"", "#", "##", "%", "%%", "/", "//", "^", "^^", ",", ",,", "-", ":-"})


class Stage:
    def __init__(self, command: nodes.Command, compile_command: Compile) -> None:
        self.body: Run = lazily(lambda: subshells.compile_process(command, compile_command))
        self.program: str | None = None
        """Its name, if the command is plain and runs a provided program."""
        if is_plain(command) and (name := command.words[0].text) not in NAMES and registry.exists(name):
            self.program, self._expand = name, fields.compile_fields(command.words)
            self._redirects = [_compile_redirect(redirect) for redirect in command.redirects]
            self._opens_file = any(redirect.operator == "<" for redirect in command.redirects)

    def prepare(self, sh: State, streams: dict[int, Stream], undisturbed: bool) -> lifetime.Prepared:
        """For a task of its own, which takes over the streams and has the shell's other descriptors."""
        # Opening a named pipe waits, perhaps for a stage that has not started yet.
        if undisturbed and self.program and not self._opens_file and (argv := self._arguments(sh, streams)):
            files = sh.files.fork(streams)
            return partial(_run_program, sh, sh.process, argv, files, files.fds), files.close
        child = self._fork(sh, streams)
        return partial(lifetime.run_process, child, self.body), child.close

    def run(self, sh: State, streams: dict[int, Stream], undisturbed: bool) -> int:
        """Like `prepare`, in the shell's own task. The shell waits, so its descriptors need no holding."""
        if undisturbed and self.program and (argv := self._arguments(sh, streams)):
            return _run_program(sh, sh.process, argv, sh.files.lend(streams), streams)
        return lifetime.run_process(self._fork(sh, streams), self.body)

    @staticmethod
    def _fork(sh: State, streams: dict[int, Stream]) -> State:
        child = sh.fork(streams)
        if child.watched:
            child.traps.pop("DEBUG", None)
        return child

    def _arguments(self, sh: State, streams: dict[int, Stream]) -> list[str] | None:
        """None if a subshell is needed, if only to report an error. Redirections join the streams."""
        try:
            argv = self._expand(sh)
            if len(argv) > programs.MAX_ARGUMENTS:
                return None
            for fd, open_stream in self._redirects:
                if fd in streams:
                    return None
                streams[fd] = open_stream(sh)
        except (ShellError, OSError):
            return None
        except BaseException:
            for stream in streams.values():
                stream.close()
            raise
        return argv


def _compile_redirect(redirect: nodes.Redirect) -> tuple[int, Callable[[State], Stream]]:
    if redirect.operator == "<<<":
        text = words.compile_text(redirect.target)
        return 0, lambda sh: Source(encode(text(sh) + "\n"))
    if redirect.operator == ">":
        return 2, lambda sh: sh.files.open("/dev/null", "w")
    expand = fields.compile_fields([redirect.target])

    def open_input(sh: State) -> Stream:
        paths = expand(sh)
        # What /dev/stdout and its kin stand for is different in the subshell.
        if len(paths) != 1 or paths[0].startswith("/dev/"):
            raise ShellError("left to the subshell")
        return sh.files.open(paths[0])

    return 0, open_input


def is_undisturbed(sh: State, names: frozenset[str]) -> bool:
    """Whether names have their usual meaning, and no trace or trap would show that there is no subshell."""
    if sh.watched or len(sh.traps) > ("EXIT" in sh.traps) or "lastpipe" in sh.options:
        return False
    if sh.vars.values.get("PATH") != startup.DEFAULT_PATH:
        return False
    if sh.functions and not names.isdisjoint(sh.functions):
        return False
    for name in names.intersection(sh.hashed) if sh.hashed else ():
        if sh.hashed[name][0] != "/usr/bin/" + name:
            return False
    return True


def _run_program(sh: State, parent: Process, argv: list[str], files: Files, owned: dict[int, Stream]) -> int:
    try:
        if current().execution.aborted:
            raise Aborted
        tick()
        launcher = programs.Launcher(sh.family, sh.nesting.depth, parent, False)
        return launcher.execute("/usr/bin/" + argv[0], argv, partial(Environment, sh), files)
    finally:
        while owned:
            owned.popitem()[1].close()


def is_plain(command: nodes.Command) -> TypeGuard[nodes.Simple]:
    """Words that only read variables, and at most `<` or `<<<` with such a word, and then `2>/dev/null`."""
    if not FAST_PATHS or not isinstance(command, nodes.Simple) or command.assignments or not command.words:
        return False
    forms = [(redirect.operator, redirect.source) for redirect in command.redirects]
    if forms[-1:] == [(">", 2)] and command.redirects[-1].target.text == "/dev/null":
        forms.pop()
    if forms not in ([], [("<<<", None)], [("<", None)]):
        return False
    written = command.words + [redirect.target for redirect in command.redirects]
    return all(not word.assignment and _only_reads(word.parts) for word in written)


def _only_reads(parts: list[nodes.Part]) -> bool:
    for part in parts:
        if isinstance(part, nodes.Parameter):
            if part.subscript or part.prefix == "!" or part.name in startup.COMPUTED:
                return False
            if part.operator not in _READING_OPERATORS:
                return False
            if not all(_only_reads(word.parts) for word in (part.operand, part.second) if word):
                return False
        elif isinstance(part, nodes.DoubleQuoted):
            if not _only_reads(part.parts):
                return False
        elif not isinstance(part, nodes.Literal | nodes.Quoted):
            return False
    return True


def compile_feed(command: nodes.Command) -> Callable[[State], bytes | None] | None:
    """`echo "$x" | ...` changes nothing and fits in the pipe, so it needs no task: only its output."""
    if not is_plain(command) or command.redirects or (name := command.words[0].text) not in printing.NAMES:
        return None
    expand = fields.compile_fields(command.words[1:])

    def feed(sh: State) -> bytes | None:
        if sh.watched or name in sh.functions:
            return None
        try:
            data = printing.output(name, expand(sh), "xpg_echo" in sh.options)
        except ShellError:
            return None
        return None if data is None or len(data) > CHUNK else data

    return feed
