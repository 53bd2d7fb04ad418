"""Searches and changes that go through a long text a slice at a time, so that they can be interrupted.

The regex searches suit patterns that show whether they match within their first few characters, and never
match nothing.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from codework_shell.runtime import tick
from codework_shell.tuning import step

SLICE = step(32 * 1024, tiny=5)
_OVERLAP = 256


def search(pattern: re.Pattern[str], text: str, position: int = 0) -> re.Match[str] | None:
    while len(text) - position > SLICE:
        found = pattern.search(text, position, position + SLICE + _OVERLAP)
        if found and found.start() < position + SLICE:
            return pattern.match(text, found.start())
        position += SLICE
        tick()
    return pattern.search(text, position)


def find_all(pattern: re.Pattern[str], text: str, position: int = 0) -> Iterator[re.Match[str]]:
    while found := search(pattern, text, position):
        tick()
        yield found
        position = found.end()


def substitute(pattern: re.Pattern[str], change: Callable[[re.Match[str]], str], text: str) -> str:
    pieces, position = [], 0
    for found in find_all(pattern, text):
        pieces.append(text[position : found.start()] + change(found))
        position = found.end()
    return "".join(pieces) + text[position:]


def find(text: str, part: str, position: int = 0) -> int:
    """As `str.find`."""
    while len(text) - position > SLICE:
        step = SLICE + len(part)
        if (found := text.find(part, position, position + step + len(part))) >= 0:
            return found
        position += step
        tick()
    return text.find(part, position)


def find_last(text: str, part: str, position: int = 0) -> int:
    """As `str.rfind`, whose time can be the product of the two lengths."""
    if len(text) * len(part) <= SLICE:
        return text.rfind(part, position)
    end, mirrored = len(text), part[::-1]
    while end - position >= len(part):
        start = max(position, end - SLICE - 2 * len(part))
        if (found := text[start:end][::-1].find(mirrored)) >= 0:
            return end - found - len(part)
        end = start + len(part) - 1
        tick()
    return -1


def strip_end(text: str, characters: str) -> str:
    """As `str.rstrip`."""
    end = len(text)
    while end > SLICE and not text[end - SLICE : end].strip(characters):
        end -= SLICE
        tick()
    return text[:end].rstrip(characters)


def strip_start(text: str, characters: str) -> str:
    """As `str.lstrip`."""
    start = 0
    while len(text) - start > SLICE and not text[start : start + SLICE].strip(characters):
        start += SLICE
        tick()
    return text[start:].lstrip(characters)


def by_slices(change: Callable[[str], str], text: str) -> str:
    """Applies a change that treats each character alone."""
    if len(text) <= SLICE:
        return change(text)
    pieces = []
    for start in range(0, len(text), SLICE):
        tick()
        pieces.append(change(text[start : start + SLICE]))
    return "".join(pieces)
