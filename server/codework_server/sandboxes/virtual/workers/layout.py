"""Where the bytes of a log lie in a journal. An extent's size follows from its place in the log."""

from __future__ import annotations

from collections.abc import Iterable

SMALLEST = 4096
_DOUBLINGS = 8
LARGEST = SMALLEST << _DOUBLINGS
_DOUBLING_BYTES = LARGEST - SMALLEST


def size_of(index: int) -> int:
    return SMALLEST << min(index, _DOUBLINGS)


def locate(position: int) -> tuple[int, int, int]:
    """The index of the extent that holds a byte, the byte's offset in it, and the room from there on."""
    if position < _DOUBLING_BYTES:
        index = (position // SMALLEST + 1).bit_length() - 1
        offset = position + SMALLEST - (SMALLEST << index)
        return index, offset, (SMALLEST << index) - offset
    whole, offset = divmod(position - _DOUBLING_BYTES, LARGEST)
    return _DOUBLINGS + whole, offset, LARGEST - offset


def gaps_between(logs: Iterable[list[int]]) -> tuple[list[tuple[int, int]], int]:
    """The ranges that none of these logs holds, and the end of the last."""
    sizes = {start: size_of(index) for extents in logs for index, start in enumerate(extents)}
    gaps, end = [], 0
    for start in sorted(sizes):
        if start > end:
            gaps.append((end, start))
        end = start + sizes[start]
    return gaps, end
