"""Runs a program beside the command that starts it."""

from collections.abc import Callable
from contextlib import ExitStack

from ..errors import LimitExceeded, Signalled
from ..runtime import Task, spawn
from ..streams import Stream
from .context import Context


def start(context: Context, run: Callable[[], int], *owned: Stream | None) -> Task:
    """Runs a program in a new task, which holds the command's descriptors and closes the `owned` streams."""
    held = ExitStack()
    for stream in filter(None, (*owned, *(stream.retain() for stream in context.fs.fds.values()))):
        held.enter_context(stream)

    def child() -> int:
        with held:
            try:
                return run()
            except Signalled as signal:
                return 128 + signal.number

    try:
        return spawn(child)
    except LimitExceeded:
        held.close()
        raise
