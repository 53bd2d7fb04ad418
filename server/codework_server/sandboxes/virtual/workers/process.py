"""A worker's process, as the daemon sees it from outside."""

from __future__ import annotations

import asyncio
import mmap
import os
import re
import socket
import subprocess
import sys
import tempfile
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO, NamedTuple

from .messages import MARKS_BYTES

ENTRY = "codework_server.daemon.worker"

_SOCKET_BYTES = 2 * 1024 * 1024
_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSW|CREDENTIAL|AUTH|HEADERS", re.IGNORECASE)
_URL_WITH_LOGIN = re.compile("://[^/ ]*@")


def environment(wanted: Collection[str]) -> dict[str, str]:
    """The daemon's, for plugin commands, without what may be a secret unless it is `wanted`."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if name in wanted or not (_SECRET_NAME.search(name) or _URL_WITH_LOGIN.search(value))
    }
    kept.pop("CODEWORK_TOKEN", None)
    return kept | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}


class Activity(NamedTuple):
    state: str
    """As `ps` shows it: `T` is stopped, `D` waits for a disk, `R` runs or waits for a core."""
    cpu_seconds: float


class Process:
    """It waits for its setup, so it can be started before it is known to be needed."""

    def __init__(self, journals: Sequence[int], env: dict[str, str]) -> None:
        with ExitStack() as ours, ExitStack() as theirs:
            self.socket, peer = socket.socketpair()
            ours.enter_context(self.socket)
            theirs.enter_context(peer)
            for each in (self.socket, peer):
                each.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SOCKET_BYTES)
            shared = theirs.enter_context(_shared_file())
            shared.write(bytes(MARKS_BYTES))
            self.marks = memoryview(mmap.mmap(shared.fileno(), MARKS_BYTES)).cast("Q")
            given = peer.fileno(), shared.fileno()
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-m", ENTRY, *map(str, (os.getpid(), *given))],
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=2,  # The daemon's own may carry the protocol.
                pass_fds=(*given, *journals),
                process_group=0,  # Ctrl-C is for the daemon, which first lets commands finish.
            )
            ours.pop_all()
        self.pid = self._child.pid
        self._memory_kills = _memory_kills()

    def kill(self) -> None:
        self._child.kill()

    async def end(self) -> int:
        """Kills it, unless it has ended. Returns its status, which is negative for a signal."""
        self.kill()
        while (status := self._child.poll()) is None:
            await asyncio.sleep(0.002)
        return status

    def may_have_run_out_of_memory(self) -> bool:
        return _memory_kills() > self._memory_kills

    def activity(self) -> Activity | None:
        """Of all its threads: the busiest state. None where the system does not say."""
        states, ticks = set(), 0
        try:
            for thread in Path(f"/proc/{self.pid}/task").iterdir():
                fields = (thread / "stat").read_text().rpartition(")")[2].split()
                states.add(fields[0].upper())
                ticks += int(fields[11]) + int(fields[12])
        except (OSError, IndexError):
            return None
        state = next((each for each in "TRD" if each in states), "S")
        return Activity(state, ticks / os.sysconf("SC_CLK_TCK"))


def _shared_file() -> IO[bytes]:
    if hasattr(os, "memfd_create"):
        return open(os.memfd_create("codework-marks"), "r+b", buffering=0)
    return tempfile.TemporaryFile(buffering=0)


def _memory_kills() -> int:
    """How many processes the kernel has killed for want of memory."""
    try:
        found = re.search(r"^oom_kill (\d+)", Path("/proc/vmstat").read_text(), re.MULTILINE)
    except OSError:
        return 0
    return int(found[1]) if found else 0


def count_cores() -> int:
    """Those that the daemon may use, by its affinity and its control group's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    try:
        group = Path("/proc/self/cgroup").read_text().rpartition("0::/")[2].strip()
    except OSError:
        return cores
    for folder in (Path(group), *Path(group).parents):
        try:
            quota, period = map(int, Path("/sys/fs/cgroup", folder, "cpu.max").read_text().split())
        except (OSError, ValueError):
            continue
        cores = min(cores, -(-quota // period))
    return cores
