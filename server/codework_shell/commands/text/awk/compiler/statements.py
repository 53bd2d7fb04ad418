"""Compiles statements and rules."""

from __future__ import annotations

import ast
from bisect import bisect_left
from collections.abc import Callable

from ..syntax import nodes as n
from .emitter import Code
from .expressions import Expressions
from .variables import Kind

Block = list[ast.stmt]


class Statements(Expressions):
    newlines: list[int]
    """The offset of each in the program's text."""
    flags: list[str]
    """A variable of the program for each range pattern."""
    continuations: list[Callable[[], Block]]
    """For each of Python's loops around the current statement, how to do awk's `continue`."""
    in_rules = False

    def statements(self, body: n.Block) -> Block:
        return [made for statement in body for made in self._statement(statement)] or self.block("pass")

    def _statement(self, node: n.Statement) -> Block:
        self.offset, self.line = node.offset, bisect_left(self.newlines, node.offset) + 1
        self.temporaries = 0
        match node:
            case n.Evaluate(expression):
                return self.effect(self.value(expression))
            case n.Print():
                return self._print(node)
            case n.If(test, then, otherwise):
                template = "if A:\n B\nelse:\n C"
                return self.block(
                    template, self.test(test), self.statements(then), self.statements(otherwise)
                )
            case n.Loop():
                return self._loop(node)
            case n.ForIn():
                return self._for_in(node)
            case n.Switch():
                return self._switch(node)
            case n.Jump():
                return self._jump(node)
            case n.Delete(n.Element(array) as element):
                return self.block("A.pop(B, None)", self.array(array)[0], self.key(element))
            case n.Delete(target):
                return self.block("A.clear()", self.array(target)[0])
        assert isinstance(node, n.Rule)
        return self._rule(node)

    def _rule(self, rule: n.Rule) -> Block:
        if rule.pattern is None:
            return self.statements(rule.body)
        if rule.until is None:
            return self.block("if A:\n B", self.test(rule.pattern), self.statements(rule.body))
        flag = f"in_range{len(self.flags)}"
        self.flags.append(flag)
        self.shared.add(flag)
        tests = self.test(rule.pattern), self.test(rule.until)
        return self.block("if A or B:\n A = not C\n D", flag, *tests, self.statements(rule.body))

    def _print(self, node: n.Print) -> Block:
        arguments = node.arguments or [n.RECORD]
        if node.formatted:
            text = self.sprintf(arguments)
        else:
            text = self.code(
                Kind.STRING, "A + settings.ORS", self.join(arguments, "settings.OFS", for_output=True)
            )
        if node.destination is None:
            return self.block("write(A)", text)
        return self.block(
            "files.write(A, B, C)", text, self.literal(node.mode), self.text_of(node.destination)
        )

    def _inside(self, continuation: Callable[[], Block], body: n.Block) -> Block:
        self.continuations.append(continuation)
        compiled = self.statements(body)
        self.continuations.pop()
        return compiled

    def _loop(self, node: n.Loop) -> Block:
        """If the body has a `continue`, the step comes at the top, from the second round on."""
        leave = self.block("if not A:\n break", self.test(node.test)) if node.test else []
        step = self.effect(self.value(node.step)) if node.step else []
        before, after = ([], leave) if node.tests_last else (leave, step)
        continues = any(
            isinstance(item, n.Jump) and item.keyword == "continue" for item in n.walk(*node.body)
        )
        again = f"again{len(self.continuations)}"
        body = self._inside(lambda: self.block("continue"), node.body)
        if not (continues and after):
            return self.block("while True:\n tick()\n A", before + body + after)
        return self.block(
            "A = False\nwhile True:\n tick()\n if A:\n  B\n A = True\n C", again, after, before + body
        )

    def _for_in(self, node: n.ForIn) -> Block:
        array = self.array(node.array)[0]
        assign = self.effect(self.place(node.variable).store(self.code(Kind.ANY, "key")))
        body = self._inside(lambda: self.block("continue"), node.body)
        return self.block("for key in machine.ordering.keys(A, depth):\n tick()\n B", array, assign + body)

    def _switch(self, node: n.Switch) -> Block:
        """The cases are in a loop of one round, which `break` leaves."""
        chosen, resume = (f"{name}{len(self.continuations)}" for name in ("chosen", "resume"))
        steps: list[Code] = []
        subject = self.keep(self.value(node.subject), steps)
        labels = [case.label for case in node.cases]
        choice = self.block(
            "A = B", chosen, self.literal(labels.index(None) if None in labels else len(labels))
        )
        for index, label in reversed(list(enumerate(labels))):
            if isinstance(label, n.Regex):
                found = self.matches(self.string(subject), label)
            elif label:
                found = self.comparison("==", subject, self.value(label))
            else:
                continue
            choice += self.block("if A:\n B = C", found, chosen, self.literal(index))
        cases: Block = []
        for index, case in enumerate(node.cases):
            body = self._inside(lambda: self.block("A = True\nbreak", resume), case.body)
            cases += self.block("if A <= B:\n C", chosen, self.literal(index), body)
        start = [statement for step in steps for statement in self.effect(step)] + choice
        after = self.block("if A:\n B", resume, self.continuations[-1]()) if self.continuations else []
        return start + self.block("A = False\nwhile True:\n B\n break", resume, cases) + after

    def _jump(self, node: n.Jump) -> Block:
        match node.keyword:
            case "break":
                return self.block("break")
            case "continue":
                return self.continuations[-1]()
            case "next":
                return self.block("continue" if self.in_rules and not self.continuations else "raise _Next")
            case "nextfile":
                return self.block("raise NextFile")
            case "exit" if node.value:
                return self.block("machine.status = A\nraise _Exit", self.integer(self.value(node.value)))
            case "exit":
                return self.block("raise _Exit")
        result = self.variables.results[self.function]
        if node.value is None:
            return self.block("return A", self.unassigned(result))
        value = self.stored(self.value(node.value))
        self.widen(result, value.kind)
        return self.block("return A", value)
