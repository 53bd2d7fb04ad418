// Generated from the method table by `make generate`. Do not edit.

import type * as wire from "./generated-types.js";

export const PROTOCOL_VERSION = 2;

export interface MethodTable {
  "rpc.discover": { params: wire.NoParams; result: Record<string, unknown> };
  "server.info": { params: wire.DescribeServer; result: wire.ServerInfo };
  "$/cancelRequest": { params: wire.CancelRequest; result: wire.Nothing };
  "sandbox.create": { params: wire.CreateSandbox; result: wire.SandboxInfo };
  "sandbox.get": { params: wire.SandboxRef; result: wire.SandboxInfo };
  "sandbox.list": { params: wire.ListSandboxes; result: wire.SandboxPage };
  "sandbox.exec": { params: wire.Exec; result: wire.ExecResult };
  "sandbox.cancel": { params: wire.CancelExec; result: wire.Cancelled };
  "sandbox.close": { params: wire.CloseSandbox; result: wire.Closed };
  "sandbox.share": { params: wire.ShareSandbox; result: wire.SandboxInfo };
  "sandbox.prune": { params: wire.Prune; result: wire.Pruned };
  "image.build": { params: wire.BuildImage; result: wire.ImageBuilt };
  "project.get": { params: wire.GetProject; result: wire.ProjectInfo };
  "project.trust": { params: wire.TrustProject; result: wire.Nothing };
  "sandbox.merge": { params: wire.MergeBranch; result: wire.MergeResult };
  "sandbox.update": { params: wire.UpdateSandbox; result: wire.UpdateResult };
  "sandbox.push": { params: wire.PushBranch; result: wire.PushResult };
  "branch.list": { params: wire.ListBranches; result: wire.BranchPage };
  "branch.get": { params: wire.CompareBranch; result: wire.BranchDetails };
  "branch.diff": { params: wire.DiffBranch; result: wire.BranchDiff };
  "branch.discard": { params: wire.BranchRef; result: wire.Discarded };
  "branch.bundle": { params: wire.BundleBranch; result: wire.BranchBundle };
  "repository.find": { params: wire.FindRepository; result: wire.RepositoryInfo };
  "mirror.open": { params: wire.OpenMirror; result: wire.MirrorState };
  "mirror.update": { params: wire.UpdateMirror; result: wire.MirrorUpdated };
  "mirror.list": { params: wire.ListMirrors; result: wire.MirrorList };
  "mirror.delete": { params: wire.RepositoryRef; result: wire.Nothing };
  "transfer.write": { params: wire.WriteTransfer; result: wire.Nothing };
  "transfer.read": { params: wire.ReadTransfer; result: wire.TransferPiece };
  "sandbox.snapshot": { params: wire.TakeSnapshot; result: wire.SnapshotInfo };
  "sandbox.restore": { params: wire.SnapshotRef; result: wire.Restored };
  "sandbox.diff": { params: wire.DiffSandbox; result: wire.Diff };
  "sandbox.fork": { params: wire.ForkSandbox; result: wire.Forked };
  "snapshot.list": { params: wire.ListSnapshots; result: wire.SnapshotPage };
  "snapshot.delete": { params: wire.SnapshotRef; result: wire.Nothing };
  "fs.write": { params: wire.WriteFile; result: wire.Written };
  "fs.read": { params: wire.ReadFile; result: wire.FileContent };
  "fs.edit": { params: wire.EditFile; result: wire.Edited };
  "fs.list": { params: wire.ListFiles; result: wire.EntryPage };
  "fs.stat": { params: wire.StatFile; result: wire.Entry };
  "fs.mkdir": { params: wire.PathRef; result: wire.Nothing };
  "fs.remove": { params: wire.RemovePath; result: wire.Nothing };
  "fs.move": { params: wire.MovePath; result: wire.Nothing };
  "fs.glob": { params: wire.GlobFiles; result: wire.GlobPage };
  "fs.search": { params: wire.SearchFiles; result: wire.MatchPage };
  "fs.watch": { params: wire.WatchFiles; result: wire.Watching };
  "fs.changes": { params: wire.ReadChanges; result: wire.PathChanges };
  "fs.unwatch": { params: wire.WatchRef; result: wire.Nothing };
  "fs.import": { params: wire.ImportArchive; result: wire.Imported };
  "fs.export": { params: wire.ExportArchive; result: wire.Exported };
  "process.start": { params: wire.StartProcess; result: wire.ProcessInfo };
  "process.write": { params: wire.WriteProcess; result: wire.Nothing };
  "process.read": { params: wire.ReadProcess; result: wire.ProcessOutput };
  "process.wait": { params: wire.WaitProcess; result: wire.ProcessInfo };
  "process.kill": { params: wire.KillProcess; result: wire.ProcessInfo };
  "process.list": { params: wire.ListProcesses; result: wire.ProcessPage };
  "session.create": { params: wire.CreateSession; result: wire.SessionInfo };
  "session.get": { params: wire.SessionRef; result: wire.SessionInfo };
  "session.list": { params: wire.ListSessions; result: wire.SessionPage };
  "session.close": { params: wire.SessionRef; result: wire.Nothing };
  "events.read": { params: wire.ReadEvents; result: wire.EventPage };
  "events.subscribe": { params: wire.ReadEvents; result: wire.Subscription };
  "events.unsubscribe": { params: wire.SubscriptionRef; result: wire.Nothing };
  "run.start": { params: wire.StartRun; result: wire.RunInfo };
  "run.wait": { params: wire.WaitRun; result: wire.RunInfo };
  "run.get": { params: wire.GetRun; result: wire.RunInfo };
  "run.cancel": { params: wire.RunRef; result: wire.RunInfo };
  "run.send": { params: wire.SendMessage; result: wire.MessageInfo };
  "run.list": { params: wire.ListRuns; result: wire.RunPage };
  "run.diff": { params: wire.RunRef; result: wire.Diff };
  "run.patch": { params: wire.ReadPatch; result: wire.PatchPiece };
  "run.undo": { params: wire.RunRef; result: wire.Undone };
  "usage.get": { params: wire.GetUsage; result: wire.UsageReport };
  "backlog.start": { params: wire.StartBacklog; result: wire.BacklogInfo };
  "backlog.get": { params: wire.BacklogRef; result: wire.BacklogInfo };
  "backlog.wait": { params: wire.WaitBacklog; result: wire.BacklogInfo };
  "backlog.list": { params: wire.ListBacklogs; result: wire.BacklogPage };
  "backlog.add": { params: wire.AddTasks; result: wire.BacklogInfo };
  "backlog.retry": { params: wire.RetryTasks; result: wire.BacklogInfo };
  "backlog.cancel": { params: wire.ChooseTasks; result: wire.BacklogInfo };
  "terminal.open": { params: wire.OpenTerminal; result: wire.TerminalInfo };
  "terminal.read": { params: wire.ReadTerminal; result: wire.TerminalOutput };
  "terminal.write": { params: wire.WriteTerminal; result: wire.Nothing };
  "terminal.resize": { params: wire.ResizeTerminal; result: wire.Nothing };
  "terminal.close": { params: wire.TerminalRef; result: wire.TerminalResult };
  "egress.get": { params: wire.SandboxRef; result: wire.EgressInfo };
  "egress.set": { params: wire.ChangeEgress; result: wire.EgressInfo };
  "secret.set": { params: wire.SetSecret; result: wire.Nothing };
  "secret.remove": { params: wire.SecretRef; result: wire.Nothing };
  "port.connect": { params: wire.ConnectPort; result: wire.PortConnection };
  "port.read": { params: wire.PortRef; result: wire.PortData };
  "port.write": { params: wire.WritePort; result: wire.Nothing };
  "port.close": { params: wire.PortRef; result: wire.Nothing };
  "tool.list": { params: wire.NoParams; result: wire.ToolList };
  "tool.call": { params: wire.CallTool; result: wire.ToolResult };
  "user.set": { params: wire.SetUser; result: wire.UserInfo };
  "user.get": { params: wire.GetUser; result: wire.UserInfo };
  "user.list": { params: wire.NoParams; result: wire.UserList };
  "user.delete": { params: wire.UserRef; result: wire.UserDeleted };
  "audit.list": { params: wire.ListAudit; result: wire.AuditPage };
  "token.create": { params: wire.CreateToken; result: wire.NewToken };
  "token.list": { params: wire.ListTokens; result: wire.TokenList };
  "token.revoke": { params: wire.TokenRef; result: wire.Nothing };
  "token.self": { params: wire.NoParams; result: wire.Caller };
}

export interface NotificationTable {
  "events": wire.EventNotification;
  "sandbox.output": wire.ExecOutput;
  "fs.changed": wire.PathChanges;
  "process.output": wire.ProcessOutput;
  "image.progress": wire.BuildProgress;
}

export interface DriverOptions {
  "memory": wire.MemoryOptions;
  "sqldb": wire.SqldbOptions;
  "local": wire.BaseOptions;
  "jail": wire.JailOptions;
  "docker": wire.ContainerOptions;
  "podman": wire.ContainerOptions;
  "kubernetes": wire.PodOptions;
}

/** Safe to send again. */
export const REPEATABLE: ReadonlySet<string> = new Set([
  "rpc.discover",
  "server.info",
  "sandbox.get",
  "sandbox.list",
  "sandbox.share",
  "project.get",
  "project.trust",
  "sandbox.merge",
  "sandbox.update",
  "sandbox.push",
  "branch.list",
  "branch.get",
  "branch.diff",
  "branch.bundle",
  "repository.find",
  "mirror.open",
  "mirror.list",
  "transfer.write",
  "transfer.read",
  "sandbox.diff",
  "snapshot.list",
  "fs.read",
  "fs.list",
  "fs.stat",
  "fs.glob",
  "fs.search",
  "fs.unwatch",
  "fs.export",
  "process.read",
  "process.wait",
  "process.kill",
  "process.list",
  "session.get",
  "session.list",
  "events.read",
  "run.wait",
  "run.get",
  "run.cancel",
  "run.list",
  "run.diff",
  "run.patch",
  "usage.get",
  "backlog.get",
  "backlog.wait",
  "backlog.list",
  "backlog.cancel",
  "terminal.read",
  "terminal.resize",
  "egress.get",
  "secret.set",
  "secret.remove",
  "port.close",
  "tool.list",
  "user.set",
  "user.get",
  "user.list",
  "audit.list",
  "token.list",
  "token.self",
]);

/** The params of `sandbox.create` that mean nothing to a run. */
export const CREATE_FIELDS: ReadonlySet<string> = new Set([
  "driver",
  "sandboxId",
  "options",
  "env",
  "limits",
  "idleStopSeconds",
  "branch",
  "baseBranch",
  "cwd",
  "repository",
  "hooks",
  "setupCache",
  "copyToWorktree",
  "copyFrom",
  "timeouts",
  "egress",
  "secrets",
]);
