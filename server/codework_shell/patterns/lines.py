"""Applies a pattern to every line of a block at once, so that no Python code runs for each line.

A block is bytes that end in a newline.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import repeat
from typing import Any

from codework_shell.patterns.alphabet import single
from codework_shell.patterns.analysis import STEP_BUDGET
from codework_shell.patterns.engines import Anchoring, Program
from codework_shell.patterns.match import OffsetMap, recode
from codework_shell.patterns.pattern import Pattern, compile_any
from codework_shell.patterns.tree import Assertion, Backreference, Chars, Node, Place, flatten, walk
from codework_shell.runtime import require, tick
from codework_shell.text import decode, encode
from codework_shell.tuning import FAST_PATHS, shortcut_up_to

# Matches are dense when one comes every so many bytes.
_DENSE_BYTES = 256
_SAMPLE_BYTES = 2048
_SMALL_BLOCK = shortcut_up_to(8192)
_FEW_LINES = 12
_REST_OF_LINE = r"[^\n]*\n"
_FROM_NEWLINE = r"\n%s[^\n]*(?=\n)"

# Bytes for a narrow program, and str for a wide one.
_Text = Any


def _safe_pieces(text: _Text, program: Program) -> list[_Text] | None:
    """Cuts a block between lines into pieces that `re` can each search within its budget."""
    if not program.standard:
        return None
    (factor, degree), newline = program.analysis.cost, text[-1:]
    longest_line = max(map(len, text.split(newline))) + 1 if degree > 1 else 1
    size = int(STEP_BUDGET / factor) // longest_line ** (degree - 1)
    pieces, start = [], 0
    while start < len(text):
        end = text.rfind(newline, start, start + size) + 1
        if not end:
            return None
        pieces.append(text[start:end])
        start = end
    return pieces


def _extended(program: Program, text: _Text, form: str) -> re.Pattern[Any]:
    """The program's pattern for `re`, put in the place of %s in `form`."""
    assert program.standard
    source = form % program.standard.pattern
    return re.compile(source.encode() if isinstance(text, bytes) else source)


class LineMatcher:
    def __init__(self, pattern: Pattern) -> None:
        if not (pattern.options.by_line or pattern.is_plain):
            pattern = compile_any(pattern.sources, pattern.options._replace(by_line=True))
        self._pattern = pattern
        self._required = pattern.required
        self._plain = (
            FAST_PATHS and bool(pattern.literal) and not pattern.group_count and pattern.required.isascii()
        )
        self._usual: tuple[re.Pattern[bytes], bytes, int] | None = None
        """Once `re` is known to suit any ASCII block: its pattern, what leads, and the longest safe block."""

    @cached_property
    def _first(self) -> Node | None:
        return next(iter(flatten(self._pattern.narrow.tree.root)), None)

    @cached_property
    def _starts_with_literal(self) -> bool:
        return isinstance(self._first, Chars) and single(self._first.mask) is not None

    @cached_property
    def _starts_line(self) -> bool:
        return FAST_PATHS and self._first == Assertion(Place.LINE_START)

    def _program(self, block: bytes) -> Program:
        return self._pattern.narrow if self._plain or self._pattern.is_narrow(block) else self._pattern.wide

    def _text(self, block: bytes, program: Program) -> _Text:
        return block if program is self._pattern.narrow else decode(block)

    def ends(self, block: bytes) -> list[int]:
        """For each line that matches, the offset after its newline."""
        if self._required not in block:
            return []
        if self._usual and len(block) <= self._usual[2] and block.isascii():
            return list(map(re.Match.end, self._usual[0].finditer(self._usual[1] + block)))
        if len(block) <= _SMALL_BLOCK and (ends := self._few_ends(block)) is not None:
            return ends
        program = self._program(block)
        if self._suits_standard(block, program):
            text = self._text(block, program)
            if pieces := _safe_pieces(text, program):
                # `re` seeks a newline several times as fast as it tries `^` at every place.
                lead = text[-1:] if self._starts_line else text[:0]
                finder = _extended(program, text, _FROM_NEWLINE if lead else "%s" + _REST_OF_LINE)
                if FAST_PATHS and self._always_suits_standard(program) and not self._pattern.is_plain:
                    self._usual = finder, lead, int(STEP_BUDGET / program.analysis.cost.factor)
                ends, offset = [], 0
                for piece in pieces:
                    tick()
                    found = list(map(re.Match.end, finder.finditer(lead + piece)))
                    ends += [end + offset for end in found] if offset else found
                    offset += len(piece)
                return ends if text is block else list(map(OffsetMap(text), ends))
        return list(self._by_engine(block, program))

    def _few_ends(self, block: bytes) -> list[int] | None:
        """Where few lines can match, as in `echo "$x" | grep`, trying each beats searching the block."""
        pattern, required = self._pattern, self._required
        if not pattern.is_plain:
            if block.count(required or b"\n") > _FEW_LINES or not block.isascii():
                return None
            # `re` has a rule of its own for \B in an empty text.
            if not required and b"\n\n" in b"\n" + block:
                return None
        ends, end = [], 0
        while 0 <= (at := block.find(required, end)) < len(block):
            end = block.index(b"\n", at) + 1
            if pattern.is_plain or pattern.test(block[block.rfind(b"\n", 0, at) + 1 : end - 1]):
                ends.append(end)
        return ends

    def matches(self, block: bytes) -> list[bytes] | None:
        """The text of every match. None if they cannot be found at once."""
        pattern = self._pattern
        if pattern.can_be_empty or not pattern.is_narrow(block) or pattern.narrow.native_limit < 0:
            return None
        if not (pieces := _safe_pieces(block, pattern.narrow)):
            return None
        finder, found = _extended(pattern.narrow, block, "%s"), list[bytes]()
        for piece in pieces:
            tick()
            found += map(re.Match.group, finder.finditer(piece)) if finder.groups else finder.findall(piece)
        return found

    def _always_suits_standard(self, program: Program) -> bool:
        linear = program is self._pattern.narrow and program.analysis.cost.degree == 1
        return linear and (self._starts_with_literal or self._starts_line)

    def _suits_standard(self, block: bytes, program: Program) -> bool:
        """`re` beats RE2 at reporting a match, but not at skipping text, unless it can seek a literal."""
        if not program.standard:
            return False
        if self._always_suits_standard(program):
            return True
        if program is self._pattern.narrow and program.analysis.cost.degree == 1:
            # Whole lines only: on half of one, the search for its end would fail and backtrack.
            sample = block.rfind(b"\n", 0, min(_SAMPLE_BYTES, program.deciding_limit)) + 1
            found = _extended(program, block, "%s" + _REST_OF_LINE).findall(block, 0, sample)
            if len(found) * _DENSE_BYTES > sample:
                return True
        return not program.linear_decider

    def _by_engine(self, block: bytes, program: Program) -> Iterator[int]:
        engine = program.linear_decider or program.engine(block, locating=False)
        data: _Text = recode(block, program is not self._pattern.narrow) if engine.reads_text else block
        outward = OffsetMap(data) if len(data) != len(block) else int
        find, newline, beyond = data.find, data[-1:], len(data) + 1

        def next_line(_origin: int, _start: int, end: int) -> int:
            return find(newline, end) + 1 or beyond

        for spans in engine.matches(data, 0, Anchoring.NONE, next_line):
            if end := find(newline, spans[0][1]) + 1:
                yield outward(end)

    def substitute(self, block: bytes, template: Sequence[bytes | int], every: bool) -> bytes | None:
        """Replaces the first match in each line, or every match. None if that cannot be done at once.

        The template's numbers stand for groups.
        """
        if self._required not in block:
            return block
        if self._plain and (every or len(block) <= _SMALL_BLOCK):
            old = self._required
            new = b"".join([part if isinstance(part, bytes) else old for part in template])
            if len(new) > len(old):
                require(len(block) + block.count(old) * len(new))
            if every:
                return block.replace(old, new)
            return b"\n".join([line.replace(old, new, 1) for line in block.split(b"\n")])
        program = self._program(block)
        if program.native_limit < 0 or (every and self._pattern.can_be_empty):
            return None
        text, form = self._text(block, program), "%s"
        if not (pieces := _safe_pieces(text, program)):
            return None
        if 0 in template:
            # A group round the whole would renumber those that backreferences name.
            if any(isinstance(node, Backreference) for node in walk(program.tree.root)):
                return None
            form, template = "(%s)", [part + 1 if isinstance(part, int) else part for part in template]
        finder = _extended(program, text, form if every else f"{form}({_REST_OF_LINE})")
        parts = [part if text is block or isinstance(part, int) else decode(part) for part in template]
        if not every:
            parts.append(finder.groups)
        result = text[:0].join([_fill(finder, piece, parts) for piece in pieces])
        return result if isinstance(result, bytes) else encode(result)


def _fill(finder: re.Pattern[Any], text: _Text, template: Sequence[_Text | int]) -> _Text:
    """`finder.sub`, which would run Python code to expand the template for each match."""
    tick()
    parts = finder.split(text)
    stride, width = finder.groups + 1, len(template) + 1
    count = (len(parts) - 1) // stride
    require(sum(count * 8 + (len(text) if isinstance(part, int) else count * len(part)) for part in template))
    result = [text[:0]] * (count * width + 1)
    result[::width] = parts[::stride]
    for index, part in enumerate(template, 1):
        tick()
        result[index::width] = parts[part::stride] if isinstance(part, int) else repeat(part, count)
    # A group that took no part in its match is None.
    return text[:0].join(filter(None, result))
