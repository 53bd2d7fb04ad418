"""Compiles arithmetic on plain integer variables to a Python function, built as `ast` nodes.

The function works on copies and stores them last. So on anything unusual (a variable that is unset,
guarded or not a number, or a division by zero) it can hand the whole job to the general evaluator.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Callable
from typing import Any

from codework_shell.expand.arithmetic_syntax import (
    Chain,
    Choice,
    Node,
    Place,
    Unary,
    Update,
    parse_arithmetic,
    wrap,
)
from codework_shell.expand.arrays import Associative, Indexed
from codework_shell.expand.operators import BINARY, plain_integer
from codework_shell.expand.scope import Scope, Text
from codework_shell.expand.variables import ASSOCIATIVE, EXPORT, INDEXED, INTEGER, Value

HOLE = "__hole"
"""With a number after it, the name that stands for the value of an expansion."""
_HOLE_NUMBER = re.compile(HOLE + "([0-9]+)")
_PLAIN_KEY = re.compile(r"[\w.,:/@+=%-][\w .,:/@+=%-]{0,1000}")

_NATIVE = {"+": ast.Add, "-": ast.Sub, "*": ast.Mult, "&": ast.BitAnd, "|": ast.BitOr, "^": ast.BitXor}
_COMPARISONS = {"<": ast.Lt, "<=": ast.LtE, ">": ast.Gt, ">=": ast.GtE, "==": ast.Eq, "!=": ast.NotEq}

# Fixed source only: a script's names enter as constants in place of NAME.
_FUNCTION = """
def evaluate(sh):
    variables = sh.vars
    values = variables.values
    try:
        pass
    except ArithmeticError:
        pass
    return general(sh)
"""
_LOAD = """
LOCAL = values.get(NAME)
if type(LOCAL) is not int:
    LOCAL = plain_integer(LOCAL)
    if LOCAL is None:
        raise ArithmeticError
"""
_LOAD_HOLE = """
LOCAL = plain_integer(TEXT)
if LOCAL is None:
    raise ArithmeticError
"""
_CHECK = """
if NAME in variables.guarded and not takes_integer(sh, NAME):
    raise ArithmeticError
"""


class _Unsupported(Exception):
    pass


def compile_to_python(
    sh: Scope, node: Node, holes: list[Text], general: Callable[..., int]
) -> Callable[[Scope], int] | None:
    """None if it assigns to an element and to more. `general` takes the scope and the text of each hole.

    `sh` only tells which arrays are likely to be associative.
    """
    builder = _Builder(lambda name: bool(sh.vars.flags.get(name, 0) & ASSOCIATIVE))
    try:
        result = builder.whole(node)
    except _Unsupported:
        return None
    module = ast.parse(_FUNCTION)
    function: Any = module.body[0]
    texts = [f"text{number}" for number in range(len(holes))]
    function.body[2].body = builder.statements(result)
    function.body[3].value.args += map(_load, texts)
    function.body[:0] = [_assign(text, _call(f"expand_{text}", _load("sh"))) for text in texts]
    namespace: dict[str, Any] = {f"expand_{text}": hole for text, hole in zip(texts, holes, strict=True)}
    namespace.update(builder.helpers, general=general, wrap=wrap)
    namespace.update(plain_integer=plain_integer, takes_integer=_takes_integer, element=_element)
    namespace.update(checked_key=_checked_key, store_element=_store_element)
    exec(compile(ast.fix_missing_locations(module), "<arithmetic>", "exec"), namespace)
    evaluate: Callable[[Scope], int] = namespace["evaluate"]
    return evaluate


def _takes_integer(sh: Scope, name: str) -> bool:
    return not sh.vars.flags.get(name, 0) & ~(INTEGER | EXPORT) and "allexport" not in sh.options


def _array(values: dict[str, Value], name: str, position: int | str) -> Any:
    array = values.get(name)
    if type(array) is not (Associative if isinstance(position, str) else Indexed):
        raise ArithmeticError
    if isinstance(position, int) and position < 0:
        raise ArithmeticError
    return array


def _element(values: dict[str, Value], name: str, position: int | str) -> int:
    number = plain_integer(_array(values, name, position).get(position) or "0")
    if number is None:
        raise ArithmeticError
    return number


def _store_element(sh: Scope, name: str, position: int | str, number: int) -> int:
    variables = sh.vars
    array = _array(variables.values, name, position)
    if array.owner is not variables.owner or variables.flags.get(name, 0) & ~(
        INDEXED | ASSOCIATIVE | INTEGER
    ):
        raise ArithmeticError
    array.set(position, str(number))
    return number


def _checked_key(*parts: str) -> str:
    """A subscript is expanded a second time, which must leave this one as it is."""
    key = "".join(parts)
    if not _PLAIN_KEY.fullmatch(key):
        raise ArithmeticError
    return key


def _load(name: str) -> ast.expr:
    return ast.Name(name, ast.Load())


def _assign(name: str, value: ast.expr) -> ast.stmt:
    return ast.Assign([ast.Name(name, ast.Store())], value)


def _named(name: str, value: ast.expr) -> ast.expr:
    return ast.NamedExpr(ast.Name(name, ast.Store()), value)


def _call(function: str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(_load(function), list(arguments), [])


def _pick(index: int, *values: ast.expr) -> ast.expr:
    return ast.Subscript(ast.Tuple(list(values), ast.Load()), ast.Constant(index), ast.Load())


def _as_number(truth: ast.expr) -> ast.expr:
    return ast.IfExp(truth, ast.Constant(1), ast.Constant(0))


def _wrapped(value: ast.expr) -> ast.expr:
    limits = [_named("exact", value), ast.Constant(1 << 63)]
    fits = ast.Compare(ast.Constant(-(1 << 63)), [ast.LtE(), ast.Lt()], limits)
    return ast.IfExp(fits, _load("exact"), _call("wrap", _load("exact")))


class _Template(ast.NodeTransformer):
    def __init__(self, name: str, local: str) -> None:
        self._name, self._local = name, local

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id == "NAME":
            return ast.Constant(self._name)
        if node.id == "TEXT":
            return _load(f"text{int(self._name.removeprefix(HOLE))}")
        return ast.Name(self._local, node.ctx) if node.id == "LOCAL" else node

    def fill(self, source: str) -> list[ast.stmt]:
        return [self.visit(statement) for statement in ast.parse(source).body]


class _Builder:
    def __init__(self, is_associative: Callable[[str], bool]) -> None:
        self._is_associative = is_associative
        self.helpers: dict[str, Callable[[int, int], int]] = {}
        self._locals: dict[str, str] = {}
        self._written: dict[str, str] = {}

    def statements(self, result: ast.expr) -> list[ast.stmt]:
        body = []
        for name, local in self._locals.items():
            body += _Template(name, local).fill(_LOAD_HOLE if name.startswith(HOLE) else _LOAD)
        for name, local in self._written.items():
            body += _Template(name, local).fill(_CHECK)
        body.append(_assign("result", result))
        for name, local in self._written.items():
            body += _Template(name, local).fill("values[NAME] = LOCAL")
        return [*body, ast.Return(_load("result"))]

    def whole(self, node: Node) -> ast.expr:
        """An element is stored only as the last step, after which nothing can fail."""
        if not isinstance(node, Update) or node.place.subscript is None:
            return self.number(node)
        name, position = ast.Constant(node.place.name), self._position(node.place)
        value = self.number(node.operand)
        if self._written:
            raise _Unsupported
        if node.operator:
            old = _named("old", _call("element", _load("values"), name, _load("position")))
            value = self._binary(node.operator, old, value)
        stored = _call("store_element", _load("sh"), name, _named("position", position), value)
        return _pick(1, stored, _load("old")) if node.postfix else stored

    def _position(self, place: Place) -> ast.expr:
        if not place.subscript or not place.subscript.strip():
            raise _Unsupported
        if not self._is_associative(place.name):
            return self.number(parse_arithmetic(place.subscript))
        parts = _HOLE_NUMBER.split(place.subscript)
        texts = [
            _load(f"text{part}") if at % 2 else ast.Constant(part) for at, part in enumerate(parts) if part
        ]
        return _call("checked_key", *texts)

    def number(self, node: Node) -> ast.expr:
        if isinstance(node, int):
            return ast.Constant(node)
        if isinstance(node, Place):
            if node.subscript is not None:
                return _call("element", _load("values"), ast.Constant(node.name), self._position(node))
            return _load(self._local(node))
        if isinstance(node, Unary):
            return self._unary(node.operator, self.number(node.operand))
        if isinstance(node, Choice):
            return ast.IfExp(*map(self.number, (node.condition, node.chosen, node.otherwise)))
        if isinstance(node, Chain):
            result = self.number(node.first)
            for operator, operand, _ in node.steps:
                result = self._binary(operator, result, self.number(operand))
            return result
        local = self._written[node.place.name] = self._local(node.place)
        value = self.number(node.operand)
        stored = _named(local, self._binary(node.operator, _load(local), value) if node.operator else value)
        return _pick(0, _load(local), stored) if node.postfix else stored

    def _local(self, place: Place) -> str:
        if place.subscript is not None:
            raise _Unsupported
        return self._locals.setdefault(place.name, f"local{len(self._locals)}")

    @staticmethod
    def _unary(operator: str, operand: ast.expr) -> ast.expr:
        if operator == "!":
            return _as_number(ast.UnaryOp(ast.Not(), operand))
        if operator == "~":
            return ast.UnaryOp(ast.Invert(), operand)
        return _wrapped(ast.UnaryOp(ast.USub(), operand)) if operator == "-" else operand

    def _binary(self, operator: str, left: ast.expr, right: ast.expr) -> ast.expr:
        if operator in _COMPARISONS:
            return _as_number(ast.Compare(left, [_COMPARISONS[operator]()], [right]))
        if operator in ("&&", "||"):
            return _as_number(ast.BoolOp(ast.And() if operator == "&&" else ast.Or(), [left, right]))
        if operator in _NATIVE:
            value = ast.BinOp(left, _NATIVE[operator](), right)
            return _wrapped(value) if operator in "+-*" else value
        helper = f"operator{len(self.helpers)}"
        self.helpers[helper] = BINARY[operator]
        return _wrapped(_call(helper, left, right))
