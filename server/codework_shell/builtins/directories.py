"""`cd`, `pwd` and the directory stack."""

from __future__ import annotations

import errno
import posixpath
import re
from stat import S_IXUSR

from codework_shell.builtins.arguments import parse_options
from codework_shell.builtins.registry import BuiltinError, UsageError, builtin, write
from codework_shell.expand import access
from codework_shell.expand.sizes import join
from codework_shell.expand.tilde import abbreviate_home
from codework_shell.fs.paths import PATH_MAX
from codework_shell.process.state import State
from codework_shell.runtime import tick
from codework_shell.streams import os_error
from codework_shell.syntax.quoting import printable_name

_ENTRY = re.compile(r"[-+][0-9]{1,18}")


def _is_physical(sh: State, options: dict[str, str]) -> bool:
    chosen = [letter for letter in options if letter in "LP"]
    return chosen[-1] == "P" if chosen else "physical" in sh.options


def _logical(sh: State, path: str) -> str | None:
    """The path with `..` taken away by its text. None if that passes through what is not a folder."""
    parts: list[str] = []
    for part in posixpath.join(sh.directory, path).split("/"):
        tick()
        if part == "..":
            folder = "/" + "/".join(parts)
            # The way out of a directory that has been removed stays open.
            if not (sh.directory + "/").startswith(folder + "/") and not sh.files.is_dir(folder):
                return None
            del parts[-1:]
        elif part not in ("", "."):
            parts.append(part)
    return ("//" if path.startswith("//") and not path.startswith("///") else "/") + "/".join(parts)


def _change(sh: State, path: str, physical: bool) -> None:
    logical = None if physical or len(path) >= PATH_MAX else _logical(sh, path)
    if logical is not None and not sh.files.is_dir(logical):
        logical = None
    try:
        found = sh.files.stat(logical or path or ".")
        if not found.is_dir or not found.mode & S_IXUSR:
            raise os_error(errno.EACCES if found.is_dir else errno.ENOTDIR)
        sh.files.cwd = sh.files.realpath(logical or path or ".")
    except OSError as error:
        raise BuiltinError(f"{printable_name(path)}: {error.strerror}") from None
    sh.directory = logical or str(sh.files.cwd)
    previous = access.read_text(sh, "PWD")
    if previous is not None:
        access.assign(sh, "OLDPWD", previous)
    access.assign(sh, "PWD", sh.directory)


def _required(sh: State, name: str) -> str:
    value = access.read_text(sh, name)
    if value is None:
        raise BuiltinError(f"{name} not set")
    return value


def _go(sh: State, path: str, physical: bool) -> None:
    announces = path == "-"
    search = access.read_text(sh, "CDPATH")
    if announces:
        path = _required(sh, "OLDPWD")
    elif search and path.partition("/")[0] not in ("", ".", ".."):
        for folder in search.split(":", 4096):
            if sh.files.is_dir(posixpath.join(folder, path)):
                path, announces = posixpath.join(folder, path), bool(folder)
                break
    if "cdable_vars" in sh.options and not sh.files.is_dir(path) and (named := access.read_text(sh, path)):
        path, announces = named, True
    _change(sh, path, physical)
    if announces:
        write(sh, sh.directory + "\n")


@builtin("cd", "[-L|[-P [-e]] [-@]] [dir]", "Change the directory.")
def cd(sh: State, args: list[str]) -> int:
    options, operands = parse_options(args, "LPe")
    if len(operands) > 1:
        raise BuiltinError("too many arguments")
    _go(sh, operands[0] if operands else _required(sh, "HOME"), _is_physical(sh, options))
    return 0


@builtin("pwd", "[-LP]", "Print the directory.")
def pwd(sh: State, args: list[str]) -> int:
    options, _ = parse_options(args, "LP")
    physical = _is_physical(sh, options) or (sh.invocation == "program" and "L" not in options)
    write(sh, (sh.files.cwd if physical else sh.directory) + "\n")
    return 0


def _stack(sh: State) -> list[str]:
    return [sh.directory, *sh.extras.directories]


def _index(sh: State, word: str) -> int:
    """The place in the stack of `+N` or `-N`."""
    if not _ENTRY.fullmatch(word):
        raise UsageError(f"{word}: invalid {'number' if word[:1] in ('-', '+') else 'argument'}")
    size, number = len(_stack(sh)), int(word[1:])
    if number >= size:
        raise BuiltinError(
            f"{word}: directory stack index out of range" if size > 1 else "directory stack empty"
        )
    return number if word[0] == "+" else size - 1 - number


def _stack_operand(args: list[str]) -> tuple[bool, str | None]:
    """Whether `-n` was given, and the operand."""
    return "-n" in args, next((word for word in args[:8] if word not in ("-n", "--")), None)


@builtin(
    "pushd", "[-n] [+N | -N | dir]", "Change the directory and remember the old one, or rotate the stack."
)
def pushd(sh: State, args: list[str]) -> int:
    stays, word = _stack_operand(args)
    stack = _stack(sh)
    if word is None:
        if len(stack) < 2:
            raise BuiltinError("no other directory")
        stack[:2] = stack[1], stack[0]
    elif word != "-" and word[:1] in ("-", "+") and "--" not in args:
        index = _index(sh, word)
        stack = stack[index:] + stack[:index]
    elif len(args) > 1 + stays + ("--" in args):
        raise BuiltinError("too many arguments")
    else:
        stack.insert(stays, word)
    if not stays:
        _go(sh, stack[0], "physical" in sh.options)
    sh.extras.directories = stack[1:]
    return dirs(sh, [])


@builtin("popd", "[-n] [+N | -N]", "Take a directory off the stack, and change to the new top.")
def popd(sh: State, args: list[str]) -> int:
    stays, word = _stack_operand(args)
    index, stack = 0 if word is None else _index(sh, word), _stack(sh)
    if len(stack) < 2:
        raise BuiltinError("directory stack empty")
    del stack[index or stays]
    if not index and not stays:
        _change(sh, stack[0], "physical" in sh.options)
    sh.extras.directories = stack[1:]
    return dirs(sh, [])


@builtin("dirs", "[-clpv] [+N] [-N]", "Print the directory stack.")
def dirs(sh: State, args: list[str]) -> int:
    entries = list(enumerate(_stack(sh)))
    for word in args:
        tick()
        if word not in ("-c", "-l", "-p", "-v", "--"):
            entries = [(index := _index(sh, word), _stack(sh)[index])]
    if "-c" in args:
        sh.extras.directories = []
        return 0
    numbered, long, separator = "-v" in args, "-l" in args, "\n" if "-v" in args or "-p" in args else " "
    texts = [
        f"{index:2}  " * numbered + (path if long else abbreviate_home(sh, path)) for index, path in entries
    ]
    write(sh, join(separator, texts) + "\n")
    return 0
