"""The method table."""

from typing import Any

from . import events, files, projects, runs, sandboxes, searches, server, snapshots, terminals, tools, usage
from .base import NoParams, Nothing
from .method import Method, Notification

# fmt: off
DISCOVER = Method("rpc.discover", NoParams, dict[str, Any],
    "The OpenRPC document of this protocol.", repeatable=True)
SERVER_INFO = Method("server.info", server.DescribeServer, server.ServerInfo,
    "The version, the limits, and each driver with the reason if it is unavailable.", repeatable=True)
CANCEL_REQUEST = Method("$/cancelRequest", server.CancelRequest, Nothing,
    "Stops a call in flight on this connection, which then fails with `request_cancelled`.")

SANDBOX_CREATE = Method("sandbox.create", sandboxes.CreateSandbox, sandboxes.SandboxInfo,
    "Makes a sandbox. If any step fails, all of it is undone.")
SANDBOX_GET = Method("sandbox.get", sandboxes.SandboxRef, sandboxes.SandboxInfo,
    "Describes a sandbox.", repeatable=True)
SANDBOX_LIST = Method("sandbox.list", sandboxes.ListSandboxes, sandboxes.SandboxPage,
    "Lists the live sandboxes, oldest first.", repeatable=True)
SANDBOX_EXEC = Method("sandbox.exec", sandboxes.Exec, sandboxes.ExecResult,
    "Runs a bash command. One that fails or hits a limit is a result, not an error.")
SANDBOX_CANCEL = Method("sandbox.cancel", sandboxes.CancelExec, sandboxes.Cancelled,
    "Stops an exec, which then returns its output so far.")
SANDBOX_CLOSE = Method("sandbox.close", sandboxes.SandboxRef, sandboxes.Closed,
    "Ends a sandbox and all that runs in it. Safe to repeat.")
SANDBOX_PRUNE = Method("sandbox.prune", sandboxes.Prune, sandboxes.Pruned,
    "Saves preserved worktrees to refs and reclaims them, with any orphaned container.")
IMAGE_BUILD = Method("image.build", sandboxes.BuildImage, sandboxes.ImageBuilt,
    "Builds a repository's sandbox image, with `image.progress` notifications.")

PROJECT_GET = Method("project.get", projects.GetProject, projects.ProjectInfo,
    "A repository's defaults for `sandbox.create` and `run.start`.", repeatable=True)
PROJECT_TRUST = Method("project.trust", projects.TrustProject, Nothing,
    "Lets a repository's defaults, as they are now, reach the host.", repeatable=True)

SANDBOX_SNAPSHOT = Method("sandbox.snapshot", snapshots.TakeSnapshot, snapshots.SnapshotInfo,
    "Records the sandbox's files as they are now.")
SANDBOX_RESTORE = Method("sandbox.restore", snapshots.SnapshotRef, snapshots.Restored,
    "Puts a snapshot's files back, after taking a snapshot of what it replaces.")
SANDBOX_DIFF = Method("sandbox.diff", snapshots.DiffSandbox, snapshots.Diff,
    "What changed since a snapshot, as a patch.", repeatable=True)
SANDBOX_FORK = Method("sandbox.fork", snapshots.ForkSandbox, snapshots.Forked,
    "Makes a new sandbox with the same files, on the same driver or another.")
SNAPSHOT_LIST = Method("snapshot.list", snapshots.ListSnapshots, snapshots.SnapshotPage,
    "Lists a sandbox's snapshots.", repeatable=True)
SNAPSHOT_DELETE = Method("snapshot.delete", snapshots.SnapshotRef, Nothing,
    "Deletes a snapshot.")

FS_WRITE = Method("fs.write", files.WriteFile, files.Written,
    "Writes a file, and makes its parent folders.")
FS_READ = Method("fs.read", files.ReadFile, files.FileContent,
    "Reads a file, or a range of it.", repeatable=True)
FS_EDIT = Method("fs.edit", files.EditFile, files.Edited,
    "Replaces exact text in a file.")
FS_LIST = Method("fs.list", files.ListFiles, files.EntryPage,
    "Lists a folder, sorted by path.", repeatable=True)
FS_STAT = Method("fs.stat", files.StatFile, files.Entry,
    "Describes a path.", repeatable=True)
FS_MKDIR = Method("fs.mkdir", files.PathRef, Nothing,
    "Makes a folder and its parents. One that exists is no error.")
FS_REMOVE = Method("fs.remove", files.RemovePath, Nothing,
    "Removes a file, a link or an empty folder; with `recursive`, any folder.")
FS_MOVE = Method("fs.move", files.MovePath, Nothing,
    "Renames a path, and makes the new parent folders.")
FS_GLOB = Method("fs.glob", searches.GlobFiles, searches.GlobPage,
    "Lists the files whose paths match a glob, sorted by path.", repeatable=True)
FS_SEARCH = Method("fs.search", searches.SearchFiles, searches.MatchPage,
    "Finds the lines that match in text files, sorted by path and line.", repeatable=True)
FS_IMPORT = Method("fs.import", files.ImportArchive, files.Imported,
    "Unpacks a tar archive into a folder.")
FS_EXPORT = Method("fs.export", files.ExportArchive, files.Exported,
    "Packs a folder as a tar archive.", repeatable=True)

SESSION_CREATE = Method("session.create", sandboxes.CreateSession, sandboxes.SessionInfo,
    "Makes a session: a directory, variables, functions and a conversation of its own.")
SESSION_GET = Method("session.get", sandboxes.SessionRef, sandboxes.SessionInfo,
    "Describes a session.", repeatable=True)
SESSION_LIST = Method("session.list", sandboxes.ListSessions, sandboxes.SessionPage,
    "Lists sessions, oldest first.", repeatable=True)
SESSION_CLOSE = Method("session.close", sandboxes.SessionRef, Nothing,
    "Forgets a session and its conversation. Safe to repeat.")

EVENTS_READ = Method("events.read", events.ReadEvents, events.EventPage,
    "Returns the events after a `seq`; with `waitMs`, a long poll.", repeatable=True)
EVENTS_SUBSCRIBE = Method("events.subscribe", events.ReadEvents, events.Subscription,
    "Sends the events after a `seq` as `events` notifications. Not on plain HTTP.")
EVENTS_UNSUBSCRIBE = Method("events.unsubscribe", events.SubscriptionRef, Nothing,
    "Ends a subscription.")

RUN_START = Method("run.start", runs.StartRun, runs.RunInfo,
    "Gives a prompt to an agent. The run goes on when the caller disconnects.")
RUN_WAIT = Method("run.wait", runs.WaitRun, runs.RunInfo,
    "Waits for a run to end.", repeatable=True)
RUN_GET = Method("run.get", runs.RunRef, runs.RunInfo,
    "Describes a run.", repeatable=True)
RUN_CANCEL = Method("run.cancel", runs.RunRef, runs.RunInfo,
    "Stops a run, and leaves its sandbox usable.", repeatable=True)
RUN_LIST = Method("run.list", runs.ListRuns, runs.RunPage,
    "Lists runs.", repeatable=True)
RUN_DIFF = Method("run.diff", runs.RunRef, snapshots.Diff,
    "What a run changed, as a patch. It is kept after the sandbox is gone.", repeatable=True)
RUN_PATCH = Method("run.patch", runs.ReadPatch, runs.PatchPiece,
    "A piece of what `run.diff` gives, for a patch of any size.", repeatable=True)
RUN_UNDO = Method("run.undo", runs.RunRef, runs.Undone,
    "Puts the sandbox's files and branch back as they were before a run.")
USAGE_GET = Method("usage.get", usage.GetUsage, usage.UsageReport,
    "Totals the tokens and the cost of runs, also of those that have been deleted.", repeatable=True)

TERMINAL_OPEN = Method("terminal.open", terminals.OpenTerminal, terminals.TerminalInfo,
    "Starts an agent's own interface, or bash, on a terminal. It is closed if unread for 30 seconds.")
TERMINAL_READ = Method("terminal.read", terminals.ReadTerminal, terminals.TerminalOutput,
    "Returns a terminal's output after an offset; with `waitMs`, a long poll.", repeatable=True)
TERMINAL_WRITE = Method("terminal.write", terminals.WriteTerminal, Nothing,
    "Types on a terminal.")
TERMINAL_RESIZE = Method("terminal.resize", terminals.ResizeTerminal, Nothing,
    "Sets a terminal's size.", repeatable=True)
TERMINAL_CLOSE = Method("terminal.close", terminals.TerminalRef, terminals.TerminalResult,
    "Kills what still runs on a terminal, and returns its exit code and commits.")

TOOL_LIST = Method("tool.list", NoParams, tools.ToolList,
    "Lists the built-in agent's tools, and the plugins that are broken.", repeatable=True)
TOOL_CALL = Method("tool.call", tools.CallTool, tools.ToolResult,
    "Calls a tool in a sandbox, with no model. A tool that fails is a result, not an error.")

EVENTS = Notification("events", events.EventNotification,
    "The next events of a subscription.")
SANDBOX_OUTPUT = Notification("sandbox.output", sandboxes.ExecOutput,
    "Output of an exec with `stream`, to its caller. None is dropped: a slow caller slows that exec.")
IMAGE_PROGRESS = Notification("image.progress", sandboxes.BuildProgress,
    "A line of an image build.")
# fmt: on

METHODS: dict[str, Method[Any, Any]] = {
    row.name: row for row in list(globals().values()) if isinstance(row, Method)
}
NOTIFICATIONS: dict[str, Notification[Any]] = {
    row.name: row for row in list(globals().values()) if isinstance(row, Notification)
}
