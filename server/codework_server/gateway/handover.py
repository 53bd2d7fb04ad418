"""The short way in: a forwarder that shares a folder with the host passes its listening socket out.

The gateway then accepts in the sandbox's own network, and no byte goes through the engine.
"""

from __future__ import annotations

import asyncio
import os
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .control import socket_path

NAME = "gateway.sock"
_PAUSE_SECONDS = 0.05
_BACKLOG = 32


class Handover:
    def __init__(self, folder: Path, seen_at: str | None) -> None:
        self._folder, self._seen_at = folder, seen_at
        self._door: socket.socket | None = None
        self._listener: socket.socket | None = None
        self._is_closed = False

    def offer(self) -> str:
        """The path for the forwarder to try, or nothing."""
        if self._seen_at is None:
            return ""
        door = self._door = socket.socket(socket.AF_UNIX)
        door.setblocking(False)
        try:
            # The sandbox can put links in the folder, which neither of these follows. A chmod would.
            (self._folder / NAME).unlink(missing_ok=True)
            with socket_path(self._folder, NAME) as path, _open_to_all():
                door.bind(path)
            door.listen(1)
        except OSError:
            return ""
        return f"{self._seen_at}/{NAME}"

    def accept(self, take: Callable[[socket.socket], None]) -> None:
        """Once the forwarder is ready, it has passed its socket or never will."""
        if self._door is None:
            return
        with self._door, suppress(OSError):
            with self._door.accept()[0] as caller:
                caller.setblocking(False)
                descriptors = socket.recv_fds(caller, 1, 1)[1]
            for descriptor in descriptors:
                self._listener = _as_listener(descriptor)
        with suppress(OSError):
            (self._folder / NAME).unlink()
        if self._listener:
            arguments = self._listener, asyncio.get_running_loop(), take
            threading.Thread(target=self._accept_all, args=arguments, daemon=True).start()

    def _accept_all(
        self, listener: socket.socket, loop: asyncio.AbstractEventLoop, take: Callable[[socket.socket], None]
    ) -> None:
        """In a thread, because the sandbox could make the socket block at any moment."""
        room = threading.Semaphore(_BACKLOG)
        with listener:
            while not self._is_closed:
                try:
                    connection = listener.accept()[0]
                except OSError:
                    time.sleep(_PAUSE_SECONDS)
                    continue
                room.acquire()
                loop.call_soon_threadsafe(take, connection)
                loop.call_soon_threadsafe(room.release)

    def close(self) -> None:
        self._is_closed = True
        if self._door:
            self._door.close()
        if self._listener:
            with suppress(OSError):
                self._listener.shutdown(socket.SHUT_RDWR)


@contextmanager
def _open_to_all() -> Iterator[None]:
    """The sandbox may run as another user. On the host, the folders above keep others out."""
    before = os.umask(0)
    try:
        yield
    finally:
        os.umask(before)


def _as_listener(descriptor: int) -> socket.socket | None:
    try:
        listener = socket.socket(fileno=descriptor)
    except OSError:
        os.close(descriptor)
        return None
    if (listener.family, listener.type) == (socket.AF_INET, socket.SOCK_STREAM):
        return listener
    listener.close()
    return None
