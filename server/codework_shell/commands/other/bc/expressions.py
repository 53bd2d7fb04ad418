"""Reads bc's tokens, and turns its expressions into closures over a `State`."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import NamedTuple

from codework_shell.commands.text.inputs import MOST_AT_ONCE, limit_length
from codework_shell.errors import LimitExceeded
from codework_shell.runtime import tick

from . import numbers
from .numbers import ONE, ZERO
from .state import Array, Expression, State

MAX_DEPTH = 256

_TOKEN = re.compile(
    r"""(?>[ \t]+|\\\n|\#[^\n]*|/\*(?:.*?\*/|.*))*+
    (?: (?P<number>[0-9A-Z](?>[0-9A-Z]|\\\n)*+(?:\.(?>[0-9A-Z]|\\\n)*+)?|\.[0-9A-Z](?>[0-9A-Z]|\\\n)*+)
      | (?P<name>[a-z][a-z0-9_]*|\.) | (?P<string>"[^"]*")
      | (?P<mark>[-+*/%^<>=!]=|\+\+|--|&&|\|\||[-+*/%^<>=!,;(){}\[\]\n]) | (?P<end>\Z) | (?P<stray>.) )""",
    re.VERBOSE | re.DOTALL,
)
_EMPTY_BRACKETS = re.compile(r" *\[ *\]")
_KEYWORDS = frozenset(
    {"auto", "break", "continue", "define", "else", "for", "halt", "if", "length", "limits", "print", "quit"}
    | {"read", "return", "sqrt", "void", "warranty", "while"}
)
_EXTENSIONS = {
    **{sign: f"{sign} operator" for sign in ("&&", "||", "!")},
    "continue": "Continue statement",
    "else": "else clause in if statement",
    "last": "Last variable",
    "print": "print statement",
    "read": "read function",
}
_RELATIONS = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}
_OR, _AND, _RELATION, _SUM, _PRODUCT, _POWER, _UNARY = range(7)
_LEVELS = {
    "||": _OR,
    "&&": _AND,
    **dict.fromkeys(_RELATIONS, _RELATION),
    **dict.fromkeys("+-", _SUM),
    **dict.fromkeys("*/%", _PRODUCT),
    "^": _POWER,
}

Operation = Callable[[Decimal, Expression], Decimal]
"""Gets its right side unevaluated."""


class Mistake(Exception):
    """The text is not bc."""


class _Cell(NamedTuple):
    get: Expression
    put: Callable[[Decimal], None]


class ExpressionParser:
    def __init__(self, text: str, state: State) -> None:
        self.state = state
        self._source = text
        self._position = 0
        self.kind = self.text = ""
        self.line = 1
        self.depth = 0
        self.silent: set[Expression] = set()
        """The assignments of the current statement: alone, they print nothing."""
        self.called: dict[Expression, str] = {}
        self.extensions: list[tuple[int, str]] = []
        """Where the current statement goes beyond POSIX, and how."""
        self.advance()

    def advance(self) -> str:
        tick()
        if self.text in _EXTENSIONS:
            self.extensions.append((self.line, _EXTENSIONS[self.text]))
        elif self.kind == "name" and self.text[1:] and self.text not in self.state.settings:
            self.extensions.append((self.line, f"multiple letter name - {self.text}"))
        previous, found = (
            self.text,
            _TOKEN.match(self._source, self._position, self._position + MOST_AT_ONCE + 1),
        )
        assert found and found.lastgroup
        limit_length(found.end() - self._position, "token length")
        self.kind, self.text, self._position = found.lastgroup, found[found.lastgroup], found.end()
        if self.kind == "mark" or self.text in _KEYWORDS:
            self.kind = self.text
        self.line += found[0].count("\n")
        return previous

    def accept(self, *kinds: str) -> str:
        return self.advance() if self.kind in kinds else ""

    def expect(self, *kinds: str) -> str:
        if self.kind not in kinds:
            raise Mistake("syntax error")
        return self.advance()

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise LimitExceeded(f"nesting depth limit exceeded ({MAX_DEPTH} levels)")

    def expression(self, lowest: int = _OR) -> Expression:
        self.descend()
        first = self._operand()
        rest: list[tuple[Operation, Expression]] = []
        while (level := _LEVELS.get(self.kind, -1)) >= lowest:
            operation = self._operation(self.advance())
            rest.append((operation, self.expression(level if level == _POWER else level + 1)))
        self.depth -= 1

        def evaluate() -> Decimal:
            value = first()
            for operation, right in rest:
                tick()
                value = operation(value, right)
            return value

        return evaluate if rest else first

    def enclosed(self) -> Expression:
        self.expect("(")
        inner = self.expression()
        self.expect(")")
        return inner

    def _operation(self, sign: str) -> Operation:
        if sign == "||":
            return lambda left, right: ONE if left or right() else ZERO
        if sign == "&&":
            return lambda left, right: ONE if left and right() else ZERO
        if relation := _RELATIONS.get(sign):
            return lambda left, right: ONE if relation(left, right()) else ZERO
        if sign in "+-":
            exact = numbers.add if sign == "+" else numbers.subtract
            return lambda left, right: exact(left, right())
        scaled = {"*": numbers.multiply, "/": numbers.divide, "%": numbers.modulo, "^": self.state.power}[
            sign
        ]
        settings = self.state.settings
        return lambda left, right: scaled(left, right(), settings["scale"])

    def _operand(self) -> Expression:
        state = self.state
        if self.kind == "number":
            return self._constant(self.advance().replace("\\\n", ""))
        if self.kind == "name":
            return self._named(self.advance())
        if self.kind == "(":
            inner = self.enclosed()
            self.silent.discard(inner)
            return inner
        word = self.expect("-", "!", "++", "--", "length", "sqrt", "read")
        if word in ("++", "--"):
            return self._update(self._cell(self.expect("name")), word[0], lambda: ONE)
        if word == "read":
            self.expect("(")
            self.expect(")")
            return state.read
        inner = self.enclosed() if word.isalpha() else self.expression(_UNARY if word == "-" else _RELATION)
        return {
            "-": lambda: inner().copy_negate(),
            "!": lambda: ZERO if inner() else ONE,
            "length": lambda: Decimal(numbers.length_of(inner())),
            "sqrt": lambda: numbers.square_root(inner(), state.settings["scale"]),
        }[word]

    def _constant(self, digits: str) -> Expression:
        state = self.state
        by_base: dict[int, Decimal] = {}

        def value() -> Decimal:
            base = state.input_base()
            if base not in by_base:
                by_base[base] = numbers.parse(digits, base)
            return by_base[base]

        return value

    def _named(self, name: str) -> Expression:
        if self.kind == "(" and name == "scale":
            inner = self.enclosed()
            return lambda: Decimal(numbers.scale_of(inner()))
        if self.accept("("):
            return self._call(name)
        cell = self._cell(name)
        if step := self.accept("++", "--"):
            return self._update(cell, step[0], lambda: ONE, gives_old=True)
        if sign := self.accept("=", "+=", "-=", "*=", "/=", "%=", "^="):
            assignment = self._update(cell, sign[:-1], self.expression(_SUM))
            self.silent.add(assignment)
            return assignment
        return lambda: cell().get()

    def _cell(self, name: str) -> Callable[[], _Cell]:
        state = self.state
        if self.accept("["):
            subscript = self.expression()
            self.expect("]")

            def element() -> _Cell:
                index = state.index(name, subscript())
                array = state.arrays[name]
                return _Cell(lambda: array.get(index, ZERO), partial(array.__setitem__, index))

            return element
        if name in state.settings:
            cell = _Cell(lambda: Decimal(state.settings[name]), partial(state.set_setting, name))
        else:
            key = "last" if name == "." else name
            cell = _Cell(lambda: state.variables.get(key, ZERO), partial(state.variables.__setitem__, key))
        return lambda: cell

    def _update(
        self, find: Callable[[], _Cell], sign: str, right: Expression, gives_old: bool = False
    ) -> Expression:
        operation = self._operation(sign) if sign else None

        def update() -> Decimal:
            cell = find()
            old = cell.get()
            new = operation(old, right) if operation else right()
            cell.put(new)
            return old if gives_old else new

        return update

    def _call(self, name: str) -> Expression:
        arguments: list[Callable[[], Decimal | Array]] = []
        while not self.accept(")"):
            if arguments:
                self.expect(",")
            arguments.append(self._whole_array() or self.expression())

        def call() -> Decimal:
            return self.state.call(name, [argument() for argument in arguments])

        self.called[call] = name
        return call

    def _whole_array(self) -> Callable[[], Array] | None:
        if self.kind != "name" or not _EMPTY_BRACKETS.match(self._source, self._position):
            return None
        name = self.advance()
        self.advance()
        self.advance()
        return lambda: self.state.arrays[name]
