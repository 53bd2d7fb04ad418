"""The exceptions that carry `exit`, `return`, `break` and `continue`."""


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
