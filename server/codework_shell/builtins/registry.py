"""Declares, finds and runs builtins."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple, TypeVar

from codework_shell.builtins import MODULES
from codework_shell.errors import BUG_STATUS, BUGS, SIGPIPE, Signalled, report_bug
from codework_shell.expand.errors import AssignmentError
from codework_shell.process.state import State
from codework_shell.runtime import notice
from codework_shell.text import encode

Function = Callable[[State, list[str]], int]
F = TypeVar("F", bound=Function)

# fmt: off
SPECIAL = frozenset({
    ".", ":", "break", "continue", "eval", "exec", "exit", "export", "readonly", "return", "set", "shift",
    "source", "times", "trap", "unset",
})
# fmt: on
NAMES = {name: module for module, names in MODULES.items() for name in names.split()}


class Builtin(NamedTuple):
    name: str
    usage: str
    summary: str
    function: Function


class BuiltinError(Exception):
    """Ends a builtin with `NAME: message` on stderr."""

    def __init__(self, message: str, status: int = 1) -> None:
        super().__init__(message)
        self.status = status


class UsageError(BuiltinError):
    """Also prints the builtin's usage. The message may be empty."""

    def __init__(self, message: str = "") -> None:
        super().__init__(message, 2)


class InvalidOption(UsageError):
    """Also a notice, since bash may have the option."""


class HelpWanted(Exception):
    pass


_loaded: dict[str, Builtin] = {}


def builtin(name: str, usage: str, summary: str) -> Callable[[F], F]:
    def register(function: F) -> F:
        _loaded[name] = Builtin(name, f"{name} {usage}".rstrip(), summary, function)
        return function

    return register


def find_builtin(name: str) -> Builtin | None:
    if name not in _loaded and name in NAMES:
        import_module(f"{__package__}.{NAMES[name]}")
    return _loaded.get(name)


def run_builtin(sh: State, command: Builtin, args: list[str], special: bool = True) -> int:
    """`special` is False under `command`, where an error never ends a POSIX shell."""
    try:
        return command.function(sh, args)
    except BuiltinError as error:
        if str(error):
            sh.warn(f"{command.name}: {error}")
        if isinstance(error, InvalidOption):
            notice(f"{command.name}: {error} (usage: {command.usage})")
        if isinstance(error, UsageError):
            sh.write_error(f"{command.name}: usage: {command.usage}\n")
            if special and command.name in SPECIAL and "posix" in sh.options:
                sh.exit(error.status)
        return error.status
    except AssignmentError as error:
        error.reported(sh)
        return 1
    except HelpWanted:
        sh.write_error(describe(command), 1)
        return 2
    except BUGS as error:
        notice(message := f"{command.name}: {report_bug(error)}")
        sh.warn(message)
        return BUG_STATUS


def describe(command: Builtin) -> str:
    return f"{command.name}: {command.usage}\n    {command.summary}\n"


def write(sh: State, text: str) -> None:
    """To stdout."""
    try:
        sh.files.fds[1].write(encode(text))
    except KeyError:
        raise BuiltinError("write error: Bad file descriptor") from None
    except OSError as error:
        raise BuiltinError(f"write error: {error.strerror}") from None
    except Signalled as signal:
        if type(signal) is not Signalled or signal.number != SIGPIPE or "PIPE" not in sh.traps:
            raise
        sh.receive("PIPE")
        raise BuiltinError("write error: Broken pipe") from None
