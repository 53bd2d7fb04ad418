"""Simple commands: a general path that does everything, and fast paths for the usual shapes."""

from __future__ import annotations

from collections.abc import Callable

from codework_shell.builtins.registry import SPECIAL, find_builtin, run_builtin
from codework_shell.expand import fields
from codework_shell.expand.errors import ShellError
from codework_shell.expand.lazy import lazily
from codework_shell.expand.scope import Fields
from codework_shell.expand.variables import EXPORT, TemporaryFrame
from codework_shell.expand.words import constant_text
from codework_shell.interp import assignments, programs, redirects
from codework_shell.process import functions, traps
from codework_shell.process.control import Exit
from codework_shell.process.state import Run, State
from codework_shell.process.tracing import trace_words
from codework_shell.runtime import tick
from codework_shell.syntax import nodes
from codework_shell.tuning import FAST_PATHS


def compile_simple(node: nodes.Simple) -> Run:
    if not FAST_PATHS or node.redirects or not (node.assignments or node.words):
        return _general(node, _compile_words(node.words))
    general = lazily(lambda: _general(node, _compile_words(node.words)))
    if not node.words:
        return assignments.compile_plain_assignment(node, general) or _general(node, _compile_words([]))
    if node.assignments:
        return _split_read(node, general) or _general(node, _compile_words(node.words))
    name = fields.compile_word(node.words[0])
    if not isinstance(name, str):
        return _general(node, _compile_words(node.words))
    if name == "local" and (run := assignments.compile_plain_locals(node, general)):
        return run
    return _named(node, name, _compile_words(node.words[1:]), general)


def _compile_words(source: list[nodes.Word]) -> Fields:
    return fields.combine([assignments.compile_argument(word) for word in source])


def dispatch(sh: State, name: str, args: list[str], use_functions: bool = True) -> int:
    function = sh.functions.get(name) if use_functions else None
    if function and not (name in SPECIAL and "posix" in sh.options):
        return functions.call_function(sh, function, args)
    builtin = find_builtin(name)
    if builtin and not (sh.watched and name in sh.extras.disabled):
        return run_builtin(sh, builtin, args, special=use_functions)
    return programs.run_program(sh, name, args)


def _named(node: nodes.Simple, name: str, expand: Fields, general: Run) -> Run:
    """A constant name and arguments, and nothing else."""
    builtin = find_builtin(name)
    call_function = functions.call_function

    def run(sh: State) -> int:
        if sh.watched:
            return general(sh)
        sh.command = node
        args = expand(sh)
        last = args[-1] if args else name
        if name in sh.functions:
            status = dispatch(sh, name, args) if builtin else call_function(sh, sh.functions[name], args)
        elif builtin:
            status = run_builtin(sh, builtin, args)
        else:
            status = programs.run_program(sh, name, args)
        sh.last_argument = last
        sh.status = sh.pipe_status = status
        if status and not sh.tested:
            traps.failed(sh)
        return status

    return run


def _split_read(node: nodes.Simple, general: Run) -> Run | None:
    """`IFS=, read -r a b`, all of it constant, which heads so many loops."""
    assignment, read = node.assignments[0], find_builtin("read")
    if len(node.assignments) > 1 or assignment.name != "IFS" or node.words[0].text != "read":
        return None
    value = assignments.plain_value(assignment)
    separators = constant_text(value.parts) if value and "~" not in value.text else None
    args = [word for word in map(fields.compile_word, node.words[1:]) if isinstance(word, str)]
    if separators is None or len(args) + 1 != len(node.words) or read is None:
        return None

    def run(sh: State) -> int:
        variables = sh.vars
        values = variables.values
        if sh.watched or "IFS" in variables.flags or "IFS" not in values or "read" in sh.functions:
            return general(sh)
        sh.command = node
        variables.frames.append(TemporaryFrame(IFS=(values["IFS"], 0)))
        values["IFS"], variables.flags["IFS"] = separators, EXPORT
        try:
            status = run_builtin(sh, read, args.copy())
        finally:
            variables.pop_frame()
        sh.last_argument = args[-1] if args else "read"
        return traps.finish(sh, status)

    return run


def _general(node: nodes.Simple, expand: Fields) -> Run:
    permanent = lazily(lambda: _each([assignments.compile_assignment(a) for a in node.assignments]))
    temporary = lazily(lambda: _each([assignments.compile_temporary(a) for a in node.assignments]))
    execute = _redirecting(node) if node.redirects else _execute

    def run(sh: State) -> int:
        if sh.watched:
            if "noexec" in sh.options:
                return 0
            traps.before_command(sh, node)
        sh.command, sh.substituted = node, False
        argv = expand(sh)
        if not node.assignments:
            status = execute(sh, argv)
        elif not argv:
            permanent(sh)
            status = execute(sh, argv)
        else:
            sh.vars.frames.append(TemporaryFrame())
            try:
                temporary(sh)
                status = execute(sh, argv)
                if "posix" in sh.options and argv[0] in SPECIAL:
                    sh.vars.frames[-1].clear()
            finally:
                sh.vars.pop_frame()
        sh.last_argument = argv[-1] if argv else ""
        return traps.finish(sh, status)

    return run


def _execute(sh: State, argv: list[str], traces: bool = True) -> int:
    """With no command, the status is that of the last command substitution."""
    if sh.watched and traces:
        _trace(sh, argv)
    return dispatch(sh, argv[0], argv[1:]) if argv else sh.status * sh.substituted


def _trace(sh: State, argv: list[str]) -> None:
    if argv:
        trace_words(sh, [assignments.traced_argument(sh, word) for word in argv])


def _redirecting(node: nodes.Simple) -> Callable[[State, list[str]], int]:
    redirect = redirects.compile_redirects(node.redirects)

    def beneath_assignments(sh: State, saved: redirects.Saved) -> bool:
        """The words of a redirection do not see the assignments in front of the command."""
        sh.vars.exchange_frame()
        try:
            return redirect(sh, saved)
        finally:
            sh.vars.exchange_frame()

    def execute(sh: State, argv: list[str]) -> int:
        if sh.watched:
            _trace(sh, argv)
        saved: redirects.Saved = []
        try:
            if not (beneath_assignments if node.assignments and argv else redirect)(sh, saved):
                if argv and argv[0] in SPECIAL and "posix" in sh.options:
                    raise Exit(1)
                return 1
            status = _execute(sh, argv, traces=False)
            if sh.keeps_redirections and "exec" in argv[:2]:
                redirects.keep(saved)
            return status
        except ShellError as error:
            raise error.reported(sh) from None
        finally:
            sh.keeps_redirections = False
            redirects.restore(sh, saved)

    return execute


def _each(steps: list[assignments.Assign]) -> assignments.Assign:
    def run(sh: State) -> None:
        for step in steps:
            tick()
            step(sh)

    return steps[0] if len(steps) == 1 else run
