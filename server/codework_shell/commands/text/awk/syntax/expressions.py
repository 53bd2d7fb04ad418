"""Parses expressions, by precedence climbing."""

import re
from functools import partial

from codework_shell.commands.context import Unsupported
from codework_shell.errors import LimitExceeded
from codework_shell.patterns import Dialect, PatternError, compile_pattern

from ..errors import ProgramError
from ..library.values import parse_constant
from . import nodes as n
from .scanner import BUILTINS, Scanner, unescape

MAX_DEPTH = 400

_CONDITIONAL, _OR, _AND, _IN, _MATCH, _COMPARE, _PIPE, _JOIN, _ADD, _MULTIPLY, _POWER = range(11)
_STARTS_OPERAND = ("number", "string", "name", "call", "builtin", "$", "(", "!", "++", "--", "@")
_LEVELS = {
    "?": _CONDITIONAL,
    "||": _OR,
    "&&": _AND,
    "in": _IN,
    **dict.fromkeys(("~", "!~"), _MATCH),
    **dict.fromkeys(("<", "<=", "==", "!=", ">=", ">"), _COMPARE),
    **dict.fromkeys(("|", "|&"), _PIPE),
    **dict.fromkeys(_STARTS_OPERAND, _JOIN),
    **dict.fromkeys(("+", "-"), _ADD),
    **dict.fromkeys(("*", "/", "%"), _MULTIPLY),
    "^": _POWER,
}
REDIRECTIONS = (">", ">>", "|", "|&")

Givens = dict[tuple[int, int], n.Given]
"""By where each starts and ends in the text."""


class ExpressionParser(Scanner):
    def __init__(self, text: str, given: Givens) -> None:
        super().__init__(text)
        self._given = given
        self.program = n.Program()
        self.depth = 0
        self.printing = False
        """Whether `>` and `|` would redirect."""

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise LimitExceeded(f"nesting depth limit exceeded ({MAX_DEPTH} levels)")

    def expression(self, lowest: int = _CONDITIONAL) -> n.Expression:
        depth = self.depth
        self.descend()
        left = self._unary()
        while (level := _LEVELS.get(self.token.kind, -1)) >= lowest:
            if self.printing and self.token.kind in REDIRECTIONS:
                break
            if level == _JOIN:
                parts = left.parts if isinstance(left, n.Concatenation) else [left]
                parts.append(self.expression(_ADD))
                left = n.Concatenation(parts)
            else:
                self.descend()
                left = self._operation(left, level)
        self.depth = depth
        return left

    def _operation(self, left: n.Expression, level: int) -> n.Expression:
        operator = self.advance()
        if level == _IN:
            return n.Contains(n.Element(self.array(), left.items if isinstance(left, n.Group) else [left]))
        if level == _PIPE:
            self.expect("getline")
            return n.Getline(self._getline_target(), operator.kind, left)
        if level <= _AND:
            self.skip_newlines()
        if level == _CONDITIONAL:
            then = self.expression()
            self.skip_newlines()
            self.expect(":")
            self.skip_newlines()
            return n.Conditional(left, then, self.expression())
        right = self.expression(level if level == _POWER else level + 1)
        if operator.kind in ("/", "%") and isinstance(left, n.Number) and right == n.Number(0):
            suffix = " in `%'" if operator.kind == "%" else ""
            raise ProgramError(f"error: division by zero attempted{suffix}", operator.start)
        return n.Binary(operator.kind, left, right)

    def _unary(self) -> n.Expression:
        if sign := self.accept("!", "-", "+"):
            return n.Unary(sign.kind, self.expression(_POWER))
        operand = self._primary()
        if isinstance(operand, n.Target):
            if step := self.accept("++", "--"):
                return n.Assignment(operand, step.kind[0], n.Number(1), gives_old=True)
            if operator := self.accept("=", "+=", "-=", "*=", "/=", "%=", "^="):
                return n.Assignment(operand, operator.kind[:-1], self.expression())
        return operand

    def _primary(self) -> n.Expression:
        if self.token.kind in ("/", "/="):
            return self._regex()
        if self.token.kind == "name":
            return self.array()
        token = self.expect(*_STARTS_OPERAND, "getline")
        match token.kind:
            case "number" | "string" if (token.start, token.end) in self._given:
                return self._given.pop((token.start, token.end))
            case "number":
                return n.Number(parse_constant(token.text))
            case "string":
                return n.String(unescape(token.text[1:-1], partial(self._warn, token.start)))
            case "$":
                return self._field()
            case "(":
                return n.Group(self._enclosed(")"))
            case "++" | "--":
                return n.Assignment(self._target(), token.kind[0], n.Number(1))
            case "call":
                return n.Call(token.text, self._arguments())
            case "builtin":
                return self._builtin(token.text)
            case "getline":
                target = self._getline_target()
                return (
                    n.Getline(target, "<", self.expression(_ADD)) if self.accept("<") else n.Getline(target)
                )
            case "@" if self.token.kind in ("/", "/="):
                return n.Regex(self._regex().source, typed=True)
            case "@":
                return n.Call(n.Variable(self.expect("call").text), self._arguments())
        raise ProgramError("syntax error", token.start, pointed=True)

    def _field(self) -> n.Field:
        self.descend()
        if sign := self.accept("-", "+", "!"):
            return n.Field(n.Unary(sign.kind, self._primary()))
        return n.Field(self._primary())

    def _target(self) -> n.Target:
        return self._field() if self.accept("$") else self.array()

    def _getline_target(self) -> n.Target | None:
        return self._target() if self.token.kind in ("name", "$") else None

    def array(self) -> n.Variable | n.Element:
        """A name and any subscripts."""
        name = self.expect("name").text
        if name in ("SYMTAB", "FUNCTAB"):
            raise Unsupported(f"{name} is not supported")
        found: n.Variable | n.Element = n.Variable(name)
        while self.accept("["):
            self.descend()
            found = n.Element(found, self._enclosed("]"))
        return found

    def _regex(self) -> n.Regex:
        start = self.token.start
        source = self.regex()
        try:
            compile_pattern(source, Dialect.AWK)
        except PatternError as error:
            raise ProgramError(f"error: {error.message}: /{source}/", start) from None
        for letter in re.findall(r"\\(.)", source):
            if letter not in "<>`'BywWsS{}[]().*+?^$\\|/-abfnrtvx01234567":
                self._warn(start, f"regexp escape sequence `\\{letter}' is not a known regexp operator")
        return n.Regex(source, given=self._given.pop((start, start + len(source) + 2), None))

    def _warn(self, offset: int, message: str) -> None:
        self.program.warnings.setdefault(message, offset)

    def _builtin(self, name: str) -> n.Builtin:
        if name == "length" and self.token.kind != "(":
            return n.Builtin(name, [])
        self.expect("(")
        arguments = [] if self.token.kind == ")" else self._unredirected_list()
        end = self.expect(")").start
        fewest, most = BUILTINS[name]
        if not fewest <= len(arguments) <= most:
            message = f"{len(arguments)} is invalid as number of arguments for {name}"
            raise ProgramError(message, end, pointed=True)
        return n.Builtin(name, arguments)

    def _arguments(self) -> list[n.Expression]:
        self.expect("(")
        return [] if self.accept(")") else self._enclosed(")")

    def _enclosed(self, closer: str) -> list[n.Expression]:
        items = self._unredirected_list()
        self.expect(closer)
        return items

    def _unredirected_list(self) -> list[n.Expression]:
        printing, self.printing = self.printing, False
        items = self.expression_list()
        self.printing = printing
        return items

    def expression_list(self) -> list[n.Expression]:
        items = [self.expression()]
        while self.accept(","):
            self.skip_newlines()
            items.append(self.expression())
        return items

    def destination(self) -> n.Expression:
        """What follows a redirection."""
        return self.expression(_JOIN)
