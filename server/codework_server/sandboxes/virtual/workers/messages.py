"""What the daemon and a worker tell each other. A message is a tuple that starts with one of these names."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from codework_protocol.server import ServerLimits

from ....config import Config

# To a worker.
SET_UP = "set_up"
"""A `Setup`. It comes first."""
CALL = "call"
"""The numbers of the call, the sandbox and its family, an `Opening` or None, an operation, its arguments."""
CANCEL = "cancel"
"""A call's number. The exec stops, and is answered."""
ABANDON = "abandon"
"""A call's number. Nobody waits for it any more."""
TAKEN = "taken"
"""A call's number, and how much more of its output has been passed on."""
INPUT = "input"
"""A call's number, and the bytes that it asked for."""
FREE = "free"
"""The extents of a log that nothing needs any more."""
FORGET = "forget"
"""The number of a family that has no members left."""
OTHERS = "others"
"""The pids of the daemon and its workers, whose memory has one limit."""

# From a worker.
READY = "ready"
"""Whether plugin commands are installed."""
BEAT = "beat"
"""The share of a core and the bytes of memory that the worker uses."""
RESULT = "result"
"""A call's number, its result, and the size of the sandbox's files."""
FAILURE = "failure"
"""A call's number, and its exception."""
OUTPUT = "output"
"""A call's number, the stream's name and the bytes."""
READ = "read"
"""A call's number, and the offset and length of a part of its archive. An exec gets more of its stdin."""
SAVED = "saved"
"""A family's number, its log's new extents and length, whether that log replaces the old one,
the sandboxes whose changes it took, and the last call that had begun."""
JOBS_ENDED = "jobs_ended"
"""A sandbox's number, and the size of its files."""

BEAT_SECONDS = 0.2
OUTPUT_OVERHEAD = 256
"""What a piece of output counts for beyond its bytes, so that tiny pieces cannot pile up."""

# The slots of the memory that both sides map. The daemon reads them when the worker is silent or dead.
RUNNING_SANDBOX, RUNNING_CALL, LAST_BEGUN, COLLECTING = range(4)
MARKS_BYTES = 4 * 8


class Setup(NamedTuple):
    config: Config
    journal: int
    """A descriptor, with the same number on both sides."""
    gaps: list[tuple[int, int]]
    """The start and end of each range of the journal that no log holds."""
    end: int
    """Where the last log ends."""


class LogPlace(NamedTuple):
    journal: int
    extents: list[int]
    length: int


class FamilyState(NamedTuple):
    members: list[int]
    created: int
    """In nanoseconds: the time of the root of a tree that has never changed."""
    log: LogPlace | None
    moved_from: LogPlace | None
    """For a sandbox that is being set apart: the log of its old family, in another worker's journal."""


class Opening(NamedTuple):
    """What a worker needs to take up a sandbox. It comes with the first call that the process gets for it."""

    limits: ServerLimits
    env: dict[str, str]
    sqldb: bool
    path: Path | None
    """Of a persistent database, which needs no journal."""
    new: bool
    """Whether that database is yet to be made."""
    family: FamilyState | None
    """None if the worker has the family already."""
    origin: tuple[int, str] | None
    """For a fork that is being made: its source's number, and the snapshot's key."""
