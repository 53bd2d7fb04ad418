"""ed's `s` command."""

from __future__ import annotations

import re
from itertools import islice
from typing import NamedTuple

from ....patterns import Pattern
from ....runtime import tick
from ....text import encode
from ..inputs import limit_length
from .buffer import Buffer, Line, Mistake
from .source import Patterns, Source

_PIECES = re.compile(r"(&)|\\([1-9])|\\?(.)", re.DOTALL)


class Substitution(NamedTuple):
    pattern: Pattern
    replacement: str
    occurrence: int
    """0 stands for every match."""
    print_flags: str

    def apply(self, buffer: Buffer, first: int, last: int) -> bool:
        """Returns whether there was a match."""
        template = [self._part(*found.groups()) for found in _PIECES.finditer(self.replacement)]
        lines: list[Line] = []
        current = 0
        for line in buffer.lines[first - 1 : last]:
            tick()
            if (text := self._replaced(line.text, template)) is None:
                lines.append(line)
            else:
                lines += map(Line, text.split(b"\n"))
                current = first - 1 + len(lines)
        if current:
            buffer.splice(first - 1, last, lines)
            buffer.current = current
        return bool(current)

    def _part(self, whole: str | None, group: str | None, character: str | None) -> bytes | int:
        if group and int(group) <= self.pattern.group_count:
            return int(group)
        return 0 if whole else encode(group or character or "")

    def _replaced(self, text: bytes, template: list[bytes | int]) -> bytes | None:
        result, done, found = bytearray(), 0, None
        for found in islice(
            self.pattern.finditer(text), max(0, self.occurrence - 1), self.occurrence or None
        ):
            result += text[done : found.start()]
            for part in template:
                tick()
                result += part if isinstance(part, bytes) else found[part] or b""
                limit_length(len(result))
            done = found.end()
        return bytes(result) + text[done:] if found else None


def read_substitution(source: Source, patterns: Patterns, last: Substitution | None) -> Substitution:
    """Without a pattern, it is the `last` one again."""
    if (toggles := source.take("[0-9gpr]+")) or source.at_end():
        if source.rest():
            raise Mistake("Invalid command suffix")
        if last is None:
            raise Mistake("No previous substitution")
        return _repeated(last, toggles, patterns)
    source.join_continuations()
    delimiter = source.delimiter()
    text, mark = source.pattern_text(delimiter), re.escape(delimiter)
    if not source.take(mark):
        raise Mistake("Missing pattern delimiter")
    replacement = source.take(rf"(?>\\.|[^{mark}])*+")
    if replacement == "%":
        if last is None:
            raise Mistake("No previous substitution")
        replacement = last.replacement
    flags = source.rest() if source.take(mark) else "p"
    counts = re.findall("g|[1-9][0-9]{0,8}", flags)
    if len(counts) > 1 or not re.fullmatch("(?>[glnpiI]|[1-9][0-9]*+)*+", flags):
        raise Mistake("Invalid command suffix")
    occurrence = int(counts[0].replace("g", "0")) if counts else 1
    pattern = patterns.use(text, "i" in flags.lower())
    return Substitution(pattern, replacement, occurrence, re.sub("[^lnp]", "", flags))


def _repeated(last: Substitution, toggles: str, patterns: Patterns) -> Substitution:
    count = re.search("[0-9]{1,9}", toggles)
    return Substitution(
        patterns.use("", False) if "r" in toggles else last.pattern,
        last.replacement,
        int(count[0]) if count else int(not last.occurrence) if "g" in toggles else last.occurrence,
        "p" * (not last.print_flags) if "p" in toggles else last.print_flags,
    )
