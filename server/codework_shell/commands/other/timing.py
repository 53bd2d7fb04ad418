"""sleep and timeout."""

import asyncio
import re

from codework_shell import runtime
from codework_shell.errors import SIGKILL, Signalled
from codework_shell.process_table import Killed
from codework_shell.signals import HARMLESS, SIGNALS, signal_number

from ..children import start
from ..context import Context, UsageError
from ..declare import command
from ..options import Arguments
from ..quoting import quote_value
from .launching import FAILED, launch

TIMED_OUT = 124

_DURATION = re.compile(
    r"\s*(\+?(?:(?:[0-9]++\.?+[0-9]*+|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|(?i:infinity|inf)))([smhd]?)"
)
_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86_400}
_FOREVER = 1e9


def _seconds(text: str) -> float:
    found = _DURATION.fullmatch(text)
    if not found:
        raise UsageError(f"invalid time interval {quote_value(text)}")
    return min(float(found[1]) * _UNITS[found[2]], _FOREVER)


@command(
    "sleep", "Wait for the sum of the durations, in seconds or with s, m, h or d.", usage="NUMBER[SUFFIX]..."
)
def sleep(context: Context, arguments: Arguments) -> None:
    if not arguments.operands:
        raise UsageError("missing operand")
    runtime.sleep(sum(map(_seconds, arguments.operands)))


@command(
    "timeout",
    "Run a command, and signal it and all that it started if it takes too long. The status is then 124.",
    usage="[OPTION] DURATION COMMAND [ARG]...",
    options="""
            --preserve-status        exit with the command's status even if it timed out
            --foreground             signal only the command, not what it started
        -k, --kill-after=DURATION    also send KILL if it still runs this long after the signal
        -s, --signal=SIGNAL          the signal to send, TERM by default
        -v, --verbose                tell of each signal sent
    """,
    parsing="in_order",
    error_status=FAILED,
)
def timeout(context: Context, arguments: Arguments) -> int:
    name = arguments.get("signal", "TERM")
    signal = signal_number(name)
    if signal is None:
        raise UsageError(f"{quote_value(name)}: invalid signal")
    if len(arguments.operands) < 2:
        raise UsageError("missing operand")
    duration, *argv = arguments.operands
    steps = [(_seconds(duration), signal), (_seconds(arguments.get("kill-after", "0")), SIGKILL)]
    child = _Child(context, argv)
    sent = None
    try:
        for seconds, number in steps:
            if child.ends_within(seconds or _FOREVER):
                break
            if "verbose" in arguments:
                context.warn(f"sending signal {SIGNALS[number]} to command {quote_value(argv[0])}")
            child.signal(number, "foreground" not in arguments)
            sent = number
        child.ends_within(_FOREVER)
        status: int = child.task.join()
    except Signalled as received:
        child.signal(received.number, True)
        raise
    return status if sent in (None, SIGKILL) or "preserve-status" in arguments else TIMED_OUT


class _Child:
    """A program in a task of its own, which leads a group."""

    def __init__(self, context: Context, argv: list[str]) -> None:
        self._parent = context.launcher.process
        self.task = start(
            context, lambda: launch(context, argv, f"failed to run command {quote_value(argv[0])}")
        )
        self.task.groups = (*self.task.groups, self)
        self.task.on_done.append(runtime.current().wake)

    def ends_within(self, seconds: float) -> bool:
        loop = asyncio.get_running_loop()
        deadline = loop.time() + seconds
        timer = loop.call_later(seconds + 0.001, runtime.current().wake)
        try:
            while not self.task.done and loop.time() < deadline:
                try:
                    runtime.park()
                except Killed as received:
                    # `timeout` passes a signal on, and waits for what the command makes of it.
                    if received.victim is not self._parent or received.number == SIGKILL:
                        raise
                    self.signal(received.number, True)
        finally:
            timer.cancel()
        return self.task.done

    def signal(self, number: int, whole_group: bool) -> None:
        if SIGNALS[number] not in HARMLESS:
            for task in self.task.execution.tasks:
                if task is self.task or (whole_group and self in task.groups):
                    task.interrupt(Signalled(number))
