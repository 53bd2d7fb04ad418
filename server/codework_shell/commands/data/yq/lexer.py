"""Splits a yq expression into tokens."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from codework_shell.runtime import tick

from ..jq.lexer import END, Token
from ..jq.writer import to_json
from .errors import YqError

_TOKENS = r"""
      (?P<space>\s+|\#.*)
    | (?P<variable>\$[\w-]+)
    | (?P<number>0[xX][0-9A-Fa-f]+|-?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)
    | (?P<constant>(?i:true|false|null)|~)
    | (?P<string>"(?>[^"\\]++|\\[\s\S])*+")
    | (?P<verbatim>(?:strenv|env|envsubst)\([^)]+\))
    | (?P<name>NAMES)
    | (?P<field>\."[^"]+"\??|\.[^\s;{}:\[\],|.()=!]+)
    | (?P<symbol>\.{1,3}|//|[=!<>+-]=|\|?=c*|\*=?[+?cdn]*|\]\??|[-+/%<>|,;:()\[{}])
"""


@cache
def _vocabulary(names: tuple[str, ...]) -> tuple[re.Pattern[str], dict[str, str]]:
    """The pattern of a token, and the usual spelling of each name: `sortby` and `sortBy` are `sort_by`."""
    usual = {name.replace("_", ""): name for name in names}
    spellings = (
        re.sub("_(.)", lambda m: f"(?:_?{m[1]}|{m[1].upper()})", usual[bare])
        for bare in sorted(usual, key=len, reverse=True)
    )
    return re.compile(_TOKENS.replace("NAMES", "|".join(spellings)), re.VERBOSE), usual


def tokenize(source: str, names: Iterable[str]) -> Iterator[Token]:
    """The tokens, and then `END` for ever. Only `names` are words, and each comes in its usual spelling."""
    pattern, usual = _vocabulary(tuple(names))
    at = 0
    while at < len(source):
        tick()
        if not (match := pattern.match(source, at)):
            line, column = source.count("\n", 0, at) + 1, at - source.rfind("\n", 0, at)
            rest = source[at : at + 16] + ("..." if len(source) > at + 16 else "")
            raise YqError(f"{line}:{column}: lexer: invalid input text {to_json(rest)}")
        kind, text = match.lastgroup or "", match[0]
        if kind != "space":
            yield Token(kind, usual[text.replace("_", "").lower()] if kind == "name" else text, at)
        at = match.end()
    while True:
        yield Token(END, "", at)
