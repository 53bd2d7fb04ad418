"""Globs as rg reads them, and lists of them in the form of a .gitignore file."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ....patterns import Dialect, Options, PatternError, compile_any
from ....runtime import tick
from .options import Failure

_TOKEN = re.compile(r"(?:^|(?<=/))\*\*(?:/|$)|\*+|\[[!^]?+.[^\]]*\]|\\?.", re.DOTALL)
_WILDCARDS = {"**/": "(?:.*/)?", "?": "[^/]"}
_STRAY_BYTES = {0xDC00 + byte: 0x10FF00 + byte for byte in range(0x80, 0x100)}
"""No wildcard of a regular expression matches a byte that is not UTF-8, so each becomes a character."""
Matcher = Callable[[str], bool]


def _quoted(text: str) -> str:
    return "".join(char if char.isalnum() or not char.isascii() else f"\\x{ord(char):02x}" for char in text)


def _class(token: str) -> str:
    negated = token[1] in "!^"
    members = token[1 + negated : -1]
    body = re.sub(
        r"(?s)(.)-(.)|.",
        lambda part: "-".join(map(_quoted, part.groups() if part[1] else [part[0]])),
        members,
    )
    return f"[{'^' * negated}{body}]"


def _translate(glob: str, shown: str) -> str:
    def fail(reason: str) -> Failure:
        return Failure(f"error parsing glob '{shown}': {reason}")

    parts, depth = [], 0
    for found in _TOKEN.finditer(glob):
        tick()
        token = found[0]
        if token == "[":
            raise fail("unclosed character class; missing ']'")
        if token == "\\":
            raise fail("dangling '\\'")
        if token in _WILDCARDS:
            parts.append(_WILDCARDS[token])
        elif token[0] == "*":
            whole_rest = token == "**" and f"/{glob}"[found.start() :] == "/**"
            parts.append(".+" if whole_rest else "[^/]*")
        elif token[0] == "[":
            parts.append(_class(token))
        elif token == "{" or (depth and token in ",}"):
            depth += {"{": 1, ",": 0, "}": -1}[token]
            parts.append({"{": "(?:", ",": "|", "}": ")"}[token])
        else:
            parts.append(_quoted(token[-1]))
    if depth:
        raise fail("unclosed alternate group; missing '}' (maybe escape '{' with '[{]'?)")
    return "".join(parts)


def compile_globs(globs: Sequence[str], ignore_case: bool = False, shown: str | None = None) -> Matcher:
    """Whether any of the globs matches all of a text."""
    source = "|".join(_translate(glob.translate(_STRAY_BYTES), shown or glob) for glob in globs)
    try:
        pattern = compile_any([f"^(?:{source})$"], Options(Dialect.RUST, ignore_case, dot_all=True))
    except PatternError:
        raise Failure(f"error parsing glob '{shown or globs[0]}': invalid range") from None
    return lambda text: pattern.test(text if text.isascii() else text.translate(_STRAY_BYTES))


class _Rule(NamedTuple):
    matches: Matcher
    negated: bool
    folders_only: bool
    anchored: bool


class RuleList:
    """Lines of an ignore file, for the paths under `root`, which ends in a slash."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._rules: list[_Rule] = []
        self.has_plain_rule = False

    def add(self, line: str, ignore_case: bool) -> None:
        if not line.endswith("\\ "):
            line = line.rstrip()
        if not line or line[0] == "#":
            return
        negated = line[0] == "!"
        glob = line[negated:]
        folders_only = glob.endswith("/")
        glob = glob.removesuffix("/")
        matches = compile_globs([glob.removeprefix("/")], ignore_case, line)
        self._rules.append(_Rule(matches, negated, folders_only, "/" in glob))
        self.has_plain_rule |= not negated

    def verdict(self, path: str, is_folder: bool) -> bool | None:
        """True if the last rule that matches is plain, False if it starts with `!`, None if none does."""
        relative, name = path.removeprefix(self._root), path.rpartition("/")[2]
        for matches, negated, folders_only, anchored in reversed(self._rules):
            tick()
            if (is_folder or not folders_only) and matches(relative if anchored else name):
                return not negated
        return None
