"""`test` and `[`. Up to four arguments are told apart by their number, as POSIX says."""

from __future__ import annotations

from codework_shell.builtins.arguments import parse_integer
from codework_shell.builtins.registry import BuiltinError, builtin
from codework_shell.errors import LimitExceeded
from codework_shell.process.predicates import INTEGER_TESTS, binary_test, unary_test
from codework_shell.process.state import State
from codework_shell.runtime import tick
from codework_shell.syntax.conditions import BINARY_OPERATORS, UNARY_OPERATORS
from codework_shell.syntax.scanner import MAX_NESTING


@builtin("test", "[expr]", "Evaluate a condition.")
def test(sh: State, args: list[str]) -> int:
    return 0 if _by_count(sh, args) else 1


@builtin("[", "arg... ]", "Evaluate a condition.")
def bracket(sh: State, args: list[str]) -> int:
    if not args or args[-1] != "]":
        raise BuiltinError("missing `]'", 2)
    return 0 if _by_count(sh, args[:-1]) else 1


def _by_count(sh: State, args: list[str]) -> bool:
    count = len(args)
    if count == 3:
        if args[1] in BINARY_OPERATORS:
            return _binary(sh, *args)
        if args[1] in ("-a", "-o"):
            return (all if args[1] == "-a" else any)(args[::2])
    if count < 2:
        return any(args)
    if count <= 4 and args[0] == "!":
        return not _by_count(sh, args[1:])
    if count == 2:
        if args[0] not in UNARY_OPERATORS:
            raise BuiltinError(f"{args[0]}: unary operator expected", 2)
        return unary_test(sh, *args)
    if count <= 4 and args[0] == "(" and args[-1] == ")":
        return _by_count(sh, args[1:-1])
    if count == 3:
        raise BuiltinError(f"{args[1]}: binary operator expected", 2)
    return _Expression(sh, args).whole()


def _binary(sh: State, left: str, operator: str, right: str) -> bool:
    compare = INTEGER_TESTS.get(operator)
    return compare(_integer(left), _integer(right)) if compare else binary_test(sh, operator, left, right)


def _integer(text: str) -> int:
    number = int(text) if len(text) < 19 and text.isdigit() and text.isascii() else parse_integer(text)
    if number is None:
        raise BuiltinError(f"{text}: integer expression expected", 2)
    return number


class _Expression:
    def __init__(self, sh: State, args: list[str]) -> None:
        self._sh = sh
        self._rest = args[::-1]

    def whole(self) -> bool:
        value = self._either(0)
        if self._rest:
            extra = self._rest[-1]
            raise BuiltinError(
                f"syntax error: `{extra}' unexpected" if extra[:1] == "-" else "too many arguments", 2
            )
        return value

    def _accept(self, word: str) -> bool:
        tick()
        return bool(self._rest and self._rest[-1] == word and self._rest.pop())

    def _either(self, depth: int) -> bool:
        value = self._both(depth)
        while self._accept("-o"):
            value |= self._both(depth)
        return value

    def _both(self, depth: int) -> bool:
        value = self._term(depth)
        while self._accept("-a"):
            value &= self._term(depth)
        return value

    def _term(self, depth: int) -> bool:
        rest = self._rest
        if depth > MAX_NESTING:
            raise LimitExceeded(f"test nesting limit exceeded ({MAX_NESTING} levels)")
        if not rest:
            raise BuiltinError("argument expected", 2)
        if self._accept("!"):
            return not self._term(depth + 1)
        if self._accept("("):
            value = self._either(depth + 1)
            if not self._accept(")"):
                raise BuiltinError(f"`)' expected, found {rest[-1]}" if rest else "`)' expected", 2)
            return value
        if len(rest) >= 3 and rest[-2] in BINARY_OPERATORS:
            return _binary(self._sh, rest.pop(), rest.pop(), rest.pop())
        if len(rest) >= 2 and rest[-1] in UNARY_OPERATORS:
            return unary_test(self._sh, rest.pop(), rest.pop())
        return rest.pop() != ""
