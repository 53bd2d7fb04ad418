"""A stable sort in steps so short that the loop is never held: it sorts runs, then merges them."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from .runtime import tick
from .tuning import step

T = TypeVar("T")
RUN = step(4096, tiny=2)
_MERGED_AT_ONCE = step(32)

_Key = Callable[[Any], Any] | None


def sort_in_steps(items: Sequence[T], key: _Key = None, reverse: bool = False) -> list[T]:
    """Gives what `sorted` gives. `key` is called several times for an item, so it must be cheap."""
    if reverse:
        items = items[::-1]
    runs: list[list[Any]] = []
    for start in range(0, len(items), RUN):
        runs.append(list(items[start : start + RUN]))
        runs[-1].sort(key=key)
        tick()
    while len(runs) > 1:
        runs = [_merge(runs[at : at + _MERGED_AT_ONCE], key) for at in range(0, len(runs), _MERGED_AT_ONCE)]
    result = runs[0] if runs else []
    if reverse:
        result.reverse()
    return result


def _merge(runs: list[list[Any]], key: _Key) -> list[Any]:
    """Takes a window of each run, and cuts them all where the first of them ends."""
    merged: list[Any] = []
    starts = [0] * len(runs)
    while len(runs) > 1:
        width = 2 * RUN // len(runs)
        stops = [min(start + width, len(run)) for run, start in zip(runs, starts, strict=True)]
        lasts = [run[stop - 1] for run, stop in zip(runs, stops, strict=True)]
        lasts = list(map(key, lasts)) if key else lasts
        first = min(range(len(runs)), key=lasts.__getitem__)
        window = []
        for at, run in enumerate(runs):
            # Of equal items, those of earlier runs go first.
            cut = bisect_right if at <= first else bisect_left
            stop = stops[at] if at == first else cut(run, lasts[first], starts[at], stops[at], key=key)
            window += run[starts[at] : stop]
            starts[at] = stop
        window.sort(key=key)
        merged += window
        if starts[first] == len(runs[first]):
            del starts[first]
            runs.pop(first).clear()
        tick()
    for start in range(starts[0], len(runs[0]), RUN):
        merged += runs[0][start : start + RUN]
        tick()
    runs[0].clear()
    return merged
