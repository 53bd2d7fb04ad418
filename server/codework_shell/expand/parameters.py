"""Parameter expansion: fetching a value, and choosing the operator that is applied to it.

`inner` compiles the words inside the braces.
"""

from __future__ import annotations

import re
from collections.abc import Callable

from msgspec.structs import replace

from codework_shell.expand import access, editing, transforms
from codework_shell.expand.arrays import Associative, Indexed
from codework_shell.expand.errors import ArithmeticFailure, FatalError, ShellError
from codework_shell.expand.scope import Operand, Scope, Text, WordCompiler
from codework_shell.expand.sizes import LARGE, join
from codework_shell.expand.values import Expansion, Fetch, as_text, each, first_separator, label, unbound
from codework_shell.expand.variables import Reference
from codework_shell.runtime import tick
from codework_shell.syntax.nodes import Parameter, Word
from codework_shell.syntax.words import is_name
from codework_shell.text import encode, join_bytes

_SPECIAL = re.compile(r"[0-9]+|[@*#?$!-]")
_DEFAULTS = frozenset({"-", "=", "?", "+", ":-", ":=", ":?", ":+"})


def compile_text(node: Parameter, quoted: bool, inner: WordCompiler) -> Text:
    if not (node.prefix or node.subscript or node.name in "@*"):
        if not node.operator:
            return _scalar(node)
        if node.operator[0] in "#%^,~":
            scalar, edit = _scalar(node), editing.compile_edit(node, inner)
            return lambda sh: edit(sh, scalar(sh))
    expansion = compile_value(node, quoted, inner)
    return lambda sh: as_text(sh, expansion(sh))


def compile_value(node: Parameter, quoted: bool, inner: WordCompiler) -> Expansion:
    operator = node.operator
    if node.prefix == "#":
        return _length(node)
    if node.prefix == "!":
        if operator in ("*", "@*"):
            return _names(node.name, operator == "*")
        return (
            _keys(node, quoted) if _is_whole_array(node) and not operator else _indirect(node, quoted, inner)
        )
    if operator in _DEFAULTS:
        return _default(node, quoted, inner)
    if operator == ":":
        return _slice(node, inner)
    if operator[:1] == "@":
        return transforms.compile_transform(node, _fetch(node))
    if not operator:
        return _checked(node) if node.subscript or node.name in "@*" else _scalar(node)
    return _edited(node, inner)


def _edited(node: Parameter, inner: WordCompiler) -> Expansion:
    fetch, edit = _fetch(node), editing.compile_edit(node, inner)

    def expand(sh: Scope) -> str | list[str]:
        value = fetch(sh)
        if isinstance(value, str):
            return edit(sh, value)
        return unbound(sh, node) if value is None else each(value, lambda text: edit(sh, text))

    return expand


def _is_whole_array(node: Parameter) -> bool:
    return node.subscript is not None and node.subscript.text in ("@", "*")


def _position(name: str) -> int:
    return int(name[-18:]) - 1


def _arguments(sh: Scope) -> list[str]:
    tick()
    return sh.args


def _argument(sh: Scope, index: int) -> str | None:
    tick()
    return sh.given_args[sh.shifted + index] if index < sh.count_args() else None


def _fetch(node: Parameter) -> Fetch:
    name = node.name
    if is_name(name):
        subscript = access.Subscript(node.subscript) if node.subscript else None
        return lambda sh: access.read(sh, name, subscript)
    if name.isdigit() and name.strip("0"):
        index = _position(name)
        return lambda sh: _argument(sh, index)
    if name in "@*":
        return _arguments if name == "@" else lambda sh: access.Starred(_arguments(sh))
    if name in "#?":
        return (lambda sh: str(sh.count_args())) if name == "#" else (lambda sh: str(sh.status))
    return lambda sh: sh.special_parameter(name[0])


def _checked(node: Parameter) -> Callable[[Scope], str | list[str]]:
    """Fetches a value that `set -u` requires."""
    fetch = _fetch(node)

    def fetch_checked(sh: Scope) -> str | list[str]:
        value = fetch(sh)
        return unbound(sh, node) if value is None else value

    return fetch_checked


def _scalar(node: Parameter) -> Text:
    """`$name`, `$1` or `$?`. A large value takes the general path, which ticks: it is about to be copied."""
    name, checked = node.name, _checked(node)

    def variable(sh: Scope) -> str:
        value = sh.vars.values.get(name)
        if type(value) is str and len(value) <= LARGE:
            return value
        return str(value) if type(value) is int else as_text(sh, checked(sh))

    def argument(sh: Scope) -> str:
        place = sh.shifted + index
        if place < len(sh.given_args) and len(value := sh.given_args[place]) <= LARGE:
            return value
        return as_text(sh, checked(sh))

    if is_name(name):
        return variable
    if name.isdigit() and name.strip("0"):
        index = _position(name)
        return argument
    return lambda sh: as_text(sh, checked(sh))


def _variable(sh: Scope, name: str) -> str | Indexed | Associative | None:
    target = access.resolve(sh, name)
    return access.whole(sh, target.name) if target and not target.subscript else None


def _length(node: Parameter) -> Text:
    checked = _checked(node)

    def count(sh: Scope) -> str:
        stored = sh.vars.values.get(node.name)
        value = stored if type(stored) is Indexed else _variable(sh, node.name)
        if value is None:
            if "nounset" in sh.options:
                raise ShellError(f"{node.name}: unbound variable")
            return "0"
        return "1" if isinstance(value, str) else str(value.count)

    def length(sh: Scope) -> str:
        value = checked(sh)
        if isinstance(value, str) and not value.isascii():
            return str(len(encode(value) if sh.is_bytewise() else join_bytes(value)))
        return str(len(value))

    return count if _is_whole_array(node) else length


def _names(start: str, joined: bool) -> Expansion:
    def expand(sh: Scope) -> str | list[str]:
        values = sh.vars.values
        names = [name for name in sh.vars.names() if name.startswith(start) and values[name] is not None]
        return join(first_separator(sh), names) if joined else names

    return expand


def _keys(node: Parameter, quoted: bool) -> Expansion:
    joined = node.subscript and node.subscript.text == "*"

    def expand(sh: Scope) -> str | list[str]:
        value = _variable(sh, node.name)
        keys = [] if value is None else ["0"] if isinstance(value, str) else value.keys()
        return join(first_separator(sh) or ("" if quoted else " "), keys) if joined else keys

    return expand


def _indirect(node: Parameter, quoted: bool, inner: WordCompiler) -> Expansion:
    fetch = _fetch(node)
    compiled: dict[str, Expansion] = {}

    def expand(sh: Scope) -> str | list[str] | Operand:
        stored = sh.vars.values.get(node.name)
        if isinstance(stored, Reference) and not node.subscript and not node.operator:
            return stored.target
        value = fetch(sh)
        if value is None or value == []:
            if is_name(node.name) and node.name not in sh.vars.values:
                raise ShellError(f"{label(node)}: invalid indirect expansion")
            # An impossible position stands for a parameter that is unset.
            value = "9" * 18
        text = value if isinstance(value, str) else " ".join(value)
        expansion = compiled.get(text)
        if expansion is None:
            expansion = compile_value(_redirected(node, text), quoted, inner)
            if len(compiled) < 16 and len(text) < 100:
                compiled[text] = expansion
        with sh.deeper("indirect expansions"):
            return expansion(sh)

    return expand


def _redirected(node: Parameter, text: str) -> Parameter:
    if is_name(text) or _SPECIAL.fullmatch(text):
        return replace(node, prefix="", name=text, subscript=None)
    target = access.parse_target(text)
    if target is None or target.subscript is None:
        raise ShellError(f"{text}: invalid variable name")
    return replace(node, prefix="", name=target.name, subscript=target.subscript.word)


def _default(node: Parameter, quoted: bool, inner: WordCompiler) -> Expansion:
    """`-`, `=`, `?` and `+`, each with or without a colon."""
    assert node.operand
    fetch, operand = _fetch(node), inner.operand(node.operand, quoted)
    kind, null_counts = node.operator[-1], node.operator[0] == ":"

    def expand(sh: Scope) -> str | list[str] | Operand:
        value = fetch(sh)
        if isinstance(value, list):
            joined = quoted and isinstance(value, access.Starred) and not first_separator(sh)
            missing = not value or (null_counts and (not any(value) if joined else value == [""]))
        else:
            missing = value is None or (null_counts and not value)
        if kind == "+":
            return operand if not missing else "" if value is None else value
        if value is not None and not missing:
            return value
        if kind == "-":
            return operand
        if kind == "=":
            return _assign_default(sh, node, operand.text(sh))
        problem = "parameter null or not set" if null_counts else "parameter not set"
        raise FatalError(f"{label(node)}: {operand.text(sh) or problem}")

    return expand


def _assign_default(sh: Scope, node: Parameter, text: str) -> str:
    if not is_name(node.name):
        raise ShellError(f"${node.name}: cannot assign in this way")
    access.assign(sh, node.name, text, access.Subscript(node.subscript) if node.subscript else None)
    return text if node.subscript else access.read_text(sh, node.name) or ""


def _slice(node: Parameter, inner: WordCompiler) -> Expansion:
    assert node.operand
    fetch = _fetch(node)
    offset = inner.arithmetic(node.operand)
    length = inner.arithmetic(node.second) if node.second else None
    whole_array = _is_whole_array(node)
    kind = access.Starred if "*" in (node.name, node.subscript and node.subscript.text) else list

    def expand(sh: Scope) -> str | list[str]:
        array = _variable(sh, node.name) if whole_array else None
        value = array if isinstance(array, str | Indexed) else fetch(sh)
        if value is None:
            return unbound(sh, node)
        try:
            start, count = offset.evaluate(sh), length.evaluate(sh) if length else None
        except ArithmeticFailure as error:
            raise ArithmeticFailure(f"{label(node)}: {error}") from None
        if isinstance(value, str):
            return _substring(sh, value, start, count, node.second)
        # Positions count from 1 in the arguments, where `$0` comes first, and in an associative array.
        first = 1 if node.name in "@*" or isinstance(array, Associative) else 0
        end = value.end if isinstance(value, Indexed) else len(value) + first
        if start < 0:
            start += end
        if not 0 <= start < end + (node.name in "@*"):
            return kind()
        if count is not None and count < 0:
            raise _negative_length(node.second)
        if isinstance(value, Indexed):
            return kind(value.values(start, count))
        if node.name in "@*" and not start:
            value = [sh.special_parameter("0") or "", *value]
        start = max(start - first, 0)
        return kind(value[start : None if count is None else start + count])

    return expand


def _substring(sh: Scope, text: str, start: int, count: int | None, written: Word | None) -> str:
    if not text.isascii() and sh.is_bytewise():
        text = access.to_single_bytes(text)
    if start < 0:
        start += len(text)
    if not 0 <= start <= len(text):
        return ""
    end = len(text) if count is None else start + count if count >= 0 else len(text) + count
    if end < start:
        raise _negative_length(written)
    return text[start:end]


def _negative_length(written: Word | None) -> ShellError:
    return ShellError(f"{written.text if written else ''}: substring expression < 0")
