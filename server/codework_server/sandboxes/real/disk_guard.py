"""Stops a sandbox whose mounted files outgrow their limit, or are about to fill the host's disk.

Measuring a workspace is slow, so only the disk is watched, until it has lost enough room to matter.
"""

from __future__ import annotations

import asyncio
import logging
import os
import shutil
import subprocess
import time
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from codework_protocol.errors import CodeworkError, LimitExceeded

from ...tasks import Tasks
from .mounts import writable_folders
from .records import HostSide

POLL_SECONDS = 0.1
IDLE_POLL_SECONDS = 0.3
REMEASURE_SECONDS = 60
"""What others delete can hide a workspace's growth from the disk's figures."""
MEASURE_SECONDS = 120
SLACK_BYTES = 1 << 20
"""Less growth than this is allowed even past a limit, so that commands can still clean up."""
EARLY = 2
"""A workspace is first measured when the free space is this many times the reserve."""

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Disk:
    total: int
    used: int
    free: int


class DiskGuard:
    """For one sandbox."""

    def __init__(self, host: HostSide, end_programs: Callable[[], Awaitable[None]]) -> None:
        self._host = host
        self._end_programs = end_programs
        self._limit, self._reserve = host.spec.limits.workspace_bytes, host.spec.limits.free_disk_bytes
        self.devices = {folder.stat().st_dev: folder for folder in writable_folders(host)}
        self._turn = asyncio.Lock()
        self._used: dict[int, int] = {}
        self._size: int | None = None
        """When last measured."""
        self._accepted = 0
        """The size from which growth counts."""
        self._growth = 0
        """Of the disks, since then. With no measurement yet, all that they hold."""
        self._measured_at = time.monotonic()

    def must_measure(self, disks: dict[int, Disk]) -> bool:
        own = {device: disks[device] for device in self.devices if device in disks}
        self._growth += sum(max(disk.used - self._used.get(device, 0), 0) for device, disk in own.items())
        self._used = {device: disk.used for device, disk in own.items()}
        if self._turn.locked():
            return False
        if (
            time.monotonic() - self._measured_at > REMEASURE_SECONDS
            and sum(self._used.values()) > self._limit
        ):
            return True
        may_pass_limit = (self._size or 0) + self._growth > self._limit
        is_low = any(disk.free < EARLY * self._reserve_of(disk) for disk in own.values())
        return self._growth > SLACK_BYTES and (may_pass_limit or is_low)

    async def check_now(self) -> None:
        """So that a program which passed the limit just before its end is told of it."""
        disks = await asyncio.to_thread(_look_at, self.devices)
        async with self._turn:
            pass  # A measurement that is under way may be the one that finds it.
        if self.must_measure(disks):
            await self.measure()

    async def measure(self) -> None:
        async with self._turn:
            await self._enforce()

    async def _enforce(self) -> None:
        try:
            is_first = self._size is None
            size = await self._measure()
            # The first size only counts as growth against the limit: on a low disk it may be old.
            if size > self._accepted + SLACK_BYTES and (breach := await self._breach(size, is_first)):
                await self._stop(breach)
                size = await self._measure()
            elif size > self._accepted and not is_first and await self._breach(size, False):
                return  # Small steps add up.
            self._accepted = size
        except (CodeworkError, OSError, subprocess.TimeoutExpired) as error:
            log.warning("the disk limit of %s is not enforced now: %s", self._host.spec.sandbox_id, error)

    async def _measure(self) -> int:
        self._growth, self._measured_at = 0, time.monotonic()
        self._size = await asyncio.to_thread(_size_of, writable_folders(self._host))
        return self._size

    async def _breach(self, size: int, is_first: bool) -> LimitExceeded | None:
        stopped = "so its programs were stopped. Its files are kept. Delete some, or"
        if size > self._limit:
            return LimitExceeded(
                f"The sandbox's files take {size} bytes, past its limit of {self._limit}, {stopped} raise "
                "`limits.workspaceBytes`.",
                limit="workspaceBytes",
            )
        for disk in () if is_first else (await asyncio.to_thread(_look_at, self.devices)).values():
            if disk.free < self._reserve_of(disk):
                return LimitExceeded(
                    f"The sandbox was filling the host's disk, which has {disk.free} bytes left, {stopped} "
                    "lower `limits.free_disk_bytes` in config.toml.",
                    limit="freeDiskBytes",
                )
        return None

    async def _stop(self, breach: LimitExceeded) -> None:
        self._host.notices.add(breach.message)
        self._host.spec.stop_runs(breach)
        await self._end_programs()

    def _reserve_of(self, disk: Disk) -> int:
        return min(self._reserve, disk.total // 10)


class DiskWatch:
    """One loop for all guards of a driver."""

    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks
        self._guards: dict[str, DiskGuard] = {}
        self._watching: asyncio.Task[None] | None = None

    def add(self, key: str, guard: DiskGuard) -> None:
        self._guards[key] = guard
        if self._watching is None or self._watching.done():
            self._watching = self._tasks.start(self._watch())

    async def check_now(self, key: str) -> None:
        if guard := self._guards.get(key):
            await guard.check_now()

    def remove(self, key: str) -> None:
        self._guards.pop(key, None)

    async def _watch(self) -> None:
        disks: dict[int, Disk] = {}
        while self._guards:
            folders = {
                device: path for each in self._guards.values() for device, path in each.devices.items()
            }
            before, disks = disks, await asyncio.to_thread(_look_at, folders)
            for guard in self._guards.values():
                if guard.must_measure(disks):
                    self._tasks.start(guard.measure())
            await asyncio.sleep(IDLE_POLL_SECONDS if disks == before else POLL_SECONDS)


def _look_at(folders: dict[int, Path]) -> dict[int, Disk]:
    disks = {}
    for device, folder in folders.items():
        # A worktree may be deleted while its disk still has others.
        if existing := next(filter(os.path.exists, (folder, *folder.parents)), None):
            disks[device] = Disk(*shutil.disk_usage(existing))
    return disks


def _size_of(folders: Iterable[Path]) -> int:
    """Files that go while du reads make it fail, but its sums are still right."""
    command = ["du", "-skx", "--", *map(os.fspath, folders), os.devnull]
    listed = subprocess.run(command, capture_output=True, timeout=MEASURE_SECONDS).stdout
    return 1024 * sum(int(size) for line in listed.splitlines() if (size := line.split(b"\t")[0]).isdigit())
