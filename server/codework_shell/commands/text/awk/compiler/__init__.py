"""Compiles an awk program to one Python function, whose variables are the program's.

Calling it gives three tables of inner functions: the sections, a setter for each variable that the
command line may assign, and the program's functions. The names that it uses come from the `Machine`.

Kinds are inferred by compiling again until no variable's kind has widened.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Mapping, Sequence
from types import CodeType
from typing import NamedTuple

from codework_shell.errors import LimitExceeded

from ..syntax import nodes as n
from .needs import Needs
from .statements import Block, Statements
from .templates import located
from .variables import Kind, Slot, Variables

FILE_NAME = "<awk>"
MAX_PASSES = 6


class Compiled(NamedTuple):
    code: CodeType
    names: Mapping[str, object]
    """The patterns and constants that the code names."""
    fields_needed: int
    """The last field that the program can read, or -1 for any."""


def compile_program(program: n.Program, text: str, assigned: frozenset[str], encoding: str) -> Compiled:
    variables, needs = Variables(program, assigned), Needs(program)
    if "IGNORECASE" in assigned:
        variables.find("", "IGNORECASE")
    newlines = [found.start() for found in re.finditer("\n", text)]
    for passes in range(MAX_PASSES + 1):
        if passes == MAX_PASSES:
            for slot in variables.all():
                slot.kind = Kind.ANY
        compiler = _Compiler(program, variables, needs, encoding)
        module = compiler.module(newlines)
        if not compiler.widened:
            break
    try:
        code = compile(module, FILE_NAME, "exec")
    except SyntaxError:
        raise LimitExceeded("nesting depth limit exceeded (18 loops and switches)") from None
    function = next(constant for constant in code.co_consts if isinstance(constant, CodeType))
    return Compiled(function, compiler.patterns, needs.last_field)


class _Compiler(Statements):
    def module(self, newlines: list[int]) -> ast.Module:
        self.newlines, self.flags, self.continuations = newlines, [], []
        self._definitions: Block = []
        sections = {
            name: self._section(body) for name, body in self.program.sections.items() if name != "main"
        }
        if self.program.sections.keys() - {"BEGIN"}:
            sections["main"] = self._define("rules", ["records", "quickest"], self._rules)
        functions = {name: self._function(name) for name in self.program.functions}
        setters = {
            name: self._setter(name, slot)
            for name, slot in self.variables.globals.items()
            if slot.kind is Kind.ANY and not self.is_builtin(n.Variable(name))
        }
        body = self.block("line = ''\nfields = []\ncut = splitter.split\ndepth = 0")
        for slot in self.variables.globals.values():
            body += self.block("A = B", slot.identifier, self._initial(slot))
        for flag in self.flags:
            body += self.block("A = False", flag)
        tables = [self._table(names) for names in (sections, setters, functions)]
        return ast.Module(
            self.block("def program():\n A\n return (B,)", body + self._definitions, tables), []
        )

    def _table(self, identifiers: dict[str, str]) -> ast.expr:
        pairs = [self.py("(A, B)", self.literal(key), name) for key, name in identifiers.items()]
        return self.py("dict([A])", pairs)

    def _initial(self, slot: Slot) -> ast.expr:
        if slot.is_array:
            return self.py("new_array(A)", self.literal(slot.kind is Kind.INPUT))
        return self.unassigned(slot)

    def _define(
        self, name: str, parameters: list[str], build: Callable[[], Block], defaults: Sequence[ast.expr] = ()
    ) -> str:
        self.shared = {"line", "fields", "cut"}
        body = build()
        (definition,) = self.block("def name():\n A", [located(ast.Nonlocal(sorted(self.shared)), 1), *body])
        assert isinstance(definition, ast.FunctionDef)
        definition.name = name
        definition.args.args = [located(ast.arg(parameter), 1) for parameter in parameters]
        definition.args.defaults = list(defaults)
        self._definitions.append(definition)
        return name

    def _section(self, body: n.Block) -> str:
        return self._define(f"section{len(self._definitions)}", [], lambda: self.statements(body))

    def _rules(self) -> Block:
        """Takes a batch of records, and the quickest way to split them."""
        needs, start = self.needs, []
        if needs.has_slow_rules:
            start += self.block("tick()")
        for counter in ("NR", "FNR"):
            if counter in self.variables.globals:
                start += self.block(f"settings.{counter} += 1")
        if needs.reads_fields:
            start += self.block("fields = cut(line)" if needs.splits_always else "fields = None")
        self.in_rules = True
        body = self.statements(self.program.sections.get("main", []))
        self.in_rules = False
        return self.block(
            "cut = quickest\nfor line in records:\n A\n try:\n  B\n except _Next:\n  pass", start, body
        )

    def _function(self, name: str) -> str:
        slots, result = self.variables.parameters[name].values(), self.variables.results[name]

        def build() -> Block:
            body = self.block("tick()\nif depth > MAX_CALL_DEPTH:\n _too_deep()")
            for slot in slots:
                if slot.is_array:
                    body += self.block("if A is None:\n A = B", slot.identifier, self._initial(slot))
            self.function = name
            body += self.statements(self.program.functions[name].body)
            self.function = ""
            return body + self.block("return A", self.unassigned(result))

        defaults = [self.literal(None) if slot.is_array else self.unassigned(slot) for slot in slots]
        return self._define(
            result.identifier, ["depth", *(slot.identifier for slot in slots)], build, defaults
        )

    def _setter(self, name: str, slot: Slot) -> str:
        def build() -> Block:
            return self.effect(self.place(n.Variable(name)).store(self.code(Kind.ANY, "value")))

        return self._define(f"set_{slot.identifier}", ["value"], build)
