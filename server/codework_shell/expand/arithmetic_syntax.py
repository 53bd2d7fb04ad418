"""Parses arithmetic whose `$` expansions are already done."""

from __future__ import annotations

import re

from msgspec import Struct

from codework_shell.errors import LimitExceeded
from codework_shell.expand.errors import ArithmeticFailure
from codework_shell.runtime import tick
from codework_shell.slices import find_all

MAX_NESTING = 256


class Place(Struct):
    name: str
    subscript: str | None


class Unary(Struct):
    operator: str
    operand: Node


class Chain(Struct):
    """Binary operators applied from left to right. Each step also has its operand's offset, for errors."""

    first: Node
    steps: list[tuple[str, Node, int]]


class Choice(Struct):
    condition: Node
    chosen: Node
    otherwise: Node


class Update(Struct):
    """An assignment or increment. `operator` is empty for `=`; `postfix` gives the old value."""

    place: Place
    operator: str
    operand: Node
    offset: int
    postfix: bool = False


Node = int | Place | Unary | Chain | Choice | Update

_TOKEN = re.compile(
    r"[ \t\n]*+(?:(?P<name>[A-Za-z_][A-Za-z0-9_]*)|(?P<number>[0-9][0-9A-Za-z_@#]*)"
    r"|(?P<operator>(?:<<|>>|[-+*/%&|^])=|\*\*|<<|>>|&&|\|\||[<>=!]=|\+\+|--|[-+*/%&|^<>=!~?:,()])|(?P<other>.?))",
    re.S,
)
_NAME_AHEAD = re.compile(r"[ \t\n]*[A-Za-z_]")
_SUBSCRIPT_TOKEN = re.compile(r"""\\.|'[^']*'|"[^"]*"|[\[\]]""", re.S)
_LEVELS = ["||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %", "**"]
_PRECEDENCE = {operator: level for level, names in enumerate(_LEVELS, 1) for operator in names.split()}
_ASSIGNMENTS = frozenset({"=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="})
_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ@_"


def wrap(value: int) -> int:
    """As a signed 64-bit integer."""
    return ((value + (1 << 63)) & ((1 << 64) - 1)) - (1 << 63)


def failure(text: str, offset: int, problem: str) -> ArithmeticFailure:
    return ArithmeticFailure(f'{text.lstrip()}: {problem} (error token is "{text[offset:]}")')


def _too_deep() -> LimitExceeded:
    return LimitExceeded(f"arithmetic nesting limit exceeded ({MAX_NESTING} levels)")


def parse_arithmetic(text: str) -> Node:
    parser = _Parser(text)
    if parser.kind == "end":
        return 0
    node = parser.sequence()
    if parser.kind != "end":
        raise parser.error("syntax error in expression")
    return node


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._position = self._offset = self._depth = 0
        self._subscript: str | None = None
        self.kind = self._token = ""
        self._advance()

    def error(self, problem: str) -> ArithmeticFailure:
        return failure(self._text, self._offset, problem)

    def _advance(self) -> None:
        tick()
        found = _TOKEN.match(self._text, self._position)
        assert found and found.lastgroup
        previous, kind, token = self.kind, found.lastgroup, found[found.lastgroup]
        self.kind, self._token, self._position = kind if token else "end", token, found.end()
        if not token:
            return
        self._offset = found.start(kind)
        if kind == "other":
            after_operand = previous in ("name", "number")
            raise self.error(
                f"syntax error: {'invalid arithmetic operator' if after_operand else 'operand expected'}"
            )
        if kind == "name":
            self._subscript = self._read_subscript() if self._text.startswith("[", self._position) else None
        elif token in ("++", "--") and previous != "name" and not _NAME_AHEAD.match(self._text, found.end()):
            self._token, self._position = token[0], self._position - 1

    def _read_subscript(self) -> str:
        level, start = 0, self._position + 1
        for found in find_all(_SUBSCRIPT_TOKEN, self._text, self._position):
            level += (found[0] == "[") - (found[0] == "]")
            if level > MAX_NESTING:
                raise _too_deep()
            if not level:
                self._position = found.end()
                return self._text[start : found.start()]
        raise self.error("bad array subscript")

    def _descend(self) -> None:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise _too_deep()

    def sequence(self) -> Node:
        first, steps = self._assignment(), []
        while self._token == ",":
            self._advance()
            steps.append((",", self._assignment(), 0))
        return Chain(first, steps) if steps else first

    def _assignment(self) -> Node:
        self._descend()
        named = self.kind == "name"
        node = self._choice()
        if self._token in _ASSIGNMENTS:
            if not (named and isinstance(node, Place)):
                raise self.error("attempted assignment to non-variable")
            operator = self._token[:-1]
            self._advance()
            offset = self._offset
            node = Update(node, operator, self._assignment(), offset)
        self._depth -= 1
        return node

    def _choice(self) -> Node:
        condition = self._binary(1)
        if self._token != "?":
            return condition
        self._advance()
        if self._token in (":", ""):
            raise self.error("expression expected")
        chosen = self.sequence()
        if self._token != ":":
            raise self.error("`:' expected for conditional expression")
        self._advance()
        if self.kind == "end":
            raise self.error("expression expected")
        self._descend()
        node = Choice(condition, chosen, self._choice())
        self._depth -= 1
        return node

    def _binary(self, lowest: int) -> Node:
        first, steps = self._unary(), []
        while (level := _PRECEDENCE.get(self._token, 0)) >= lowest:
            operator = self._token
            self._advance()
            offset = self._offset
            self._descend()
            steps.append((operator, self._binary(level + (operator != "**")), offset))
            self._depth -= 1
        return Chain(first, steps) if steps else first

    def _unary(self) -> Node:
        token = self._token
        if token in ("!", "~", "-", "+"):
            self._advance()
            self._descend()
            operand = self._unary()
            self._depth -= 1
            return Unary(token, operand)
        if token in ("++", "--"):
            self._advance()
            return Update(self._place(), token[0], 1, 0)
        if self.kind == "name":
            place = self._place()
            if self._token not in ("++", "--"):
                return place
            update = Update(place, self._token[0], 1, 0, postfix=True)
            self._advance()
            return update
        node: Node
        if self.kind == "number":
            node = self._number(token)
        elif token == "(":
            self._advance()
            node = self.sequence()
            if self._token != ")":
                raise self.error("missing `)'")
        else:
            raise self.error("syntax error: operand expected")
        self._advance()
        return node

    def _place(self) -> Place:
        if self.kind != "name":
            raise self.error("syntax error: operand expected")
        place = Place(self._token, self._subscript)
        self._advance()
        return place

    def _number(self, token: str) -> int:
        if len(token) < 19 and token.isdigit() and (token[0] != "0" or token == "0"):
            return int(token)
        base, digits = 10, token
        if token[:2] in ("0x", "0X"):
            base, digits = 16, token[2:]
        elif token[0] == "0":
            base = 8
        elif "#" in token:
            written, _, digits = token.partition("#")
            base = int(written) if written.isdigit() and len(written) < 3 else 0
            if not 2 <= base <= 64:
                raise self._bad_number("invalid arithmetic base")
            if not digits:
                raise self._bad_number("invalid integer constant")
        value = 0
        for character in digits.lower() if base <= 36 else digits:
            tick()
            digit = _DIGITS.find(character)
            if not 0 <= digit < base:
                raise self._bad_number("invalid number" if digit < 0 else "value too great for base")
            value = wrap(value * base + digit)
        return value

    def _bad_number(self, problem: str) -> ArithmeticFailure:
        return failure(self._text[: self._position], self._offset, problem)
