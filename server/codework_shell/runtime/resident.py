"""The size of a process, where the system reports it cheaply (Linux). Elsewhere it reads as 0."""

import mmap
import os
import resource
from functools import cache
from typing import Any

_M_ARENA_MAX = -8
_KEPT_BLOCK_BYTES = 6 * 1024 * 1024


def open_size(pid: int | str) -> int:
    """A descriptor for `resident_bytes`, or -1."""
    try:
        return os.open(f"/proc/{pid}/statm", os.O_RDONLY | os.O_CLOEXEC)
    except OSError:
        return -1


_own = open_size("self")


def resident_bytes(descriptor: int = _own) -> int:
    try:
        return int(os.pread(descriptor, 64, 0).split()[1]) * mmap.PAGESIZE
    except OSError:  # The process has ended.
        return 0


def own_faults() -> int:
    """How many new pages this thread has touched."""
    return resource.getrusage(getattr(resource, "RUSAGE_THREAD", resource.RUSAGE_SELF)).ru_minflt


def faults_of(thread: int) -> int:
    """Like `own_faults`, for another thread of this process by its native id."""
    try:
        with open(f"/proc/self/task/{thread}/stat", "rb") as stat:
            return int(stat.read().rpartition(b")")[2].split()[7])
    except OSError:
        return 0


class OwnGrowth:
    """Takes out of the process's growth what other threads, such as a neighbour's query, may have caused."""

    def __init__(self) -> None:
        self._own = self._all = 0

    def __call__(self, growth: int) -> int:
        own, everyone = own_faults(), resource.getrusage(resource.RUSAGE_SELF).ru_minflt
        mine = own - self._own
        others = everyone - self._all - mine
        self._own, self._all = own, everyone
        if others <= 0:
            return growth
        # A fault may bring a huge page, so neither count is enough alone.
        return max(0, min(growth - others * mmap.PAGESIZE, mine * mmap.PAGESIZE))


@cache
def _glibc() -> Any:
    import ctypes

    library = ctypes.CDLL(None)
    return library if hasattr(library, "malloc_trim") else None


def use_one_heap() -> None:
    """Before any thread starts. Each would get a heap of its own, whose top `give_back` cannot reach."""
    if glibc := _glibc():
        glibc.mallopt(_M_ARENA_MAX, 1)


def keep_freed_blocks() -> None:
    """Has glibc reuse freed blocks of a few MiB until `give_back`, as touching new pages is slow.

    It does so up to the size of the largest block that was ever freed. `mallopt` would stop that growing.
    """
    bytes(_KEPT_BLOCK_BYTES)


def give_back() -> None:
    """Returns freed memory to the system, which glibc does not do below a block that is still in use."""
    if glibc := _glibc():
        glibc.malloc_trim(0)
