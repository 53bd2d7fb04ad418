"""Which files grep searches."""

from __future__ import annotations

import errno
from collections.abc import Callable, Iterator
from itertools import repeat

from ....expand.pattern import Pattern, compile_pattern
from ....runtime import tick
from ....stat import Stat
from ...choices import choose
from ...context import CommandError, Context
from ...options import Arguments
from ...walk import Entry, walk
from .matching import read_lines


class _Filter:
    """Globs that include or exclude names. The last one that matches decides."""

    def __init__(self) -> None:
        self._rules: list[tuple[Pattern, bool]] = []

    def add(self, glob: str, include: bool) -> None:
        self._rules.append((compile_pattern(glob.rstrip("/") or glob), include))

    def admits(self, name: str) -> bool:
        """A glob may match the whole of a path, or any part that follows a slash."""
        if not self._rules:
            return True
        suffixes = [name]
        while "/" in name:
            suffixes.append(name := name.partition("/")[2])
        for glob, include in reversed(self._rules):
            tick()
            if any(map(glob.matches, suffixes)):
                return include
        return not self._rules[0][1]


def _directory_action(arguments: Arguments) -> str:
    last = arguments.last_of("directories", "recursive", "dereference-recursive")
    if last != "directories":
        return "recurse" if last else "read"
    return choose("--directories", arguments.get("directories", ""), ["read", "recurse", "skip"])


class Inputs:
    def __init__(
        self, context: Context, arguments: Arguments, complain: Callable[[str, OSError], None]
    ) -> None:
        self._context = context
        self._complain = complain
        self._action = _directory_action(arguments)
        self._follow = "dereference-recursive" in arguments
        if arguments.get("devices", "read") not in ("read", "skip"):
            raise CommandError("unknown devices method")
        self._skip_devices = arguments.get("devices") == "skip"
        self._files, self._folders = _Filter(), _Filter()
        for key, value in arguments.given:
            if key in ("include", "exclude"):
                self._files.add(value, key == "include")
            elif key == "exclude-dir":
                self._folders.add(value, False)
            elif key == "exclude-from":
                for glob in read_lines(context, value):
                    self._files.add(glob, False)

    def expand(self, operands: list[str]) -> Iterator[tuple[str, bool]]:
        """Each path to search, and whether it was found in a folder."""
        if not operands and self._action == "recurse":
            for path in self._walk(".", self._context.fs.stat(".")):
                yield path if path == "./-" else path[2:], True
            return
        for operand in operands or ["-"]:
            tick()
            found = None if operand == "-" else self._context.fs.probe(operand)
            if found is None:
                yield operand, False
            elif not found.is_dir:
                if self._files.admits(operand) and (found.is_file or not self._skip_devices):
                    yield operand, False
            elif self._action != "skip" and self._folders.admits(operand):
                if self._action == "recurse":
                    yield from zip(self._walk(operand.rstrip("/") or "/", found), repeat(True))
                else:
                    yield operand, False

    def _unreachable(self, entry: Entry, error: OSError) -> None:
        if error.errno == errno.ELOOP and entry.descend:
            self._context.warn(f"{entry.path}: warning: recursive directory loop")
        else:
            self._complain(entry.path, error)

    def _walk(self, root: str, found: Stat) -> Iterator[str]:
        for entry in walk(self._context.fs, root, found, self._unreachable, follow=self._follow):
            if entry.descend:
                entry.descend = not entry.depth or self._folders.admits(entry.name)
            elif (self._follow or entry.stat.is_file) and self._files.admits(entry.name):
                yield entry.path
