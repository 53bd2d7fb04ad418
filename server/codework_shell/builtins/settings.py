"""`set` and `shopt`."""

from __future__ import annotations

from codework_shell.builtins.arguments import parse_options
from codework_shell.builtins.registry import BuiltinError, UsageError, builtin, write
from codework_shell.process.options import LETTERS, SET_OPTIONS, SHOPT_OPTIONS
from codework_shell.process.state import State
from codework_shell.runtime import tick


@builtin(
    "set",
    "[-abefhkmnptuvxBCEHPT] [-o option-name] [--] [-] [arg ...]",
    "Set options and positional parameters.",
)
def set_options(sh: State, args: list[str]) -> int:
    if not args:
        from codework_shell.builtins.declare import print_everything

        return print_everything(sh)
    changes: list[tuple[str, bool]] = []
    index, ended = 0, False
    while index < len(args) and args[index][:1] in ("-", "+") and not ended:
        word, index = args[index], index + 1
        ended = word in ("-", "--")
        if word == "-":
            changes += ("xtrace", False), ("verbose", False)
        for letter in "" if ended else word[1:]:
            tick()
            name = LETTERS.get(letter, "")
            if letter == "o" and index < len(args) and args[index][:1] not in "-+":
                name, index = args[index], index + 1
            elif letter != "o" and not name:
                raise UsageError(f"{word[0]}{letter}: invalid option")
            changes.append((name, word[0] == "-"))
    for name, on in changes:
        tick()
        if not name:
            write(sh, "".join(_describe(sh, option, True, not on) for option in SET_OPTIONS))
        elif name in SET_OPTIONS:
            sh.set_option(name, on)
        else:
            raise BuiltinError(f"{name}: invalid option name", 2)
    if index < len(args) or (ended and word == "--"):
        sh.args = args[index:]
    return 0


def _describe(sh: State, name: str, of_set: bool, as_command: bool) -> str:
    on = name in sh.options
    if not as_command:
        return f"{name:15}\t{'on' if on else 'off'}\n"
    return f"set {'-' if on else '+'}o {name}\n" if of_set else f"shopt -{'s' if on else 'u'} {name}\n"


@builtin("shopt", "[-pqsu] [-o] [optname ...]", "Set, unset or list shell options.")
def shopt(sh: State, args: list[str]) -> int:
    options, names = parse_options(args, "opqsu")
    if "s" in options and "u" in options:
        raise BuiltinError("cannot set and unset shell options simultaneously")
    of_set, changes = "o" in options, "s" in options or "u" in options
    known, status = SET_OPTIONS if of_set else SHOPT_OPTIONS, 0
    for name in names or [name for name in known if not changes or (name in sh.options) == ("s" in options)]:
        tick()
        if name not in known:
            sh.warn(f"shopt: {name}: invalid {'option' if of_set else 'shell option'} name")
            status = 0 if of_set and changes else 1
        elif names and changes:
            sh.set_option(name, "s" in options)
        else:
            if names and name not in sh.options:
                status = 1
            if "q" not in options:
                write(sh, _describe(sh, name, of_set, "p" in options))
    return status
