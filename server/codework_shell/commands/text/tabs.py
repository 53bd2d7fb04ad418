"""expand and unexpand. Like GNU's, they take each byte for a column."""

import re
from bisect import bisect_right
from collections.abc import Callable

from ...linediff import lines_of
from ...runtime import tick
from ...tuning import FAST_PATHS
from ..context import CommandError, Context
from ..declare import command
from ..options import Arguments
from ..quoting import quote_value
from .inputs import MOST_AT_ONCE, all_blocks, limit_length

_PIECES = re.compile(rb"[ \t]+|\x08|[^ \t\x08]{1,65536}")
_TABS_OPTION = """
    -t, --tabs=LIST  tab stops: one interval, or columns; a last /N or +N goes on every N
    -NUM             the same as -t NUM
"""


class TabStops:
    def __init__(self, arguments: Arguments) -> None:
        self._stops: list[int] = []
        self._interval = self._origin = 0
        text = ",".join(value for name, value in arguments.given if name in ("tabs", "NUM"))
        if stray := re.search(r"[^0-9, \t/+]", text):
            raise CommandError(
                f"tab size contains invalid character(s): {quote_value(text[stray.start() :])}"
            )
        for sign, digits in re.findall(r"([/+]?)([0-9]+)", text):
            self._add(sign, digits)
        if len(self._stops) < 2 and not self._interval:
            self._interval = self._stops.pop() if self._stops else 8

    def _add(self, sign: str, digits: str) -> None:
        if len(digits) > 19:
            raise CommandError(f"tab stop is too large {quote_value(digits)}")
        number, last = int(digits), self._stops[-1] if self._stops else 0
        if self._interval:
            raise CommandError(f"'{'+' if self._origin else '/'}' specifier only allowed with the last value")
        if sign:
            self._interval, self._origin = number, last * (sign == "+")
        elif number <= last:
            raise CommandError("tab sizes must be ascending" if number else "tab size cannot be 0")
        else:
            self._stops.append(number)

    def expand_simply(self, block: bytes) -> bytes | None:
        """Expands all of some lines at once, if Python's rules give the same for them."""
        if b"\t" not in block:
            return block
        if self._stops or self._interval > 64 or b"\b" in block or block.count(b"\r") != block.count(b"\r\n"):
            return None
        return block.expandtabs(self._interval) if FAST_PATHS and len(block) <= MOST_AT_ONCE else None

    def after(self, column: int) -> int | None:
        at = bisect_right(self._stops, column)
        if at < len(self._stops):
            return self._stops[at]
        return column + self._interval - (column - self._origin) % self._interval if self._interval else None

    def spaces(self, blanks: bytes, column: int) -> tuple[bytes, int]:
        """The blanks as spaces, and the column after them."""
        start = column
        for byte in blanks:
            column = (byte == 9 and self.after(column)) or column + 1
            tick()
        limit_length(column - start, "width")
        return b" " * (column - start), column

    def tabs(self, blanks: bytes, column: int) -> tuple[bytes, int]:
        """The blanks with as many tabs as possible, and the column after them."""
        if blanks == b" " and column:
            return blanks, column + 1
        tabs = waiting = 0
        for at, byte in enumerate(blanks):
            stop = self.after(column)
            if stop is None:
                return b"\t" * tabs + b" " * waiting + blanks[at:], column + len(blanks) - at
            column = stop if byte == 9 else column + 1
            tabs, waiting = (tabs + 1, 0) if column == stop else (tabs, waiting + 1)
            tick()
        return b"\t" * tabs + b" " * waiting, column


def _convert(
    context: Context, block: bytes, change: Callable[[bytes, int], tuple[bytes, int]], everywhere: bool
) -> None:
    for line in lines_of(block):
        column = 0
        for found in _PIECES.finditer(line):
            piece = found[0]
            if piece[0] in b" \t":
                piece, column = change(piece, column)
            elif not everywhere:
                context.write(line[found.start() :])
                break
            else:
                column = max(0, column - 1) if piece == b"\b" else column + len(piece)
            context.write(piece)
            tick()
        tick()


@command(
    "expand",
    "Turn tabs into spaces.",
    options="""
    -i, --initial    only at the start of lines"""
    + _TABS_OPTION,
)
def expand(context: Context, arguments: Arguments) -> None:
    stops, everywhere = TabStops(arguments), "initial" not in arguments
    for block in all_blocks(context, arguments.operands):
        if everywhere and (expanded := stops.expand_simply(block)):
            context.write(expanded)
        else:
            _convert(context, block, stops.spaces, everywhere)


@command(
    "unexpand",
    "Turn the blanks at the start of lines into tabs.",
    options="""
    -a, --all        all runs of blanks, as with -t
        --first-only  only at the start of lines, whatever else is given"""
    + _TABS_OPTION,
)
def unexpand(context: Context, arguments: Arguments) -> None:
    everywhere = ("all" in arguments or "tabs" in arguments) and "first-only" not in arguments
    stops = TabStops(arguments)
    for block in all_blocks(context, arguments.operands):
        _convert(context, block, stops.tabs, everywhere)
