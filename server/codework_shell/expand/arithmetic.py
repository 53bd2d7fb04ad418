"""Evaluates arithmetic. An expression that runs often is handed to `arithmetic_code`."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable

from codework_shell.expand import access
from codework_shell.expand.arithmetic_code import HOLE, compile_to_python
from codework_shell.expand.arithmetic_syntax import (
    Chain,
    Choice,
    Node,
    Place,
    Unary,
    Update,
    failure,
    parse_arithmetic,
    wrap,
)
from codework_shell.expand.errors import ArithmeticFailure, FatalError
from codework_shell.expand.operators import BINARY, UNARY, plain_integer
from codework_shell.expand.scope import Scope, Text
from codework_shell.expand.sizes import join
from codework_shell.expand.variables import ASSOCIATIVE, READONLY, REFERENCE
from codework_shell.runtime import tick
from codework_shell.syntax.nodes import DoubleQuoted, Literal, Part, Quoted, Word
from codework_shell.syntax.quoting import mark_characters
from codework_shell.tuning import cache_size, fast_from

__all__ = ["Expression", "evaluate", "wrap"]

_HOT = fast_from(30, least=1)
"""Compiling costs about as much as this many evaluations."""
_LONGEST_KEPT = 300
_MAX_RECURSION = 1024
_TOUCHES_HOLE = re.compile(
    r"[\w#@]\0|\0[\w#@\0\[=]|\0\s*(?:\+\+|--|[-+*/%&|^]?=(?!=)|<<=|>>=)|(?:\+\+|--)\s*\0"
)
_SUBSCRIPT_SPECIALS = "\\[]$`'\"~"

_parse_cached = functools.lru_cache(cache_size(1024))(parse_arithmetic)


def evaluate(sh: Scope, text: str, depth: int = 0) -> int:
    """The value of text whose expansions are done."""
    number = plain_integer(text)
    if number is not None:
        return number
    if depth > _MAX_RECURSION:
        raise failure(text, 0, "expression recursion level exceeded")
    node = _parse_cached(text) if len(text) <= _LONGEST_KEPT else parse_arithmetic(text)
    return _Evaluation(sh, text, depth).value(node)


class Expression:
    """Arithmetic as it is written in a script: fixed text with a hole for each expansion."""

    __slots__ = ("_fixed", "_holes", "_runs", "evaluate")

    def __init__(self, word: Word, compile_part: Callable[[Part, bool], Text]) -> None:
        self._fixed = [""]
        self._holes: list[Text] = []
        self._runs = 0
        self._add(word.parts, compile_part)
        self.evaluate: Callable[[Scope], int] = self._evaluate_cold

    def _add(self, parts: list[Part], compile_part: Callable[[Part, bool], Text]) -> None:
        for part in parts:
            if isinstance(part, Literal | Quoted):
                self._fixed[-1] += part.text
            elif isinstance(part, DoubleQuoted):
                self._add(part.parts, compile_part)
            else:
                self._holes.append(compile_part(part, True))
                self._fixed.append("")

    def expand(self, sh: Scope) -> str:
        return self._fill([hole(sh) for hole in self._holes]) if self._holes else self._fixed[0]

    def _fill(self, values: list[str] | tuple[str, ...]) -> str:
        """What is put between brackets is quoted, because a subscript is expanded again."""
        texts, brackets = [self._fixed[0]], 0
        for value, fixed in zip(values, self._fixed[1:], strict=True):
            brackets += texts[-1].count("[") - texts[-1].count("]")
            texts += mark_characters(value, _SUBSCRIPT_SPECIALS) if brackets > 0 else value, fixed
        return join("", texts)

    def _evaluate_filled(self, sh: Scope, *values: str) -> int:
        return evaluate(sh, self._fill(values) if values else self._fixed[0])

    def _evaluate_text(self, sh: Scope) -> int:
        return evaluate(sh, self.expand(sh))

    def _evaluate_cold(self, sh: Scope) -> int:
        self._runs += 1
        if self._runs == _HOT:
            self.evaluate = self._compiled(sh) or self._evaluate_text
        return self._evaluate_text(sh)

    def _compiled(self, sh: Scope) -> Callable[[Scope], int] | None:
        template = "\0".join(self._fixed)
        if len(template) > _LONGEST_KEPT or HOLE in template or _TOUCHES_HOLE.search(template):
            return None
        text = self._fixed[0] + "".join(f"{HOLE}{n}{fixed}" for n, fixed in enumerate(self._fixed[1:]))
        try:
            return compile_to_python(sh, parse_arithmetic(text), self._holes, self._evaluate_filled)
        except ArithmeticFailure:
            return None


class _Evaluation:
    __slots__ = ("_depth", "_sh", "_text")

    def __init__(self, sh: Scope, text: str, depth: int) -> None:
        self._sh, self._text, self._depth = sh, text, depth

    def value(self, node: Node) -> int:
        if isinstance(node, int):
            return node
        if isinstance(node, Place):
            stored = self._sh.vars.values.get(node.name)
            if type(stored) is int and node.subscript is None:
                return stored
            return self._load(*self._locate(node))
        if isinstance(node, Chain):
            return self._chain(node)
        if isinstance(node, Choice):
            return self.value(node.chosen if self.value(node.condition) else node.otherwise)
        if isinstance(node, Unary):
            return wrap(UNARY[node.operator](self.value(node.operand)))
        return self._update(node)

    def _chain(self, chain: Chain) -> int:
        result = self.value(chain.first)
        for operator, operand, offset in chain.steps:
            tick()
            if operator == "&&":
                result = 1 if result and self.value(operand) else 0
            elif operator == "||":
                result = 1 if result or self.value(operand) else 0
            else:
                result = self._apply(operator, result, self.value(operand), offset)
        return result

    def _apply(self, operator: str, left: int, right: int, offset: int) -> int:
        try:
            return wrap(BINARY[operator](left, right))
        except ZeroDivisionError:
            raise failure(self._text, offset, "division by 0") from None
        except ArithmeticError as error:
            raise failure(self._text, offset, str(error)) from None

    def _update(self, update: Update) -> int:
        if update.operator:
            name, position = self._locate(update.place)
            old = self._load(name, position)
            new = self._apply(update.operator, old, self.value(update.operand), update.offset)
        else:
            old = new = self.value(update.operand)
            name, position = self._locate(update.place)
        self._store(name, position, new)
        return old if update.postfix else new

    def _locate(self, place: Place) -> tuple[str, int | str | None]:
        """A resolved name and a position in it: None for the variable itself, -1 for a bad one."""
        sh, name, text = self._sh, place.name, place.subscript
        if text is None:
            return name, None
        if sh.vars.flags.get(name, 0) & REFERENCE and (target := access.resolve(sh, name)):
            name = target.name
        if text in ("", "@", "*") and not sh.vars.flags.get(name, 0) & ASSOCIATIVE:
            position = None
        elif (number := plain_integer(text)) is not None:
            position = text if sh.vars.flags.get(name, 0) & ASSOCIATIVE else number
        else:
            with sh.deeper("subscripts"):
                position = access.locate(sh, name, access.parse_subscript(text))
        if position is None:
            sh.warn(f"{name}[{text}]: bad array subscript")
        return name, -1 if position is None else position

    def _load(self, name: str, position: int | str | None) -> int:
        sh = self._sh
        text = access.read_text(sh, name) if position is None else access.element(sh, name, position)
        if text is None and "nounset" in sh.options and sh.vars.values.get(name) is None:
            raise FatalError(f"{name}: unbound variable")
        tick()
        return evaluate(sh, text, self._depth + 1) if text else 0

    def _store(self, name: str, position: int | str | None, value: int) -> None:
        sh = self._sh
        if position is None and name not in sh.vars.guarded:
            sh.vars.values[name] = value
        elif sh.vars.flags.get(name, 0) & READONLY:
            raise ArithmeticFailure(f"{name}: readonly variable").reported(sh)
        elif position is None:
            access.assign(sh, name, str(value))
        elif position != -1:
            access.assign_element(sh, name, position, str(value))
