"""The tests that `test`, `[` and `[[ ]]` share."""

from __future__ import annotations

import operator
import stat
from collections.abc import Callable

from codework_shell.expand import access
from codework_shell.expand.variables import Reference
from codework_shell.process import lookup
from codework_shell.process.options import SET_OPTIONS
from codework_shell.process.state import State
from codework_shell.stat import Stat

INTEGER_TESTS: dict[str, Callable[[int, int], bool]] = {
    "-eq": operator.eq,
    "-ne": operator.ne,
    "-lt": operator.lt,
    "-le": operator.le,
    "-gt": operator.gt,
    "-ge": operator.ge,
}
_TEXT_TESTS: dict[str, Callable[[str, str], bool]] = {
    "=": operator.eq,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
}
_TYPES = {
    "-b": stat.S_IFBLK,
    "-c": stat.S_IFCHR,
    "-d": stat.S_IFDIR,
    "-f": stat.S_IFREG,
    "-h": stat.S_IFLNK,
    "-L": stat.S_IFLNK,
    "-p": stat.S_IFIFO,
    "-S": stat.S_IFSOCK,
}
_MODE_BITS = {
    "-r": stat.S_IRUSR,
    "-w": stat.S_IWUSR,
    "-x": stat.S_IXUSR,
    "-u": stat.S_ISUID,
    "-g": stat.S_ISGID,
    "-k": stat.S_ISVTX,
}
_PROGRAM = Stat(stat.S_IFREG | 0o555, size=1)


def unary_test(sh: State, name: str, operand: str) -> bool:
    match name:
        case "-n":
            return operand != ""
        case "-z":
            return operand == ""
        case "-v":
            return access.is_set(sh, operand)
        case "-R":
            return isinstance(sh.vars.values.get(operand), Reference)
        case "-o":
            return operand in sh.options and operand in SET_OPTIONS
        case "-t":
            return False
    found = sh.files.probe(operand, follow=name not in ("-h", "-L"))
    if found is None:
        if not lookup.is_provided(operand):
            return False
        found = _PROGRAM
    if name in _TYPES:
        return stat.S_IFMT(found.mode) == _TYPES[name]
    if name in _MODE_BITS:
        return bool(found.mode & _MODE_BITS[name])
    if name == "-s":
        return found.size > 0
    return found.mtime_ns > found.atime_ns if name == "-N" else True


def binary_test(sh: State, name: str, left: str, right: str) -> bool:
    """Compares two strings or two files."""
    if name[0] != "-":
        return _TEXT_TESTS[name](left, right)
    first, second = sh.files.probe(left), sh.files.probe(right)
    if name == "-ef":
        return first is not None and second is not None and first.ino == second.ino
    newer, older = (first, second) if name == "-nt" else (second, first)
    return newer is not None and (older is None or newer.mtime_ns > older.mtime_ns)
