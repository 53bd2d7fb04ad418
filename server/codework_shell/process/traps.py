"""Traps and emulated signals, and what happens when a command fails."""

from __future__ import annotations

from codework_shell.errors import SIGKILL
from codework_shell.process import scripts
from codework_shell.process.control import Exit
from codework_shell.process.state import Located, State, Trapped
from codework_shell.signals import SIGNALS
from codework_shell.syntax import nodes


def catch_signal(sh: State, number: int) -> bool:
    """For a signal to the shell's group, as from `timeout`. A program that is running gets it first."""
    name = SIGNALS[number]
    if number == SIGKILL or name not in sh.traps or (sh.in_program and sh.traps[name]):
        return False
    sh.receive(name)
    return True


def run_trap(sh: State, name: str) -> int:
    """Runs a trap if it is set and not running already. It leaves `$?` as it was."""
    action = sh.traps.get(name)
    outer = sh.trapped
    if not action or (outer and name in outer.names):
        return 0
    saved = sh.status, sh.pipe_status, sh.last_argument
    sh.trapped = Trapped(
        outer.command if outer else sh.command, sh.status, (name, *(outer.names if outer else ()))
    )
    try:
        line = sh.command.line if name in ("ERR", "DEBUG", "RETURN") else 1
        status = scripts.evaluate(sh, action, "exit trap" if name == "EXIT" else "trap", line)
    finally:
        sh.trapped = outer
    sh.status, sh.pipe_status, sh.last_argument = saved
    return status


def run_pending(sh: State) -> None:
    while sh.pending_signals:
        run_trap(sh, sh.pending_signals.pop(0))
    sh.refresh()


def before_command(sh: State, command: Located) -> None:
    """Runs pending signal traps and the `DEBUG` trap. Call it before a command if the shell is `watched`."""
    if sh.pending_signals:
        run_pending(sh)
    sh.command = command
    if "DEBUG" in sh.traps:
        run_trap(sh, "DEBUG")


def finish(sh: State, status: int) -> int:
    """Records the status of a command that `set -e` and the `ERR` trap apply to."""
    sh.status = sh.pipe_status = status
    if status and not sh.tested:
        failed(sh)
    return status


def failed(sh: State) -> None:
    negated = sh.negated
    if sh.command is (negated.command if isinstance(negated, nodes.Redirected) else negated):
        return
    run_trap(sh, "ERR")
    if "errexit" in sh.options:
        raise Exit(sh.status)
