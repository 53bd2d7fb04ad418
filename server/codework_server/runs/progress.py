"""How far a run has got. It is stored with each batch of events, so a new daemon goes on from there."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct, field

from codework_protocol.runs import RunError, StartRun

from ..agents.cli.adapters import Reading
from ..agents.conversations import FORMAT_VERSION
from ..agents.signals import SignalWatch


class Request(Struct):
    """What does not change."""

    params: StartRun
    template: str | None = None
    """The prompt file, as it was at the start."""
    version: int = FORMAT_VERSION


class AttemptState(Struct, kw_only=True):
    """One start of the agent. An iteration has more than one after a rate limit or a wrong answer."""

    key: str
    watch: SignalWatch
    after_seq: int
    """The last event before it."""
    continuing: bool
    """It continues the session's conversation."""
    followup: str | None = None
    """What the agent is told in place of the prompt."""
    not_before: float = 0
    launched: bool = False
    stdout_offset: int = 0
    stderr_offset: int = 0
    skipping: bool = False
    """`stdout_offset` is within a line that is too long."""
    stderr_tail: str = ""
    held: dict[str, str] = field(default_factory=dict)
    """By type of event, text that may be the start of a secret."""
    reading: Reading = field(default_factory=Reading)
    signal: str | None = None
    acted: bool = False
    """The agent has said or done something."""
    in_tool: bool = False
    exit_code: int | None = None
    ended: bool = False
    error: RunError | None = None


class Progress(Struct, kw_only=True):
    version: int = FORMAT_VERSION
    stage: Literal["preparing", "working", "collecting", "closing"] = "preparing"
    durable: bool = False
    """Both the agent and its sandbox outlive the daemon."""
    sandbox_key: str | None = None
    continuing: bool = False
    """The caller named a session, so every iteration continues its conversation."""
    moved: bool = False
    """That conversation began in another sandbox."""
    begun: bool = False
    repository_root: str | None = None
    target_branch: str | None = None
    first_commit: str | None = None
    last_commit: str = ""
    """The branch's tip before the run, and after its last iteration. Empty if it has no commits."""
    attempt: AttemptState | None = None
    output_retries: int = 0
    rate_limits: int = 0
    waited: float = 0
    outcome: Literal["succeeded", "failed", "cancelled"] = "succeeded"
    keep_sandbox: bool = False
    """It was to be closed, but holds the only copy of the work."""
    last_seq: int = 0
    log_size: int = 0
    log_mid_line: bool = False
    stored_bytes: int = 0
