"""`while`, `until`, both forms of `for`, and `select`."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from codework_shell.builtins.registry import find_builtin, run_builtin
from codework_shell.expand import access, fields, words
from codework_shell.expand.arithmetic import Expression
from codework_shell.expand.errors import ArithmeticFailure, AssignmentError
from codework_shell.expand.operators import plain_integer
from codework_shell.expand.variables import REFERENCE
from codework_shell.interp import conditions
from codework_shell.process import traps
from codework_shell.process.control import LeaveLoop
from codework_shell.process.state import Compile, Run, State
from codework_shell.process.tracing import trace
from codework_shell.runtime import tick
from codework_shell.syntax import nodes
from codework_shell.syntax.printer import format_head
from codework_shell.syntax.words import is_name


def _resumes(sh: State, jump: LeaveLoop) -> bool:
    """Whether the loop goes on. A jump for an outer loop is passed to it."""
    if jump.levels > 1:
        jump.levels -= 1
        raise jump
    sh.status = jump.status
    return jump.resumes


def _counted(loop: Run) -> Run:
    def run(sh: State) -> int:
        sh.loops += 1
        try:
            status = sh.status = loop(sh)
        finally:
            sh.loops -= 1
        return status

    return run


def compile_while(node: nodes.While, compile_command: Compile) -> Run:
    condition, body = compile_command(node.condition), compile_command(node.body)
    until = node.until

    def loop(sh: State) -> int:
        status = 0
        while True:
            tick()
            try:
                sh.tested += 1
                try:
                    if (not condition(sh)) == until:
                        return status
                finally:
                    sh.tested -= 1
                status = body(sh)
            except LeaveLoop as jump:
                status = jump.status
                if not _resumes(sh, jump):
                    return status

    return _counted(loop)


def compile_for(node: nodes.For, compile_command: Compile) -> Run:
    name, body = node.name, compile_command(node.body)
    expand: Callable[[State], list[str]]
    expand = (lambda sh: sh.args) if node.words is None else fields.compile_fields(node.words)

    def loop(sh: State) -> int:
        sh.command = node
        if not is_name(name):
            sh.warn(f"`{name}': not a valid identifier")
            return 1
        items, variables, status = expand(sh), sh.vars, 0
        for item in _selections(sh, items) if node.keyword == "select" and items else items:
            tick()
            if sh.watched or name in variables.guarded:
                if not _bind(sh, node, item):
                    return 1
            else:
                variables.values[name] = item
            try:
                status = body(sh)
            except LeaveLoop as jump:
                status = jump.status
                if not _resumes(sh, jump):
                    return status
        return 1 if node.keyword == "select" and items else status

    return _counted(loop)


def _bind(sh: State, node: nodes.For, item: str) -> bool:
    if sh.watched:
        traps.before_command(sh, node)
        trace(sh, format_head(node))
    try:
        if sh.vars.flags.get(node.name, 0) & REFERENCE:
            access.point_reference(sh, node.name, item)
        else:
            access.assign(sh, node.name, item)
    except AssignmentError as error:
        error.reported(sh)
        return False
    return True


def _print_menu(sh: State, items: list[str]) -> None:
    """In as many columns as fit, unless that makes a single row."""
    digits = len(str(len(items)))
    width = max(map(len, items)) + digits + 4
    columns = max((plain_integer(access.read_text(sh, "COLUMNS")) or 80) // width, 1)
    rows = -(-len(items) // columns) if columns < len(items) else len(items)
    for row in range(rows):
        line = ""
        for column, index in enumerate(range(row, len(items), rows)):
            tick()
            start, end = len(line.expandtabs()), column * width
            line += "\t" * (end // 8 - start // 8) + " " * (end % 8 if end // 8 > start // 8 else end - start)
            line += f"{index + 1:{digits if column else len(str(rows))}}) {items[index]}"
        sh.write_error(line + "\n")


def _selections(sh: State, items: list[str]) -> Iterator[str]:
    """The answers to the menu of `select`, until its input ends."""
    read, echo = find_builtin("read"), find_builtin("echo")
    assert read and echo
    reply = ""
    while True:
        if not reply:
            _print_menu(sh, items)
        prompt = access.read_text(sh, "PS3")
        sh.write_error("#? " if prompt is None else prompt)
        if run_builtin(sh, read, []):
            run_builtin(sh, echo, [])
            return
        if reply := access.read_text(sh, "REPLY") or "":
            number = plain_integer(reply.strip()) or 0
            yield items[number - 1] if 0 < number <= len(items) else ""


def compile_arithmetic_for(node: nodes.ArithmeticFor, compile_command: Compile) -> Run:
    always = nodes.Word([nodes.Literal("1")], "1")
    start, condition, step = (
        words.compile_arithmetic(word if word.text.strip() else always)
        for word in (node.start, node.condition, node.step)
    )
    body = compile_command(node.body)

    def evaluate(sh: State, expression: Expression) -> int | None:
        sh.command = node
        try:
            if sh.watched:
                return conditions.evaluate_watched(sh, node, expression, str.lstrip)
            return expression.evaluate(sh)
        except ArithmeticFailure as error:
            error.reported(sh, "((: ")
            return None

    def loop(sh: State) -> int:
        status = 0
        if evaluate(sh, start) is None:
            return 1
        while holds := evaluate(sh, condition):
            tick()
            try:
                status = body(sh)
            except LeaveLoop as jump:
                status = jump.status
                if not _resumes(sh, jump):
                    return status
            if evaluate(sh, step) is None:
                return 1
        return 1 if holds is None else status

    return _counted(loop)
