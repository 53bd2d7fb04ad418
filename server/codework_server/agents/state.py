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
    settled: Usage = field(default_factory=Usage)
    """That sum at the agent's last word. A streamed message can make it go on."""
    heard: list[str] = field(default_factory=list)
    """The receipts of the streamed messages that the agent has just read."""
    mark: str | None = None
    """Anything else that the adapter wants to remember."""


class Turn(Struct, omit_defaults=True):
    """Where the built-in agent is. Positions are those of its conversation."""

    prompt_at: int = 0
    count: int = 0
    """Of replies."""
    counted_to: int = 0
    """The tokens of the replies before this position have been recorded."""
    call_at: int | None = None
    """Where the result goes of the call that has a `tool.call` event and no `tool.result` yet."""
    call_began: bool = False
    """That call may have had an effect."""
    told: list[str] = field(default_factory=list)
    """The ids of the person's messages that it got on the way."""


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
    carried: list[str] = field(default_factory=list)
    """The ids of the person's messages that go with the prompt."""
    streams: bool = False
    """The agent takes messages while it works."""
    streamed: list[str] = field(default_factory=list)
    """The ids of the messages that it is given so, in order."""
    paused: bool = False
    """It was stopped to be given a message."""
    turn: Turn = field(default_factory=Turn)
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
    open_calls: list[str] = field(default_factory=list)
    last_call: str | None = None
    exit_code: int | None = None
    ended: bool = False
    error: RunError | None = None
