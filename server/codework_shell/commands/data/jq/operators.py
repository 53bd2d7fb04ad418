"""Arithmetic and comparison."""

import operator
from collections.abc import Callable, Iterable
from itertools import chain

from codework_shell.runtime import tick
from codework_shell.tuning import step

from .errors import JqError
from .memory import ELEMENT, fresh, gather, is_shared, paced, reserve, reserve_text
from .numbers import MAX_EXACT, to_double, to_integer
from .values import Value, compare, descend, equal, fingerprint, is_number
from .writer import pair_error

_MAX_STRING_BYTES = 2**31 - 1
_SPLIT_SLICE = step(64 * 1024)


def add(left: Value, right: Value) -> Value:
    left_type = type(left)
    if left_type is type(right):
        if left_type is int and abs(left) + abs(right) <= MAX_EXACT:
            return left + right
        if left_type is str:
            reserve_text(len(left) + len(right))
            return left + right
        if left_type is list:
            reserve(ELEMENT * (len(left) + len(right)))
            return left + right
        if left_type is dict:
            return fresh(left | right)
    if is_number(left) and is_number(right):
        return to_double(left) + to_double(right)
    if left is None or right is None:
        return right if left is None else left
    raise pair_error(left, right, "cannot be added")


def add_into(box: list[Value], right: Value) -> None:
    """Adds to `box[0]`, in place if nothing else holds it, so that building by `+` takes linear time."""
    right_type = type(right)
    if right_type not in (list, dict, str) or type(box[0]) is not right_type or is_shared(box, 0):
        box[0] = add(box[0], right)
    elif isinstance(box[0], str):
        reserve_text(len(box[0]) + len(right))
        # With no other reference to it, CPython grows a string in place.
        text, box[0] = box[0], None
        text += right
        box[0] = text
    elif isinstance(box[0], list):
        fresh(box[0]).extend(right)
    else:
        fresh(box[0]).update(right)


def subtract(left: Value, right: Value) -> Value:
    if type(left) is int and type(right) is int and abs(left) + abs(right) <= MAX_EXACT:
        return left - right
    if is_number(left) and is_number(right):
        return to_double(left) - to_double(right)
    if type(left) is not list or type(right) is not list:
        raise pair_error(left, right, "cannot be subtracted")
    alike: dict[int, list[Value]] = {}
    for other in paced(right):
        alike.setdefault(fingerprint(other), []).append(other)

    def is_removed(item: Value) -> bool:
        return any(equal(item, other) for other in paced(alike.get(fingerprint(item), ())))

    return gather(item for item in paced(left) if not is_removed(item))


def multiply(left: Value, right: Value) -> Value:
    if type(left) is int and type(right) is int and 0 < abs(product := left * right) <= MAX_EXACT:
        return product
    if is_number(left) and is_number(right):
        return to_double(left) * to_double(right)
    if type(left) is str and is_number(right):
        return _repeat(left, right)
    if is_number(left) and type(right) is str:
        return _repeat(right, left)
    if type(left) is dict and type(right) is dict:
        box = [left]
        _merge(box, 0, right, 0)
        return box[0]
    raise pair_error(left, right, "cannot be multiplied")


def _repeat(text: str, times: float) -> str | None:
    if not times >= 0:
        return None
    size = len(text) * to_integer(times)
    if size >= _MAX_STRING_BYTES:
        raise JqError("Repeat string result too long")
    reserve_text(size)
    return text * to_integer(times)


def multiply_into(box: list[Value], right: Value) -> None:
    """Like `add_into`, for merging by `*`."""
    if type(box[0]) is dict and type(right) is dict:
        _merge(box, 0, right, 0)
    else:
        box[0] = multiply(box[0], right)


def _merge(holder: Value, place: Value, right: dict[str, Value], depth: int) -> None:
    depth = descend(depth)
    if is_shared(holder, place):
        holder[place] = fresh(holder[place].copy())
    merged = holder[place]
    for key, item in paced(right.items()):
        if type(item) is dict and type(merged.get(key)) is dict:
            _merge(merged, key, item, depth)
        else:
            merged[key] = item


def divide(left: Value, right: Value) -> Value:
    if is_number(left) and is_number(right):
        if right == 0:
            raise pair_error(left, right, "cannot be divided because the divisor is zero")
        return to_double(left) / to_double(right)
    if type(left) is str and type(right) is str:
        return split(left, right)
    raise pair_error(left, right, "cannot be divided")


def split(text: str, separator: str) -> list[str]:
    if not text or not separator:
        return gather(text)
    if len(text) <= _SPLIT_SLICE:
        return fresh(text.split(separator))
    return gather(chain.from_iterable(_split_in_slices(text, separator)))


def _split_in_slices(text: str, separator: str) -> Iterable[list[str]]:
    start = 0
    while (found := text.find(separator, start + _SPLIT_SLICE)) >= 0:
        tick()
        *parts, rest = text[start : found + len(separator)].split(separator)
        yield parts
        start = found + len(separator) - len(rest)
    yield text[start:].split(separator)


def remainder(left: Value, right: Value) -> Value:
    if type(left) is int and type(right) is int and 0 <= left <= MAX_EXACT and 0 < right <= MAX_EXACT:
        return left % right
    if not (is_number(left) and is_number(right)):
        raise pair_error(left, right, "cannot be divided (remainder)")
    if left != left or right != right:
        return float("nan")
    dividend, divisor = to_integer(to_double(left)), to_integer(to_double(right))
    if not divisor:
        raise pair_error(left, right, "cannot be divided (remainder) because the divisor is zero")
    size = abs(dividend) % abs(divisor)
    return float(-size if dividend < 0 else size)


def _ordering(holds: Callable[[Value, Value], bool]) -> Callable[[Value, Value], bool]:
    def test(left: Value, right: Value) -> bool:
        if type(left) is int and type(right) is int:
            return holds(left, right)
        return holds(compare(left, right), 0)

    return test


OPERATORS: dict[str, Callable[[Value, Value], Value]] = {
    "+": add,
    "-": subtract,
    "*": multiply,
    "/": divide,
    "%": remainder,
    "==": equal,
    "!=": lambda left, right: not equal(left, right),
    "<": _ordering(operator.lt),
    "<=": _ordering(operator.le),
    ">": _ordering(operator.gt),
    ">=": _ordering(operator.ge),
}
#: The operators that can change their left operand in place.
IN_PLACE: dict[str, Callable[[list[Value], Value], None]] = {"+": add_into, "*": multiply_into}
