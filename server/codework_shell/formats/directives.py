"""The one reader of `%` directives, and C's rules for their flags. Each command declares its dialect."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from codework_shell.formats.floats import format_magnitude
from codework_shell.runtime import require_text
from codework_shell.slices import find_all
from codework_shell.text import decode, encode

_CHECKED_FROM = 4096
_PREFIXES = {"x": "0x", "X": "0X"}


class Layout(NamedTuple):
    """How a directive lays out a value."""

    flags: str = ""
    width: int = 0
    precision: int | None = None

    def pad(self, text: str) -> str:
        """The width counts bytes."""
        if self.width > _CHECKED_FROM:
            require_text(self.width, "field")
        padding = " " * (self.width - len(text if text.isascii() else encode(text)))
        return text + padding if "-" in self.flags else padding + text

    def text(self, text: str) -> str:
        """`%s`."""
        if self.precision is not None:
            text = decode(encode(text)[: self.precision])
        return self.pad(text) if self.width else text

    def integer(self, value: int, letter: str = "d") -> str:
        """`%d` and `%i`, or `%u`, `%o`, `%x` and `%X`, which take a negative number as 64 bits."""
        flags, _, precision = self
        if letter in "di":
            prefix, digits = self._sign(value < 0), str(abs(value))
        else:
            prefix, digits = "", format(value % (1 << 64), "d" if letter == "u" else letter)
        if precision is not None:
            require_text(precision, "field")
            digits = digits.lstrip("0").rjust(precision, "0")
        if "#" in flags and letter == "o":
            prefix = "" if digits[:1] == "0" else "0"
        elif "#" in flags and value:
            prefix = _PREFIXES.get(letter, prefix)
        return self._number(prefix, digits, precision is None)

    def real(self, magnitude: Decimal, negative: bool, letter: str) -> str:
        """`%a`, `%e`, `%f`, `%g` and their capitals, for a long double."""
        digits = format_magnitude(magnitude, letter.lower(), self.precision, "#" in self.flags)
        return self.spelled_real(digits.upper() if letter.isupper() else digits, negative)

    def spelled_real(self, digits: str, negative: bool) -> str:
        """Zeros pad after `0x`, and never pad `inf` or `nan`."""
        base = digits[:2] if digits[:2] in ("0x", "0X") else ""
        return self._number(self._sign(negative) + base, digits[len(base) :], digits[0].isdigit())

    def for_python(self, letter: str) -> str:
        """The directive for Python's `%`, which agrees with C on finite floats."""
        precision = "" if self.precision is None else f".{self.precision}"
        return "%" + self.flags.replace("'", "") + f"{self.width or ''}{precision}{letter}"

    def _sign(self, negative: bool) -> str:
        return "-" if negative else "+" if "+" in self.flags else " " if " " in self.flags else ""

    def _number(self, prefix: str, digits: str, takes_zeros: bool) -> str:
        flags, width, _ = self
        if width > _CHECKED_FROM:
            require_text(width, "field")
        if "-" in flags:
            return (prefix + digits).ljust(width)
        if takes_zeros and "0" in flags:
            return prefix + digits.rjust(width - len(prefix), "0")
        return (prefix + digits).rjust(width)


class Directive(NamedTuple):
    text: str
    end: int
    """Where it ends in the format."""
    position: int
    """The argument that `%2$s` names, or 0."""
    layout: Layout
    """A `*` counts as nothing here: see `starred`."""
    stars: tuple[bool, bool] | None
    """Whether the width and the precision come from arguments, if either does."""
    letter: str
    """The conversion, which is empty if the format ends first."""

    def starred(self, next_argument: Callable[[], int]) -> Layout:
        if not self.stars:
            return self.layout
        flags, width, precision = self.layout
        width = next_argument() if self.stars[0] else width
        precision = next_argument() if self.stars[1] else precision
        return _layout(flags, width, precision)


def _layout(flags: str, width: int, precision: int | None) -> Layout:
    return Layout(
        flags + "-" * (width < 0), abs(width), None if precision is None or precision < 0 else precision
    )


def _size(written: str) -> int:
    return int(written[:18].rstrip("-*") or 0)


class Directives:
    """A dialect: which `flags` and `lengths` it has, and a regex for its `conversions`.

    `stars` allows `*` for a size and `positions` allows `%2$s`. With `backslash`, `\\%` starts no directive.
    """

    def __init__(
        self,
        flags: str = "-+ #0'",
        *,
        lengths: str = "",
        conversions: str = ".?",
        precision: bool = True,
        stars: bool = False,
        positions: bool = False,
        backslash: bool = False,
    ) -> None:
        digits, never = "[0-9]{0,99}", "((?!))?"
        self._source = "".join(
            [
                r"\\.|" if backslash else "",
                "%%|%",
                r"(?:([1-9][0-9]{0,8})\$)?" if positions else never,
                f"([{re.escape(flags)}]{{0,99}})",
                rf"(\*|{digits})" if stars else f"({digits})",
                (rf"(?:\.(\*|-?{digits}))?" if stars else rf"(?:\.({digits}))?") if precision else never,
                f"[{lengths}]{{0,9}}" if lengths else "",
                f"({conversions})",
            ]
        )

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(self._source, re.DOTALL)

    def parse(self, form: str) -> Iterator[str | Directive]:
        """The directives and the text between them, with its escapes unread. `%%` is the text `%`."""
        start = 0
        for found in find_all(self._pattern, form):
            if found[0][0] == "\\":
                continue
            if found.start() > start:
                yield form[start : found.start()]
            start = found.end()
            if found[0] == "%%":
                yield "%"
                continue
            position, flags, width, precision, letter = found.groups()
            layout = _layout(flags, _size(width), None if precision is None else _size(precision))
            stars = (width == "*", precision == "*") if "*" in (width, precision) else None
            yield Directive(found[0], start, int(position or 0), layout, stars, letter)
        if start < len(form):
            yield form[start:]

    def parse_single(self, form: str) -> tuple[str, list[Directive], str]:
        """For a format that should hold one directive: the text before it, up to two, and the text after."""
        texts: list[list[str]] = [[], []]
        directives: list[Directive] = []
        for item in self.parse(form):
            if isinstance(item, str):
                texts[len(directives)].append(item)
            elif len(directives := [*directives, item]) > 1:
                break
        return "".join(texts[0]), directives, "".join(texts[1])
