"""Messages about commands that go on after the call that started them."""

from typing import Annotated, Literal

from msgspec import Meta

from .base import Count, Encoding, PageParams, Params, Positive, Result

Signal = Literal["TERM", "INT", "HUP", "KILL"]


def sandbox_of(process_id: str) -> str:
    """A process's id ends with its sandbox's, so that any daemon can find it by that alone."""
    return process_id.partition("@")[2]


class StartProcess(Params, kw_only=True):
    sandbox_id: str
    command: str
    """Bash. Its stdin stays open for `process.write`."""
    cwd: str | None = None
    env: dict[str, str] = {}


class ProcessInfo(Result, kw_only=True):
    process_id: str
    sandbox_id: str
    command: str
    """Its first 1,000 characters."""
    started_at: float
    running: bool = True
    exit_code: int | None = None
    notices: list[str] = []


class ProcessRef(Params, kw_only=True):
    process_id: str
    sandbox_id: str | None = None
    """If given, it must be the process's."""


class WriteProcess(ProcessRef, kw_only=True):
    content: str = ""
    encoding: Encoding = "utf-8"
    close: bool = False
    """End the input after this."""
    timeout_ms: Positive = 30_000
    """How long to wait for a process that does not read."""


class ReadProcess(ProcessRef, kw_only=True):
    stdout_offset: Count = 0
    stderr_offset: Count = 0
    """Both are in bytes."""
    encoding: Encoding = "utf-8"
    timeout_ms: Annotated[int, Meta(ge=0, le=3_600_000)] = 0
    """How long to wait for output, if there is none yet."""
    stream: bool = False
    """Send all output as `process.output` notifications, and answer at the end. Not on plain HTTP."""


class ProcessOutput(Result, kw_only=True):
    process_id: str
    stdout: str
    stderr: str
    stdout_offset: int
    stderr_offset: int
    """Both are what to ask for next."""
    dropped_bytes: int = 0
    """Output before this that is no longer kept (`outputBytes`)."""
    exit_code: int | None = None
    """Set once the process has ended and this is the last of its output."""


class WaitProcess(ProcessRef, kw_only=True):
    timeout_ms: Count | None = None
    """After this the answer has `running`, and the process goes on."""


class KillProcess(ProcessRef, kw_only=True):
    signal: Signal = "TERM"
    """What real processes get first. `KILL` follows after two seconds."""


class ListProcesses(PageParams, kw_only=True):
    sandbox_id: str


class ProcessPage(Result, kw_only=True):
    processes: list[ProcessInfo]
    next_cursor: str | None = None
