"""awk's values as Python's.

A number is an int (always a small one) or a float. A plain str came from input, or at least may be
treated so: it is a number wherever it looks like one. A string that looks like a number and must
not be taken for one is a `Text`. An array is a dict with str keys.
"""

from __future__ import annotations

import math
import re
from collections import defaultdict
from itertools import repeat
from typing import Any

from codework_shell.runtime import require, tick
from codework_shell.tuning import step

from ..errors import Fatal

Value = Any
Array = dict[str, Value]

LARGE = step(64 * 1024)
"""Work on a string of this length is long enough to be accounted for."""

_MAX_NUMBER_LENGTH = 400
"""Longer text never compares as a number, so a growing string is not examined again and again."""

_BLANKS = r"[ \t\n\r\f\v]*+"
_NUMBER = r"[-+]?+(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?>[eE][-+]?+[0-9]++)?+|[-+](?i:inf|nan)(?=\s*\Z)"
_leading_number = re.compile(f"{_BLANKS}({_NUMBER})", re.ASCII).match
looks_numeric = re.compile(f"{_BLANKS}(?:{_NUMBER}){_BLANKS}", re.ASCII).fullmatch


class Text(str):
    __slots__ = ()


class TypedRegex(Text):
    __slots__ = ()


class IntegerKey(str):
    """A key from `for (key in array)`. As in gawk, it compares as a number until it is copied."""

    __slots__ = ()


class NumericField(str):
    """A field that was given a fraction, and keeps the digits that its text has lost."""

    value: float


class _Unset(int):
    def __str__(self) -> str:
        return ""


class _Blank(str):
    __slots__ = ()


UNSET = _Unset()
"""What was never assigned."""
BLANK = _Blank()
"""The same, where the compiler expects only strings."""

_unset = repeat(UNSET).__next__
_blank = repeat(BLANK).__next__


def new_array(of_strings: bool = False) -> Array:
    return defaultdict(_blank if of_strings else _unset)


def reserve(length: int) -> None:
    """Accounts for a large string, and for the copies that the next operation on it may make."""
    if length > LARGE:
        require(8 * length)
        tick()


def boxed(text: str) -> str:
    """A computed string, in the form in which it is stored."""
    if len(text) > _MAX_NUMBER_LENGTH:
        reserve(len(text))
        return text
    return Text(text) if text < ":" and looks_numeric(text) else text


def copied_key(value: Value) -> Value:
    return Text(value) if value.__class__ is IntegerKey else value


def joined(separator: str, parts: list[str]) -> str:
    reserve(sum(map(len, parts)) + len(separator) * len(parts))
    return separator.join(parts)


def to_number(value: Value) -> float:
    kind = value.__class__
    if kind is float:
        return value  # type: ignore[no-any-return]
    if kind is str:
        try:
            number = float(value)
        except ValueError:
            pass
        else:
            # Python reads more than awk does: "nan", "1_000", and the digits of other scripts.
            if number - number == 0 and "_" not in value and value.isascii():
                return number
    elif kind is NumericField:
        return value.value  # type: ignore[no-any-return]
    if isinstance(value, str):
        found = _leading_number(value)
        return float(found[1]) if found else 0.0
    return float(scalar(value))


def to_integer(value: Value) -> int:
    """Truncated, and kept within what a float counts exactly."""
    if value.__class__ is int:
        return value
    number = to_number(value)
    return int(number) if -(2**53) < number < 2**53 else 2**53 if number > 0 else -(2**53)


def numeric_value(value: Value) -> float | None:
    """The number as which a value compares, or None if it compares as a string."""
    kind = value.__class__
    if kind is str:
        return (
            float(value)
            if value < ":" and len(value) <= _MAX_NUMBER_LENGTH and looks_numeric(value)
            else None
        )
    if kind is float or kind is int:
        return value  # type: ignore[no-any-return]
    return None if isinstance(value, Text) else to_number(value)


def is_true(value: Value) -> bool:
    number = numeric_value(value)
    return bool(value if number is None else number)


def parse_constant(text: str) -> float:
    """A number as a program spells it, which may be octal or hexadecimal."""
    if found := re.match(r"0[xX]([0-9a-fA-F]{1,250})|0([0-7]{1,300})(?![0-9.eE])", text):
        return float(int(found[1], 16) if found[1] else int(found[2], 8))
    return to_number(text)


def special_text(number: float) -> str:
    """How an infinity or a NaN is written."""
    return ("-" if math.copysign(1, number) < 0 else "+") + ("nan" if math.isnan(number) else "inf")


def type_name(value: Value) -> str:
    if value is UNSET or value is BLANK:
        return "untyped"
    if isinstance(value, dict):
        return "array"
    if isinstance(value, int | float | NumericField):
        return "number"
    if isinstance(value, TypedRegex):
        return "regexp"
    return "string" if isinstance(value, IntegerKey) or numeric_value(value) is None else "strnum"


def scalar(value: Value, name: str = "") -> Value:
    if isinstance(value, dict):
        raise Fatal(f"attempt to use array {name}{' ' * bool(name)}in a scalar context")
    return value


def as_array(value: Value, name: str) -> Array:
    """A new array in place of what was never assigned."""
    if isinstance(value, dict):
        return value
    if value is not UNSET:
        raise Fatal(f"attempt to use scalar {name} as an array")
    return new_array()


def subarray(array: Array, key: str) -> Array:
    found = array[key] = as_array(array[key], f"element `{key}'")
    return found


def store(value: Value, array: Array, key: str) -> Value:
    array[key] = value
    return value


def store_scalar(value: Value, array: Array, key: str) -> Value:
    """Refuses to replace a subarray."""
    scalar(array.get(key))
    return store(value, array, key)
