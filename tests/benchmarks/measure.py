"""Timing, and what a process holds."""

import os
import statistics
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from tests.daemons import Daemon


@contextmanager
def running(**settings):
    daemon = Daemon(**settings).start()
    try:
        yield daemon
    finally:
        daemon.remove()


async def milliseconds(step):
    start = time.perf_counter()
    await step()
    return (time.perf_counter() - start) * 1000


async def medians(*steps, rounds):
    """Of each step's time. They take turns, so that a busy moment of the machine falls on all alike."""
    times = [[await milliseconds(step) for step in steps] for _ in range(rounds + 1)]
    return [statistics.median(column) for column in zip(*times[1:], strict=True)]


def percentile(values, share):
    return sorted(values)[min(len(values) - 1, int(len(values) * share))]


class Held(NamedTuple):
    memory: int
    peak: int
    descriptors: int
    threads: int


def with_workers(pid):
    """A daemon's pid and its workers'."""
    children = [
        int(child)
        for each in Path(f"/proc/{pid}/task").glob("*/children")
        for child in each.read_text().split()
    ]
    return [
        pid,
        *(each for each in children if b"daemon.worker" in Path(f"/proc/{each}/cmdline").read_bytes()),
    ]


def held(pid):
    """By a daemon and its workers together."""
    return Held(*map(sum, zip(*map(_held_by_one, with_workers(pid)), strict=True)))


def _held_by_one(pid):
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    memory, peak = (int(status[name].split()[0]) * 1024 for name in ("VmRSS", "VmHWM"))
    return Held(memory, peak, len(os.listdir(f"/proc/{pid}/fd")), int(status["Threads"]))
