"""Starts, finds and kills a jail's processes. All of this blocks, and any process on the home may call it."""

from __future__ import annotations

import fcntl
import os
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import msgspec

from codework_protocol.errors import SandboxFailed

from .....host_processes import stat_fields
from ...layout import OWN
from ...shell.scripts import bash_source
from ...shell.transport import SandboxGone

DOOR = f"{OWN}/door"
"""Where the FIFOs are inside. The mount is read-only, so nothing there can put a link in the place of one."""
FIRST = bash_source("first.bash", __package__)
START_SECONDS = 30
END_SECONDS = 10


class BubblewrapInfo(msgspec.Struct, rename="kebab"):
    child_pid: int


class JailProcess:
    def __init__(self, folder: Path, key: str) -> None:
        self.door = folder / "door"
        self._folder = folder
        self._info = folder / "bubblewrap.json"
        self._name = f"codework-jail-{key}"

    def allow_start(self) -> None:
        """Until the next `remove`."""
        self.door.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            os.mkfifo(self.door / "requests", 0o600)

    def send(self, request: bytes) -> bool:
        """False if the jail is not running, which shows in that nobody reads its requests."""
        try:
            descriptor = os.open(self.door / "requests", os.O_WRONLY | os.O_NONBLOCK)
        except OSError:
            return False
        try:
            os.write(descriptor, request)
        except BrokenPipeError:
            return False
        finally:
            os.close(descriptor)
        return True

    def is_running(self) -> bool:
        return self.send(b"")

    def start(self, command: Callable[[], Sequence[str]], pids: int | None) -> bool:
        """`command` gives bubblewrap and its options. Returns False if the jail was running already."""
        with self._locked():
            if not self.door.exists():
                raise SandboxGone("The jail was removed. Close the sandbox, which keeps its work.")
            if self.is_running():
                return False
            self._kill()
            try:
                self._launch(command(), pids)
            except BaseException:
                self._kill()
                raise
        return True

    def kill(self) -> None:
        with self._locked():
            self._kill()

    def remove(self) -> None:
        with self._locked():
            self._kill()
            shutil.rmtree(self.door, ignore_errors=True)

    def first_pid(self) -> int | None:
        try:
            pid = msgspec.json.decode(self._info.read_bytes(), type=BubblewrapInfo).child_pid
            # The number may be another's by now. The parent is bubblewrap, whose name no jail can change.
            if pid > 1 and (self._is_named(pid) or self._is_named(int(stat_fields(pid)[1]))):
                return pid
        except (OSError, msgspec.DecodeError):
            pass
        return None

    def _is_named(self, pid: int) -> bool:
        return self._name.encode() in Path(f"/proc/{pid}/cmdline").read_bytes().split(b"\0")

    def _launch(self, command: Sequence[str], pids: int | None) -> None:
        first = ["bash", "--norc", "-c", FIRST, self._name, DOOR, str(pids or "")]
        detached = [shutil.which("setsid") or "setsid", "--fork", *command]
        detached += ["--ro-bind", str(self.door), DOOR, "--remount-ro", "/"]
        ours, theirs = socket.socketpair()
        with ours, ours.makefile("rb") as output:
            # Bubblewrap writes the pid itself, so a crash of the daemon cannot lose it.
            with theirs, self._info.open("wb") as info:
                subprocess.run(
                    [*detached, "--info-fd", str(info.fileno()), "--as-pid-1", "--", *first],
                    stdin=subprocess.DEVNULL,
                    stdout=theirs.fileno(),
                    stderr=theirs.fileno(),
                    cwd="/",
                    env={},
                    pass_fds=[info.fileno()],
                )
            ours.settimeout(START_SECONDS)
            said = b""
            with suppress(TimeoutError):
                for line in output:
                    if line == b"ready\n":
                        return
                    said += line
        cause = said.decode(errors="replace").strip() or f"it was silent for {START_SECONDS} s"
        raise SandboxFailed(f"The jail could not start: {cause}")

    def _kill(self) -> None:
        """The kernel ends all others with the first process, and only then that one."""
        if (pid := self.first_pid()) is None:
            return
        # No pidfd, which conda's Python lacks. Pids are given out in turn, so none is reused this soon.
        deadline = time.monotonic() + END_SECONDS
        with suppress(ProcessLookupError, FileNotFoundError):
            os.kill(pid, signal.SIGKILL)
            while stat_fields(pid)[0] != b"Z" and time.monotonic() < deadline:
                time.sleep(0.002)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with ExitStack() as stack:
            with suppress(FileNotFoundError):  # It was never made, or is gone.
                descriptor = os.open(self._folder, os.O_RDONLY)
                stack.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
