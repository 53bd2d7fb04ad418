"""The interface of an adapter, which builds a CLI agent's command line and reads its output."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

from codework_protocol.events import Event, FileChange
from codework_protocol.runs import AgentSpec

from ...events import notice, said, tool_call, tool_result, used
from ...state import Reading

__all__ = [
    "BYPASS",
    "COMMON_OPTIONS",
    "Adapter",
    "Command",
    "Launch",
    "Reading",
    "notice",
    "said",
    "tool_call",
    "tool_result",
    "used",
]

BYPASS = "bypass"
LONGEST_WAIT_SECONDS = 2_000_000
"""For a call that waits for a person. JavaScript's timers go little further."""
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
    ask_server: list[str] | None = None
    """With `takes_mcp`: the command of a stdio MCP server to give the agent. Its calls can take hours."""
    approval_hook: list[str] | None = None
    """With `takes_approvals`: a command to run before each tool, with `tool_name` and `tool_input` as JSON on
    stdin. Unless it exits with 0, the tool must not run, and its stderr says why."""


@dataclass(slots=True)
class Command:
    argv: list[str]
    env: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    """The content of files to write first, by their path."""
    streams_input: bool = False
    """Its stdin stays open until it has finished, and takes the prompt and messages as `input_line`s."""
    reads_messages: bool = False
    """It reads such lines by itself, from the files `input-0`, `input-1` and so on of `Launch.folder`."""

    def option(self, flag: str, value: str | None) -> None:
        if value is not None:
            self.argv += [flag, value]


class Adapter(ABC):
    program: ClassVar[str]
    package: ClassVar[str | None] = None
    """The npm package that installs it."""
    keys: ClassVar[tuple[str, ...]] = ()
    """The variables that can hold its key."""
    options: ClassVar[frozenset[str]] = COMMON_OPTIONS
    """The fields of `AgentSpec` that it takes, beside `kind` and `env`."""
    login_files: ClassVar[tuple[str, ...]] = ()
    login_advice: ClassVar[str] = ""
    """What a user whose login is missing or refused should know."""
    settings_files: ClassVar[tuple[str, ...]] = ()
    """Files and folders, relative to the home folder."""
    export_script: ClassVar[str | None] = None
    """Bash that prints the conversation `$ID`. Without it, the agent cannot resume."""
    import_script: ClassVar[str | None] = None
    """Bash that makes the conversation `$ID` in `$FILE` known to the agent, if it needs that."""
    longest_prompt: ClassVar[int | None] = None
    """In characters. A longer one is given as a file."""
    needs_programs: ClassVar[bool] = True
    """False if a shell is enough, so that it runs in a virtual sandbox too."""
    json_lines: ClassVar[bool] = True
    """False if its stdout is simply what it says."""
    counts_late: ClassVar[bool] = False
    """It reports tokens only as it ends, for all its model calls together."""
    reports_calls_late: ClassVar[bool] = False
    """It reports a tool call only once that has ended, and its tokens after each step."""
    takes_mcp: ClassVar[bool] = False
    takes_approvals: ClassVar[bool] = False
    """It uses `Launch.ask_server`, and `Launch.approval_hook`."""

    def __init__(self, spec: AgentSpec) -> None:
        """Raises `InvalidParams` for options that cannot work."""
        self.spec = spec

    @abstractmethod
    def command(self, launch: Launch) -> Command: ...

    def parse(self, record: dict[str, Any], reading: Reading) -> Iterable[Event]:
        """Turns one line of JSON into events."""
        return ()

    def input_line(self, text: str, receipt: str) -> bytes:
        """For a `Command` that takes messages. Once it is read, `parse` adds `receipt` to `reading.heard`."""
        raise NotImplementedError

    def unreported(self, transcript: Iterable[dict[str, Any]], reading: Reading) -> Iterable[Event]:
        """With `counts_late`: the usage in the lines of `export_script` that `parse` has not given."""
        return ()

    def edit_of(self, call: Event) -> FileChange | None:
        """What a `tool.call` replaces in a file, if its result will not say."""
        return None
