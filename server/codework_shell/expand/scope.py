"""All that expansion sees of a shell. The interpreter's `State` supplies the rest."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, NamedTuple, Protocol

from codework_shell.expand.variables import Variables
from codework_shell.fs import Files
from codework_shell.syntax import nodes
from codework_shell.text import is_byte_locale

Substitution = nodes.CommandSubstitution | nodes.Backquoted | nodes.ProcessSubstitution


class Scope(ABC):
    __slots__ = ("files", "given_args", "options", "shifted", "status", "vars")

    vars: Variables
    given_args: list[str]
    """The positional parameters, after those that were shifted away. The list is replaced, never changed."""
    shifted: int
    """`shift` only counts, as a copy of the rest each time would make a loop over them quadratic."""
    options: frozenset[str]
    """The options of `set -o` and `shopt` that are on."""
    files: Files
    status: int
    word_compiler: ClassVar[WordCompiler]
    """For words that turn up as a script runs, such as the subscript in a nameref's target."""

    @property
    def args(self) -> list[str]:
        """The positional parameters."""
        return self.given_args[self.shifted :] if self.shifted else self.given_args

    @args.setter
    def args(self, args: list[str]) -> None:
        self.given_args, self.shifted = args, 0

    def count_args(self) -> int:
        return len(self.given_args) - self.shifted

    @abstractmethod
    def special_parameter(self, name: str) -> str | None:
        """`$0`, `$$`, `$!` or `$-`."""

    @abstractmethod
    def compile_substitution(self, node: Substitution) -> Text:
        """What runs the commands of a substitution, in this scope or any other."""

    @abstractmethod
    def evaluate(self, text: str) -> int:
        """The value of arithmetic, for an assignment to an integer variable."""

    @abstractmethod
    def warn(self, message: str) -> None:
        """Writes an error message, with the shell's name and line, to stderr."""

    @abstractmethod
    def deeper(self, what: str) -> Nesting:
        """Counts one level of recursion, against the limit, for a `with` block."""

    def is_bytewise(self) -> bool:
        """Whether the locale has been set to one in which a character is a byte."""
        return is_byte_locale(self.vars.values)


class Nesting:
    """How deep functions, `eval`, traps and shells have recursed in one process and its ancestors."""

    __slots__ = ("depth",)

    def __init__(self, depth: int) -> None:
        self.depth = depth

    def __enter__(self) -> None:
        self.depth += 1

    def __exit__(self, *_: object) -> None:
        self.depth -= 1


Text = Callable[[Scope], str]
Fields = Callable[[Scope], list[str]]
Piece = tuple[str, int]
"""Text and its kind, which says how it was quoted. `words` lists the kinds."""
Emit = Callable[[Scope, list[Piece]], None]


class Operand:
    """The word of `${name:-word}`, which is expanded in the way of the word around it."""

    __slots__ = ("emit", "text")

    def __init__(self, text: Text, emit: Emit) -> None:
        self.text, self.emit = text, emit


class Arithmetic(Protocol):
    evaluate: Callable[[Scope], int]


class WordCompiler(NamedTuple):
    """The recursive step of expansion. Words hold parameters and arithmetic, which hold words again."""

    text: Callable[[nodes.Word], Text]
    escaped: Callable[[nodes.Word, Callable[[str], str]], str | Text]
    operand: Callable[[nodes.Word, bool], Operand]
    arithmetic: Callable[[nodes.Word], Arithmetic]
