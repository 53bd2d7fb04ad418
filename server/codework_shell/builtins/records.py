"""What `read` and `mapfile` share. They take no more from their input than they use."""

from __future__ import annotations

from codework_shell.builtins.arguments import parse_integer
from codework_shell.builtins.registry import BuiltinError
from codework_shell.expand import compound
from codework_shell.process.state import State
from codework_shell.streams import Stream
from codework_shell.syntax.words import is_name
from codework_shell.text import encode


def count_option(options: dict[str, str], letter: str, problem: str) -> int | None:
    if letter not in options:
        return None
    number = parse_integer(options[letter])
    if number is None or number < 0:
        raise BuiltinError(f"{options[letter]}: {problem}")
    return number


def delimiter(options: dict[str, str]) -> bytes:
    return encode(options.get("d", "\n")[:1])[:1] or b"\0"


def input_stream(sh: State, fd: int) -> Stream:
    stream = sh.files.fds.get(fd)
    if stream is None:
        problem = f"{fd}: invalid file descriptor" if fd else "read error: 0"
        raise BuiltinError(f"{problem}: Bad file descriptor")
    return stream


def indexed_name(sh: State, name: str) -> str:
    if not is_name(name):
        raise BuiltinError(f"`{name}': not a valid identifier")
    if compound.is_associative(sh, name):
        raise BuiltinError(f"{name}: not an indexed array")
    return name
