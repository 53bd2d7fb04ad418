"""A new shell, and the variables that it starts with."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator, Mapping

from codework_shell.expand.arrays import Associative, Indexed
from codework_shell.expand.operators import plain_integer
from codework_shell.expand.splitting import DEFAULT_IFS
from codework_shell.expand.variables import (
    ASSOCIATIVE,
    EXPORT,
    INDEXED,
    INTEGER,
    READONLY,
    Dynamic,
    Value,
    Variables,
)
from codework_shell.fs import Files
from codework_shell.process.options import SHOPT_OPTIONS
from codework_shell.process.state import Call, Family, State
from codework_shell.process_table import Process
from codework_shell.stat import HOSTNAME, UID
from codework_shell.syntax.printer import format_head

DEFAULT_PATH = "/usr/bin:/bin"
VERSION = "5.2.15(1)-release"
MACHINE = "x86_64-pc-linux-gnu"


def calls(sh: State) -> Iterator[Call]:
    """From the innermost out."""
    call = sh.call
    while call:
        yield call
        call = call[3]


def _function_names(sh: State) -> Indexed | None:
    names = [call[0] for call in calls(sh)]
    return Indexed(names) if set(names) - {"source", "main"} or "main" in sh.functions else None


def _argument_lists(sh: State) -> Iterator[list[str]]:
    """From the innermost out. Without `extdebug` bash notes only the names of files sourced bare."""
    for name, file, _, _, args in calls(sh):
        if name == "source" and not args:
            yield [file]
        elif name != "main" and "extdebug" in sh.options:
            yield args
    yield (sh.shell or sh).script_args


def _pipe_status(sh: State) -> Indexed:
    statuses = sh.pipe_status
    return Indexed([str(statuses)] if isinstance(statuses, int) else list(map(str, statuses)))


def _hashed_paths(sh: State) -> Associative:
    return Associative({name: path for name, (path, _) in sh.hashed.items()})


def _random(sh: State) -> str:
    """Once it is seeded, the sequence is bash's: Park and Miller's generator, folded to 15 bits."""
    if sh.extras.random is None:
        return str(int.from_bytes(os.urandom(2)) >> 1)
    seed, last = sh.extras.random
    value = last
    while value == last:
        seed = (seed or 123459876) * 16807 % 0x7FFFFFFF
        value = (seed >> 16 ^ seed) & 0x7FFF
    sh.extras.random = seed, value
    return str(value)


def _seed(sh: State, seed: str) -> None:
    sh.extras.random = int(seed) & 0xFFFFFFFF, 0


def _set_seconds(sh: State, seconds: str) -> None:
    sh.started = time.monotonic() - int(seconds)


_STANDARD: dict[str, tuple[Value, int]] = {
    "_": (Dynamic(lambda sh: sh.last_argument), 0),
    "BASH": ("/usr/bin/bash", 0),
    "BASHOPTS": (Dynamic(lambda sh: ":".join(sh.enabled(SHOPT_OPTIONS))), READONLY),
    "BASHPID": (Dynamic(lambda sh: str(sh.process.pid)), INTEGER),
    "BASH_ALIASES": (Dynamic(lambda sh: Associative(sh.extras.aliases.copy())), ASSOCIATIVE),
    "BASH_ARGC": (Dynamic(lambda sh: Indexed([str(len(args)) for args in _argument_lists(sh)])), INDEXED),
    "BASH_ARGV": (
        Dynamic(lambda sh: Indexed([arg for args in _argument_lists(sh) for arg in args[::-1]])),
        INDEXED,
    ),
    "BASH_ARGV0": (Dynamic(lambda sh: sh.name, lambda sh, name: setattr(sh, "name", name)), 0),
    "BASH_CMDS": (Dynamic(_hashed_paths), ASSOCIATIVE),
    "BASH_COMMAND": (Dynamic(lambda sh: format_head(sh.trapped.command if sh.trapped else sh.command)), 0),
    "BASH_LINENO": (Dynamic(lambda sh: Indexed([str(call[2].line) for call in calls(sh)])), INDEXED),
    "BASH_SOURCE": (Dynamic(lambda sh: Indexed([call[1] for call in calls(sh)])), INDEXED),
    "BASH_SUBSHELL": (Dynamic(lambda sh: str(sh.level)), 0),
    "BASH_VERSINFO": (Indexed(["5", "2", "15", "1", "release", MACHINE]), INDEXED | READONLY),
    "BASH_VERSION": (VERSION, 0),
    "DIRSTACK": (Dynamic(lambda sh: Indexed([sh.directory, *sh.extras.directories])), INDEXED),
    "EPOCHREALTIME": (Dynamic(lambda sh: f"{time.time():.6f}"), 0),
    "EPOCHSECONDS": (Dynamic(lambda sh: str(int(time.time()))), 0),
    "EUID": (str(UID), INTEGER | READONLY),
    "FUNCNAME": (Dynamic(_function_names), INDEXED),
    "GROUPS": (Indexed([str(UID)]), INDEXED),
    "HOSTNAME": (HOSTNAME, 0),
    "HOSTTYPE": ("x86_64", 0),
    "IFS": (DEFAULT_IFS, 0),
    "LINENO": (Dynamic(lambda sh: str(sh.command.line)), 0),
    "MACHTYPE": (MACHINE, 0),
    "OLDPWD": (None, EXPORT),
    "OPTERR": ("1", 0),
    "OPTIND": ("1", INTEGER),
    "OSTYPE": ("linux-gnu", 0),
    "PATH": (DEFAULT_PATH, 0),
    "PIPESTATUS": (Dynamic(_pipe_status), INDEXED),
    "PPID": (Dynamic(lambda sh: str((sh.shell or sh).process.parent_pid)), INTEGER | READONLY),
    "PS4": ("+ ", 0),
    "RANDOM": (Dynamic(_random, _seed), INTEGER),
    "SECONDS": (Dynamic(lambda sh: str(int(time.monotonic() - sh.started)), _set_seconds), INTEGER),
    "SHELL": ("/bin/bash", 0),
    "SHELLOPTS": (Dynamic(State.shell_options), READONLY),
    "SRANDOM": (Dynamic(lambda sh: str(int.from_bytes(os.urandom(4)))), INTEGER),
    "TERM": ("dumb", 0),
    "UID": (str(UID), INTEGER | READONLY),
}
_VALUES = {name: value for name, (value, _) in _STANDARD.items()}
_FLAGS = {name: flags for name, (value, flags) in _STANDARD.items() if flags or isinstance(value, Dynamic)}
COMPUTED = frozenset(name for name, value in _VALUES.items() if isinstance(value, Dynamic))
_NOT_IMPORTED = frozenset(_FLAGS) - {"OLDPWD"} | {"IFS"}
_IN_DASH = frozenset({"IFS", "OLDPWD", "OPTIND", "PATH", "PPID", "PS4"})


def _leads_to(files: Files, path: str, folder: str) -> bool:
    return path.startswith("/") and files.is_dir(path) and files.realpath(path) == folder


def new_shell(files: Files, env: Mapping[str, str], family: Family, process: Process, depth: int) -> State:
    values, flags = _VALUES.copy(), _FLAGS.copy()
    for name, value in env.items():
        if name not in _NOT_IMPORTED and not name.startswith("BASH_FUNC_"):
            values[name], flags[name] = value, EXPORT
    sh = State(Variables(values, flags), files, family, depth)
    sh.become(process)
    sh.started, sh.script_args = time.monotonic(), []
    inherited = env.get("PWD", "")
    if inherited != sh.directory and _leads_to(files, inherited, sh.directory):
        sh.directory = inherited
    values["PWD"], values["SHLVL"] = sh.directory, (plain_integer(env.get("SHLVL")) or 0) + 1
    flags["PWD"] = flags["SHLVL"] = EXPORT
    return sh


def forget_bash_variables(sh: State, env: Mapping[str, str]) -> None:
    """For `sh`. Scripts look at variables such as `BASH_VERSION` to learn which shell runs them."""
    for name in (_STANDARD.keys() | {"SHLVL"}) - _IN_DASH:
        sh.vars.bind(name, (env[name], EXPORT) if name in env else None)
