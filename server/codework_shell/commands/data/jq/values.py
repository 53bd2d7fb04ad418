"""JSON values as plain Python objects: their kinds, equality and order."""

import math
from collections.abc import Sequence
from decimal import Decimal
from operator import itemgetter
from typing import Any, TypeAlias

from codework_shell.errors import LimitExceeded
from codework_shell.runtime import tick
from codework_shell.sorting import sort_in_steps
from codework_shell.tuning import shortcut_up_to

from .memory import gather, paced
from .numbers import NUMBER_TYPES, Literal, to_double

Value: TypeAlias = Any

#: How deep a value may be for the operations that walk it recursively.
MAX_DEPTH = 1000
_FEW_KEYS = shortcut_up_to(8)

KINDS: dict[type, str] = {
    type(None): "null",
    bool: "boolean",
    int: "number",
    float: "number",
    Literal: "number",
    str: "string",
    list: "array",
    dict: "object",
}
_RANKS: dict[type, int] = {type(None): 0, bool: 1, int: 3, float: 3, Literal: 3, str: 4, list: 5, dict: 6}
_NAN_RANK = 2


def kind(value: Value) -> str:
    return KINDS[type(value)]


def is_number(value: Value) -> bool:
    return type(value) in NUMBER_TYPES


def truthy(value: Value) -> bool:
    return value is not None and value is not False


def descend(depth: int) -> int:
    """The depth one level further into a value."""
    tick()
    if depth >= MAX_DEPTH:
        raise LimitExceeded(f"value nesting limit ({MAX_DEPTH} levels) exceeded")
    return depth + 1


def equal(left: Value, right: Value, depth: int = 0) -> bool:
    left_type = type(left)
    if left_type is not type(right) or left_type is Literal:
        return is_number(left) and is_number(right) and _compare_numbers(left, right) == 0
    if left_type is list:
        depth = descend(depth)
        return len(left) == len(right) and all(
            equal(a, b, depth) for a, b in paced(zip(left, right, strict=True))
        )
    if left_type is dict:
        depth = descend(depth)
        return len(left) == len(right) and all(
            key in right and equal(item, right[key], depth) for key, item in paced(left.items())
        )
    return left == right  # type: ignore[no-any-return]


def fingerprint(value: Value, depth: int = 0) -> int:
    """A hash that is the same for values that are `equal`."""
    if type(value) is list:
        depth = descend(depth)
        return hash(tuple(fingerprint(item, depth) for item in paced(value)))
    if type(value) is dict:
        depth = descend(depth)
        return sum(hash((key, fingerprint(item, depth))) for key, item in paced(value.items()))
    return hash(to_double(value) if is_number(value) else value)


def compare(left: Value, right: Value, depth: int = 0) -> int:
    """Negative, zero or positive, as `left` sorts before, with or after `right`."""
    rank = _RANKS[type(left)]
    if difference := rank - _RANKS[type(right)]:
        return difference
    if is_number(left):
        return _compare_numbers(left, right)
    if type(left) is list:
        depth = descend(depth)
        for a, b in paced(zip(left, right, strict=False)):
            if order := compare(a, b, depth):
                return order
        return len(left) - len(right)
    if type(left) is dict:
        keys = sorted_keys(left)
        return compare(keys, sorted_keys(right), depth) or compare(
            [left[key] for key in keys], [right[key] for key in keys], depth
        )
    return 0 if left == right else -1 if left < right else 1


def _compare_numbers(left: Value, right: Value) -> int:
    if left != left:
        return -1
    if right != right:
        return 1
    if type(left) is float or type(right) is float:
        left, right = to_double(left), to_double(right)
    else:
        left, right = (Decimal(n.text) if type(n) is Literal else n for n in (left, right))
    return 0 if left == right else -1 if left < right else 1


def sorted_keys(fields: dict[str, Value]) -> list[str]:
    return sort_in_steps(list(fields))


def sort_key(value: Value, depth: int = 0) -> tuple[Any, ...]:
    """A stand-in for a value, which Python orders as jq orders the value."""
    if type(value) is list:
        depth = descend(depth)
        return (_RANKS[list], gather(sort_key(item, depth) for item in value))
    if type(value) is dict:
        depth = descend(depth)
        keys = sorted_keys(value)
        return (_RANKS[dict], keys, gather(sort_key(value[key], depth) for key in keys))
    return (_RANKS[type(value)], value) if value == value else (_NAN_RANK, math.inf)


def _stand_for_themselves(values: list[Value]) -> bool:
    """Whether they are all strings, all numbers other than NaN, or all short rows of such columns."""
    types = set(map(type, values))
    if types == {list} and len(widths := set(map(len, values))) == 1 and (width := widths.pop()) <= _FEW_KEYS:
        columns = (gather(map(itemgetter(at), values)) for at in range(width))
        return all(type(column[0]) is not list and _stand_for_themselves(column) for column in columns)
    return types in ({str}, {int}) or (types <= NUMBER_TYPES and all(each == each for each in paced(values)))


def sort_keys(values: list[Value]) -> Sequence[Any]:
    """A stand-in for each value."""
    return values if _stand_for_themselves(values) else gather(map(sort_key, values))
