"""The jumps of the language."""

from codework_shell.errors import Signalled


class Exit(Exception):
    def __init__(self, status: int) -> None:
        self.status = status


class Return(Exception):
    def __init__(self, status: int) -> None:
        self.status = status


class LeaveLoop(Exception):
    """`break`, or `continue` if it `resumes` the last of the loops that it leaves."""

    def __init__(self, levels: int, resumes: bool, status: int = 0) -> None:
        self.levels, self.resumes, self.status = levels, resumes, status


class Killed(Signalled):
    """A signal for one process. Subshells that share its task unwind too, and pass it on."""

    def __init__(self, number: int, victim: object) -> None:
        super().__init__(number)
        self.victim = victim
