"""The bound on one value. It keeps each native call on a value short; the scheduler watches the total."""

from collections.abc import Iterator
from typing import TypeVar

from codework_shell.errors import LimitExceeded
from codework_shell.runtime import require, tick
from codework_shell.streams import Stream
from codework_shell.tuning import step

T = TypeVar("T")

MAX_VALUE_LENGTH = 32 * 1024 * 1024
MAX_WORDS = 2_000_000
LONGEST_SETTING = 16 * 1024
"""How much is read of a prompt or of `GLOBIGNORE`."""
LARGE = step(16 * 1024)
"""Values and lists up to this length need no check."""


def check_length(length: int) -> None:
    """Call it before making a string of this length."""
    if length > LARGE:
        if length > MAX_VALUE_LENGTH:
            raise LimitExceeded(f"shell memory limit exceeded (one value: {MAX_VALUE_LENGTH} characters)")
        require(length)
        tick()


def check_count(count: int) -> None:
    """Call it before making a list of this many words."""
    if count > MAX_WORDS:
        raise LimitExceeded(f"shell memory limit exceeded (one list: {MAX_WORDS} words)")
    require(64 * count)
    tick()


def read_record(stream: Stream, end: bytes, data: bytearray) -> bool:
    """Adds bytes up to and including `end`. False if the input ends first."""
    while part := stream.read_until(end):
        data += part
        if part.endswith(end):
            return True
        check_length(len(data))
        tick()
    return False


def batches(items: list[T]) -> Iterator[list[T]]:
    """For a native call on each item of a list that may be long."""
    for start in range(0, len(items), LARGE):
        tick()
        yield items[start : start + LARGE]


def total_length(texts: list[str]) -> int:
    return sum(map(len, texts)) if len(texts) <= LARGE else sum(map(total_length, batches(texts)))


def without_empty(texts: list[str]) -> list[str]:
    kept: list[str] = []
    for batch in batches(texts):
        kept += filter(None, batch)
    return kept


def join(separator: str, texts: list[str]) -> str:
    length = total_length(texts) + len(texts)
    if length > LARGE:
        check_length(length)
        if len(texts) > LARGE:
            texts = [separator.join(batch) for batch in batches(texts)]
    return separator.join(texts)
