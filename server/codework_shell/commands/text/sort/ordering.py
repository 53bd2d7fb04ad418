"""Puts lines in the order that sort's keys give."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, islice
from operator import ne
from typing import Any

from ....runtime import tick
from ....sorting import sort_in_steps
from ....tuning import step
from .keys import Key

_WINDOW = step(1024)

Row = tuple[Any, ...]


class Ordering:
    """The keys, with the whole line as the last resort unless the sort is stable."""

    def __init__(self, keys: list[Key], reverse: bool, unique: bool, stable: bool) -> None:
        self.keys, self.reverse, self.unique = keys, reverse, unique
        self.by_line = not (keys and (unique or stable))
        self._reversed = [key.reverse for key in keys] + [reverse] * self.by_line

    def sort(self, lines: list[bytes], level: int = 0) -> Iterator[list[bytes]]:
        """The lines in order, a few at a time. They are all equal by the keys before `level`.

        Only one key sorts the whole. Ties are settled as they come up, so `sort | head` skips most.
        """
        if level == len(self.keys) or len(lines) < 2:
            yield from self._by_whole_line(lines) if self.by_line else [lines[:1] if self.unique else lines]
            return
        key = self.keys[level]
        values = key.column(lines)
        if len(lines) <= _WINDOW:
            yield self._sort_few(lines, values, level)
            return
        order = sort_in_steps(range(len(lines)), values.__getitem__, key.reverse)
        start = 0
        while start < len(order):
            first, stop = _ties(order, values, start, min(start + _WINDOW, len(order)) - 1)
            few = order[start:first]
            yield self._sort_few(_picked(lines, few), _picked(values, few), level)
            yield from self.sort(in_steps(map(lines.__getitem__, order[first:stop])), level + 1)
            start = stop

    def _sort_few(self, lines: list[bytes], values: list[Any], level: int) -> list[bytes]:
        """One stable pass for each key that matters, the weakest first: tuples would compare slower."""
        columns = [values]
        while (tied := len(set(columns[-1])) < len(lines)) and level + len(columns) < len(self.keys):
            columns.append(self.keys[level + len(columns)].column(lines))
        passes = [*columns, lines] if tied and self.by_line else columns
        order = list(range(len(lines)))
        for column, reverse in reversed(list(zip(passes, self._reversed[level:], strict=False))):
            order.sort(key=column.__getitem__, reverse=reverse)
            tick()
        if tied and self.unique:
            rows = _picked(list(zip(*columns, strict=True)), order)
            order = list(compress(order, map(ne, rows, [None, *rows])))
        return _picked(lines, order)

    def _by_whole_line(self, lines: list[bytes]) -> Iterator[list[bytes]]:
        lines = sort_in_steps(lines, reverse=self.reverse)
        if not self.unique:
            yield lines
            return
        previous = None
        for start in range(0, len(lines), _WINDOW):
            few = lines[start : start + _WINDOW]
            yield list(compress(few, map(ne, few, [previous, *few])))
            previous = few[-1]
            tick()

    def rows(self, groups: Iterable[list[bytes]]) -> Iterator[Row]:
        """For each line, the values of its keys and then the line itself."""
        for lines in groups:
            for row in zip(*(key.values(lines) for key in self.keys), lines, strict=True):
                yield row
                tick()

    def compare(self, first: Row, second: Row) -> int:
        for one, other, reverse in zip(first, second, self._reversed, strict=False):
            if one != other:
                return -1 if (one < other) != reverse else 1
        return 0

    def distinct(self, rows: Iterable[Row]) -> Iterator[bytes]:
        previous, compared = None, len(self._reversed)
        for row in rows:
            if row[:compared] != previous:
                previous = row[:compared]
                yield row[-1]


def _ties(order: list[int], values: list[Any], start: int, place: int) -> tuple[int, int]:
    """The stretch of the order, from `start` on, that has the same value as `place`."""
    value = values[order[place]]
    first = bisect_left(order, True, start, place, key=lambda index: values[index] == value)
    return first, bisect_left(order, True, place, key=lambda index: values[index] != value)


def _picked(items: Sequence[Any], indexes: list[int]) -> list[Any]:
    return [items[index] for index in indexes]


def in_steps(items: Iterable[Any]) -> list[Any]:
    iterator, gathered = iter(items), list[Any]()
    while batch := list(islice(iterator, _WINDOW)):
        gathered += batch
        tick()
    return gathered
