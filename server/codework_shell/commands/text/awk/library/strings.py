"""The built-in functions on strings. A pattern takes only a plain str, hence each `str(text)`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import count, islice

from codework_shell.patterns import Match, Pattern
from codework_shell.runtime import require, tick
from codework_shell.tuning import cache_size, step

from .fields import cut, find_fields, split_at, split_by, split_words
from .settings import Settings
from .values import LARGE, Array, TypedRegex, Value, reserve, to_integer

Template = tuple[str | int, ...]
"""A replacement: text, and the numbers of groups."""

_SUB_ESCAPE = re.compile(r"(\\\\\\&|\\\\\\\\|\\\\&|\\&|&)")
_SUB_MEANINGS: dict[str, Template] = {
    "\\\\\\&": ("\\&",),
    "\\\\\\\\": ("\\\\",),
    "\\\\&": ("\\", 0),
    "\\&": ("&",),
    "&": (0,),
}
_GENSUB_ESCAPE = re.compile(r"(\\.|&)", re.DOTALL)
_KEYS = [str(number) for number in range(1, step(256) + 1)]
_ELEMENT_BYTES = 160


def length(settings: Settings, value: Value) -> int:
    return len(value if isinstance(value, str | dict) else settings.text(value))


def substr(text: str, start: int, size: int | None = None) -> str:
    start = start - 1 if start > 0 else 0
    return text[start:] if size is None else text[start : start + size] if size > 0 else ""


def index(settings: Settings, text: str, part: str) -> int:
    return (text.lower().find(part.lower()) if settings.IGNORECASE else text.find(part)) + 1


def change_case(text: str, upper: bool) -> str:
    """One character for one, so `ß` stays."""
    change = str.upper if upper else str.lower
    changed = change(text)
    if len(changed) == len(text):
        return changed
    return text.translate({ord(old): new for old in set(text) if len(new := change(old)) == 1})


def fill(array: Array, values: list[Value], first: int = 1) -> int:
    """Makes an array hold just these values, under consecutive numbers."""
    array.clear()
    if first == 1 and len(values) <= len(_KEYS):
        array.update(zip(_KEYS, values, strict=False))
    else:
        require(len(values) * _ELEMENT_BYTES)
        pairs = zip(map(str, count(first)), values, strict=False)
        while len(array) < len(values):
            array.update(islice(pairs, 4096))
            tick()
    return len(values)


def split(
    settings: Settings, text: str, array: Array, by: str | Pattern, between: Array | None = None
) -> int:
    if isinstance(by, str) and (len(by) > 1 or isinstance(by, TypedRegex)):
        by = settings.pattern(by)
    if not isinstance(by, str):
        if between is None:
            return fill(array, split_by(text, by))
        parts, separators = cut(text, by)
        fill(between, separators)
    elif by != " ":
        parts = split_at(text, by)
        if between is not None:
            fill(between, [by] * (len(parts) - 1))
    elif between is None:
        parts = split_words(text)
    else:
        parts, separators = find_fields(text, settings.pattern("[^ \t\n]+"))
        fill(between, separators, first=0)
        for edge in ("0", str(len(parts))):
            if not between.get(edge):
                between.pop(edge, None)
    return fill(array, parts)


def patsplit(text: str, array: Array, pattern: Pattern, between: Array | None = None) -> int:
    parts, separators = find_fields(text, pattern)
    if between is not None:
        fill(between, separators if text else [], first=0)
    return fill(array, parts)


def match(settings: Settings, text: str, pattern: Pattern, groups: Array | None = None) -> int:
    found = pattern.search(str(text))
    start, end = found.span() if found else (-1, -2)
    settings.RSTART, settings.RLENGTH = start + 1, end - start
    if groups is not None:
        groups.clear()
        for group in range(pattern.group_count + 1):
            if found and (part := found[group]) is not None:
                groups[str(group)] = part
                groups[f"{group}{settings.SUBSEP}start"] = found.start(group) + 1
                groups[f"{group}{settings.SUBSEP}length"] = len(part)
    return settings.RSTART


def _parse_template(replacement: str, numbered: bool) -> Template:
    pieces: list[str | int] = []
    for position, part in enumerate((_GENSUB_ESCAPE if numbered else _SUB_ESCAPE).split(replacement)):
        tick()
        if position % 2 == 0:
            pieces.append(part)
        elif part == "&" or not numbered:
            pieces += _SUB_MEANINGS[part]
        else:
            pieces.append(int(part[1]) if part[1] in "0123456789" else part[1])
    return tuple(pieces)


_short_template = lru_cache(cache_size(256))(_parse_template)


def _replace(
    pattern: Pattern, matches: Iterator[Match[str]], replacement: str, numbered: bool, text: str
) -> tuple[str, int]:
    template = (_short_template if len(replacement) < 1000 else _parse_template)(replacement, numbered)
    result, position, done = "", 0, 0
    for found in matches:
        result += text[position : found.start()]
        for piece in template:
            if isinstance(piece, str):
                result += piece
            elif piece <= pattern.group_count:
                result += found[piece] or ""
            if len(result) > LARGE:
                reserve(len(result))
        position = found.end()
        done += 1
        tick()
    return result + text[position:], done


def substitute(pattern: Pattern, replacement: str, text: str, everywhere: bool) -> tuple[str, int]:
    """`sub` and `gsub`: the new text, and how many matches were replaced."""
    if "&" not in replacement and "\\" not in replacement and len(text) * (len(replacement) + 1) < 16 * LARGE:
        if literal := pattern.literal:
            found = text.count(literal) if everywhere else int(literal in text)
            return text.replace(literal, replacement, found), found
        if not pattern.can_be_empty and (native := pattern.native(str(text))):
            return native.subn(replacement, text, 0 if everywhere else 1)
    matches = pattern.finditer(str(text))
    return _replace(pattern, matches if everywhere else islice(matches, 1), replacement, False, text)


def gensub(settings: Settings, pattern: Pattern, replacement: str, how: Value, text: str) -> str:
    matches = pattern.finditer(str(text))
    if not (isinstance(how, str) and how[:1] in ("g", "G")):
        which = to_integer(how)
        if which < 1:
            settings.warn(f"gensub: third argument `{settings.text(how)}' treated as 1")
        for _ in zip(range(which - 1), matches, strict=False):
            tick()
        matches = islice(matches, 1)
    return _replace(pattern, matches, replacement, True, text)[0]
