"""awk's `printf`. A format is parsed once, into text and conversions."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from functools import lru_cache

from codework_shell.errors import LimitExceeded
from codework_shell.runtime import tick
from codework_shell.tuning import shortcut_up_to

from ..errors import Fatal
from .values import LARGE, Value, numeric_value, reserve, special_text, to_integer, to_number

ToText = Callable[[Value], str]

MAX_PRECISION = 100_000

_CONVERSION = re.compile(
    r"%(?:([1-9][0-9]{0,8})\$)?([-+ #0']*+)(\*|[0-9]{0,18})(?:\.(\*|[0-9]{0,18}))?"
    r"[hlLjzt]*+([%a-gAEFGiosuxX])"
)
_PLAIN = re.compile(r"(?>[^%]|%%|%[-+ 0]{0,4}[0-9]{0,3}(?:[di]|(?:\.[0-9]{1,2})?[sefg])){0,1000}+")
_MAX_PLAIN_STRINGS = shortcut_up_to(8)


class _Conversion:
    def __init__(self, flags: str, width: int, precision: int | None, letter: str) -> None:
        self.flags = flags = "".join(set(flags) - {"'"}) + "-" * (width < 0)
        self.width = abs(width)
        self.precision = precision
        self.letter = letter
        if letter != "s" and (precision or 0) > MAX_PRECISION:
            raise LimitExceeded(f"printf precision limit exceeded ({MAX_PRECISION} digits)")
        if precision is not None and letter in "diouxX":
            flags = flags.replace("0", "")
        digits = "" if precision is None else f".{min(precision, 2**31 - 1)}"
        self._layout = f"%{flags}{self.width or ''}{digits}{letter}"
        self.render: Callable[[Value, ToText], str] = {
            "s": self._string,
            "c": self._character,
            **dict.fromkeys("di", self._integer),
            **dict.fromkeys("ouxX", self._unsigned),
            **dict.fromkeys("aA", self._hexadecimal_float),
        }.get(letter, self._float)

    def _pad(self, text: str) -> str:
        return text.ljust(self.width) if "-" in self.flags else text.rjust(self.width)

    def _special(self, number: float) -> str:
        return special_text(number).upper() if self.letter.isupper() else special_text(number)

    def _string(self, value: Value, to_text: ToText) -> str:
        return self._layout % to_text(value)

    def _character(self, value: Value, to_text: ToText) -> str:
        if numeric_value(value) is None:
            return self._pad(value[:1] or "\0")
        code = to_integer(value)
        if not (0 <= code < 0xD800 or 0xE000 <= code <= 0x10FFFF):
            code = code & 0x7F if code & 0xFF < 0x80 else 0xDC00 + (code & 0xFF)
        return self._pad(chr(code))

    def _integer(self, value: Value, to_text: ToText) -> str:
        number = to_number(value)
        if not math.isfinite(number):
            return self._special(number)
        return self._pad("") if self.precision == 0 == int(number) else self._layout % number

    def _unsigned(self, value: Value, to_text: ToText) -> str:
        number = to_number(value)
        if not -(2**63) <= number < 2**64:
            return _Conversion(self.flags, self.width, self.precision, "g").render(number, to_text)
        bits = int(number) % 2**64
        digits = format(bits, self.letter.replace("u", "d")).zfill(self.precision or 0)
        prefix = {"o": "0", "x": "0x", "X": "0X", "u": ""}[self.letter] if bits and "#" in self.flags else ""
        if "0" in self.flags and "-" not in self.flags and self.precision is None:
            digits = digits.zfill(self.width - len(prefix))
        return self._pad(prefix + digits)

    def _float(self, value: Value, to_text: ToText) -> str:
        number = to_number(value)
        return self._layout % number if math.isfinite(number) else self._special(number)

    def _hexadecimal_float(self, value: Value, to_text: ToText) -> str:
        text = re.sub(r"\.?0*p", "p", to_number(value).hex())
        return self._pad(text.upper() if self.letter == "A" else text)


_Piece = tuple[str, int, re.Match[str], _Conversion | None]
"""Text, then a conversion: the index of its argument, its spelling, and itself unless it has a `*`."""


def _conversion(found: re.Match[str], starred: list[int]) -> _Conversion:
    _, flags, width, precision, letter = found.groups()
    size = starred.pop(0) if width == "*" else int(width or 0)
    digits = -1 if precision is None else starred.pop(0) if precision == "*" else int(precision or 0)
    return _Conversion(flags, size, digits if digits >= 0 else None, letter)


def _parse(layout: str) -> tuple[list[_Piece], str]:
    pieces: list[_Piece] = []
    text, position, index = "", 0, 0
    for found in _CONVERSION.finditer(layout):
        tick()
        text += layout[position : found.start()]
        position = found.end()
        if found[5] in "%b":
            text += "%" if found[5] == "%" else found[0]
            continue
        stars = found[0].count("*")
        index = int(found[1]) + stars if found[1] else index + stars + 1
        pieces.append((text, index - 1, found, None if stars else _conversion(found, [])))
        text = ""
    return pieces, text + layout[position:]


_parse_short = lru_cache(maxsize=256)(_parse)


def sprintf(to_text: ToText, layout: str, arguments: Sequence[Value]) -> str:
    pieces, tail = _parse_short(layout) if len(layout) < 1000 else _parse(layout)
    result = ""
    for text, index, found, conversion in pieces:
        if index >= len(arguments):
            pointer = " " * (found.end() - 1) + "^ ran out for this one"
            raise Fatal(f"not enough arguments to satisfy format string\n\t`{layout}'\n\t{pointer}")
        if conversion is None:
            starred = arguments[index - found[0].count("*") : index]
            conversion = _conversion(found, [to_integer(value) for value in starred])
        if len(result) + conversion.width > LARGE:
            reserve(len(result) + conversion.width)
        result += text + conversion.render(arguments[index], to_text)
    return result + tail


def plain_conversions(layout: str) -> str | None:
    """The letters of a format's conversions, if Python's `%` reads it as awk does and gives little."""
    if not _PLAIN.fullmatch(layout):
        return None
    letters = "".join(found[5] for found in _CONVERSION.finditer(layout)).replace("%", "")
    return letters if letters.count("s") <= _MAX_PLAIN_STRINGS else None


def plain_sprintf(layout: str, arguments: tuple[str | float, ...]) -> str:
    """For a format of plain conversions, whose arguments are converted already."""
    try:
        result = layout % arguments
        if "inf" not in result and "nan" not in result:
            return result
    except (OverflowError, ValueError):
        pass
    return sprintf(str, layout, arguments)
