"""How far a run has got. It is stored with each batch of events, so a new daemon goes on from there."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct

from codework_protocol.runs import RunError, StartRun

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


class Asking(Struct):
    """A question, from when it is put until the agent has its answer."""

    key: str
    id: str
    status: str | None = None
    answer_id: str | None = None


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
    asking: Asking | None = None
    metered: bool = False
    """The gateway counts the tokens, so the agent's own reports are ignored."""
    ledger_offset: int = 0
    uncounted_calls: int = 0
    """Model calls that passed the gateway, and did not report all their tokens."""
    refusal: RunError | None = None
    """Why the gateway refused a model call."""
    model: str | None = None
    """The last that used tokens."""
    output_retries: int = 0
    rate_limits: int = 0
    waited: float = 0
    outcome: Outcome = "succeeded"
    keep_sandbox: bool = False
    """It was to be closed, but holds the only copy of the work."""
    last_seq: int = 0
    log_size: int = 0
    log_mid_line: bool = False
    log_name: str | None = None
    """Of the log in the run's folder. A run of version 0.1 has none, and its events hold all their text."""
    stored_bytes: int = 0
    """Roughly what the run takes on disk, for retention."""
    event_bytes: int = 0
    """What counts towards the cap on its output."""
    capped_at: int | None = None
    """Once the cap is reached: the offset in the speech file from which the events lack what was said."""
    wants_answer: bool = False
    """The run has a structured output, so all that the agent says goes to the speech file too."""
    speech_bytes: int = 0
    speech_mid_line: bool = False
    redacted: bool = False
    """Something that the agent said was redacted."""
