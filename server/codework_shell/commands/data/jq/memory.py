"""Keeps the making of values within the budget.

The scheduler watches the growth of the process at each tick, so values need no accounting of their
own: it is enough to tick after each copy, and to ask before one that could be far bigger than its source.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from sys import getrefcount
from typing import Any, TypeVar

from codework_shell.errors import Aborted, LimitExceeded
from codework_shell.runtime import discard, discard_gradually, require, require_text, tick
from codework_shell.tuning import step

T = TypeVar("T")

#: What one element of an array costs, with a number in it.
ELEMENT = 40
#: How many items a loop may handle at C speed between two ticks.
_BLOCK = step(8192, tiny=2)
_LARGE = step(64 * 1024)
#: The most text that one call into C should see.
SLICE = step(128 * 1024, tiny=4)  # Whole groups of base64.


def fresh(value: T) -> T:
    """Marks a value that has just been copied or built."""
    tick()
    return value


def reserve(size: int) -> None:
    """Fails, before a value of `size` bytes is made, if there is no room for it."""
    if size >= _LARGE:
        require(size)
    tick()


def reserve_text(length: int) -> None:
    if length >= _LARGE:
        require_text(length)
    tick()


def paced(items: Iterable[T]) -> Iterator[T]:
    """The same items, with a tick before each."""
    for item in items:
        tick()
        yield item


def gather(items: Iterable[T]) -> list[T]:
    """Makes a list of a stream that may be endless."""
    stream = iter(items)
    result = list(islice(stream, _BLOCK))
    asked = _BLOCK
    try:
        while len(result) == asked:
            asked += _BLOCK
            reserve(ELEMENT * asked)
            result.extend(islice(stream, _BLOCK))
    except Aborted:
        discard_gradually(result)
        raise
    except LimitExceeded:
        discard(result)
        raise
    tick()
    return result


def slices(text: str) -> Iterator[str]:
    return (text[start : start + SLICE] for start in range(0, len(text), SLICE))


def transform(text: str, change: Callable[[str], str]) -> str:
    """Applies a change of single characters, a slice of the text at a time."""
    if len(text) <= SLICE:
        return fresh(change(text))
    return concatenate([change(part) for part in paced(slices(text))])


def concatenate(parts: list[str], separator: str = "") -> str:
    """Joins strings, which may all be the same long one."""
    reserve_text(sum(map(len, parts)) + len(separator) * len(parts))
    return separator.join(parts)


def is_shared(holder: Any, key: Any) -> bool:
    """Whether anything but `holder` refers to `holder[key]`. If not, it can be changed in place unseen."""
    # One reference is the holder's, and one is the argument of `getrefcount`.
    return getrefcount(holder[key]) > 2
