"""The processes of one sandbox, whichever exec started them, and the signals that they are sent."""

from __future__ import annotations

import secrets
from collections.abc import Iterable
from time import time
from typing import Protocol

from .errors import SIGKILL, Signalled
from .runtime import Task, current, notice
from .signals import HARMLESS, SIGNALS

_STOPPING = frozenset({"STOP", "TSTP", "TTIN", "TTOU"})


class Killed(Signalled):
    """A signal for one process. Those inside it that share its task unwind too, and pass it on."""

    def __init__(self, number: int, victim: Process) -> None:
        super().__init__(number)
        self.victim = victim


class Trapper(Protocol):
    """A shell, which may have traps."""

    traps: dict[str, str]
    task: Task | None

    def receive(self, signal: str) -> None: ...


class Process:
    """A shell, a subshell or a program. `exec` and its kin change what it runs, and keep its pid."""

    __slots__ = ("_pid", "argv", "parent", "script", "shell", "started", "table", "task")

    def __init__(
        self, table: ProcessTable, parent: Process | None, argv: list[str], task: Task | None = None
    ) -> None:
        self.table, self.parent, self.argv, self.task = table, parent, argv, task
        self.script = ""
        """The file with a `#!` line that it runs, which then names it."""
        self.shell: Trapper | None = None
        self.started = time()
        self._pid = 0
        table.living[self] = None

    @property
    def pid(self) -> int:
        """Given when it is first asked for, so that the numbers stay short."""
        if not self._pid:
            self.table.last_pid = self._pid = self.table.last_pid + 1
        return self._pid

    @property
    def parent_pid(self) -> int:
        return self.parent.pid if self.parent and self.parent in self.table.living else 1

    @property
    def name(self) -> str:
        """Linux keeps 15 characters of it."""
        return (self.script or self.argv[0]).rpartition("/")[2][:15]

    def lineage(self) -> list[Process]:
        """Itself and its ancestors. The last is the shell of an exec, which leads its group."""
        found = [self]
        while parent := found[-1].parent:
            found.append(parent)
        return found

    def end(self) -> None:
        self.table.living.pop(self, None)
        self.shell = self.task = None

    def _runner(self) -> Task | None:
        return self.shell.task if self.shell else self.task

    def _signal(self, number: int) -> None:
        name, task = SIGNALS[number], self._runner()
        if self.shell and name in self.shell.traps and number not in (0, SIGKILL):
            self.shell.receive(name)
        elif name in _STOPPING:
            notice(f"kill: SIG{name} has no effect: jobs of the virtual shell cannot be stopped")
        elif name not in HARMLESS and task:
            if task is current():
                raise Killed(number, self)
            # A task holds one signal, and the end of an outer process ends this one too.
            if not (isinstance(task.pending, Killed) and task.pending.victim in self.lineage()):
                task.interrupt(Killed(number, self))


def send_signal(processes: Iterable[Process], number: int) -> None:
    """Those in the sender's own task come last, since it may not outlive their signal."""
    for process in sorted(processes, key=lambda process: process._runner() is current()):
        process._signal(number)


class ProcessTable:
    __slots__ = ("last_pid", "living")

    def __init__(self) -> None:
        # A pid file can come from a snapshot, or from before a restart. From a random start it finds no job.
        self.last_pid = 1000 + secrets.randbelow(3_000_000)
        self.living: dict[Process, None] = {}
        """Oldest first."""

    def find(self, pid: int) -> Process | None:
        return next((process for process in self.living if process._pid == pid), None) if pid else None

    def group(self, pid: int) -> list[Process]:
        """A process, even one that has ended, and all that it started."""
        return [process for process in self.living if any(kin._pid == pid for kin in process.lineage())]
