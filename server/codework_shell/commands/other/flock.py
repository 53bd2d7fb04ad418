"""flock."""

import asyncio
import errno
import math
from itertools import count

from ...fs import Files
from ...fs.locks import Lockable
from ...runtime import current, park
from ...streams import Stream
from ..context import CommandError, Context, Unsupported, UsageError
from ..declare import command
from ..options import Arguments

# The statuses of sysexits.h.
_USAGE, _BAD_DATA, _NO_INPUT, _UNAVAILABLE, _CANNOT_CREATE = 64, 65, 66, 69, 73


@command(
    "flock",
    "Run a command while holding a lock on a file or a folder, or lock a descriptor that is open.",
    usage="[OPTION]... FILE COMMAND [ARG]... | FILE -c COMMAND | DESCRIPTOR",
    options="""
        -s, --shared                     share the lock with other readers
        -x, -e, --exclusive              hold it alone, the default
        -u, --unlock                     let go of it
        -n, --nonblock, --nb, --nonblocking  fail instead of waiting
        -w, --timeout=SECONDS, --wait=SECONDS  fail after waiting this long
        -E, --conflict-exit-code=STATUS  the status of such a failure, 1 by default
        -o, --close                      keep the descriptor from the command
        -F, --no-fork                    accepted
    """,
    parsing="in_order",
    error_status=_USAGE,
)
def flock(context: Context, arguments: Arguments) -> int:
    if not arguments.operands:
        raise UsageError("not enough arguments")
    target, *argv = arguments.operands
    seconds, conflict = _patience(arguments), _conflict_status(arguments)
    kind = arguments.last_of("shared", "exclusive", "unlock") or "exclusive"
    if not argv:
        return 0 if _lock(context, _descriptor(context, target), kind, seconds) else conflict
    if argv[0] in ("-c", "--command"):
        if len(argv) != 2:
            raise CommandError(f"{argv[0]} requires exactly one command argument")
        argv = [context.env.get("SHELL") or "/bin/sh", "-c", argv[1]]
    with _open(context, target) as stream:
        if not _lock(context, stream, kind, seconds):
            return conflict
        # A job that the command leaves running holds the lock too, through this descriptor.
        fds = dict(context.fs.fds)
        if "close" not in arguments:
            fds[next(fd for fd in count(3) if fd not in fds)] = stream
        try:
            return context.launcher.launch(
                argv, context.env, Files(context.fs.tree, context.fs.cwd, context.fs.umask, fds)
            )
        except OSError as error:
            raise CommandError(f"failed to execute {argv[0]}: {error.strerror}", _UNAVAILABLE) from None


def _patience(arguments: Arguments) -> float:
    text = arguments.get("timeout", "inf")
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not seconds >= 0:
        raise CommandError(f"invalid timeout value: '{text}'")
    return 0 if "nonblock" in arguments else min(seconds, 1e9)


def _conflict_status(arguments: Arguments) -> int:
    text = arguments.get("conflict-exit-code", "1")
    if not (text.isascii() and text.isdigit() and len(text) < 10):
        raise CommandError(f"invalid exit code: '{text}'")
    if int(text) > 255:
        raise CommandError("exit code out of range (expected 0 to 255)")
    return int(text)


def _descriptor(context: Context, text: str) -> Stream:
    if not (text.isascii() and text.isdigit() and len(text) < 10):
        raise CommandError(f"bad file descriptor: '{text}'")
    if int(text) not in context.fs.fds:
        raise CommandError(f"{text}: Bad file descriptor", _BAD_DATA)
    return context.fs.fds[int(text)]


def _open(context: Context, path: str) -> Stream:
    try:
        return context.fs.open(path, "r" if context.fs.probe(path) else "c")
    except OSError as error:
        status = _CANNOT_CREATE if error.errno == errno.ENOSPC else _NO_INPUT
        raise CommandError(f"cannot open lock file {path}: {error.strerror}", status) from None


def _lock(context: Context, stream: Stream, kind: str, seconds: float) -> bool:
    if not isinstance(stream, Lockable):
        raise Unsupported("only a file or a folder can be locked", _BAD_DATA)
    if kind == "unlock":
        stream.unlock()
        return True
    loop, task = asyncio.get_running_loop(), current()
    deadline = loop.time() + seconds
    while held := stream.try_lock(context.fs.tree.locks, kind == "exclusive"):
        if loop.time() >= deadline:
            return False
        held.waiting.append(task)
        timer = loop.call_at(deadline + 0.001, task.wake)
        try:
            park()
        finally:
            timer.cancel()
            held.waiting.remove(task)
    return True
