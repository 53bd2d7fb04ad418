"""Messages about terminals: an agent's own interface, or a shell, on a pseudo-terminal in a sandbox."""

from typing import Annotated

from msgspec import Meta

from .base import Count, Params, Result
from .runs import AgentSpec, Commit

Cells = Annotated[int, Meta(ge=1, le=10_000)]


class OpenTerminal(Params, kw_only=True):
    sandbox_id: str
    agent: AgentSpec | None = None
    """A CLI agent. Without one, bash."""
    prompt: str | None = None
    """The agent's first message."""
    session_id: str | None = None
    """Continue the agent's conversation in this session, which must have no run under way."""
    env: dict[str, str] = {}
    """Such as `TERM`, which is `xterm-256color` by default."""
    rows: Cells = 24
    columns: Cells = 80


class TerminalInfo(Result, kw_only=True):
    terminal_id: str


class TerminalRef(Params, kw_only=True):
    terminal_id: str


class ReadTerminal(TerminalRef, kw_only=True):
    offset: Count = 0
    """How many bytes the caller has. The daemon forgets those."""
    wait_ms: Annotated[int, Meta(ge=0, le=3_600_000)] = 0
    """How long to wait for output."""


class TerminalOutput(Result, kw_only=True):
    data: bytes
    """In base64."""
    offset: int
    """For the next read."""
    ended: bool = False
    """The process has ended, and this is the last of its output."""


class WriteTerminal(TerminalRef, kw_only=True):
    data: bytes
    """Keystrokes, in base64."""


class ResizeTerminal(TerminalRef, kw_only=True):
    rows: Cells
    columns: Cells


class TerminalResult(Result, kw_only=True):
    exit_code: int
    commits: list[Commit] = []
    """Made while the terminal was open, oldest first."""
    branch: str | None = None
