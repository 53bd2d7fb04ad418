"""The gateway's parent process, which starts it again if it dies, whether or not a daemon runs."""

from __future__ import annotations

import fcntl
import mmap
import os
import resource
import socket
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from .control import SOCKET_NAME, socket_path
from .grants import Unstored

_MEMORY_BYTES = 64 << 20
_LENGTH_BYTES = 8
_SHORT_LIFE_SECONDS = 1
_DESCRIPTORS = 1 << 16


class SharedMemory:
    """Holds what must not reach a disk from one gateway process to the next."""

    def __init__(self) -> None:
        self._memory = mmap.mmap(-1, _MEMORY_BYTES)

    def read(self) -> dict[str, Unstored]:
        size = int.from_bytes(self._memory[:_LENGTH_BYTES])
        data = self._memory[_LENGTH_BYTES : _LENGTH_BYTES + size]
        return msgspec.json.decode(data or b"{}", type=dict[str, Unstored])

    def write(self, by_sandbox: dict[str, Unstored]) -> None:
        data, before = msgspec.json.encode(by_sandbox), int.from_bytes(self._memory[:_LENGTH_BYTES])
        self._memory[:_LENGTH_BYTES] = bytes(_LENGTH_BYTES)
        self._memory[_LENGTH_BYTES : _LENGTH_BYTES + max(len(data), before)] = data.ljust(before, b"\0")
        self._memory[:_LENGTH_BYTES] = len(data).to_bytes(_LENGTH_BYTES)


Serve = Callable[[socket.socket, SharedMemory], None]


def start(home: Path, load: Callable[[], Serve]) -> None:
    """Returns as soon as the socket listens, here or in a gateway that was there first."""
    lock = os.open(home / "gateway.lock", os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return
    os.umask(0o077)
    listener = socket.socket(socket.AF_UNIX)
    (home / SOCKET_NAME).unlink(missing_ok=True)
    with socket_path(home, SOCKET_NAME) as path:
        listener.bind(path)
    listener.listen(socket.SOMAXCONN)
    if os.fork() == 0:
        os.chdir("/")
        _set_limits()
        _keep(home, listener, load())


def _set_limits() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A core file would hold the secrets.
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    with suppress(ValueError):
        wanted = _DESCRIPTORS if most == resource.RLIM_INFINITY else most
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))


def _keep(home: Path, listener: socket.socket, serve: Serve) -> None:
    """The socket stays open meanwhile, so a daemon's request just waits for the next process."""
    memory = SharedMemory()
    while home.exists():
        began = time.monotonic()
        if (child := os.fork()) == 0:
            try:
                serve(listener, memory)
            except BaseException:
                traceback.print_exc()
                os._exit(1)
            os._exit(0)
        if os.waitpid(child, 0)[1] == 0:
            return
        time.sleep(max(0, began + _SHORT_LIFE_SECONDS - time.monotonic()))
