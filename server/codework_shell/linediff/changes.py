"""Which lines differ: the search, and the steps around it that decide where a change is shown."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ..runtime import tick
from ..tuning import step
from .myers import Search

_STEP = step(2048)
_STEP_BYTES = step(1 << 20)
_SHARDS = 64
# How a line stands to the other side: it has a few equals there, none, or confusingly many.
_FEW, _NONE, _MANY = b".-?"


class Change(NamedTuple):
    """The lines at these indexes of the old list give way to the lines at those of the new."""

    old: range
    new: range


def find_changes(
    old: Sequence[bytes],
    new: Sequence[bytes],
    *,
    key: Callable[[bytes], bytes] | None = None,
    horizon: int = 0,
    minimal: bool = False,
) -> list[Change]:
    """Lines are equal if their keys are. A change can move `horizon` lines into the common ends."""
    shorter = min(len(old), len(new))
    start = max(0, _common_length(old, new, shorter, False) - horizon)
    suffix = max(0, _common_length(old, new, shorter - start, True) - horizon)
    sides, classes = _classify([old[start : len(old) - suffix], new[start : len(new) - suffix]], key)
    # One mark for each line that changed, and a last one that is never set, and is also index -1.
    marks = [bytearray(len(side) + 1) for side in sides]
    searched = []
    for side, other, changed in zip(sides, sides[::-1], marks, strict=True):
        if not minimal:
            changed[:-1] = _hopeless(side, other, classes)
        searched.append([at for part in _steps(len(side)) for at in part if not changed[at]])
    first, second = (
        [side[kept[at]] for part in _steps(len(kept)) for at in part]
        for side, kept in zip(sides, searched, strict=True)
    )
    for edits, kept, changed in zip(Search(first, second).edits(minimal), searched, marks, strict=True):
        for edit in edits:
            for part in _steps(len(edit)):
                for at in part:
                    changed[kept[edit.start + at]] = 1
    _slide(sides[0], marks[0], marks[1])
    _slide(sides[1], marks[1], marks[0])
    return list(_pair_up(marks[0], marks[1], start))


def _steps(length: int) -> Iterator[range]:
    for start in range(0, length, _STEP):
        yield range(start, min(start + _STEP, length))
        tick()


def _one_by_one(lines: Iterable[bytes]) -> Iterator[bytes]:
    for line in lines:
        tick()
        yield line


def _common_length(old: Sequence[bytes], new: Sequence[bytes], most: int, at_end: bool) -> int:
    for part in _steps(most):
        for count in part:
            at = ~count if at_end else count
            if old[at] != new[at]:
                return count
    return most


def _classify(
    sides: list[Sequence[bytes]], key: Callable[[bytes], bytes] | None
) -> tuple[list[list[int]], int]:
    """Gives equal lines one number, and returns a bound on the numbers too."""
    # Several tables, as one with millions of lines would hold the loop each time that it grows.
    tables: list[dict[bytes, int]] = [{} for _ in range(_SHARDS)]
    numbered, count = [], 0
    for side in sides:
        numbers: list[int] = []
        for part in _steps(len(side)):
            lines: Iterable[bytes] = side[part.start : part.stop]
            if sum(map(len, lines)) > _STEP_BYTES:
                lines = _one_by_one(lines)
            numbers += [
                tables[hash(line) % _SHARDS].setdefault(line, number)
                for number, line in enumerate(map(key, lines) if key else lines, count + part.start)
            ]
        numbered.append(numbers)
        count += len(side)
    for table in tables:
        table.clear()
        tick()
    return numbered, count


def _root(number: int) -> int:
    """A power of two near the square root."""
    return 1 << max(0, number.bit_length() - 1) // 2


def _hopeless(side: list[int], other: list[int], classes: int) -> bytes:
    """Marks the lines that the search need not see, which makes it quick on very different files."""
    counts, many = [0] * classes, 5 * _root(len(side) // 64)
    for part in _steps(len(other)):
        for at in part:
            counts[other[at]] += 1
    standing = bytearray()
    for part in _steps(len(side)):
        found = [counts[side[at]] for at in part]
        standing += bytes([_MANY if count > many else _FEW if count else _NONE for count in found])
    settled = re.sub(rb"-[-?]*-", _settle, standing)
    return settled.translate(bytes(byte in b"-!" for byte in range(256)))


def _settle(found: re.Match[bytes]) -> bytes:
    """Turns into "!" the common lines that lie deep and alone among lines that have no equal."""
    tick()
    run = found[0]
    if not 0 < run.count(_MANY) * 4 <= len(run):
        return run
    run = re.sub(rb"\?{%d,}" % (_root(len(run) // 4) + 1), lambda many: b"." * len(many[0]), run)
    for _ in ("from the start", "from the end"):
        depth = min((at for at in (run.find(b"---"), run.find(b"-", 8)) if at >= 0), default=len(run))
        run = (run[:depth].replace(b"?", b".") + run[depth:])[::-1]
    return run.replace(b"?", b"!")


def _slide(lines: list[int], changed: bytearray, other: bytearray) -> None:
    """Slides each run of changed lines over equal lines: onto its neighbours if it can, and then as
    far down as it goes, or else to the last place where it faces a change on the other side."""
    stop = facing = 0
    while (start := changed.find(1, stop)) >= 0:
        unchanged = start - stop
        while unchanged:
            facing = other.index(0, facing)
            facing, unchanged = facing + unchanged, other.count(1, facing, facing + unchanged)
            tick()
        stop, facing, length = changed.index(0, start), other.index(0, facing), 0
        # From here on, `facing` is the unchanged line of the other side that pairs with line `stop`.
        while length != stop - start:
            length = stop - start
            while start and lines[start - 1] == lines[stop - 1]:
                start, stop = start - 1, stop - 1
                changed[start], changed[stop] = 1, 0
                start, facing = changed.rfind(0, 0, start) + 1, other.rindex(0, 0, facing)
                tick()
            best = stop if other[facing - 1] else len(lines)
            while stop < len(lines) and lines[start] == lines[stop]:
                changed[start], changed[stop] = 0, 1
                start, stop = start + 1, changed.index(0, stop)
                if other[facing + 1]:
                    best = stop
                facing = other.index(0, facing + 1)
                tick()
        while best < stop:
            start, stop = start - 1, stop - 1
            changed[start], changed[stop] = 1, 0
            facing = other.rindex(0, 0, facing)
            tick()


def _pair_up(deleted: bytearray, inserted: bytearray, offset: int) -> Iterator[Change]:
    deleted.append(1)
    inserted.append(1)
    x = y = next_x = next_y = 0
    while True:
        next_x, next_y = deleted.index(1, max(x, next_x)), inserted.index(1, max(y, next_y))
        same = min(next_x - x, next_y - y)
        x, y = x + same, y + same
        if x == len(deleted) - 1:
            return
        to_x, to_y = deleted.index(0, x), inserted.index(0, y)
        yield Change(range(offset + x, offset + to_x), range(offset + y, offset + to_y))
        x, y = to_x, to_y
        tick()
