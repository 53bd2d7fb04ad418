"""Quotes text so that the shell reads it back unchanged, in each of the styles that bash prints."""

from __future__ import annotations

import re

from codework_shell.runtime import require
from codework_shell.slices import by_slices, search, substitute

_SPECIAL = re.compile(r"""[ \t\n'"\\|&;()<>!{}*\[?\]^$`]|^[#~]|(?<=[=:])~""")
_SPECIAL_OR_COMMA = re.compile(_SPECIAL.pattern + "|,")
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\udc80-\udcff]")
_UNUSUAL = re.compile(r"[^ -&(-\[\]-~]")
_NAMED = {
    "\a": "\\a",
    "\b": "\\b",
    "\x1b": "\\E",
    "\f": "\\f",
    "\n": "\\n",
    "\r": "\\r",
    "\t": "\\t",
    "\v": "\\v",
    "\\": "\\\\",
    "'": "\\'",
}


def is_printable(text: str) -> bool:
    return not search(_UNPRINTABLE, text)


def single_quote(text: str) -> str:
    require(4 * len(text))
    return "\\'" if text == "'" else "'" + by_slices(lambda part: part.replace("'", "'\\''"), text) + "'"


def reusable_quote(text: str) -> str:
    """As `${name@Q}`."""
    return single_quote(text) if is_printable(text) else _ansi_c_quote(text)


def printable_name(text: str) -> str:
    """As error messages show a name, so that a stray carriage return can be seen."""
    return text if is_printable(text) else _ansi_c_quote(text)


def double_quote(text: str) -> str:
    """As `declare -p`."""
    if not is_printable(text):
        return _ansi_c_quote(text)
    return '"' + mark_characters(text, '\\"$`') + '"'


def mark_characters(text: str, specials: str, mark: str = "\\") -> str:
    """Puts a mark before each of the special characters. If the mark is special it must come first."""

    def marked(part: str) -> str:
        for special in specials:
            part = part.replace(special, mark + special)
        return part

    return text if len(text) < 64 and text.isalnum() else by_slices(marked, text)


def backslash_quote(text: str) -> str:
    """As `printf %q`."""
    if not is_printable(text):
        return _ansi_c_quote(text)
    return substitute(_SPECIAL_OR_COMMA, lambda found: "\\" + found[0], text) or "''"


def needs_quotes(text: str) -> bool:
    return not is_printable(text) or search(_SPECIAL, text) is not None


def quote_if_needed(text: str) -> str:
    """As `set -x`."""
    if not text or search(_SPECIAL, text):
        return single_quote(text)
    return printable_name(text)


def _ansi_c_quote(text: str) -> str:
    require(4 * len(text))
    return f"$'{substitute(_UNUSUAL, _ansi_c_escape, text)}'"


def _ansi_c_escape(found: re.Match[str]) -> str:
    char = found[0]
    if char in _NAMED or is_printable(char):
        return _NAMED.get(char, char)
    return "".join(f"\\{byte:03o}" for byte in char.encode("utf-8", "surrogateescape"))
