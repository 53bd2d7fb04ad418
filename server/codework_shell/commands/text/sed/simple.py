"""Most scripts only substitute, or take one stretch of lines. They need no machine."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing
from functools import cached_property, partial

from ....runtime import tick
from ...context import Context
from .actions import substituted
from .bulk import WORTHWHILE, Stage, block_filter
from .streams import Output, read_blocks
from .syntax import Line, Script

Edit = Callable[[list[str], Output], None]
"""Runs a script over some operands, as one input."""


def simple_edit(context: Context, script: Script, quiet: bool) -> Edit | None:
    if len(script.instructions) == 1 and script.instructions[0].name == ("p" if quiet else "d"):
        only = script.instructions[0]
        first, last = only.start, only.stop or only.start
        if isinstance(first, Line) and isinstance(last, Line) and not only.negated:
            return partial(_take_lines, context, first.number, max(first.number, last.number), quiet)
    return _Rewriter(context, script) if not quiet and _only_substitutes(script) else None


def _take_lines(
    context: Context, first: int, last: int, keep: bool, operands: list[str], output: Output
) -> None:
    seen = 0
    with closing(read_blocks(context, operands, b"\n", False)) as blocks:
        for _, block in blocks:
            count = block.count(b"\n") + (not block.endswith(b"\n")) if seen < last else 0
            start, stop = (
                _after_lines(block, first - 1 - seen, count),
                _after_lines(block, last - seen, count),
            )
            if part := block[start:stop] if keep else block[:start] + block[stop:]:
                output.line(part.removesuffix(b"\n"), part.endswith(b"\n"))
            seen += count


def _after_lines(block: bytes, wanted: int, count: int) -> int:
    """The offset after the first lines of a block that has `count`."""
    if wanted <= 0:
        return 0
    return len(block) if wanted >= count else len(block) - len(block.split(b"\n", wanted)[-1])


def _only_substitutes(script: Script) -> bool:
    for instruction in script.instructions:
        rule = instruction.substitution
        if instruction.start or instruction.negated or not rule or not rule.pattern:
            return False
        if rule.prints or rule.evaluates or rule.file:
            return False
    return bool(script.instructions)


class _Rewriter:
    def __init__(self, context: Context, script: Script) -> None:
        self._context, self._script = context, script
        self._bytes = 0
        """Of all the inputs so far: many small files also repay compiling the filter."""

    @cached_property
    def _filter(self) -> Stage | None:
        return block_filter(self._script, False)

    def __call__(self, operands: list[str], output: Output) -> None:
        with closing(read_blocks(self._context, operands, b"\n", False)) as blocks:
            for _, block in blocks:
                self._bytes += len(block)
                bulk = self._bytes >= WORTHWHILE and block.endswith(b"\n")
                if bulk and self._filter and (result := self._filter(block)) is not None:
                    output.text(result)
                else:
                    self._by_lines(block, output)

    def _by_lines(self, block: bytes, output: Output) -> None:
        *lines, rest = block.split(b"\n")
        for line in lines:
            output.text(self._changed(line) + b"\n")
        if rest:
            output.line(self._changed(rest), terminated=False)

    def _changed(self, line: bytes) -> bytes:
        for instruction in self._script.instructions:
            tick()
            rule = instruction.substitution
            assert rule and rule.pattern
            if (
                rule.pattern.required in line
                and (result := substituted(line, rule.pattern, rule)) is not None
            ):
                line = result
        return line
