"""Locks, small records and removals on the host's disk, each safe against a crash and other processes."""

from __future__ import annotations

import asyncio
import fcntl
import os
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import TypeVar
from weakref import WeakValueDictionary

import msgspec

from codework_protocol.errors import StorageFailed

from ..writing import write_whole

T = TypeVar("T")

MANY_ENTRIES = 5000

_turns: WeakValueDictionary[Path, asyncio.Lock] = WeakValueDictionary()


@asynccontextmanager
async def locked(path: Path) -> AsyncIterator[int]:
    """One holder at a time among all processes. Yields the descriptor that holds the lock."""
    async with _turns.setdefault(path, asyncio.Lock()):
        path.parent.mkdir(exist_ok=True)
        descriptor = os.open(path, os.O_CREAT | os.O_RDWR, 0o666)
        try:
            while not _try_lock(descriptor):
                await asyncio.sleep(0.01)
            yield descriptor
        finally:
            os.close(descriptor)


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def read_record(path: Path, shape: type[T]) -> T | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=shape)
    except FileNotFoundError:
        return None
    except msgspec.DecodeError as error:
        raise StorageFailed(f"{path} is damaged, or from a newer codework: {error}.") from None


def write_record(path: Path, record: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, msgspec.json.encode(record), follow_links=False)


async def run_tool(*argv: str | Path) -> str | None:
    """Runs a file tool such as cp, and returns its complaint if it fails."""
    process = await asyncio.create_subprocess_exec(
        *argv,
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.DEVNULL,
        stderr=asyncio.subprocess.PIPE,
    )
    try:
        _, errors = await process.communicate()
    except asyncio.CancelledError:
        if process.returncode is None:
            process.kill()
        await process.wait()
        raise
    return errors.decode(errors="replace").strip()[-2000:] if process.returncode else None


async def size_on_disk(folder: str, without: Sequence[str] = ()) -> int:
    """Follows no link, and leaves out what cannot be read."""
    options = [f"--exclude={each}" for each in without]
    process = await asyncio.create_subprocess_exec(
        "du", "-sk", *options, "--", folder, stdout=asyncio.subprocess.PIPE, stderr=asyncio.subprocess.DEVNULL
    )
    output, _ = await process.communicate()
    return 1024 * int(output.split()[0]) if output else 0


async def remove_trees(*paths: Path) -> str | None:
    """Follows no link, and is not stopped by depth or by read-only folders. Returns any complaint."""
    present = [path for path in paths if os.path.lexists(path)]
    if not present or await run_tool("rm", "-rf", "--", *present) is None:
        return None
    await run_tool("chmod", "-R", "u+rwx", "--", *(path for path in present if not path.is_symlink()))
    return await run_tool("rm", "-rf", "--", *present)


async def empty_trash(folder: Path) -> str | None:
    """Like `remove_trees`, for a folder that nothing will look at again.

    A large one takes many seconds, so it is left to a process that goes on by itself.
    """
    if not await asyncio.to_thread(_is_large, folder):
        return await remove_trees(folder)
    script = '(cd /; rm -rf -- "$0" || { chmod -R u+rwx -- "$0"; rm -rf -- "$0"; }) >/dev/null 2>&1 &'
    return await run_tool("sh", "-c", script, folder)


def _is_large(folder: Path) -> bool:
    pending, count = [] if folder.is_symlink() else [os.fspath(folder)], 0
    while pending and count <= MANY_ENTRIES:
        with suppress(OSError), os.scandir(pending.pop()) as listing:
            entries = list(islice(listing, MANY_ENTRIES + 1))
            pending += [each.path for each in entries if each.is_dir(follow_symlinks=False)]
            count += len(entries)
    return count > MANY_ENTRIES


def is_plainly_below(root: Path, relative: str) -> bool:
    """Whether the way from `root` to the path's folder passes through no link."""
    parent = (root / relative).parent
    return os.path.realpath(parent) == str(parent)
