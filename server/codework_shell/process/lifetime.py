"""The life of a shell or subshell: how it ends, its exit trap, and running it as a task."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from codework_shell.errors import BUG_STATUS, BUGS, SIGKILL, SIGPIPE, Aborted, Signalled, report_bug
from codework_shell.expand.errors import FatalError, ShellError
from codework_shell.process import scripts, traps
from codework_shell.process.control import Exit, LeaveLoop, Return
from codework_shell.process.state import Run, State
from codework_shell.process_table import Killed
from codework_shell.runtime import Task, current, notice, spawn, tick
from codework_shell.signals import SIGNALS

Prepared = tuple[Callable[[], int], Callable[[], None]]
"""A process yet to start: a function that runs it, and one that closes its descriptors instead."""


def run_process(sh: State, body: Run) -> int:
    """Runs a process to its end in the current task, and closes it."""
    sh.task = task = current()
    outer_catch, task.catch_signal = task.catch_signal, None
    try:
        if task.execution.aborted:
            raise Aborted
        tick()
        status = _until_exit(sh, body)
        return run_exit_trap(sh, status) if sh.traps else status
    except Signalled as signal:
        if signal.number != SIGKILL:
            _clean_up(sh, signal)
        # Any other signal is for a process around this one, or for the whole task.
        if sh.runs_as(signal.victim) if isinstance(signal, Killed) else signal.number == SIGPIPE:
            return 128 + signal.number
        raise
    finally:
        task.catch_signal = outer_catch
        sh.close()


def _clean_up(sh: State, signal: Signalled) -> None:
    """A signal from a command such as `timeout` has unwound the process by now. Its traps still run."""

    def run_signal_trap(sh: State) -> int:
        return 0 if isinstance(signal, Killed) else traps.run_trap(sh, SIGNALS.get(signal.number, ""))

    try:
        run_exit_trap(sh, _until_exit(sh, run_signal_trap))
    except Signalled:
        pass


def _until_exit(sh: State, body: Run) -> int:
    try:
        status = body(sh)
        if sh.pending_signals:
            traps.run_pending(sh)
        return status
    except (Exit, Return, LeaveLoop, scripts.Unparsable) as jump:
        return jump.status
    except ShellError as error:
        error.reported(sh)
        is_command_string = sh.invocation == "c" and not sh.shell
        return (
            127 if isinstance(error, FatalError) and is_command_string and "errexit" not in sh.options else 1
        )
    except BUGS as error:
        notice(message := report_bug(error))
        sh.warn(message)
        return BUG_STATUS


def run_exit_trap(sh: State, status: int) -> int:
    """Returns the status with which the process ends."""

    def run(sh: State) -> int:
        traps.run_trap(sh, "EXIT")
        return status

    sh.status = status
    try:
        return _until_exit(sh, run)
    finally:
        sh.traps.pop("EXIT", None)


def start_process(sh: State, body: Run) -> Task:
    sh.task = task = start_task((partial(run_process, sh, body), sh.close))
    return task


def start_task(process: Prepared) -> Task:
    """Runs a process in a task of its own. A limit that it breaks stops the whole exec."""
    body, abandon = process

    def run() -> int:
        execution = current().execution
        try:
            return body()
        except Signalled as signal:
            return 128 + signal.number
        except Exception as error:
            execution.abort(error)
            raise

    try:
        return spawn(run)
    except BaseException:
        abandon()
        raise
