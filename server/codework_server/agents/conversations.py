"""A session's conversation: the built-in agent's messages, and each CLI agent's own transcript."""

from __future__ import annotations

import json
from typing import Any, Literal, TypeVar

import msgspec
from msgspec import Struct, field

from codework_protocol.errors import StorageFailed
from codework_protocol.events import Usage
from codework_protocol.tools import Image, ToolInfo

from ..store.sessions import ConversationTable, SessionTable

FORMAT_VERSION = 1
IMAGE_LEFT_OUT = "[The image cannot be shown to you.]"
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
    images: list[Image] = field(default_factory=list)
    model: str = ""
    """Who wrote it. Another model would refuse its thoughts, and its calls' `extra`."""
    api: str = ""
    blocks: list[dict[str, Any]] = field(default_factory=list)
    """The reply as `api` gave it, signed thoughts included. For `chat`, only those thoughts."""
    reasoning: str | None = None
    """Unsigned thoughts, which DeepSeek's models and their like need back."""
    reasoning_field: str = "reasoning_content"
    """Where the server put them."""
    usage: Usage | None = None
    cut_off: bool = False
    """The reply reached the limit of output tokens."""
    sent_as: str = ""
    """The id of a person's message to a run, with the key of the attempt that took it."""

    def plain(self) -> Message:
        """Without the parts that a server may refuse."""
        text = self.text + f"\n{IMAGE_LEFT_OUT}" * bool(self.images)
        return msgspec.structs.replace(self, text=text, images=[], blocks=[])


class Preamble(Struct):
    """What is sent before the messages. A signed thought is valid only under the one that it came with."""

    system: str
    tools: list[ToolInfo]


class Native(Struct):
    """A conversation that a CLI agent keeps itself."""

    id: str
    session_id: str
    sandbox_key: str
    """Anywhere but in this session and sandbox, it continues as a copy."""
    transcript: bytes
    """Compressed, and empty if it could not be had."""
    total: Usage
    total_is_behind: bool = False


class Header(Struct):
    """The row at position 0. The messages follow."""

    version: int = FORMAT_VERSION
    session_id: str = ""
    sandbox_key: str = ""
    first: int = 1
    """The position of the first message that the model still sees."""
    natives: dict[str, Native] = field(default_factory=dict)
    """By the agent's kind."""
    preamble: Preamble | None = None
    """None in a conversation that version 0.1 stored."""
    told: str | None = None
    """A newer system prompt, which the model was given in a message."""
    plain_before: int = 0
    """Messages before this position are sent plain."""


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
        self._make_plain()

    async def message_at(self, position: int) -> Message:
        return decode_stored(b"".join(await self._table.read(position, position)), Message, "conversation")

    def _make_plain(self) -> None:
        count = max(self.header.plain_before - self.header.first, 0)
        self.messages[:count] = [message.plain() for message in self.messages[:count]]

    async def simplify(self, preamble: Preamble) -> None:
        """From now on the messages so far are sent plain, so they can have another preamble."""
        await self._write(preamble=preamble, told=None, plain_before=self.end)
        self._make_plain()

    async def tell(self, system: str, message: Message) -> None:
        """Adds the message that gives the model a newer system prompt."""
        await self._write(message, told=system)
        self.messages.append(message)

    @property
    def end(self) -> int:
        """The position of the next message."""
        return self.header.first + len(self.messages)

    async def _write(self, message: Message | None = None, **changes: Any) -> None:
        """Changes the header, and stores the next message in the same transaction."""
        header = msgspec.structs.replace(self.header, **changes)
        added = {self.end: msgspec.json.encode(message)} if message else {}
        await self._table.write({0: msgspec.json.encode(header), **added})
        self.header = header

    def unanswered_calls(self) -> list[ToolCall]:
        """Results come in the order of the calls. Ids do not tell: some servers use them again."""
        waiting: list[ToolCall] = []
        for message in self.messages:
            waiting = waiting[1:] if message.role == "tool" else message.calls
        return waiting

    async def add(self, message: Message) -> None:
        await self._table.write({self.end: msgspec.json.encode(message)})
        self.messages.append(message)

    async def begin_again(self, message: Message, preamble: Preamble | None = None) -> None:
        """From here on the model sees only this and what follows. What came before stays stored."""
        await self._write(message, first=self.end, preamble=preamble, told=None)
        self.messages = [message]

    async def save_header(self, sandbox_key: str) -> None:
        self.header.session_id, self.header.sandbox_key = self.session_id, sandbox_key
        await self._table.write({0: msgspec.json.encode(self.header)})
