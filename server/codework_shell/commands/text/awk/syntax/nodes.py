"""The tree of an awk program. An `offset` counts characters from the start of its text."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from codework_shell.runtime import tick


class Node:
    pass


class Expression(Node):
    pass


@dataclass
class Number(Expression):
    value: float


@dataclass
class String(Expression):
    value: str


@dataclass
class Given(Expression):
    """Stands for a constant whose value each run brings: see `shapes.py`."""

    place: int
    kind: type


@dataclass
class Regex(Expression):
    source: str
    typed: bool = False
    """Written `@/.../`, which makes it a value instead of a test of the record."""
    given: Given | None = None
    """What takes the place of `source`."""


@dataclass
class Variable(Expression):
    name: str


@dataclass
class Field(Expression):
    index: Expression


@dataclass
class Element(Expression):
    array: Variable | Element
    subscripts: list[Expression]


Target = Variable | Field | Element


@dataclass
class Group(Expression):
    """Parentheses. Several items make sense only before `in` and after `print`."""

    items: list[Expression]


@dataclass
class Contains(Expression):
    element: Element


@dataclass
class Unary(Expression):
    operator: str
    operand: Expression


@dataclass
class Binary(Expression):
    operator: str
    left: Expression
    right: Expression


@dataclass
class Concatenation(Expression):
    parts: list[Expression]


@dataclass
class Conditional(Expression):
    test: Expression
    then: Expression
    otherwise: Expression


@dataclass
class Assignment(Expression):
    """`operator` is "" for a plain one. `x++` is "+" and 1, with `gives_old`."""

    target: Target
    operator: str
    value: Expression
    gives_old: bool = False


@dataclass
class Builtin(Expression):
    name: str
    arguments: list[Expression]


@dataclass
class Call(Expression):
    """An indirect call has the variable that holds the function's name."""

    function: str | Variable
    arguments: list[Expression]


@dataclass
class Getline(Expression):
    target: Target | None
    mode: str = ""
    source: Expression | None = None


@dataclass
class Statement(Node):
    offset: int = field(default=0, kw_only=True)


Block = list[Statement]


@dataclass
class Evaluate(Statement):
    expression: Expression


@dataclass
class Print(Statement):
    formatted: bool
    arguments: list[Expression]
    mode: str = ""
    destination: Expression | None = None


@dataclass
class If(Statement):
    test: Expression
    then: Block
    otherwise: Block


@dataclass
class Loop(Statement):
    test: Expression | None
    body: Block
    step: Expression | None = None
    tests_last: bool = False


@dataclass
class ForIn(Statement):
    variable: Variable
    array: Variable | Element
    body: Block


@dataclass
class Case(Node):
    label: Expression | None
    body: Block


@dataclass
class Switch(Statement):
    subject: Expression
    cases: list[Case]


@dataclass
class Jump(Statement):
    """break, continue, next, nextfile, exit or return."""

    keyword: str
    value: Expression | None = None


@dataclass
class Delete(Statement):
    target: Variable | Element


@dataclass
class Rule(Statement):
    pattern: Expression | None
    until: Expression | None
    body: Block


@dataclass
class Function(Node):
    parameters: list[str]
    body: Block


@dataclass
class Program:
    sections: dict[str, Block] = field(default_factory=dict)
    """The statements of BEGIN, END, BEGINFILE and ENDFILE, and the rules, under "main"."""
    functions: dict[str, Function] = field(default_factory=dict)
    includes: list[str] = field(default_factory=list)
    warnings: dict[str, int] = field(default_factory=dict)
    """The offset at which each first arose."""


RECORD = Field(Number(0))


def walk(*roots: Node | None) -> Iterator[Node]:
    """Every node under the roots, parents first and in the order of the text."""
    stack: list[object] = list(reversed(roots))
    while stack:
        item = stack.pop()
        if isinstance(item, Node):
            tick()
            yield item
            stack += reversed(vars(item).values())
        elif isinstance(item, list):
            stack += reversed(item)
