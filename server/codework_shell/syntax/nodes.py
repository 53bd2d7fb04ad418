"""The typed tree of a script. Chains (lists, `&&`, `elif`) are flat, so only nesting makes it deep."""

from __future__ import annotations

from msgspec import Struct

# Words


class Literal(Struct):
    """Unquoted text, or plain text inside double quotes."""

    text: str


class Quoted(Struct):
    """Text from single quotes, `$'...'` or a backslash."""

    text: str


class DoubleQuoted(Struct):
    parts: list[Part]


class Parameter(Struct):
    """`$name` or `${...}`.

    `prefix` is `#` (length), `!` (indirection, or the keys of an array) or empty. `operator` is written
    as in the source, and is `*` or `@*` for the two ways of listing names by their start.
    """

    name: str
    subscript: Word | None = None
    prefix: str = ""
    operator: str = ""
    operand: Word | None = None
    second: Word | None = None
    text: str = ""


class CommandSubstitution(Struct):
    body: Command


class Backquoted(Struct):
    """Bash parses the inside of backquotes only when it expands them."""

    source: str


class ProcessSubstitution(Struct):
    body: Command
    writes: bool


class ArithmeticExpansion(Struct):
    expression: Word


class Malformed(Struct):
    """An expansion that is an error only if it is reached."""

    message: str


class Word(Struct):
    """`assignment` is set on arguments of `declare` and its kin that have the form of one."""

    parts: list[Part]
    text: str
    assignment: Assignment | None = None


class ArrayElement(Struct):
    value: Word
    key: Word | None = None
    append: bool = False
    text: str = ""


class Assignment(Struct):
    name: str
    subscript: Word | None
    append: bool
    value: Word | list[ArrayElement]
    text: str


class Redirect(Struct):
    """`source` is a descriptor, the name in `{name}>`, or None for the operator's default.

    For a here-document `target` is the delimiter, and `document` is filled in at the end of the line.
    """

    operator: str
    source: int | str | None
    target: Word
    document: Word | None = None


# The inside of `[[ ]]`


class UnaryTest(Struct):
    operator: str
    operand: Word


class BinaryTest(Struct):
    operator: str
    left: Word
    right: Word


class NegatedTest(Struct):
    test: Test


class GroupedTest(Struct):
    test: Test


class JoinedTests(Struct):
    operator: str
    tests: list[Test]


# Commands


class Simple(Struct):
    assignments: list[Assignment]
    words: list[Word]
    redirects: list[Redirect]
    line: int


class Pipeline(Struct):
    """`timed` is empty, `time` or `time -p`."""

    commands: list[Command]
    negated: bool
    timed: str
    line: int


class AndOr(Struct):
    first: Command
    rest: list[tuple[str, Command]]


class Background(Struct):
    command: Command


class Sequence(Struct):
    commands: list[Command]


class Group(Struct):
    body: Command


class Subshell(Struct):
    body: Command
    line: int


class Redirected(Struct):
    """A compound command and the redirections after it."""

    command: Command
    redirects: list[Redirect]
    line: int


class If(Struct):
    branches: list[tuple[Command, Command]]
    otherwise: Command | None


class While(Struct):
    condition: Command
    body: Command
    until: bool


class For(Struct):
    """`keyword` is `for` or `select`; `words` is None when there is no `in`."""

    keyword: str
    name: str
    words: list[Word] | None
    body: Command
    line: int


class ArithmeticFor(Struct):
    start: Word
    condition: Word
    step: Word
    body: Command
    line: int


class CaseClause(Struct):
    patterns: list[Word]
    body: Command
    terminator: str


class Case(Struct):
    subject: Word
    clauses: list[CaseClause]
    line: int


class Arithmetic(Struct):
    expression: Word
    line: int


class Conditional(Struct):
    test: Test
    line: int


class FunctionDefinition(Struct):
    """`size` is the length of its source, by which its memory is charged."""

    name: Word
    body: Command
    line: int
    size: int


class Coprocess(Struct):
    name: str
    body: Command


Part = (
    Literal
    | Quoted
    | DoubleQuoted
    | Parameter
    | CommandSubstitution
    | Backquoted
    | ProcessSubstitution
    | ArithmeticExpansion
    | Malformed
)
Test = UnaryTest | BinaryTest | NegatedTest | GroupedTest | JoinedTests
Command = (
    Simple
    | Pipeline
    | AndOr
    | Background
    | Sequence
    | Group
    | Subshell
    | Redirected
    | If
    | While
    | For
    | ArithmeticFor
    | Case
    | Arithmetic
    | Conditional
    | FunctionDefinition
    | Coprocess
)
