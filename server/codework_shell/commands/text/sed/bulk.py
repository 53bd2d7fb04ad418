"""Two ways to spare most lines the interpreter: filtering whole blocks, and skipping idle lines."""

from __future__ import annotations

import sys
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import partial
from operator import methodcaller

from ....patterns import LineMatcher
from ....tuning import fast_from
from ..line_search import line_spans
from .addresses import Range, Test
from .streams import Input
from .syntax import Address, Every, Instruction, Last, Line, Matching, RangeState, Script

# Below this many bytes, the interpreter is done sooner than another pattern is compiled.
WORTHWHILE = fast_from(2048)
# Each costs a pass over every block.
_MAX_INSTRUCTIONS = 64

Stage = Callable[[bytes], bytes | None]
Waker = Callable[[Input], int]


def _keep(matcher: LineMatcher, matching: bool, block: bytes) -> bytes:
    starts, ends = line_spans(block, matcher.ends(block), b"\n", invert=not matching)
    return b"".join([block[start:end] for start, end in zip(starts, ends, strict=True)])


def _translator(table: dict[int, int]) -> Stage | None:
    if not all(code < 128 and code != ord("\n") for pair in table.items() for code in pair):
        return None
    return methodcaller("translate", bytes.maketrans(bytes(table), bytes(table.values())))


def _stage(instruction: Instruction, final: bool, quiet: bool) -> Stage | None:
    name, start, rule = instruction.name, instruction.start, instruction.substitution
    prints = quiet and final
    if (
        name == ("p" if prints else "d")
        and isinstance(start, Matching)
        and start.pattern
        and not instruction.stop
    ):
        return partial(_keep, LineMatcher(start.pattern), prints != instruction.negated)
    if name == "y" and not (start or instruction.negated or prints):
        return _translator(instruction.translation)
    if start or instruction.negated or not rule or not rule.pattern or rule.prints != prints:
        return None
    template = rule.replacement.template
    if template is None or rule.occurrence > 1 or rule.evaluates or rule.file:
        return None
    # A newline put into a line would make two lines of it for the next stage.
    if not final and any(isinstance(part, bytes) and b"\n" in part for part in template):
        return None
    matcher = LineMatcher(rule.pattern)
    substitute = partial(matcher.substitute, template=template, every=rule.every)
    return (lambda block: substitute(_keep(matcher, True, block))) if prints else substitute


def block_filter(script: Script, quiet: bool) -> Stage | None:
    """What a script makes of a block, if it only substitutes, translates, deletes and prints by pattern.

    The filter gives None for a block that it cannot do.
    """
    instructions = script.instructions
    if not 0 < len(instructions) <= _MAX_INSTRUCTIONS:
        return None
    stages = []
    for instruction in instructions:
        if not (stage := _stage(instruction, instruction is instructions[-1], quiet)):
            return None
        stages.append(stage)

    def apply(block: bytes) -> bytes | None:
        for stage in stages:
            if (result := stage(block) if block else block) is None:
                return None
            block = result
        return block

    return apply


class _NextMatch:
    def __init__(self, matcher: LineMatcher) -> None:
        self._matcher = matcher
        self._lines: list[bytes] = []
        self._indexes: list[int] = []

    def __call__(self, source: Input) -> int:
        if self._lines is not source.lines:
            self._lines, self._indexes = source.lines, []
            block, index, start = source.block[: source.block.rfind(b"\n") + 1], -1, 0
            for end in self._matcher.ends(block):
                index, start = index + block.count(b"\n", start, end), end
                self._indexes.append(index)
            self._indexes.append(sys.maxsize)
        return self._indexes[bisect_left(self._indexes, source.index)] - source.index


def _waker(address: Address | None, selector: Test | None) -> Waker | None:
    """Says how many of the coming lines an address is sure not to select."""
    match address:
        case Line(number) if isinstance(selector, Range):
            return lambda source: (
                sys.maxsize if selector.progress is RangeState.CLOSED else number - source.number - 1
            )
        case Line(number):
            return lambda source: (
                number - source.number - 1 if source.number < max(number, 1) else sys.maxsize
            )
        case Every(first, step):
            return lambda source: (first - source.number - 1) % step
        case Matching(pattern) if pattern:
            return _NextMatch(LineMatcher(pattern))
        case Last():
            return lambda source: sys.maxsize
    return None


def idle_counter(script: Script, selectors: Sequence[Test | None]) -> Waker | None:
    """Counts the coming lines that the script would leave alone. It never counts a block's last."""
    top_level, patterns = script.top_level(), set(script.patterns())
    # What an empty pattern means depends on which patterns were tried on the lines skipped.
    if len(top_level) > _MAX_INSTRUCTIONS or (None in patterns and len(patterns) > 2):
        return None
    wakers, ranges = [], []
    for index in top_level:
        instruction, selector = script.instructions[index], selectors[index]
        rule = instruction.substitution
        waker = _waker(instruction.start or (Matching(rule.pattern) if rule else None), selector)
        if instruction.negated or not waker:
            return None
        wakers.append(waker)
        if isinstance(selector, Range):
            ranges.append(selector)

    def count(source: Input) -> int:
        idle = len(source.lines) - source.index - 1
        for selector in ranges:
            if selector.progress is RangeState.ACTIVE:
                return 0
        for waker in wakers:
            if (idle := min(idle, waker(source))) <= 0:
                return 0
        return idle

    return count
