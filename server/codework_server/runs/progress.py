"""How far a run has got. It is stored with each batch of events, so a new daemon goes on from there."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct

from codework_protocol.runs import StartRun

from ..agents.conversations import FORMAT_VERSION
from ..agents.state import AttemptState

Stage = Literal["preparing", "working", "collecting", "closing"]
Outcome = Literal["succeeded", "failed", "cancelled"]


class Request(Struct):
    """What the run was asked to do."""

    params: StartRun
    template: str | None = None
    """The prompt file, as it was at the start."""
    version: int = FORMAT_VERSION


class Progress(Struct, kw_only=True):
    version: int = FORMAT_VERSION
    stage: Stage = "preparing"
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
    outcome: Outcome = "succeeded"
    keep_sandbox: bool = False
    """It was to be closed, but holds the only copy of the work."""
    last_seq: int = 0
    log_size: int = 0
    log_mid_line: bool = False
    stored_bytes: int = 0
