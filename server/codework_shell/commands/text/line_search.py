"""Selects the lines of an input that match, with their context. It is the core of grep and rg."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, chain, repeat
from typing import NamedTuple

from ...patterns import Pattern
from ...runtime import charge, release, require, tick
from ...tuning import fast_from

_MANY_LINES = fast_from(200, least=1)

Finder = Callable[[bytes], list[int]]
"""For each line of a block that matches, the offset after its end."""


Run = tuple[int, int, bool]
"""The start and end of some whole lines of a block, and whether they are selected or only context."""


class Excerpt(NamedTuple):
    """The runs to show from one block, in which every line has its end."""

    block: bytes
    offset: int
    lines_before: int
    runs: list[Run]

    def labelled(self, end: bytes, label: bytes, after_number: bytes | None) -> bytes:
        """All the lines, each after the label and, unless `after_number` is None, its number and that."""
        tick()
        text, count = b"".join([self.block[start:stop] for start, stop, _ in self.runs]), self.block.count
        tick()
        if label:
            require(len(label) * text.count(end))
        if after_number is None:
            return label + text[:-1].replace(end, end + label) + end if label else text
        lines, starts = text[:-1].split(end), [run[0] for run in self.runs]
        steps = map(count, repeat(end), [0, *starts], starts)
        numbers: Iterable[int] = list(accumulate(steps, initial=self.lines_before + 1))[1:]
        if len(lines) > len(starts):
            sizes = [count(end, start, stop) for start, stop, _ in self.runs]
            numbers = chain(*[range(first, first + size) for first, size in zip(numbers, sizes, strict=True)])
        tick()
        form = b"%d".join([part.replace(b"%", b"%%") for part in (label, after_number)]) + b"%s" + end
        return b"".join(map(form.__mod__, zip(numbers, lines, strict=True)))

    def lines(self, end: bytes) -> Iterator[tuple[bytes, int, int, bool]]:
        """Each line without its end, with its number, its offset and whether it is selected."""
        block, number, counted = self.block, self.lines_before, 0
        for start, stop, selected in self.runs:
            number += block.count(end, counted, start)
            counted, offset = stop, self.offset + start
            text = block[start : stop - 1]
            tick()
            for line in text.split(end):
                tick()
                number += 1
                yield line, number, offset, selected
                offset += len(line) + 1


def line_spans(block: bytes, ends: list[int], end: bytes, invert: bool) -> tuple[list[int], list[int]]:
    """The starts and ends of the lines that a finder found; or of the gaps round them, some empty."""
    rfind = block.rfind
    starts = [rfind(end, 0, stop - 1) + 1 for stop in ends]
    return ([0, *ends], [*starts, len(block)]) if invert else (starts, ends)


def record_finder(pattern: Pattern, end: bytes, trim: bytes = b"") -> Finder:
    """A finder for lines that do not end in a plain newline. It tries them one by one."""

    def find(block: bytes) -> list[int]:
        records, ends = block.split(end)[:-1], []
        for record, stop in zip(records, accumulate(len(record) + 1 for record in records), strict=True):
            tick()
            if pattern.test(record.removesuffix(trim)):
                ends.append(stop)
        return ends

    return find


class LineSearch:
    def __init__(
        self,
        find: Finder,
        end: bytes,
        invert: bool,
        limit: int | None,
        before: int = 0,
        after: int = 0,
        all_lines: bool = False,
    ) -> None:
        self._find = find
        self._end = end
        self._invert = invert
        self._limit = limit
        self._before = before
        self._after = after
        self._all_lines = all_lines
        self.selected = 0
        """How many lines of the current input were selected so far."""
        self.resume_offset = 0
        """The offset after the last line that `excerpts` selected."""

    def _finished(self, block: bytes) -> bytes:
        if not block.endswith(self._end):
            block += self._end
            tick()
        return block

    def count(self, blocks: Iterable[bytes], enough: int | None = None) -> int:
        """How many lines are selected. Reading stops at `enough`, or at the limit."""
        self.selected = 0
        limit = self._limit if enough is None or self._limit == 0 else enough
        for block in map(self._finished, blocks):
            found = len(self._find(block))
            self.selected += block.count(self._end) - found if self._invert else found
            if limit is not None and self.selected >= limit:
                self.selected = limit
                break
        return self.selected

    def _select(self, block: bytes) -> list[Run]:
        ends = self._find(block)
        many = len(ends) >= _MANY_LINES and not self._invert and self._limit is None
        if many and len(ends) == block.count(self._end):
            self.selected += len(ends)
            return [(0, len(block), True)]
        starts, ends = line_spans(block, ends, self._end, self._invert)
        tick()
        runs = [(start, stop, True) for start, stop in zip(starts, ends, strict=True) if start < stop]
        if self._limit is None:
            self.selected += (
                sum(map(block.count, repeat(self._end), starts, ends)) if self._invert else len(runs)
            )
            return runs
        for index, (start, stop, _) in enumerate(runs):
            stop, taken = self._forward(block, start, stop, self._limit - self.selected)
            self.selected += taken
            if self.selected == self._limit:
                return [*runs[:index], (start, stop, True)]
        return runs

    def _forward(self, block: bytes, start: int, bound: int, wanted: int) -> tuple[int, int]:
        """Moves over at most `wanted` lines. Returns the new offset, and how many there were."""
        taken = 0
        while taken < wanted and start < bound:
            start = block.index(self._end, start) + 1
            taken += 1
        return start, taken

    def _backward(self, block: bytes, stop: int, bound: int, wanted: int) -> tuple[int, int]:
        taken = 0
        while taken < wanted and stop > bound:
            stop = block.rfind(self._end, 0, stop - 1) + 1
            taken += 1
        return stop, taken

    def excerpts(self, blocks: Iterable[bytes], numbered: bool = True) -> Iterator[Excerpt]:
        """What to show, block by block. Unless `numbered`, lines are not counted."""
        self.selected = offset = lines = owed = 0
        unshown = _Unshown(self._before)
        for block in map(self._finished, blocks):
            runs = self._select(block) if self.selected != self._limit else []
            if runs:
                self.resume_offset = offset + runs[-1][1]
            if self._before and runs:
                wanted = self._before - block.count(self._end, 0, runs[0][0])
                yield from self._last_lines(unshown.take(), wanted)
            if self._all_lines:
                runs = _with_gaps(runs, len(block) if self.selected != self._limit else 0)
            elif self._before or self._after:
                runs, owed = self._with_context(block, runs, owed)
            if runs:
                yield Excerpt(block, offset, lines, runs)
            if self.selected == self._limit and not owed:
                break
            if self._before:
                shown = runs[-1][1] if runs else 0
                rest = Excerpt(block, offset, lines, [(shown, len(block), False)])
                unshown.add(rest, block.count(self._end, shown))
            offset += len(block)
            lines += block.count(self._end) if numbered else 0
        unshown.take()

    def _last_lines(self, held: list[Excerpt], wanted: int) -> list[Excerpt]:
        found = []
        for excerpt in reversed(held):
            tick()
            start, stop, _ = excerpt.runs[0]
            start, taken = self._backward(excerpt.block, stop, start, wanted)
            wanted -= taken
            if taken:
                found.append(excerpt._replace(runs=[(start, stop, False)]))
        return found[::-1]

    def _with_context(self, block: bytes, selected: list[Run], owed: int) -> tuple[list[Run], int]:
        """`owed` is how many lines of context the last selected line still lacks."""
        runs, shown = [], 0
        for run in selected:
            tick()
            trailing, _ = self._forward(block, shown, run[0], owed)
            leading, _ = self._backward(block, run[0], trailing, self._before)
            runs += [(shown, trailing, False), (leading, run[0], False), run]
            shown, owed = run[1], self._after
        trailing, taken = self._forward(block, shown, len(block), owed)
        runs.append((shown, trailing, False))
        return [run for run in runs if run[0] < run[1]], owed - taken


def _with_gaps(selected: list[Run], size: int) -> list[Run]:
    runs, shown = [], 0
    for run in selected:
        runs += [(shown, run[0], False), run]
        shown = run[1]
    return [run for run in (*runs, (shown, size, False)) if run[0] < run[1]]


class _Unshown:
    """The latest blocks, as far as their lines may yet be wanted as leading context."""

    def __init__(self, wanted: int) -> None:
        self._wanted = wanted
        self._held: deque[tuple[Excerpt, int]] = deque()
        self._lines = 0

    def add(self, excerpt: Excerpt, lines: int) -> None:
        charge(len(excerpt.block))
        self._held.append((excerpt, lines))
        self._lines += lines
        while self._lines - self._held[0][1] >= self._wanted:
            oldest, lines = self._held.popleft()
            self._lines -= lines
            release(len(oldest.block))

    def take(self) -> list[Excerpt]:
        held = [excerpt for excerpt, _ in self._held]
        release(sum(len(excerpt.block) for excerpt in held))
        self._held.clear()
        self._lines = 0
        return held
