"""The one reader of C's backslash escapes. Each command declares the dialect that it speaks.

A byte that is not ASCII comes out as `text.decode` would give it.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from enum import Flag, auto
from functools import cached_property

from codework_shell.slices import find_all
from codework_shell.text import join_bytes


class Code(Flag):
    """The ways in which a dialect can spell a character by its number."""

    NONE = 0
    OCTAL_AFTER_ZERO = auto()
    OCTAL = auto()
    OCTAL_BELOW_400 = auto()
    HEX = auto()
    HEX_PAIR = auto()
    UNICODE = auto()
    LETTERED_BASE = auto()
    CONTROL = auto()
    CONTROL_LETTER = auto()


_SPELLINGS = {
    Code.OCTAL_AFTER_ZERO: "0[0-7]{0,3}",
    Code.OCTAL: "[0-7]{1,3}",
    Code.OCTAL_BELOW_400: "[0-3][0-7]{2}|[0-7]{1,2}",
    Code.HEX: "x[0-9a-fA-F]{1,2}",
    Code.HEX_PAIR: "x[0-9a-fA-F]{2}",
    Code.UNICODE: "u[0-9a-fA-F]{1,4}|U[0-9a-fA-F]{1,8}",
    Code.LETTERED_BASE: "d[0-9]{1,3}|o[0-7]{1,3}",
    Code.CONTROL: r"c\\\\|c.",
    Code.CONTROL_LETTER: "c[@-_a-z?]",
}
_BASES = {"d": 10, "o": 8, "x": 16}
_CONTROLS = dict(zip("abeEfnrtv", "\a\b\x1b\x1b\f\n\r\t\v", strict=True))

Unknown = Callable[[str], str]
"""Gives the text for an escape that the dialect lacks, from the character after the backslash, if any."""


def keep_backslash(character: str) -> str:
    return "\\" + character


def drop_backslash(character: str) -> str:
    return character


class Escapes:
    """Of the `letters`, those that C knows are control characters, and the rest stand for themselves.

    `special` gives letters other meanings. If it `stops`, `\\c` ends the text.
    """

    def __init__(
        self,
        letters: str,
        codes: Code = Code.NONE,
        *,
        special: Mapping[str, str] | None = None,
        unknown: Unknown = keep_backslash,
        stops: bool = False,
    ) -> None:
        self._letters = {letter: _CONTROLS.get(letter, letter) for letter in letters} | dict(special or {})
        self._unknown, self._stops = unknown, stops
        coded = "|".join(form for code, form in _SPELLINGS.items() if code in codes) or "(?!)"
        octal = "01234567" if codes & (Code.OCTAL | Code.OCTAL_BELOW_400) else ""
        self._lone_digits = frozenset(octal + "0" * (Code.OCTAL_AFTER_ZERO in codes))
        self.spelling = rf"\\(?:{coded}|.?)"
        """A regex for one escape, known or not, with no groups. It needs `re.DOTALL`."""

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(self.spelling, re.DOTALL)

    def _value(self, body: str) -> str | None:
        if body in self._letters:
            return self._letters[body]
        return _coded(body) if len(body) > 1 or body in self._lone_digits else None

    def read(self, text: str, at: int = 0) -> tuple[str | None, int]:
        """The value of the escape whose backslash is at `at`, or None if it is unknown; and where it ends."""
        found = self._pattern.match(text, at)
        assert found
        return self._value(found[0][1:]), found.end()

    def decode(self, text: str, unknown: Unknown | None = None) -> str:
        return self.decode_to_stop(text, unknown)[0]

    def decode_to_stop(self, text: str, unknown: Unknown | None = None) -> tuple[str, bool]:
        """The text with its escapes replaced, and whether `\\c` cut it short."""
        if "\\" not in text:
            return text, False
        pieces = []
        position = 0
        for found in find_all(self._pattern, text):
            pieces.append(text[position : found.start()])
            body, position = found[0][1:], found.end()
            value = self._letters.get(body) or self._value(body)
            if value is None:
                if body == "c" and self._stops:
                    return join_bytes("".join(pieces)), True
                value = (unknown or self._unknown)(body)
            pieces.append(value)
        return join_bytes("".join(pieces) + text[position:]), False


_BASH_LETTERS, _BASH_CODES = "abeEfnrtv\\", Code.HEX | Code.UNICODE
ANSI_C = Escapes(_BASH_LETTERS + "'\"?", _BASH_CODES | Code.OCTAL | Code.CONTROL)
PRINTF_FORMAT = Escapes(_BASH_LETTERS + "'\"?", _BASH_CODES | Code.OCTAL)
PRINTF_ARGUMENT = Escapes(_BASH_LETTERS, _BASH_CODES | Code.OCTAL_AFTER_ZERO | Code.OCTAL, stops=True)
ECHO = Escapes(_BASH_LETTERS, _BASH_CODES | Code.OCTAL_AFTER_ZERO, stops=True)


def decode_ansi_c(text: str) -> str:
    """The value of `$'text'`. Like every shell string it ends at a NUL."""
    return ANSI_C.decode(text).partition("\0")[0]


def _coded(body: str) -> str:
    kind = body[0]
    if kind in "uU":
        return _code_point(int(body[1:], 16))
    if kind == "c":
        return "\x7f" if body[1] == "?" else chr(ord(body[1]) & 0x1F)
    return _byte((int(body[1:], _BASES[kind]) if kind in _BASES else int(body, 8)) & 0xFF)


def _byte(value: int) -> str:
    return chr(value if value < 0x80 else 0xDC00 + value)


def _code_point(value: int) -> str:
    """Bash encodes surrogates and values past Unicode as if they were characters."""
    if value < 0xD800 or 0xE000 <= value <= 0x10FFFF:
        return chr(value)
    if value >= 1 << 31:
        return ""
    tail = next(count for count in range(2, 6) if value < 1 << (5 * count + 6))
    lead = (0xFF80 >> tail) & 0xFF | value >> 6 * tail
    return _byte(lead) + "".join(_byte(0x80 | value >> 6 * i & 0x3F) for i in reversed(range(tail)))
