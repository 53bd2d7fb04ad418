"""All that a tool, an agent or a driver needs. A plugin imports from here; other paths may move."""

from codework_protocol.base import Params
from codework_protocol.errors import CodeworkError, DriverUnavailable, InvalidParams, Unsupported
from codework_protocol.events import Event, FileChange, Usage
from codework_protocol.files import Entry, Imported
from codework_protocol.runs import AgentSpec, Commit, RunError
from codework_protocol.sandboxes import Closed, Prune, Pruned
from codework_protocol.snapshots import Diff
from codework_protocol.tools import ToolResult

from .agents.builtin.agent import BuiltinAgent
from .agents.cli.adapters.base import BYPASS, COMMON_OPTIONS, Adapter, Command, Launch
from .agents.conversations import Conversation, Message
from .agents.events import notice, said, tool_call, tool_result, used
from .agents.failures import RunFailure, diagnose
from .agents.interface import Agent, Attempt
from .agents.state import Reading
from .config import Config
from .sandboxes.driver import (
    BRANCH,
    ISOLATED,
    PROCESSES,
    SNAPSHOTS,
    VIRTUAL,
    WORKTREE,
    Driver,
    Origin,
    Record,
    Spec,
)
from .sandboxes.drivers.memory import MemoryDriver
from .sandboxes.interface import (
    ExecOutcome,
    ExecRequest,
    Exit,
    FileAccess,
    Output,
    Processes,
    Repository,
    Sandbox,
    Snapshots,
    Status,
    Terminal,
)
from .tools.context import BlockingToolContext, Completed, ToolContext, ToolError

__all__ = [
    "BRANCH",
    "BYPASS",
    "COMMON_OPTIONS",
    "ISOLATED",
    "PROCESSES",
    "SNAPSHOTS",
    "VIRTUAL",
    "WORKTREE",
    "Adapter",
    "Agent",
    "AgentSpec",
    "Attempt",
    "BlockingToolContext",
    "BuiltinAgent",
    "Closed",
    "CodeworkError",
    "Command",
    "Commit",
    "Completed",
    "Config",
    "Conversation",
    "Diff",
    "Driver",
    "DriverUnavailable",
    "Entry",
    "Event",
    "ExecOutcome",
    "ExecRequest",
    "Exit",
    "FileAccess",
    "FileChange",
    "Imported",
    "InvalidParams",
    "Launch",
    "MemoryDriver",
    "Message",
    "Origin",
    "Output",
    "Params",
    "Processes",
    "Prune",
    "Pruned",
    "Reading",
    "Record",
    "Repository",
    "RunError",
    "RunFailure",
    "Sandbox",
    "Snapshots",
    "Spec",
    "Status",
    "Terminal",
    "ToolContext",
    "ToolError",
    "ToolResult",
    "Unsupported",
    "Usage",
    "diagnose",
    "notice",
    "said",
    "tool_call",
    "tool_result",
    "used",
]
