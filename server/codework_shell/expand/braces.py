"""Brace expansion. As in bash it works on the text of a word, before anything else is read."""

from __future__ import annotations

import re

from codework_shell.errors import LimitExceeded
from codework_shell.expand.sizes import LARGE, check_count, total_length
from codework_shell.runtime import require, tick
from codework_shell.slices import search
from codework_shell.syntax.nodes import Literal, Word
from codework_shell.syntax.parser import inner_parser
from codework_shell.syntax.scanner import MAX_NESTING, ParseError

_SIGNIFICANT = re.compile(r"""[{},\\'"`]|\$[{('"]|[<>]\(""")
_SEQUENCE = re.compile(
    r"(?:([-+]?[0-9]{1,18})\.\.([-+]?[0-9]{1,18})|([A-Za-z])\.\.([A-Za-z]))(?:\.\.([-+]?[0-9]{1,18}))?"
)
_PADDED = re.compile(r"-?0[0-9]")


def has_braces(word: Word) -> bool:
    text = word.text
    if "{" not in text or not ("," in text or ".." in text):
        return False
    return any(isinstance(part, Literal) and "{" in part.text for part in word.parts)


def expand_braces(text: str) -> list[str]:
    return _Braces(text).expand(0, len(text), 0)


class _Braces:
    def __init__(self, text: str) -> None:
        self._text = text
        self._groups: dict[int, list[int]] = {}
        """For each `{` that is closed: its position, then those of its own commas and its `}`."""
        opened: list[list[int]] = []
        position = 0
        while found := search(_SIGNIFICANT, text, position):
            tick()
            start, position = found.span()
            if found[0] == "{":
                opened.append([start])
            elif found[0] not in "},":
                position = _after_quoted(text, start)
            elif opened:
                opened[-1].append(start)
                if found[0] == "}":
                    group = opened.pop()
                    self._groups[group[0]] = group

    def expand(self, start: int, end: int, depth: int) -> list[str]:
        if depth > MAX_NESTING:
            raise LimitExceeded(f"brace nesting limit exceeded ({MAX_NESTING} levels)")
        results = [""]
        position = start
        while (position := self._text.find("{", position, end)) >= 0:
            tick()
            group = self._groups.get(position)
            choices = self._choices(group, depth) if group else None
            if group and choices is not None:
                results = _product(_product(results, [self._text[start:position]]), choices)
                position = start = group[-1] + 1
            else:
                position += 1
        return _product(results, [self._text[start:end]])

    def _choices(self, group: list[int], depth: int) -> list[str] | None:
        if len(group) == 2:
            sequence = _SEQUENCE.fullmatch(self._text, group[0] + 1, group[1])
            return _sequence(sequence) if sequence else None
        choices = []
        for index in range(len(group) - 1):
            choices += self.expand(group[index] + 1, group[index + 1], depth + 1)
            check_count(len(choices))
        return choices


def _after_quoted(text: str, start: int) -> int:
    """Where the quotes, escape or substitution that begin at `start` end."""
    try:
        return inner_parser(text, start).pass_part()
    except ParseError:
        return len(text)


def _sequence(found: re.Match[str]) -> list[str]:
    first, last = (int(found[1]), int(found[2])) if found[1] else (ord(found[3]), ord(found[4]))
    direction = 1 if first <= last else -1
    numbers = range(first, last + direction, direction * (abs(int(found[5] or 1)) or 1))
    check_count(len(numbers))
    if not found[1]:
        return [chr(code) for code in numbers]
    padded = _PADDED.match(found[1]) or _PADDED.match(found[2])
    form = f"{{:0{max(len(found[1]), len(found[2]))}}}".format if padded else str
    results: list[str] = []
    for start in range(0, len(numbers), LARGE):
        tick()
        results += map(form, numbers[start : start + LARGE])
    return results


def _product(heads: list[str], tails: list[str]) -> list[str]:
    if heads == [""] or tails == [""]:
        return tails if heads == [""] else heads
    check_count(len(heads) * len(tails))
    require(total_length(heads) * len(tails) + total_length(tails) * len(heads))
    results = []
    for head in heads:
        for tail in tails:
            tick()
            results.append(head + tail)
    return results
