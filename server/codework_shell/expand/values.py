"""What a parameter expands to: text, a list of words, or an operand that is still to be expanded."""

from __future__ import annotations

from collections.abc import Callable

from codework_shell.expand import access
from codework_shell.expand.errors import FatalError
from codework_shell.expand.scope import Operand, Scope
from codework_shell.expand.sizes import check_length, join
from codework_shell.runtime import tick
from codework_shell.syntax.nodes import Parameter
from codework_shell.syntax.words import is_name

Fetch = Callable[[Scope], str | list[str] | None]
Expansion = Callable[[Scope], str | list[str] | Operand]


def first_separator(sh: Scope) -> str:
    separators = access.read_text(sh, "IFS")
    return " " if separators is None else separators[:1]


def as_text(sh: Scope, value: str | list[str] | Operand) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, Operand):
        return value.text(sh)
    return join(first_separator(sh) if isinstance(value, access.Starred) else " ", value)


def each(value: str | list[str], change: Callable[[str], str]) -> str | list[str]:
    if isinstance(value, str):
        return change(value)
    changed, length = type(value)(), 0
    for text in value:
        tick()
        changed.append(change(text))
        length += len(changed[-1])
        check_length(length // 8)
    return changed


def label(node: Parameter) -> str:
    return f"{node.name}[{node.subscript.text}]" if node.subscript else node.name


def unbound(sh: Scope, node: Parameter) -> str:
    if "nounset" in sh.options:
        raise FatalError(f"{'' if node.text or is_name(node.name) else '$'}{label(node)}: unbound variable")
    return ""
