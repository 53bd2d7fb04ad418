"""How far one start of an agent has got. It is stored with the run's events, so a new daemon goes on."""

from __future__ import annotations

from msgspec import Struct, field

from codework_protocol.events import Usage
from codework_protocol.runs import RunError

from .signals import SignalWatch


class Reading(Struct, omit_defaults=True):
    """All that an adapter remembers between records. It is stored, so a new daemon reads on."""

    conversation_id: str | None = None
    finished: bool = False
    """The agent has given its last word."""
    error: RunError | None = None
    """Set if the agent failed, whatever its exit status."""
    hopeless: bool = False
    """Stop the agent now: it would only retry `error`."""
    retry_at: float | None = None
    total: Usage = field(default_factory=Usage)
    """For an agent that reports running totals: the last one, carried over when it resumes."""
    total_is_behind: bool = False
    """The start before was stopped, so it used more than `total` shows."""
    pending: Usage | None = None
    """A total that it reported without naming the model."""
    counted: Usage = field(default_factory=Usage)
    """The sum of the `usage` events so far."""
    mark: str | None = None
    """Anything else that the adapter wants to remember."""


class AttemptState(Struct, kw_only=True):
    """One start of the agent. An iteration has more than one after a rate limit or a wrong answer."""

    key: str
    watch: SignalWatch
    after_seq: int
    """The seq of the run's last event before this start."""
    speech_start: int | None = None
    """Where it begins in the run's speech file."""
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
    estimated: Usage = field(default_factory=Usage)
    """What the agent has reported with no cost, as the run priced it."""
    signal: str | None = None
    acted: bool = False
    """The agent has said or done something."""
    in_tool: bool = False
    exit_code: int | None = None
    ended: bool = False
    error: RunError | None = None
