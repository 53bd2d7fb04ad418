"""awk's `printf`. A format is parsed once, into text and conversions."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import lru_cache

from codework_shell.errors import LimitExceeded
from codework_shell.formats.directives import Directive, Directives, Layout
from codework_shell.formats.floats import hexadecimal_double
from codework_shell.tuning import cache_size, shortcut_up_to

from ..errors import Fatal
from .values import LARGE, Value, numeric_value, reserve, special_text, to_integer, to_number

ToText = Callable[[Value], str]

MAX_PRECISION = 100_000

_DIRECTIVES = Directives(lengths="hlLjzt", stars=True, positions=True)
_LETTERS = frozenset("acdefgAEFGiosuxX")
_MAX_PLAIN_LENGTH = 1000
_MAX_PLAIN_STRINGS = shortcut_up_to(8)


class _Conversion:
    def __init__(self, layout: Layout, letter: str) -> None:
        self.layout, self.letter = layout, letter
        self.flags, self.width, self.precision = layout
        precision = layout.precision
        if letter != "s" and (precision or 0) > MAX_PRECISION:
            raise LimitExceeded(f"printf precision limit exceeded ({MAX_PRECISION} digits)")
        flags = self.flags.replace("0", "") if precision is not None and letter in "di" else self.flags
        self._layout = Layout(flags, self.width, precision and min(precision, 2**31 - 1)).for_python(letter)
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
            return _Conversion(self.layout, "g").render(number, to_text)
        return self.layout.integer(int(number), self.letter)

    def _float(self, value: Value, to_text: ToText) -> str:
        number = to_number(value)
        return self._layout % number if math.isfinite(number) else self._special(number)

    def _hexadecimal_float(self, value: Value, to_text: ToText) -> str:
        number = float(to_number(value))
        if not math.isfinite(number):
            return self._special(number)
        text = hexadecimal_double(number, self.precision)
        return self.layout.spelled_real(
            text.upper() if self.letter == "A" else text, math.copysign(1, number) < 0
        )


_Piece = tuple[str, int, Directive, _Conversion | None]
"""Text, then a directive: the index of its argument, itself, and its conversion unless it has a `*`."""


def _parse(layout: str) -> tuple[list[_Piece], str]:
    pieces: list[_Piece] = []
    text, index = "", 0
    for item in _DIRECTIVES.parse(layout):
        if isinstance(item, str):
            text += item
        elif item.letter not in _LETTERS:
            text += "%" if item.letter == "%" else item.text
        else:
            stars = sum(item.stars or ())
            index = item.position + stars if item.position else index + stars + 1
            pieces.append((text, index - 1, item, None if stars else _Conversion(item.layout, item.letter)))
            text = ""
    return pieces, text


_parse_short = lru_cache(cache_size(256))(_parse)


def sprintf(to_text: ToText, layout: str, arguments: Sequence[Value]) -> str:
    pieces, tail = _parse_short(layout) if len(layout) < 1000 else _parse(layout)
    result = ""
    for text, index, directive, conversion in pieces:
        if index >= len(arguments):
            pointer = " " * (directive.end - 1) + "^ ran out for this one"
            raise Fatal(f"not enough arguments to satisfy format string\n\t`{layout}'\n\t{pointer}")
        if conversion is None:
            starred = map(to_integer, arguments[index - sum(directive.stars or ()) : index])
            conversion = _Conversion(directive.starred(starred.__next__), directive.letter)
        if len(result) + conversion.width > LARGE:
            reserve(len(result) + conversion.width)
        result += text + conversion.render(arguments[index], to_text)
    return result + tail


def _is_plain(directive: Directive) -> bool:
    flags, width, precision = directive.layout
    if directive.letter not in (tuple("disefg") if precision is None else tuple("sefg")) or "#" in flags:
        return False
    return (
        width < 1000
        and (precision or 0) < 100
        and directive.text == directive.layout.for_python(directive.letter)
    )


def plain_conversions(layout: str) -> str | None:
    """The letters of a format's conversions, if Python's `%` reads it as awk does and gives little."""
    if len(layout) > _MAX_PLAIN_LENGTH:
        return None
    letters = ""
    for item in _DIRECTIVES.parse(layout):
        if not isinstance(item, str):
            if not _is_plain(item):
                return None
            letters += item.letter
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
