"""Makes the first shell of an exec or a session, and gives it this package as its interpreter."""

from __future__ import annotations

from collections.abc import Mapping

from codework_shell.expand.tilde import DEFAULT_HOME
from codework_shell.fs import Files, Tree
from codework_shell.interp import compiler, programs, simple, substitutions
from codework_shell.process.startup import DEFAULT_PATH, new_shell
from codework_shell.process.state import Family, State
from codework_shell.process_table import Process, ProcessTable
from codework_shell.stat import USER


class _Interpreter:
    compile_command = staticmethod(compiler.compile_command)
    compile_substitution = staticmethod(substitutions.compile_substitution)
    dispatch = staticmethod(simple.dispatch)
    run_program = staticmethod(programs.run_program)


_INTERPRETER = _Interpreter()


def new_state(tree: Tree, env: Mapping[str, str], processes: ProcessTable) -> State:
    defaults = {"HOME": DEFAULT_HOME, "PATH": DEFAULT_PATH, "USER": USER}
    # The script is no part of its command line, or `pkill -f` would always find the shell that runs it.
    process = Process(processes, None, ["bash"])
    sh = new_shell(Files(tree), {**defaults, **env}, Family(_INTERPRETER), process, 0)
    # It is in the table only while it runs an exec.
    process.end()
    return sh
