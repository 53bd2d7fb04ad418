"""Messages that a person sends to a run, and questions that a run puts to a person."""

from typing import Annotated, Any

from msgspec import Meta

from .base import Id, Params, Result

Pattern = Annotated[str, Meta(pattern=r"\S", max_length=1000)]


class Approvals(Params, kw_only=True):
    """Both take the wildcards `*` and `?`."""

    tools: Annotated[list[Pattern], Meta(max_length=100)] = []
    """Names of tools, in any case."""
    commands: Annotated[list[Pattern], Meta(max_length=100)] = []
    """Such as `git push`. A shell command matches if it has these words in this order."""


class Question(Result, kw_only=True):
    question_id: str
    kind: str
    """`question`, or `approval` of a tool call."""
    text: str
    tool: str | None = None
    """For an approval: the tool, and its `input`."""
    input: Any = None
    asked_at: float
    expires_at: float
    """Then the agent is told that nobody answered, and an approval is refused."""


class SendMessage(Params, kw_only=True):
    run_id: str
    text: Annotated[str, Meta(max_length=1_000_000)] = ""
    """If the run has `waitingFor`, this is the answer."""
    approve: bool | None = None
    """Decides an approval. Unset, only the text `yes`, `y`, `ok` or `approve` approves."""
    question_id: str | None = None
    """Refuse the message unless the run still waits for this question."""
    message_id: Id | None = None
    """Makes the call safe to repeat: the run takes each id once."""


class MessageInfo(Result, kw_only=True):
    message_id: str
    status: str = "pending"
    """`pending`, `delivered` or `undelivered`."""
    user: str
    """Who sent it."""
    preview: str = ""
    """How its text begins. Empty in the result of `run.send`."""
    question_id: str | None = None
    """The question that it answers."""
