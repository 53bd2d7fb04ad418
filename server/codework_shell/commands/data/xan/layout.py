"""Fits cells into columns of text. The output is never a terminal, so it has no colours."""

import re

from codework_shell.tuning import step
from codework_shell.width import character_width, display_width

from ...context import CommandError, Unsupported
from ..jq.memory import paced
from .call import Call
from .sizes import fit_text, translate

COLOR_OPTION = "--color WHEN  auto or never: there are no colours"
WIDTH_OPTION = "--cols N  the width to fit, or a share of 80 such as 50% (default: 80)"
EMPTY = "<empty>"

_DEFAULT_WIDTH = 80
_STEP = step(4096)
_WIDTHS = range(10, 100_001)
_VISIBLE = {**dict.fromkeys([*range(32), 0xAD]), 9: "\\t", 10: "\\n", 12: "\\f", 13: "\\r"}


def refuse_colors(call: Call) -> None:
    if call.choice("color", "auto", "never", "always") == "always":
        raise Unsupported("--color=always is not supported")


def screen_width(call: Call) -> int:
    text = call.get("cols", str(_DEFAULT_WIDTH))
    if match := re.fullmatch(r"([0-9]{1,6}|[0-9]{0,6}\.[0-9]{1,6})(%?)", text):
        scale = _DEFAULT_WIDTH / 100 if match[2] else _DEFAULT_WIDTH if "." in text else 1
        if (width := int(float(match[1]) * scale)) in _WIDTHS:
            return width
    raise CommandError(f"--cols must come to between {_WIDTHS[0]} and {_WIDTHS[-1]}, not '{text}'")


def width_of(text: str) -> int:
    """Measures a long text piece by piece."""
    if len(text) <= _STEP:
        return display_width(text)
    return sum(display_width(text[at : at + _STEP]) for at in paced(range(0, len(text), _STEP)))


def one_line(text: str) -> str:
    return text if text.isprintable() else translate(text, _VISIBLE)


def reveal(text: str) -> str:
    """Shows the spaces at both ends as dots."""
    start, body = len(text) - len(text.lstrip()), text.strip()
    return "·" * start + body + "·" * (len(text) - start - len(body))


def shorten(text: str, width: int) -> str:
    if width_of(text) <= width:
        return text
    used = 0
    for at, character in enumerate(paced(text)):
        if used + character_width(character) >= width:
            return text[:at] + " " * (width - 1 - used) + "…"
        used += character_width(character)
    return text


def pad(text: str, width: int, to_right: bool = False) -> str:
    fit_text(width)
    room = " " * (width - width_of(text))
    return room + text if to_right else text + room
