"""How a daemon talks to the gateway: one line of JSON each way, on a unix socket in the home."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct, field

from codework_protocol.egress import AskedHost

from .grants import LedgerLine, Unstored

SOCKET_NAME = "gateway.sock"
LOG_NAME = "gateway.log"
LINE_BYTES = 1 << 24
WATCH_SECONDS = 15
_LONGEST_PATH = 100


class Load(Struct, tag="load"):
    """Reads the sandbox's grant again, and cuts the connections that it no longer allows."""

    key: str
    unstored: Unstored


class Connect(Struct, tag="connect"):
    """Answered once programs in the sandbox can reach the gateway."""

    key: str


class Asked(Struct, tag="asked"):
    key: str
    refused_after: float | None = None
    """Only the hosts that were refused since."""
    wait: bool = False
    """For one, up to `WATCH_SECONDS`."""


class TakeBack(Struct, tag="take_back"):
    """Ends a run's or a terminal's keys and model calls. Unlike a new grant, it needs no room on the disk."""

    key: str
    borrower: str


class Drop(Struct, tag="drop"):
    key: str


Request = Load | Connect | Asked | TakeBack | Drop


class Reply(Struct, kw_only=True):
    error: str | None = None
    certificate: str = ""
    """For `Load`: of the authority that the sandbox must trust."""
    hosts: list[AskedHost] = field(default_factory=list)
    unwritten: list[LedgerLine] = field(default_factory=list)
    """For `TakeBack`: the end of the run's ledger, if the disk was full."""


@contextmanager
def socket_path(folder: Path, name: str) -> Iterator[str]:
    """A socket's path has a small limit, which a home's may pass."""
    if len(os.fsencode(folder / name)) <= _LONGEST_PATH:
        yield str(folder / name)
        return
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield f"/proc/self/fd/{descriptor}/{name}"
    finally:
        os.close(descriptor)
