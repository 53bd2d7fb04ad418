"""The plan for a full context: the model sums up the conversation, and goes on from the summary."""

from __future__ import annotations

from collections.abc import Sequence

from codework_protocol.events import Usage

from ..conversations import Message
from ..usage import tokens

CHARACTERS_PER_TOKEN = 3
"""On the low side, so that an estimate errs towards more tokens."""
FULL = 0.8
"""The share of the context at which it is summed up, which leaves room for a reply."""

SYSTEM = """\
You are given the record of a coding agent's work so far. It will go on from your summary alone. Write down \
what it was asked, what it has learnt and changed (with paths), what failed, and what is left to do."""

_LONGEST_STEP = 2000
_UNKNOWN_CONTEXT_TOKENS = 200_000
_SMALLEST_CONTEXT_TOKENS = 2000
_MOST_CHARACTERS_PER_TOKEN = 8


class Window:
    """How large the model's context is, and how much of it the conversation takes."""

    def __init__(self, known_tokens: int | None) -> None:
        self.tokens, self._guessed = known_tokens or _UNKNOWN_CONTEXT_TOKENS, not known_tokens
        self.empty()

    def empty(self) -> None:
        self._counted_messages = self._counted_tokens = self._prompt_tokens = 0

    def is_full(self, messages: Sequence[Message]) -> bool:
        estimate = size(messages[self._counted_messages :]) // CHARACTERS_PER_TOKEN
        return bool(self._counted_messages) and self._counted_tokens + estimate > self.tokens * FULL

    def measure(self, messages: Sequence[Message], usage: Usage) -> None:
        """`messages` end with the reply that used this much."""
        if prompt_tokens := tokens(usage) - usage.output_tokens:
            self._counted_messages, self._counted_tokens = len(messages), tokens(usage)
            self._prompt_tokens = prompt_tokens
        if len(messages) == 2 and tokens(usage) > self.tokens and self._guessed:
            self.tokens = 2 * tokens(usage)  # The server took the prompt, so the guess was too low.

    def shrink_if_cut(self, sent: Sequence[Message], usage: Usage) -> bool:
        """Ollama drops what does not fit, without an error. Only its count of tokens shows that."""
        counted = tokens(usage) - usage.output_tokens
        added = sent[self._counted_messages :]
        # After a user's message a count may fall, since chat templates then leave out earlier thoughts.
        grew = all(each.role == "tool" for each in added) and size(added) > _LONGEST_STEP
        cut = (grew and counted <= self._prompt_tokens) or counted * _MOST_CHARACTERS_PER_TOKEN < size(sent)
        largest = max(counted, self._prompt_tokens)
        if not cut or not _SMALLEST_CONTEXT_TOKENS <= largest < self.tokens:
            return False
        self.tokens, self._guessed = largest, False
        return True


def size(messages: Sequence[Message]) -> int:
    """In characters."""
    return sum(len(each.text) + sum(len(call.arguments) for call in each.calls) for each in messages)


def record(messages: Sequence[Message], most: int) -> str:
    """The conversation as plain text of about `most` characters."""
    lines = []
    for message in messages:
        longest = _LONGEST_STEP if message.role == "tool" else most // 4
        lines.append(f"[{message.role}] {_cut(message.text, longest)}")
        lines += [f"[calls {call.name}] {_cut(call.arguments, _LONGEST_STEP)}" for call in message.calls]
    return _cut("\n".join(lines), most)


def fresh_start(summary: str, task: str, told: str, most: int) -> Message:
    """`told` are the user's messages since the task, which may overrule it. A summary could lose them."""
    return Message(
        "user",
        f"Your context was full, so this summary replaces the conversation so far.\n\n{summary}\n\n"
        f"Go on with the task, which was:\n\n{_cut(task, most)}\n\n{_cut(told, most // 2)}".rstrip(),
    )


def _cut(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    head, tail = text[: most // 3], text[len(text) - most * 2 // 3 :]
    return f"{head}\n[... {len(text) - most} characters are left out ...]\n{tail}"
