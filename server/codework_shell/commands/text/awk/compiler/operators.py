"""Arithmetic, comparison, matching and assignment."""

from __future__ import annotations

import ast
from dataclasses import replace

from codework_shell.patterns import Dialect, Pattern, compile_pattern

from ..syntax import nodes as n
from .emitter import Code
from .places import Places
from .variables import NUMERIC, Kind

_ARITHMETIC = {
    "+": "A + B",
    "-": "A - B",
    "*": "A * B",
    "/": "A / B",
    "%": "modulo(A, B)",
    "^": "power(A, B)",
}
_COMPARISONS = {"<": ast.Lt, "<=": ast.LtE, "==": ast.Eq, "!=": ast.NotEq, ">=": ast.GtE, ">": ast.Gt}


def has_effects(*nodes: n.Node) -> bool:
    return any(
        isinstance(node, n.Call | n.Assignment | n.Getline)
        or (isinstance(node, n.Builtin) and node.name not in ("length", "substr", "sprintf", "int", "index"))
        for node in n.walk(*nodes)
    )


class Operators(Places):
    @property
    def _may_ignore_case(self) -> bool:
        return "IGNORECASE" in self.variables.globals

    def binary(self, node: n.Binary) -> Code:
        operator = node.operator
        if operator in ("~", "!~"):
            found = self.matches(self.text_of(node.left), node.right)
            return found if operator == "~" else self.code(Kind.BOOL, "not A", found)
        left, right = self.value(node.left), self.value(node.right)
        if operator in ("&&", "||"):
            template = "True if A and B else False" if operator == "&&" else "True if A or B else False"
            return self.code(Kind.BOOL, template, self.truth(left), self.truth(right))
        return (self.comparison if operator in _COMPARISONS else self._arithmetic)(operator, left, right)

    def _arithmetic(self, operator: str, left: Code, right: Code) -> Code:
        """Only steps of a constant size keep an int an int, so none grows past what a float would hold."""
        left, right = self.number(left), self.number(right)
        template = _ARITHMETIC[operator]
        if (
            operator == "%"
            and left.kind is Kind.INT
            and isinstance(right.constant, int)
            and right.constant > 0
        ):
            return self.code(Kind.INT, "(T % B if (T := A) >= 0 else -(-T % B))", left, right)
        stepped = left.constant is not None or right.constant is not None
        if operator in "+-" and stepped and left.kind is right.kind is Kind.INT:
            return self.code(Kind.INT, template, left, right)
        if right.constant is not None:
            right = self.fraction(right)
        elif operator in "+-*" and right.kind is not Kind.FLOAT:
            left = self.fraction(left)
        return self.code(Kind.FLOAT, template, left, right)

    def comparison(self, operator: str, left: Code, right: Code) -> Code:
        def compare(template: str, *arguments: Code) -> Code:
            code = self.code(Kind.BOOL, template, *arguments)
            assert isinstance(code.node, ast.Compare)
            code.node.ops = [_COMPARISONS[operator]()]
            return code

        if Kind.STRING in (left.kind, right.kind):
            template = "settings.compare_texts(A, B) < 0" if self._may_ignore_case else "A < B"
            return compare(template, self.string(left), self.string(right))
        left, right = self.stored(left), self.stored(right)
        if left.kind in NUMERIC and right.kind in NUMERIC:
            return compare("A < B", left, right)
        if right.kind not in NUMERIC or not (isinstance(right.node, ast.Constant | ast.Name) or right.given):
            return compare("compare(A, B) < 0", left, right)
        name = self.temporary()
        held = self.code(left.kind, "A", name)
        quick, general = compare("float(A) < B", held, right), compare("compare(A, B) < 0", held, right)
        template = "C if (A := B).__class__ is str and A.isdigit() and A.isascii() else D"
        return self.code(Kind.BOOL, template, name, left, quick, general)

    def _fixed_pattern(self, node: n.Expression) -> Pattern | None:
        if isinstance(node, n.Regex) and not (node.given or self._may_ignore_case):
            return compile_pattern(node.source, Dialect.AWK)
        return None

    def pattern(self, node: n.Expression) -> Code:
        if fixed := self._fixed_pattern(node):
            name = f"pattern{len(self.patterns)}"
            self.patterns[name] = fixed
            return self.code(Kind.ANY, "A", name)
        if isinstance(node, n.Regex) and node.given:
            node = node.given
        source = self.literal(node.source) if isinstance(node, n.Regex) else self.text_of(node)
        return self.code(Kind.ANY, "settings.pattern(A)", source)

    def matches(self, text: Code, node: n.Expression) -> Code:
        fixed = self._fixed_pattern(node)
        if fixed and fixed.literal is not None:
            return self.code(Kind.BOOL, "A in B", self.literal(fixed.literal), text)
        return self.code(Kind.BOOL, "A.test(str(B))", self.pattern(node), text)

    def assignment(self, node: n.Assignment) -> Code:
        if not node.operator:
            value = self.stored(self.value(node.value))
            if isinstance(node.value, n.Variable) and self.slot(node.value).takes_keys:
                value = self.code(value.kind, "copied_key(A)", value)
            stored = self.place(node.target).store(value)
            return replace(stored, statements=self._append(node) or stored.statements)
        steps: list[Code] = []
        amount = self.number(self.value(node.value))
        if has_effects(node.value):
            amount = self.keep(amount, steps)
        place = self.place(node.target, steps)
        updated = self.sequence(steps, place.store(self._arithmetic(node.operator, place.load, amount)))
        if not node.gives_old:
            return updated
        old = self.number(place.load)
        old = self.keep(self.code(old.kind, "+A", old), steps)
        steps.append(place.store(self._arithmetic(node.operator, old, amount)))
        return replace(self.sequence(steps, old), statements=updated.statements)

    def _append(self, node: n.Assignment) -> list[ast.stmt] | None:
        """`s = s x` lets go of `s` first, so that Python can grow the string where it lies."""
        value, target = node.value, node.target
        if not isinstance(value, n.Concatenation) or value.parts[0] != target or has_effects(value):
            return None
        if isinstance(target, n.Field) or (isinstance(target, n.Variable) and self.is_builtin(target)):
            return None
        steps: list[Code] = []
        tail = self.keep(self.join(value.parts[1:]), steps)
        place = self.place(target, steps)
        name = self.temporary()
        steps += [self.bind(name, self.string(place.load)), place.store(Code(self.literal(""), Kind.INPUT))]
        before = [statement for step in steps for statement in self.effect(step)]
        after = self.effect(place.store(self.code(Kind.INPUT, "boxed(A)", name)))
        return before + self.block("A += B", name, tail) + after
