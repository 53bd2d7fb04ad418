"""What a running sed script can see and change."""

from __future__ import annotations

from typing import NamedTuple

from ....errors import LimitExceeded
from ....patterns import Pattern
from ....runtime import require, tick
from ....tuning import step
from ...context import CommandError, Context
from .streams import Input, Output, SideFiles

# A space is copied a few times in the course of one command, and a copy cannot be interrupted.
_COPIES = 4
_MAX_SPACE_MIB = 32
_LARGE = step(1 << 12)


class Settings(NamedTuple):
    quiet: bool
    end: bytes
    line_length: int
    posix: bool


def make_room(size: int) -> None:
    """Checks that the pattern or hold space may grow to this size."""
    if size > _LARGE:
        if size > _MAX_SPACE_MIB << 20:
            raise LimitExceeded(f"the pattern and hold spaces are limited to {_MAX_SPACE_MIB} MiB each")
        require(size * _COPIES)
        tick()


def joined(space: bytes | bytearray, end: bytes, more: bytes | bytearray) -> bytes | bytearray:
    """A space with a line added. A long one grows in place, so that gathering a file takes linear time."""
    if len(space) + len(more) <= _LARGE:
        return bytes(space) + end + more
    make_room(len(space) + len(more))
    grown = space if isinstance(space, bytearray) else bytearray(space)
    grown += end
    grown += more
    return grown


class State:
    def __init__(self, context: Context, settings: Settings, files: SideFiles) -> None:
        self.context = context
        self.settings = settings
        self.files = files
        self.input = Input((), settings.end)
        self.output = Output(context.write, settings.end)
        self.space: bytes | bytearray = b""
        self.terminated = True
        """Whether the pattern space is to be written with a line end."""
        self.hold: bytes | bytearray = b""
        self.hold_terminated = True
        self.replaced = False
        self.appended: list[bytes | str] = []
        """Text, and names of files, to write at the end of the cycle."""
        self.exit_status: int | None = None
        self._last_pattern: Pattern | None = None

    def use(self, pattern: Pattern | None) -> Pattern:
        pattern = self._last_pattern = pattern or self._last_pattern
        if pattern is None:
            raise CommandError("-e expression #1, char 0: no previous regular expression")
        return pattern

    def show(self) -> None:
        self.output.line(self.space, self.terminated)

    def copy_file(self, name: str) -> None:
        self.output.text(b"")
        for _, block in self.files.blocks(name):
            self.output.text(block)

    def flush_appended(self) -> None:
        for item in self.appended:
            tick()
            if isinstance(item, bytes):
                self.output.text(item)
            else:
                self.copy_file(item)
        self.appended.clear()

    def read_line(self) -> bytes | None:
        if self.appended:
            self.flush_appended()
        line = self.input.read()
        self.terminated = self.input.terminated
        return line
