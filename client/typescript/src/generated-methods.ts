// Generated from the method table by `make generate`. Do not edit.

import { Caller } from "./caller.js";
import type * as wire from "./generated-types.js";
import type { Abortable } from "./waiting.js";

export class Methods extends Caller {
  /** The OpenRPC document of this protocol. */
  rpcDiscover(params: wire.NoParams = {}, options?: Abortable): Promise<Record<string, unknown>> {
    return this.call("rpc.discover", params, options);
  }

  /** The version, the limits, and each driver with the reason if it is unavailable. */
  serverInfo(params: wire.DescribeServer = {}, options?: Abortable): Promise<wire.ServerInfo> {
    return this.call("server.info", params, options);
  }

  /** Makes a sandbox. If any step fails, all of it is undone. */
  sandboxCreate(params: wire.CreateSandbox = {}, options?: Abortable): Promise<wire.SandboxInfo> {
    return this.call("sandbox.create", params, options);
  }

  /** Describes a sandbox. */
  sandboxGet(params: wire.SandboxRef, options?: Abortable): Promise<wire.SandboxInfo> {
    return this.call("sandbox.get", params, options);
  }

  /** Lists the live sandboxes, oldest first. */
  sandboxList(params: wire.ListSandboxes = {}, options?: Abortable): Promise<wire.SandboxPage> {
    return this.call("sandbox.list", params, options);
  }

  /** Runs a bash command. One that fails or hits a limit is a result, not an error. */
  sandboxExec(params: wire.Exec, options?: Abortable): Promise<wire.ExecResult> {
    return this.call("sandbox.exec", params, options);
  }

  /** Stops an exec, which then returns its output so far. */
  sandboxCancel(params: wire.CancelExec, options?: Abortable): Promise<wire.Cancelled> {
    return this.call("sandbox.cancel", params, options);
  }

  /** Ends a sandbox and all that runs in it. Safe to repeat. */
  sandboxClose(params: wire.CloseSandbox, options?: Abortable): Promise<wire.Closed> {
    return this.call("sandbox.close", params, options);
  }

  /** Lets another user use or view a sandbox, or takes that back at once. */
  sandboxShare(params: wire.ShareSandbox, options?: Abortable): Promise<wire.SandboxInfo> {
    return this.call("sandbox.share", params, options);
  }

  /** Saves preserved worktrees to refs and reclaims them, with any orphaned container. */
  sandboxPrune(params: wire.Prune = {}, options?: Abortable): Promise<wire.Pruned> {
    return this.call("sandbox.prune", params, options);
  }

  /** Builds a repository's sandbox image, with `image.progress` notifications. */
  imageBuild(params: wire.BuildImage, options?: Abortable): Promise<wire.ImageBuilt> {
    return this.call("image.build", params, options);
  }

  /** A repository's defaults for `sandbox.create` and `run.start`. */
  projectGet(params: wire.GetProject, options?: Abortable): Promise<wire.ProjectInfo> {
    return this.call("project.get", params, options);
  }

  /** Lets a repository's defaults, as they are now, reach the host. */
  projectTrust(params: wire.TrustProject, options?: Abortable): Promise<wire.Nothing> {
    return this.call("project.trust", params, options);
  }

  /** Merges a sandbox's branch into one of the host's, if a check passes on the result. */
  sandboxMerge(params: wire.MergeBranch = {}, options?: Abortable): Promise<wire.MergeResult> {
    return this.call("sandbox.merge", params, options);
  }

  /** Merges another branch into a sandbox's, or rebases onto it. Conflicts stay there. */
  sandboxUpdate(params: wire.UpdateSandbox, options?: Abortable): Promise<wire.UpdateResult> {
    return this.call("sandbox.update", params, options);
  }

  /** Pushes a sandbox's branch from the host, and can open a pull request. */
  sandboxPush(params: wire.PushBranch = {}, options?: Abortable): Promise<wire.PushResult> {
    return this.call("sandbox.push", params, options);
  }

  /** Lists work not yet merged: the branches that sandboxes have or left, oldest first. */
  branchList(params: wire.ListBranches = {}, options?: Abortable): Promise<wire.BranchPage> {
    return this.call("branch.list", params, options);
  }

  /** A branch's unmerged commits, the files that they change, and its last check. */
  branchGet(params: wire.CompareBranch = {}, options?: Abortable): Promise<wire.BranchDetails> {
    return this.call("branch.get", params, options);
  }

  /** What a branch's unmerged commits change, whole or in one file. */
  branchDiff(params: wire.DiffBranch = {}, options?: Abortable): Promise<wire.BranchDiff> {
    return this.call("branch.diff", params, options);
  }

  /** Deletes a branch that a closed sandbox left, and keeps its commits under a ref. */
  branchDiscard(params: wire.BranchRef = {}, options?: Abortable): Promise<wire.Discarded> {
    return this.call("branch.discard", params, options);
  }

  /** Packs a branch's commits as a git bundle, for `transfer.read`. */
  branchBundle(params: wire.BundleBranch = {}, options?: Abortable): Promise<wire.BranchBundle> {
    return this.call("branch.bundle", params, options);
  }

  /** The repository that a `cwd` is in, if the caller may use it, or their mirror of a URL. */
  repositoryFind(params: wire.FindRepository = {}, options?: Abortable): Promise<wire.RepositoryInfo> {
    return this.call("repository.find", params, options);
  }

  /** Finds or makes the mirror of a checkout on the caller's machine, and says what it has. */
  mirrorOpen(params: wire.OpenMirror, options?: Abortable): Promise<wire.MirrorState> {
    return this.call("mirror.open", params, options);
  }

  /** Brings that mirror in step with the checkout. It drops no commit that was made on the host. */
  mirrorUpdate(params: wire.UpdateMirror, options?: Abortable): Promise<wire.MirrorUpdated> {
    return this.call("mirror.update", params, options);
  }

  /** Lists the mirrors of URLs and of callers' checkouts. */
  mirrorList(params: wire.ListMirrors = {}, options?: Abortable): Promise<wire.MirrorList> {
    return this.call("mirror.list", params, options);
  }

  /** Deletes a mirror, with all work in it that was not fetched or pushed. */
  mirrorDelete(params: wire.RepositoryRef, options?: Abortable): Promise<wire.Nothing> {
    return this.call("mirror.delete", params, options);
  }

  /** Stores a piece of a file for `mirror.update`. */
  transferWrite(params: wire.WriteTransfer, options?: Abortable): Promise<wire.Nothing> {
    return this.call("transfer.write", params, options);
  }

  /** Reads a piece of a file that `branch.bundle` has made. */
  transferRead(params: wire.ReadTransfer, options?: Abortable): Promise<wire.TransferPiece> {
    return this.call("transfer.read", params, options);
  }

  /** Records the sandbox's files as they are now. */
  sandboxSnapshot(params: wire.TakeSnapshot, options?: Abortable): Promise<wire.SnapshotInfo> {
    return this.call("sandbox.snapshot", params, options);
  }

  /** Puts a snapshot's files back, after taking a snapshot of what it replaces. */
  sandboxRestore(params: wire.SnapshotRef, options?: Abortable): Promise<wire.Restored> {
    return this.call("sandbox.restore", params, options);
  }

  /** What changed since a snapshot, as a patch. */
  sandboxDiff(params: wire.DiffSandbox, options?: Abortable): Promise<wire.Diff> {
    return this.call("sandbox.diff", params, options);
  }

  /** Makes a new sandbox with the same files, on the same driver or another. */
  sandboxFork(params: wire.ForkSandbox, options?: Abortable): Promise<wire.Forked> {
    return this.call("sandbox.fork", params, options);
  }

  /** Lists a sandbox's snapshots. */
  snapshotList(params: wire.ListSnapshots, options?: Abortable): Promise<wire.SnapshotPage> {
    return this.call("snapshot.list", params, options);
  }

  /** Deletes a snapshot. */
  snapshotDelete(params: wire.SnapshotRef, options?: Abortable): Promise<wire.Nothing> {
    return this.call("snapshot.delete", params, options);
  }

  /** Writes a file, and makes its parent folders. */
  fsWrite(params: wire.WriteFile, options?: Abortable): Promise<wire.Written> {
    return this.call("fs.write", params, options);
  }

  /** Reads a file, or a range of it. */
  fsRead(params: wire.ReadFile, options?: Abortable): Promise<wire.FileContent> {
    return this.call("fs.read", params, options);
  }

  /** Replaces exact text in a file. */
  fsEdit(params: wire.EditFile, options?: Abortable): Promise<wire.Edited> {
    return this.call("fs.edit", params, options);
  }

  /** Lists a folder, sorted by path. */
  fsList(params: wire.ListFiles, options?: Abortable): Promise<wire.EntryPage> {
    return this.call("fs.list", params, options);
  }

  /** Describes a path. */
  fsStat(params: wire.StatFile, options?: Abortable): Promise<wire.Entry> {
    return this.call("fs.stat", params, options);
  }

  /** Makes a folder and its parents. One that exists is no error. */
  fsMkdir(params: wire.PathRef, options?: Abortable): Promise<wire.Nothing> {
    return this.call("fs.mkdir", params, options);
  }

  /** Removes a file, a link or an empty folder; with `recursive`, any folder. */
  fsRemove(params: wire.RemovePath, options?: Abortable): Promise<wire.Nothing> {
    return this.call("fs.remove", params, options);
  }

  /** Renames a path, and makes the new parent folders. */
  fsMove(params: wire.MovePath, options?: Abortable): Promise<wire.Nothing> {
    return this.call("fs.move", params, options);
  }

  /** Lists the files whose paths match a glob, sorted by path. */
  fsGlob(params: wire.GlobFiles, options?: Abortable): Promise<wire.GlobPage> {
    return this.call("fs.glob", params, options);
  }

  /** Finds the lines that match in text files, sorted by path and line. */
  fsSearch(params: wire.SearchFiles, options?: Abortable): Promise<wire.MatchPage> {
    return this.call("fs.search", params, options);
  }

  /** Starts to watch a folder for changes, made by any means. */
  fsWatch(params: wire.WatchFiles, options?: Abortable): Promise<wire.Watching> {
    return this.call("fs.watch", params, options);
  }

  /** Takes a watch's changes since the last call; with `timeoutMs`, a long poll. */
  fsChanges(params: wire.ReadChanges, options?: Abortable): Promise<wire.PathChanges> {
    return this.call("fs.changes", params, options);
  }

  /** Ends a watch. */
  fsUnwatch(params: wire.WatchRef, options?: Abortable): Promise<wire.Nothing> {
    return this.call("fs.unwatch", params, options);
  }

  /** Unpacks a tar archive into a folder. */
  fsImport(params: wire.ImportArchive, options?: Abortable): Promise<wire.Imported> {
    return this.call("fs.import", params, options);
  }

  /** Packs a folder as a tar archive. */
  fsExport(params: wire.ExportArchive, options?: Abortable): Promise<wire.Exported> {
    return this.call("fs.export", params, options);
  }

  /** Starts a bash command that goes on in the background, with no timeout. */
  processStart(params: wire.StartProcess, options?: Abortable): Promise<wire.ProcessInfo> {
    return this.call("process.start", params, options);
  }

  /** Writes to a process's stdin, or closes it. */
  processWrite(params: wire.WriteProcess, options?: Abortable): Promise<wire.Nothing> {
    return this.call("process.write", params, options);
  }

  /** Returns a process's output after two offsets; with `timeoutMs`, a long poll. */
  processRead(params: wire.ReadProcess, options?: Abortable): Promise<wire.ProcessOutput> {
    return this.call("process.read", params, options);
  }

  /** Waits for a process to end. */
  processWait(params: wire.WaitProcess, options?: Abortable): Promise<wire.ProcessInfo> {
    return this.call("process.wait", params, options);
  }

  /** Ends a process and all that it started. Its output can still be read. */
  processKill(params: wire.KillProcess, options?: Abortable): Promise<wire.ProcessInfo> {
    return this.call("process.kill", params, options);
  }

  /** Lists a sandbox's processes, oldest first, with those that have ended. */
  processList(params: wire.ListProcesses, options?: Abortable): Promise<wire.ProcessPage> {
    return this.call("process.list", params, options);
  }

  /** Makes a session: a directory, variables, functions and a conversation of its own. */
  sessionCreate(params: wire.CreateSession, options?: Abortable): Promise<wire.SessionInfo> {
    return this.call("session.create", params, options);
  }

  /** Describes a session. */
  sessionGet(params: wire.SessionRef, options?: Abortable): Promise<wire.SessionInfo> {
    return this.call("session.get", params, options);
  }

  /** Lists sessions, oldest first. */
  sessionList(params: wire.ListSessions = {}, options?: Abortable): Promise<wire.SessionPage> {
    return this.call("session.list", params, options);
  }

  /** Forgets a session and its conversation. Safe to repeat. */
  sessionClose(params: wire.SessionRef, options?: Abortable): Promise<wire.Nothing> {
    return this.call("session.close", params, options);
  }

  /** Returns the events after a `seq`; with `waitMs`, a long poll. */
  eventsRead(params: wire.ReadEvents = {}, options?: Abortable): Promise<wire.EventPage> {
    return this.call("events.read", params, options);
  }

  /** Sends the events after a `seq` as `events` notifications. Not on plain HTTP. */
  eventsSubscribe(params: wire.ReadEvents = {}, options?: Abortable): Promise<wire.Subscription> {
    return this.call("events.subscribe", params, options);
  }

  /** Ends a subscription. */
  eventsUnsubscribe(params: wire.SubscriptionRef, options?: Abortable): Promise<wire.Nothing> {
    return this.call("events.unsubscribe", params, options);
  }

  /** Gives a prompt to an agent. The run goes on when the caller disconnects. */
  runStart(params: wire.StartRun = {}, options?: Abortable): Promise<wire.RunInfo> {
    return this.call("run.start", params, options);
  }

  /** Waits for a run to end. */
  runWait(params: wire.WaitRun, options?: Abortable): Promise<wire.RunInfo> {
    return this.call("run.wait", params, options);
  }

  /** Describes a run. */
  runGet(params: wire.GetRun, options?: Abortable): Promise<wire.RunInfo> {
    return this.call("run.get", params, options);
  }

  /** Stops a run, and leaves its sandbox usable. */
  runCancel(params: wire.RunRef, options?: Abortable): Promise<wire.RunInfo> {
    return this.call("run.cancel", params, options);
  }

  /** Gives a message to a run that is under way, or answers its question. It is stored first. */
  runSend(params: wire.SendMessage, options?: Abortable): Promise<wire.MessageInfo> {
    return this.call("run.send", params, options);
  }

  /** Lists runs. */
  runList(params: wire.ListRuns = {}, options?: Abortable): Promise<wire.RunPage> {
    return this.call("run.list", params, options);
  }

  /** What a run changed, as a patch. It is kept after the sandbox is gone. */
  runDiff(params: wire.RunRef, options?: Abortable): Promise<wire.Diff> {
    return this.call("run.diff", params, options);
  }

  /** A piece of what `run.diff` gives, for a patch of any size. */
  runPatch(params: wire.ReadPatch, options?: Abortable): Promise<wire.PatchPiece> {
    return this.call("run.patch", params, options);
  }

  /** Puts the sandbox's files and branch back as they were before a run. */
  runUndo(params: wire.RunRef, options?: Abortable): Promise<wire.Undone> {
    return this.call("run.undo", params, options);
  }

  /** Totals the tokens and the cost of runs, also of those that have been deleted. */
  usageGet(params: wire.GetUsage = {}, options?: Abortable): Promise<wire.UsageReport> {
    return this.call("usage.get", params, options);
  }

  /** Takes each of a list of tasks to a tested commit. It goes on through restarts. */
  backlogStart(params: wire.StartBacklog, options?: Abortable): Promise<wire.BacklogInfo> {
    return this.call("backlog.start", params, options);
  }

  /** Describes a backlog and its tasks. */
  backlogGet(params: wire.BacklogRef, options?: Abortable): Promise<wire.BacklogInfo> {
    return this.call("backlog.get", params, options);
  }

  /** Waits for all of a backlog's tasks to end. */
  backlogWait(params: wire.WaitBacklog, options?: Abortable): Promise<wire.BacklogInfo> {
    return this.call("backlog.wait", params, options);
  }

  /** Lists backlogs. */
  backlogList(params: wire.ListBacklogs = {}, options?: Abortable): Promise<wire.BacklogPage> {
    return this.call("backlog.list", params, options);
  }

  /** Adds tasks. A backlog that has ended goes on. */
  backlogAdd(params: wire.AddTasks, options?: Abortable): Promise<wire.BacklogInfo> {
    return this.call("backlog.add", params, options);
  }

  /** Tries tasks again that did not land, and those that were skipped because of them. */
  backlogRetry(params: wire.RetryTasks, options?: Abortable): Promise<wire.BacklogInfo> {
    return this.call("backlog.retry", params, options);
  }

  /** Stops tasks, by default all. Their branches are kept. */
  backlogCancel(params: wire.ChooseTasks, options?: Abortable): Promise<wire.BacklogInfo> {
    return this.call("backlog.cancel", params, options);
  }

  /** Starts an agent's own interface, or bash, on a terminal. It is closed if unread for 30 seconds. */
  terminalOpen(params: wire.OpenTerminal, options?: Abortable): Promise<wire.TerminalInfo> {
    return this.call("terminal.open", params, options);
  }

  /** Returns a terminal's output after an offset; with `waitMs`, a long poll. */
  terminalRead(params: wire.ReadTerminal, options?: Abortable): Promise<wire.TerminalOutput> {
    return this.call("terminal.read", params, options);
  }

  /** Types on a terminal. */
  terminalWrite(params: wire.WriteTerminal, options?: Abortable): Promise<wire.Nothing> {
    return this.call("terminal.write", params, options);
  }

  /** Sets a terminal's size. */
  terminalResize(params: wire.ResizeTerminal, options?: Abortable): Promise<wire.Nothing> {
    return this.call("terminal.resize", params, options);
  }

  /** Kills what still runs on a terminal, and returns its exit code and commits. */
  terminalClose(params: wire.TerminalRef, options?: Abortable): Promise<wire.TerminalResult> {
    return this.call("terminal.close", params, options);
  }

  /** What a sandbox may reach, and the hosts that it has asked for. */
  egressGet(params: wire.SandboxRef, options?: Abortable): Promise<wire.EgressInfo> {
    return this.call("egress.get", params, options);
  }

  /** Changes what a live sandbox may reach, and cuts the connections that it no longer may have. */
  egressSet(params: wire.ChangeEgress, options?: Abortable): Promise<wire.EgressInfo> {
    return this.call("egress.set", params, options);
  }

  /** Adds a secret, or rotates one under the same placeholder. */
  secretSet(params: wire.SetSecret, options?: Abortable): Promise<wire.Nothing> {
    return this.call("secret.set", params, options);
  }

  /** Removes a secret. Safe to repeat. */
  secretRemove(params: wire.SecretRef, options?: Abortable): Promise<wire.Nothing> {
    return this.call("secret.remove", params, options);
  }

  /** Connects to a port on a real sandbox's loopback. It is closed if unused for 60 seconds. */
  portConnect(params: wire.ConnectPort, options?: Abortable): Promise<wire.PortConnection> {
    return this.call("port.connect", params, options);
  }

  /** Takes what the server has sent, and waits up to 20 seconds for any. */
  portRead(params: wire.PortRef, options?: Abortable): Promise<wire.PortData> {
    return this.call("port.read", params, options);
  }

  /** Sends bytes to the server. */
  portWrite(params: wire.WritePort, options?: Abortable): Promise<wire.Nothing> {
    return this.call("port.write", params, options);
  }

  /** Ends a connection. Safe to repeat. */
  portClose(params: wire.PortRef, options?: Abortable): Promise<wire.Nothing> {
    return this.call("port.close", params, options);
  }

  /** Lists the built-in agent's tools, and the plugins that are broken. */
  toolList(params: wire.NoParams = {}, options?: Abortable): Promise<wire.ToolList> {
    return this.call("tool.list", params, options);
  }

  /** Calls a tool in a sandbox, with no model. A tool that fails is a result, not an error. */
  toolCall(params: wire.CallTool, options?: Abortable): Promise<wire.ToolResult> {
    return this.call("tool.call", params, options);
  }

  /** Changes a user's name, quotas or grants, or the default for all. */
  userSet(params: wire.SetUser, options?: Abortable): Promise<wire.UserInfo> {
    return this.call("user.set", params, options);
  }

  /** A user's settings, and what they and each of their sandboxes use. */
  userGet(params: wire.GetUser = {}, options?: Abortable): Promise<wire.UserInfo> {
    return this.call("user.get", params, options);
  }

  /** Lists the users, with what each uses. */
  userList(params: wire.NoParams = {}, options?: Abortable): Promise<wire.UserList> {
    return this.call("user.list", params, options);
  }

  /** Deletes a user with all their data. One that failed can be repeated. */
  userDelete(params: wire.UserRef, options?: Abortable): Promise<wire.UserDeleted> {
    return this.call("user.delete", params, options);
  }

  /** Who made, or tried to make, which change. */
  auditList(params: wire.ListAudit = {}, options?: Abortable): Promise<wire.AuditPage> {
    return this.call("audit.list", params, options);
  }

  /** Makes a token. It is no wider than the caller's own, and ends with that. */
  tokenCreate(params: wire.CreateToken = {}, options?: Abortable): Promise<wire.NewToken> {
    return this.call("token.create", params, options);
  }

  /** Lists tokens, without their secrets. */
  tokenList(params: wire.ListTokens = {}, options?: Abortable): Promise<wire.TokenList> {
    return this.call("token.list", params, options);
  }

  /** Ends a token and those that it made, with their calls and connections. */
  tokenRevoke(params: wire.TokenRef, options?: Abortable): Promise<wire.Nothing> {
    return this.call("token.revoke", params, options);
  }

  /** Who the caller is, and what they may do. */
  tokenSelf(params: wire.NoParams = {}, options?: Abortable): Promise<wire.Caller> {
    return this.call("token.self", params, options);
  }
}
