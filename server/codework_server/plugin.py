"""All that a tool, an agent or a driver needs. A plugin imports from here; other paths may move."""

from codework_protocol.base import Params
from codework_protocol.drivers import BaseOptions, Mount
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
from .sandboxes.real.driver import RealDriver
from .sandboxes.real.mounts import own_mounts
from .sandboxes.real.records import HostSide, RealRecord
from .sandboxes.real.runtimes.interface import Rescue, Runtime, RuntimeProvider, Sharing
from .sandboxes.real.shell.shells import Shells
from .sandboxes.real.shell.transport import Channel, SandboxGone, Transport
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
    "BaseOptions",
    "BlockingToolContext",
    "BuiltinAgent",
    "Channel",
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
    "HostSide",
    "Imported",
    "InvalidParams",
    "Launch",
    "MemoryDriver",
    "Message",
    "Mount",
    "Origin",
    "Output",
    "Params",
    "Processes",
    "Prune",
    "Pruned",
    "Reading",
    "RealDriver",
    "RealRecord",
    "Record",
    "Repository",
    "Rescue",
    "RunError",
    "RunFailure",
    "Runtime",
    "RuntimeProvider",
    "Sandbox",
    "SandboxGone",
    "Sharing",
    "Shells",
    "Snapshots",
    "Spec",
    "Status",
    "Terminal",
    "ToolContext",
    "ToolError",
    "ToolResult",
    "Transport",
    "Unsupported",
    "Usage",
    "diagnose",
    "notice",
    "own_mounts",
    "said",
    "tool_call",
    "tool_result",
    "used",
]
