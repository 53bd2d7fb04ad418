"""`python -m codework_server.daemon.worker PARENT SOCKET MARKS`: a worker, as the daemon starts it."""

from __future__ import annotations

import gc

gc.disable()  # Loading modules makes no garbage, and sandboxes may be waiting for this process.

import asyncio
import ctypes
import mmap
import os
import signal
import socket
import sys
import traceback

from codework_shell.runtime.stack import start_with_large_stack
from codework_shell.runtime.total import total

from ..machine import total_memory_limit
from ..sandboxes.virtual.workers.inside.host import Host
from ..sandboxes.virtual.workers.messages import MARKS_BYTES, Setup
from . import garbage, logs

_SET_PARENT_DEATH_SIGNAL = 1


def _end_with(parent: int) -> None:
    """A worker ends when its socket does. One that is stuck cannot notice that, so Linux kills it."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, ctypes.c_ulong(signal.SIGKILL))
    if os.getppid() != parent:
        os._exit(0)


def _set_up(setup: Setup) -> None:
    logs.configure(setup.config.server.log_level or "info")
    total.limit = total_memory_limit(setup.config.limits)
    total.watch([os.getppid()])


async def _serve(peer: int, marks: int) -> None:
    host = Host(memoryview(mmap.mmap(marks, MARKS_BYTES)).cast("Q"), _set_up)
    host.tasks.start(garbage.keep_collecting(host.is_idle))
    os.set_inheritable(peer, False)
    await host.serve(socket.socket(fileno=peer))
    os._exit(0)  # Nothing here needs an orderly end, and freeing it all could take long.


def _run(peer: int, marks: int) -> None:
    try:
        asyncio.run(_serve(peer, marks))
    except BaseException:
        traceback.print_exc()
    os._exit(1)


def main(parent: int, peer: int, marks: int) -> None:
    _end_with(parent)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    garbage.tune()
    gc.enable()
    start_with_large_stack(lambda: _run(peer, marks), "codework-loop").join()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
