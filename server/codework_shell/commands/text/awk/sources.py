"""The pieces of text that make one program, and where in them an error lies."""

from __future__ import annotations

from typing import NamedTuple

from .errors import ProgramError

COMMAND_LINE = "cmd. line"


class Source(NamedTuple):
    name: str
    text: str


class Sources:
    def __init__(self, pieces: list[Source]) -> None:
        self._pieces = pieces
        self.text = "".join([piece.text + "\n" for piece in pieces])

    def line_at(self, offset: int) -> int:
        return self.text.count("\n", 0, min(offset, len(self.text) - 1)) + 1

    def place(self, line: int) -> str:
        """Names a line of the whole text, as a prefix for a message."""
        for piece in self._pieces:
            lines = piece.text.count("\n") + 1
            if line <= lines:
                return f"{piece.name}:{line}: "
            line -= lines
        return ""

    def describe(self, error: ProgramError) -> list[str]:
        place = self.place(self.line_at(error.offset))
        if not error.pointed:
            return [f"{place}{error}"]
        offset = min(error.offset, len(self.text) - 1)
        start = self.text.rfind("\n", 0, offset) + 1
        line = self.text[start : self.text.index("\n", offset)]
        indent = "\t".join(" " * len(part) for part in line[: offset - start].split("\t"))
        return [place + line, f"{place}{indent}^ {error}"]
