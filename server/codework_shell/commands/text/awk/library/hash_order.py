"""The order in which gawk's `for (key in array)` visits keys, which scripts come to rely on.

gawk picks a kind of table by the first key: counting numbers ascend, and other integers and strings
lie in hash tables. The order here is gawk's for tables of modest size from which nothing was deleted.
"""

from collections.abc import Callable
from functools import lru_cache

from codework_shell.runtime import tick
from codework_shell.sorting import sort_in_steps
from codework_shell.text import encode
from codework_shell.tuning import cache_size, step

from .values import IntegerKey, Value, boxed

MAX_KEYS = 3000
"""Past this many, strings come in the order in which they were added."""

_TABLE_SIZES = (13, 127, 1021, 8191)
_MAX_KEY_LENGTH = 500
_STEP = step(2048)
_MASK = 0xFFFFFFFF


def in_hash_order(keys: list[str]) -> list[Value]:
    first = _integer(keys[0]) if keys else None
    if first is None:
        if len(keys) <= MAX_KEYS and all(len(key) <= _MAX_KEY_LENGTH for key in keys):
            keys = _in_buckets(keys, _hash_text, 1)
        return _each(boxed, keys)
    numbers, others = [], []
    for key, number in zip(keys, _each(_integer, keys), strict=True):
        if number is None or number < 0 <= first:
            others.append(key)
        else:
            numbers.append(number)
    hashed = first < 0 and len(numbers) <= MAX_KEYS
    ordered = _in_buckets(numbers, _hash_integer, 2) if hashed else sort_in_steps(numbers)
    return in_hash_order(others) + _each(IntegerKey, ordered)


def _each(function: Callable[[Value], Value], keys: list[Value]) -> list[Value]:
    results: list[Value] = []
    for start in range(0, len(keys), _STEP):
        results += map(function, keys[start : start + _STEP])
        tick()
    return results


def _integer(key: str) -> int | None:
    digits = key.removeprefix("-")
    if digits.isdigit() and digits.isascii() and len(key) < 12 and (digits[0] != "0" or key == "0"):
        number = int(key)
        return number if -(2**31) <= number < 2**31 else None
    return None


@lru_cache(cache_size(4096))
def _hash_text(key: str) -> int:
    tick()
    code = 0
    for byte in memoryview(encode(key)).cast("b"):
        code = (code * 65599 + byte) & _MASK
    return code


def _hash_integer(number: int) -> int:
    code = number & _MASK
    for left, right in ((3, 5), (4, 17), (25, 6)):
        code = (code ^ code << left) & _MASK
        code = (code + (code >> right)) & _MASK
    return code


def _in_buckets(keys: list[Value], hashed: Callable[[Value], int], per_link: int) -> list[Value]:
    """A bucket is a chain of links, newest first. The table grows at three keys to a bucket."""
    placed: list[Value] = []
    for size in _TABLE_SIZES:
        buckets: dict[int, list[list[Value]]] = {}
        for key in placed + keys[len(placed) : 3 * size - 1]:
            chain = buckets.setdefault(hashed(key) % size, [])
            if chain and len(chain[-1]) < per_link:
                chain[-1].append(key)
            else:
                chain.append([key])
        placed = [key for slot in sorted(buckets) for link in reversed(buckets[slot]) for key in link]
        if len(placed) == len(keys):
            break
    return placed
