"""The state of a compilation, and the conversions between kinds."""

from __future__ import annotations

import ast
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from codework_shell.patterns import Pattern
from codework_shell.runtime import tick

from ..library.values import is_true, looks_numeric, to_number
from ..syntax import nodes as n
from .needs import Needs
from .templates import Filling, Template, located, parse_template
from .variables import NUMERIC, Kind, Slot, Variables, common_kind

_MAX_UNCHECKED_PARTS = 6


@dataclass
class Code:
    node: ast.expr
    kind: Kind
    statements: list[ast.stmt] | None = None
    """A quicker way to the same effect, for where the value is not wanted."""
    given: bool = False
    """Whether it is a constant that only the run knows."""

    @property
    def constant(self) -> object:
        return self.node.value if isinstance(self.node, ast.Constant) else None


class Emitter(ABC):
    """In a template, A to D are the arguments, and T is a fresh temporary variable."""

    def __init__(self, program: n.Program, variables: Variables, needs: Needs, encoding: str) -> None:
        self.program = program
        self.variables = variables
        self.needs = needs
        self.encoding = encoding
        self.patterns: dict[str, Pattern] = {}
        self.widened = False
        """Whether a kind changed, after which the code so far may be wrong."""
        self.function = ""
        self.offset = 0
        self.line = 1
        self.temporaries = 0
        self.shared: set[str] = set()
        """The program's variables that the current function names."""
        self.concatenations = 0

    @abstractmethod
    def value(self, node: n.Expression) -> Code: ...

    def temporary(self) -> str:
        self.temporaries += 1
        return f"t{self.temporaries}"

    def _build(self, shape: Template, arguments: tuple[Filling | Code, ...]) -> Any:
        tick()
        fillings = {
            letter: argument.node if isinstance(argument, Code) else argument
            for letter, argument in zip("ABCD", arguments, strict=False)
        }
        if "T" in shape.holes:
            fillings["T"] = self.temporary()
        return shape.build(fillings, self.line)

    def block(self, template: str, *arguments: Filling | Code) -> list[ast.stmt]:
        statements: list[ast.stmt] = self._build(parse_template(template, False), arguments)
        return statements

    def py(self, template: str, *arguments: Filling | Code) -> ast.expr:
        expression: ast.expr = self._build(parse_template(template, True), arguments)
        return expression

    def code(self, kind: Kind, template: str, *arguments: Filling | Code) -> Code:
        return Code(self.py(template, *arguments), kind)

    def literal(self, value: str | float | None) -> ast.expr:
        node: ast.expr = located(ast.Constant(value), self.line)
        return node

    def effect(self, code: Code) -> list[ast.stmt]:
        return code.statements or [located(ast.Expr(code.node), self.line)]

    def sequence(self, steps: Sequence[Code], result: Code) -> Code:
        """The steps for their effects, then the result."""
        if not steps:
            return result
        node = self.py("(A, B)[-1]", [step.node for step in steps], result)
        effects = steps if isinstance(result.node, ast.Name) else [*steps, result]
        return Code(node, result.kind, [statement for step in effects for statement in self.effect(step)])

    def bind(self, name: str, code: Code) -> Code:
        return Code(self.py("(A := B)", name, code), code.kind, self.block("A = B", name, code))

    def keep(self, code: Code, steps: list[Code]) -> Code:
        """Adds a step that computes the value, and gives code that can be repeated."""
        if isinstance(code.node, ast.Constant):
            return code
        name = self.temporary()
        steps.append(self.bind(name, code))
        return self.code(code.kind, "A", name)

    def widen(self, slot: Slot, kind: Kind) -> None:
        kind = Kind.NUMBER if kind is Kind.FLOAT else kind
        kind = common_kind(slot.kind or kind, kind)
        self.widened |= kind is not slot.kind
        slot.kind = kind

    def unassigned(self, slot: Slot) -> ast.expr:
        return self.py("BLANK" if slot.kind is Kind.INPUT else "UNSET")

    # Conversions

    def stored(self, code: Code) -> Code:
        if code.kind is Kind.BOOL:
            return self.code(Kind.INT, "(1 if A else 0)", code)
        if code.kind is not Kind.STRING:
            return code
        if isinstance(code.constant, str):
            return self.code(Kind.INPUT, "Text(A)" if looks_numeric(code.constant) else "A", code)
        return self.code(Kind.INPUT, "boxed(A)", code)

    def number(self, code: Code) -> Code:
        if code.kind in NUMERIC:
            return self.stored(code)
        if isinstance(code.constant, str):
            return Code(self.literal(to_number(code.constant)), Kind.FLOAT)
        if code.kind is Kind.ANY:
            return self.code(Kind.FLOAT, "to_number(A)", code)
        return self.code(
            Kind.FLOAT, "(float(T) if (T := A).isdigit() and T.isascii() else to_number(T))", code
        )

    def fraction(self, code: Code) -> Code:
        """A number that is surely a float."""
        code = self.number(code)
        if isinstance(code.constant, int):
            return Code(self.literal(float(code.constant)), Kind.FLOAT)
        return code if code.kind is Kind.FLOAT else self.code(Kind.FLOAT, "float(A)", code)

    def integer(self, code: Code) -> Code:
        return code if code.kind is Kind.INT else self.code(Kind.INT, "to_integer(A)", code)

    def string(self, code: Code, for_output: bool = False) -> Code:
        if code.kind in (Kind.STRING, Kind.INPUT):
            return Code(code.node, Kind.STRING)
        code = self.stored(code)
        if code.kind is not Kind.INT:
            return self.code(Kind.STRING, "output_text(A)" if for_output else "text(A)", code)
        if code.constant is not None:
            return Code(self.literal(str(code.constant)), Kind.STRING)
        return self.code(Kind.STRING, "str(A)", code)

    def truth(self, code: Code) -> ast.expr:
        """Something that Python finds true or false as awk would."""
        if code.constant is not None and code.kind in NUMERIC:
            return self.literal(is_true(code.constant))
        return self.py("is_true(A)", code) if code.kind in (Kind.INPUT, Kind.ANY) else code.node

    def text_of(self, node: n.Expression) -> Code:
        return self.string(self.value(node))

    def join(self, parts: Sequence[n.Expression], separator: str = "", for_output: bool = False) -> Code:
        """The parts as one string. `separator` is a template.

        A few strings that each fit in memory are joined at once; more are measured first.
        """
        before = self.concatenations
        values = [self.value(part) for part in parts]
        texts = [self.string(value, for_output) for value in values]
        if len(texts) == 1:
            return texts[0]
        unbounded = sum(value.constant is None and value.kind not in NUMERIC for value in values)
        unbounded += (len(values) - 1) * bool(separator)
        nested = self.concatenations > before
        self.concatenations += 1
        if nested or unbounded > _MAX_UNCHECKED_PARTS:
            return self.code(
                Kind.STRING, "joined(A, [B])", self.py(separator or "''"), [t.node for t in texts]
            )
        nodes = [node for text in texts for node in ([self.py(separator)] if separator else []) + [text.node]]
        pieces = [located(ast.FormattedValue(node, -1), self.line) for node in nodes[bool(separator) :]]
        return Code(located(ast.JoinedStr(pieces), self.line), Kind.STRING)
