"""A line of ed's commands, read from left to right: its addresses, patterns and suffixes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain

from ....patterns import Dialect, Pattern, PatternError, compile_pattern
from ....runtime import tick
from .buffer import Buffer, Mistake

INVALID_ADDRESS = "Invalid address"
_BRACKETS = r"\[\^?+\]?+(?>\[(?::.*?:|\..*?\.|=.*?=)\]|[^\]])*+\]"


class Patterns:
    """An empty pattern stands for the one before it."""

    def __init__(self, extended: bool) -> None:
        self._dialect = Dialect.EXTENDED if extended else Dialect.BASIC
        self._last: Pattern | None = None

    def use(self, source: str, ignore_case: bool) -> Pattern:
        try:
            if source:
                self._last = compile_pattern(source, self._dialect, ignore_case=ignore_case)
        except PatternError as error:
            raise Mistake(error.message) from None
        if self._last is None:
            raise Mistake("No previous pattern")
        return self._last


class Source:
    def __init__(self, text: str, following: Iterator[str]) -> None:
        self._text, self._at = text, 0
        self._following = following

    def take(self, expression: str) -> str:
        found = re.compile(expression, re.DOTALL).match(self._text, self._at)
        if found:
            self._at = found.end()
        return found[0] if found else ""

    def rest(self) -> str:
        return self.take(".*")

    def at_end(self) -> bool:
        return self._at == len(self._text)

    def join_continuations(self) -> None:
        """A backslash at the end of a line joins the next line to it."""
        parts = [self._text]
        while (len(parts[-1]) - len(parts[-1].rstrip("\\"))) % 2:
            if (line := next(self._following, None)) is None:
                raise Mistake("Unexpected end-of-file")
            parts.append(line)
        self._text = "\n".join(parts)

    def text_lines(self) -> Iterator[str]:
        """What follows `a`, `c` or `i`, up to a line that is one dot."""
        for line in self._following:
            if line == ".":
                return
            yield line

    def delimiter(self) -> str:
        mark = self.take("[^ ]")
        if not mark:
            raise Mistake("Invalid pattern delimiter")
        return mark

    def pattern_text(self, delimiter: str) -> str:
        """Up to the delimiter, which is not taken."""
        mark = re.escape(delimiter)
        text = self.take(rf"(?>(?!{mark})(?:{_BRACKETS}|\\.|[^\\\[]))*+")
        if stray := self.take(rf"(?!{mark})."):
            raise Mistake("Unbalanced brackets ([])" if stray == "[" else "Trailing backslash (\\)")
        return text

    def pattern(self, delimiter: str, patterns: Patterns) -> Pattern:
        text = self.pattern_text(delimiter)
        return patterns.use(text, bool(self.take(re.escape(delimiter)) and self.take("I")))

    def print_flags(self) -> str:
        flags = self.take("[lnp]*")
        if self.rest() or len(set(flags)) < len(flags):
            raise Mistake("Invalid command suffix")
        return flags

    def file_name(self) -> str:
        rest = self.rest()
        if rest[:1] not in ("", " ", "\t"):
            raise Mistake("Unexpected command suffix")
        return rest.lstrip()

    def addresses(self, buffer: Buffer, patterns: Patterns) -> list[int]:
        """The last two of those that are given."""
        given: list[int] = []
        address = self._address(buffer, patterns)
        while separator := self.take("[,;%]"):
            if address is None and not given:
                given, default = [buffer.current if separator == ";" else 1], len(buffer.lines)
            else:
                default = given[-1] if address is None else address
                given.append(default)
                if separator == ";":
                    buffer.current = default
            address = self._address(buffer, patterns)
            address = default if address is None else address
        return [*given, address][-2:] if address is not None else []

    def _address(self, buffer: Buffer, patterns: Patterns) -> int | None:
        self.take(r"\s*")
        address: int | None = None
        if digits := self.take("[0-9]{1,18}"):
            address = int(digits)
        elif sign := self.take(r"[.$]"):
            address = buffer.current if sign == "." else len(buffer.lines)
        elif sign := self.take("[/?]"):
            address = _search(buffer, self.pattern(sign, patterns), sign == "/")
        elif self.take("'"):
            address = _marked(buffer, self.mark())
        while step := self.take(r"\s*(?:[-+][0-9]{0,18}|[0-9]{1,18})").lstrip():
            tick()
            address = (buffer.current if address is None else address) + int(step + "1" * (step in "+-"))
        self.take(r"\s*")
        if address is not None and not 0 <= address <= len(buffer.lines):
            raise Mistake(INVALID_ADDRESS)
        return address

    def mark(self) -> str:
        if letter := self.take("[a-z]"):
            return letter
        raise Mistake("Invalid mark character")


def _marked(buffer: Buffer, letter: str) -> int:
    if letter in buffer.marks and (number := buffer.number_of(buffer.marks[letter])):
        return number
    raise Mistake(INVALID_ADDRESS)


def _search(buffer: Buffer, pattern: Pattern, forwards: bool) -> int:
    """It starts beside the current line, and goes round the end."""
    at, size = buffer.current, len(buffer.lines)
    if forwards:
        numbers = chain(range(at + 1, size + 1), range(1, at + 1))
    else:
        numbers = chain(range(at - 1, 0, -1), range(size, max(at - 1, 0), -1))
    for number in numbers:
        tick()
        if pattern.test(buffer.lines[number - 1].text):
            return number
    raise Mistake("No match")
