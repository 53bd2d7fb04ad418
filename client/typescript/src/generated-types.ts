// Generated from the method table by `make generate`. Do not edit.

export interface AddTasks {
  backlogId: string;
  /** They can wait for each other, and for the tasks that are there. */
  tasks: TaskSpec[];
}

/** An option that the agent does not have is refused. */
export interface AgentSpec {
  /**
   * `builtin`, `claude-code`, `codex`, `pi`, `opencode`, `gemini`, `command`, or a plugin's. @default
   * "builtin"
   */
  kind?: string | undefined;
  /** For `builtin`, `anthropic/NAME` or `openai/NAME`. For a CLI agent, what its `--model` takes. */
  model?: string | null | undefined;
  /** For `command`: a shell command that gets the prompt on stdin. */
  command?: string | null | undefined;
  /** How hard the model thinks, in the agent's own words, such as `low` or `high`. */
  effort?: string | null | undefined;
  /** `bypass`, `default`, or one of the agent's own modes. Unset: `bypass`, but `default` on `local`. */
  permissionMode?: string | null | undefined;
  /** Variables for the agent alone. `builtin` keeps a model key that is given here out of the sandbox. */
  env?: Record<string, string> | undefined;
  /** More arguments for a CLI agent. */
  args?: string[] | undefined;
  /** The model server, as the provider's SDK spells it. */
  baseUrl?: string | null | undefined;
  /** Carry in the CLI agent's login from the host, such as Codex's `auth.json`. @default false */
  login?: boolean | undefined;
  /** Carry in the CLI agent's settings, instructions and skills from the host. @default false */
  userSettings?: boolean | undefined;
  /** For `builtin`: added to the system prompt. */
  instructions?: string | null | undefined;
  /** For `builtin`: the only tools to offer. By default all of `tool.list` and of the MCP servers. */
  tools?: string[] | null | undefined;
  /** For `builtin`: the most model calls in one iteration. By default 200. */
  maxTurns?: number | null | undefined;
  /** For `builtin`: the size of the model's context. By default the model's own, or 200,000 if unknown. */
  contextTokens?: number | null | undefined;
  /** For `builtin`: the longest reply. By default the model's own limit. */
  maxOutputTokens?: number | null | undefined;
  /** For `builtin` with `openai/NAME`. By default `responses` for OpenAI itself, and `chat` elsewhere. */
  api?: "chat" | "responses" | null | undefined;
}

/** Both take the wildcards `*` and `?`. */
export interface Approvals {
  /** Names of tools, in any case. */
  tools?: string[] | undefined;
  /** Such as `git push`. A shell command matches if it has these words in this order. */
  commands?: string[] | undefined;
}

export interface AskedHost {
  /** As `HOST:PORT`. */
  host: string;
  allowed: number;
  /** How many requests or connections. */
  refused: number;
  refusedAt: number | null;
  /** Why the last request was refused. Null if it was allowed, or its `cure` has been added since. */
  reason: string | null;
  /** The entries to `add` that would let it through. Empty if none is needed, or none would. */
  cure: string[];
}

export interface AuditEntry {
  time: number;
  user: string;
  tokenId: string | null;
  method: string;
  /** Calls that are alike and less than a second apart share an entry. */
  count: number;
  /** `ok`, `cancelled` or the kind of an error. */
  outcome: string;
  /** The ids that the call named or made, such as `sandboxId`. */
  subjects: Record<string, string>;
}

export interface AuditPage {
  /** Newest first. */
  entries: AuditEntry[];
  nextCursor: string | null;
}

export interface BacklogInfo {
  backlogId: string;
  user: string;
  name: string | null;
  /** `running`; then `succeeded` if every task is `merged` or `ready`, else `failed` or `cancelled`. */
  status: string;
  /** The host checkout. With a task's `branch`, it serves as the `cwd` of `branch.get`. */
  repository: string;
  into: string;
  finish: string;
  parallel: number;
  /** In `backlog.list`, without the output of their checks. */
  tasks: TaskInfo[];
  usage: Usage;
  maxCostUsd: number | null;
  maxTokens: number | null;
  startedAt: number;
  endedAt: number | null;
}

export interface BacklogPage {
  /** Newest first. */
  backlogs: BacklogInfo[];
  nextCursor: string | null;
}

export interface BacklogRef {
  backlogId: string;
}

/** What every real driver takes. */
export interface BaseOptions {
  /** @default false */
  scratch?: boolean | undefined;
  env?: Record<string, string> | undefined;
}

export interface BranchBundle {
  /** The top of its checkout. */
  cwd: string;
  branch: string;
  commit: string;
  /** A transfer. Null if `known` has it all. */
  bundle: string | null;
  /** The LFS objects that its commits name, each a transfer under its hash. */
  lfs: string[];
}

export interface BranchDetails {
  branch: string;
  /** The host checkout. It serves as `cwd`. */
  repository: string;
  /** The sandbox that has it, or that left it. */
  sandboxId: string | null;
  live: boolean;
  /** The last run on it. */
  runId: string | null;
  /** Where a merge goes by default. */
  base: string;
  commit: string;
  committedAt: number;
  /** Its commits that are not merged into `base`, by any strategy. */
  ahead: number;
  behind: number;
  /** The last one, of a run or of a merge. `branch.list` leaves its output out. */
  check: CheckResult | null;
  /** How the last merge ended. */
  mergeStatus: string | null;
  /** Not yet merged, oldest first. */
  commits: Commit[];
  /** What those commits change. Uncommitted work is in `sandbox.diff`. */
  files: BranchFile[];
  /** If it is not `live`: how the sandbox that left it was made, without its variables and secrets. */
  sandbox: CreateSandbox | null;
  /** The repository is a mirror of the caller's, where a merge needs no grant. */
  inOwnMirror: boolean;
}

export interface BranchDiff {
  /** For reading: binary files are only named, and what is not UTF-8 shows as U+FFFD. */
  patch: string;
  /** It was cut at 4 MiB. Give a `path`. */
  truncated: boolean;
}

export interface BranchFile {
  path: string;
  /** `added`, `modified` or `deleted`. */
  status: string;
  /** In lines. Null for a binary file. */
  additions: number | null;
  deletions: number | null;
}

export interface BranchInfo {
  branch: string;
  /** The host checkout. It serves as `cwd`. */
  repository: string;
  /** The sandbox that has it, or that left it. */
  sandboxId: string | null;
  live: boolean;
  /** The last run on it. */
  runId: string | null;
  /** Where a merge goes by default. */
  base: string;
  commit: string;
  committedAt: number;
  /** Its commits that are not merged into `base`, by any strategy. */
  ahead: number;
  behind: number;
  /** The last one, of a run or of a merge. `branch.list` leaves its output out. */
  check: CheckResult | null;
  /** How the last merge ended. */
  mergeStatus: string | null;
}

export interface BranchPage {
  branches: BranchInfo[];
  nextCursor: string | null;
}

export interface BranchRef {
  /** A live sandbox, or a closed one that left a branch. */
  sandboxId?: string | null | undefined;
  /** In place of `sandboxId`, with `cwd`. */
  branch?: string | null | undefined;
  /** An absolute path on the host: any folder in the branch's repository. */
  cwd?: string | null | undefined;
}

export interface BrokenPlugin {
  source: string;
  reason: string;
}

export interface BuildImage {
  /** A folder in the host repository whose `.codework/Dockerfile` to build. */
  cwd: string;
  /** @default "docker" */
  driver?: string | undefined;
  /** Defaults to the image that sandboxes of this repository use. */
  image?: string | null | undefined;
  dockerfile?: string | null | undefined;
  /** The folder that `COPY` reads. By default the Dockerfile's. */
  context?: string | null | undefined;
  /** For its `ARG`s, beside `UID` and `GID`. */
  args?: Record<string, string> | undefined;
}

export interface BuildProgress {
  text: string;
}

export interface BundleBranch {
  /** A live sandbox, or a closed one that left a branch. */
  sandboxId?: string | null | undefined;
  /** In place of `sandboxId`, with `cwd`. */
  branch?: string | null | undefined;
  /** An absolute path on the host: any folder in the branch's repository. */
  cwd?: string | null | undefined;
  /** Commits that the caller has. */
  known?: string[] | undefined;
}

export interface CallTool {
  /** May be left out when `sessionId` is given. */
  sandboxId?: string | null | undefined;
  /** Keeps the shell's directory and variables between calls. */
  sessionId?: string | null | undefined;
  name: string;
  /** The tool's arguments. */
  input?: Record<string, unknown> | undefined;
  /** Also send the output of `bash` as it comes, under this name, as an exec with `stream` does. */
  execId?: string | null | undefined;
}

export interface Caller {
  user: string;
  admin: boolean;
  /** Null for the home's token, the unix socket and stdio. */
  token: TokenInfo | null;
  /** Those that this token may call. */
  methods: string[];
  /** Null for the admin, who needs no grant. */
  policy: UserPolicy | null;
  quota: Quota;
}

export interface CancelExec {
  sandboxId: string;
  execId: string;
}

export interface CancelRequest {
  /** The id of a request in flight on this connection. */
  id: number | string;
}

export interface Cancelled {
  /** False if no such exec was running. */
  cancelled: boolean;
}

export interface ChangeEgress {
  sandboxId: string;
  /** Replaces the list. */
  allow?: string[] | null | undefined;
  /** Replaces the presets. */
  presets?: string[] | null | undefined;
  add?: string[] | undefined;
  remove?: string[] | undefined;
}

export interface ChangedFile {
  path: string;
  /** `added`, `modified` or `deleted`. */
  status: string;
}

export interface CheckResult {
  command: string;
  passed: boolean;
  /** 124 on a timeout. */
  exitCode: number;
  /** The last 32 KiB of stdout and stderr together. */
  output: string;
  endedAt: number;
}

export interface ChooseTasks {
  backlogId: string;
  /** By name. By default all that the call can apply to. */
  tasks?: string[] | null | undefined;
}

export interface CloseSandbox {
  sandboxId: string;
  /**
   * Delete its uncommitted work or scratch workspace. The branch keeps the commits that it has. @default
   * false
   */
  discard?: boolean | undefined;
}

export interface Closed {
  /** Where uncommitted work was kept, if there was any. */
  preservedWorktreePath?: string;
  /** Refs under `refs/codework/` that keep commits which are not on the branch. */
  savedRefs?: string[];
  notices?: string[];
}

export interface Commit {
  sha: string;
  subject: string;
}

export interface CompareBranch {
  /** A live sandbox, or a closed one that left a branch. */
  sandboxId?: string | null | undefined;
  /** In place of `sandboxId`, with `cwd`. */
  branch?: string | null | undefined;
  /** An absolute path on the host: any folder in the branch's repository. */
  cwd?: string | null | undefined;
  /** By default where a merge would go. */
  base?: string | null | undefined;
}

export interface ConnectPort {
  sandboxId: string;
  port: number;
}

export interface ContainerOptions {
  /** @default false */
  scratch?: boolean | undefined;
  env?: Record<string, string> | undefined;
  image?: string | null | undefined;
  user?: string | number | null | undefined;
  network?: string | null | undefined;
  mounts?: (string | Mount)[] | undefined;
  ports?: (number | string)[] | undefined;
  cpus?: number | null | undefined;
  memoryBytes?: number | null | undefined;
  /** @default 4096 */
  pids?: number | undefined;
  volumes?: string[] | undefined;
  shmSize?: number | string | null | undefined;
  groups?: (string | number)[] | undefined;
  devices?: string[] | undefined;
  runtime?: string | null | undefined;
  /** Whether the engine sees this machine's files. If not, work is transferred. None finds out. */
  sharedFiles?: boolean | null | undefined;
}

export interface CreateSandbox {
  /** @default "memory" */
  driver?: string | undefined;
  /** Generated if absent. */
  sandboxId?: string | null | undefined;
  /** The driver's own options. */
  options?: Record<string, unknown> | undefined;
  env?: Record<string, string> | undefined;
  labels?: Record<string, string> | undefined;
  limits?: SandboxLimits | null | undefined;
  /** Close the sandbox after this long without use. */
  idleTimeoutSeconds?: number | null | undefined;
  /** Stop its container after this long without use. It starts again on next use. */
  idleStopSeconds?: number | null | undefined;
  /** Checked out if it exists, else made from `baseBranch` or HEAD. */
  branch?: string | null | undefined;
  baseBranch?: string | null | undefined;
  /** An absolute path on the host: any folder in the repository. */
  cwd?: string | null | undefined;
  /** A git URL, in place of `cwd`. The daemon keeps a mirror of it, and fetches first. */
  repository?: string | null | undefined;
  hooks?: Hooks | null | undefined;
  setupCache?: SetupCache | null | undefined;
  /** Paths in the repository, such as `.env`, to copy into the new worktree. */
  copyToWorktree?: string[] | undefined;
  /** For a mirror: the `fileSet` of a `mirror.update`, which has those paths. */
  copyFrom?: string | null | undefined;
  timeouts?: Timeouts | null | undefined;
  /** With this, its only network is the gateway, which reaches these hosts. */
  egress?: Egress | null | undefined;
  /** Variables that hold a placeholder, for which the gateway puts the real value into headers. */
  secrets?: Record<string, Secret> | undefined;
}

export interface CreateSession {
  sandboxId: string;
  sessionId?: string | null | undefined;
}

export interface CreateToken {
  /** By default the caller. Only the admin can name another, who is made if new. */
  user?: string | null | undefined;
  label?: string | null | undefined;
  /** Holds the token to this sandbox. For a user who has no share of it, the admin thereby gives one. */
  sandboxId?: string | null | undefined;
  /** @default false */
  readOnly?: boolean | undefined;
  expiresSeconds?: number | null | undefined;
}

export interface DescribeServer {
  /** False leaves the drivers out, and so asks no engine. @default true */
  drivers?: boolean | undefined;
}

export interface Diff {
  /** For `git apply`. A file that is not UTF-8 text comes as a binary patch. */
  patch: string;
  files: ChangedFile[];
}

export interface DiffBranch {
  /** A live sandbox, or a closed one that left a branch. */
  sandboxId?: string | null | undefined;
  /** In place of `sandboxId`, with `cwd`. */
  branch?: string | null | undefined;
  /** An absolute path on the host: any folder in the branch's repository. */
  cwd?: string | null | undefined;
  /** By default where a merge would go. */
  base?: string | null | undefined;
  /** Only this file or folder. */
  path?: string | null | undefined;
}

export interface DiffSandbox {
  sandboxId: string;
  /** By default the newest that a caller took; else the first automatic one; else the start. */
  snapshotId?: string | null | undefined;
  /** In place of `snapshotId`: from the sandbox as it was created. @default false */
  fromStart?: boolean | undefined;
  /** By default the files as they are now. */
  toSnapshotId?: string | null | undefined;
  /** Only this folder, with paths relative to it. */
  path?: string | null | undefined;
}

export interface Discarded {
  /** Where the commits still are. `git branch NAME REF` brings the branch back. */
  savedRef: string;
}

export interface DriverInfo {
  name: string;
  available: boolean;
  /** Why it is unavailable. */
  reason: string | null;
  capabilities: string[];
}

export interface EditFile {
  sandboxId: string;
  path: string;
  /** Must occur exactly once, unless `replaceAll`. */
  oldText: string;
  newText: string;
  /** @default false */
  replaceAll?: boolean | undefined;
}

export interface Edited {
  replacements: number;
}

export interface Egress {
  /** Each is `HOST`, `*.DOMAIN`, an address or a range, with `:PORT` or `:*`; without, ports 80 and 443. */
  allow?: string[] | undefined;
  /** Named groups of hosts, such as `anthropic`, `npm`, `pypi` and `github`. */
  presets?: string[] | undefined;
}

export interface EgressInfo {
  allow: string[];
  presets: string[];
  /** The hosts of each secret, by its name. */
  secrets: Record<string, string[]>;
  /** The last 1000 hosts that the sandbox asked for. */
  hosts: AskedHost[];
}

export interface Entry {
  /** In a list, relative to the folder. */
  path: string;
  /** `file`, `directory`, `symlink` or `other`. */
  type: string;
  size: number;
  /** The permission bits. */
  mode: number;
  mtime: number;
  /** Of a symbolic link. */
  target: string | null;
}

export interface EntryPage {
  entries: Entry[];
  nextCursor: string | null;
}

/** `type` says which fields are there. Ignore a type that you do not know. */
export interface Event {
  seq?: number;
  type: string;
  time?: number;
  sandboxId?: string;
  runId?: string;
  execId?: string;
  backlogId?: string;
  iteration?: number;
  stream?: string;
  text?: string;
  name?: string;
  callId?: string;
  messageId?: string;
  questionId?: string;
  input?: unknown;
  isError?: boolean;
  change?: FileChange;
  usage?: Usage;
  model?: string;
  exitCode?: number;
  status?: string;
}

export interface EventNotification {
  events: Event[];
  /** No event will follow these. */
  ended: boolean;
  /** Of a run's newest event, for a reader who wants to begin near the end. */
  lastSeq: number | null;
  subscriptionId: string;
}

export interface EventPage {
  events: Event[];
  /** No event will follow these. */
  ended: boolean;
  /** Of a run's newest event, for a reader who wants to begin near the end. */
  lastSeq: number | null;
}

export interface Exec {
  /** May be left out when `sessionId` is given. */
  sandboxId?: string | null | undefined;
  command: string;
  /** Without one, the shell starts fresh. */
  sessionId?: string | null | undefined;
  cwd?: string | null | undefined;
  env?: Record<string, string> | undefined;
  /** @default "" */
  stdin?: string | undefined;
  timeoutMs?: number | null | undefined;
  /** Of `stdin`, `stdout` and `stderr`. @default "utf-8" */
  encoding?: "base64" | "utf-8" | "utf8" | undefined;
  /** A name for `sandbox.cancel` and for streamed output. */
  execId?: string | null | undefined;
  /**
   * Also send output as it comes: as `exec.output` events, and to the caller as `sandbox.output`.
   * @default false
   */
  stream?: boolean | undefined;
  /** Run as this `NAME` or `UID[:GID]`, in a container and without a session. */
  user?: string | null | undefined;
}

export interface ExecOutput {
  sandboxId: string;
  execId: string;
  /** `stdout` or `stderr`. */
  stream: string;
  /** In the exec's `encoding`. */
  text: string;
}

export interface ExecResult {
  /** 124 on a timeout, 130 if cancelled. */
  exitCode: number;
  stdout: string;
  stderr: string;
  timedOut: boolean;
  cancelled: boolean;
  truncated: boolean;
  /** Limits that were hit and features that are missing, where no redirection hides them. */
  notices: string[];
}

export interface ExportArchive {
  sandboxId: string;
  /** A folder. Members are named relative to it. @default "." */
  path?: string | undefined;
  /** Only these members, each without what is below it. */
  paths?: string[] | null | undefined;
}

export interface Exported {
  /** A tar archive of at most `requestBytes`, in base64. */
  archive: string;
}

/** Enough to show a diff: the whole file for a write, the lines around the change for an edit. */
export interface FileChange {
  path: string;
  /** Null for a new file. */
  oldText: string | null;
  newText: string;
  /** Where both texts begin. */
  line: number;
}

export interface FileContent {
  content: string;
  encoding: string;
  /** Of the whole file. */
  size: number;
  /** The SHA-256 of the whole file, for `ifVersion`. Null if only a range was read. */
  version: string | null;
}

export interface FindRepository {
  /** An absolute path on the host. */
  cwd?: string | null | undefined;
  /** In its place, a git URL of which the caller has a mirror. */
  repository?: string | null | undefined;
}

export interface ForkSandbox {
  sandboxId: string;
  /** By default the files as they are now. */
  snapshotId?: string | null | undefined;
  newSandboxId?: string | null | undefined;
  /** By default the same. Another driver gets the files. */
  driver?: string | null | undefined;
  /** By default the source's, on the same driver. */
  options?: Record<string, unknown> | null | undefined;
  cwd?: string | null | undefined;
  /** A fork of a worktree gets a generated one by default; a fork of a virtual sandbox is scratch. */
  branch?: string | null | undefined;
  /** Start from this branch as it is now, without the source's commits and uncommitted work. */
  baseBranch?: string | null | undefined;
  /** Added to the source's. */
  env?: Record<string, string> | undefined;
  labels?: Record<string, string> | null | undefined;
  limits?: SandboxLimits | null | undefined;
  idleTimeoutSeconds?: number | null | undefined;
  hooks?: Hooks | null | undefined;
  timeouts?: Timeouts | null | undefined;
  /** Also carry over what was installed in the source's container, and its ignored files. @default false */
  keepInstalled?: boolean | undefined;
  /** A session to copy, with its conversation, to the fork. */
  sessionId?: string | null | undefined;
}

export interface Forked {
  sandboxId: string;
  /** Its owner. */
  user: string;
  /** `use` or `view`, by the user with whom it is shared. */
  shares: Record<string, string>;
  driver: string;
  /** `creating`, `running`, `stopped` (it starts again on next use), `failed` or `closing`. */
  state: string;
  branch: string | null;
  /** The host checkout or the mirror that has the branch. It serves as `cwd`. */
  repository: string | null;
  worktreePath: string | null;
  /** Where commands start, and what relative paths are relative to, inside the sandbox. */
  workdir: string;
  labels: Record<string, string>;
  capabilities: string[];
  /** Seconds since 1970, like every time in the protocol. */
  createdAt: number;
  lastUsedAt: number;
  idleTimeoutSeconds: number | null;
  /** Of a virtual sandbox's files. */
  sizeBytes: number | null;
  /** The host address of each published port. */
  ports: Record<string, string>;
  /** Why it is stopped or failed. */
  reason: string | null;
  /** Of its newest event. */
  lastSeq: number;
  /** What its create or fork had to remark, such as a file that was not copied. */
  notices: string[];
  /** It was created with `egress`. */
  gated: boolean;
  /** The copy of the session that was named. */
  sessionId: string | null;
}

export interface GetProject {
  /** An absolute path on the host: any folder in the repository. */
  cwd: string;
  /** The driver that will be used in place of the file's. What it does not take is left out. */
  driver?: string | null | undefined;
  /** The file, for a checkout on the caller's machine. `cwd` is then the top of that checkout. */
  text?: string | null | undefined;
}

export interface GetRun {
  runId: string;
  /** False leaves `stdout` empty, which is quicker for a long run. @default true */
  withStdout?: boolean | undefined;
}

export interface GetUsage {
  /** @default "day" */
  by?: "day" | "label" | "model" | "repository" | "user" | undefined;
  /** The first day that counts, as YYYY-MM-DD in UTC. */
  since?: string | null | undefined;
  /** The last day that counts. */
  until?: string | null | undefined;
  /** Only this user's runs. */
  user?: string | null | undefined;
  /** Only the runs that have all of these. */
  labels?: Record<string, string> | undefined;
}

export interface GetUser {
  /** By default the caller. Only the admin can name another. */
  user?: string | null | undefined;
}

export interface GlobFiles {
  /** The `nextCursor` of the page before. */
  cursor?: string | null | undefined;
  /** @default 1000 */
  limit?: number | undefined;
  sandboxId: string;
  /** Of the whole path below `path`, with `*`, `?`, `[a-z]`, `{a,b}`, and `**` for any folders. */
  pattern: string;
  /** @default "." */
  path?: string | undefined;
  /** Leave out `.git`, and what `.gitignore`, `.ignore` and `.rgignore` files name. @default true */
  ignore?: boolean | undefined;
  /** Also give the folders that match. @default false */
  directories?: boolean | undefined;
}

export interface GlobPage {
  entries: Entry[];
  nextCursor: string | null;
}

export interface Hook {
  command: string;
  /** @default 60000 */
  timeoutMs?: number | undefined;
  /** Run as root. Only for a hook in the sandbox. @default false */
  sudo?: boolean | undefined;
}

export interface Hooks {
  host?: HostHooks | null | undefined;
  sandbox?: SandboxHooks | null | undefined;
}

export interface HostHooks {
  onWorktreeReady?: Hook[] | undefined;
  onSandboxReady?: Hook[] | undefined;
}

export interface Image {
  mediaType: string;
  /** In base64. */
  data: string;
}

export interface ImageBuilt {
  image: string;
}

export interface ImportArchive {
  sandboxId: string;
  /** The folder to unpack into. It is made if missing, and no member can land outside it. @default "." */
  path?: string | undefined;
  /** A tar archive, plain or gzipped, in base64. */
  archive: string;
}

export interface Imported {
  entries: number;
  size: number;
}

export interface Iteration {
  /** From 1. */
  number: number;
  commits: Commit[];
  usage: Usage;
  /** Of a CLI agent that ended by itself. */
  exitCode: number | null;
}

export interface JailOptions {
  /** @default false */
  scratch?: boolean | undefined;
  env?: Record<string, string> | undefined;
  /** @default "none" */
  network?: "host" | "none" | undefined;
  mounts?: (string | Mount)[] | undefined;
  pids?: number | null | undefined;
}

export interface KillProcess {
  processId: string;
  /** If given, it must be the process's. */
  sandboxId?: string | null | undefined;
  /** What real processes get first. `KILL` follows after two seconds. @default "TERM" */
  signal?: "HUP" | "INT" | "KILL" | "TERM" | undefined;
}

export interface ListAudit {
  /** The `nextCursor` of the page before. */
  cursor?: string | null | undefined;
  /** @default 1000 */
  limit?: number | undefined;
  user?: string | null | undefined;
  method?: string | null | undefined;
}

export interface ListBacklogs {
  /** The `nextCursor` of the page before. */
  cursor?: string | null | undefined;
  /** @default 1000 */
  limit?: number | undefined;
  /** For the admin: only this user's. */
  user?: string | null | undefined;
  status?: "cancelled" | "failed" | "running" | "succeeded" | null | undefined;
  /** Only the backlog with a task in this sandbox. */
  sandboxId?: string | null | undefined;
}

export interface ListBranches {
  /** The `nextCursor` of the page before. */
  cursor?: string | null | undefined;
  /** @default 1000 */
  limit?: number | undefined;
  /** Only the branches of this repository. */
  cwd?: string | null | undefined;
  user?: string | null | undefined;
  sandboxId?: string | null | undefined;
}

export interface ListFiles {
  /** The `nextCursor` of the page before. */
  cursor?: string | null | undefined;
  /** @default 1000 */
  limit?: number | undefined;
  sandboxId: string;
  /** @default "." */
  path?: string | undefined;
  /** @default false */
  recursive?: boolean | undefined;
}

export interface ListMirrors {
  user?: string | null | undefined;
  /** Set for a token that is held to one, which then sees none. */
  sandboxId?: string | null | undefined;
}

export interface ListProcesses {
  /** The `nextCursor` of the page before. */
  cursor?: string | null | undefined;
  /** @default 1000 */
  limit?: number | undefined;
  sandboxId: string;
}

export interface ListRuns {
  /** The `nextCursor` of the page before. */
  cursor?: string | null | undefined;
  /** @default 1000 */
  limit?: number | undefined;
  /** For the admin: only this user's. */
  user?: string | null | undefined;
  sandboxId?: string | null | undefined;
  sessionId?: string | null | undefined;
  status?: "cancelled" | "failed" | "running" | "succeeded" | null | undefined;
  /**
   * Only runs that have each of these words, in any order and case, also as part of a longer one: in the
   * prompt, name, labels, agent, branch, user or ids, or as the status.
   */
  search?: string | null | undefined;
}

export interface ListSandboxes {
  /** The `nextCursor` of the page before. */
  cursor?: string | null | undefined;
  /** @default 1000 */
  limit?: number | undefined;
  /** Only sandboxes that have all of these. */
  labels?: Record<string, string> | undefined;
  /** Only those that this user owns. */
  user?: string | null | undefined;
}

export interface ListSessions {
  /** The `nextCursor` of the page before. */
  cursor?: string | null | undefined;
  /** @default 1000 */
  limit?: number | undefined;
  /** For the admin: only this user's. */
  user?: string | null | undefined;
  sandboxId?: string | null | undefined;
}

export interface ListSnapshots {
  /** The `nextCursor` of the page before. */
  cursor?: string | null | undefined;
  /** @default 1000 */
  limit?: number | undefined;
  sandboxId: string;
}

export interface ListTokens {
  user?: string | null | undefined;
}

export interface Match {
  /** Relative to the folder. If `path` is a file, its name. */
  path: string;
  /** From 1. */
  line: number;
  /** Of the line's first match, in characters from 1. */
  column: number;
  /** The line, without its end. */
  text: string;
  /** `text` is only the part around the match, because the line is very long. */
  truncated: boolean;
  before: string[];
  after: string[];
}

export interface MatchPage {
  matches: Match[];
  /** A page may be shorter than `limit` and still have one. */
  nextCursor: string | null;
  /** What could not be searched. */
  notices: string[];
}

export type MemoryOptions = Record<string, never>;

export interface MergeBranch {
  /** A live sandbox, or a closed one that left a branch. */
  sandboxId?: string | null | undefined;
  /** In place of `sandboxId`, with `cwd`. */
  branch?: string | null | undefined;
  /** An absolute path on the host: any folder in the branch's repository. */
  cwd?: string | null | undefined;
  /** A branch of the host. By default the one that the sandbox started from, else the checked-out one. */
  into?: string | null | undefined;
  /** @default "merge" */
  strategy?: "merge" | "rebase" | "squash" | undefined;
  /** A command that must pass in the sandbox, on the merged result. */
  check?: string | null | undefined;
  /** @default 1800000 */
  checkTimeoutMs?: number | undefined;
  /** Of a merge commit or a squashed one. */
  message?: string | null | undefined;
  /**
   * Merge even files that are not as the host's git would have stored them, or whose content it lacks.
   * @default false
   */
  mergeAnyway?: boolean | undefined;
  /** Where to check a branch that no sandbox has. By default, one like the sandbox that left it. */
  sandbox?: CreateSandbox | null | undefined;
}

export interface MergeResult {
  /** `merged`, `nothing`, `conflict`, `check_failed` or `blocked`. */
  status: string;
  branch: string;
  into: string;
  /** Where the target moved to, if `merged`. */
  commit: string | null;
  /** With `nothing`: where an earlier merge of these same commits moved the target to. */
  mergedBefore: string | null;
  /** Those that conflict, or that block the merge. */
  paths: string[];
  /** What the check wrote; else why nothing was merged. */
  output: string;
  check: CheckResult | null;
  notices: string[];
}

export interface MessageInfo {
  messageId: string;
  /** `pending`, `delivered` or `undelivered`. */
  status: string;
  /** Who sent it. */
  user: string;
  /** How its text begins. Empty in the result of `run.send`. */
  preview: string;
  /** The question that it answers. */
  questionId: string | null;
}

export interface MirrorInfo {
  /** The top of its checkout. */
  cwd: string;
  user: string;
  /** Null for one that a caller sent. */
  url: string | null;
  /** With its worktrees. */
  sizeBytes: number;
}

export interface MirrorList {
  mirrors: MirrorInfo[];
}

export interface MirrorState {
  /** The top of its checkout. */
  cwd: string;
  /** Some that it has, each with its history. A bundle can leave them out. */
  commits: string[];
  /** The same for a submodule's bundle. */
  submoduleCommits: string[];
  tags: Record<string, string>;
  /** Those that `copyFrom` can name. */
  fileSets: string[];
}

export interface MirrorUpdated {
  /** Branches that stay as they were, since they have commits that the caller's lack. */
  diverged: string[];
  /** The hashes of the LFS objects that these commits' files need. */
  lackingLfs: string[];
  /** The path of each, by its commit. Those within one are named once it has been sent. */
  lackingSubmodules: Record<string, string>;
  notices: string[];
}

export interface Mount {
  /** On the host: absolute, below `~`, or relative to the repository. */
  hostPath: string;
  /** In the container: absolute, below `~`, or relative to the workdir. */
  sandboxPath: string;
  /** @default false */
  readOnly?: boolean | undefined;
  /** Relabel the source, as shared or as private to this container. */
  selinux?: "Z" | "z" | null | undefined;
}

export interface MovePath {
  sandboxId: string;
  path: string;
  to: string;
  /** @default false */
  overwrite?: boolean | undefined;
}

export interface NewToken {
  tokenId: string;
  user: string;
  label: string | null;
  sandboxId: string | null;
  readOnly: boolean;
  createdAt: number;
  expiresAt: number | null;
  /** The token that made it, and with which it ends. */
  parentId: string | null;
  /** Shown only here. The daemon keeps a hash. */
  token: string;
}

export type NoParams = Record<string, never>;

export type Nothing = Record<string, never>;

export interface OpenMirror {
  /** Of the checkout's folder. The default image is named after it. */
  name: string;
  /** Tells this checkout from the caller's others. */
  key: string;
  /** @default "sha1" */
  objectFormat?: "sha1" | "sha256" | undefined;
}

export interface OpenTerminal {
  sandboxId: string;
  /** A CLI agent. Without one, bash. */
  agent?: AgentSpec | null | undefined;
  /** The agent's first message. */
  prompt?: string | null | undefined;
  /** Continue the agent's conversation in this session, which must have no run under way. */
  sessionId?: string | null | undefined;
  /** Such as `TERM`, which is `xterm-256color` by default. */
  env?: Record<string, string> | undefined;
  /** @default 24 */
  rows?: number | undefined;
  /** @default 80 */
  columns?: number | undefined;
}

export interface OutputSpec {
  /** The agent answers between `<tag>` and `</tag>`. The last pair counts. */
  tag: string;
  /** A JSON Schema. With it the answer is parsed as JSON and checked; without, it is text. */
  schema?: Record<string, unknown> | null | undefined;
  /** How often the agent is told what was wrong and asked again. @default 2 */
  maxRetries?: number | undefined;
}

export interface Part {
  /** Chosen by the caller, and the same in every part of one file. */
  uploadId: string;
  /** The bytes of all parts before this. */
  offset: number;
  /** @default false */
  last?: boolean | undefined;
}

export interface PatchPiece {
  text: string;
  /** Null at the end of the patch. */
  nextOffset: number | null;
  /** All that the patch touches. Only in the first piece. */
  files: ChangedFile[];
}

export interface PathChange {
  /** Relative to the watched folder. */
  path: string;
  kind: "created" | "deleted" | "modified";
  /** As in `fs.list`. */
  type: string;
}

export interface PathChanges {
  sandboxId: string;
  watchId: string;
  changes: PathChange[];
  /** There are more changes than these: list the folder again. */
  overflow: boolean;
}

export interface PathRef {
  sandboxId: string;
  path: string;
}

export interface PodOptions {
  /** @default false */
  scratch?: boolean | undefined;
  env?: Record<string, string> | undefined;
  image?: string | null | undefined;
  context?: string | null | undefined;
  namespace?: string | null | undefined;
  imagePullSecrets?: string[] | undefined;
  imagePullPolicy?: "Always" | "IfNotPresent" | "Never" | null | undefined;
  resources?: Resources | undefined;
  cpus?: number | null | undefined;
  memoryBytes?: number | null | undefined;
  nodeSelector?: Record<string, string> | undefined;
  tolerations?: Record<string, unknown>[] | undefined;
  runtimeClassName?: string | null | undefined;
  user?: string | number | null | undefined;
  network?: "none" | null | undefined;
  podTemplate?: PodTemplate | undefined;
  /** @default 15000 */
  scheduleTimeoutMs?: number | undefined;
  /** @default 300000 */
  startTimeoutMs?: number | undefined;
}

export interface PodTemplate {
  metadata?: Record<string, unknown> | undefined;
  spec?: Record<string, unknown> | undefined;
}

export interface PortConnection {
  connectionId: string;
}

export interface PortData {
  /** In base64. */
  data: string;
  /** The server has closed the connection. */
  ended: boolean;
}

export interface PortRef {
  sandboxId: string;
  connectionId: string;
}

export interface ProcessInfo {
  processId: string;
  sandboxId: string;
  /** Its first 1,000 characters. */
  command: string;
  startedAt: number;
  running: boolean;
  exitCode: number | null;
  notices: string[];
}

export interface ProcessOutput {
  processId: string;
  stdout: string;
  stderr: string;
  stdoutOffset: number;
  /** Both are what to ask for next. */
  stderrOffset: number;
  /** Output before this that is no longer kept (`outputBytes`). */
  droppedBytes: number;
  /** Set once the process has ended and this is the last of its output. */
  exitCode: number | null;
}

export interface ProcessPage {
  processes: ProcessInfo[];
  nextCursor: string | null;
}

export interface ProjectInfo {
  /** The checkout that has the file. Null if there is no file, and then all else is empty. */
  root: string | null;
  /** Params of `sandbox.create`. */
  sandbox: Record<string, unknown>;
  /** The `agent` of `run.start`. */
  agent: Record<string, unknown>;
  /** The other params of `run.start`. */
  run: Record<string, unknown>;
  /** The `context` and `args` of `image.build`. */
  image: Record<string, unknown>;
  /** Variables of the caller's own that go into the sandbox's `env`. */
  hostEnv: string[];
  /** What is missing from the above until the file is trusted, since it could reach the host. */
  withheld: Withheld[];
  trusted: boolean;
  /** Of the file's settings. Comments and layout do not count. */
  digest: string | null;
  /** The driver makes no sandbox of a repository without a `branch`. */
  needsBranch: boolean;
}

export interface Prune {
  /** A host repository whose preserved worktrees to reclaim. */
  cwd?: string | null | undefined;
  /** @default false */
  dryRun?: boolean | undefined;
}

export interface Pruned {
  reclaimed: Reclaimed[];
  /** What was left alone, and why. */
  notices: string[];
}

export interface PullRequestSpec {
  /** By default the subject of the first commit. One that exists keeps its title unless this is given. */
  title?: string | null | undefined;
  /** By default the summary of the branch's last run, its commits and its last check. */
  body?: string | null | undefined;
  /** By default the branch that the sandbox started from. */
  base?: string | null | undefined;
  /** @default false */
  draft?: boolean | undefined;
  /** By default `glab` if the remote's host has `gitlab` in its name, else `gh`. */
  tool?: "gh" | "glab" | null | undefined;
}

export interface PushBranch {
  /** A live sandbox, or a closed one that left a branch. */
  sandboxId?: string | null | undefined;
  /** In place of `sandboxId`, with `cwd`. */
  branch?: string | null | undefined;
  /** An absolute path on the host: any folder in the branch's repository. */
  cwd?: string | null | undefined;
  /** The name of a remote of the host's. By default where git would push the branch. */
  remote?: string | null | undefined;
  /** Replace the remote's branch even if that drops commits. @default false */
  force?: boolean | undefined;
  /** Also open a pull request, or update the open one. @default false */
  pullRequest?: boolean | PullRequestSpec | undefined;
  /** Like `mergeAnyway`. @default false */
  pushAnyway?: boolean | undefined;
}

export interface PushResult {
  /** `pushed`, `forced`, or `nothing` if the remote had it. */
  status: string;
  remote: string;
  branch: string;
  commit: string;
  pullRequestUrl: string | null;
}

export interface Question {
  questionId: string;
  /** `question`, or `approval` of a tool call. */
  kind: string;
  text: string;
  /** For an approval: the tool, and its `input`. */
  tool: string | null;
  input: unknown;
  askedAt: number;
  /** Then the agent is told that nobody answered, and an approval is refused. */
  expiresAt: number;
}

/** The most that one user may have. One that is null is the default's, and by default there is none. */
export interface Quota {
  sandboxes?: number | null | undefined;
  /** Running at one time. */
  runs?: number | null | undefined;
  /** In flight at one time. */
  calls?: number | null | undefined;
  /** The files of virtual sandboxes that are not persistent, and the `memoryBytes` of containers. */
  memoryBytes?: number | null | undefined;
  /** The files of all sandboxes, mirrors, and the records of runs. */
  diskBytes?: number | null | undefined;
  /** Of the user's runs, in one day of UTC. */
  costUsdPerDay?: number | null | undefined;
}

export interface ReadChanges {
  sandboxId: string;
  watchId: string;
  /** How long to wait for a change, if there is none yet. @default 0 */
  timeoutMs?: number | undefined;
}

export interface ReadEvents {
  runId?: string | null | undefined;
  /** With neither id: the daemon's stream, in which sandboxes and runs come and go. */
  sandboxId?: string | null | undefined;
  /** The last `seq` that the caller has. @default 0 */
  after?: number | undefined;
  /** How long to wait for an event, or for the sandbox's create to begin. @default 0 */
  waitMs?: number | undefined;
  /** @default 1000 */
  limit?: number | undefined;
}

export interface ReadFile {
  sandboxId: string;
  path: string;
  /** By default text, or base64 if the content is not UTF-8. */
  encoding?: "base64" | "utf-8" | "utf8" | null | undefined;
  /** @default 0 */
  offset?: number | undefined;
  /** In bytes. One read returns at most `requestBytes`. */
  length?: number | null | undefined;
  /** Read the file as it was at this snapshot. */
  snapshotId?: string | null | undefined;
  /** Give `version` for a range too, which reads the whole file. @default false */
  withVersion?: boolean | undefined;
}

export interface ReadPatch {
  runId: string;
  /** In bytes: 0, or the `nextOffset` of the piece before. @default 0 */
  offset?: number | undefined;
  /**
   * The most bytes to give. The changes of a run that has not stored its patch yet come whole. @default
   * 4194304
   */
  length?: number | undefined;
}

export interface ReadProcess {
  processId: string;
  /** If given, it must be the process's. */
  sandboxId?: string | null | undefined;
  /** @default 0 */
  stdoutOffset?: number | undefined;
  /** Both are in bytes. @default 0 */
  stderrOffset?: number | undefined;
  /** @default "utf-8" */
  encoding?: "base64" | "utf-8" | "utf8" | undefined;
  /** How long to wait for output, if there is none yet. @default 0 */
  timeoutMs?: number | undefined;
  /**
   * Send all output as `process.output` notifications, and answer at the end. Not on plain HTTP.
   * @default false
   */
  stream?: boolean | undefined;
}

export interface ReadTerminal {
  terminalId: string;
  /** How many bytes the caller has. The daemon forgets those. @default 0 */
  offset?: number | undefined;
  /** How long to wait for output. @default 0 */
  waitMs?: number | undefined;
}

export interface ReadTransfer {
  transferId: string;
  /** A read at a bundle's end deletes it. @default 0 */
  offset?: number | undefined;
}

export interface Reclaimed {
  /** `worktree`, `container`, `jail`, `pod` or `setup`. */
  kind: string;
  name: string;
  /** Where its uncommitted work is now. */
  savedRef: string | null;
}

export interface RemovePath {
  sandboxId: string;
  path: string;
  /** @default false */
  recursive?: boolean | undefined;
}

export interface RepositoryInfo {
  /** The top of its checkout. */
  cwd: string;
}

export interface RepositoryRef {
  /** An absolute path on the host. */
  cwd: string;
}

export interface ResizeTerminal {
  terminalId: string;
  rows: number;
  columns: number;
}

export interface Resources {
  requests?: Record<string, string | number> | undefined;
  limits?: Record<string, string | number> | undefined;
}

export interface Restored {
  /** A snapshot of what the restore replaced. */
  replacedSnapshotId: string;
  /** Such as that a run was working in the sandbox. */
  notices: string[];
}

export interface RetryTasks {
  backlogId: string;
  /** By name. By default all that the call can apply to. */
  tasks?: string[] | null | undefined;
  /** A new budget for the backlog, which includes what has been spent. */
  maxCostUsd?: number | null | undefined;
  maxTokens?: number | null | undefined;
}

export interface RunError {
  /**
   * `authentication`, `rate_limit`, `idle_timeout`, `out_of_memory`, `agent_not_installed`,
   * `agent_failed`, `interrupted`, `prompt_failed`, `invalid_output`, `token_limit`, `turn_limit`,
   * `cost_limit`, `time_limit`, `context_full`, `output_limit`, `check_failed`, `no_signal`, or an
   * error's kind, as `merge_failed`.
   */
  kind: string;
  message: string;
}

export interface RunInfo {
  runId: string;
  /** Who started it. */
  user: string;
  /** `running`, `succeeded`, `failed` or `cancelled`. */
  status: string;
  /** It is `running`, but waits for its turn behind other work on its branch. */
  queued: boolean;
  sandboxId: string | null;
  /** Holds the conversation: give it to another run to continue. */
  sessionId: string | null;
  name: string | null;
  /** The agent's kind. */
  agent: string;
  labels: Record<string, string>;
  /** How the prompt begins. */
  promptPreview: string;
  /** Null for a run that version 0.1 stored. */
  safeguards: Safeguards | null;
  /** What the agent waits for a person to answer. The run is still `running`. */
  waitingFor: Question | null;
  /** Those of `run.send`, oldest first. */
  messages: MessageInfo[];
  iterations: Iteration[];
  /** This run's own, oldest first, also when it failed. */
  commits: Commit[];
  branch: string | null;
  /** The host checkout or the mirror that has the branch. It serves as `cwd`. */
  repository: string | null;
  /** It works directly in a folder of the host, so there is no patch to apply and no branch to merge. */
  inPlace: boolean;
  /** The host's branch, once `merge-to-head` has merged commits into it. */
  mergedInto: string | null;
  /** How the merge of `merge-to-head` ended. */
  merge: MergeResult | null;
  /** The last run of its `check`. */
  check: CheckResult | null;
  /** How often a failed check went back to the agent. */
  fixes: number;
  /** What the agent said. Empty in `run.list`. */
  stdout: string;
  /** `stdout` lacks a part: it is at most the last 4 MiB of characters, or the run's output was capped. */
  truncated: boolean;
  /** The signal that the agent said, if any. */
  completionSignal: string | null;
  /** The structured answer, as the agent gave it: it is never redacted. */
  output: unknown;
  error: RunError | null;
  usage: Usage;
  /** The daemon's warnings, such as an unused prompt argument. */
  notices: string[];
  /** The sandbox's files before the run. */
  snapshotId: string | null;
  /** How many files the stored patch touches. Null if there is no patch. */
  filesChanged: number | null;
  /** On the host. */
  logPath: string | null;
  /** Where a one shot's uncommitted work was kept. `run.get` leaves out a folder that is gone. */
  preservedWorktreePath: string | null;
  undoneAt: number | null;
  startedAt: number;
  endedAt: number | null;
}

export interface RunPage {
  /** Newest first. */
  runs: RunInfo[];
  nextCursor: string | null;
}

export interface RunRef {
  runId: string;
}

/** These params of `run.start` hold for one run. Give them again to continue it on the same terms. */
export interface Safeguards {
  maxCostUsd: number | null;
  maxTokens: number | null;
  timeoutSeconds: number | null;
  ask: boolean;
  requireApproval: Approvals | null;
}

export interface SandboxHooks {
  onSandboxReady?: Hook[] | undefined;
}

export interface SandboxInfo {
  sandboxId: string;
  /** Its owner. */
  user: string;
  /** `use` or `view`, by the user with whom it is shared. */
  shares: Record<string, string>;
  driver: string;
  /** `creating`, `running`, `stopped` (it starts again on next use), `failed` or `closing`. */
  state: string;
  branch: string | null;
  /** The host checkout or the mirror that has the branch. It serves as `cwd`. */
  repository: string | null;
  worktreePath: string | null;
  /** Where commands start, and what relative paths are relative to, inside the sandbox. */
  workdir: string;
  labels: Record<string, string>;
  capabilities: string[];
  /** Seconds since 1970, like every time in the protocol. */
  createdAt: number;
  lastUsedAt: number;
  idleTimeoutSeconds: number | null;
  /** Of a virtual sandbox's files. */
  sizeBytes: number | null;
  /** The host address of each published port. */
  ports: Record<string, string>;
  /** Why it is stopped or failed. */
  reason: string | null;
  /** Of its newest event. */
  lastSeq: number;
  /** What its create or fork had to remark, such as a file that was not copied. */
  notices: string[];
  /** It was created with `egress`. */
  gated: boolean;
}

/** Each defaults to the daemon's limit of that name, and only `execTimeoutMs` may be higher. */
export interface SandboxLimits {
  execTimeoutMs?: number | null | undefined;
  outputBytes?: number | null | undefined;
  treeBytes?: number | null | undefined;
  treeEntries?: number | null | undefined;
  memoryBytes?: number | null | undefined;
  callDepth?: number | null | undefined;
  tasks?: number | null | undefined;
  workspaceBytes?: number | null | undefined;
}

export interface SandboxPage {
  sandboxes: SandboxInfo[];
  nextCursor: string | null;
}

export interface SandboxRef {
  sandboxId: string;
}

export interface SandboxUsed {
  sandboxId: string;
  memoryBytes: number;
  diskBytes: number;
}

export interface SearchFiles {
  /** The `nextCursor` of the page before. */
  cursor?: string | null | undefined;
  /** @default 1000 */
  limit?: number | undefined;
  sandboxId: string;
  /** A regular expression in RE2's syntax, which is matched against each line. */
  pattern: string;
  /** A folder, or one file. @default "." */
  path?: string | undefined;
  /** Only files that match, or with a leading `!` that do not. Without a slash it is for the name alone. */
  glob?: string | null | undefined;
  /** The pattern is plain text. @default false */
  literal?: boolean | undefined;
  /** @default false */
  ignoreCase?: boolean | undefined;
  /** Leave out `.git`, and what `.gitignore`, `.ignore` and `.rgignore` files name. @default true */
  ignore?: boolean | undefined;
  /** How many lines to give before and after each match. @default 0 */
  context?: number | undefined;
  /** Give only the first match of each file. @default false */
  filesOnly?: boolean | undefined;
}

export interface Secret {
  value?: string | null | undefined;
  /** A variable of the daemon's, whose value is never stored. */
  fromEnv?: string | null | undefined;
  /** Those that get the real value, written as in `egress.allow`; without a port, on any that is allowed. */
  hosts?: string[] | undefined;
}

export interface SecretRef {
  sandboxId: string;
  name: string;
}

export interface SendMessage {
  runId: string;
  /** If the run has `waitingFor`, this is the answer. @default "" */
  text?: string | undefined;
  /** Decides an approval. Unset, only the text `yes`, `y`, `ok` or `approve` approves. */
  approve?: boolean | null | undefined;
  /** Refuse the message unless the run still waits for this question. */
  questionId?: string | null | undefined;
  /** Makes the call safe to repeat: the run takes each id once. */
  messageId?: string | null | undefined;
}

export interface SentBranch {
  /** Null if the caller has no such branch. */
  commit?: string | null | undefined;
  /** Where both last had it. If the mirror's is still there, it follows even a rewrite. */
  agreed?: string | null | undefined;
}

export interface SentSubmodule {
  /** Null if its commit is in the history of one in `submoduleCommits`. */
  bundle?: string | null | undefined;
  shallow?: string[] | undefined;
}

export interface ServerInfo {
  version: string;
  /** It rises with each release that adds methods or params. The first release does not send it. */
  protocolVersion: number;
  /** 0 unless the caller is the admin, as `home` and `workers` are empty. */
  pid: number;
  home: string;
  /** Whether the daemon ends with its one caller. */
  embedded: boolean;
  drivers: DriverInfo[];
  limits: ServerLimits;
  /** The processes that run virtual shells. With none, the daemon runs them itself. */
  workers: WorkerInfo[];
  /** The kinds of agent that the caller may run. */
  agents: string[];
}

/** The daemon's settings. A sandbox can be given lower limits of its own. */
export interface ServerLimits {
  requestBytes: number;
  batchSize: number;
  jsonDepth: number;
  /** In one message, counted as its commas, colons and opening brackets outside strings. */
  jsonValues: number;
  /** Of all requests and answers that the daemon holds at one time. */
  inFlightBytes: number;
  concurrentCalls: number;
  sandboxes: number;
  /** For an exec that gives no `timeoutMs`. */
  execTimeoutMs: number;
  /** Of each of an exec's two streams. */
  outputBytes: number;
  treeBytes: number;
  treeEntries: number;
  /** Of the virtual shell, per sandbox. */
  memoryBytes: number;
  /** Of the daemon and its workers together. By default 60% of the machine's or control group's memory. */
  totalMemoryBytes: number | null;
  callDepth: number;
  /** Pipeline stages and background jobs of the virtual shell, per sandbox. */
  tasks: number;
  /** Of the files that a container keeps on the host's disk. */
  workspaceBytes: number;
  /** What a container must leave free on the host's disk, or a tenth of the disk if that is less. */
  freeDiskBytes: number;
}

export interface SessionInfo {
  sessionId: string;
  /** The sandbox may be gone: a session's conversation outlives it. */
  sandboxId: string;
  createdAt: number;
  user: string;
  /** In `session.get`: the `agent` of its last run, without `env`. */
  agent: Record<string, unknown> | null;
}

export interface SessionPage {
  sessions: SessionInfo[];
  nextCursor: string | null;
}

export interface SessionRef {
  sessionId: string;
  /** If given, it must be the session's. */
  sandboxId?: string | null | undefined;
}

export interface SetSecret {
  value?: string | null | undefined;
  /** A variable of the daemon's, whose value is never stored. */
  fromEnv?: string | null | undefined;
  /** Those that get the real value, written as in `egress.allow`; without a port, on any that is allowed. */
  hosts?: string[] | undefined;
  sandboxId: string;
  name: string;
}

export interface SetUser {
  /** Made if new. `*` sets the default. */
  user: string;
  name?: string | null | undefined;
  email?: string | null | undefined;
  /** Changes only the quotas that it names, as `policy` does. */
  quota?: Quota | null | undefined;
  policy?: UserPolicy | null | undefined;
  /** Settings to give back to the default, such as `quota.runs` or `policy.drivers`. */
  reset?: string[] | undefined;
}

/** Keeps the result of `hooks.sandbox.onSandboxReady`, by repository, image, commands and these. */
export interface SetupCache {
  /** Paths or globs in the repository, such as a lock file. */
  files?: string[] | undefined;
  /** Any text. Change it to run the hooks anew. @default "" */
  key?: string | undefined;
}

export interface ShareSandbox {
  sandboxId: string;
  user: string;
  /** `none` takes it back. @default "use" */
  access?: "none" | "use" | "view" | undefined;
}

export interface SnapshotInfo {
  snapshotId: string;
  sandboxId: string;
  createdAt: number;
  label: string | null;
  /** Taken by a run or a restore, and so subject to retention. */
  automatic: boolean;
}

export interface SnapshotPage {
  /** Oldest first. */
  snapshots: SnapshotInfo[];
  nextCursor: string | null;
  /** Where `sandbox.diff` starts by default. Null for the sandbox as it was created. */
  diffBase: SnapshotInfo | null;
}

export interface SnapshotRef {
  sandboxId: string;
  snapshotId: string;
}

export interface SqldbOptions {
  /** @default false */
  persist?: boolean | undefined;
}

export interface StartBacklog {
  tasks: TaskSpec[];
  /** Each task gets one like this, on a branch of its own. Give no `sandboxId` and no `branch`. */
  sandbox: CreateSandbox;
  agent?: AgentSpec | undefined;
  /** A second agent that reads each task's work, and mends or rejects it. */
  review?: AgentSpec | null | undefined;
  /** A command that must pass in the sandbox: on the task's work, and on the merged result. */
  check?: string | null | undefined;
  /** The host's branch that tasks start from and go to. By default `sandbox.baseBranch`, else HEAD's. */
  into?: string | null | undefined;
  /** How many tasks work at once. @default 1 */
  parallel?: number | undefined;
  /**
   * How often a failed check goes back to the agent; and as often, a rejection by the reviewer. @default
   * 2
   */
  maxFixes?: number | undefined;
  /** What becomes of work that has passed. All but `merge` end as `ready`. @default "merge" */
  finish?: "merge" | "pull-request" | "push" | "ready" | undefined;
  /** @default "merge" */
  strategy?: "merge" | "rebase" | "squash" | undefined;
  /** For `push` and `pull-request`. By default where git would push. */
  remote?: string | null | undefined;
  /** A label for lists. */
  name?: string | null | undefined;
  /** For all runs together. */
  maxCostUsd?: number | null | undefined;
  /** For all runs together. */
  maxTokens?: number | null | undefined;
  /** More params for each run, such as `maxIterations`. A `promptFile` gets `{{TASK}}` and `{{NAME}}`. */
  run?: StartRun | undefined;
}

export interface StartProcess {
  sandboxId: string;
  /** Bash. Its stdin stays open for `process.write`. */
  command: string;
  cwd?: string | null | undefined;
  env?: Record<string, string> | undefined;
}

export interface StartRun {
  sandboxId?: string | null | undefined;
  /** One shot: create this sandbox, run, and close it. */
  sandbox?: CreateSandbox | null | undefined;
  /** The conversation to continue, made if it is new. Alone, it also names its sandbox. */
  sessionId?: string | null | undefined;
  /** A run whose session to continue, in place of `sessionId`. */
  resume?: string | null | undefined;
  /**
   * Continue a copy of that conversation in a new session, and leave the original as it is. @default
   * false
   */
  fork?: boolean | undefined;
  /** Close the sandbox that `sandboxId` names when the run ends, as a one shot does. @default false */
  closeSandbox?: boolean | undefined;
  /** By default the session's, or else `builtin`. The session's kind with no `model` keeps its model. */
  agent?: AgentSpec | undefined;
  /** Given to the agent as it is. */
  prompt?: string | null | undefined;
  /** An absolute path on the host. `{{KEY}}` is filled in, and !`command` is run in the sandbox. */
  promptFile?: string | null | undefined;
  /** In place of `promptFile`: the text of such a file. */
  promptTemplate?: string | null | undefined;
  /** Values for the `{{KEY}}` of `promptFile`. They are never executed. */
  promptArgs?: Record<string, string | number | boolean> | undefined;
  /** A label for lists and for the log file. */
  name?: string | null | undefined;
  /** The prompt is given again until the agent says a completion signal, at most this often. @default 1 */
  maxIterations?: number | undefined;
  /**
   * Matched in what the agent says, and not in a tool's output or an echo of the prompt. @default
   * "<promise>COMPLETE</promise>"
   */
  completionSignal?: string | string[] | undefined;
  /** The run fails when the agent is silent for this long. @default 600 */
  idleTimeoutSeconds?: number | undefined;
  /**
   * An agent that has finished, and then hangs in silence for this long, counts as a success. @default
   * 60
   */
  completionTimeoutSeconds?: number | undefined;
  /** A structured answer to take from what the agent says. */
  output?: OutputSpec | null | undefined;
  /** The run fails once it has used more, counting input, output and cache. */
  maxTokens?: number | null | undefined;
  /** The run fails once it has cost more. It is refused if the agent's cost cannot be followed. */
  maxCostUsd?: number | null | undefined;
  /** The run fails if the agent is still at work this long after the start. */
  timeoutSeconds?: number | null | undefined;
  /** For `usage.get` to total by. */
  labels?: Record<string, string> | undefined;
  /** How long in all to wait out rate limits and go on, before the run fails. @default 0 */
  rateLimitWaitSeconds?: number | undefined;
  /** A command that must pass in the sandbox when the agent is done, and on a `merge-to-head` result. */
  check?: string | null | undefined;
  /** @default 1800000 */
  checkTimeoutMs?: number | undefined;
  /** How often a failed check's output goes back to the agent, before the run fails. @default 2 */
  maxFixes?: number | undefined;
  /** The run fails, and so is not merged, unless the agent says a completion signal. @default false */
  requireSignal?: boolean | undefined;
  /** The agent can put a question to a person, who answers with `run.send`. @default false */
  ask?: boolean | undefined;
  /** Tool calls that wait until a person approves them with `run.send`. */
  requireApproval?: Approvals | null | undefined;
  /** How long a question or an approval waits. @default 3600 */
  askTimeoutSeconds?: number | undefined;
  /**
   * `merge-to-head`, for a one shot: work on a temporary branch, then merge it into the host's. @default
   * "branch"
   */
  branchStrategy?: "branch" | "merge-to-head" | undefined;
  /**
   * Merge even files that are not as the host's git would have stored them, or whose content it lacks.
   * @default false
   */
  mergeAnyway?: boolean | undefined;
}

export interface StatFile {
  sandboxId: string;
  path: string;
  /** Describe what a symbolic link points to. @default false */
  follow?: boolean | undefined;
}

export interface Subscription {
  subscriptionId: string;
}

export interface SubscriptionRef {
  subscriptionId: string;
}

export interface TakeSnapshot {
  sandboxId: string;
  /** Generated if absent. */
  snapshotId?: string | null | undefined;
  label?: string | null | undefined;
}

export interface TaskInfo {
  name: string;
  /** `waiting` or `running`; at the end `merged`, `ready`, `failed`, `skipped` or `cancelled`. */
  status: string;
  /**
   * `preparing`, `implementing`, `checking`, `reviewing`, `updating`, `fixing`, `merging` or `pushing`.
   * A task that has failed keeps the one at which it did.
   */
  stage: string | null;
  /** In words: other tasks, a free place, or a quota. */
  waitingFor: string | null;
  after: string[];
  promptPreview: string;
  /** From its start. It is kept unless the task is merged. */
  branch: string | null;
  sandboxId: string | null;
  /** Oldest first. */
  runIds: string[];
  /** The last one, with the last 2,000 characters of its output. */
  check: CheckResult | null;
  /** How often a check, a conflict or a rejection went back to the agent. */
  fixes: number;
  usage: Usage;
  /** Where `into` moved to, if `merged`; the branch's tip, if `ready`. */
  commit: string | null;
  pullRequestUrl: string | null;
  /**
   * Why it did not land. Beside a run's kinds: `no_commits`, `rejected`, `conflict`, `blocked`, `budget`
   * and `dependency`.
   */
  error: RunError | null;
  notices: string[];
  startedAt: number | null;
  endedAt: number | null;
}

export interface TaskSpec {
  /** Unique in its backlog. */
  name: string;
  /** Given to the agent as it is, unless `run.promptFile` names a template. */
  prompt: string;
  /** The tasks whose work this one starts from. */
  after?: string[] | undefined;
}

export interface TerminalInfo {
  terminalId: string;
}

export interface TerminalOutput {
  /** In base64. */
  data: string;
  /** For the next read. */
  offset: number;
  /** The process has ended, and this is the last of its output. */
  ended: boolean;
}

export interface TerminalRef {
  terminalId: string;
}

export interface TerminalResult {
  exitCode: number;
  /** Made while the terminal was open, oldest first. */
  commits: Commit[];
  branch: string | null;
}

export interface Timeouts {
  /** @default 60000 */
  copyToWorktreeMs?: number | undefined;
  /** @default 10000 */
  gitSetupMs?: number | undefined;
  /** @default 30000 */
  commitCollectionMs?: number | undefined;
  /** @default 30000 */
  mergeToHostMs?: number | undefined;
}

export interface TokenInfo {
  tokenId: string;
  user: string;
  label: string | null;
  sandboxId: string | null;
  readOnly: boolean;
  createdAt: number;
  expiresAt: number | null;
  /** The token that made it, and with which it ends. */
  parentId: string | null;
}

export interface TokenList {
  tokens: TokenInfo[];
}

export interface TokenRef {
  tokenId: string;
}

export interface ToolInfo {
  name: string;
  description: string;
  /** A JSON Schema. */
  inputSchema: Record<string, unknown>;
  /** `builtin`, or the entry point or `config.toml` entry that it came from. */
  source: string;
}

export interface ToolList {
  tools: ToolInfo[];
  /** Plugins that could not be loaded. */
  broken: BrokenPlugin[];
}

export interface ToolResult {
  /** What the model would be told. */
  text: string;
  isError: boolean;
  /** What `write` or `edit` did. */
  change: FileChange | null;
  /** Shown with the text, to a model that takes images. */
  images: Image[];
}

export interface TransferPiece {
  /** In base64. */
  content: string;
  /** Of the whole. */
  size: number;
}

export interface TrustProject {
  cwd: string;
  /** The `digest` of what the user has read, which must still be the file's. Null takes trust back. */
  digest?: string | null | undefined;
  /** As in `project.get`. Without it, only the admin may call this. */
  text?: string | null | undefined;
}

export interface Undone {
  /** A snapshot of what the undo replaced. Restore it to have the files back. */
  replacedSnapshotId: string;
  /** Taken off the branch, and kept under `refs/codework/`. */
  commits: Commit[];
  notices: string[];
}

export interface UpdateMirror {
  /** An absolute path on the host. */
  cwd: string;
  /** What new branches start from. */
  head: string;
  /** Where merges go by default. */
  headBranch?: string | null | undefined;
  /** A git bundle of all that the mirror lacks for this call. */
  bundle?: string | null | undefined;
  /** The commits at which a shallow clone's history ends. */
  shallow?: string[] | undefined;
  branches?: Record<string, SentBranch> | undefined;
  tags?: Record<string, string> | undefined;
  name?: string | null | undefined;
  /** With `name`, the identity of the admin's commits there. */
  email?: string | null | undefined;
  /** The text of `.codework/.env`. Null if there is none. */
  envFile?: string | null | undefined;
  /** A tar archive of files for `copyToWorktree`. */
  files?: string | null | undefined;
  /** The name by which `copyFrom` is to know them. A set that exists stays as it is. */
  fileSet?: string | null | undefined;
  /** LFS objects, by hash. */
  lfs?: Record<string, string> | undefined;
  /** By the commit that each is at. */
  submodules?: Record<string, SentSubmodule> | undefined;
}

export interface UpdateResult {
  /** `updated`, `nothing`, `conflict` (left in the sandbox to resolve) or `blocked` (nothing changed). */
  status: string;
  /** The branch's tip afterwards. */
  commit: string;
  /** Those that conflict, or whose uncommitted changes are in the way. */
  paths: string[];
  /** What happened, and after a conflict how to go on, in words that an agent can be given. */
  output: string;
}

export interface UpdateSandbox {
  sandboxId: string;
  /** A branch, remote branch or commit of the host. By default the branch that the sandbox started from. */
  from?: string | null | undefined;
  /** @default "merge" */
  strategy?: "merge" | "rebase" | undefined;
}

export interface Usage {
  inputTokens: number;
  outputTokens: number;
  cacheReadTokens: number;
  cacheWriteTokens: number;
  /** Of the tokens that have a price. Null if none has. */
  costUsd: number | null;
  /** Those whose price is unknown, and which `costUsd` therefore leaves out. */
  unpricedTokens: number;
}

export interface UsageGroup {
  /** The day, model, repository, user or `KEY=VALUE` label. Null for runs that have none. */
  key: string | null;
  runs: number;
  usage: Usage;
}

export interface UsageReport {
  /** Sorted by key. A run with several labels is in the group of each. */
  groups: UsageGroup[];
  /** How many runs used tokens. */
  runs: number;
  total: Usage;
}

export interface Used {
  sandboxes: number;
  runs: number;
  calls: number;
  memoryBytes: number;
  diskBytes: number;
  costUsdPerDay: number;
}

export interface UserDeleted {
  sandboxes: number;
  runs: number;
  /** Where work was kept in a repository of the host. */
  notices: string[];
}

export interface UserInfo {
  user: string;
  /** Of the user's commits, like `email`. The admin's come from the host's git. */
  name: string | null;
  email: string | null;
  /** With the default's filled in, like `policy`. */
  quota: Quota;
  /** Null for the admin, who needs no grant. */
  policy: UserPolicy | null;
  /** Of each quota. */
  used: Used;
  /** Only in `user.get`. */
  sandboxes: SandboxUsed[];
}

export interface UserList {
  users: UserInfo[];
}

/** What a user is granted. A list that is null is the default's. In a name, `*` matches any text. */
export interface UserPolicy {
  /** By default `memory` and `sqldb`. All other lists are empty by default. */
  drivers?: string[] | null | undefined;
  /** Folders of the host, with all that is below them, and git URLs. */
  repositories?: string[] | null | undefined;
  /** The branches of those repositories into which the user may merge. */
  mergeInto?: string[] | null | undefined;
  /** Their remotes, by name, to which the user may push and open pull requests, as the host. */
  pushTo?: string[] | null | undefined;
  images?: string[] | null | undefined;
  /** `default` is the network that a sandbox gets when it names none. */
  networks?: string[] | null | undefined;
  /** What `egress` may allow, spelt as there, and the names of presets. */
  hosts?: string[] | null | undefined;
  /** Folders of the host, with all that is below them. */
  mounts?: string[] | null | undefined;
  /** The daemon's variables that may be used as keys or secrets, such as `ANTHROPIC_API_KEY`. */
  modelKeys?: string[] | null | undefined;
  /** The model servers that the built-in agent may be pointed at. */
  modelUrls?: string[] | null | undefined;
  /** Plugin tools, and MCP servers. */
  tools?: string[] | null | undefined;
  /** Plugin agents. */
  agents?: string[] | null | undefined;
  /** Params that are otherwise the admin's, by path, such as `hooks.host` or `options.podTemplate`. */
  params?: string[] | null | undefined;
}

export interface UserRef {
  user: string;
}

export interface WaitBacklog {
  backlogId: string;
  /** After this long the backlog is returned as it stands. */
  timeoutMs?: number | null | undefined;
}

export interface WaitProcess {
  processId: string;
  /** If given, it must be the process's. */
  sandboxId?: string | null | undefined;
  /** After this the answer has `running`, and the process goes on. */
  timeoutMs?: number | null | undefined;
}

export interface WaitRun {
  runId: string;
  /** After this long the run is returned as it stands. */
  timeoutMs?: number | null | undefined;
}

export interface WatchFiles {
  sandboxId: string;
  /** A folder. @default "." */
  path?: string | undefined;
  /** As for `fs.glob`. @default "**" */
  pattern?: string | undefined;
  /** Leave out `.git`, and what `.gitignore`, `.ignore` and `.rgignore` files name. @default true */
  ignore?: boolean | undefined;
  /**
   * Send `fs.changed` until the connection ends. If not, or on plain HTTP, use `fs.changes`. @default
   * true
   */
  notify?: boolean | undefined;
}

export interface WatchRef {
  sandboxId: string;
  watchId: string;
}

export interface Watching {
  watchId: string;
}

export interface Withheld {
  /** Such as `sandbox.options.mounts`. */
  key: string;
  value: unknown;
}

export interface WorkerInfo {
  pid: number;
  /** A new sandbox is placed by its first call. */
  sandboxes: number;
  memoryBytes: number;
  /** Of disk. */
  journalBytes: number;
  /** How many processes this one follows. */
  replaced: number;
  /** Whether it is for sandboxes that kept ending their worker. */
  apart: boolean;
}

export interface WriteFile {
  sandboxId: string;
  path: string;
  content: string;
  /** @default "utf-8" */
  encoding?: "base64" | "utf-8" | "utf8" | undefined;
  mode?: number | null | undefined;
  /** @default false */
  append?: boolean | undefined;
  /** Write only if the file has this `version`; with `absent`, only if there is none. */
  ifVersion?: string | null | undefined;
  /** For a file that is too large for one call. It changes only when the last part has come. */
  part?: Part | null | undefined;
}

export interface WritePort {
  sandboxId: string;
  connectionId: string;
  /** In base64. */
  data: string;
}

export interface WriteProcess {
  processId: string;
  /** If given, it must be the process's. */
  sandboxId?: string | null | undefined;
  /** @default "" */
  content?: string | undefined;
  /** @default "utf-8" */
  encoding?: "base64" | "utf-8" | "utf8" | undefined;
  /** End the input after this. @default false */
  close?: boolean | undefined;
  /** How long to wait for a process that does not read. @default 30000 */
  timeoutMs?: number | undefined;
}

export interface WriteTerminal {
  terminalId: string;
  /** Keystrokes, in base64. */
  data: string;
}

export interface WriteTransfer {
  transferId: string;
  /** At most the size so far. @default 0 */
  offset?: number | undefined;
  /** In base64. */
  content: string;
}

export interface Written {
  /** The bytes written. */
  size: number;
  /** The SHA-256 of the file, in hexadecimal. Null for an append, and before the last part. */
  version: string | null;
}
