"""Runs a script over an input, one cycle for each line."""

from __future__ import annotations

from functools import cached_property

from ....runtime import tick
from ....tuning import fast_from
from .actions import DISCARD, RESTART, action
from .addresses import Range, selector
from .bulk import WORTHWHILE, Stage, Waker, block_filter, idle_counter
from .state import State
from .streams import Input
from .syntax import Script

_LINES_WORTH_SKIPPING = fast_from(10)


class Machine:
    def __init__(self, script: Script, state: State) -> None:
        self._script = script
        self._state = state
        self._selectors = [selector(state, instruction) for instruction in script.instructions]
        self._code = [
            (
                selects,
                instruction.negated,
                action(state, instruction, selects),
                instruction.target if instruction.name == "{" else index + 1,
            )
            for index, (instruction, selects) in enumerate(
                zip(script.instructions, self._selectors, strict=True)
            )
        ]

    @cached_property
    def _filter(self) -> Stage | None:
        return block_filter(self._script, self._state.settings.quiet)

    @cached_property
    def _count_idle(self) -> Waker | None:
        return idle_counter(self._script, self._selectors)

    def run(self, source: Input) -> None:
        """Reads the input to its end, or until the script quits. Each input starts afresh."""
        state = self._state
        state.input, state.hold = source, b""
        state.files.rewind()
        for selects in self._selectors:
            if isinstance(selects, Range):
                selects.reset()
        while state.exit_status is None and source.next_block():
            block = source.block
            bulk = len(block) >= WORTHWHILE and state.settings.end == b"\n" and block.endswith(b"\n")
            if bulk and self._filter and (result := self._filter(block)) is not None:
                if result:
                    state.output.text(result)
                continue
            source.split()
            count_idle = self._count_idle if bulk or self._skips_cheaply(source) else None
            while source.index < len(source.lines) and state.exit_status is None:
                if count_idle and (idle := count_idle(source)) > 0:
                    self._pass_over(source, idle)
                self._cycle()

    def _skips_cheaply(self, source: Input) -> bool:
        """Whether even a small block gains by skipping lines, as that takes no pattern to be compiled."""
        return (
            len(source.lines) >= _LINES_WORTH_SKIPPING
            and self._state.settings.end == b"\n"
            and all(pattern and pattern.is_plain for pattern in self._script.patterns())
        )

    def _pass_over(self, source: Input, count: int) -> None:
        if not self._state.settings.quiet:
            self._state.output.line(b"\n".join(source.lines[source.index : source.index + count]))
        source.index += count
        source.number += count

    def _cycle(self) -> None:
        state, code = self._state, self._code
        state.space, state.replaced = state.read_line() or b"", False
        index, size = 0, len(code)
        while True:
            while index < size:
                tick()
                selects, negated, act, otherwise = code[index]
                if (selects is None or selects()) == negated:
                    index = otherwise
                else:
                    jump = act()
                    index = index + 1 if jump is None else jump
            if index != RESTART:
                break
            index = 0
        if index != DISCARD and not state.settings.quiet:
            state.show()
        if state.appended:
            state.flush_appended()
