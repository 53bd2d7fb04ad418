"""Reads and writes variables, elements and fields.

The record is in two variables of the compiled program. `line` is None after a field has changed,
and `fields` is None until one is read, unless every record is split at once, by `cut`.
"""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ..errors import ProgramError
from ..library.settings import ARRAYS, COUNTS, TEXTS
from ..syntax import nodes as n
from .emitter import Code, Emitter
from .variables import Kind, Slot

_CHANGE_SPLITTING = ("FS", "FPAT", "FIELDWIDTHS", "RS", "IGNORECASE")


class Place(NamedTuple):
    load: Code
    store: Callable[[Code], Code]
    """Takes a value in its stored form."""


class Places(Emitter):
    def place(self, target: n.Target, steps: list[Code] | None = None) -> Place:
        """With `steps`, which it adds to, the place can be both loaded and stored."""

        def kept(code: Code) -> Code:
            return code if steps is None else self.keep(code, steps)

        if isinstance(target, n.Field):
            index = kept(self.integer(self.value(target.index)))
            return Place(self._field(index), partial(self._store_field, index))
        if isinstance(target, n.Element):
            array, slot = self.array(target.array)
            array = array if isinstance(array.node, ast.Name) else kept(array)
            key = kept(self.key(target))
            load = self.code(slot.kind or Kind.INT, "A[B]", array, key)
            if self.variables.has_subarrays:
                load = self.code(load.kind, "scalar(A)", load)
            return Place(load, partial(self._store_element, slot, array, key))
        if self.is_builtin(target) and target.name not in ARRAYS:
            return Place(self._builtin_variable(target.name), partial(self._store_builtin, target.name))
        slot = self.slot(target)
        load = self.code(slot.kind or Kind.INT, "A", self._identifier(target))
        if slot.as_array:
            load = self.code(Kind.ANY, "scalar(A, B)", load, self.literal(slot.label))
        return Place(load, partial(self._store_variable, slot, load))

    def fatal(self, message: str) -> Code:
        return self.code(Kind.ANY, "_fatal(A)", self.literal(message))

    # Variables

    def is_builtin(self, variable: n.Variable) -> bool:
        name = variable.name
        special = name == "NF" or name in TEXTS or name in COUNTS or name in ARRAYS
        return special and not self.variables.find(self.function, name).is_parameter

    def slot(self, variable: n.Variable) -> Slot:
        slot = self.variables.find(self.function, variable.name)
        if not slot.is_parameter:
            if variable.name in self.program.functions:
                message = f"error: function `{variable.name}' called with space between name and `(',"
                raise ProgramError(f"{message}\nor used as a variable or an array", self.offset)
            self.shared.add(slot.identifier)
        return slot

    def _identifier(self, variable: n.Variable) -> ast.expr:
        if variable.name in ARRAYS and self.is_builtin(variable):
            return self.py(f"settings.{ARRAYS[ARRAYS.index(variable.name)]}")
        return self.py("A", self.slot(variable).identifier)

    def anything(self, node: n.Expression) -> Code:
        """A stored value, or an array."""
        if isinstance(node, n.Variable) and self.slot(node).as_array:
            return Code(self._identifier(node), Kind.ANY)
        if isinstance(node, n.Element) and self.variables.has_subarrays:
            return self.code(Kind.ANY, "A[B]", self.array(node.array)[0], self.key(node))
        return self.stored(self.value(node))

    def _store_variable(self, slot: Slot, load: Code, value: Code) -> Code:
        self.widen(slot, value.kind)
        return self.sequence([load] if slot.as_array else [], self.bind(slot.identifier, value))

    def _builtin_variable(self, name: str) -> Code:
        if name == "NF":
            return self.code(Kind.INT, "len(A)", self.fields())
        if name == "RT":
            return self.code(Kind.INPUT, "machine.terminator()")
        code = self.code(Kind.INT if name in COUNTS else Kind.STRING, "settings.name")
        assert isinstance(code.node, ast.Attribute)
        code.node.attr = name
        return code

    def _store_builtin(self, name: str, value: Code) -> Code:
        steps: list[Code] = []
        value = self.keep(value, steps)
        if name == "NF":
            steps.append(self.code(Kind.ANY, "resize(A, to_integer(B))", self.fields(), value))
            steps.append(self.bind("line", self.code(Kind.ANY, "(None if fields else '')")))
            return self.sequence(steps, value)
        # The current record keeps the separators with which it was read or changed.
        if name == "OFS":
            steps.append(self.record())
        elif name in _CHANGE_SPLITTING and self.needs.reads_fields:
            steps.append(self.fields())
        steps.append(self.code(Kind.ANY, "machine.set_builtin(A, B)", self.literal(name), value))
        if name in _CHANGE_SPLITTING:
            steps.append(self.bind("cut", self.code(Kind.ANY, "splitter.split")))
        return self.sequence(steps, value)

    # Arrays

    def array(self, node: n.Expression) -> tuple[Code, Slot]:
        """The array, and the slot that has the kind of its elements."""
        unknown = Slot("", "", kind=Kind.ANY)
        if isinstance(node, n.Element):
            parent, slot = self.array(node.array)
            self.widen(slot, Kind.ANY)
            return self.code(Kind.ANY, "subarray(A, B)", parent, self.key(node)), unknown
        if not isinstance(node, n.Variable) or (self.is_builtin(node) and node.name not in ARRAYS):
            return self.fatal("attempt to use a scalar value as array"), unknown
        slot = self.slot(node)
        if slot.is_array or self.is_builtin(node):
            return Code(self._identifier(node), Kind.ANY), slot
        self.widen(slot, Kind.ANY)
        return self.code(Kind.ANY, "(A := as_array(A, B))", slot.identifier, self.literal(slot.label)), slot

    def key(self, element: n.Element) -> Code:
        return self.join(element.subscripts, "settings.SUBSEP")

    def _store_element(self, slot: Slot, array: Code, key: Code, value: Code) -> Code:
        self.widen(slot, value.kind)
        arguments = (value, array, key)
        if self.variables.has_subarrays:
            return self.code(value.kind, "store_scalar(A, B, C)", *arguments)
        return Code(self.py("store(A, B, C)", *arguments), value.kind, self.block("B[C] = A", *arguments))

    # The record

    def record(self) -> Code:
        rebuilt = "((line := boxed(joined(settings.OFS, fields))) if line is None else line)"
        return self.code(Kind.INPUT, rebuilt if self.needs.changes_fields else "line")

    def fields(self) -> Code:
        return self.code(
            Kind.ANY, "fields" if self.needs.splits_always else "(fields or (fields := cut(line)))"
        )

    def _field(self, index: Code) -> Code:
        number = index.constant
        if number == 0:
            return self.record()
        if isinstance(number, int) and number > 0:
            template = "(fields[B] if len(A) > B else '')"
            return self.code(Kind.INPUT, template, self.fields(), self.literal(number - 1))
        template = "(fields[T - 1] if 0 < (T := A) <= len(B) else field_at(B, T) if T else C)"
        return self.code(Kind.INPUT, template, index, self.fields(), self.record())

    def _store_field(self, index: Code, value: Code) -> Code:
        steps: list[Code] = []
        value = self.keep(value, steps)
        text = value if value.kind is Kind.INPUT else self.code(Kind.INPUT, "settings.field_text(A)", value)
        index = self.keep(index, steps)
        whole = [self.bind("line", text)]
        if self.needs.reads_fields:
            whole.append(self.bind("cut", self.code(Kind.ANY, "splitter.split")))
            whole.append(
                self.bind("fields", self.code(Kind.ANY, "cut(line)" if self.needs.splits_always else "None"))
            )
        part = [
            self.code(Kind.ANY, "set_field(A, B, C)", self.fields(), index, text),
            self.bind("line", self.code(Kind.ANY, "None")),
        ]
        if index.constant is not None:
            steps += part if index.constant else whole
        else:
            steps.append(
                self.code(
                    Kind.ANY, "([B] if A else [C])", index, *([c.node for c in way] for way in (part, whole))
                )
            )
        return self.sequence(steps, value)
