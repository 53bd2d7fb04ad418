"""Groups of processes on the host: how much work they have done, and ending them."""

from __future__ import annotations

import asyncio
import os
import re
import signal
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

TERM_SECONDS = 2
"""Between SIGTERM and SIGKILL, for a program such as git to remove its lock files."""


def stat_fields(pid: int) -> list[bytes]:
    """The fields of a process's `stat` after its name: the state, the parent, the group and so on."""
    return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b") ")[2].split()


def work_done(group: int) -> tuple[int, int] | None:
    """The CPU time of a process group, in ticks, and the bytes that it has read and written. This blocks."""
    ticks = moved = 0
    for folder, fields in _processes():
        if int(fields[2]) == group:
            ticks += sum(map(int, fields[11:15]))
            with suppress(OSError):
                moved += sum(map(int, (folder / "io").read_bytes().split()[1:4:2]))
    return (ticks, moved) if ticks or moved else None


async def end_processes(group: int | None = None, tag: str | None = None) -> None:
    """Ends a process group, and every process whose limit on file locks starts with the digits of `tag`."""
    if group is not None and (group <= 1 or group == os.getpgrp()):
        raise ValueError(f"{group} is not a process group that the daemon started.")
    if tag is not None and not re.fullmatch(r"[0-9]{9,}", tag):
        raise ValueError(f"The tag {tag!r} could match the processes of others.")

    def signal_all(number: int) -> bool:
        members = _members(group, tag)
        for pid in [*members, *([-group] if group else [])]:
            with suppress(ProcessLookupError, PermissionError):
                os.kill(pid, number)
                if pid < 0 and not os.path.exists("/proc/self/stat"):
                    members.append(pid)
        return bool(members)

    deadline = asyncio.get_running_loop().time() + TERM_SECONDS
    alive = await asyncio.to_thread(signal_all, signal.SIGTERM)
    while alive and asyncio.get_running_loop().time() < deadline:
        await asyncio.sleep(0.02)
        alive = await asyncio.to_thread(signal_all, signal.SIGCONT)
    if alive:
        await asyncio.to_thread(signal_all, signal.SIGKILL)


def _members(group: int | None, tag: str | None) -> list[int]:
    found = []
    for folder, fields in _processes():
        with suppress(OSError):
            if fields[0] != b"Z" and (int(fields[2]) == group or (tag and _has_tag(folder, tag))):
                found.append(int(folder.name))
    return found


def _has_tag(folder: Path, tag: str) -> bool:
    return re.search(rf"Max file locks +{tag}", (folder / "limits").read_text()) is not None


def _processes() -> Iterator[tuple[Path, list[bytes]]]:
    """The folder of each, and its `stat_fields`."""
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if fields := stat_fields(int(folder.name)):
                yield folder, fields
