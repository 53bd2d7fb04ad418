"""Compiles any expression."""

from __future__ import annotations

import ast

from codework_shell.text import encode

from ..errors import ProgramError
from ..syntax import nodes as n
from .calls import Calls
from .emitter import Code
from .variables import Kind, common_kind

_KINDS = {int: Kind.INT, float: Kind.FLOAT, str: Kind.STRING}


class Expressions(Calls):
    def value(self, node: n.Expression) -> Code:
        match node:
            case n.Number(number):
                if abs(number) < 2**31 and number == int(number):
                    return Code(self.literal(int(number)), Kind.INT)
                return Code(self.literal(number), Kind.FLOAT)
            case n.String(text):
                return Code(self.literal(encode(text).decode(self.encoding, "surrogateescape")), Kind.STRING)
            case n.Given(place, kind):
                return Code(self.py("given[A]", self.literal(place)), _KINDS[kind], given=True)
            case n.Regex(source, True):
                return self.code(Kind.INPUT, "TypedRegex(A)", self.literal(source))
            case n.Regex():
                return self.matches(self.record(), node)
            case n.Variable() | n.Field() | n.Element():
                return self.place(node).load
            case n.Group([item]):
                return self.value(item)
            case n.Contains(element):
                return self.code(Kind.BOOL, "A in B", self.key(element), self.array(element.array)[0])
            case n.Unary():
                return self._unary(node)
            case n.Binary():
                return self.binary(node)
            case n.Concatenation(parts):
                return self.join(parts)
            case n.Conditional():
                return self._conditional(node)
            case n.Assignment():
                return self.assignment(node)
            case n.Builtin():
                return self.builtin(node)
            case n.Call():
                return self.call(node)
            case n.Getline():
                return self._getline(node)
        raise ProgramError("syntax error", self.offset, pointed=True)

    def test(self, node: n.Expression) -> ast.expr:
        return self.truth(self.value(node))

    def _unary(self, node: n.Unary) -> Code:
        if node.operator == "!":
            return self.code(Kind.BOOL, "not A", self.test(node.operand))
        number = self.number(self.value(node.operand))
        if node.operator == "-" and isinstance(number.constant, int | float):
            return Code(self.literal(-number.constant), number.kind)
        return self.code(number.kind, "-A" if node.operator == "-" else "+A", number)

    def _conditional(self, node: n.Conditional) -> Code:
        test, then, otherwise = self.test(node.test), self.value(node.then), self.value(node.otherwise)
        if then.kind is not otherwise.kind:
            then, otherwise = self.stored(then), self.stored(otherwise)
        return self.code(common_kind(then.kind, otherwise.kind), "B if A else C", test, then, otherwise)

    def _getline(self, node: n.Getline) -> Code:
        if node.source:
            read = self.py("files.read(A, B)", self.literal(node.mode), self.text_of(node.source))
        else:
            read = self.py("machine.input.read()")
        name = self.temporary()
        stored = self.place(node.target or n.RECORD).store(self.code(Kind.INPUT, "A", name))
        return self.code(Kind.INT, "A if (A := B).__class__ is int else (C, 1)[1]", name, read, stored)
