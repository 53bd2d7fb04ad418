"""A stable sort in steps so short that the loop is never held: it sorts runs, then merges them."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from typing import Any, TypeVar

from .runtime import tick
from .tuning import step

T = TypeVar("T")
RUN = step(4096, tiny=2)


def sort_in_steps(items: list[T], key: Callable[[T], Any] | None = None, reverse: bool = False) -> list[T]:
    """Gives what `sorted` gives. `key` is called several times for an item, so it must be cheap."""
    if reverse:
        items = items[::-1]
    runs = []
    for start in range(0, len(items), RUN):
        run = items[start : start + RUN]
        run.sort(key=key)
        runs.append(run)
        tick()
    while len(runs) > 1:
        odd = runs[-1:] if len(runs) % 2 else []
        runs = [_merge(runs[at], runs[at + 1], key) for at in range(0, len(runs) - 1, 2)] + odd
    result = runs[0] if runs else []
    if reverse:
        result.reverse()
    return result


def _merge(left: list[Any], right: list[Any], key: Callable[[Any], Any] | None) -> list[Any]:
    merged: list[Any] = []
    at_left = at_right = 0
    while at_left < len(left) or at_right < len(right):
        to_left, to_right = min(at_left + RUN, len(left)), min(at_right + RUN, len(right))
        if at_left < to_left and at_right < to_right:
            # Cut both windows where the first of them ends. Of equal items, the left ones go first.
            last_left, last_right = left[to_left - 1], right[to_right - 1]
            if key:
                last_left, last_right = key(last_left), key(last_right)
            if last_right < last_left:
                to_left = bisect_right(left, last_right, at_left, to_left, key=key)
            else:
                to_right = bisect_left(right, last_left, at_right, to_right, key=key)
        window = left[at_left:to_left] + right[at_right:to_right]
        window.sort(key=key)
        merged += window
        at_left, at_right = to_left, to_right
        tick()
    left.clear()
    right.clear()
    return merged
