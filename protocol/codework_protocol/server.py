"""Messages about the daemon itself."""

from .base import Params, Positive, Result

MIB = 1024 * 1024


class ServerLimits(Result, kw_only=True):
    """The daemon's settings. A sandbox can be given lower limits of its own."""

    request_bytes: Positive = 64 * MIB
    batch_size: Positive = 1000
    json_depth: Positive = 128
    json_values: Positive = 1_000_000
    """In one message, counted as its commas, colons and opening brackets outside strings."""
    in_flight_bytes: Positive = 256 * MIB
    """Of all requests and answers that the daemon holds at one time."""
    concurrent_calls: Positive = 4096
    sandboxes: Positive = 20_000
    exec_timeout_ms: Positive = 120_000
    """For an exec that gives no `timeoutMs`."""
    output_bytes: Positive = 16 * MIB
    """Of each of an exec's two streams."""
    tree_bytes: Positive = 1024 * MIB
    tree_entries: Positive = 200_000
    memory_bytes: Positive = 512 * MIB
    """Of the virtual shell, per sandbox."""
    total_memory_bytes: Positive | None = None
    """Of the daemon and its workers together. By default 60% of the machine's or control group's memory."""
    call_depth: Positive = 256
    tasks: Positive = 4096
    """Pipeline stages and background jobs of the virtual shell, per sandbox."""
    workspace_bytes: Positive = 1024 * 1024 * MIB
    """Of the files that a container keeps on the host's disk."""
    free_disk_bytes: Positive = 1024 * MIB
    """What a container must leave free on the host's disk, or a tenth of the disk if that is less."""


class DriverInfo(Result, kw_only=True):
    name: str
    available: bool
    reason: str | None = None
    """Why it is unavailable."""
    capabilities: list[str] = []


class WorkerInfo(Result, kw_only=True):
    pid: int
    sandboxes: int
    """A new sandbox is placed by its first call."""
    memory_bytes: int
    journal_bytes: int
    """Of disk."""
    replaced: int
    """How many processes this one follows."""
    apart: bool
    """Whether it is for sandboxes that kept ending their worker."""


class DescribeServer(Params, kw_only=True):
    drivers: bool = True
    """False leaves the drivers out, and so asks no engine."""


class ServerInfo(Result, kw_only=True):
    version: str
    protocol_version: int = 1
    """It rises with each release that adds methods or params. The first release does not send it."""
    pid: int
    """0 unless the caller is the admin, as `home` and `workers` are empty."""
    home: str
    embedded: bool
    """Whether the daemon ends with its one caller."""
    drivers: list[DriverInfo]
    limits: ServerLimits
    workers: list[WorkerInfo] = []
    """The processes that run virtual shells. With none, the daemon runs them itself."""
    agents: list[str] = []
    """The kinds of agent that the caller may run."""


class CancelRequest(Params, kw_only=True):
    id: int | str
    """The id of a request in flight on this connection."""
