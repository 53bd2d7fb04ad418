"""What an adapter is given, and what it must do."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

import msgspec

from codework_protocol.events import Event, FileChange, Usage
from codework_protocol.runs import AgentSpec, RunError

BYPASS = "bypass"
COMMON_OPTIONS = frozenset(
    {"model", "effort", "permission_mode", "args", "base_url", "login", "user_settings"}
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Launch:
    """One start of the program."""

    mode: str | None
    """`BYPASS`, one of the agent's own permission modes, or None for its default."""
    isolated: bool
    folder: str
    """A private folder in the sandbox, for `Command.files`."""
    variables: Mapping[str, str]
    """What the program will find in its environment."""
    interactive: bool = False
    """Start its own interface. Otherwise the prompt comes on stdin."""
    prompt: str | None = None
    """The first message of an interactive start."""
    resume: str | None = None
    """The agent's own id of a conversation to continue."""
    transcript: str | None = None
    """If set, continue in a copy: this file holds what `export_script` wrote, perhaps in another sandbox."""


@dataclass(slots=True)
class Command:
    argv: list[str]
    env: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    """The content of files to write first, by their path."""

    def option(self, flag: str, value: str | None) -> None:
        if value is not None:
            self.argv += [flag, value]


class Reading(msgspec.Struct, omit_defaults=True):
    """All that an adapter remembers between records. It is stored, so a new daemon reads on."""

    conversation_id: str | None = None
    finished: bool = False
    """The agent has given its last word."""
    error: RunError | None = None
    """Set if the agent failed, whatever its exit status."""
    hopeless: bool = False
    """Stop the agent now: it would only retry `error`."""
    retry_at: float | None = None
    total: Usage = msgspec.field(default_factory=Usage)
    """For an agent that reports running totals: the last one, carried over when it resumes."""
    counted: Usage = msgspec.field(default_factory=Usage)
    """The sum of the `usage` events so far."""
    mark: str | None = None
    """The adapter's own."""


class Adapter(ABC):
    program: ClassVar[str]
    package: ClassVar[str | None] = None
    """The npm package that installs it."""
    keys: ClassVar[tuple[str, ...]] = ()
    """The variables that can hold its key."""
    options: ClassVar[frozenset[str]] = COMMON_OPTIONS
    """The fields of `AgentSpec` that it takes, beside `kind` and `env`."""
    login_files: ClassVar[tuple[str, ...]] = ()
    settings_files: ClassVar[tuple[str, ...]] = ()
    """Files and folders, relative to the home folder."""
    export_script: ClassVar[str | None] = None
    """Bash that prints the conversation `$ID`. Without it, the agent cannot resume."""
    import_script: ClassVar[str | None] = None
    """Bash that makes the conversation `$ID` in `$FILE` known to the agent, if it needs that."""
    longest_prompt: ClassVar[int | None] = None
    """In characters. A longer one is given as a file."""
    json_lines: ClassVar[bool] = True
    """False if its stdout is simply what it says."""

    def __init__(self, spec: AgentSpec) -> None:
        """Raises `InvalidParams` for options that cannot work."""
        self.spec = spec

    @abstractmethod
    def command(self, launch: Launch) -> Command: ...

    def parse(self, record: dict[str, Any], reading: Reading) -> Iterable[Event]:
        """Turns one line of JSON into events."""
        return ()

    def edit_of(self, call: Event) -> FileChange | None:
        """What a `tool.call` replaces in a file, if its result will not say."""
        return None


def said(text: str) -> Event:
    """A whole message."""
    return Event(type="text", text=text if text.endswith("\n") else f"{text}\n")


def tool_call(call_id: str, name: str, arguments: Any) -> Event:
    return Event(type="tool.call", call_id=str(call_id), name=str(name), input=arguments)


def tool_result(call_id: str, content: Any, failed: bool) -> Event:
    """`content` is text, or a list of blocks of which some hold text."""
    if isinstance(content, list):
        content = "\n".join(block.get("text") or f"[{block.get('type')}]" for block in content)
    return Event(type="tool.result", call_id=str(call_id), text=str(content or ""), is_error=failed)


def used(usage: Usage) -> Event:
    return Event(type="usage", usage=usage)


def notice(text: str) -> Event:
    return Event(type="notice", text=text)
