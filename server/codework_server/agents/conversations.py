"""A session's conversation: the built-in agent's messages, and each CLI agent's own transcript."""

from __future__ import annotations

import json
from typing import Any, Literal, TypeVar

import msgspec
from msgspec import Struct, field

from codework_protocol.errors import StorageFailed
from codework_protocol.events import Usage

from ..store.sessions import ConversationTable, SessionTable

FORMAT_VERSION = 1
T = TypeVar("T")


class ToolCall(Struct, omit_defaults=True):
    id: str
    name: str
    arguments: str
    """JSON, as the model wrote it, so it may be broken."""
    extra: Any = None
    """A signature that Gemini's models need back."""

    def input(self) -> dict[str, Any] | None:
        try:
            # Small models leave line breaks in strings. The second pass refuses what no event can hold.
            strict = json.dumps(json.loads(self.arguments.strip() or "{}", strict=False))
            return msgspec.json.decode(strict, type=dict[str, Any])
        except (ValueError, RecursionError):
            return None


class Message(Struct, omit_defaults=True):
    """The same for every provider, so a session can change its model."""

    role: Literal["user", "assistant", "tool"]
    text: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    call_id: str = ""
    is_error: bool = False
    thinking: list[dict[str, Any]] = field(default_factory=list)
    """Signed blocks that Anthropic's models need back."""
    reasoning: str | None = None
    """Thoughts that DeepSeek's models and their like need back."""
    model: str = ""
    """Who wrote it. Another model would refuse its `reasoning`, and its calls' `extra`."""


class Native(Struct):
    """A conversation that a CLI agent keeps itself."""

    id: str
    session_id: str
    sandbox_key: str
    """Anywhere but in this session and sandbox, it continues as a copy."""
    transcript: bytes
    """Compressed, and empty if it could not be had."""
    total: Usage


class Header(Struct):
    """The row at position 0. The messages follow."""

    version: int = FORMAT_VERSION
    session_id: str = ""
    sandbox_key: str = ""
    first: int = 1
    """The position of the first message that the model still sees."""
    natives: dict[str, Native] = field(default_factory=dict)
    """By the agent's kind."""


def decode_stored(body: bytes, shape: type[T], what: str) -> T:
    try:
        value = msgspec.json.decode(body, type=shape)
    except msgspec.DecodeError as error:
        raise StorageFailed(f"The stored {what} is damaged, or from a newer codework: {error}.") from None
    if getattr(value, "version", 0) > FORMAT_VERSION:
        raise StorageFailed(f"The stored {what} is from a newer codework. Upgrade codework.")
    return value


class Conversation:
    """Only the session's one run writes to it."""

    def __init__(self, table: ConversationTable, session_id: str, header: Header) -> None:
        self._table, self.session_id, self.header = table, session_id, header
        self.messages: list[Message] = []
        """Those that the model sees, after `load_messages`."""

    @classmethod
    async def load(cls, sessions: SessionTable, session_id: str) -> Conversation:
        table = sessions.conversation(session_id)
        rows = await table.read(0, 0)
        return cls(table, session_id, decode_stored(rows[0], Header, "conversation") if rows else Header())

    async def load_messages(self) -> None:
        rows = await self._table.read(self.header.first)
        self.messages = [decode_stored(body, Message, "conversation") for body in rows]

    def unanswered_calls(self) -> list[ToolCall]:
        """Results come in the order of the calls. Ids do not tell: some servers use them again."""
        waiting: list[ToolCall] = []
        for message in self.messages:
            waiting = waiting[1:] if message.role == "tool" else message.calls
        return waiting

    async def add(self, message: Message) -> None:
        await self._table.write({self.header.first + len(self.messages): msgspec.json.encode(message)})
        self.messages.append(message)

    async def begin_again(self, message: Message) -> None:
        """From here on the model sees only this and what follows. What came before stays stored."""
        header = msgspec.structs.replace(self.header, first=self.header.first + len(self.messages))
        await self._table.write({0: msgspec.json.encode(header), header.first: msgspec.json.encode(message)})
        self.header, self.messages = header, [message]

    async def save_header(self, sandbox_key: str) -> None:
        self.header.session_id, self.header.sandbox_key = self.session_id, sandbox_key
        await self._table.write({0: msgspec.json.encode(self.header)})
