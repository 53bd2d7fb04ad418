"""Compiles a command of any kind, and holds the small kinds: lists, `if`, `case` and definitions."""

from __future__ import annotations

import re

from codework_shell.builtins.registry import SPECIAL
from codework_shell.expand import words
from codework_shell.expand.variables import READONLY
from codework_shell.interp import conditions, loops, pipelines, redirects, simple, subshells
from codework_shell.process import traps
from codework_shell.process.state import Function, Run, State
from codework_shell.process.tracing import trace
from codework_shell.runtime import tick
from codework_shell.syntax import nodes
from codework_shell.syntax.printer import format_head, format_test

_BAD_NAME = re.compile(r"""[$'"\\`]""")


def compile_command(node: nodes.Command) -> Run:
    tick()
    match node:
        case nodes.Simple():
            run = simple.compile_simple(node)
            texts = [word.text for word in node.words] + [r.target.text for r in node.redirects]
            return _closing_substitutions(run, "".join(texts + [item.text for item in node.assignments]))
        case nodes.Sequence(commands):
            return _sequence(commands)
        case nodes.Pipeline():
            return pipelines.compile_pipeline(node, compile_command)
        case nodes.AndOr():
            return _and_or(node)
        case nodes.Group(body):
            return compile_command(body)
        case nodes.Subshell():
            return subshells.compile_subshell(node, compile_command)
        case nodes.Redirected(command, targets):
            run = redirects.compile_redirected(node, targets, compile_command(command))
            return _closing_substitutions(run, "".join([redirect.target.text for redirect in targets]))
        case nodes.If():
            return _if(node)
        case nodes.While():
            return loops.compile_while(node, compile_command)
        case nodes.For():
            return _closing_substitutions(loops.compile_for(node, compile_command), format_head(node))
        case nodes.ArithmeticFor():
            return loops.compile_arithmetic_for(node, compile_command)
        case nodes.Case():
            return _closing_substitutions(_case(node), node.subject.text)
        case nodes.Arithmetic():
            return conditions.compile_arithmetic(node)
        case nodes.Conditional():
            return _closing_substitutions(conditions.compile_conditional(node), format_test(node.test))
        case nodes.FunctionDefinition():
            return _definition(node)
        case nodes.Background():
            return subshells.compile_background(node, compile_command)
        case nodes.Coprocess():
            return subshells.compile_coprocess(node, compile_command)


def _closing_substitutions(body: Run, text: str) -> Run:
    """A process substitution is open until the end of the command whose words hold it."""
    if "<(" not in text and ">(" not in text:
        return body

    def run(sh: State) -> int:
        fds = sh.substitution_fds
        outer = len(fds)
        try:
            return body(sh)
        finally:
            while len(fds) > outer:
                redirects.install(sh, fds.pop(), None)

    return run


def _sequence(commands: list[nodes.Command]) -> Run:
    steps = [compile_command(command) for command in commands]

    def short(sh: State) -> int:
        status = 0
        for step in steps:
            status = step(sh)
        return status

    def long(sh: State) -> int:
        status = 0
        for step in steps:
            tick()
            status = step(sh)
        return status

    is_flat = all(isinstance(command, nodes.Simple | nodes.Arithmetic) for command in commands)
    return short if len(steps) <= 8 and is_flat else long


def _and_or(node: nodes.AndOr) -> Run:
    first = compile_command(node.first)
    *middle, (last_wants_success, last) = [
        (op == "&&", compile_command(command)) for op, command in node.rest
    ]

    def run(sh: State) -> int:
        sh.tested += 1
        try:
            status = first(sh)
            for wants_success, step in middle:
                tick()
                if wants_success == (not status):
                    status = step(sh)
        finally:
            sh.tested -= 1
        return last(sh) if last_wants_success == (not status) else status

    return run


def _if(node: nodes.If) -> Run:
    branches = [(compile_command(condition), compile_command(body)) for condition, body in node.branches]
    otherwise = compile_command(node.otherwise) if node.otherwise else None

    def run(sh: State) -> int:
        for condition, body in branches:
            sh.tested += 1
            try:
                status = condition(sh)
            finally:
                sh.tested -= 1
            if not status:
                return body(sh)
            tick()
        if otherwise:
            return otherwise(sh)
        sh.status = 0
        return 0

    return run


def _case(node: nodes.Case) -> Run:
    expand = words.compile_text(node.subject)
    clauses = [
        (
            [words.compile_matcher(word) for word in clause.patterns],
            compile_command(clause.body),
            clause.terminator,
        )
        for clause in node.clauses
    ]

    def run(sh: State) -> int:
        if sh.watched:
            traps.before_command(sh, node)
            trace(sh, format_head(node))
        sh.command = node
        subject, status, falling = expand(sh), 0, False
        for matchers, body, terminator in clauses:
            if not falling:
                for matcher in matchers:
                    tick()
                    if matcher(sh).matches(subject):
                        break
                else:
                    continue
            status = body(sh)
            if terminator == ";;":
                break
            falling = terminator == ";&"
            tick()
        sh.status = status
        return status

    return run


def _definition(node: nodes.FunctionDefinition) -> Run:
    name, body = node.name.text, compile_command(node.body)

    def define(sh: State) -> int:
        sh.command = node
        old = sh.functions.get(name)
        flags = old.flags if old else 0
        if name in SPECIAL and "posix" in sh.options:
            sh.warn(f"`{name}': is a special builtin")
            sh.exit(2)
        if _BAD_NAME.search(name) or flags & READONLY:
            sh.warn(f"{name}: readonly function" if old else f"`{name}': not a valid identifier")
            sh.status = 1
        else:
            file = sh.call[1] if sh.call else "environment" if sh.invocation == "c" else "main"
            sh.functions[name] = Function(name, body, node, file, flags)
            sh.status = 0
        return sh.status

    return define
