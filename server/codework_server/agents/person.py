"""The person who steers a run, as its agent sees them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Protocol

from codework_protocol.tools import ToolInfo

ASK = ToolInfo(
    name="ask",
    description=(
        "Put a question to the person who gave you the task, and wait for the answer. They may be away, so "
        "ask only what you cannot find out or sensibly decide yourself, and make the question stand alone."
    ),
    input_schema={"type": "object", "properties": {"question": {"type": "string"}}, "required": ["question"]},
    source="builtin",
)
NO_QUESTION = "Give the `question`, as text."


class Person(Protocol):
    """A question's `key` is unique within the attempt. With the same key, a new daemon goes on waiting."""

    @property
    def can_be_asked(self) -> bool: ...

    @property
    def guarded_tools(self) -> list[str] | None:
        """The patterns of the tools that need approval. None if no tool and no command does."""

    @property
    def open_key(self) -> str | None:
        """Of the question that waits, or whose answer is not settled."""

    def unread(self) -> dict[str, str]:
        """By id, the messages that are not on their way yet, worded for the agent."""

    def wording(self, message_id: str) -> str: ...

    def delivered(self, message_ids: Iterable[str]) -> None:
        """For the next `record` to store."""

    async def ask(self, key: str, question: str) -> str:
        """Returns what to tell the agent. Call `settle` next."""

    def needs_approval(self, tool: str, arguments: Any) -> bool: ...

    async def refusal(self, key: str, tool: str, arguments: Any) -> str | None:
        """Asks for approval. Returns None, or why the call must not run. Call `settle` next."""

    def settle(self, heard: bool) -> None:
        """Ends the open question, for the next `record`. An answer not `heard` becomes a plain message."""


def question_in(arguments: Any) -> str | None:
    """Of a call of `ASK`."""
    match arguments:
        case {"question": str(question)} if question.strip():
            return question.strip()
    return None
