"""Parses shell patterns. In a pattern, a backslash quotes the next character."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable

from msgspec import Struct

from codework_shell.errors import LimitExceeded
from codework_shell.runtime import tick
from codework_shell.slices import find_all, search
from codework_shell.syntax.quoting import mark_characters

MAX_PATTERN_LENGTH = 1 << 20
MAX_BRACKET_LENGTH = 4096
MAX_GROUP_NESTING = 64


class Star(Struct):
    pass


class CharacterSet(Struct):
    """One character, described by a regular expression that has no repetition."""

    expression: str
    span: int = 0
    """How many characters of the basic plane its ranges cover."""


class Group(Struct):
    """`?(a|b)`, `*(a|b)`, `+(a|b)`, `@(a|b)` or `!(a|b)`."""

    operator: str
    choices: list[list[Piece]]


Piece = str | Star | CharacterSet | Group

_ORDINARY = re.compile(r"[^\\*?\[+@!|()]+")
_BRACKET_ITEM = re.compile(r"\[:(\w*):\]|\[([.=])(.)\2\]|\\?(.)", re.S)
_GROUP_TOKEN = re.compile(r"\\.|\[[!^]?\]?[^]]{0,256}\]|[()]", re.S)
_CLASSES = {
    "alpha": r"[^\W\d_]",
    "alnum": r"[^\W_]",
    "word": r"\w",
    "digit": "[0-9]",
    "xdigit": "[0-9A-Fa-f]",
    "blank": r"[ \t]",
    "space": r"[ \t-\r\u1680\u2000-\u2006\u2008-\u200a\u2028\u2029\u205f\u3000]",
    "cntrl": r"[\x00-\x1f\x7f-\x9f]",
    "ascii": r"[\x00-\x7f]",
    "print": r"[^\x00-\x1f\x7f-\x9f\udc80-\udcff]",
    "graph": r"[^\x00-\x20\x7f-\x9f\udc80-\udcff]",
    "punct": r"_|[^\w\x00-\x20\x7f-\x9f\udc80-\udcff]",
}
_CASES: dict[str, Callable[[str], bool]] = {"upper": str.isupper, "lower": str.islower}
_SPECIAL = re.compile(r"[\\*?\[\]()|+@!^-]")


def escape(text: str) -> str:
    """The pattern that matches only `text`."""
    return mark_characters(text, "\\*?[]()|+@!^-") if search(_SPECIAL, text) else text


def parse_pattern(pattern: str, extglob: bool) -> list[Piece]:
    if not search(_SPECIAL, pattern):
        return [pattern] if pattern else []
    if len(pattern) > MAX_PATTERN_LENGTH:
        raise LimitExceeded(f"pattern length limit exceeded ({MAX_PATTERN_LENGTH} characters)")
    return _choices(pattern, extglob, 0)[0]


def _choices(pattern: str, extglob: bool, depth: int) -> list[list[Piece]]:
    if depth > MAX_GROUP_NESTING:
        raise LimitExceeded(f"pattern nesting limit exceeded ({MAX_GROUP_NESTING} levels)")
    choices: list[list[Piece]] = [[]]
    position = parentheses = 0
    while position < len(pattern):
        tick()
        char = pattern[position]
        piece: Piece = char
        after = position + 1
        if ordinary := _ORDINARY.match(pattern, position):
            piece, after = ordinary[0], ordinary.end()
        elif char == "\\" and after < len(pattern):
            piece, after = pattern[after], after + 1
        elif extglob and char in "?*+@!" and (end := _group_end(pattern, after)):
            piece, after = Group(char, _choices(pattern[after + 1 : end - 1], True, depth + 1)), end
        elif char in "*?":
            piece = Star() if char == "*" else CharacterSet(".")
        elif char == "[":
            piece, after = _bracket(pattern, after) or (char, after)
        elif char in "()":
            parentheses += 1 if char == "(" else -1
        elif char == "|" and depth and not parentheses:
            choices.append([])
            position = after
            continue
        _append(choices[-1], piece)
        position = after
    return choices


def _append(pieces: list[Piece], piece: Piece) -> None:
    last = pieces[-1] if pieces else None
    if isinstance(piece, str) and isinstance(last, str):
        pieces[-1] = last + piece
    elif not (isinstance(piece, Star) and isinstance(last, Star)):
        pieces.append(piece)


def _group_end(pattern: str, position: int) -> int:
    """The position after the `)` that closes a `(` at `position`, or 0."""
    if not pattern.startswith("(", position):
        return 0
    level = 0
    for token in find_all(_GROUP_TOKEN, pattern, position):
        level += (token[0] == "(") - (token[0] == ")")
        if not level:
            return token.end()
    return 0


def _bracket(pattern: str, position: int) -> tuple[CharacterSet, int] | None:
    """The set that starts after a `[` and the position after it, or None if it is never closed."""
    negated = pattern.startswith(("!", "^"), position)
    first = position = position + negated
    members, classes, span = [], [], 0
    while position == first or not pattern.startswith("]", position):
        tick()
        item = _BRACKET_ITEM.match(pattern, position)
        if not item:
            return None
        position = item.end()
        if item[1] is not None:
            classes.append(_character_class(item[1]))
            continue
        low = high = item[3] or item[4]
        is_range = pattern.startswith("-", position) and not pattern.startswith("-]", position)
        if is_range and (end := _BRACKET_ITEM.match(pattern, position + 1)) and end[1] is None:
            high, position = end[3] or end[4], end.end()
        if low <= high:
            members.append(f"{re.escape(low)}-{re.escape(high)}")
            span += min(ord(high), 0xFFFF) - min(ord(low), 0xFFFF)
    if position - first > MAX_BRACKET_LENGTH:
        raise LimitExceeded(f"bracket expression limit exceeded ({MAX_BRACKET_LENGTH} characters)")
    options = "|".join([f"[{''.join(members)}]"] * bool(members) + list(dict.fromkeys(classes))) or "(?!)"
    return CharacterSet(f"(?:(?!{options}).)" if negated else f"(?>{options})", span), position + 1


def _character_class(name: str) -> str:
    return _cased_letters(name) if name in _CASES else _CLASSES.get(name, "(?!)")


@functools.cache
def _cased_letters(case: str) -> str:
    """Latin, Greek, Cyrillic and Armenian letters of one case. `nocasematch` does not apply to them."""
    return f"(?-i:[{''.join(filter(_CASES[case], map(chr, range(0x590))))}])"
