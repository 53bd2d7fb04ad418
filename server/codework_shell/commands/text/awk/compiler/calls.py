"""Calls of built-in functions, and of the program's own."""

from __future__ import annotations

import ast

from ..library.arithmetic import FUNCTIONS
from ..library.printf import plain_conversions
from ..syntax import nodes as n
from .emitter import Code
from .operators import Operators
from .variables import NUMERIC, Kind, Slot

_SIGNATURES: dict[str, tuple[Kind, str, str]] = {
    "asort": (Kind.INT, "machine.ordering.sort(depth, False, A)", "AAs"),
    "asorti": (Kind.INT, "machine.ordering.sort(depth, True, A)", "AAs"),
    "close": (Kind.INT, "files.close(A)", "ss"),
    "fflush": (Kind.INT, "files.flush(A)", "s"),
    "gensub": (Kind.STRING, "gensub(settings, A)", "rsxs"),
    "index": (Kind.INT, "index(settings, A)", "ss"),
    "isarray": (Kind.BOOL, "isinstance(A, dict)", "x"),
    "match": (Kind.INT, "match(settings, A)", "srA"),
    "mktime": (Kind.FLOAT, "mktime(settings, A)", "sb"),
    "patsplit": (Kind.INT, "patsplit(A)", "sara"),
    "rand": (Kind.FLOAT, "machine.chance.rand()", ""),
    "split": (Kind.INT, "split(settings, A)", "safa"),
    "srand": (Kind.FLOAT, "machine.chance.srand(A)", "i"),
    "strftime": (Kind.STRING, "strftime(settings, A)", "sib"),
    "substr": (Kind.STRING, "substr(A)", "sii"),
    "system": (Kind.INT, "files.system(A)", "s"),
    "systime": (Kind.FLOAT, "systime()", ""),
    "tolower": (Kind.STRING, "change_case(A, False)", "s"),
    "toupper": (Kind.STRING, "change_case(A, True)", "s"),
    "typeof": (Kind.STRING, "type_name(A)", "x"),
}
"""The kind of each result, the call, and a letter for each argument: see `_argument`."""

_DEFAULT_ARGUMENTS: dict[tuple[str, int], n.Expression] = {
    ("gensub", 3): n.RECORD,
    ("gsub", 2): n.RECORD,
    ("length", 0): n.RECORD,
    ("patsplit", 2): n.Variable("FPAT"),
    ("split", 2): n.Variable("FS"),
    ("sub", 2): n.RECORD,
}


class Calls(Operators):
    def builtin(self, node: n.Builtin) -> Code:
        name, arguments = node.name, node.arguments
        if default := _DEFAULT_ARGUMENTS.get((name, len(arguments))):
            arguments = [*arguments, default]
        if name in FUNCTIONS:
            return self._math(name, [self.number(self.value(argument)) for argument in arguments])
        match name:
            case "length":
                return self._length(arguments[0])
            case "sprintf":
                return self.sprintf(arguments)
            case "sub" | "gsub":
                return self._substitute(arguments, name == "gsub")
            case "strtonum":
                value = self.value(arguments[0])
                if value.kind in NUMERIC:
                    return self.fraction(value)
                template = "(parse_constant(T) if isinstance(T := A, str) else to_number(T))"
                return self.code(Kind.FLOAT, template, value)
        kind, template, letters = _SIGNATURES[name]
        return self.code(kind, template, list(map(self._argument, letters, arguments)))

    def _argument(self, letter: str, node: n.Expression) -> ast.expr:
        match letter:
            case "a" | "A":  # An array that gets strings, or anything.
                array, slot = self.array(node)
                self.widen(slot, Kind.INPUT if letter == "a" else Kind.ANY)
                return array.node
            case "b":
                return self.truth(self.value(node))
            case "f":  # A field separator.
                return (self.pattern(node) if isinstance(node, n.Regex) else self.text_of(node)).node
            case "i":
                return self.integer(self.value(node)).node
            case "r":
                return self.pattern(node).node
            case "s":
                return self.text_of(node).node
        return self.anything(node).node

    def _math(self, name: str, numbers: list[Code]) -> Code:
        if name in ("log", "sqrt"):
            return self.code(Kind.FLOAT, "machine.checked_math(A, B)", self.literal(name), numbers[0])
        return self.code(Kind.FLOAT, "A(B)", f"math_{name}", [number.node for number in numbers])

    def _length(self, node: n.Expression) -> Code:
        value = self.anything(node) if isinstance(node, n.Variable | n.Element) else self.value(node)
        if value.kind is Kind.ANY:
            return self.code(Kind.INT, "length(settings, A)", value)
        return self.code(Kind.INT, "len(A)", self.string(value))

    def sprintf(self, arguments: list[n.Expression]) -> Code:
        before = self.concatenations
        layout = self.text_of(arguments[0])
        values = [self.value(argument) for argument in arguments[1:]]
        letters = plain_conversions(layout.constant) if isinstance(layout.constant, str) else None
        if letters is None or len(letters) != len(values) or self.concatenations > before:
            stored = [self.stored(value).node for value in values]
            return self.code(Kind.STRING, "sprintf(text, A, (B,))", layout, stored)
        self.concatenations += 1
        converted = [
            (self.string(value) if letter == "s" else self.number(value)).node
            for letter, value in zip(letters, values, strict=True)
        ]
        return self.code(Kind.STRING, "plain_sprintf(A, (B,))", layout, converted)

    def _substitute(self, arguments: list[n.Expression], everywhere: bool) -> Code:
        pattern, replacement, target = arguments
        while isinstance(target, n.Group) and len(target.items) == 1:
            target = target.items[0]
        steps: list[Code] = []
        place = self.place(target, steps) if isinstance(target, n.Target) else None
        text = self.string(place.load) if place else self.text_of(target)
        given = (self.pattern(pattern), self.text_of(replacement), text, self.literal(everywhere))
        result = self.keep(self.code(Kind.ANY, "substitute(A, B, C, D)", *given), steps)
        count = self.code(Kind.INT, "A[1]", result)
        if place:
            stored = place.store(self.code(Kind.INPUT, "boxed(A[0])", result))
            statements = self.block("if A:\n B", count, self.effect(stored))
            steps.append(Code(self.py("A and B", count, stored), Kind.ANY, statements))
        return self.sequence(steps, count)

    def call(self, node: n.Call) -> Code:
        name = node.function
        if isinstance(name, n.Variable):
            values = [self.anything(argument).node for argument in node.arguments]
            return self.code(Kind.ANY, "machine.call(A, depth, B)", self.text_of(name), values)
        if name not in self.program.functions:
            return self.fatal(f"function `{name}' not defined")
        parameters, result = self.variables.parameters[name], self.variables.results[name]
        if len(node.arguments) > len(parameters):
            return self.fatal(f"function `{name}' called with more arguments than declared")
        values = list(map(self._pass, node.arguments, parameters.values()))
        return self.code(result.kind or Kind.INT, "A(depth + 1, B)", result.identifier, values)

    def _pass(self, node: n.Expression, parameter: Slot) -> ast.expr:
        if parameter.is_array and isinstance(node, n.Variable) and not self.slot(node).as_array:
            return self.py("as_array(A, B)", self.anything(node), self.literal(parameter.label))
        if parameter.is_array:
            return self.array(node)[0].node
        value = self.anything(node)
        self.widen(parameter, value.kind)
        return value.node
