"""Runs programs: registered commands, builtins that are programs too, and scripts."""

from __future__ import annotations

import errno
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from stat import S_IXUSR

from codework_shell.builtins.registry import find_builtin, run_builtin
from codework_shell.commands import registry
from codework_shell.commands.context import Context
from codework_shell.errors import SIGPIPE, Signalled
from codework_shell.fs import Files
from codework_shell.interp import printing, shells
from codework_shell.process import functions, lifetime, startup, traps
from codework_shell.process.environment import Environment
from codework_shell.process.lookup import (
    BUILTIN_PROGRAMS,
    FOLDERS,
    SHELLS,
    explain_missing,
    find_program,
    is_provided,
    locate,
    provides,
    search_path,
)
from codework_shell.process.state import Family, State, too_deep
from codework_shell.process_table import Killed, Process
from codework_shell.runtime import current, notice
from codework_shell.streams import os_error
from codework_shell.syntax.quoting import printable_name
from codework_shell.text import decode
from codework_shell.tuning import FAST_PATHS

MAX_ARGUMENTS = 500_000
"""Above what Linux allows, and above the default limit on files, so that a glob of every file fits."""
_WRAPPERS = frozenset({"env", "nice", "nohup", "setsid", "stdbuf"})
"""Commands that `exec` the program that they run, so that it keeps their pid."""

GetEnvironment = Callable[[], Mapping[str, str]]


class MissingInterpreter(FileNotFoundError):
    pass


def run_program(
    sh: State, name: str, args: list[str], env: GetEnvironment | None = None, shown: str | None = None
) -> int:
    path = find_program(sh, name)
    if path is None:
        return _not_found(sh, name, args)
    sh.in_program = True
    try:
        return Launcher(sh.family, sh.nesting.depth, sh.process, sh.command is sh.last_command).execute(
            path, [shown or name, *args], env or partial(Environment, sh), sh.files
        )
    except Signalled as signal:
        sh.in_program = False
        if type(signal) is Signalled and traps.catch_signal(sh, signal.number):
            return 128 + signal.number
        raise
    except MissingInterpreter as error:
        explain_missing(str(error.filename))
        sh.warn(f"{path}: cannot execute: required file not found")
        return 127
    except OSError as error:
        if error.errno == errno.ENOEXEC:
            sh.warn(f"{path}: cannot execute binary file: {error.strerror}")
        else:
            sh.warn(f"{path}: {error.strerror}")
        if error.errno == errno.ENOENT and path.startswith(("/usr/", "/bin/")):
            explain_missing(path)
        return 127 if error.errno == errno.ENOENT else 126
    finally:
        sh.in_program = False


def _not_found(sh: State, name: str, args: list[str]) -> int:
    if handler := sh.functions.get("command_not_found_handle"):
        return lifetime.run_process(
            sh.fork(), lambda child: functions.call_function(child, handler, [name, *args])
        )
    sh.warn(f"{printable_name(name)}: command not found")
    if not provides(name):
        explain_missing(name)
    return 127


class Launcher:
    """Starts programs for a shell, or for a command such as `xargs`."""

    __slots__ = ("_depth", "_family", "_replaces", "process")

    def __init__(self, family: Family, depth: int, process: Process, replaces: bool) -> None:
        """If it `replaces` its process, a program takes that one's pid. Otherwise it is a child."""
        self._family, self._depth, self.process, self._replaces = family, depth, process, replaces

    def which(self, name: str, env: Mapping[str, str], files: Files) -> list[str]:
        return list(search_path(files, name, env.get("PATH")))

    def launch(self, argv: Sequence[str], env: Mapping[str, str], files: Files) -> int:
        path = locate(files, argv[0], env.get("PATH"))
        if path is None:
            explain_missing(argv[0])
            raise os_error(errno.ENOENT, argv[0])
        return self.execute(path, list(argv), lambda: env, files, "/bin/sh")

    def execute(
        self, path: str, argv: list[str], env: GetEnvironment, files: Files, shell: str = "/bin/bash"
    ) -> int:
        """Raises `OSError` if the file cannot be run. The `shell` runs a script that has no `#!` line."""
        limit = files.tree.limits.call_depth
        if self._depth >= limit:
            raise too_deep(argv[0], limit)
        if len(argv) > MAX_ARGUMENTS:
            notice(f"argument count limit exceeded ({MAX_ARGUMENTS} for one program): use xargs")
            raise os_error(errno.E2BIG, path)
        folder, _, name = path.rpartition("/")
        prints = FAST_PATHS and name in printing.NAMES and folder in FOLDERS
        if prints and (data := printing.output(name, argv[1:])) is not None:
            return printing.write(name, data, files)
        needs_shell = name in SHELLS or name in BUILTIN_PROGRAMS
        command = registry.find(name) if folder in FOLDERS and not needs_shell else None
        process = (
            self.process if self._replaces else Process(self.process.table, self.process, argv, current())
        )
        outer_argv, outer_script, process.argv = process.argv, process.script, argv
        inner = Launcher(self._family, self._depth + 1, process, not command or name in _WRAPPERS)
        try:
            if command:
                return command.run(Context([name, *argv[1:]], files, env, inner))
            if folder in FOLDERS and needs_shell:
                return inner._run_in_shell(name, argv, env(), files)
            return inner._run_file(path, argv, env, files, shell)
        except Killed as signal:
            if self._replaces or signal.victim is not process:
                raise
            return 128 + signal.number
        except Signalled as signal:
            if signal.number == SIGPIPE:
                return 128 + SIGPIPE
            raise
        finally:
            if self._replaces:
                process.argv, process.script = outer_argv, outer_script
            else:
                process.end()

    def _run_in_shell(self, name: str, argv: list[str], env: Mapping[str, str], files: Files) -> int:
        env = dict(env)
        sh = startup.new_shell(files.fork(), env, self._family, self.process, self._depth)
        builtin = find_builtin(name)
        if builtin is None:
            return lifetime.run_process(sh, lambda sh: shells.run_bash(sh, argv, env))
        sh.invocation = "program"
        return lifetime.run_process(sh, lambda sh: run_builtin(sh, builtin, argv[1:]))

    def _run_file(self, path: str, argv: list[str], env: GetEnvironment, files: Files, shell: str) -> int:
        if (target := _link_target(files, path)) and is_provided(target):
            return self.execute(target, argv, env, files)
        found = files.stat(path)
        if found.is_dir or not found.mode & S_IXUSR:
            raise os_error(errno.EISDIR if found.is_dir else errno.EACCES, path)
        with files.open(path) as stream:
            first_line = stream.read(256).partition(b"\n")[0]
        if b"\0" in first_line:
            raise os_error(errno.ENOEXEC, path)
        named = decode(first_line[2:]).replace("\t", " ").strip(" ") if first_line.startswith(b"#!") else ""
        interpreter, _, option = (named or shell).partition(" ")
        words = [interpreter, *filter(None, [option.lstrip(" ")]), path, *argv[1:]]
        self.process.script = "" if interpreter.endswith("/env") else path
        try:
            return self.execute(interpreter, words, env, files)
        except FileNotFoundError:
            raise MissingInterpreter(errno.ENOENT, "No such file or directory", interpreter) from None


def _link_target(files: Files, path: str) -> str | None:
    found = files.probe(path, follow=False)
    return files.readlink(path) if found and found.is_link else None
