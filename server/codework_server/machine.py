"""How much memory the daemon may count on."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from codework_protocol.errors import LimitExceeded
from codework_protocol.server import ServerLimits
from codework_shell.runtime.total import total

MEMORY_SHARE = 0.6
"""The rest is for calls in flight, real sandboxes and other programs."""


def total_memory_limit(limits: ServerLimits, root: Path = Path("/")) -> int:
    physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return limits.total_memory_bytes or int(min([physical, *_group_limits(root)]) * MEMORY_SHARE)


def total_exceeded() -> LimitExceeded:
    return LimitExceeded(
        f"All sandboxes together are at the limit `totalMemoryBytes`, {total.limit}. "
        "Remove files, delete snapshots or close sandboxes, and try again.",
        limit="totalMemoryBytes",
    )


def _group_limits(root: Path) -> Iterator[int]:
    """Of the process's control group and those above it. A container sees its own group as the top one."""
    try:
        lines = os.fsdecode((root / "proc/self/cgroup").read_bytes()).splitlines()
    except OSError:
        return
    for line in lines:
        _, controllers, path = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        group = Path(path.lstrip("/"))
        for folder in (group, *group.parents):
            for name in ("memory.limit_in_bytes",) if controllers else ("memory.max", "memory.high"):
                with suppress(OSError, ValueError):  # No limit reads as "max".
                    yield int((root / "sys/fs/cgroup" / controllers / folder / name).read_text())
