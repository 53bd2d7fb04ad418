"""Parses expressions. Every operator becomes the call of a function."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from codework_shell.errors import LimitExceeded
from codework_shell.runtime import tick
from codework_shell.text import decode

from ....context import CommandError
from .values import INTEGERS, Value, make_regex

T = TypeVar("T")
MAX_DEPTH = 200


@dataclass(slots=True)
class Literal:
    value: Value


@dataclass(slots=True)
class Name:
    """A column, a lambda's parameter, or `_`."""

    name: str


@dataclass(slots=True)
class Apply:
    function: str
    arguments: list["Node"]
    named: dict[str, "Node"] = field(default_factory=dict)


@dataclass(slots=True)
class Lambda:
    parameters: list[str]
    body: "Node"


Node = Literal | Name | Apply | Lambda


class Clause(NamedTuple):
    """`EXPR as name`, or with `is_plural`, `EXPR as (one, two)`."""

    node: Node
    names: list[str]
    is_plural: bool = False


_SPACE = re.compile(r"(?>\s++|#[^\n]*+)*+")
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*+\??")
_NUMBER = re.compile(r"[0-9][0-9_]*+((?:\.(?![A-Za-z_])[0-9_]*+)?(?:[eE][-+]?[0-9]++)?)")
_STRING = re.compile(
    r"""b?(?:"((?>[^"\\]++|\\.)*+)"|'((?>[^'\\]++|\\.)*+)'|`((?>[^`\\]++|\\.)*+)`)""", re.DOTALL
)
_ESCAPE = re.compile(r"(?:\\x[0-9a-fA-F]{2})+|\\u\{([0-9a-fA-F]{1,6})\}|\\(.)", re.DOTALL)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "0": "\0", **{mark: mark for mark in "\\\"'`"}}
_REGEX = re.compile(r"/((?>[^/\\]++|\\.)*+)/(i(?![a-z]))?", re.DOTALL)
_LAMBDA = re.compile(r"(?:(\w++)|\(([\w\s,]*+)\))\s*+=>")
_ARGUMENT_NAME = re.compile(r"([A-Za-z_]\w*+)\s*+=(?![=>])")
_OPERATOR = re.compile(r"\+\+|\*\*|//|[=!<>]=|&&|\|\||[-+*/%<>|]|(?:eq|ne|[lg][te]|and|or|in|not\s+in)\b")
_AS = re.compile(r"as\b")
_KEYWORDS = {"true": True, "false": False, "null": None}
_LEVELS = (
    "|",
    "|| or",
    "&& and",
    "== != eq ne",
    "in notin < <= > >= lt le gt ge",
    "+ - ++",
    "* / // %",
    "**",
)
_POWERS = {operator: power for power, level in enumerate(_LEVELS, 1) for operator in level.split()}
_FUNCTIONS = {
    "||": "or",
    "&&": "and",
    "+": "add",
    "-": "sub",
    "++": "concat",
    "*": "mul",
    "/": "div",
    "//": "idiv",
    "%": "mod",
    "**": "pow",
}


def too_deep() -> LimitExceeded:
    return LimitExceeded(f"expression nesting depth limit exceeded ({MAX_DEPTH})")


def _binary(operator: str, left: Node, right: Node) -> Node:
    if operator in ("in", "notin"):
        found = Apply("contains", [right, left])
        return found if operator == "in" else Apply("not", [found])
    return Apply(_FUNCTIONS.get(operator, operator), [left, right])


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._at = self._end = self._depth = 0
        self._move(0)

    def _move(self, end: int) -> None:
        """Ends a token at `end`, and skips the space after it."""
        tick()
        space = _SPACE.match(self._text, end)
        self._end, self._at = end, space.end() if space else end

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self._text, self._at):
            self._move(match.end())
        return match

    def _sees(self, mark: str) -> bool:
        return self._text.startswith(mark, self._at)

    def _accept(self, mark: str) -> bool:
        if found := self._sees(mark):
            self._move(self._at + len(mark))
        return found

    def _error(self, expected: str) -> CommandError:
        rest = self._text[self._at : self._at + 30]
        place = f"character {self._at + 1}, before: {rest}" if rest else "the end"
        return CommandError(f"could not parse expression: expected {expected} at {place}")

    def _expect(self, mark: str) -> None:
        if not self._accept(mark):
            raise self._error(f"'{mark}'")

    def _series(self, item: Callable[[], T], closing: str) -> list[T]:
        found = []
        while not self._accept(closing):
            found.append(item())
            if not self._accept(",") and not self._sees(closing):
                raise self._error(f"',' or '{closing}'")
        return found

    def finish(self) -> None:
        if self._at < len(self._text):
            raise self._error("an operator")

    def expression(self, least: int = 1) -> Node:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise too_deep()
        node = self._unary()
        while match := _OPERATOR.match(self._text, self._at):
            operator = "".join(match[0].split())
            if _POWERS[operator] < least:
                break
            self._move(match.end())
            node = _binary(operator, node, self.expression(_POWERS[operator] + (operator != "**")))
        self._depth -= 1
        return node

    def _unary(self) -> Node:
        for mark, function in (("!", "not"), ("-", "neg")):
            if self._accept(mark):
                return Apply(function, [self.expression(len(_LEVELS) + 1)])
        node = self._term()
        while True:
            if self._accept("["):
                node = self._subscript(node)
            elif self._accept("."):
                if not (name := self._take(_NAME)):
                    raise self._error("a name")
                is_call = self._accept("(")
                node = self._call(name[0], [node]) if is_call else Apply("get", [node, Literal(name[0])])
            else:
                return node

    def _subscript(self, target: Node) -> Node:
        bounds = [Literal(0) if self._sees(":") else self.expression()]
        is_slice = self._accept(":")
        if is_slice and not self._sees("]"):
            bounds.append(self.expression())
        self._expect("]")
        return Apply("slice" if is_slice else "get", [target, *bounds])

    def _call(self, function: str, arguments: list[Node]) -> Node:
        node = Apply(function.lower(), arguments)

        def argument() -> None:
            if name := self._take(_ARGUMENT_NAME):
                node.named[name[1]] = self.expression()
            else:
                node.arguments.append(self.expression())

        self._series(argument, ")")
        return node

    def _term(self) -> Node:
        if match := self._take(_LAMBDA):
            return Lambda((match[1] or match[2]).replace(",", " ").split(), self.expression())
        if (text := self._string()) is not None:
            return Literal(text)
        if match := self._take(_NUMBER):
            digits = match[0].replace("_", "")
            is_integer = not match[1] and len(digits) < 20 and int(digits) in INTEGERS
            return Literal(int(digits) if is_integer else float(digits))
        if match := self._take(_NAME):
            if self._accept("("):
                return self._call(match[0], [])
            return Literal(_KEYWORDS[match[0]]) if match[0] in _KEYWORDS else Name(match[0])
        if match := self._take(_REGEX):
            return Literal(make_regex(match[1], bool(match[2])))
        if self._accept("["):
            return Apply("[]", self._series(self.expression, "]"))
        if self._accept("{"):
            return Apply("{}", [node for entry in self._series(self._entry, "}") for node in entry])
        if not self._accept("("):
            raise self._error("a value")
        node = self.expression()
        self._expect(")")
        return node

    def _entry(self) -> tuple[Node, Node]:
        key = self._label()
        self._expect(":")
        return Literal(key), self.expression()

    def _unescape(self, escape: re.Match[str]) -> str:
        tick()
        if escape[1] and int(escape[1], 16) < 0x110000 and not 0xD800 <= int(escape[1], 16) < 0xE000:
            return chr(int(escape[1], 16))
        if not escape[1] and not escape[2]:
            return decode(bytes.fromhex(escape[0].replace("\\x", "")))
        if escape[2] not in _ESCAPES:
            raise CommandError(f"could not parse expression: invalid escape {escape[0]} in a string")
        return _ESCAPES[escape[2]]

    def _string(self) -> str | None:
        match = self._take(_STRING)
        return _ESCAPE.sub(self._unescape, match[1] or match[2] or match[3] or "") if match else None

    def _label(self) -> str:
        if (text := self._string()) is not None:
            return text
        if not (name := self._take(_NAME)):
            raise self._error("a name")
        return name[0]

    def _clause(self) -> Clause:
        start = self._at
        node = self.expression()
        source = self._text[start : self._end]
        if not self._take(_AS):
            return Clause(node, [source])
        if self._accept("("):
            return Clause(node, self._series(self._label, ")"), is_plural=True)
        return Clause(node, [self._label()])

    def clauses(self) -> list[Clause]:
        found = [self._clause()]
        while self._accept(",") and self._at < len(self._text):
            found.append(self._clause())
        return found


def parse_expression(text: str) -> Node:
    parser = _Parser(text)
    node = parser.expression()
    parser.finish()
    return node


def parse_clauses(text: str) -> list[Clause]:
    parser = _Parser(text)
    clauses = parser.clauses()
    parser.finish()
    return clauses
