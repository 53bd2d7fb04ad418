"""Splits a jq program into tokens."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from codework_shell.runtime import tick

KEYWORDS = frozenset(
    "as def module import include if then else elif reduce foreach end and or try catch label break".split()  # noqa: SIM905
)
END = "end of file"
STRING_START = "QQSTRING_START"
STRING_TEXT = "QQSTRING_TEXT"
STRING_END = "QQSTRING_END"
INTERPOLATION_START = "QQSTRING_INTERP_START"
INTERPOLATION_END = "QQSTRING_INTERP_END"
INVALID = "INVALID_CHARACTER"

_NAME = r"[A-Za-z_][A-Za-z_0-9]*"
_CODE = re.compile(
    rf"""
      (?P<space>[ \t\r\n]+|\#(?>\\\\|\\\r?\n|[^\n])*+)
    | (?P<LITERAL>(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
    | (?P<FIELD>\.{_NAME})
    | (?P<BINDING>\$(?:{_NAME}::)*{_NAME})
    | (?P<IDENT>(?:{_NAME}::)*{_NAME})
    | (?P<FORMAT>@[A-Za-z0-9_]+)
    | (?P<{STRING_START}>")
    | (?P<symbol>\?//|//=?|\.\.|[-+*/%|=<>!]=|[-+*/%|=<>.,:;?$()\[\]{{}}])
    | (?P<{INVALID}>.)
    """,
    re.VERBOSE | re.DOTALL,
)
_STRING = re.compile(
    rf"""
      (?P<{STRING_END}>")
    | (?P<{INTERPOLATION_START}>\\\()
    | (?P<{STRING_TEXT}>[^"\\]+|(?>\\u[A-Za-z0-9]{{0,4}}|\\[^u(])++)
    | (?P<{INVALID}>.)
    """,
    re.VERBOSE | re.DOTALL,
)
_OPENERS = {")": "(", "]": "[", "}": "{"}


class Token(NamedTuple):
    """The kind of a keyword or symbol is its own text. Other kinds have the names that jq's errors use."""

    kind: str
    text: str
    start: int


def tokenize(source: str) -> Iterator[Token]:
    """The tokens of a program, and then `END` for ever."""
    enclosing = [""]
    at = start = 0
    while match := (_STRING if enclosing[-1] == STRING_START else _CODE).match(source, at):
        tick()
        kind, text = match.lastgroup or INVALID, match.group()
        start, at = match.span()
        if kind == "space":
            continue
        if kind == "symbol" or (kind == "IDENT" and text in KEYWORDS):
            kind = text
        if kind in ("(", "[", "{", STRING_START, INTERPOLATION_START):
            enclosing.append(kind)
        elif kind == STRING_END or enclosing[-1] == _OPENERS.get(kind):
            enclosing.pop()
        elif kind == ")" and enclosing[-1] == INTERPOLATION_START:
            enclosing.pop()
            kind = INTERPOLATION_END
        elif kind in _OPENERS:
            kind = INVALID
        yield Token(kind, text, start)
    while True:
        yield Token(END, source[start:], start)
