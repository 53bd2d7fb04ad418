"""Reads tokens one at a time, as only the parser knows whether a slash starts a regular expression."""

import re
from collections.abc import Callable
from typing import NamedTuple, NoReturn

from codework_shell.errors import LimitExceeded
from codework_shell.formats.escapes import Code, Escapes
from codework_shell.runtime import tick

from ..errors import ProgramError

MAX_TOKENS = 20_000
"""Python compiles a program in one call, which cannot be interrupted."""

KEYWORDS = frozenset(
    {"BEGIN", "END", "BEGINFILE", "ENDFILE", "function", "func", "getline", "in", "print", "printf"}
    | {"if", "else", "while", "do", "for", "switch", "case", "default", "delete"}
    | {"break", "continue", "next", "nextfile", "exit", "return"}
)
BUILTINS = {
    **dict.fromkeys(("rand", "systime"), (0, 0)),
    **dict.fromkeys(("length", "srand", "fflush"), (0, 1)),
    **dict.fromkeys(("sin", "cos", "exp", "log", "sqrt", "int", "compl", "strtonum"), (1, 1)),
    **dict.fromkeys(("tolower", "toupper", "system", "isarray", "typeof"), (1, 1)),
    **dict.fromkeys(("close", "mktime"), (1, 2)),
    **dict.fromkeys(("asort", "asorti"), (1, 3)),
    **dict.fromkeys(("index", "atan2", "lshift", "rshift"), (2, 2)),
    **dict.fromkeys(("substr", "sub", "gsub", "match"), (2, 3)),
    **dict.fromkeys(("split", "patsplit"), (2, 4)),
    **dict.fromkeys(("and", "or", "xor"), (2, MAX_TOKENS)),
    "gensub": (3, 4),
    "sprintf": (1, MAX_TOKENS),
    "strftime": (0, 3),
}
"""The fewest and the most arguments of each."""

_TOKEN = re.compile(
    r"""(?>[ \t\r]+|\\\r?\n|\#[^\n]*)*+
    (?: (?P<number> 0[xX][0-9a-fA-F]+ | (?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)? )
      | (?P<name> [A-Za-z_][A-Za-z_0-9]* )
      | (?P<string> "(?>[^"\\\n]++|\\.)*+" )
      | (?P<mark> \*\*=? | [-+*/%^<>=!]= | \+\+ | -- | && | \|[|&] | >> | !~
                | [-+*/%^<>=!~|?:,;(){}\[\]$@\n] )
      | (?P<end> \Z )
      | (?P<stray> . ) )""",
    re.VERBOSE | re.DOTALL,
)
_REGEX = re.compile(r"(?>[^\\/\[\n]++|\\.|\[\^?+\]?+(?>\[:\w+:\]|\\.|[^\]\n])*+\])*+(?=/)", re.DOTALL)
_ESCAPES = Escapes('abfnrtv\\"', Code.OCTAL | Code.HEX, special={"\n": ""})


def unescape(text: str, warn: Callable[[str], None]) -> str:
    """The value of a string constant, or of an assignment on the command line."""

    def unknown(letter: str) -> str:
        if letter:
            warn(f"escape sequence `\\{letter}' treated as plain `{letter}'")
        return letter

    return _ESCAPES.decode(text, unknown)


class Token(NamedTuple):
    kind: str
    """A keyword or a mark is its own kind. The others: number, string, name, call, builtin and end."""
    text: str
    start: int
    end: int


class Scanner:
    def __init__(self, text: str) -> None:
        self.text = text
        self._count = 0
        self.token = self._scan(0)

    def _scan(self, position: int) -> Token:
        tick()
        self._count += 1
        if self._count > MAX_TOKENS:
            raise LimitExceeded(f"program size limit exceeded ({MAX_TOKENS} tokens)")
        found = _TOKEN.match(self.text, position)
        assert found and found.lastgroup
        kind = found.lastgroup
        text, start = found[kind], found.start(kind)
        if kind == "stray":
            known = {'"': "unterminated string", "\\": "backslash not last character on line"}
            raise ProgramError(known.get(text, f"invalid char '{text}' in expression"), start, pointed=True)
        if kind == "mark" or text in KEYWORDS:
            kind = text.replace("**", "^")
        elif text in BUILTINS:
            kind = "builtin"
        elif kind == "name" and self.text.startswith("(", found.end()):
            kind = "call"
        return Token(kind, text, start, found.end())

    def peek(self) -> Token:
        """The token after the current one."""
        return self._scan(self.token.end)

    def advance(self) -> Token:
        token, self.token = self.token, self.peek()
        return token

    def accept(self, *kinds: str) -> Token | None:
        return self.advance() if self.token.kind in kinds else None

    def expect(self, *kinds: str) -> Token:
        return self.accept(*kinds) or self.fail()

    def skip_newlines(self) -> None:
        while self.accept("\n"):
            pass

    def regex(self) -> str:
        """Reads the regular expression that the current token, a slash, begins."""
        start = self.token.start + 1
        found = _REGEX.match(self.text, start)
        if not found:
            raise ProgramError("unterminated regexp", start, pointed=True)
        self.token = self._scan(found.end() + 1)
        return re.sub(r"\\(.)", lambda pair: {"/": "/", "\n": ""}.get(pair[1], pair[0]), found[0], flags=re.S)

    def fail(self) -> NoReturn:
        message = (
            "unexpected newline or end of string" if self.token.kind in ("\n", "end") else "syntax error"
        )
        raise ProgramError(message, self.token.start, pointed=True)
