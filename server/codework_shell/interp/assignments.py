"""Assignments: as commands, in front of commands, and as arguments of `declare` and its kin."""

from __future__ import annotations

from collections.abc import Callable

from codework_shell.expand import access, compound, fields, words
from codework_shell.expand.arithmetic import Expression
from codework_shell.expand.braces import has_braces
from codework_shell.expand.compound import ArrayArgument
from codework_shell.expand.errors import AssignmentError
from codework_shell.expand.lazy import lazily
from codework_shell.expand.scope import Text
from codework_shell.expand.variables import EXPORT, READONLY
from codework_shell.process import traps
from codework_shell.process.state import Run, State
from codework_shell.process.tracing import trace
from codework_shell.syntax import nodes
from codework_shell.syntax.printer import format_assignment
from codework_shell.syntax.quoting import quote_if_needed
from codework_shell.syntax.words import is_name

Assign = Callable[[State], None]
_Locals = list[tuple[str, Text | None]]


def traced_argument(sh: State, word: str) -> str:
    """`set -x` shows an array on a line of its own, and only its name in the command."""
    if not isinstance(word, ArrayArgument):
        return word
    trace(sh, word)
    return word.partition("=")[0].removesuffix("+")


def _head(node: nodes.Assignment) -> str:
    subscript = f"[{node.subscript.text}]" if node.subscript else ""
    return f"{node.name}{subscript}{'+=' if node.append else '='}"


def _trace_value(sh: State, node: nodes.Assignment, value: str) -> None:
    trace(sh, _head(node) + (quote_if_needed(value) if value else ""))


def compile_assignment(node: nodes.Assignment) -> Assign:
    if isinstance(node.value, list):
        return _array_assignment(node, compound.compile_elements(node.value))
    expand = words.compile_assigned(node.value)
    subscript = access.Subscript(node.subscript) if node.subscript else None

    def assign(sh: State) -> None:
        value = expand(sh)
        if sh.watched:
            _trace_value(sh, node, value)
        access.assign(sh, node.name, value, subscript, node.append)

    return assign


def _array_assignment(node: nodes.Assignment, elements: compound.Elements) -> Assign:
    def assign(sh: State) -> None:
        if node.subscript:
            raise AssignmentError(f"{node.name}[{node.subscript.text}]: cannot assign list to array member")
        if sh.watched:
            trace(sh, format_assignment(node))
        compound.assign_array(
            sh, node.name, elements(sh, compound.is_associative(sh, node.name)), node.append
        )

    return assign


def compile_temporary(node: nodes.Assignment) -> Assign:
    """An assignment in front of a command. It binds the name in the frame that the caller has pushed."""
    word = node.value
    if isinstance(word, list):
        word = fields.reparsed(format_assignment(node).removeprefix(_head(node)))
    expand = words.compile_assigned(word)

    def assign(sh: State) -> None:
        if node.subscript:
            sh.warn(f"`{node.name}[{node.subscript.text}]': not a valid identifier")
            return
        value, variables, name = expand(sh), sh.vars, node.name
        if sh.watched:
            _trace_value(sh, node, value)
        if name in variables.flags:
            name = (access.resolve(sh, name) or access.Target(name)).name
            if variables.flags.get(name, 0) & READONLY:
                sh.warn(f"{name}: readonly variable")
                return
        if node.append:
            value = (access.read_text(sh, name) or "") + value
        variables.frames[-1].setdefault(name, variables.binding(name))
        variables.values[name], variables.flags[name] = value, EXPORT

    return assign


def compile_argument(word: nodes.Word) -> fields.Compiled:
    """An argument of a command. One that declares a variable is neither split nor globbed."""
    node = word.assignment
    if node is None:
        return fields.compile_word(word)
    if isinstance(node.value, list):
        argument = ArrayArgument(format_assignment(node))
        argument.elements = compound.compile_elements(node.value)
        return argument
    if has_braces(node.value):
        return lazily(lambda: fields.compile_fields([fields.reparsed(word.text)]))
    expand, head = words.compile_assigned(node.value), _head(node)
    return (lambda sh: head + expand(sh),)


def plain_value(node: nodes.Assignment) -> nodes.Word | None:
    return None if node.subscript or node.append or isinstance(node.value, list) else node.value


def compile_plain_assignment(command: nodes.Simple, general: Run) -> Run | None:
    """The fast path of `name=value`."""
    node = command.assignments[0]
    name, word = node.name, plain_value(node)
    if len(command.assignments) > 1:
        return None
    if word is None:
        return _lone_assignment(command, compile_assignment(node), general)
    runs_commands = "`" in word.text or "$(" in word.text.replace("$((", "")
    if len(word.parts) == 1 and isinstance(word.parts[0], nodes.ArithmeticExpansion) and not runs_commands:
        return _number_assignment(command, name, words.compile_arithmetic(word.parts[0].expression), general)
    expand = words.compile_assigned(word)

    def run(sh: State) -> int:
        variables = sh.vars
        if sh.watched or name in variables.guarded:
            return general(sh)
        sh.command, sh.substituted = command, False
        variables.values[name] = expand(sh)
        sh.last_argument = ""
        if sh.substituted:
            return traps.finish(sh, sh.status)
        sh.status = sh.pipe_status = 0
        return 0

    return run


def _lone_assignment(command: nodes.Simple, assign: Assign, general: Run) -> Run:
    def run(sh: State) -> int:
        if sh.watched:
            return general(sh)
        sh.command, sh.substituted = command, False
        assign(sh)
        sh.last_argument = ""
        return traps.finish(sh, sh.status * sh.substituted)

    return run


def _number_assignment(command: nodes.Simple, name: str, expression: Expression, general: Run) -> Run:
    def run(sh: State) -> int:
        variables = sh.vars
        if sh.watched or name in variables.guarded:
            return general(sh)
        sh.command = command
        variables.values[name] = expression.evaluate(sh)
        sh.status = sh.pipe_status = 0
        sh.last_argument = ""
        return 0

    return run


def compile_plain_locals(command: nodes.Simple, general: Run) -> Run | None:
    """The fast path of `local name=value name...`."""
    declared: _Locals = []
    for word in command.words[1:]:
        node = word.assignment
        if node is None and is_name(word.text):
            declared.append((word.text, None))
        elif node and (value := plain_value(node)) and not has_braces(value):
            declared.append((node.name, words.compile_assigned(value)))
        else:
            return None
    if len(declared) != 1:
        return _several_locals(command, declared, general) if declared else None
    name, expand = declared[0]

    def run(sh: State) -> int:
        variables = sh.vars
        frames, values = variables.frames, variables.values
        if sh.watched or name in variables.guarded or "local" in sh.functions:
            return general(sh)
        if not frames or type(frame := frames[-1]) is not dict or name in frame:
            return general(sh)
        sh.command = command
        value = expand(sh) if expand else None
        frame[name] = (values[name], 0) if name in values else None
        values[name] = value
        sh.status = sh.pipe_status = 0
        return 0

    return run


def _several_locals(command: nodes.Simple, declared: _Locals, general: Run) -> Run:
    names = [name for name, _ in declared]

    def run(sh: State) -> int:
        variables = sh.vars
        frames = variables.frames
        if sh.watched or "local" in sh.functions or not frames or type(frames[-1]) is not dict:
            return general(sh)
        for name in names:
            if name in variables.guarded or name in frames[-1]:
                return general(sh)
        sh.command = command
        for name, value in [(name, expand(sh) if expand else None) for name, expand in declared]:
            frames[-1].setdefault(name, variables.binding(name))
            variables.values[name] = value
        sh.status = sh.pipe_status = 0
        return 0

    return run
