"""`getopts`."""

from __future__ import annotations

from codework_shell.builtins.arguments import parse_integer, parse_options
from codework_shell.builtins.registry import BuiltinError, UsageError, builtin
from codework_shell.expand import access
from codework_shell.process.state import State
from codework_shell.syntax.words import is_name


class _InsideWord(str):
    """`OPTIND` in the middle of a word such as `-abc`. Assigning to it forgets the offset, as it should."""

    offset: int


@builtin("getopts", "optstring name [arg ...]", "Read the next option of a script or a function.")
def getopts(sh: State, args: list[str]) -> int:
    _, operands = parse_options(args, "")
    if len(operands) < 2:
        raise UsageError
    letters, name, words = operands[0], operands[1], operands[2:] or sh.args
    stored = sh.vars.values.get("OPTIND")
    index = max(parse_integer(access.read_text(sh, "OPTIND") or "") or 1, 1) - 1
    offset = stored.offset if isinstance(stored, _InsideWord) else 1
    word = words[index] if index < len(words) else ""
    if offset >= len(word):
        offset = 1
    if len(word) < 2 or word[0] != "-" or word == "--":
        _finish(sh, name, "?", None, min(index + (word == "--"), len(words)), 0)
        return 1
    letter, rest, silent = word[offset], word[offset + 1 :], letters.startswith(":")
    following = (index, offset + 1) if rest else (index + 1, 0)
    if letter == ":" or letter not in letters:
        _complain(sh, silent, f"illegal option -- {letter}")
        _finish(sh, name, "?", letter if silent else None, *following)
    elif letter + ":" not in letters:
        _finish(sh, name, letter, None, *following)
    elif rest or index + 1 < len(words):
        _finish(sh, name, letter, rest or words[index + 1], index + (1 if rest else 2), 0)
    else:
        _complain(sh, silent, f"option requires an argument -- {letter}")
        _finish(sh, name, ":" if silent else "?", letter if silent else None, *following)
    return 0


def _complain(sh: State, silent: bool, message: str) -> None:
    if not silent and access.read_text(sh, "OPTERR") != "0":
        sh.write_error(f"{sh.name}: {message}\n")


def _finish(sh: State, name: str, result: str, value: str | None, index: int, offset: int) -> None:
    access.assign(sh, "OPTIND", str(index + 1))
    if offset and type(sh.vars.values["OPTIND"]) is str:
        position = sh.vars.values["OPTIND"] = _InsideWord(index + 1)
        position.offset = offset
    if value is None:
        access.check_writable(sh, "OPTARG")
        sh.vars.remove("OPTARG")
    else:
        access.assign(sh, "OPTARG", value)
    if not is_name(name):
        raise BuiltinError(f"`{name}': not a valid identifier")
    access.assign(sh, name, result)
