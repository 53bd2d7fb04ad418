"""`umask`, `ulimit` and `times`."""

from __future__ import annotations

import re

from codework_shell.builtins.arguments import parse_options
from codework_shell.builtins.registry import BuiltinError, builtin, write
from codework_shell.process.state import MAX_DESCRIPTORS, State
from codework_shell.runtime import notice

_CLAUSE = re.compile(r"([ugoa]*)(.?)([rwx]*)(.?)", re.S)
_CLASSES = {"u": 0o700, "g": 0o070, "o": 0o007, "a": 0o777}
_PERMISSIONS = {"r": 0o444, "w": 0o222, "x": 0o111}
_LIMITS = {
    "R": ("real-time non-blocking time", "microseconds"),
    "c": ("core file size", "blocks"),
    "d": ("data seg size", "kbytes"),
    "e": ("scheduling priority", ""),
    "f": ("file size", "blocks"),
    "i": ("pending signals", ""),
    "l": ("max locked memory", "kbytes"),
    "m": ("max memory size", "kbytes"),
    "n": ("open files", ""),
    "p": ("pipe size", "512 bytes"),
    "q": ("POSIX message queues", "bytes"),
    "r": ("real-time priority", ""),
    "s": ("stack size", "kbytes"),
    "t": ("cpu time", "seconds"),
    "u": ("max user processes", ""),
    "v": ("virtual memory", "kbytes"),
    "x": ("file locks", ""),
}


@builtin("umask", "[-p] [-S] [mode]", "Print or set the permissions that new files lack.")
def umask(sh: State, args: list[str]) -> int:
    options, operands = parse_options(args, "pS")
    if operands:
        sh.files.umask = _parse_mask(operands[0], sh.files.umask)
        if "S" not in options:
            return 0
    mask = sh.files.umask
    text = _symbolic(~mask) if "S" in options else f"{mask:04o}"
    write(sh, f"umask {'-S ' * ('S' in options)}{text}\n" if "p" in options and not operands else text + "\n")
    return 0


def _symbolic(allowed: int) -> str:
    return ",".join(
        f"{who}=" + "".join(letter for letter, bits in _PERMISSIONS.items() if allowed & bits & _CLASSES[who])
        for who in "ugo"
    )


def _union(letters: str, table: dict[str, int]) -> int:
    bits = 0
    for letter in set(letters):
        bits |= table[letter]
    return bits


def _parse_mask(text: str, mask: int) -> int:
    if text[:1].isdigit():
        if not re.fullmatch("0*[0-7]{1,4}", text):
            raise BuiltinError(f"{text}: octal number out of range")
        return int(text[-3:], 8)
    allowed = ~mask
    for clause in text.split(",", 4096):
        found = _CLAUSE.match(clause, 0, 4096)
        assert found
        if found[2] not in ("+", "-", "="):
            raise BuiltinError(f"`{found[2]}': invalid symbolic mode operator")
        if found[4]:
            raise BuiltinError(f"`{found[4]}': invalid symbolic mode character")
        who = _union(found[1] or "a", _CLASSES)
        bits = _union(found[3], _PERMISSIONS) & who
        allowed = (
            allowed & ~bits if found[2] == "-" else (allowed & ~who if found[2] == "=" else allowed) | bits
        )
    return ~allowed & 0o777


@builtin(
    "ulimit",
    "[-SHacdefilmnpqrstuvxR] [limit]",
    "Print or record resource limits. The sandbox's own limits apply.",
)
def ulimit(sh: State, args: list[str]) -> int:
    options, operands = parse_options(args, "SHa" + "".join(_LIMITS))
    letters = (
        list(_LIMITS) if "a" in options else [letter for letter in options if letter in _LIMITS] or ["f"]
    )
    recorded = sh.extras.limits
    if operands:
        if not re.fullmatch("[0-9]{1,18}|unlimited", operands[0]):
            raise BuiltinError(f"{operands[0]}: invalid number")
        recorded.update((kind + letters[-1], operands[0]) for kind in options.keys() & "SH" or "SH")
        notice("ulimit: the limit is recorded but not enforced; set `limits` when creating the sandbox")
        return 0
    actual = {
        "c": 0,
        "e": 0,
        "n": MAX_DESCRIPTORS,
        "p": 8,
        "r": 0,
        "s": 8192,
        "u": sh.files.tree.limits.tasks,
    }
    for letter in letters:
        title, unit = _LIMITS[letter]
        label = f"{title:20} {f'({unit}, -{letter})' if unit else f'(-{letter})':>19} " if letters[1:] else ""
        key = ("H" if "H" in options else "S") + letter
        write(sh, f"{label}{recorded.get(key, actual.get(letter, 'unlimited'))}\n")
    return 0


@builtin("times", "", "Print processor times, which are always zero here.")
def times(sh: State, args: list[str]) -> int:
    write(sh, "0m0.000s 0m0.000s\n" * 2)
    return 0
