"""Every param that a user may give. One that is not here is the admin's alone.

A param that holds the id of an owned thing needs no line: `Ownership` checks it by its name.
"""

from __future__ import annotations

from codework_protocol import (
    backlogs,
    base,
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

from . import rules
from .rules import Rule, admin_only, free, granted, nested


def _all(rule: Rule, names: str) -> dict[str, Rule]:
    return dict.fromkeys(names.split(), rule)


def _free(names: str, **others: Rule) -> dict[str, Rule]:
    """These name nothing of the host: no path, variable, address, image, network, secret or engine option."""
    return _all(free, names) | others


# fmt: off
PARAMS: dict[type, dict[str, Rule]] = {
    base.PageParams: _free("cursor limit"),
    server.DescribeServer: _free("drivers"),
    server.CancelRequest: _free("id"),

    sandboxes.CreateSandbox: _free(
        "sandbox_id env labels limits idle_timeout_seconds branch base_branch timeouts",
        copy_to_worktree=free,  # `git/copies.py` keeps a user out of git's folder and of others' work.
        setup_cache=free, idle_stop_seconds=free,
        repository=free, copy_from=free,  # `mirrors/urls.py` checks the URL, also before each push.
        driver=granted("drivers", "driver"), options=free,  # `OPTIONS` has the options.
        cwd=rules.repository_path, hooks=nested, egress=nested, secrets=nested),
    egress.Egress: _free("", allow=rules.hosts, presets=granted("hosts", "preset")),
    egress.Secret: _free("value hosts", from_env=granted("model_keys", "daemon's variable")),
    egress.ChangeEgress: _free(
        "remove", presets=granted("hosts", "preset"), **_all(rules.hosts, "allow add")),
    egress.SetSecret: _free("name"),
    egress.SecretRef: _free("name"),
    ports.ConnectPort: _free("port"),
    ports.PortRef: _free("connection_id"),
    ports.WritePort: _free("data"),
    projects.GetProject: _free("driver text cwd"),  # `Projects` checks a `cwd` that is on the host.
    projects.TrustProject: _free("digest text cwd"),
    sandboxes.Hooks: _free("sandbox", host=admin_only),
    sandboxes.ListSandboxes: _free("labels user"),
    sandboxes.CloseSandbox: _free("discard"),
    sandboxes.Exec: _free("command cwd env stdin timeout_ms encoding exec_id stream", user=admin_only),
    sandboxes.CancelExec: _free("exec_id"),
    sandboxes.CreateSession: _free("session_id"),
    sandboxes.ListSessions: _free("user sandbox_id"),

    snapshots.TakeSnapshot: _free("snapshot_id label"),
    snapshots.SnapshotRef: _free("snapshot_id"),
    snapshots.DiffSandbox: _free("snapshot_id from_start to_snapshot_id path"),
    snapshots.ForkSandbox: _free(
        "snapshot_id new_sandbox_id branch env labels limits idle_timeout_seconds timeouts keep_installed "
        "base_branch",
        driver=free, options=free, cwd=free, hooks=free),  # Judged as the create that they become.

    merges.BranchRef: _free("branch", cwd=rules.repository_path),
    merges.MergeBranch: _free(
        "strategy check check_timeout_ms message", sandbox=nested, merge_anyway=admin_only,
        into=free),  # The queue checks the target, given or not, as a push does its remote.
    merges.UpdateSandbox: _free("source strategy"),
    merges.PushBranch: _free("remote pull_request", force=admin_only, push_anyway=admin_only),
    merges.ListBranches: _free("user sandbox_id", cwd=rules.repository_path),
    merges.CompareBranch: _free("base"),
    merges.DiffBranch: _free("path"),

    mirrors.RepositoryRef: _free("", cwd=rules.repository_path),
    mirrors.FindRepository: _free("repository", cwd=rules.repository_path),
    mirrors.OpenMirror: _free("name key object_format"),
    mirrors.UpdateMirror: _free(
        "head head_branch bundle shallow branches tags name email env_file files file_set lfs submodules"),
    mirrors.ListMirrors: _free("user sandbox_id"),
    mirrors.BundleBranch: _free("known"),
    mirrors.WriteTransfer: _free("transfer_id offset content"),
    mirrors.ReadTransfer: _free("transfer_id offset"),

    files.PathRef: _free("path"),
    files.WriteFile: _free("content encoding mode append if_version part"),
    files.ReadFile: _free("encoding offset length snapshot_id with_version"),
    files.EditFile: _free("old_text new_text replace_all"),
    files.StatFile: _free("follow"),
    files.ListFiles: _free("path recursive"),
    files.RemovePath: _free("recursive"),
    files.MovePath: _free("to overwrite"),
    files.ImportArchive: _free("path archive"),
    files.ExportArchive: _free("path paths"),
    searches.GlobFiles: _free("pattern path ignore directories"),
    searches.SearchFiles: _free("pattern path glob literal ignore_case ignore context files_only"),
    searches.WatchFiles: _free("path pattern ignore notify"),
    searches.ReadChanges: _free("timeout_ms"),
    searches.WatchRef: _free("watch_id"),

    processes.StartProcess: _free("command cwd env"),
    processes.WriteProcess: _free("content encoding close timeout_ms"),
    processes.ReadProcess: _free("stdout_offset stderr_offset encoding timeout_ms stream"),
    processes.WaitProcess: _free("timeout_ms"),
    processes.KillProcess: _free("signal"),

    events.ReadEvents: _free("after wait_ms limit"),
    events.SubscriptionRef: _free("subscription_id"),

    runs.StartRun: _free(
        "fork prompt prompt_template prompt_args name max_iterations completion_signal idle_timeout_seconds "
        "completion_timeout_seconds output max_tokens rate_limit_wait_seconds "
        "check check_timeout_ms max_fixes require_signal branch_strategy "
        "ask require_approval ask_timeout_seconds "
        "max_cost_usd timeout_seconds labels",
        session_id=rules.new_or_owned, close_sandbox=free,  # Preparing asks for the owner.
        sandbox=nested, agent=nested,
        **_all(admin_only, "prompt_file merge_anyway")),
    runs.AgentSpec: _free(
        "api model command effort permission_mode args instructions max_turns context_tokens "
        "max_output_tokens",
        kind=rules.agent,
        env=free, base_url=free, tools=free,  # The built-in agent checks the key, server and tools it uses.
        **_all(admin_only, "login user_settings")),
    usage.GetUsage: _free("by since until user labels"),
    steering.SendMessage: _free("text approve question_id message_id"),
    runs.GetRun: _free("with_stdout"),
    runs.WaitRun: _free("timeout_ms"),
    runs.ReadPatch: _free("offset length"),
    runs.ListRuns: _free("search user status sandbox_id session_id"),

    backlogs.StartBacklog: _free(
        "tasks check parallel max_fixes finish strategy name max_cost_usd max_tokens",
        into=free, remote=free,  # Checked at the start, given or not, and again by each merge and push.
        **_all(nested, "sandbox agent review run")),
    backlogs.WaitBacklog: _free("timeout_ms"),
    backlogs.AddTasks: _free("tasks"),
    backlogs.ChooseTasks: _free("tasks"),
    backlogs.RetryTasks: _free("max_cost_usd max_tokens"),
    backlogs.ListBacklogs: _free("user status sandbox_id"),

    terminals.OpenTerminal: _free("prompt env rows columns", agent=nested),
    terminals.ReadTerminal: _free("offset wait_ms"),
    terminals.WriteTerminal: _free("data"),
    terminals.ResizeTerminal: _free("rows columns"),

    tools.CallTool: _free("input exec_id name"),  # The toolbox shows a user only what is granted.

    users.CreateToken: _free("user label read_only expires_seconds"),
    users.ListTokens: _free("user"),
    users.TokenRef: _free("token_id"),
    users.GetUser: _free("user"),
    users.ShareSandbox: _free("user access"),
}

_REAL = _free("scratch env cpus memoryBytes")
_ENGINE = _REAL | _free(
    "shmSize", image=granted("images", "image"), network=rules.network, mounts=rules.mounts,
    **_all(admin_only, "user ports pids sharedFiles volumes groups devices runtime"))

OPTIONS: dict[str, dict[str, Rule]] = {
    "memory": {},
    "sqldb": _free("persist"),
    "local": _free("scratch env"),
    "jail": _free("scratch env", pids=admin_only, network=rules.network, mounts=rules.mounts),
    "docker": _ENGINE,
    "podman": _ENGINE,
    "kubernetes": _REAL | _free(
        "scheduleTimeoutMs startTimeoutMs", image=granted("images", "image"), network=rules.network,
        **_all(admin_only, "context namespace imagePullSecrets imagePullPolicy resources nodeSelector "
                           "tolerations runtimeClassName user podTemplate")),
}
"""By driver, with names as on the wire."""
# fmt: on
