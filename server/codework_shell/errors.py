"""The ways in which a script is stopped."""

import logging
import re
import traceback

log = logging.getLogger(__name__)

BUGS = (
    ArithmeticError,
    AssertionError,
    AttributeError,
    LookupError,
    NameError,
    StopIteration,
    TypeError,
    ValueError,
    re.error,
)
"""What only a mistake in this package raises through a script. Other exceptions are its control flow."""
BUG_STATUS = 70
"""`EX_SOFTWARE`."""

SIGKILL = 9
SIGPIPE = 13
SIGTERM = 15


class LimitExceeded(Exception):
    """A script went past a limit. The message names the limit."""


class Signalled(BaseException):
    """Unwinds a task that an emulated signal ended. Its exit status is 128 plus the number."""

    def __init__(self, number: int) -> None:
        super().__init__(number)
        self.number = number


class Aborted(BaseException):
    """Unwinds every task of an exec that timed out, was cancelled or broke a limit. No trap runs."""


def report_bug(error: BaseException) -> str:
    """Logs where an unexpected exception arose, and returns what to tell the script's author.

    The log of an embedded daemon is its caller's terminal, so the traceback is only for debugging.
    """
    kind = type(error).__name__
    frames = [
        f"{frame.f_globals.get('__name__')}:{line}" for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    log.error("internal error in the virtual shell: %s at %s", kind, frames[-1] if frames else "?")
    log.debug("the internal error's traceback", exc_info=error)
    return f"internal error in the virtual shell ({kind}); please report it"
