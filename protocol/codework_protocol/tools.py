"""Messages about the built-in agent's tools: its own, and those of plugins."""

import re
from typing import Any

from .base import Id, Params, Result
from .events import FileChange
from .snapshots import Diff

SAVED_PREFIX = "/tmp/codework-output-"
"""Where tools save output that is too long to show."""
_SECTION = re.compile(r"^(?=diff --git )", re.MULTILINE)


class ToolInfo(Result, kw_only=True):
    name: str
    description: str
    input_schema: dict[str, Any]
    """A JSON Schema."""
    source: str
    """`builtin`, or the entry point or `config.toml` entry that it came from."""


class BrokenPlugin(Result, kw_only=True):
    source: str
    reason: str


class ToolList(Result, kw_only=True):
    tools: list[ToolInfo]
    broken: list[BrokenPlugin] = []
    """Plugins that could not be loaded."""


class CallTool(Params, kw_only=True):
    sandbox_id: str | None = None
    """May be left out when `sessionId` is given."""
    session_id: str | None = None
    """Keeps the shell's directory and variables between calls."""
    name: str
    input: dict[str, Any] = {}
    """The tool's arguments."""
    exec_id: Id | None = None
    """Also send the output of `bash` as it comes, under this name, as an exec with `stream` does."""


class Image(Result, kw_only=True):
    media_type: str
    data: str
    """In base64."""


class ToolResult(Result, kw_only=True):
    text: str
    """What the model would be told."""
    is_error: bool = False
    change: FileChange | None = None
    """What `write` or `edit` did."""
    images: list[Image] = []
    """Shown with the text, to a model that takes images."""


def without_saved_output(diff: Diff) -> Diff:
    """A virtual sandbox's /tmp is part of its tree, but the output that tools save there is no work."""
    prefix = SAVED_PREFIX.lstrip("/")
    files = [each for each in diff.files if not each.path.startswith(prefix)]
    if len(files) == len(diff.files):
        return diff
    sections = [each for each in _SECTION.split(diff.patch) if not each.startswith(f"diff --git a/{prefix}")]
    return Diff(patch="".join(sections), files=files)
