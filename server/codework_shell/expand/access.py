"""Reads and writes variables, through namerefs, subscripts and attributes."""

from __future__ import annotations

import functools
import re
from typing import NamedTuple

from codework_shell.expand.arithmetic_syntax import wrap
from codework_shell.expand.arrays import Array, Associative, Indexed
from codework_shell.expand.errors import ArithmeticFailure, AssignmentError, TopLevelError
from codework_shell.expand.scope import Arithmetic, Scope, Text
from codework_shell.expand.sizes import check_length
from codework_shell.expand.variables import (
    ASSOCIATIVE,
    CAPITAL,
    EXPORT,
    INDEXED,
    INTEGER,
    LOWER,
    READONLY,
    REFERENCE,
    UPPER,
    Dynamic,
    Reference,
)
from codework_shell.runtime import tick
from codework_shell.slices import by_slices
from codework_shell.syntax.nodes import Quoted, Word
from codework_shell.syntax.parser import inner_parser
from codework_shell.syntax.scanner import ParseError
from codework_shell.syntax.words import is_name
from codework_shell.text import encode
from codework_shell.tuning import cache_size

_MAX_REFERENCES = 8
_ARRAYS = (Indexed, Associative)
_ELEMENT = re.compile(r"([A-Za-z_][A-Za-z0-9_]*)\[(.+)\]", re.S)


class Starred(list[str]):
    """The words of `$*` or `${a[*]}`, which double quotes join into one."""


class Subscript:
    """What is between brackets: text for an associative array, and arithmetic for any other."""

    __slots__ = ("_arithmetic", "is_every", "key", "text", "word")

    def __init__(self, word: Word) -> None:
        self.word, self.text = word, word.text
        self.is_every = word.text in ("@", "*")
        # Each reading is compiled at its first use: only the array's kind says which is wanted.
        self.key: Text = self._first_key
        self._arithmetic: Arithmetic | None = None

    def _first_key(self, sh: Scope) -> str:
        self.key = sh.word_compiler.text(self.word)
        return self.key(sh)

    def index(self, sh: Scope) -> int:
        if self._arithmetic is None:
            word = self.word
            # Arithmetic keeps single quotes, which make it an error.
            if "'" in word.text and any(isinstance(part, Quoted) for part in word.parts):
                word = Word([Quoted(word.text)], word.text)
            self._arithmetic = sh.word_compiler.arithmetic(word)
        try:
            return self._arithmetic.evaluate(sh)
        except ArithmeticFailure as error:
            raise TopLevelError(str(error)) from None


class Target(NamedTuple):
    name: str
    subscript: Subscript | None = None


def parse_subscript(text: str) -> Subscript:
    return (_cached_subscript if len(text) < 200 else _parse_subscript)(text)


def _parse_subscript(text: str) -> Subscript:
    try:
        return Subscript(inner_parser(text).whole_word())
    except ParseError:
        return Subscript(Word([Quoted(text)], text))


_cached_subscript = functools.lru_cache(cache_size(512))(_parse_subscript)


def parse_target(text: str) -> Target | None:
    """`name` or `name[subscript]`, as a builtin or a nameref is given it."""
    if is_name(text):
        return Target(text)
    found = _ELEMENT.fullmatch(text)
    return Target(found[1], parse_subscript(found[2])) if found else None


def resolve(sh: Scope, name: str, subscript: Subscript | None = None) -> Target | None:
    """Follows namerefs. None, after a warning, if they go round in a circle."""
    values, start = sh.vars.values, name
    for _ in range(_MAX_REFERENCES):
        value = values.get(name)
        if type(value) is not Reference:
            return Target(name, subscript)
        target = parse_target(value.target)
        if target is None or (target.subscript and subscript):
            return None
        name, subscript = target.name, target.subscript or subscript
    sh.warn(f"warning: {start}: circular name reference")
    return None


def whole(sh: Scope, name: str) -> str | Array | None:
    """The value of a name that is already resolved."""
    value = sh.vars.values.get(name)
    if isinstance(value, int):
        return str(value)
    if isinstance(value, Dynamic):
        return value.read(sh)
    return value.target if isinstance(value, Reference) else value


def read(sh: Scope, name: str, subscript: Subscript | None = None) -> str | list[str] | None:
    """A variable or an element; a list for the subscripts `@` and `*`; None if it is unset."""
    tick()
    if type(sh.vars.values.get(name)) is Reference:
        target = resolve(sh, name, subscript)
        if target is None:
            return [] if subscript and subscript.text == "@" else None
        name, subscript = target
    if subscript is not None and not subscript.is_every:
        position = locate(sh, name, subscript)
        if position is None:
            sh.warn(f"{name}: bad array subscript")
            return None
        return element(sh, name, position)
    value = whole(sh, name)
    if subscript is None:
        return value if value is None or isinstance(value, str) else value.first()
    items = [] if value is None else [value] if isinstance(value, str) else value.values()
    return items if subscript.text == "@" else Starred(items)


def read_text(sh: Scope, name: str) -> str | None:
    value = sh.vars.values.get(name)
    if value is None or type(value) is str:
        return value
    found = read(sh, name)
    return " ".join(found) if isinstance(found, list) else found


def locate(sh: Scope, name: str, subscript: Subscript) -> int | str | None:
    """The key or the index that a subscript names in a resolved variable. None if it can name none."""
    if sh.vars.flags.get(name, 0) & ASSOCIATIVE:
        return subscript.key(sh) or None
    index = subscript.index(sh)
    return index if index >= 0 else from_start(sh, name, index)


def from_start(sh: Scope, name: str, index: int) -> int | None:
    if index < 0 and isinstance(array := whole(sh, name), Indexed):
        index += array.end
    return index if index >= 0 else None


def element(sh: Scope, name: str, position: int | str) -> str | None:
    value = sh.vars.values.get(name)
    if type(value) is Associative and type(position) is str:
        return value.get(position)
    if not isinstance(value, _ARRAYS):
        value = whole(sh, name)
    if isinstance(value, Indexed):
        return value.get(int(position))
    if isinstance(value, Associative):
        return value.get(str(position))
    return value if position == 0 else None


def is_set(sh: Scope, text: str) -> bool:
    """`test -v`."""
    if text.isascii() and text.isdigit():
        return len(text) < 10 and int(text) <= sh.count_args()
    target = parse_target(text)
    if target is None:
        return False
    name, subscript = target
    if subscript and subscript.is_every and sh.vars.flags.get(name, 0) & ASSOCIATIVE:
        return element(sh, name, subscript.text) is not None
    return read(sh, name, subscript) not in (None, [])


# Writing


def check_writable(sh: Scope, name: str) -> int:
    """Returns the flags of a resolved variable."""
    flags = sh.vars.flags.get(name, 0)
    if flags & READONLY:
        raise AssignmentError(f"{name}: readonly variable")
    return flags


def resolve_for_writing(sh: Scope, name: str, subscript: Subscript | None = None) -> Target:
    target = resolve(sh, name, subscript)
    if target is None:
        raise AssignmentError(f"{name}: cannot assign through the reference to {whole(sh, name)}")
    return target


def assign(
    sh: Scope, name: str, value: str, subscript: Subscript | None = None, append: bool = False
) -> None:
    """Any assignment of one value."""
    variables = sh.vars
    if type(variables.values.get(name)) is Reference:
        name, subscript = resolve_for_writing(sh, name, subscript)
    flags = check_writable(sh, name)
    current = variables.values.get(name)
    if subscript is not None:
        every = subscript.is_every and not flags & ASSOCIATIVE
        position = None if every or not subscript.text else locate(sh, name, subscript)
        if position is None:
            raise AssignmentError(f"{name}[{subscript.text}]: bad array subscript")
        assign_element(sh, name, position, value, append)
    elif isinstance(current, Dynamic):
        if current.write:
            current.write(sh, _converted(sh, flags, None, value))
    elif flags & (INDEXED | ASSOCIATIVE):
        assign_element(sh, name, 0, value, append)
    elif append and type(current) is str and not flags and "allexport" not in sh.options:
        check_length(len(current) + len(value))
        # With no other reference to it, CPython grows a string in place.
        variables.values[name] = None
        current += value
        variables.values[name] = current
    elif flags & REFERENCE:
        point_reference(sh, name, value)
    else:
        variables.values[name] = _converted(sh, flags, read_text(sh, name) if append else None, value)
        if "allexport" in sh.options:
            variables.flags[name] = flags | EXPORT


def assign_element(sh: Scope, name: str, position: int | str, value: str, append: bool = False) -> None:
    flags = check_writable(sh, name)
    if append or flags & ~(INDEXED | ASSOCIATIVE):
        value = _converted(sh, flags, element(sh, name, position) if append else None, value)
    array = writable_array(sh, name)
    if isinstance(array, Indexed):
        array.set(int(position), value)
    else:
        array.set(str(position), value)


def point_reference(sh: Scope, name: str, target: str) -> None:
    if parse_target(target) is None:
        raise AssignmentError(f"`{target}': not a valid identifier")
    sh.vars.values[name] = Reference(target)


def writable_array(sh: Scope, name: str) -> Array:
    """A resolved variable as an array of this shell's own. A scalar becomes its first element."""
    variables = sh.vars
    value = variables.values.get(name)
    if isinstance(value, _ARRAYS):
        if value.owner is not variables.owner:
            value = variables.values[name] = value.copy(variables.owner)
        return value
    flags = variables.flags.get(name, 0) & ~REFERENCE
    if isinstance(value, Dynamic):
        return Associative() if flags & ASSOCIATIVE else Indexed()
    scalar = [str(value)] if isinstance(value, str | int) else []
    array: Array
    if flags & ASSOCIATIVE:
        array = Associative(dict(zip("0", scalar, strict=False)), variables.owner)
    else:
        array = Indexed(scalar, variables.owner)
        flags |= INDEXED
    variables.bind(name, (array, flags))
    return array


def _converted(sh: Scope, flags: int, start: str | None, value: str) -> str:
    """A value as the attributes make it, after appending it to `start`."""
    if flags & INTEGER:
        try:
            return str(wrap(sh.evaluate(start or "") + sh.evaluate(value)))
        except ArithmeticFailure as error:
            raise TopLevelError(str(error)) from None
    if start:
        check_length(len(start) + len(value))
        value = start + value
    if flags & (LOWER | UPPER):
        return to_lower(value) if flags & LOWER else to_upper(value)
    return to_upper(value[:1]) + to_lower(value[1:]) if flags & CAPITAL else value


def to_single_bytes(text: str) -> str:
    """With one character for each byte, as in the C locale."""
    return by_slices(lambda part: encode(part).decode("ascii", "surrogateescape"), text)


def to_lower(text: str) -> str:
    return by_slices(str.lower, text)


def to_upper(text: str) -> str:
    """Unlike `str.upper`, it leaves `ß` alone."""
    return by_slices(lambda part: part.replace("ß", "\0").upper().replace("\0", "ß"), text)
