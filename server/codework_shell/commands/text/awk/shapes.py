"""Shares compiled code between programs that differ only in their constants.

A loop around `awk "BEGIN { print $n * 2 }"` gives a new program each time, and compiling one takes many
times as long as running it. So once a constant has been seen to vary, the program is compiled with a name
in its place. The constants that stay the same remain the compiler's to optimise.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache

from codework_shell.tuning import cache_size

from .compiler import Compiled, compile_program
from .library.values import parse_constant
from .syntax import nodes as n
from .syntax.parser import parse
from .syntax.scanner import unescape

_MOST_SHAPES = cache_size(64)
_CONSTANT = re.compile(
    r"""(?=["0-9/])
        ( " (?: [ !#-\[\]-~] | \\["\\nt] )* "
        | (?<![\w.$]) [0-9]+ (?:\.[0-9]+)? (?![\w.])
        | (?: ^ | (?<=[~(!,&|{};]) | (?<=[~(!,&|{};][ ]) ) / [\w ^$.:,=@-]+ / )""",
    re.VERBOSE | re.ASCII,
)
"""What looks like a constant and cannot be malformed. Whether it is one, only the parser can say."""


@dataclass(slots=True)
class _Shape:
    constants: list[str]
    """As the first program of this shape spelt them."""
    fixed: list[int]
    """The places of those that have not varied."""
    compiled: Compiled
    refused: bool = False
    """Whether something varied that only looked like a constant, as a number in a comment does."""


_shapes: dict[object, _Shape] = {}


class Outline:
    """A program's text, taken apart into its constants and what lies between them."""

    def __init__(self, text: str, assigned: frozenset[str], encoding: str) -> None:
        self._text, self._assigned, self._encoding = text, assigned, encoding
        self._pieces = _CONSTANT.split(text)
        self._constants = self._pieces[1::2]
        self._values: list[str | float] = []
        key: list[object] = [assigned, encoding, *self._pieces[::2]]
        for constant in self._constants:
            value = _value(constant)
            self._values.append(value)
            # Zero is a kind of its own, as dividing by it is an error in the program's text.
            key.append(constant[0] if isinstance(value, str) else value and type(value))
        self._key = tuple(key)

    def recall(self) -> Compiled | None:
        """The code of an earlier program, with this one's constants, if that will do."""
        shape = _shapes.get(self._key)
        if shape is None:
            return None
        for place in shape.fixed:
            if shape.constants[place] != self._constants[place]:
                return None
        code, names, fields_needed = shape.compiled
        return Compiled(code, {**names, "given": self._values}, fields_needed)

    def compile(self, program: n.Program) -> Compiled:
        """`program` is the text as parsed, with no warning or `@include`, which `recall` would skip."""
        shape = _shapes.get(self._key)
        if shape and not shape.refused and self._generalise(shape) and (compiled := self.recall()):
            return compiled
        compiled = compile_program(program, self._text, self._assigned, self._encoding)
        if shape is None:
            if len(_shapes) >= _MOST_SHAPES:
                del _shapes[next(iter(_shapes))]
            _shapes[self._key] = _Shape(self._constants, list(range(len(self._constants))), compiled)
        return compiled

    def _generalise(self, shape: _Shape) -> bool:
        fixed = [place for place in shape.fixed if shape.constants[place] == self._constants[place]]
        given, offset, stays = {}, 0, set(fixed)
        for place, constant in enumerate(self._constants):
            offset += len(self._pieces[2 * place])
            if place not in stays:
                given[offset, offset + len(constant)] = n.Given(place, type(self._values[place]))
            offset += len(constant)
        program = parse(self._text, given)
        shape.refused = bool(given)
        if not given:
            # Another sandbox may change the shape while this compiles, so both parts change together.
            compiled = compile_program(program, self._text, self._assigned, self._encoding)
            shape.compiled, shape.fixed = compiled, fixed
        return not given


@lru_cache(cache_size(64))
def _value(constant: str) -> str | float:
    if constant[0] in '"/':
        return unescape(constant[1:-1], _no_warning) if "\\" in constant else constant[1:-1]
    number = parse_constant(constant) if constant[0] == "0" else float(constant)
    return int(number) if number < 2**31 and number.is_integer() else number


def _no_warning(message: str) -> None:
    raise AssertionError(message)
