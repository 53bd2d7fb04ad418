"""Runs git on the host, off the event loop."""

from __future__ import annotations

import asyncio
import os
import signal
import subprocess
import time
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any

from codework_protocol.errors import DriverUnavailable, GitFailed, TimedOut
from codework_protocol.files import path_to_wire

from ..deadlines import Deadline, note_progress
from ..host_processes import TERM_SECONDS, work_done

# A relative core.hooksPath or core.fsmonitor names a program in the worktree.
SAFE_SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "core.splitIndex": "false",
    "submodule.recurse": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
}
OWN_IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "codework"), ("EMAIL", "codework@localhost"))
}
"""For the commits that the daemon makes to keep things."""
# Git sets these for its hooks, so a daemon that a hook started would work on the wrong repository.
REDIRECTING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")
GRACE_SECONDS = 1
STALL_SECONDS = 60
"""For git and its children to compute, read or write anything."""
SHOWN_PATHS = 10

# Processes take a while, and must not use up the threads that the rest of the daemon shares.
_threads = ThreadPoolExecutor(16, "git")


@dataclass(frozen=True, slots=True)
class Done:
    code: int
    stdout: bytes
    stderr: str

    @property
    def text(self) -> str:
        return os.fsdecode(self.stdout).removesuffix("\n")


@dataclass(frozen=True, slots=True)
class Git:
    folder: Path
    env: Mapping[str, str] = field(default_factory=dict)
    settings: Mapping[str, str] = field(default_factory=dict)

    def with_env(self, **env: str) -> Git:
        return replace(self, env={**self.env, **env})

    async def attempt(
        self,
        *arguments: str | Path,
        stdin: bytes | IO[bytes] = b"",
        holding: Sequence[int] = (),
    ) -> Done:
        """If this is cancelled, or git is stuck, git is asked to end, which lets it remove its lock files.

        Git gets the descriptors in `holding`, so a lock on one outlasts the daemon for as long as git does.
        """
        call = _Call(self, [os.fspath(each) for each in arguments])
        result = asyncio.get_running_loop().run_in_executor(_threads, call.run, stdin, holding)
        try:
            async with Deadline(STALL_SECONDS, call.stuck, call.work_done):
                done = await asyncio.shield(result)
        except BaseException:
            call.stop_soon(result)
            await asyncio.wait([result], timeout=GRACE_SECONDS + TERM_SECONDS + 1)
            raise
        note_progress()
        return done

    async def run(self, *arguments: str | Path, stdin: bytes | IO[bytes] = b"") -> str:
        done = await self.attempt(*arguments, stdin=stdin)
        if done.code:
            raise GitFailed(f"git {arguments[0]} failed in {self.folder}: {done.stderr or done.text}")
        return done.text

    async def ask(self, *arguments: str | Path) -> str | None:
        """For a question that git answers with failure when the answer is "none"."""
        done = await self.attempt(*arguments)
        return None if done.code else done.text


class _Call:
    def __init__(self, git: Git, arguments: list[str]) -> None:
        self._git = git
        self._arguments = arguments
        self._process: subprocess.Popen[bytes] | None = None
        self._stopped = False

    def run(self, stdin: bytes | IO[bytes], holding: Sequence[int]) -> Done:
        try:
            import git  # Here, because loading it runs a process.
        except ImportError:
            raise DriverUnavailable("git is not installed on the host. Install git 2.31 or later.") from None

        if self._stopped:
            raise GitFailed("The call was given up before git started.")
        if not os.access(self._git.folder, os.X_OK):
            # GitPython would fall back to the daemon's own directory.
            raise GitFailed(f"The folder {self._git.folder} is gone, or may not be entered.")
        unset = [f"-u{name}" for name in REDIRECTING if name in os.environ and name not in self._git.env]
        execute: Any = git.Git(self._git.folder).execute
        handle = execute(
            [*(["env", *unset] if unset else []), "git", *self._arguments],
            istream=subprocess.PIPE if isinstance(stdin, bytes) else stdin,
            as_process=True,
            env=self._environment(),
            start_new_session=True,
            pass_fds=holding,
        )
        process = self._process = handle.proc
        if self._stopped:
            self._signal(signal.SIGTERM)
        output, errors = process.communicate(stdin if isinstance(stdin, bytes) else None)
        return Done(process.returncode, output, errors.decode(errors="replace").strip())

    async def work_done(self) -> object:
        if self._process is None or not os.path.exists("/proc/self/stat"):
            return time.monotonic()  # It waits for a thread, or nothing can be seen of it.
        return await asyncio.to_thread(work_done, self._process.pid)

    def stuck(self) -> TimedOut:
        return TimedOut(
            f"git {self._arguments[0]} in {self._git.folder} did nothing for {STALL_SECONDS} s, and was "
            "stopped. It may have waited for a password, a filter, a FIFO or a disk."
        )

    def stop_soon(self, result: asyncio.Future[Done]) -> None:
        """A signal that meets git as it makes a lock file leaves that behind, so a quick one may finish."""
        loop = asyncio.get_running_loop()
        timers = [
            loop.call_later(GRACE_SECONDS, self._signal, signal.SIGTERM),
            loop.call_later(GRACE_SECONDS + TERM_SECONDS, self._signal, signal.SIGKILL),
        ]

        def on_end(_: object) -> None:
            result.exception()  # Nobody else will ask.
            for timer in timers:
                timer.cancel()

        result.add_done_callback(on_end)

    def _signal(self, number: int) -> None:
        self._stopped = True
        if self._process is not None and self._process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, number)

    def _environment(self) -> dict[str, str]:
        """Settings go through variables, where a name may hold any character, after the daemon's own."""
        env = {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "GIT_NO_REPLACE_OBJECTS": "1"}
        count = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
        for name, value in {**SAFE_SETTINGS, **self._git.settings}.items():
            env[f"GIT_CONFIG_KEY_{count}"], env[f"GIT_CONFIG_VALUE_{count}"] = name, value
            count += 1
        return {**env, "GIT_CONFIG_COUNT": str(count), **self._git.env}


@asynccontextmanager
async def time_limit(milliseconds: int, setting: str, doing: str) -> AsyncIterator[None]:
    limit = asyncio.timeout(milliseconds / 1000)
    try:
        async with limit:
            yield
    except TimeoutError:
        if not limit.expired():
            raise
        raise TimedOut(
            f"{doing} took more than {milliseconds} ms. Raise `timeouts.{setting}`.", timeout=setting
        ) from None


def stall_limit(milliseconds: int, setting: str, doing: str) -> Deadline:
    """Like `time_limit`, but the time starts anew whenever git makes progress."""
    message = f"{doing} made no progress for {milliseconds} ms. Raise `timeouts.{setting}`."
    return Deadline(milliseconds / 1000, lambda: TimedOut(message, timeout=setting))


def filters_off(names: Iterable[str]) -> dict[str, str]:
    """Settings that switch off each filter that settings of these names define."""
    drivers = {name.rpartition(".")[0] for name in names if name.startswith("filter.")}
    off = {"clean": "", "smudge": "", "process": "", "required": "false"}
    return {f"{driver}.{key}": value for driver in drivers for key, value in off.items()}


def split_names(text: str) -> list[str]:
    """The names that git wrote with `-z`."""
    return text.split("\0")[:-1]


def join_names(names: Sequence[str]) -> bytes:
    """For a program that reads names with `-z`."""
    return os.fsencode("".join(f"{name}\0" for name in names))


def name_some(paths: Sequence[str]) -> str:
    """For a message."""
    more = f" and {len(paths) - SHOWN_PATHS} more" if len(paths) > SHOWN_PATHS else ""
    return ", ".join(map(path_to_wire, paths[:SHOWN_PATHS])) + more
