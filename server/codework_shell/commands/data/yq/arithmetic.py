"""The binary operators, on one pair of nodes."""

import math
import operator
from collections.abc import Callable, Iterator

from ..jq.memory import paced, reserve
from ..jq.operators import split
from ..jq.values import descend
from . import times
from .errors import YqError
from .nodes import MAPPING, SCALAR, SEQUENCE, Node, null, same, sequence, text
from .scalars import (
    FLOAT,
    INT,
    MERGE,
    NULL,
    NUMBERS,
    STR,
    TIMESTAMP,
    format_float,
    format_integer,
    parse_float,
    parse_integer,
)
from .traversal import child_at, matches


def _scalar_like(node: Node, tag: str, value: str) -> Node:
    """A result that keeps the place, style and any custom tag of the left operand."""
    result = node.hollow()
    result.tag, result.value = tag if node.tag[:2] == "!!" else node.tag, value
    return result


def _calculate(left: Node, right: Node, function: Callable[..., float], *, whole: bool = True) -> Node | None:
    """The result for two numbers, if they are numbers."""
    if left.type not in NUMBERS or right.type not in NUMBERS:
        return None
    if whole and left.type == right.type == INT:
        number = function(parse_integer(left.value), parse_integer(right.value))
        return _scalar_like(left, INT, format_integer(int(number), left.value))
    return _scalar_like(
        left, FLOAT, format_float(function(parse_float(left.value), parse_float(right.value)))
    )


def _shifted(left: Node, right: Node, sign: int, layout: str) -> Node | None:
    """A date moved by a duration, if `left` is a date."""
    if left.type == TIMESTAMP or (
        left.type == STR and layout != times.RFC3339 and times.try_parse(left.value, layout)
    ):
        moved = times.parse(left.value, layout).after(sign * times.parse_duration(right.value))
        return _scalar_like(left, left.tag, moved.format(layout))
    return None


def add(left: Node, right: Node, layout: str) -> Node:
    if left.tag == NULL:
        return left.replaced_by(right.copy())
    if left.kind is not SEQUENCE and left.kind is not right.kind:
        raise YqError(f"{right.describe()} cannot be added to a {left.describe()}")
    if left.kind in (SEQUENCE, MAPPING):
        result = left.copy()
        add_into(result, right)
        return result
    if moved := _shifted(left, right, 1, layout):
        return moved
    if STR in (left.type, right.type):
        reserve(len(left.value) + len(right.value))
        return _scalar_like(left, STR, left.value + ("" if right.tag == NULL else right.value))
    if total := _calculate(left, right, operator.add):
        return total
    raise YqError(f"{left.type} cannot be added to {right.type}")


def add_into(collection: Node, addend: Node) -> None:
    if not collection.children:
        collection.style = ""
    if collection.kind is MAPPING:
        places = collection.places()
        for key, value in addend.entries():
            if (at := places.get(key.value)) is None:
                collection.add(value, key)
            else:
                collection.children[at] = collection.children[at].replaced_by(value.copy())
    elif addend.kind is SEQUENCE:
        collection.filled(list(addend.children))
    elif addend.tag != NULL:
        item = collection.add(addend)
        item.style = collection.children[0].style


def _likeness(node: Node, depth: int = 0) -> int:
    """A hash that nodes share if they are the `same`."""
    if not node.children:
        return hash("" if node.tag == NULL else node.value)
    depth, keyed = descend(depth), node.kind is MAPPING
    children = enumerate(paced(node.children))
    return sum(hash((child.name if keyed else at, _likeness(child, depth))) for at, child in children)


def _absent(items: list[Node], others: list[Node]) -> Iterator[Node]:
    alike: dict[int, list[Node]] = {}
    for other in paced(others):
        alike.setdefault(_likeness(other), []).append(other)
    for item in paced(items):
        if not any(same(item, other) for other in alike.get(_likeness(item), ())):
            yield item


def subtract(left: Node, right: Node, layout: str) -> Node:
    if left.tag == NULL:
        return left.replaced_by(right.copy())
    if left.kind is MAPPING:
        raise YqError("maps not yet supported for subtraction")
    if left.kind is not right.kind:
        raise YqError(f"{right.describe()} cannot be subtracted from {left.tag}")
    if left.kind is SEQUENCE:
        return left.hollow().filled(_absent(left.children, right.children))
    if result := _shifted(left, right, -1, layout) or _calculate(left, right, operator.sub):
        return result
    raise YqError(
        "strings cannot be subtracted" if left.type == STR else f"{left.tag} cannot be added to {right.tag}"
    )


def multiply(left: Node, right: Node, flags: str) -> Node:
    if right.tag == NULL:
        return left.copy()
    if right.kind in (MAPPING, SEQUENCE) and (left.kind is right.kind or left.tag == NULL):
        result = left.copy()
        merge_into(result, right, flags)
        return result
    if product := _calculate(left, right, operator.mul):
        return product
    if {left.type, right.type} != {STR, INT}:
        raise YqError(f"cannot multiply {left.tag} with {right.tag}")
    string, count = (
        (left, parse_integer(right.value)) if left.type == STR else (right, parse_integer(left.value))
    )
    if count < 0:
        raise YqError(f"cannot repeat string by a negative number ({count})")
    reserve(len(string.value) * count)
    return _scalar_like(left, STR, string.value and string.value * count)


def merge_into(collection: Node, other: Node, flags: str) -> None:
    if not (collection.leading or collection.head_comment):
        collection.leading = other.leading
    _merge(collection, other, flags, 0)


def _merge(target: Node, source: Node, flags: str, depth: int) -> None:
    """Flags: `+` appends sequences and `d` merges them, `?` sets only old keys and `n` only new ones,
    and `c` replaces custom tags.
    """
    depth = descend(depth)
    may_write, clobber = "n" not in flags or target.tag == NULL, "c" in flags
    if source.kind is SEQUENCE and "+" in flags:
        target.assign(add(target, source, times.RFC3339), clobber_tag=clobber)
    elif source.kind is MAPPING or (source.kind is SEQUENCE and "d" in flags):
        if may_write:
            target.take_attributes(source, clobber_tag=clobber, keep_anchor=False)
        if target.kind is source.kind:
            _merge_children(target, source, flags, depth)
    elif may_write:
        target.assign(source, clobber_tag=clobber, keep_anchor=False)


def _merge_children(target: Node, source: Node, flags: str, depth: int) -> None:
    places = target.places() if source.kind is MAPPING else {}
    for key, value in source.entries():
        if source.kind is SEQUENCE:
            _merge(child_at(target, key.value), value, flags, depth)
            continue
        child = target.children[places[key.value]] if key.value in places else None
        if child is None and "?" not in flags:
            target.style = target.style if target.children else ""
            child = target.add(null(), key)
        if child and child.key:
            if "n" not in flags and key.tag != MERGE:
                child.key.take_attributes(key)
            _merge(child, value, flags, depth)


def _quotient(dividend: float, divisor: float) -> float:
    return dividend / divisor if divisor else dividend * math.copysign(math.inf, divisor)


def divide(left: Node, right: Node) -> Node:
    if left.type == right.type == STR:
        return left.replaced_by(sequence(map(text, split(left.value, right.value))))
    if quotient := _calculate(left, right, _quotient, whole=False):
        return quotient
    if left.tag == NULL or left.kind is not SCALAR or right.kind is not SCALAR:
        raise YqError(f"{left.describe()} cannot be divided by {right.describe()}")
    raise YqError(f"{left.type} cannot be divided by {right.type}")


def _remainder(dividend: float, divisor: float) -> float:
    if type(divisor) is float:
        return math.fmod(dividend, divisor) if divisor and math.isfinite(dividend) else math.nan
    if not divisor:
        raise YqError("cannot modulo by 0")
    return abs(dividend) % abs(divisor) * (-1 if dividend < 0 else 1)


def modulo(left: Node, right: Node) -> Node:
    if remainder := _calculate(left, right, _remainder):
        return remainder
    raise YqError(f"{left.type} cannot modulo by {right.type}")


def equals(left: Node | None, right: Node | None) -> bool:
    """What is missing equals null. The text on the right may hold wildcards."""
    if left is None or right is None or left.tag == NULL:
        return all(node is None or node.tag == NULL for node in (left, right))
    return left.kind is SCALAR and right.kind is SCALAR and matches(left.value, right.value)


def number_in(node: Node) -> float:
    return parse_integer(node.value) if node.type == INT else parse_float(node.value)


def ordered(left: Node | None, right: Node | None, holds: Callable[..., bool], layout: str) -> bool:
    if left is None or right is None:
        return left is right and holds(0, 0)
    if left.kind in (MAPPING, SEQUENCE):
        raise YqError(f"{'maps' if left.kind is MAPPING else 'arrays'} not yet supported for comparison")
    if right.kind is not SCALAR:
        raise YqError(f"{right.describe()} cannot be compared with {left.tag}")
    if left.type == TIMESTAMP or (left.type == STR and times.try_parse(left.value, layout)):
        return holds(times.parse(left.value, layout).nanos, times.parse(right.value, layout).nanos)
    if left.type in NUMBERS and right.type in NUMBERS:
        return holds(number_in(left), number_in(right))
    if left.type == right.type == STR:
        return holds(left.value, right.value)
    if NULL in (left.type, right.type):
        return left.type == right.type and holds(0, 0)
    raise YqError(f"{left.tag} not yet supported for comparison")
