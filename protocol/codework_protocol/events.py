"""Events. Each run, each sandbox and the daemon as a whole has a stream of them, numbered from 1."""

from typing import Annotated, Any

from msgspec import Meta

from .base import Count, Params, Result

TYPES = {
    "sandbox.created": "The sandbox is ready.",
    "sandbox.changed": "Its state changed to `status`.",
    "sandbox.closed": "It is gone. `text` says why, if no caller closed it.",
    "image.progress": "A line, `text`, about the pull of the sandbox's image.",
    "hook.output": "A hook, `name`, wrote `text` to `stream`.",
    "exec.output": "The exec `execId` wrote `text` to `stream`.",
    "exec.ended": "The exec `execId` ended with `exitCode`.",
    "egress.refused": "The gateway refused a request for `name`, as HOST:PORT. `text` says why.",
    "run.started": "A run began. In its own stream, `text` is its prompt or prompt file.",
    "iteration.started": "The run's `iteration` began.",
    "text": "The agent said `text`.",
    "tool.call": "The agent called the tool `name` with `input`, as `callId`.",
    "tool.result": "The call `callId` gave `text`, or failed if `isError`. `change` is the file it wrote.",
    "stderr": "A CLI agent wrote `text` to its standard error.",
    "usage": "The agent used tokens: `usage`, of `model` if that is known.",
    "notice": "A warning or a remark from the daemon, in `text`.",
    "message.sent": "The user `name` sent `text` to the run, as `messageId`.",
    "message.ended": "The message `messageId` has the `status` `delivered` or `undelivered`.",
    "question.asked": "The run waits for an answer to `text`, as `questionId`. An approval has the tool's "
    "`name` and `input`.",
    "question.ended": "`questionId` was `answered`, `approved`, `refused`, `expired` or `withdrawn`: "
    "its `status`.",
    "iteration.ended": "The run's `iteration` ended.",
    "run.ended": "The run ended with `status`, and `text` if it failed. It is the last event of a run.",
    "check.ended": "A run's check ended with `exitCode`, and `status` `passed` or `failed`.",
    "merge.ended": "A merge of the branch `name` into the branch `text` ended with `status`.",
    "task.changed": "The task `name` of the backlog `backlogId` has `status`, at the stage `text`.",
    "backlog.changed": "The backlog `backlogId` began, went on or ended, and has `status`.",
    "gap": "Events up to this `seq` are no longer kept.",
}


class Usage(Result, kw_only=True):
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cost_usd: float | None = None
    """Of the tokens that have a price. Null if none has."""
    unpriced_tokens: int = 0
    """Those whose price is unknown, and which `costUsd` therefore leaves out."""


class FileChange(Result, kw_only=True):
    """Enough to show a diff: the whole file for a write, the lines around the change for an edit."""

    path: str
    old_text: str | None
    """Null for a new file."""
    new_text: str
    line: int = 1
    """Where both texts begin."""


class Event(Result, kw_only=True, omit_defaults=True):
    """`type` says which fields are there. Ignore a type that you do not know."""

    seq: int = 0
    type: str
    time: float = 0
    sandbox_id: str | None = None
    run_id: str | None = None
    exec_id: str | None = None
    backlog_id: str | None = None
    iteration: int | None = None
    stream: str | None = None
    text: str | None = None
    name: str | None = None
    call_id: str | None = None
    message_id: str | None = None
    question_id: str | None = None
    input: Any = None
    is_error: bool | None = None
    change: FileChange | None = None
    usage: Usage | None = None
    model: str | None = None
    exit_code: int | None = None
    status: str | None = None


class ReadEvents(Params, kw_only=True):
    run_id: str | None = None
    sandbox_id: str | None = None
    """With neither id: the daemon's stream, in which sandboxes and runs come and go."""
    after: Count = 0
    """The last `seq` that the caller has."""
    wait_ms: Annotated[int, Meta(ge=0, le=3_600_000)] = 0
    """How long to wait for an event, or for the sandbox's create to begin."""
    limit: Annotated[int, Meta(ge=1, le=10_000)] = 1000


class EventPage(Result, kw_only=True):
    events: list[Event]
    ended: bool = False
    """No event will follow these."""
    last_seq: int | None = None
    """Of a run's newest event, for a reader who wants to begin near the end."""


class Subscription(Result, kw_only=True):
    subscription_id: str


class SubscriptionRef(Params, kw_only=True):
    subscription_id: str


class EventNotification(EventPage, kw_only=True):
    subscription_id: str
