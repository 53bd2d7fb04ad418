"""The parser's position in its source: lines, depth, aliases and errors."""

from __future__ import annotations

import re
from collections.abc import Mapping

from codework_shell.errors import LimitExceeded
from codework_shell.runtime import require, tick
from codework_shell.slices import SLICE

MAX_NESTING = 200
# What one word or command costs once parsed and compiled.
BYTES_PER_NODE = 700

END_OF_WORD = r"(?=[ \t\n;&|()<>]|\Z)"
_BLANKS = re.compile(r"(?>[ \t]+|\\\n)*+(?:#[^\n]*)?")
_ALIAS_NAME = re.compile(r"""[^ \t\n;&|()<>'"\\$`]++""" + END_OF_WORD)
_TOKEN = re.compile(r";;&|;;|;&|&&|\|\||\|&|<<<|<<-|<<|>>|<&|>&|<>|>\||&>>|&>|[;&|()<>]|[^ \t\n;&|()<>]+")


class ParseError(Exception):
    """`context` is the offending line, which bash shows after an unexpected token."""

    def __init__(self, message: str, line: int, context: str | None = None) -> None:
        super().__init__(message)
        self.message, self.line, self.context = message, line, context


class BadArray(ParseError):
    """A syntax error inside `name=(...)`. Bash gives up only that line, which has been passed."""


class BadSubstitution(ParseError):
    """An unexpected token inside `$(...)`."""


class BadCondition(ParseError):
    """A syntax error inside `[[ ]]`. It ends a script without changing its status."""


class Scanner:
    def __init__(self, source: str, line: int = 1, position: int = 0, depth: int = 0) -> None:
        self.source = source
        self.position = position
        self.depth = depth
        self.extglob = False
        self.aliases: Mapping[str, str] = {}
        self.warnings: list[tuple[int, str]] = []
        self._line = line
        self._counted_to = position
        self._nodes = 0
        # Each alias whose text is being read, and where that text ends.
        self._open_aliases: dict[str, int] = {}
        # The end of an alias that ends in a blank: the word after it may be an alias too.
        self._chained_alias_end = -1

    @property
    def line(self) -> int:
        position, counted_to = self.position, self._counted_to
        if position >= counted_to:
            self._line += self.source.count("\n", counted_to, position)
        else:
            self._line -= self.source.count("\n", position, counted_to)
        self._counted_to = position
        return self._line

    def peek(self) -> str:
        return self.source[self.position : self.position + 1]

    def sees(self, text: str | tuple[str, ...]) -> bool:
        return self.source.startswith(text, self.position)

    def accept(self, text: str) -> bool:
        if self.source.startswith(text, self.position):
            self.position += len(text)
            return True
        return False

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self.source, self.position)
        if found:
            self.position = found.end()
        return found

    def take_run(self, pattern: re.Pattern[str]) -> str:
        """For a pattern that repeats pieces of one or two characters, and so can be resumed."""
        start = self.position
        while found := pattern.match(self.source, self.position, end := self.position + SLICE):
            self.position = found.end()
            if self.position < end - 1:
                break
            tick()
        return self.source[start : self.position]

    def skip_blanks(self) -> None:
        """Pass blanks, escaped newlines and a comment."""
        self.take(_BLANKS)

    def count_node(self) -> None:
        tick()
        self._nodes += 1
        if not self._nodes & 1023:
            require(self._nodes * BYTES_PER_NODE)

    def descend(self) -> None:
        self.depth += 1
        self.check_depth(0)

    def check_depth(self, brackets: int) -> None:
        if self.depth + brackets > MAX_NESTING:
            raise LimitExceeded(f"syntax nesting limit exceeded ({MAX_NESTING} levels)")

    def expand_aliases(self) -> None:
        """While the next word is an alias, replace it in the source with its text."""
        while self.aliases and (found := _ALIAS_NAME.match(self.source, self.position)):
            name, (start, end) = found[0], found.span()
            if name not in self.aliases or self._open_aliases.get(name, -1) > start:
                return
            self.count_node()
            text = self.aliases[name]
            require(len(self.source) + len(text))
            self._line = self.line - text.count("\n")
            self.source = self.source[:start] + text + self.source[end:]
            growth = len(text) - len(name)
            self._open_aliases = {n: e + growth for n, e in self._open_aliases.items() if e > start}
            self._open_aliases[name] = start + len(text)
            if self._chained_alias_end > start:
                self._chained_alias_end += growth
            elif text.endswith((" ", "\t")):
                self._chained_alias_end = start + len(text)
            self.skip_blanks()

    def expand_chained_alias(self) -> None:
        if 0 <= self._chained_alias_end <= self.position:
            self._chained_alias_end = -1
            self.expand_aliases()

    def next_token(self) -> str:
        found = _TOKEN.match(self.source, self.position)
        return found[0] if found else "newline"

    def unexpected(self, at_end: str | None = None) -> ParseError:
        """The error for whatever comes next. `at_end` names the token if the source has ended."""
        if self.position >= len(self.source) and at_end is None:
            return ParseError(
                "syntax error: unexpected end of file", self.line + (not self.source.endswith("\n"))
            )
        start = self.source.rfind("\n", 0, self.position) + 1
        end = self.source.find("\n", self.position)
        context = self.source[start:] if end < 0 else self.source[start:end]
        return ParseError(f"syntax error near unexpected token `{self.next_token()}'", self.line, context)

    def unterminated(self, closer: str, start: int) -> ParseError:
        self.position = start
        return ParseError(f"unexpected EOF while looking for matching `{closer}'", self.line)
