"""Builds bash text in which values stay values."""

import re
import shlex
from collections.abc import Iterable, Mapping
from importlib.resources import files

from codework_protocol.errors import InvalidParams

_ESCAPES = {byte: f"\\x{byte:02x}" for byte in (*range(32), *range(127, 256), *b"\\'")}
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_REQUIRE_PROGRAM = (
    """type -P -- "$1" >/dev/null || { printf '%s: command not found\\n' "$1" >&2; exit 127; }"""
)
_READ_ONLY = frozenset({"UID", "EUID", "PPID", "BASHOPTS", "SHELLOPTS", "BASH_VERSINFO"})


def bash_source(name: str, package: str = __package__) -> str:
    """A script of a package, without its indentation and comments."""
    return re.sub(r"(?m)^ *(#.*\n)?", "", files(package).joinpath(name).read_text())


def quote(text: str) -> str:
    """One word, in ASCII alone, so that the shell's locale cannot change what it means."""
    if text.isascii() and text.isprintable():
        return shlex.quote(text)
    if "\0" in text:
        raise InvalidParams("A command, a path or a variable cannot hold a NUL character.")
    return "$'" + text.encode("utf-8", "surrogateescape").decode("latin-1").translate(_ESCAPES) + "'"


def words(texts: Iterable[str]) -> str:
    return " ".join(map(quote, texts))


def decode(data: bytes) -> str:
    """A name from inside, in a form that `quote` turns back into the same bytes."""
    return data.decode("utf-8", "surrogateescape")


def is_assignable(name: str) -> bool:
    return _VARIABLE.fullmatch(name) is not None and name not in _READ_ONLY


def export(env: Mapping[str, str]) -> str:
    """Exports those of the variables that bash can assign."""
    pairs = [f"{name}={quote(value)}" for name, value in env.items() if is_assignable(name)]
    return f"export {' '.join(pairs)}; " if pairs else ""


def launch(argv_words: str, env: Mapping[str, str]) -> str:
    """Replaces the shell with a program. Values stay out of argv, where any process could read them."""
    others = [f"{name}={value}" for name, value in env.items() if not is_assignable(name)]
    for name in env:
        if not name or "=" in name:
            raise InvalidParams(f"{name!r} cannot be the name of a variable.")
    through_env = f"/usr/bin/env -- {words(others)} " if others else ""
    return f'{export(env)}set -- {argv_words}; {_REQUIRE_PROGRAM}; exec {through_env}"$@"'
