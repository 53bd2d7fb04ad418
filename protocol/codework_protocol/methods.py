"""The method table."""

from typing import Any

from . import (
    backlogs,
    egress,
    events,
    files,
    merges,
    mirrors,
    ports,
    processes,
    projects,
    runs,
    sandboxes,
    searches,
    server,
    snapshots,
    steering,
    terminals,
    tools,
    usage,
    users,
)
from .base import NoParams, Nothing
from .method import Method, Need, Notification

# fmt: off
DISCOVER = Method("rpc.discover", NoParams, dict[str, Any],
    "The OpenRPC document of this protocol.", repeatable=True, need=Need.ANY)
SERVER_INFO = Method("server.info", server.DescribeServer, server.ServerInfo,
    "The version, the limits, and each driver with the reason if it is unavailable.", repeatable=True,
    need=Need.ANY)
CANCEL_REQUEST = Method("$/cancelRequest", server.CancelRequest, Nothing,
    "Stops a call in flight on this connection, which then fails with `request_cancelled`.",
    need=Need.ANY, relieving=True)

SANDBOX_CREATE = Method("sandbox.create", sandboxes.CreateSandbox, sandboxes.SandboxInfo,
    "Makes a sandbox. If any step fails, all of it is undone.", need=Need.CREATE)
SANDBOX_GET = Method("sandbox.get", sandboxes.SandboxRef, sandboxes.SandboxInfo,
    "Describes a sandbox.", repeatable=True, need=Need.VIEW)
SANDBOX_LIST = Method("sandbox.list", sandboxes.ListSandboxes, sandboxes.SandboxPage,
    "Lists the live sandboxes, oldest first.", repeatable=True, need=Need.ANY)
SANDBOX_EXEC = Method("sandbox.exec", sandboxes.Exec, sandboxes.ExecResult,
    "Runs a bash command. One that fails or hits a limit is a result, not an error.", need=Need.USE)
SANDBOX_CANCEL = Method("sandbox.cancel", sandboxes.CancelExec, sandboxes.Cancelled,
    "Stops an exec, which then returns its output so far.", need=Need.USE, relieving=True)
SANDBOX_CLOSE = Method("sandbox.close", sandboxes.CloseSandbox, sandboxes.Closed,
    "Ends a sandbox and all that runs in it. Safe to repeat.", need=Need.OWN)
SANDBOX_SHARE = Method("sandbox.share", users.ShareSandbox, sandboxes.SandboxInfo,
    "Lets another user use or view a sandbox, or takes that back at once.", repeatable=True, need=Need.OWN)
SANDBOX_PRUNE = Method("sandbox.prune", sandboxes.Prune, sandboxes.Pruned,
    "Saves preserved worktrees to refs and reclaims them, with any orphaned container.", need=Need.ADMIN)
IMAGE_BUILD = Method("image.build", sandboxes.BuildImage, sandboxes.ImageBuilt,
    "Builds a repository's sandbox image, with `image.progress` notifications.", need=Need.ADMIN)

PROJECT_GET = Method("project.get", projects.GetProject, projects.ProjectInfo,
    "A repository's defaults for `sandbox.create` and `run.start`.", repeatable=True, need=Need.ANY)
PROJECT_TRUST = Method("project.trust", projects.TrustProject, Nothing,
    "Lets a repository's defaults, as they are now, reach the host.", repeatable=True, need=Need.CREATE)

SANDBOX_MERGE = Method("sandbox.merge", merges.MergeBranch, merges.MergeResult,
    "Merges a sandbox's branch into one of the host's, if a check passes on the result.", repeatable=True,
    need=Need.OWN)
SANDBOX_UPDATE = Method("sandbox.update", merges.UpdateSandbox, merges.UpdateResult,
    "Merges another branch into a sandbox's, or rebases onto it. Conflicts stay there.", repeatable=True,
    need=Need.USE)
SANDBOX_PUSH = Method("sandbox.push", merges.PushBranch, merges.PushResult,
    "Pushes a sandbox's branch from the host, and can open a pull request.", repeatable=True, need=Need.OWN)
BRANCH_LIST = Method("branch.list", merges.ListBranches, merges.BranchPage,
    "Lists work not yet merged: the branches that sandboxes have or left, oldest first.", repeatable=True,
    need=Need.LIST)
BRANCH_GET = Method("branch.get", merges.CompareBranch, merges.BranchDetails,
    "A branch's unmerged commits, the files that they change, and its last check.", repeatable=True,
    need=Need.VIEW)
BRANCH_DIFF = Method("branch.diff", merges.DiffBranch, merges.BranchDiff,
    "What a branch's unmerged commits change, whole or in one file.", repeatable=True,
    need=Need.VIEW)
BRANCH_DISCARD = Method("branch.discard", merges.BranchRef, merges.Discarded,
    "Deletes a branch that a closed sandbox left, and keeps its commits under a ref.", need=Need.OWN)
BRANCH_BUNDLE = Method("branch.bundle", mirrors.BundleBranch, mirrors.BranchBundle,
    "Packs a branch's commits as a git bundle, for `transfer.read`.", repeatable=True, need=Need.USE)

REPOSITORY_FIND = Method("repository.find", mirrors.FindRepository, mirrors.RepositoryInfo,
    "The repository that a `cwd` is in, if the caller may use it, or their mirror of a URL.", repeatable=True,
    need=Need.ANY)
MIRROR_OPEN = Method("mirror.open", mirrors.OpenMirror, mirrors.MirrorState,
    "Finds or makes the mirror of a checkout on the caller's machine, and says what it has.", repeatable=True,
    need=Need.CREATE)
MIRROR_UPDATE = Method("mirror.update", mirrors.UpdateMirror, mirrors.MirrorUpdated,
    "Brings that mirror in step with the checkout. It drops no commit that was made on the host.",
    need=Need.CREATE)
MIRROR_LIST = Method("mirror.list", mirrors.ListMirrors, mirrors.MirrorList,
    "Lists the mirrors of URLs and of callers' checkouts.", repeatable=True, need=Need.LIST)
MIRROR_DELETE = Method("mirror.delete", mirrors.RepositoryRef, Nothing,
    "Deletes a mirror, with all work in it that was not fetched or pushed.", need=Need.CREATE)
TRANSFER_WRITE = Method("transfer.write", mirrors.WriteTransfer, Nothing,
    "Stores a piece of a file for `mirror.update`.", repeatable=True, need=Need.CREATE)
TRANSFER_READ = Method("transfer.read", mirrors.ReadTransfer, mirrors.TransferPiece,
    "Reads a piece of a file that `branch.bundle` has made.", repeatable=True, need=Need.ANY)

SANDBOX_SNAPSHOT = Method("sandbox.snapshot", snapshots.TakeSnapshot, snapshots.SnapshotInfo,
    "Records the sandbox's files as they are now.", need=Need.USE)
SANDBOX_RESTORE = Method("sandbox.restore", snapshots.SnapshotRef, snapshots.Restored,
    "Puts a snapshot's files back, after taking a snapshot of what it replaces.", need=Need.USE)
SANDBOX_DIFF = Method("sandbox.diff", snapshots.DiffSandbox, snapshots.Diff,
    "What changed since a snapshot, as a patch.", repeatable=True, need=Need.VIEW)
SANDBOX_FORK = Method("sandbox.fork", snapshots.ForkSandbox, snapshots.Forked,
    "Makes a new sandbox with the same files, on the same driver or another.", need=Need.CREATE)
SNAPSHOT_LIST = Method("snapshot.list", snapshots.ListSnapshots, snapshots.SnapshotPage,
    "Lists a sandbox's snapshots.", repeatable=True, need=Need.VIEW)
SNAPSHOT_DELETE = Method("snapshot.delete", snapshots.SnapshotRef, Nothing,
    "Deletes a snapshot.", need=Need.USE)

FS_WRITE = Method("fs.write", files.WriteFile, files.Written,
    "Writes a file, and makes its parent folders.", need=Need.USE)
FS_READ = Method("fs.read", files.ReadFile, files.FileContent,
    "Reads a file, or a range of it.", repeatable=True, need=Need.VIEW)
FS_EDIT = Method("fs.edit", files.EditFile, files.Edited,
    "Replaces exact text in a file.", need=Need.USE)
FS_LIST = Method("fs.list", files.ListFiles, files.EntryPage,
    "Lists a folder, sorted by path.", repeatable=True, need=Need.VIEW)
FS_STAT = Method("fs.stat", files.StatFile, files.Entry,
    "Describes a path.", repeatable=True, need=Need.VIEW)
FS_MKDIR = Method("fs.mkdir", files.PathRef, Nothing,
    "Makes a folder and its parents. One that exists is no error.", need=Need.USE)
FS_REMOVE = Method("fs.remove", files.RemovePath, Nothing,
    "Removes a file, a link or an empty folder; with `recursive`, any folder.", need=Need.USE)
FS_MOVE = Method("fs.move", files.MovePath, Nothing,
    "Renames a path, and makes the new parent folders.", need=Need.USE)
FS_GLOB = Method("fs.glob", searches.GlobFiles, searches.GlobPage,
    "Lists the files whose paths match a glob, sorted by path.", repeatable=True, need=Need.VIEW)
FS_SEARCH = Method("fs.search", searches.SearchFiles, searches.MatchPage,
    "Finds the lines that match in text files, sorted by path and line.", repeatable=True, need=Need.VIEW)
FS_WATCH = Method("fs.watch", searches.WatchFiles, searches.Watching,
    "Starts to watch a folder for changes, made by any means.", need=Need.VIEW)
FS_CHANGES = Method("fs.changes", searches.ReadChanges, searches.PathChanges,
    "Takes a watch's changes since the last call; with `timeoutMs`, a long poll.", need=Need.VIEW)
FS_UNWATCH = Method("fs.unwatch", searches.WatchRef, Nothing,
    "Ends a watch.", repeatable=True, need=Need.VIEW, relieving=True)
FS_IMPORT = Method("fs.import", files.ImportArchive, files.Imported,
    "Unpacks a tar archive into a folder.", need=Need.USE)
FS_EXPORT = Method("fs.export", files.ExportArchive, files.Exported,
    "Packs a folder as a tar archive.", repeatable=True, need=Need.VIEW)

PROCESS_START = Method("process.start", processes.StartProcess, processes.ProcessInfo,
    "Starts a bash command that goes on in the background, with no timeout.",
    need=Need.USE)
PROCESS_WRITE = Method("process.write", processes.WriteProcess, Nothing,
    "Writes to a process's stdin, or closes it.",
    need=Need.USE)
PROCESS_READ = Method("process.read", processes.ReadProcess, processes.ProcessOutput,
    "Returns a process's output after two offsets; with `timeoutMs`, a long poll.", repeatable=True,
    need=Need.VIEW)
PROCESS_WAIT = Method("process.wait", processes.WaitProcess, processes.ProcessInfo,
    "Waits for a process to end.", repeatable=True,
    need=Need.VIEW)
PROCESS_KILL = Method("process.kill", processes.KillProcess, processes.ProcessInfo,
    "Ends a process and all that it started. Its output can still be read.", repeatable=True,
    need=Need.USE, relieving=True)
PROCESS_LIST = Method("process.list", processes.ListProcesses, processes.ProcessPage,
    "Lists a sandbox's processes, oldest first, with those that have ended.", repeatable=True,
    need=Need.VIEW)

SESSION_CREATE = Method("session.create", sandboxes.CreateSession, sandboxes.SessionInfo,
    "Makes a session: a directory, variables, functions and a conversation of its own.", need=Need.USE)
SESSION_GET = Method("session.get", sandboxes.SessionRef, sandboxes.SessionInfo,
    "Describes a session.", repeatable=True, need=Need.VIEW)
SESSION_LIST = Method("session.list", sandboxes.ListSessions, sandboxes.SessionPage,
    "Lists sessions, oldest first.", repeatable=True, need=Need.LIST)
SESSION_CLOSE = Method("session.close", sandboxes.SessionRef, Nothing,
    "Forgets a session and its conversation. Safe to repeat.", need=Need.USE)

EVENTS_READ = Method("events.read", events.ReadEvents, events.EventPage,
    "Returns the events after a `seq`; with `waitMs`, a long poll.", repeatable=True, need=Need.VIEW)
EVENTS_SUBSCRIBE = Method("events.subscribe", events.ReadEvents, events.Subscription,
    "Sends the events after a `seq` as `events` notifications. Not on plain HTTP.", need=Need.VIEW)
EVENTS_UNSUBSCRIBE = Method("events.unsubscribe", events.SubscriptionRef, Nothing,
    "Ends a subscription.", need=Need.ANY)

RUN_START = Method("run.start", runs.StartRun, runs.RunInfo,
    "Gives a prompt to an agent. The run goes on when the caller disconnects.", need=Need.USE)
RUN_WAIT = Method("run.wait", runs.WaitRun, runs.RunInfo,
    "Waits for a run to end.", repeatable=True, need=Need.VIEW)
RUN_GET = Method("run.get", runs.GetRun, runs.RunInfo,
    "Describes a run.", repeatable=True, need=Need.VIEW)
RUN_CANCEL = Method("run.cancel", runs.RunRef, runs.RunInfo,
    "Stops a run, and leaves its sandbox usable.", repeatable=True, need=Need.USE)
RUN_SEND = Method("run.send", steering.SendMessage, steering.MessageInfo,
    "Gives a message to a run that is under way, or answers its question. It is stored first.", need=Need.USE)
RUN_LIST = Method("run.list", runs.ListRuns, runs.RunPage,
    "Lists runs.", repeatable=True, need=Need.LIST)
RUN_DIFF = Method("run.diff", runs.RunRef, snapshots.Diff,
    "What a run changed, as a patch. It is kept after the sandbox is gone.", repeatable=True, need=Need.VIEW)
RUN_PATCH = Method("run.patch", runs.ReadPatch, runs.PatchPiece,
    "A piece of what `run.diff` gives, for a patch of any size.", repeatable=True, need=Need.VIEW)
RUN_UNDO = Method("run.undo", runs.RunRef, runs.Undone,
    "Puts the sandbox's files and branch back as they were before a run.", need=Need.USE)
USAGE_GET = Method("usage.get", usage.GetUsage, usage.UsageReport,
    "Totals the tokens and the cost of runs, also of those that have been deleted.", repeatable=True,
    need=Need.LIST)

BACKLOG_START = Method("backlog.start", backlogs.StartBacklog, backlogs.BacklogInfo,
    "Takes each of a list of tasks to a tested commit. It goes on through restarts.", need=Need.CREATE)
BACKLOG_GET = Method("backlog.get", backlogs.BacklogRef, backlogs.BacklogInfo,
    "Describes a backlog and its tasks.", repeatable=True, need=Need.VIEW)
BACKLOG_WAIT = Method("backlog.wait", backlogs.WaitBacklog, backlogs.BacklogInfo,
    "Waits for all of a backlog's tasks to end.", repeatable=True, need=Need.VIEW)
BACKLOG_LIST = Method("backlog.list", backlogs.ListBacklogs, backlogs.BacklogPage,
    "Lists backlogs.", repeatable=True, need=Need.LIST)
BACKLOG_ADD = Method("backlog.add", backlogs.AddTasks, backlogs.BacklogInfo,
    "Adds tasks. A backlog that has ended goes on.", need=Need.OWN)
BACKLOG_RETRY = Method("backlog.retry", backlogs.RetryTasks, backlogs.BacklogInfo,
    "Tries tasks again that did not land, and those that were skipped because of them.", need=Need.OWN)
BACKLOG_CANCEL = Method("backlog.cancel", backlogs.ChooseTasks, backlogs.BacklogInfo,
    "Stops tasks, by default all. Their branches are kept.", repeatable=True, need=Need.OWN)

TERMINAL_OPEN = Method("terminal.open", terminals.OpenTerminal, terminals.TerminalInfo,
    "Starts an agent's own interface, or bash, on a terminal. It is closed if unread for 30 seconds.",
    need=Need.USE)
TERMINAL_READ = Method("terminal.read", terminals.ReadTerminal, terminals.TerminalOutput,
    "Returns a terminal's output after an offset; with `waitMs`, a long poll.", repeatable=True,
    need=Need.USE)
TERMINAL_WRITE = Method("terminal.write", terminals.WriteTerminal, Nothing,
    "Types on a terminal.", need=Need.USE)
TERMINAL_RESIZE = Method("terminal.resize", terminals.ResizeTerminal, Nothing,
    "Sets a terminal's size.", repeatable=True, need=Need.USE)
TERMINAL_CLOSE = Method("terminal.close", terminals.TerminalRef, terminals.TerminalResult,
    "Kills what still runs on a terminal, and returns its exit code and commits.", need=Need.USE)

EGRESS_GET = Method("egress.get", sandboxes.SandboxRef, egress.EgressInfo,
    "What a sandbox may reach, and the hosts that it has asked for.", repeatable=True, need=Need.VIEW)
EGRESS_SET = Method("egress.set", egress.ChangeEgress, egress.EgressInfo,
    "Changes what a live sandbox may reach, and cuts the connections that it no longer may have.",
    need=Need.OWN)
SECRET_SET = Method("secret.set", egress.SetSecret, Nothing,
    "Adds a secret, or rotates one under the same placeholder.", repeatable=True, need=Need.OWN)
SECRET_REMOVE = Method("secret.remove", egress.SecretRef, Nothing,
    "Removes a secret. Safe to repeat.", repeatable=True, need=Need.OWN)

PORT_CONNECT = Method("port.connect", ports.ConnectPort, ports.PortConnection,
    "Connects to a port on a real sandbox's loopback. It is closed if unused for 60 seconds.", need=Need.USE)
PORT_READ = Method("port.read", ports.PortRef, ports.PortData,
    "Takes what the server has sent, and waits up to 20 seconds for any.", need=Need.USE)
PORT_WRITE = Method("port.write", ports.WritePort, Nothing,
    "Sends bytes to the server.", need=Need.USE)
PORT_CLOSE = Method("port.close", ports.PortRef, Nothing,
    "Ends a connection. Safe to repeat.", repeatable=True, need=Need.USE)

TOOL_LIST = Method("tool.list", NoParams, tools.ToolList,
    "Lists the built-in agent's tools, and the plugins that are broken.", repeatable=True, need=Need.ANY)
TOOL_CALL = Method("tool.call", tools.CallTool, tools.ToolResult,
    "Calls a tool in a sandbox, with no model. A tool that fails is a result, not an error.", need=Need.USE)

USER_SET = Method("user.set", users.SetUser, users.UserInfo,
    "Changes a user's name, quotas or grants, or the default for all.", repeatable=True, need=Need.ADMIN)
USER_GET = Method("user.get", users.GetUser, users.UserInfo,
    "A user's settings, and what they and each of their sandboxes use.", repeatable=True, need=Need.LIST)
USER_LIST = Method("user.list", NoParams, users.UserList,
    "Lists the users, with what each uses.", repeatable=True, need=Need.OVERSEE)
USER_DELETE = Method("user.delete", users.UserRef, users.UserDeleted,
    "Deletes a user with all their data. One that failed can be repeated.", need=Need.ADMIN)
AUDIT_LIST = Method("audit.list", users.ListAudit, users.AuditPage,
    "Who made, or tried to make, which change.", repeatable=True, need=Need.OVERSEE)
TOKEN_CREATE = Method("token.create", users.CreateToken, users.NewToken,
    "Makes a token. It is no wider than the caller's own, and ends with that.", need=Need.SELF)
TOKEN_LIST = Method("token.list", users.ListTokens, users.TokenList,
    "Lists tokens, without their secrets.", repeatable=True, need=Need.ANY)
TOKEN_REVOKE = Method("token.revoke", users.TokenRef, Nothing,
    "Ends a token and those that it made, with their calls and connections.", need=Need.SELF, relieving=True)
TOKEN_SELF = Method("token.self", NoParams, users.Caller,
    "Who the caller is, and what they may do.", repeatable=True, need=Need.ANY)

EVENTS = Notification("events", events.EventNotification,
    "The next events of a subscription.")
SANDBOX_OUTPUT = Notification("sandbox.output", sandboxes.ExecOutput,
    "Output of an exec with `stream`, to its caller. None is dropped: a slow caller slows that exec.")
FS_CHANGED = Notification("fs.changed", searches.PathChanges,
    "The next changes of a watch.")
PROCESS_OUTPUT = Notification("process.output", processes.ProcessOutput,
    "Output for a `process.read` with `stream`.")
IMAGE_PROGRESS = Notification("image.progress", sandboxes.BuildProgress,
    "A line of an image build.")
# fmt: on

METHODS: dict[str, Method[Any, Any]] = {
    row.name: row for row in list(globals().values()) if isinstance(row, Method)
}
NOTIFICATIONS: dict[str, Notification[Any]] = {
    row.name: row for row in list(globals().values()) if isinstance(row, Notification)
}
