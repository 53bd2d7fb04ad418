"""Builtins about what a name runs: `type`, `command`, `builtin`, `hash`, `enable` and `help`."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from codework_shell.builtins.arguments import parse_options
from codework_shell.builtins.registry import (
    NAMES,
    SPECIAL,
    BuiltinError,
    builtin,
    describe,
    find_builtin,
    run_builtin,
    write,
)
from codework_shell.commands import registry as commands
from codework_shell.expand import access
from codework_shell.expand.arrays import in_hash_order
from codework_shell.expand.pattern import matches
from codework_shell.process import lookup, startup
from codework_shell.process.state import State
from codework_shell.runtime import tick
from codework_shell.syntax.parser import KEYWORDS
from codework_shell.syntax.printer import format_function
from codework_shell.syntax.quoting import single_quote


class _Meaning(NamedTuple):
    kind: str
    short: str
    """As `command -v` prints it."""
    long: str


def _is_builtin(sh: State, name: str) -> bool:
    return name in NAMES and name not in sh.extras.disabled


def _files(sh: State, name: str, every: bool) -> Iterator[_Meaning]:
    hashed = lookup.hashed_programs(sh).get(name)
    if hashed and not every:
        yield _Meaning("file", hashed[0], f"is hashed ({hashed[0]})")
    search = access.read_text(sh, "PATH") or ""
    for path in lookup.search_path(sh.files, name, search):
        yield _Meaning("file", path, f"is {path}")
    for path in lookup.search_path(sh.files, name, search, False) if not every and "/" not in name else ():
        yield _Meaning("file", path, f"is {path}")


def _meanings(sh: State, name: str, functions: bool = True, every: bool = False) -> Iterator[_Meaning]:
    tick()
    if (text := (sh.active_aliases or {}).get(name)) is not None:
        yield _Meaning("alias", f"alias {name}={single_quote(text)}", f"is aliased to `{text}'")
    if name in KEYWORDS:
        yield _Meaning("keyword", name, "is a shell keyword")
    if functions and name in sh.functions:
        yield _Meaning(
            "function", name, f"is a function\n{format_function(name, sh.functions[name].definition.body)}"
        )
    if _is_builtin(sh, name):
        special = name in SPECIAL and "posix" in sh.options
        yield _Meaning("builtin", name, f"is a {'special ' * special}shell builtin")
    yield from _files(sh, name, every)


@builtin("type", "[-afptP] name [name ...]", "Say what each name would run.")
def type_of(sh: State, args: list[str]) -> int:
    options, names = parse_options(args, "afptP")
    style, every, status = [letter for letter in options if letter in "ptP"][-1:], "a" in options, 0
    for name in names:
        source = _files(sh, name, every) if "P" in options else _meanings(sh, name, "f" not in options, every)
        found = list(islice(source, None if every else 1))
        for meaning in found:
            if not style:
                write(sh, f"{name} {meaning.long}\n")
            elif style == ["t"] or meaning.kind == "file":
                write(sh, (meaning.kind if style == ["t"] else meaning.short) + "\n")
        if not found:
            status = 1
            if not style:
                sh.warn(f"type: {name}: not found")
    return status


@builtin(
    "command", "[-pVv] command [arg ...]", "Run a command that is no function, or say what a name would run."
)
def command(sh: State, args: list[str]) -> int:
    options, words = parse_options(args, "pVv")
    if not words:
        return 0
    if "v" not in options and "V" not in options:
        name = words[0]
        if "p" in options and "/" not in name and not _is_builtin(sh, name):
            name = next(lookup.search_path(sh.files, name, startup.DEFAULT_PATH), f"/usr/bin/{name}")
        with sh.deeper("command"):
            return sh.family.interpreter.dispatch(sh, name, words[1:], use_functions=False)
    status = 1
    for name in words:
        if meaning := next(_meanings(sh, name), None):
            write(sh, f"{name} {meaning.long}\n" if "V" in options else meaning.short + "\n")
            status = 0
        elif "V" in options:
            sh.warn(f"command: {name}: not found")
    return status


@builtin("builtin", "[shell-builtin [arg ...]]", "Run a builtin, even if a function has its name.")
def run_named_builtin(sh: State, args: list[str]) -> int:
    _, words = parse_options(args, "")
    if not words:
        return 0
    found = find_builtin(words[0])
    if found is None or words[0] in sh.extras.disabled:
        raise BuiltinError(f"{words[0]}: not a shell builtin")
    with sh.deeper("builtin"):
        return run_builtin(sh, found, words[1:])


@builtin("hash", "[-lr] [-p pathname] [-dt] [name ...]", "Remember, list or forget where programs are.")
def hash_programs(sh: State, args: list[str]) -> int:
    options, names = parse_options(args, "dlp:rt")
    hashed, status = lookup.hashed_programs(sh), 0
    if "r" in options:
        hashed.clear()
    elif not names:
        _list_hashed(sh, hashed, "l" in options)
    for name in names:
        tick()
        path = options.get("p") or next(
            lookup.search_path(sh.files, name, access.read_text(sh, "PATH")), None
        )
        if "t" in options and name in hashed:
            write(sh, f"{name}\t" * (len(names) > 1) + hashed[name][0] + "\n")
        elif "d" in options and name in hashed:
            del hashed[name]
        elif "p" not in options and ("/" in name or name in NAMES or name in sh.functions):
            continue
        elif path is None or "t" in options or "d" in options:
            sh.warn(f"hash: {name}: not found")
            status = 1
        else:
            hashed[name] = path, 0
    return status


def _list_hashed(sh: State, hashed: dict[str, tuple[str, int]], as_commands: bool) -> None:
    if not as_commands:
        write(sh, "hits\tcommand\n" if hashed else "hash: hash table empty\n")
    for name in in_hash_order(list(hashed), 256):
        path, uses = hashed[name]
        write(sh, f"builtin hash -p {path} {name}\n" if as_commands else f"{uses:4}\t{path}\n")


@builtin("enable", "[-a] [-nps] [name ...]", "Turn builtins on or off.")
def enable(sh: State, args: list[str]) -> int:
    options, names = parse_options(args, "anps")
    disabled, status = sh.extras.disabled, 0
    for name in names:
        tick()
        if name in NAMES:
            (disabled.add if "n" in options else disabled.discard)(name)
        else:
            sh.warn(f"enable: {name}: not a shell builtin")
            status = 1
    for name in [] if names else sorted(SPECIAL if "s" in options else NAMES):
        if "a" in options or (name in disabled) == ("n" in options):
            write(sh, f"enable {'-n ' * (name in disabled)}{name}\n")
    sh.refresh()
    return status


@builtin("help", "[-dms] [pattern ...]", "List every command, or describe some.")
def show_help(sh: State, args: list[str]) -> int:
    options, patterns = parse_options(args, "dms")
    if not patterns:
        write(sh, _overview())
        return 0
    texts = [text for pattern in patterns for text in _topics(pattern, "s" in options)]
    if not texts:
        raise BuiltinError(f"no help topics match `{patterns[-1]}'.  Try `help'.")
    write(sh, "".join(texts))
    return 0


def _overview() -> str:
    groups = {"Builtins": sorted(NAMES), "Shells": list(lookup.SHELLS), **commands.names_by_group()}
    lines = [f"The virtual shell emulates GNU bash {startup.VERSION}. `help NAME` describes a command."]
    for title, names in groups.items():
        wrapped = textwrap.wrap(" ".join(names), 78, break_on_hyphens=False)
        lines += ["", f"{title}:", *(f"  {line}" for line in wrapped)]
    lines += ["", *textwrap.wrap(lookup.NO_REAL_PROGRAMS, 80)]
    return "\n".join(lines) + "\n"


def _topics(pattern: str, brief: bool) -> Iterator[str]:
    tick()
    if pattern not in NAMES and (program := commands.find(pattern)):
        yield program.help()
        return
    for name in [pattern] if pattern in NAMES else sorted(NAMES):
        if (name == pattern or matches(pattern + "*", name)) and (found := find_builtin(name)):
            yield f"{name}: {found.usage}\n" if brief else describe(found)
