"""Accounting of a sandbox's shell memory. Outside a task these calls do nothing.

Many small values need no accounting: the scheduler stops a sandbox during whose slices the process
grows past the limit. What it cannot stop is a single huge allocation, so check those first.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias, TypeVar

from ..errors import Aborted, LimitExceeded
from ..limits import MIB
from .scheduler import running, tick
from .total import UNCHECKED_BYTES, total

Holder: TypeAlias = list[Any] | dict[Any, Any] | set[Any]
H = TypeVar("H", bound=Holder)

LONGEST_TEXT = 64 * MIB
"""Of a line or a string in a command. Even a plain copy of a longer one would hold the loop."""
_FREED_AT_ONCE = 2048


def _shrink(items: Holder) -> None:
    if isinstance(items, list):
        del items[-_FREED_AT_ONCE:]
        return
    take = items.pop if isinstance(items, set) else items.popitem
    for _ in range(min(len(items), _FREED_AT_ONCE)):
        take()


def discard_gradually(items: Holder) -> None:
    """Empties it over many turns of the loop, so that freeing it does not delay an exec's answer."""
    _shrink(items)
    if items:
        asyncio.get_running_loop().call_soon(discard_gradually, items)


def discard(items: Holder) -> None:
    """Empties it in steps. While the script goes on they are its own, where the memory is counted."""
    try:
        while len(items) > _FREED_AT_ONCE:
            tick()
            _shrink(items)
    finally:
        discard_gradually(items)


@contextmanager
def discarding(items: H) -> Iterator[H]:
    """For what may grow large: freeing it in one step would hold the loop."""
    try:
        yield items
    except (Aborted, GeneratorExit):
        discard_gradually(items)
        raise
    except BaseException:
        discard(items)
        raise
    discard(items)


def require(size: int) -> None:
    """Raises `LimitExceeded` unless `size` more bytes would fit. Call it before making a big value."""
    if task := running():
        share = task.share
        if share.charged + size > share.limits.memory_bytes:
            raise share.out_of_memory()
        if size > UNCHECKED_BYTES and not total.can_hold(size):
            raise total.exceeded()


def require_text(length: int, what: str = "string") -> None:
    """Like `require`, for a text that is made or scanned in one native call."""
    require(length)
    if length > LONGEST_TEXT:
        raise LimitExceeded(f"{what} length limit exceeded ({LONGEST_TEXT} bytes)")


def charge(size: int) -> None:
    """Like `require`, and counts the bytes until `release`, or until the command or task ends."""
    if task := running():
        share = task.share
        if share.charged + size > share.limits.memory_bytes:
            raise share.out_of_memory()
        if size > UNCHECKED_BYTES and not total.can_hold(size):
            raise total.exceeded()
        share.charged += size
        task.charged += size


def release(size: int) -> None:
    if task := running():
        size = min(size, task.charged)
        task.share.charged -= size
        task.charged -= size
